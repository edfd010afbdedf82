"""The last of three pipeline stages runs a scoring program and waits for it before reading its
output. The second report is larger than the pipe, so the child never ends and the earlier stages
wait for each other in a chain of sends and receives.
"""

import subprocess
import sys
import time

import torch
import torch.distributed as dist
from torch import nn

CASE = {
    "report": "https://github.com/Kitware/dive/pull/381",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [2],
}

SCORER = "import sys\nfor i in range(int(sys.argv[1])): print(f'sample {i}: score 0.5')"


def score(samples):
    child = subprocess.Popen([sys.executable, "-c", SCORER, str(samples)], stdout=subprocess.PIPE)
    child.wait()
    return len(child.stdout.readlines())


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
last = dist.get_world_size() - 1
stage = nn.Sequential(nn.Linear(16, 16), nn.Tanh())
optimizer = torch.optim.SGD(stage.parameters(), lr=0.01)
evaluations = {5: 100, 20: 20_000}
for step in range(40):
    optimizer.zero_grad()
    x = torch.randn(8, 16)
    if rank > 0:
        dist.recv(x, rank - 1)
    y = stage(x.requires_grad_())
    if rank == last:
        y.square().mean().backward()
    else:
        dist.send(y.detach(), rank + 1)
        gradient = torch.empty_like(y)
        dist.recv(gradient, rank + 1)
        y.backward(gradient)
    if rank > 0:
        dist.send(x.grad, rank - 1)
    optimizer.step()
    time.sleep(0.05)
    print(f"rank {rank} step {step}", flush=True)
    if rank == last and step in evaluations:
        print(f"scored {score(evaluations[step])} samples", flush=True)
dist.destroy_process_group()
