"""Rank 1 alone skips a batch whose loss is NaN, and with it one all-gather and one gradient
reduction. It reaches the barrier at the end of the epoch while the others are in their last all-
gather.
"""

import time

import torch
import torch.distributed as dist
from torch import nn

CASE = {
    "report": "https://github.com/pytorch/audio/issues/3749",
    "world_size": 3,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [1],
}

torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
model = nn.Linear(16, 4, bias=False)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
clips = torch.randn(72, 8, 16)
clips[31, 5] = 0  # a silent clip, which cannot be normalised
for epoch in range(2):
    for step, batch in enumerate(clips[rank::3]):
        optimizer.zero_grad()
        loss = model(batch / batch.std(dim=1, keepdim=True)).square().sum()
        if not loss.isfinite():
            print(f"rank {rank} skips step {step}", flush=True)
            continue
        frames = [torch.zeros(1) for _ in range(3)]
        dist.all_gather(frames, torch.tensor([float(len(batch))]))
        (loss / torch.cat(frames).sum()).backward()
        dist.all_reduce(model.weight.grad)
        optimizer.step()
        time.sleep(0.05)
        print(f"rank {rank} epoch {epoch} step {step}", flush=True)
    dist.barrier()
dist.destroy_process_group()
