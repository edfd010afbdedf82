"""The middle stage of a 1F1B pipeline runs on a card with poor airflow. Its simulated temperature
rises with the work done, and past the limit its clock drops, so both neighbours wait for it.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.pipelining import PipelineStage, Schedule1F1B

CASE = {
    "report": "https://github.com/noonghunna/club-3090/issues/178",
    "world_size": 3,
    "ends": "well",
    "causes": ["straggler"],
    "culprits": [1],
}

COOLING = [0.05, 0.004, 0.05]  # share of the excess heat that each slot sheds per microbatch


class Block(nn.Module):
    def __init__(self, cooling):
        super().__init__()
        self.linear = nn.Linear(16, 16)
        self.cooling, self.celsius = cooling, 30.0

    def forward(self, x):
        self.celsius += 0.7 - self.cooling * (self.celsius - 30)
        clock = 0.3 if self.celsius > 85 else 1.0
        time.sleep(0.01 / clock)
        return self.linear(x).tanh()


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(rank)
block = Block(COOLING[rank])
stage = PipelineStage(block, rank, world, torch.device("cpu"))
schedule = Schedule1F1B(stage, n_microbatches=4, loss_fn=nn.functional.mse_loss)
optimizer = torch.optim.SGD(block.parameters(), lr=0.05)
for step in range(80):
    began = time.monotonic()
    optimizer.zero_grad()
    if rank == 0:
        schedule.step(torch.randn(16, 16))
    elif rank == world - 1:
        schedule.step(target=torch.zeros(16, 16))
    else:
        schedule.step()
    optimizer.step()
    if rank == 1 and step % 10 == 0:
        print(f"step {step}: {time.monotonic() - began:.3f} s, {block.celsius:.0f} C", flush=True)
dist.barrier()
dist.destroy_process_group()
