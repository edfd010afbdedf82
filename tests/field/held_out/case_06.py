"""A sharded policy gathers its weights for every token that it decodes, and each rank stops
decoding on its own. Rank 1 reaches an early end of text and goes on to reduce its reward while the
others gather weights for another token.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/deepspeedai/DeepSpeed/issues/8262",
    "world_size": 3,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [1],
}

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

MAX_NEW_TOKENS = 5
END_OF_TEXT_AT = {25: 2, 140: 3}


@torch.no_grad()
def roll_out(policy, prompt):
    states = [torch.randn(4, 18)]
    for position in range(MAX_NEW_TOKENS):
        states.append(policy(states[-1]))
        time.sleep(0.01)
        if END_OF_TEXT_AT.get(prompt) == position:
            break
    return torch.cat(states)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
mesh = init_device_mesh("cpu", (dist.get_world_size(),))
policy = nn.Sequential(nn.Linear(18, 36), nn.Tanh(), nn.Linear(36, 18))
for module in (policy[0], policy[2], policy):
    fully_shard(module, mesh=mesh)
optimizer = torch.optim.AdamW(policy.parameters(), lr=1e-3)
for step, prompt in enumerate(range(rank, 300, dist.get_world_size())):
    states = roll_out(policy, prompt)
    print(f"rank {rank} step {step} decoded {len(states) // 4 - 1} tokens", flush=True)
    reward = states.abs().mean()
    baseline = reward.clone()
    dist.all_reduce(baseline)
    loss = (baseline / dist.get_world_size() - reward) * policy(states).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
dist.destroy_process_group()
