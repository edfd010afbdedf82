"""Each rank meets its first long batch at a different step and recompiles the loss for the new
shape. The job stops three times for about three seconds, each time for another rank, and then runs
evenly.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/140229",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

FIRST_LONG_BATCH = [45, 15, 30]


def backend(graph, inputs):
    time.sleep(0.09 * len(inputs[0]))  # tuning kernels takes longer for larger shapes
    return graph.forward


@torch.compile(backend=backend, dynamic=False)
def criterion(output, target):
    return (output - target).square().mean()


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Linear(16, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for step in range(75):
    began = time.monotonic()
    is_long = step >= FIRST_LONG_BATCH[rank] and step % 5 == 0
    batch = torch.randn(34 if is_long else 4, 16)
    optimizer.zero_grad()
    loss = criterion(model(batch), batch)
    time.sleep(0.04)
    loss.backward()
    optimizer.step()
    if rank == 0 and step % 15 == 0:
        print(f"step {step}: {time.monotonic() - began:.2f} s", flush=True)
dist.barrier()
dist.destroy_process_group()
