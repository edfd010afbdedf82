"""After a warm-up the data blend adds a source of three files, which four ranks share out. Rank 3
gets none, so its endless reader loops over an empty list and never yields.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/NVIDIA/Megatron-Energon/pull/6",
    "world_size": 4,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [3],
}

import itertools
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

FILE_COUNTS = {"web": 16, "books": 8, "proofs": 3}


def read_forever(source):
    mine = range(FILE_COUNTS[source])[dist.get_rank() :: dist.get_world_size()]
    for epoch in itertools.count():
        for file in mine:
            generator = torch.Generator().manual_seed(100 * epoch + file)
            yield from torch.randn(6, 16, generator=generator)


def blend_for(step):
    return ["web", "books"] if step < 12 else ["web", "books", "proofs"]


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
mesh = init_device_mesh("cpu", (dist.get_world_size(),))
model = nn.Sequential(nn.Linear(16, 32), nn.GELU(), nn.Linear(32, 16))
for module in (model[0], model[2], model):
    fully_shard(module, mesh=mesh)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
readers = {source: read_forever(source) for source in FILE_COUNTS}
for step in range(300):
    print(f"rank {rank} step {step} {blend_for(step)}", flush=True)
    batch = torch.stack([next(readers[source]) for source in blend_for(step) * 2])
    loss = nn.functional.mse_loss(model(batch), batch)
    time.sleep(0.04)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
dist.destroy_process_group()
