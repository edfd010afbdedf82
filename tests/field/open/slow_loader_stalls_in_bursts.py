"""The later part of rank 1's shard holds large images that its three loader workers cannot decode
fast enough. They deliver their batches together, so rank 1 stalls at every third step.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/1355",
    "world_size": 2,
    "ends": "well",
    "causes": ["straggler"],
    "culprits": [1],
}

MEGAPIXELS = [0.3] * 880 + [6.0] * 560  # the index lists a set of camera originals last


class Images(Dataset):
    def __init__(self, sizes):
        self.sizes = sizes

    def __len__(self):
        return len(self.sizes)

    def __getitem__(self, index):
        time.sleep(0.009 * self.sizes[index])  # decoding
        return torch.randn(16)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Linear(16, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
share = len(MEGAPIXELS) // world
shard = Images(MEGAPIXELS[rank * share : (rank + 1) * share])
loader = DataLoader(shard, batch_size=8, num_workers=3, multiprocessing_context="fork")
began = time.monotonic()
for step, batch in enumerate(loader):
    if rank == 1 and step % 30 in (9, 10, 11):
        print(f"step {step}: waited {time.monotonic() - began:.3f} s for data", flush=True)
    optimizer.zero_grad()
    loss = model(batch).square().mean()
    time.sleep(0.04)
    loss.backward()
    optimizer.step()
    began = time.monotonic()
dist.barrier()
dist.destroy_process_group()
