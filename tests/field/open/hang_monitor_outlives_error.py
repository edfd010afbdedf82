"""A bad label makes rank 1 raise, which skips the call that stops its non-daemon usage monitor. The
interpreter waits for that thread, which keeps logging, so the rank never exits and the others wait
for its gradients.
"""

import resource
import threading
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/lincc-frameworks/hyrax/pull/1011",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang", "app_error"],
    "culprits": [1],
}


def monitor():
    while not stop.wait(0.5):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"rank {rank} peak memory {peak // 1024} MiB", flush=True)


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
model = DistributedDataParallel(nn.Linear(16, 4))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
labels = torch.randint(4, (120, 8))
labels[61, 3] = 4  # this record counts its classes from one

stop = threading.Event()
threading.Thread(target=monitor).start()
for step, target in enumerate(labels[rank::3]):
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(torch.randn(8, 16)), target).backward()
    optimizer.step()
    time.sleep(0.05)
    print(f"rank {rank} step {step}", flush=True)
stop.set()
dist.destroy_process_group()
