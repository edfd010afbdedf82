"""Rank 0 starts a thread that summarises the dataset after each epoch, under the dataset's lock.
The next epoch's loader worker is forked while the lock is held, inherits it locked, and never
returns a batch.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/130610",
    "world_size": 2,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [0],
}

import threading
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset


class CachedRows(Dataset):
    def __init__(self):
        self.rows = torch.randn(160, 10)
        self.lock = threading.Lock()

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        with self.lock:
            return self.rows[index]

    def summarise(self, started):
        with self.lock, open("columns.txt", "a") as out:
            started.set()
            for column in self.rows.T:
                time.sleep(0.1)
                print(column.mean().item(), file=out)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Linear(10, 10))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
dataset = CachedRows()
loader = DataLoader(dataset, batch_size=8, num_workers=1, multiprocessing_context="fork")
for epoch in range(20):
    for step, batch in enumerate(loader):
        loss = nn.functional.mse_loss(model(batch), batch)
        time.sleep(0.05)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"rank {rank} epoch {epoch} step {step}", flush=True)
    if rank == 0:
        started = threading.Event()
        threading.Thread(target=dataset.summarise, args=(started,), daemon=True).start()
        started.wait()
dist.destroy_process_group()
