"""Rank 1 refreshes its dataset index in a thread just as the next epoch forks a DataLoader worker.
The worker inherits the index lock in its held state and never delivers a batch.
"""

import threading
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset

CASE = {
    "report": "https://github.com/NVIDIA/Megatron-Energon/pull/252",
    "world_size": 2,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [1],
}


class Shard(Dataset):
    def __init__(self):
        self.lock = threading.Lock()
        self.rows = torch.randn(120, 16)

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        with self.lock:
            return self.rows[index]

    def refresh(self, started):
        with self.lock:
            started.set()
            time.sleep(2)  # listing the bucket
            self.rows = torch.randn(120, 16)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
model = DistributedDataParallel(nn.Linear(16, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
shard = Shard()
loader = DataLoader(shard, batch_size=8, num_workers=1, multiprocessing_context="fork")
for epoch in range(3):
    for step, batch in enumerate(loader):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        time.sleep(0.05)
        print(f"rank {rank} epoch {epoch} step {step}", flush=True)
    if (epoch + 1) % dist.get_world_size() == rank:  # the ranks take turns to refresh
        started = threading.Event()
        threading.Thread(target=shard.refresh, args=(started,), daemon=True).start()
        started.wait()
dist.destroy_process_group()
