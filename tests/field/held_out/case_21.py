"""A sharded model runs its image branch only for batches that have images. One batch on rank 2 is
all text, so that branch gets no gradient there and the rank's reduce-scatter is smaller than the
others'.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/158719",
    "world_size": 3,
    "ends": "badly",
    "causes": ["collective_mismatch"],
    "culprits": [2],
}

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard


class Captioner(nn.Module):
    def __init__(self):
        super().__init__()
        self.text = nn.Linear(12, 24)
        self.vision = nn.Linear(48, 24)
        self.head = nn.Linear(24, 6)

    def forward(self, text, images):
        hidden = self.text(text)
        if images is not None:
            hidden = hidden + self.vision(images)
        return self.head(hidden.relu()).log_softmax(-1)


TEXT_ONLY_BATCHES = {74, 311}

torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = Captioner()
fully_shard(model, mesh=init_device_mesh("cpu", (dist.get_world_size(),)))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
for step, index in enumerate(range(rank, 450, dist.get_world_size())):
    print(f"rank {rank} step {step}", flush=True)
    images = None if index in TEXT_ONLY_BATCHES else torch.randn(8, 48)
    loss = nn.functional.nll_loss(model(torch.randn(8, 12), images), torch.randint(6, (8,)))
    time.sleep(0.05)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
dist.destroy_process_group()
