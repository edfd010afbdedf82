"""The first pipeline stage's prefetch thread dies on a truncated record, and nobody looks at its
future. That stage waits on an empty queue while the later stages wait for activations.
"""

import json
import queue
import time
from concurrent.futures import ThreadPoolExecutor

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.pipelining import PipelineStage, ScheduleGPipe

CASE = {
    "report": "https://github.com/meta-pytorch/data/pull/1003",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [0],
}


def prefetch(records, batches):
    for record in records:
        batches.put(torch.tensor(json.loads(record)))


torch.set_num_threads(1)
torch.manual_seed(0)
dist.init_process_group("gloo")
rank = dist.get_rank()
module = nn.Sequential(nn.Linear(16, 16), nn.Tanh())
optimizer = torch.optim.SGD(module.parameters(), lr=0.01)
stage = PipelineStage(module, rank, 3, torch.device("cpu"))
schedule = ScheduleGPipe(stage, n_microbatches=4, loss_fn=nn.functional.mse_loss)
if stage.is_first:
    records = [json.dumps(torch.randn(8, 16).tolist()) for _ in range(40)]
    records[18] = records[18][:100]
    batches = queue.Queue(maxsize=4)
    reader = ThreadPoolExecutor(max_workers=1)
    reader.submit(prefetch, records, batches)

for step in range(40):
    optimizer.zero_grad()
    if stage.is_first:
        schedule.step(batches.get())
    elif stage.is_last:
        schedule.step(target=torch.zeros(8, 16))
    else:
        schedule.step()
    optimizer.step()
    time.sleep(0.05)
    print(f"rank {rank} step {step}", flush=True)
dist.destroy_process_group()
