"""ddp_patterns.py PATTERN: healthy jobs whose ranks do not all do the same."""

import os
import sys
import time

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
rank = dist.get_rank()
layer = torch.nn.Linear(8, 8)
optimizer = torch.optim.SGD(layer.parameters(), lr=0.01)
if sys.argv[1] == "pipeline":
    passed = torch.ones(8)
    for step in range(10):
        if rank == 1:
            dist.recv(passed, 0)
            layer(passed).sum().backward()
            end = time.monotonic() + (3 if step == 3 else 0)
            while time.monotonic() < end:
                pass
            dist.send(passed, 0)
        else:
            dist.send(passed, 1)
            dist.recv(passed, 1)
            layer(passed).sum().backward()
        optimizer.step()
else:
    model = torch.nn.parallel.DistributedDataParallel(layer)
    for _ in range(2):
        with model.join():
            for _ in range(20 * (rank + 1)):
                model(torch.ones(8)).sum().backward()
                optimizer.step()
dist.barrier()
os._exit(0)  # Gloo's threads may abort an interpreter that ends in the usual way
