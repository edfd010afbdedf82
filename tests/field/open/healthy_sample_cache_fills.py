"""Each rank draws samples at random and keeps them in memory once decoded. Early steps are several
times slower, by different amounts on each rank, and the job speeds up as the caches fill.
"""

import functools
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/jakesnell/prototypical-networks/issues/15",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}


@functools.cache
def load_sample(index):
    time.sleep(0.03)  # reading and decoding
    return torch.randn(16, generator=torch.Generator().manual_seed(index))


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Linear(16, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for step in range(130):
    began = time.monotonic()
    batch = torch.stack([load_sample(i) for i in torch.randint(160, (8,)).tolist()])
    optimizer.zero_grad()
    loss = model(batch).square().mean()
    time.sleep(0.03)
    loss.backward()
    optimizer.step()
    if rank == 0 and step % 20 == 0:
        cached = load_sample.cache_info().currsize
        print(f"step {step}: {time.monotonic() - began:.3f} s, {cached} cached", flush=True)
dist.barrier()
dist.destroy_process_group()
