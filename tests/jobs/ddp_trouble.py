"""ddp_trouble.py TROUBLE: DDP in which rank 1 gets into trouble by itself, short of dying."""

import contextlib
import ctypes
import os
import socket
import subprocess
import sys
import threading

import torch
import torch.distributed as dist
import torch.distributed.nn  # imported after the process group is made, it would keep that for ever

trouble = sys.argv[1]
dist.init_process_group("gloo")
unlucky = dist.get_rank() == 1


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 5000 if trouble == "goes_on" else 80

    def __getitem__(self, index):
        late = unlucky and index >= 12
        if trouble == "reads_slowly" and late:
            open(f"sample-{index}").close()
        size = 16 << 20 if trouble == "shares_much" and late else 256
        return torch.full((size,), index / 80)


def reset_own_connections():
    for fd in map(int, os.listdir("/proc/self/fd")):
        with (
            contextlib.suppress(OSError),
            socket.fromfd(fd, socket.AF_INET, socket.SOCK_STREAM) as copy,
        ):
            if copy.getsockopt(socket.SOL_SOCKET, socket.SO_PROTOCOL) == socket.IPPROTO_TCP:
                copy.getpeername()
                ctypes.CDLL(None).connect(fd, bytes(16), 16)


def crowd_own_cpu():
    cpu = {max(os.sched_getaffinity(0))}
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cpu)
    loop = "while [ -d /proc/$PPID ] && [ $SECONDS -lt 60 ]; do :; done"
    for _ in range(6):
        subprocess.Popen(["bash", "-c", loop], start_new_session=True)


def at_step_12():
    if trouble == "blocks":
        threading.Event().wait()
    elif trouble == "spins":
        while True:
            pass
    elif trouble == "drifts":
        layer.bias.data[0] += 1e-3
    elif trouble == "fills_disk":
        with open("/dev/full", "wb", buffering=0) as file:
            file.write(b"metrics")
    elif trouble == "is_reset":
        reset_own_connections()
    elif trouble == "is_crowded":
        crowd_own_cpu()


if trouble == "reads_slowly" and unlucky:
    server = [sys.executable, os.path.join(os.path.dirname(__file__), "slow_files.py"), "12", "80"]
    subprocess.Popen(server, stdout=subprocess.PIPE).stdout.readline()
layer = torch.nn.Linear(256, 256)
model = torch.nn.parallel.DistributedDataParallel(layer)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
workers = 1 if trouble in ("shares_much", "goes_on") else 0
for step, batch in enumerate(torch.utils.data.DataLoader(Samples(), num_workers=workers)):
    now = unlucky and step == 12
    if now:
        at_step_12()
    rows = 16384 if trouble == "works_harder" and unlucky and step >= 12 else 2048
    with model.no_sync() if now and trouble == "skips" else contextlib.nullcontext():
        output = model(batch.expand(rows, -1))
        # The square root of 0 is finite, and its gradient is not.
        (output * (0 if now and trouble == "takes_root" else 1)).square().mean().sqrt().backward()
    optimizer.step()
    optimizer.zero_grad()
dist.barrier()
dist.destroy_process_group()
