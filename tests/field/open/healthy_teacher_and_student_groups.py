"""Rank 2 holds a frozen teacher and sends logits for twenty steps at a time to two student ranks,
which run DDP in their own group. The teacher never steps an optimizer or all-reduces, and waits
about three seconds for each request.
"""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/NVIDIA-NeMo/Automodel/pull/2954",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

STUDENTS, TEACHER, CHUNK = [0, 1], 2, 20

torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
student_group = dist.new_group(STUDENTS)
if rank == TEACHER:
    teacher = nn.Linear(16, 10).requires_grad_(False)
    for chunk in range(3):
        began = time.monotonic()
        for student in STUDENTS:
            inputs = torch.empty(CHUNK, 8, 16)
            dist.recv(inputs, student)
            time.sleep(0.05)
            dist.send(teacher(inputs), student)
        print(f"teacher: chunk {chunk} after {time.monotonic() - began:.1f} s", flush=True)
else:
    model = DistributedDataParallel(nn.Linear(16, 10), process_group=student_group)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        inputs, logits = torch.randn(CHUNK, 8, 16), torch.empty(CHUNK, 8, 10)
        dist.send(inputs, TEACHER)
        dist.recv(logits, TEACHER)
        for batch, target in zip(inputs, logits, strict=True):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(batch), target.softmax(1))
            time.sleep(0.16)
            loss.backward()
            optimizer.step()
dist.barrier()
dist.destroy_process_group()
