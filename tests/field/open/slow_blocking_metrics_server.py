"""Every fourth step rank 0 posts its metrics one by one to a tracking server with high latency. The
calls are synchronous, so the other ranks spend more than half of the run waiting for it.
"""

import http.client
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/Lightning-AI/pytorch-lightning/issues/18967",
    "world_size": 3,
    "ends": "well",
    "causes": ["straggler"],
    "culprits": [0],
}


class Tracker(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(0.12)
        self.send_response_only(204)
        self.end_headers()


def log_metric(address, name, value):
    connection = http.client.HTTPConnection(*address)
    connection.request("POST", "/metrics", json.dumps({name: value}))
    connection.getresponse().read()
    connection.close()


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
if rank == 0:
    server = HTTPServer(("127.0.0.1", 0), Tracker)
    threading.Thread(target=server.serve_forever, daemon=True).start()
model = DistributedDataParallel(nn.Linear(16, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for step in range(88):
    began = time.monotonic()
    optimizer.zero_grad()
    loss = model(torch.randn(8, 16)).square().mean()
    time.sleep(0.04)
    loss.backward()
    optimizer.step()
    if rank == 0 and step % 4 == 3:
        for name, value in {"loss": loss.item(), "lr": 0.05, "step": step}.items():
            log_metric(server.server_address, name, value)
    if rank == 1 and step % 10 == 0:
        print(f"step {step}: {time.monotonic() - began:.3f} s", flush=True)
dist.barrier()
dist.destroy_process_group()
