"""Rank 0 validates alone, but through the DDP wrapper. The model has batch-norm buffers, so that
forward pass starts a broadcast while the other ranks are in a barrier.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/54059",
    "world_size": 4,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [0],
}

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


@torch.no_grad()
def accuracy(model, inputs):
    model.eval()
    return (model(inputs).argmax(1) == (inputs[:, 0] > 0)).float().mean().item()


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
network = nn.Sequential(nn.Linear(20, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Linear(32, 2))
model = DistributedDataParallel(network)
optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
train_set, validation_set = torch.randn(20, 16, 20), torch.randn(64, 20)
for epoch in range(10):
    model.train()
    for inputs in train_set:
        loss = nn.functional.cross_entropy(model(inputs), (inputs[:, 0] > 0).long())
        time.sleep(0.05)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"rank {rank} finished epoch {epoch}", flush=True)
    if rank == 0:
        print(f"accuracy {accuracy(model, validation_set):.2f}", flush=True)
    dist.barrier()
dist.destroy_process_group()
