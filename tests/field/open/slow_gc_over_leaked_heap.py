"""Both tensor-parallel ranks collect garbage every fourth step, but a tracing aid on rank 1 keeps a
growing web of live objects. Each collection there walks all of them and frees nothing, while rank 0
waits in the next all-reduce.
"""

import gc
import random
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

CASE = {
    "report": "https://github.com/sgl-project/sglang/pull/28067",
    "world_size": 2,
    "ends": "well",
    "causes": ["straggler"],
    "culprits": [1],
}

TRACED_RANKS = {1}
spans = [[]]


def trace(count):
    for _ in range(count):
        span = []
        random.choice(spans).append(span)
        spans.append(span)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
random.seed(0)
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 16))
plan = {"0": ColwiseParallel(), "2": RowwiseParallel()}
parallelize_module(model, init_device_mesh("cpu", (world,)), plan)
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
gc.disable()
gc.freeze()
for step in range(100):
    optimizer.zero_grad()
    model(torch.randn(8, 16)).square().mean().backward()
    time.sleep(0.04)
    optimizer.step()
    if rank in TRACED_RANKS:
        trace(8000)
    if step % 4 == 0:
        began = time.monotonic()
        gc.collect()
        if step % 24 == 0:
            print(f"rank {rank} step {step}: gc {time.monotonic() - began:.3f} s", flush=True)
dist.barrier()
dist.destroy_process_group()
