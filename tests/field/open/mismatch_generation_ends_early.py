"""Every decoding step of a sharded model gathers its parameters, and each rank stops decoding at
its own end token. Rank 0 gets one early and reduces its reward while the others gather for the next
token.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

CASE = {
    "report": "https://github.com/deepspeedai/DeepSpeed/issues/8262",
    "world_size": 3,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [0],
}

END = 0


@torch.no_grad()
def generate(model, token):
    """Count down from the prompt, for at most six tokens."""
    tokens = []
    while len(tokens) < 6 and token != END:
        logits = model(torch.tensor([token]))[0]
        logits[token - 1] += 100  # the grammar allows only the next lower number
        token = int(logits.argmax())
        tokens.append(token)
    return torch.tensor(tokens)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
model = nn.Sequential(nn.Embedding(24, 12), nn.Linear(12, 24))
fully_shard(model, mesh=init_device_mesh("cpu", (3,)), reshard_after_forward=True)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
prompts = torch.randint(10, 24, (30, 3))
prompts[10, 0] = 3
for step in range(30):
    tokens = generate(model, int(prompts[step, rank]))
    print(f"rank {rank} step {step} generated {len(tokens)} tokens", flush=True)
    reward = tokens.float().mean()
    total = reward.clone()
    dist.all_reduce(total)
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(tokens[:-1]), tokens[1:])
    (loss * (reward - total / 3)).backward()
    optimizer.step()
    time.sleep(0.05)
dist.destroy_process_group()
