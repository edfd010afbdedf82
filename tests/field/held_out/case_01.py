"""The first rank of each pair asks its own generation server for rollouts, with no timeout, and
shares them with its partner. One of rank 2's requests needs more cache blocks than the server has,
so no answer ever comes.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/huggingface/trl/issues/6973",
    "world_size": 4,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [2],
}

import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

FREE_BLOCKS = threading.Semaphore(16)
PROMPT_BLOCKS = [20 if i == 31 else 2 + i % 7 for i in range(600)]


class Generator(BaseHTTPRequestHandler):
    def do_GET(self):
        blocks = int(self.path[1:])
        for _ in range(blocks):
            FREE_BLOCKS.acquire()
        time.sleep(0.05)
        FREE_BLOCKS.release(blocks)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(bytes(range(blocks, blocks + 32)))


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
pair, _ = dist.new_subgroups(2)
leader = rank - rank % 2
if rank == leader:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Generator)
    threading.Thread(target=server.serve_forever, daemon=True).start()
model = DistributedDataParallel(nn.Linear(16, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for step, blocks in enumerate(PROMPT_BLOCKS[rank // 2 :: 2]):
    print(f"rank {rank} step {step}", flush=True)
    rollouts = torch.empty(32)
    if rank == leader:
        connection = HTTPConnection("127.0.0.1", server.server_port)
        connection.request("GET", f"/{blocks}")
        rollouts = torch.tensor(list(connection.getresponse().read())) / 64
    dist.broadcast(rollouts, leader, group=pair)
    loss = (model(rollouts.view(2, 16)[rank % 2]) - 1).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
dist.destroy_process_group()
