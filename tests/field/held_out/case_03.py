"""The ranks have shards of different lengths and train inside DDP's join context. Rank 1 stops
stepping about five seconds before the last rank and shadows the remaining collectives, as intended.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/38174",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

BATCHES_BY_SHARD = [125, 40, 110]

torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Sequential(nn.Linear(14, 28), nn.ReLU(), nn.Linear(28, 3)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
shard = torch.randn(BATCHES_BY_SHARD[rank], 8, 14)
with model.join():
    for step, inputs in enumerate(shard):
        loss = nn.functional.cross_entropy(model(inputs), inputs[:, :3].argmax(1))
        time.sleep(0.05)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 30 == 0:
            print(f"rank {rank} step {step} loss {loss.item():.3f}", flush=True)
    print(f"rank {rank} is out of data", flush=True)
if rank == 0:
    torch.save(model.module.state_dict(), "final.pt")
dist.barrier()
dist.destroy_process_group()
