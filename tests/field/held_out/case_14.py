"""Completions are checked with a pattern that nests lazy repeats. One completion on rank 1 repeats
a tool call until the length limit cuts it off, and the match backtracks without end while it holds
the interpreter lock.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/huggingface/trl/issues/5415",
    "world_size": 2,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [1],
}

import re
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

WELL_FORMED = re.compile(r"(?:<call>.+?</call>\s*)+\Z", re.DOTALL)
MAX_CHARS = 1500
CALLS_PER_PROMPT = [1 + i % 3 for i in range(2000)]
CALLS_PER_PROMPT[205] = 500


def generate(prompt):
    time.sleep(0.015)
    return ("<call>lookup(7)</call>\n" * CALLS_PER_PROMPT[prompt])[:MAX_CHARS]


def format_reward(text):
    return 1 / text.count("<call>") if WELL_FORMED.match(text) else 0.0


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
policy = DistributedDataParallel(nn.Sequential(nn.Linear(16, 32), nn.Tanh(), nn.Linear(32, 6)))
optimizer = torch.optim.AdamW(policy.parameters(), lr=1e-3)
prompts = torch.arange(len(CALLS_PER_PROMPT))[rank :: dist.get_world_size()]
for step, batch in enumerate(prompts.split(4)):
    print(f"rank {rank} step {step}", flush=True)
    rewards = torch.tensor([format_reward(generate(p)) for p in batch.tolist()])
    log_probs = policy(torch.randn(4, 16)).log_softmax(-1)[:, 0]
    loss = -((rewards - rewards.mean()) * log_probs).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
dist.destroy_process_group()
