"""In one step no token goes to rank 1's expert, and its shortcut for empty input cuts the autograd
graph. Rank 1 leaves out the backward all-to-alls on the expert group and goes on to reduce the
dense gradients on the default group.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.nn.functional import all_to_all_single

CASE = {
    "report": "https://github.com/NVIDIA/Megatron-LM/pull/4851",
    "world_size": 3,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [1],
}


def exchange(tokens, incoming, outgoing):
    output = torch.empty(sum(incoming), 16)
    return all_to_all_single(output, tokens, incoming, outgoing, group=expert_group)


def run_expert(tokens):
    if len(tokens) == 0:
        return torch.zeros(0, 16)
    return expert(tokens)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
expert_group = dist.new_group()
stem, expert = nn.Linear(16, 16, bias=False), nn.Linear(16, 16)
optimizer = torch.optim.SGD([*stem.parameters(), *expert.parameters()], lr=0.01)
routed = torch.full((40, 3, 3), 2)  # step, source rank, expert
routed[16] = torch.tensor([[3, 0, 3], [4, 0, 2], [1, 0, 5]])
for step, counts in enumerate(routed):
    sent, received = counts[rank].tolist(), counts[:, rank].tolist()
    print(f"rank {rank} step {step} gets {sum(received)} tokens", flush=True)
    optimizer.zero_grad()
    hidden = stem(torch.randn(6, 16))
    mixed = exchange(run_expert(exchange(hidden, received, sent)), sent, received)
    (hidden + mixed).square().mean().backward()
    dist.all_reduce(stem.weight.grad)
    optimizer.step()
    time.sleep(0.05)
dist.destroy_process_group()
