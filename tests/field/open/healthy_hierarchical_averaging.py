"""Ranks take local steps, average their weights in pairs every fourth step, and average over all
ranks every sixty-fourth. Replicas differ in between and the world group is silent for over three
seconds at a time, by design.
"""

import time
from collections import OrderedDict

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.algorithms.model_averaging import hierarchical_model_averager as hierarchy

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/71325",
    "world_size": 4,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(0)
model = nn.Linear(16, 16)
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
averager = hierarchy.HierarchicalModelAverager(OrderedDict([(4, 2), (64, world)]))
torch.manual_seed(1 + rank)
for step in range(193):
    optimizer.zero_grad()
    batch = torch.randn(8, 16)
    loss = nn.functional.mse_loss(model(batch), batch)
    time.sleep(0.05)
    loss.backward()
    optimizer.step()
    averager.average_parameters(model.parameters())
    if step in (188, 192):
        print(f"rank {rank} step {step}: weight sum {model.weight.sum().item():.4f}", flush=True)
dist.barrier()
dist.destroy_process_group()
