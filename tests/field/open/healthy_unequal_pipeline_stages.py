"""Eight layers do not divide among three pipeline stages, so the last stage takes the two left
over. It has twice the work of the others from the first step to the last, by design.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.pipelining import PipelineStage, ScheduleGPipe

CASE = {
    "report": "https://github.com/pytorch/torchtitan/pull/963",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

LAYERS = 8


class Layer(nn.Linear):
    def forward(self, x):
        time.sleep(0.005)
        return x + super().forward(x).tanh()


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(rank)
count = LAYERS // world + (LAYERS % world if rank == world - 1 else 0)
part = nn.Sequential(*[Layer(16, 16) for _ in range(count)])
stage = PipelineStage(part, rank, world, torch.device("cpu"))
schedule = ScheduleGPipe(stage, n_microbatches=4, loss_fn=nn.functional.mse_loss)
optimizer = torch.optim.SGD(part.parameters(), lr=0.01)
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
    if rank == world - 1 and step % 20 == 0:
        print(f"step {step}: {time.monotonic() - began:.3f} s, {count} layers", flush=True)
dist.barrier()
dist.destroy_process_group()
