"""Each rank averages one metric for every class that it saw, and only rank 2 sees the rare class.
Its extra all-reduce meets the broadcast of the stopping decision on the other ranks.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/Lightning-AI/pytorch-lightning/issues/19106",
    "world_size": 4,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [2],
}

torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
model = DistributedDataParallel(nn.Linear(16, 4))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
labels = (torch.arange(6) % 3).repeat(4, 10, 4, 1)  # epoch, step, rank, sample
labels[1, 4, 2, 0] = 3
for epoch in range(4):
    metrics = {}
    for target in labels[epoch, :, rank]:
        optimizer.zero_grad()
        losses = nn.functional.cross_entropy(model(torch.randn(6, 16)), target, reduction="none")
        losses.mean().backward()
        optimizer.step()
        for label in target.unique().tolist():
            metrics[f"loss/class_{label}"] = losses.detach()[target == label].mean()
        time.sleep(0.05)
    print(f"rank {rank} epoch {epoch} logs {len(metrics)} metrics", flush=True)
    for key in sorted(metrics):
        dist.all_reduce(metrics[key])
    should_stop = torch.tensor([float(metrics["loss/class_0"] < 0.01)])
    dist.broadcast(should_stop, src=0)
    if should_stop:
        break
dist.destroy_process_group()
