"""Rank 1's rollout thread drops an overlong prompt without marking it as finished. The trainer
polls for it for ever, while a status thread on every rank keeps writing to its log.
"""

import queue
import threading
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/verl-project/verl/issues/7155",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [1],
}


def roll_out():
    while True:
        uid, length = requests.get()
        if length > 512:
            continue
        time.sleep(0.01)
        rollouts[uid] = torch.randn(16)


def report_status():
    with open(f"status_{rank}.log", "w") as log:
        while True:
            print(f"{time.time():.1f} queued={requests.qsize()}", file=log, flush=True)
            time.sleep(0.25)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
model = DistributedDataParallel(nn.Linear(16, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
lengths = torch.randint(16, 512, (40, 3, 4))
lengths[17, 1, 2] = 700
requests, rollouts = queue.Queue(), {}
for target in (roll_out, report_status):
    threading.Thread(target=target, daemon=True).start()

for step, prompts in enumerate(lengths[:, rank].tolist()):
    for request in enumerate(prompts):
        requests.put(request)
    while len(rollouts) < len(prompts):
        time.sleep(0.02)
    batch = torch.stack([rollouts.pop(uid) for uid in range(len(prompts))])
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()
    print(f"rank {rank} step {step}", flush=True)
dist.destroy_process_group()
