"""Rank 0 takes six seconds to fetch the starting weights. So that no collective can time out
meanwhile, the other ranks poll for a marker file, and all then train as usual.
"""

import io
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/mosaicml/composer/pull/2071",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

WEIGHTS, MARKER = Path("pretrained.pt"), Path("download.complete")


def download():
    remote = io.BytesIO()
    torch.save(nn.Linear(16, 16).state_dict(), remote)
    blob = remote.getvalue()
    size = len(blob) // 30 + 1
    with WEIGHTS.open("wb", buffering=0) as file:
        for offset in range(0, len(blob), size):
            time.sleep(0.2)  # the next part arrives
            file.write(blob[offset : offset + size])
    MARKER.touch()


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
dist.barrier()
began = time.monotonic()
if rank == 0:
    download()
while not MARKER.exists():
    time.sleep(0.1)
dist.barrier()
print(f"rank {rank}: weights ready after {time.monotonic() - began:.1f} s", flush=True)
model = DistributedDataParallel(nn.Linear(16, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
model.module.load_state_dict(torch.load(WEIGHTS))
for _ in range(60):
    optimizer.zero_grad()
    loss = model(torch.randn(8, 16)).square().mean()
    time.sleep(0.04)
    loss.backward()
    optimizer.step()
dist.barrier()
dist.destroy_process_group()
