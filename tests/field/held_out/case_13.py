"""Rank 1's shard holds marked-up pages, which it parses into large trees with parent links. Making
these cycles keeps setting off Python's garbage collector on that rank alone, and the others wait
for it at each gradient exchange.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/pytorch/torchtitan/issues/696",
    "world_size": 3,
    "ends": "well",
    "causes": ["straggler"],
    "culprits": [1],
}

import collections
import gc
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

NODES_BY_SHARD = [300, 70_000, 300]


class Node:
    def __init__(self, parent):
        self.parent, self.children = parent, []
        if parent is not None:
            parent.children.append(self)


def parse_pages(count):
    nodes = [Node(None)]
    for index in range(count):
        nodes.append(Node(nodes[index // 8]))
    return nodes


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 1)))
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
recent_pages = collections.deque(maxlen=2)
for step in range(64):
    began = time.monotonic()
    recent_pages.append(parse_pages(NODES_BY_SHARD[rank]))
    loading = time.monotonic() - began
    fan_out = torch.tensor([len(node.children) / 8 for node in recent_pages[-1][:128]])
    loss = (model(fan_out.view(8, 16)) - 1).square().mean()
    time.sleep(0.04)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 16 == 15:
        full = gc.get_stats()[2]["collections"]
        print(f"rank {rank} step {step} data {loading:.3f} s, {full} full GCs", flush=True)
dist.barrier()
dist.destroy_process_group()
