"""Samples from four interleaved sources are dealt to four ranks in turn. Rank 2 therefore gets all
the long documents and takes more than twice as long over each step.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/lightseekorg/TorchSpec/issues/13",
    "world_size": 4,
    "ends": "well",
    "causes": ["straggler"],
    "culprits": [2],
}

import random
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

TYPICAL_LENGTH = {"chat": 100, "qa": 90, "papers": 280, "code": 110}
SECONDS_PER_TOKEN = 1.1e-4

torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
lengths = random.Random(0)
corpus = [n + lengths.randint(-15, 15) for _ in range(280) for n in TYPICAL_LENGTH.values()]
mine = corpus[rank :: dist.get_world_size()]
model = nn.Sequential(nn.Embedding(32, 16), nn.Linear(16, 32), nn.Softsign())
fully_shard(model, mesh=init_device_mesh("cpu", (dist.get_world_size(),)))
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
for step in range(70):
    tokens = torch.randint(32, (4, max(mine[4 * step : 4 * step + 4])))
    loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
    time.sleep(tokens.numel() * SECONDS_PER_TOKEN)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 20 == 9:
        print(f"rank {rank} step {step} tokens {tokens.numel()}", flush=True)
dist.barrier()
dist.destroy_process_group()
