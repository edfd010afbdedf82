"""Each rank hands checkpoints to a long-lived writer process and waits for one to finish before it
queues the next. Rank 1's writer dies on a value that it cannot serialise and never marks the task
done, so rank 1 blocks at the following save.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/NVIDIA/Megatron-LM/pull/6971",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [1],
}

import json
import multiprocessing
import time
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


def write_checkpoints(tasks):
    while True:
        path, state = tasks.get()
        Path(path).write_text(json.dumps(state))
        tasks.task_done()


context = multiprocessing.get_context("fork")
tasks = context.JoinableQueue()
context.Process(target=write_checkpoints, args=(tasks,), daemon=True).start()
torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Linear(12, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.02)
data = torch.randn(900, 8, 12, generator=torch.Generator().manual_seed(0))
data[43, 2, 5] = float("nan")
repaired = set()
for step, index in enumerate(range(rank, len(data), dist.get_world_size())):
    if data[index].isnan().any():
        repaired.add(index)
    loss = (model(data[index].nan_to_num()) - 1).square().mean()
    time.sleep(0.05)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 10 == 9:
        print(f"rank {rank} step {step} saving", flush=True)
        tasks.join()
        state = {name: value.tolist() for name, value in model.state_dict().items()}
        tasks.put((f"step{step}_rank{rank}.json", {**state, "repaired": repaired or None}))
tasks.join()
dist.destroy_process_group()
