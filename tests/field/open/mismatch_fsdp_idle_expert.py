"""Each expert is its own FSDP unit and runs only if it has tokens. In one step rank 2 routes
nothing to the last expert, so it leaves out that expert's all-gather and starts reducing gradients
too early.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/126616",
    "world_size": 3,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [2],
}


class Mixture(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(12, 12)
        self.experts = nn.ModuleList(nn.Linear(12, 12) for _ in range(3))

    def forward(self, x, routes):
        x = self.stem(x)
        chosen = routes.unique().tolist()
        return torch.cat([self.experts[index](x[routes == index]) for index in chosen])


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
mesh = init_device_mesh("cpu", (3,))
model = Mixture()
for expert in model.experts:
    fully_shard(expert, mesh=mesh, reshard_after_forward=False)
fully_shard(model, mesh=mesh)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
routes = (torch.arange(6) % 3).repeat(40, 3, 1)  # step, rank, token
routes[14, 2] = torch.tensor([0, 1, 1, 0, 1, 0])
for step in range(40):
    optimizer.zero_grad()
    model(torch.randn(6, 12), routes[step, rank]).square().mean().backward()
    optimizer.step()
    time.sleep(0.05)
    print(f"rank {rank} step {step}", flush=True)
dist.destroy_process_group()
