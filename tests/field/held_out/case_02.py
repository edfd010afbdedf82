"""Rank 0 starts the final upload in the background and an exit hook waits for it. The other ranks
are gone for about six seconds while rank 0 logs errors about waiting, and then it exits cleanly
too.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/huggingface/diffusers/issues/2851",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

import atexit
import logging
import subprocess
import sys
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

UPLOAD = "import shutil, time; time.sleep(6); shutil.copy('final.pt', 'published.pt')"


def wait_for_upload(upload):
    while upload.poll() is None:
        logging.getLogger("hub").error("ERROR: cannot exit yet, the upload is still running")
        time.sleep(1.3)
    print(f"upload ended with status {upload.returncode}", flush=True)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Sequential(nn.Linear(16, 32), nn.SiLU(), nn.Linear(32, 16)))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
for step in range(70):
    noise = torch.randn(8, 16)
    loss = nn.functional.mse_loss(model(torch.rand(8, 16) + noise), noise)
    time.sleep(0.05)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 30 == 0:
        print(f"rank {rank} step {step} loss {loss.item():.3f}", flush=True)
dist.barrier()
dist.destroy_process_group()
if rank == 0:
    torch.save(model.module.state_dict(), "final.pt")
    atexit.register(wait_for_upload, subprocess.Popen([sys.executable, "-S", "-c", UPLOAD]))
