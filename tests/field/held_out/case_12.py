"""A checkpoint is saved in the background on a process group of its own. The coordinator takes
about five seconds to publish it, so the other ranks have a collective open on that group all the
while, but training goes on at full speed.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/pytorch/torchtitan/pull/313",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed import checkpoint
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard


class PublishingWriter(checkpoint.FileSystemWriter):
    def finish(self, metadata, results):
        super().finish(metadata, results)
        for _ in range(10):
            time.sleep(0.5)  # Copying one part to the archive.


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
checkpoint_group = dist.new_group(backend="gloo")
model = nn.Sequential(nn.Linear(18, 36), nn.GELU(), nn.Linear(36, 18), nn.Tanh())
fully_shard(model, mesh=init_device_mesh("cpu", (dist.get_world_size(),)))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
saving = None
for step in range(140):
    batch = torch.randn(8, 18)
    loss = nn.functional.mse_loss(model(batch), batch.tanh())
    time.sleep(0.05)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step == 20:
        saving = checkpoint.async_save(
            model.state_dict(),
            storage_writer=PublishingWriter(f"step_{step}"),
            process_group=checkpoint_group,
        )
    if step % 40 == 39:
        print(f"rank {rank} step {step} saved: {saving.done()}", flush=True)
saving.result()
dist.barrier()
dist.destroy_process_group()
