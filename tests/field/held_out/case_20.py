"""Frames come from a decoder process whose stderr is a pipe that nobody reads. One clip in rank 2's
share draws a warning for every packet, so the decoder blocks on the full pipe and the rank waits
for its frames for ever.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/voxel51/eta/issues/647",
    "world_size": 3,
    "ends": "never",
    "causes": ["hang"],
    "culprits": [2],
}

import subprocess
import sys
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

DECODER = """
import sys
for packet in range(4000):
    if sys.argv[1].endswith(".avi"):
        print(f"packet {packet}: timestamp is not after the one before", file=sys.stderr)
sys.stdout.buffer.write(bytes(range(256)))
"""
CLIPS = [f"clip_{i}.mp4" for i in range(600)]
CLIPS[38] = "camcorder_import.avi"


def read_frames(clip):
    command = [sys.executable, "-S", "-c", DECODER, clip]
    decoder = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    raw = decoder.stdout.read(256)
    decoder.wait()
    return torch.tensor(list(raw)).view(8, 32) / 255


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = DistributedDataParallel(nn.Sequential(nn.Linear(32, 8), nn.ReLU(), nn.Linear(8, 32)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for step, clip in enumerate(CLIPS[rank :: dist.get_world_size()]):
    print(f"rank {rank} step {step} {clip}", flush=True)
    frames = read_frames(clip)
    loss = nn.functional.mse_loss(model(frames), frames)
    time.sleep(0.05)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
dist.destroy_process_group()
