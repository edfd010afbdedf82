"""Two pairs of ranks train apart and average their weights only about every four seconds. One pair
takes 80 small steps in that time and the other 40 large ones, so the ranks' collective counts and
weights differ between averages by design.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/59699",
    "world_size": 4,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

SAMPLES_PER_ROUND = 640


@torch.no_grad()
def average_weights(model):
    for parameter in model.parameters():
        dist.all_reduce(parameter)
        parameter /= dist.get_world_size()


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
pair, _ = dist.new_subgroups(2)
batch_size = (8, 16)[rank // 2]
network = nn.Sequential(nn.Linear(12, 24), nn.ReLU(), nn.Linear(24, 1))
average_weights(network)
model = DistributedDataParallel(network, process_group=pair)
optimizer = torch.optim.SGD(model.parameters(), lr=0.02)
for outer_step in range(3):
    for inputs in torch.randn(SAMPLES_PER_ROUND, 12).split(batch_size):
        loss = nn.functional.mse_loss(model(inputs), inputs[:, :1])
        time.sleep(0.1 * batch_size / 16 - 0.004)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    average_weights(network)
    print(f"rank {rank} round {outer_step} loss {loss.item():.3f}", flush=True)
dist.barrier()
dist.destroy_process_group()
