"""Embedding gradients and dense gradients are reduced on two process groups, in the order of the
batch's features. One record on rank 2 lists its features the other way round, so it waits on one
group while the others wait on the other.
"""

import time

import torch
import torch.distributed as dist
from torch import nn

CASE = {
    "report": "https://github.com/meta-pytorch/torchrec/pull/4149",
    "world_size": 3,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [2],
}

torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
towers = nn.ModuleDict({"ids": nn.Embedding(32, 8), "dense": nn.Linear(16, 8, bias=False)})
groups = {name: dist.new_group() for name in towers}
optimizer = torch.optim.SGD(towers.parameters(), lr=0.01)
records = [{"ids": torch.randint(32, (8,)), "dense": torch.randn(8, 16)} for _ in range(120)]
records[59] = dict(sorted(records[59].items()))  # exported by a tool that sorts its keys
for step, record in enumerate(records[rank::3]):
    print(f"rank {rank} step {step} features {list(record)}", flush=True)
    optimizer.zero_grad()
    output = sum(towers[name](value) for name, value in record.items())
    output.square().mean().backward()
    for name in record:
        dist.all_reduce(towers[name].weight.grad, group=groups[name])
    optimizer.step()
    time.sleep(0.05)
dist.destroy_process_group()
