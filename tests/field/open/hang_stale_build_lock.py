"""An earlier build died in rank 2's extension cache and left its lock file behind. Rank 2 waits for
that file to go away before it joins, so the others never leave init_process_group.
"""

import os
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.file_baton import FileBaton

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/189245",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang", "rendezvous"],
    "culprits": [2],
}


def load_extension(cache):
    cache.mkdir(exist_ok=True)
    baton = FileBaton(str(cache / "lock"))
    if baton.try_acquire():
        (cache / "fused_ops.bin").write_bytes(bytes(64))
        baton.release()
    else:
        baton.wait()


rank = int(os.environ["RANK"])
cache = Path(f"extensions_{rank}")
if cache.name == "extensions_2":  # what the killed build left on this node
    cache.mkdir()
    (cache / "lock").touch()

torch.set_num_threads(1)
print(f"rank {rank} loading extensions", flush=True)
load_extension(cache)
print(f"rank {rank} joining", flush=True)
dist.init_process_group("gloo")
model = DistributedDataParallel(nn.Linear(16, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for step in range(40):
    optimizer.zero_grad()
    model(torch.randn(8, 16)).square().mean().backward()
    optimizer.step()
    time.sleep(0.05)
    print(f"rank {rank} step {step}", flush=True)
dist.destroy_process_group()
