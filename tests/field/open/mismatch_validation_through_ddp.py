"""Rank 0 validates alone, but through the DDP wrapper, whose forward pass broadcasts the batch norm
buffers. That broadcast meets the barrier in which the others wait for validation to end.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/54059",
    "world_size": 3,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [0],
}


@torch.no_grad()
def validate(model):
    model.eval()
    loss = sum(model(torch.randn(8, 16)).square().mean() for _ in range(4)) / 4
    model.train()
    return loss.item()


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
model = DistributedDataParallel(nn.Sequential(nn.Linear(16, 8), nn.BatchNorm1d(8), nn.Linear(8, 1)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for epoch in range(3):
    for step in range(20):
        optimizer.zero_grad()
        model(torch.randn(8, 16)).square().mean().backward()
        optimizer.step()
        time.sleep(0.05)
        print(f"rank {rank} epoch {epoch} step {step}", flush=True)
    if rank == 0:
        print("validating", flush=True)
        print(f"validation loss {validate(model):.3f}", flush=True)
    dist.barrier()
dist.destroy_process_group()
