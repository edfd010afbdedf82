"""The first and last pipeline stages share an embedding and all-reduce its gradient in a group of
their own. The middle stage issues half as many all-reduces and twice as many sends, by design.
"""

import time

import torch
import torch.distributed as dist
from torch import nn

CASE = {
    "report": "https://github.com/NVIDIA/Megatron-LM/issues/299",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
ends = [0, world - 1]
embedding_group = dist.new_group(ends)
torch.manual_seed(0)
weight = nn.Parameter(0.1 * torch.randn(32 if rank in ends else 16, 16))
optimizer = torch.optim.SGD([weight], lr=0.1)
data = torch.Generator().manual_seed(1)
all_reduces = 0
for _ in range(100):
    tokens = torch.randint(32, (24,), generator=data)
    optimizer.zero_grad()
    if rank == 0:
        y = weight[tokens]
    else:
        x = torch.empty(24, 16)
        dist.recv(x, rank - 1)
        y = x.requires_grad_() @ weight.T
    time.sleep(0.02)
    if rank == world - 1:
        nn.functional.cross_entropy(y, tokens).backward()
    else:
        dist.send(y.detach(), rank + 1)
        grad = torch.empty_like(y)
        dist.recv(grad, rank + 1)
        y.backward(grad)
    if rank > 0:
        dist.send(x.grad, rank - 1)
    if rank in ends:
        dist.all_reduce(weight.grad, group=embedding_group)
        all_reduces += 1
    squares = weight.grad.square().sum() * (rank != world - 1)  # count the tied copy once
    dist.all_reduce(squares)
    all_reduces += 1
    weight.grad /= squares.sqrt().clamp(min=1)
    optimizer.step()
print(f"rank {rank}: {all_reduces} all-reduces", flush=True)
dist.barrier()
dist.destroy_process_group()
