"""A contrastive loss gathers every rank's embeddings into buffers shaped like the local batch. The
last batch is short on rank 3, so the all-gather's sizes differ and Gloo aborts.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/Lightning-AI/pytorch-lightning/issues/7773",
    "world_size": 4,
    "ends": "badly",
    "causes": ["collective_mismatch"],
    "culprits": [3],
}

torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
encoder = DistributedDataParallel(nn.Linear(16, 8))
optimizer = torch.optim.SGD(encoder.parameters(), lr=0.01)
samples = torch.randn(20 * 32 - 3, 16)
for epoch in range(2):
    for step, global_batch in enumerate(samples.split(32)):
        batch = global_batch.split(8)[rank]
        print(f"rank {rank} epoch {epoch} step {step} has {len(batch)} samples", flush=True)
        optimizer.zero_grad()
        embeddings = nn.functional.normalize(encoder(batch))
        gathered = [torch.empty_like(embeddings) for _ in range(4)]
        dist.all_gather(gathered, embeddings.detach())
        logits = embeddings @ torch.cat(gathered).T
        target = torch.arange(len(batch)) + rank * len(batch)
        nn.functional.cross_entropy(logits, target).backward()
        optimizer.step()
        time.sleep(0.05)
dist.destroy_process_group()
