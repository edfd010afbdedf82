"""Four ranks reduce in rows and columns, and from step 20 on have the trouble that argv names."""

import contextlib
import fcntl
import os
import sys
import threading
import time

import torch
import torch.distributed as dist

backend, trouble = sys.argv[1:]
rank = int(os.environ["RANK"])
torch.set_num_threads(1)


def lock_twice():
    with open("cache.lock", "w") as first, open("cache.lock") as second:
        fcntl.flock(first, fcntl.LOCK_EX)
        fcntl.flock(second, fcntl.LOCK_EX)


def chatter():
    while True:
        print("still here", flush=True)
        time.sleep(0.1)


if backend == "gloo":
    result = torch.zeros(())

    def issue(kind, tensor, group, peer=-1):
        if kind == "broadcast":
            (group or dist.group.WORLD).broadcast(tensor, max(peer, 0)).wait()
        else:
            getattr(dist, kind)(tensor, *([peer] if peer >= 0 else []), group=group)
else:
    from enqueuing_backend import DeviceScalar, issue

    result = DeviceScalar()

if trouble == "absent" and rank == 2:
    threading.Event().wait()
if trouble == "chain":
    threading.Thread(target=chatter, daemon=True).start()
dist.init_process_group(backend)
row = [dist.new_group(each, group_desc="row") for each in ([0, 1], [2, 3])][rank // 2]
column = [dist.new_group(each, group_desc="column") for each in ([0, 2], [1, 3])][rank % 2]
weight = torch.nn.Parameter(torch.ones(16))
optimizer = torch.optim.SGD([weight], 0.01)

for step in range(50):
    now = trouble if step >= 20 else ""
    optimizer.zero_grad()
    weight.sum().backward()
    time.sleep(0.2 if now == "slow" and rank == 2 else 0.02)
    if now == "chain" and rank == 3:
        lock_twice()
    if now == "deadlock" and rank == 1:
        threading.Event().wait()
    if trouble == "bad_call" and step == 10 and rank == 1:
        with contextlib.suppress(RuntimeError):
            issue("broadcast", weight.grad, row, 17)
    if trouble == "bad_call" and step == 20 and rank == 2:
        time.sleep(3)
    groups = [column, row] if now == "crossed" and rank in (0, 3) else [row, column]
    if trouble == "pipeline":
        groups = []
        if rank > 0:
            issue("recv", weight.grad, None, rank - 1)
        if now and rank == 1:
            threading.Event().wait()
        if rank < 3:
            issue("send", weight.grad, None, rank + 1)
    for group in groups:
        issue("all_reduce", weight.grad, group)
    if trouble == "bad_call":
        issue("broadcast", weight.grad, row)
    if trouble == "other_kind":
        issue("broadcast" if now and rank == 1 else "all_reduce", weight.grad, None)
    optimizer.step()
    result.item()
dist.destroy_process_group()
