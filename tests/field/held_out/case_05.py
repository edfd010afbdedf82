"""The middle stage of a pipeline switches to a fused kernel after a warm-up. Its background build
is killed for running late and leaves its lock file behind, so the stage's own attempt to load the
kernel waits on that file for ever.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/pytorch/pytorch/issues/189245",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [1],
}

import subprocess
import sys
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.pipelining import PipelineStage, ScheduleGPipe
from torch.utils.file_baton import FileBaton

BUILD = "import time; open('fused.lock', 'x'); print('compiling', flush=True); time.sleep(20)"


def load_fused_kernel():
    builder = subprocess.Popen([sys.executable, "-S", "-c", BUILD], stdout=subprocess.PIPE)
    builder.stdout.readline()
    try:
        builder.wait(timeout=0.3)
    except subprocess.TimeoutExpired:
        builder.kill()
        builder.wait()
        print("background build is late; building here", flush=True)
    baton = FileBaton("fused.lock")
    if baton.try_acquire():
        baton.release()
    else:
        baton.wait()
    return nn.GELU(approximate="tanh")


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
block = nn.Sequential(nn.Linear(16, 16), nn.GELU() if rank == 1 else nn.Identity())
stage = PipelineStage(block, rank, 3, torch.device("cpu"))
schedule = ScheduleGPipe(stage, n_microbatches=4, loss_fn=nn.functional.mse_loss)
optimizer = torch.optim.SGD(block.parameters(), lr=0.05)
for step in range(300):
    print(f"rank {rank} step {step}", flush=True)
    if step == 15 and isinstance(block[1], nn.GELU):
        block[1] = load_fused_kernel()
    batch = torch.randn(16, 16, generator=torch.Generator().manual_seed(step))
    optimizer.zero_grad()
    if stage.is_first:
        schedule.step(batch)
    else:
        schedule.step(target=batch if stage.is_last else None)
    time.sleep(0.05)
    optimizer.step()
dist.destroy_process_group()
