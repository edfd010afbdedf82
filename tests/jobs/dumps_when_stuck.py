"""Four ranks in rows and columns get stuck on Gloo, and each writes its flight recorder's dump."""

import datetime
import json
import os
import pathlib
import sys
import time

os.environ["TORCH_FR_BUFFER_SIZE"] = "2000"

import torch
import torch.distributed as dist

case, folder = sys.argv[1], pathlib.Path(sys.argv[2])
dist.init_process_group("gloo")
rank = dist.get_rank()
row = [dist.new_group(ranks) for ranks in ([0, 1], [2, 3])][rank // 2]
column = [dist.new_group(ranks) for ranks in ([0, 2], [1, 3])][rank % 2]
value = torch.ones(16)
for _ in range(5):
    for group in (None, row, column):
        dist.all_reduce(value, group=group)
dist.all_reduce(value)
recorder = torch._C._distributed_c10d
# Gloo wakes the caller before it retires the entry.
while not all(entry["retired"] for entry in json.loads(recorder._dump_fr_trace_json())["entries"]):
    time.sleep(0.01)

if case == "chain" and rank != 3:
    dist.all_reduce(value, group=row if rank == 2 else column, async_op=True)
if case == "crossed":
    dist.all_reduce(value, group=column if rank in (0, 3) else row, async_op=True)
if case == "timed_out" and rank != 1:
    options = dist.AllreduceOptions()
    options.timeout = datetime.timedelta(milliseconds=300)
    try:
        dist.group.WORLD.allreduce([value], options).wait()
    except RuntimeError as error:
        print(error)

for form, dump in (("pickle", recorder._dump_fr_trace), ("json", recorder._dump_fr_trace_json)):
    (folder / form).mkdir(exist_ok=True)
    (folder / form / f"trace_{rank}").write_bytes(dump())

# A rank that left earlier would fail its peers' operations before they have dumped them.
(folder / f"done_{rank}").touch()
while len(list(folder.glob("done_*"))) < 4:
    time.sleep(0.02)
os._exit(0)
