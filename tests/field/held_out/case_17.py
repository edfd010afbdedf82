"""Metrics are averaged one key at a time on a group of their own, with a key for each class seen.
Rank 3 alone meets a rare class, so it issues one more all-reduce there while the others have gone
on to the next gradient exchange.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/Lightning-AI/pytorch-lightning/issues/19106",
    "world_size": 4,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [3],
}

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


def log_averages(metrics, group):
    for value in metrics.values():
        dist.all_reduce(value, group=group)
    return {name: round(value.item() / group.size(), 3) for name, value in metrics.items()}


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
metrics_group = dist.new_group(backend="gloo")
model = DistributedDataParallel(nn.Sequential(nn.Linear(10, 24), nn.ReLU(), nn.Linear(24, 4)))
optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
all_labels = (torch.arange(12) % 3).repeat(800, 1)
all_labels[63, 5] = 3
for step, labels in enumerate(all_labels[rank :: dist.get_world_size()]):
    logits = model(torch.randn(12, 10) + labels[:, None])
    loss = nn.functional.cross_entropy(logits, labels)
    time.sleep(0.05)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    hits = (logits.argmax(1) == labels).float()
    metrics = {"loss": loss.detach().clone()}
    for label in labels.unique().tolist():
        metrics[f"recall_{label}"] = hits[labels == label].mean()
    print(f"rank {rank} step {step} {log_averages(metrics, metrics_group)}", flush=True)
dist.destroy_process_group()
