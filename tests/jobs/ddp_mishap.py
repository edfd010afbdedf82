"""ddp_mishap.py MISHAP: DDP in which rank 1 goes wrong. Outside torchrun it spawns its ranks."""

import os
import sys

import torch
import torch.distributed as dist
import torch.distributed.nn  # imported after the process group is made, it would keep that for ever
from mishaps import strike


def train(rank, store=None):
    if store is None:
        dist.init_process_group("gloo")
    else:
        dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step in range(1, 301):
        model(torch.ones(8)).sum().backward()
        optimizer.step()
        if rank == 1:
            strike(sys.argv[1], step)
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    if "RANK" in os.environ:
        train(int(os.environ["RANK"]))
    else:
        torch.multiprocessing.spawn(train, (os.path.abspath("store"),), nprocs=2)
