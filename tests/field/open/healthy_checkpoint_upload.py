"""Halfway through, rank 0 uploads a checkpoint in parts to a model hub on loopback. The other ranks
wait at a barrier for about six seconds, and then training goes on.
"""

import http.client
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/huggingface/open-r1/pull/124",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}


class Hub(BaseHTTPRequestHandler):
    def do_PUT(self):
        part = self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(len(part) / 45_000)  # the uplink's bytes per second
        self.send_response_only(204)
        self.end_headers()


def push_to_hub(path):
    with HTTPServer(("127.0.0.1", 0), Hub) as hub, open(path, "rb") as file:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        while part := file.read(65536):
            connection = http.client.HTTPConnection(*hub.server_address)
            connection.request("PUT", f"/{path}?end={file.tell()}", part)
            connection.getresponse().read()
            connection.close()
        hub.shutdown()


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Linear(256, 256))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for step in range(60):
    optimizer.zero_grad()
    loss = model(torch.randn(8, 256)).square().mean()
    time.sleep(0.04)
    loss.backward()
    optimizer.step()
    if step == 30:
        began = time.monotonic()
        if rank == 0:
            torch.save(model.module.state_dict(), "model.pt")
            push_to_hub("model.pt")
        dist.barrier()
        print(f"rank {rank}: upload took {time.monotonic() - began:.1f} s", flush=True)
dist.barrier()
dist.destroy_process_group()
