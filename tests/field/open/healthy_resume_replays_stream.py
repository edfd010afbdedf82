"""A resumed FSDP job can only reach its place in a streamed dataset by reading and discarding the
earlier batches. Rank 0 needs four seconds for that and rank 1, whose shard has more records to
filter out, needs seven; then both train at one pace.
"""

import itertools
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import fully_shard
from torch.utils.data import DataLoader, IterableDataset

CASE = {
    "report": "https://github.com/huggingface/accelerate/issues/2859",
    "world_size": 2,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

RESUME_STEP = 400


class Stream(IterableDataset):
    def __init__(self, rejected):
        self.rejected = rejected

    def __iter__(self):
        for index in itertools.count():
            time.sleep(0.0025)  # parsing a record
            if index >= self.rejected:
                yield torch.randn(16)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(0)
model = fully_shard(nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 16)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
torch.manual_seed(1 + rank)
dist.barrier()
loader = DataLoader(Stream(rejected=[0, 1100][rank]), batch_size=4)
began = time.monotonic()
for step, batch in itertools.islice(enumerate(loader), RESUME_STEP, RESUME_STEP + 60):
    if step == RESUME_STEP:
        print(f"rank {rank}: caught up after {time.monotonic() - began:.1f} s", flush=True)
    optimizer.zero_grad()
    loss = model(batch).square().mean()
    time.sleep(0.04)
    loss.backward()
    optimizer.step()
dist.barrier()
dist.destroy_process_group()
