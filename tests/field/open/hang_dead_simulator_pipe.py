"""Rank 0's simulator process dies on a level with no width. The rank still holds the child's end of
the pipe, so it never sees the end of the stream and waits for an observation for ever.
"""

import multiprocessing
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/openai/baselines/issues/640",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [0],
}


def simulate(pipe, widths):
    for width in widths:
        for _ in range(6):
            position = pipe.recv() / width
            pipe.send([position] * 16)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
policy = DistributedDataParallel(nn.Linear(16, 1))
optimizer = torch.optim.SGD(policy.parameters(), lr=0.01)
levels = [4, 5, 6, 8, 3, 7, 9, 4, 5, 0, 6, 8, 3, 7, 9]
context = multiprocessing.get_context("fork")
pipe, child_end = context.Pipe()
simulator = context.Process(target=simulate, args=(child_end, levels[rank::3]), daemon=True)
simulator.start()

action = 0.0
for step in range(30):
    pipe.send(action)
    output = policy(torch.tensor([pipe.recv()]))
    optimizer.zero_grad()
    (output - 1).square().mean().backward()
    optimizer.step()
    action = output.item()
    time.sleep(0.05)
    print(f"rank {rank} step {step}", flush=True)
simulator.join()
dist.destroy_process_group()
