"""The last pipeline stage logs every token's loss, and its logger writes the whole history again at
each step. The file grows, so that stage holds up the pipeline for longer and longer.
"""

import csv
import time

import torch
import torch.distributed as dist
from torch import nn

CASE = {
    "report": "https://github.com/Lightning-AI/pytorch-lightning/issues/17725",
    "world_size": 3,
    "ends": "well",
    "causes": ["straggler"],
    "culprits": [2],
}


def save_metrics(rows):
    with open("metrics.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, ["step", "token", "loss"])
        writer.writeheader()
        writer.writerows(rows)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(rank)
layer = nn.Linear(8, 8)
optimizer = torch.optim.SGD(layer.parameters(), lr=0.05)
history = []
for step in range(70):
    began = time.monotonic()
    x = torch.randn(1024, 8)
    if rank > 0:
        dist.recv(x, rank - 1)
    y = layer(x.requires_grad_()).tanh()
    time.sleep(0.015)
    optimizer.zero_grad()
    if rank < world - 1:
        dist.send(y.detach(), rank + 1)
        grad = torch.empty_like(y)
        dist.recv(grad, rank + 1)
        y.backward(grad)
    else:
        losses = y.square().mean(1)
        losses.mean().backward()
        history += [{"step": step, "token": i, "loss": v} for i, v in enumerate(losses.tolist())]
        save_metrics(history)
    if rank > 0:
        dist.send(x.grad, rank - 1)
    optimizer.step()
    if rank == 0 and step % 10 == 0:
        print(f"step {step}: {time.monotonic() - began:.3f} s", flush=True)
dist.barrier()
dist.destroy_process_group()
