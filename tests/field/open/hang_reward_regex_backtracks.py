"""The format reward uses a pattern with nested repeats, and one of rank 1's completions lacks its
closing tag. The match backtracks without end and holds the GIL, which also silences that rank's
heartbeat thread.
"""

import re
import threading
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/python/cpython/issues/123809",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [1],
}

FORMAT = re.compile(r"<think>(\w+\s*)+</think>")


def heartbeat():
    while True:
        time.sleep(1)
        print(f"rank {rank} alive", flush=True)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
policy = DistributedDataParallel(nn.Linear(16, 4))
optimizer = torch.optim.SGD(policy.parameters(), lr=0.01)
threading.Thread(target=heartbeat, daemon=True).start()
completions = ["<think>add both numbers</think>"] * 120
completions[58] = "<think>" + "checking the result again " * 8  # cut off at the token limit
for step, completion in enumerate(completions[rank::3]):
    reward = 1.0 if FORMAT.fullmatch(completion) else -1.0
    optimizer.zero_grad()
    log_probs = policy(torch.randn(8, 16)).log_softmax(-1)
    (-reward * log_probs[:, 0].mean()).backward()
    optimizer.step()
    time.sleep(0.05)
    print(f"rank {rank} step {step}", flush=True)
dist.destroy_process_group()
