"""A retrieval metric needs the whole gallery in one place, so rank 0 evaluates alone after each
epoch. The other ranks wait four seconds for the score.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/Lightning-AI/pytorch-lightning/issues/3915",
    "world_size": 4,
    "ends": "well",
    "causes": [],
    "culprits": [],
}


@torch.no_grad()
def recall_at_one(encoder):
    queries, gallery = [], []
    for items in torch.randn(80, 8, 16):
        gallery.append(encoder(items))
        queries.append(encoder(items + 0.1 * torch.randn_like(items)))
        time.sleep(0.05)
    nearest = torch.cdist(torch.cat(queries), torch.cat(gallery)).argmin(1)
    return (nearest == torch.arange(len(nearest))).float().mean()


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Linear(16, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for epoch in range(2):
    for _ in range(35):
        optimizer.zero_grad()
        batch = torch.randn(8, 16)
        loss = nn.functional.mse_loss(model(batch), batch)
        time.sleep(0.04)
        loss.backward()
        optimizer.step()
    began = time.monotonic()
    score = recall_at_one(model.module) if rank == 0 else torch.zeros(())
    dist.broadcast(score, src=0)
    if rank == 1:
        print(f"epoch {epoch}: recall {score:.2f}, {time.monotonic() - began:.1f} s", flush=True)
dist.barrier()
dist.destroy_process_group()
