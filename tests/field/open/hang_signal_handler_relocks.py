"""An alarm interrupts rank 2's large cache write, and the handler wants the lock that the
interrupted code holds. In this job of two pipelines with two stages each, rank 3 waits for its
activations and the other pipeline waits in its gradient reductions.
"""

import signal
import threading
import time

import torch
import torch.distributed as dist
from torch import nn

CASE = {
    "report": "https://github.com/kvcache-ai/Mooncake/pull/840",
    "world_size": 4,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [2],
}

cache, lock = [], threading.Lock()


def drop_cache(signum, frame):
    with lock:
        cache.clear()


def store(pages):
    signal.alarm(1)
    with lock:
        for page in range(pages):
            cache.append(page)
            time.sleep(0.005)
    signal.alarm(0)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
signal.signal(signal.SIGALRM, drop_cache)
replicas, _ = dist.new_subgroups_by_enumeration([[0, 2], [1, 3]])
stage = nn.Linear(16, 16, bias=False)
optimizer = torch.optim.SGD(stage.parameters(), lr=0.01)
pages = torch.full((40, 2), 8)
pages[15, 1] = 400  # one very long document
for step in range(40):
    optimizer.zero_grad()
    x = torch.randn(8, 16)
    if rank % 2 == 0:
        store(int(pages[step, rank // 2]))
        y, gradient = stage(x), torch.empty(8, 16)
        dist.send(y.detach(), rank + 1)
        dist.recv(gradient, rank + 1)
        y.backward(gradient)
    else:
        dist.recv(x, rank - 1)
        stage(x.requires_grad_()).square().mean().backward()
        dist.send(x.grad, rank - 1)
    dist.all_reduce(stage.weight.grad, group=replicas)
    optimizer.step()
    print(f"rank {rank} step {step}", flush=True)
dist.destroy_process_group()
