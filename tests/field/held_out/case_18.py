"""Rank 1's data stream drops its connection once. The reader prints the traceback, waits five
seconds and reconnects, while rank 0 waits for it in the gradient exchange, and training ends
normally.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/huggingface/datasets/issues/6172",
    "world_size": 2,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

import time
import traceback

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

RETRY_SECONDS = 5


class RemoteShards:
    def __init__(self):
        self.flaky = {71}

    def fetch(self, index):
        if index in self.flaky:
            self.flaky.remove(index)
            raise ConnectionResetError(104, "Connection reset by peer")
        return torch.randn(8, 16, generator=torch.Generator().manual_seed(index))


def fetch_with_retries(remote, index):
    for attempt in range(1, 21):
        try:
            return remote.fetch(index)
        except ConnectionError:
            traceback.print_exc()
            print(f"read failed, attempt {attempt} of 20; waiting {RETRY_SECONDS} s", flush=True)
            time.sleep(RETRY_SECONDS)
    raise RuntimeError(f"shard {index} cannot be read")


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Sequential(nn.Linear(16, 8), nn.ReLU(), nn.Linear(8, 16)))
optimizer = torch.optim.Adam(model.parameters(), lr=2e-3)
remote = RemoteShards()
for step, index in enumerate(range(rank, 200, dist.get_world_size())):
    batch = fetch_with_retries(remote, index)
    loss = nn.functional.mse_loss(model(batch), batch)
    time.sleep(0.05)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 30 == 0:
        print(f"rank {rank} step {step} loss {loss.item():.3f}", flush=True)
dist.barrier()
dist.destroy_process_group()
