"""Rank 0 puts previews on a multiprocessing queue whose reader stops after the first few. Training
ends and rank 1 exits, but rank 0 waits at exit for the queue's feeder thread, which is blocked on a
full pipe.
"""

import multiprocessing
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/pytorch/pytorch/pull/33721",
    "world_size": 2,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [0],
}


def save_previews(previews, limit):
    for index in range(limit):
        Path(f"preview_{index}.raw").write_bytes(previews.get())


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
model = DistributedDataParallel(nn.Linear(16, 1024))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
if rank == 0:
    context = multiprocessing.get_context("fork")
    previews = context.Queue()
    context.Process(target=save_previews, args=(previews, 4), daemon=True).start()

for step in range(30):
    optimizer.zero_grad()
    images = model(torch.randn(8, 16)).sigmoid()
    images.square().mean().backward()
    optimizer.step()
    if rank == 0:
        previews.put(bytes((images.detach() * 255).byte().flatten().tolist()))
    time.sleep(0.05)
    print(f"rank {rank} step {step}", flush=True)
dist.barrier()
dist.destroy_process_group()
print(f"rank {rank} finished training", flush=True)
