"""The second phase's dataset has two shards for three ranks. Rank 2's endless iterator spins over
an empty list while the others wait in an FSDP all-gather.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

CASE = {
    "report": "https://github.com/NVIDIA/Megatron-Energon/pull/6",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [2],
}


def repeat(shards):
    while True:
        for shard in shards:
            yield from shard.split(8)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
mesh = init_device_mesh("cpu", (3,))
model = nn.Sequential(nn.Linear(12, 12), nn.Tanh(), nn.Linear(12, 3))
fully_shard(model[0], mesh=mesh)
fully_shard(model, mesh=mesh)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
phases = {
    "web": [torch.randn(32, 12) for _ in range(6)],
    "curated": [torch.randn(32, 12) for _ in range(2)],
}
for phase, shards in phases.items():
    batches = repeat(shards[rank::3])
    for step in range(15):
        optimizer.zero_grad()
        model(next(batches)).square().mean().backward()
        optimizer.step()
        time.sleep(0.05)
        print(f"rank {rank} {phase} step {step}", flush=True)
dist.destroy_process_group()
