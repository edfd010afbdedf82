"""Packed batches have the same number of tokens, but one that holds a single long document costs
far more attention time. Such batches are dealt evenly and in random order, so the rank that the
others wait for keeps changing.
"""

import random
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import fully_shard

CASE = {
    "report": "https://github.com/MiniMax-AI/MiniMax-01/issues/6",
    "world_size": 4,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

STEPS = 80

torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(0)
model = fully_shard(nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 16)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
torch.manual_seed(1 + rank)
shuffler = random.Random(0)
holders = [r for _ in range(STEPS // world) for r in shuffler.sample(range(world), world)]
for step, holder in enumerate(holders):
    began = time.monotonic()
    lengths = [64] if holder == rank else [16] * 4
    optimizer.zero_grad()
    loss = model(torch.randn(sum(lengths), 16)).square().mean()
    time.sleep(3e-5 * sum(n * n for n in lengths))
    loss.backward()
    optimizer.step()
    if rank == 0 and step % 10 == 0:
        print(f"step {step}: {time.monotonic() - began:.3f} s, long on rank {holder}", flush=True)
dist.barrier()
dist.destroy_process_group()
