"""A running metric takes its type from what is added to it, and one rare kind of sample is scored
in double precision. Rank 1 then reduces float64 while the others reduce float32, and Gloo aborts.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/modelscope/ms-swift/issues/9550",
    "world_size": 3,
    "ends": "badly",
    "causes": ["collective_mismatch"],
    "culprits": [1],
}


def accuracy(logits, target, whole_sequence):
    correct = logits.argmax(-1) == target
    return correct.all().double() if whole_sequence else correct.float().mean()


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
model = DistributedDataParallel(nn.Linear(16, 4))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
whole_sequence = torch.zeros(40, 3, dtype=torch.bool)
whole_sequence[22, 1] = True
scores = []
for step in range(40):
    optimizer.zero_grad()
    logits, target = model(torch.randn(8, 16)), torch.randint(4, (8,))
    nn.functional.cross_entropy(logits, target).backward()
    optimizer.step()
    scores.append(accuracy(logits, target, whole_sequence[step, rank]))
    time.sleep(0.05)
    if step % 5 == 4:
        state = torch.stack([sum(scores), torch.tensor(float(len(scores)))])
        print(f"rank {rank} step {step} reduces {state.dtype}", flush=True)
        dist.all_reduce(state)
        scores.clear()
dist.destroy_process_group()
