"""Prints the microseconds of CPU time that one small all-reduce takes on Gloo."""

import os
import sys
import time

import torch
import torch.distributed as dist

CALLS = 2000

os.environ["TORCH_FR_BUFFER_SIZE"] = "0"
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

# A group of one rank has no network in it, whose noise would hide the cost. The hook does not
# track such a group, so it is described to the probe here.
probe = sys.modules.get("_stressrig_hook.probe")
if probe:
    probe.calls.rank(0)
    probe.calls.begin_join(b"", b"")
backend = dist.ProcessGroupGloo(dist.HashStore(), 0, 1)
if probe:
    probe.calls.end_join(b"0", b"", b"0")

tensors = [torch.ones(16)]
times = []
for _ in range(30):
    began = time.process_time()
    for _ in range(CALLS):
        backend.allreduce(tensors).wait()
    times.append(time.process_time() - began)
print("result", min(times) / CALLS * 1e6)
