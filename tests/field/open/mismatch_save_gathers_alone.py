"""Only rank 0 saves the tensor-parallel model, but turning a sharded weight into a full tensor is a
collective. Its all-gather meets the all-reduce of the other ranks' next forward pass.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

CASE = {
    "report": "https://github.com/deepspeedai/DeepSpeed/pull/801",
    "world_size": 3,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [0],
}


def save_checkpoint(model, path):
    print(f"saving {path}", flush=True)
    torch.save({name: value.full_tensor() for name, value in model.state_dict().items()}, path)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
model = nn.Sequential(nn.Linear(12, 24), nn.ReLU(), nn.Linear(24, 12))
plan = {"0": ColwiseParallel(), "2": RowwiseParallel()}
parallelize_module(model, init_device_mesh("cpu", (3,)), plan)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for step in range(40):
    optimizer.zero_grad()
    model(torch.randn(8, 12)).square().mean().backward()
    optimizer.step()
    time.sleep(0.05)
    print(f"rank {rank} step {step}", flush=True)
    if step % 15 == 14 and rank == 0:
        save_checkpoint(model, f"step_{step}.pt")
dist.destroy_process_group()
