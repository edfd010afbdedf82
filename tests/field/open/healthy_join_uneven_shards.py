"""The shards hold 40, 130 and 85 batches, and the loop runs under DDP's join context. A rank that
has run out stops stepping and only shadows the others' collectives, always arriving first.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/38174",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

BATCHES = [40, 130, 85]

torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Linear(16, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
shard = torch.randn(BATCHES[rank], 8, 16)
with model.join():
    for batch in shard:
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        time.sleep(0.05)
        loss.backward()
        optimizer.step()
    ran_out = time.monotonic()
print(f"rank {rank}: shadowed for {time.monotonic() - ran_out:.1f} s", flush=True)
dist.barrier()
dist.destroy_process_group()
