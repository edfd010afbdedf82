"""Two replicas each spread two experts over a pair of ranks. From step 25 the second replica reads
a narrow domain whose tokens nearly all go to the expert on rank 3, which then holds up its pair
and, through the gradient all-reduce, the other replica.
"""

import time

import torch
import torch.distributed as dist
from torch import nn

CASE = {
    "report": "https://github.com/baidu-baige/LoongForge/issues/28",
    "world_size": 4,
    "ends": "well",
    "causes": ["straggler"],
    "culprits": [3],
}

torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
expert_group, _ = dist.new_subgroups_by_enumeration([[0, 1], [2, 3]])
replica_group, _ = dist.new_subgroups_by_enumeration([[0, 2], [1, 3]])
torch.manual_seed(rank % 2)
expert = nn.Linear(16, 16, bias=False)
optimizer = torch.optim.SGD(expert.parameters(), lr=0.05)
torch.manual_seed(10 + rank)
for step in range(90):
    began = time.monotonic()
    tokens = torch.randn(256, 16)
    if rank // 2 == 1 and step >= 25:
        tokens[:, 0] += 2
    choice = (tokens[:, 0] > 0).long()
    sent, received = choice.bincount(minlength=2), torch.empty(2, dtype=torch.long)
    dist.all_to_all_single(received, sent, group=expert_group)
    mine = torch.empty(int(received.sum()), 16)
    tokens = tokens[choice.argsort()]
    dist.all_to_all_single(mine, tokens, received.tolist(), sent.tolist(), group=expert_group)
    output = expert(mine)
    time.sleep(0.0003 * len(mine))
    dist.all_to_all_single(tokens, output.detach(), sent.tolist(), received.tolist(), expert_group)
    optimizer.zero_grad()
    ((output - mine).square().sum() / 4096).backward()
    dist.all_reduce(expert.weight.grad, group=replica_group)
    optimizer.step()
    if rank == 3 and step % 10 == 0:
        print(f"step {step}: {time.monotonic() - began:.3f} s, {len(mine)} tokens", flush=True)
dist.barrier()
dist.destroy_process_group()
