"""A sweep makes and destroys a process group for each trial, and rank 0 chooses the width and batch
size for all. Trials differ in pace and in the size of their collectives, one is pruned, and rank 0
fits its search model for three seconds before the last.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/optuna/optuna/pull/4268",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}


def suggest(results):
    if len(results) < 3:
        return [(16, 8), (64, 32), (8, 4)][len(results)]
    time.sleep(3)  # fitting the surrogate model
    width, batch = min(results, key=results.get)
    return 2 * width, batch


def run_trial(width, batch, group):
    net = nn.Sequential(nn.Linear(16, width), nn.ReLU(), nn.Linear(width, 16))
    model = DistributedDataParallel(net, process_group=group)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
    for step in range(35):
        optimizer.zero_grad()
        x = torch.randn(batch, 16)
        loss = nn.functional.mse_loss(model(x), x)
        time.sleep(0.02 + 0.002 * batch)
        loss.backward()
        optimizer.step()
        total = loss.detach().clone()
        dist.all_reduce(total, group=group)
        if step == 10 and total / world > 0.8:
            break
    return total.item() / world, step + 1


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(rank)
results = {}
for trial in range(4):
    began = time.monotonic()
    group = dist.new_group()
    box = [suggest(results) if rank == 0 else None]
    dist.broadcast_object_list(box, src=0, group=group)
    results[box[0]], steps = run_trial(*box[0], group)
    dist.barrier()
    dist.destroy_process_group(group)
    if rank == 0:
        print(f"trial {trial}: {steps} steps, {time.monotonic() - began:.1f} s", flush=True)
dist.barrier()
dist.destroy_process_group()
