"""A resumed run reads and discards the batches that it has already trained on. Both ranks are
silent for about seven seconds with no collective in flight, and then train normally.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/huggingface/transformers/issues/11284",
    "world_size": 2,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

import itertools
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, IterableDataset

RESUME_AT = 340


class Stream(IterableDataset):
    def __iter__(self):
        while True:
            time.sleep(0.02)  # Fetching and tokenising one batch.
            yield torch.randn(8, 16)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Sequential(nn.Linear(16, 8), nn.ReLU(), nn.Linear(8, 16)))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
print(f"rank {rank} resuming at step {RESUME_AT}", flush=True)
batches = enumerate(DataLoader(Stream(), batch_size=None))
for step, batch in itertools.islice(batches, RESUME_AT, RESUME_AT + 60):
    loss = nn.functional.mse_loss(model(batch), batch)
    time.sleep(0.03)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 20 == 0:
        print(f"rank {rank} step {step} loss {loss.item():.3f}", flush=True)
dist.barrier()
dist.destroy_process_group()
