"""Rank 3 logs metrics through a bounded queue whose writer thread dies on a value it cannot encode,
and ten steps later the queue is full. Its tensor-parallel peer and its data-parallel peer wait for
it, and rank 0 waits for those two.
"""

import json
import queue
import threading
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh

CASE = {
    "report": "https://github.com/tensorflow/tensorboard/issues/6167",
    "world_size": 4,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [3],
}


def write_events():
    with open("events.jsonl", "w") as log:
        while True:
            print(json.dumps(events.get()), file=log, flush=True)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
mesh = init_device_mesh("cpu", (2, 2), mesh_dim_names=("dp", "tp"))
model = nn.Linear(8, 4, bias=False)  # one half of a row-parallel layer
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
logs_metrics = rank == dist.get_world_size() - 1
events = queue.Queue(maxsize=10)
if logs_metrics:
    threading.Thread(target=write_events, daemon=True).start()

for step in range(60):
    optimizer.zero_grad()
    partial = model(torch.randn(8, 8))
    output = partial.detach().clone()
    dist.all_reduce(output, group=mesh.get_group("tp"))
    partial.backward(2 * output / output.numel())
    dist.all_reduce(model.weight.grad, group=mesh.get_group("dp"))
    optimizer.step()
    time.sleep(0.05)
    print(f"rank {rank} step {step}", flush=True)
    if logs_metrics:
        event = {"step": step, "loss": output.square().mean().item()}
        if step % 10 == 9:
            event["weight_norm"] = model.weight.norm()
        events.put(event)
dist.destroy_process_group()
