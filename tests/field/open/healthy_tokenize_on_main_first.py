"""Before each of two training phases, rank 0 tokenizes that phase's corpus into a cache file while
the others wait at a barrier. They then load the cache, and rank 0 meets the barrier from another
line.
"""

import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/huggingface/datasets/pull/2298",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}


def tokenized(corpus):
    cache = Path(f"{corpus}.pt")
    if not cache.exists():
        rows = []
        for index in range(960):
            rows.append(list(f"{corpus} text {index}".ljust(16).encode()[:16]))
            time.sleep(0.004)  # the tokenizer
        torch.save(torch.tensor(rows), cache)
    return torch.load(cache)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Linear(16, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for corpus in ["web", "chat"]:
    began = time.monotonic()
    if rank != 0:
        dist.barrier()
    data = tokenized(corpus)
    if rank == 0:
        dist.barrier()
    print(f"rank {rank}: {corpus} ready after {time.monotonic() - began:.1f} s", flush=True)
    for batch in data[rank::world].split(8):
        optimizer.zero_grad()
        loss = model(batch / 128).square().mean()
        time.sleep(0.04)
        loss.backward()
        optimizer.step()
dist.barrier()
dist.destroy_process_group()
