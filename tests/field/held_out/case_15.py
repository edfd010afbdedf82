"""Rank 0 posts every metric of every step to a tracking server and waits for each reply. The server
is slow to answer, so the other ranks wait for rank 0 in every step.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/Lightning-AI/pytorch-lightning/issues/18967",
    "world_size": 3,
    "ends": "well",
    "causes": ["straggler"],
    "culprits": [0],
}

import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


class Tracker(BaseHTTPRequestHandler):
    def do_POST(self):
        time.sleep(0.035)  # The round trip to a distant server.
        self.send_response_only(204)
        self.end_headers()


def log_metric(port, name, value, step):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("POST", f"/metrics/{name}?value={value}&step={step}")
    connection.getresponse().read()
    connection.close()


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
if rank == 0:
    server = HTTPServer(("127.0.0.1", 0), Tracker)
    threading.Thread(target=server.serve_forever, daemon=True).start()
model = DistributedDataParallel(nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 1)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.02)
for step in range(80):
    inputs = torch.randn(16, 16)
    loss = nn.functional.mse_loss(model(inputs), inputs[:, :1])
    time.sleep(0.05)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    began = time.monotonic()
    if rank == 0:
        for name, value in {"loss": loss.item(), "lr": 0.02, "samples": 48 * step}.items():
            log_metric(server.server_port, name, value, step)
    if step % 20 == 19:
        print(f"rank {rank} step {step} logging {time.monotonic() - began:.3f} s", flush=True)
dist.barrier()
dist.destroy_process_group()
