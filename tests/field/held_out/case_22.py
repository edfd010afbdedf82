"""Before each of two phases, rank 0 prepares the data into a cache while the others wait in a
barrier. The second phase's data takes about six seconds to prepare, after which all ranks load it
and go on.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/mosaicml/llm-foundry/pull/716",
    "world_size": 4,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

import contextlib
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


@contextlib.contextmanager
def rank_zero_first():
    if dist.get_rank() != 0:
        dist.barrier()
    yield
    if dist.get_rank() == 0:
        dist.barrier()


def tokenise(name, files):
    cache = Path(f"{name}.pt")
    if not cache.exists():
        pieces = []
        for _ in range(files):
            time.sleep(0.1)
            pieces.append(torch.randint(40, (40, 8)))
        torch.save(torch.cat(pieces), cache)
    return torch.load(cache)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Sequential(nn.Embedding(40, 12), nn.Linear(12, 40)))
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
for phase, files in {"general": 4, "instructions": 60}.items():
    with rank_zero_first():
        rows = tokenise(phase, files)
    print(f"rank {rank} starts phase {phase}", flush=True)
    for tokens in rows[rank :: dist.get_world_size()][:40]:
        loss = nn.functional.cross_entropy(model(tokens[:-1]), tokens[1:])
        time.sleep(0.05)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
dist.barrier()
dist.destroy_process_group()
