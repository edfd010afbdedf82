"""A healthy DDP job with one habit that looks like a fault. Start it with torchrun."""

import argparse
import gc
import math
import os
import random
import time
import warnings
from collections import deque
from pathlib import Path

import torch
import torch.distributed as dist
import torch.distributed.nn  # if imported after init_process_group, it keeps the group alive
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, TensorDataset

QUIRKS = (
    "none",
    "slow_first_step",
    "long_evaluation",
    "long_checkpoint",
    "warm_up",
    "bounded_cache",
    "uneven_steps",
    "restarting_workers",
    "nan_warnings",
)
WIDTH = 512
LONG_SECONDS = 3


def evaluate(layers: nn.Module, seconds: float) -> None:
    end = time.monotonic() + seconds
    with torch.no_grad():
        while time.monotonic() < end:
            layers(torch.randn(64, WIDTH))


class SlowDisk:
    """A file on storage that takes a while to accept each piece."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("wb")
        self.pieces = 0

    def write(self, data: bytes) -> int:
        self.pieces += 1
        if self.pieces == 5:
            time.sleep(LONG_SECONDS)
        return self.file.write(data)

    def flush(self) -> None:
        self.file.flush()


class Job:
    def __init__(self, quirk: str, seed: int, folder: Path) -> None:
        self.quirk, self.folder = quirk, folder
        self.rank = dist.get_rank()
        self.random = random.Random(seed * 1000 + self.rank)
        torch.manual_seed(seed)
        self.layers = nn.Sequential(
            nn.Linear(WIDTH, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, 4),
        )
        self.model = DistributedDataParallel(self.layers)
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=0.01)
        torch.manual_seed(seed + self.rank + 1)
        inputs = torch.randn(2560, WIDTH)
        data = TensorDataset(inputs, inputs[:, :4].argmax(1))
        self.loader = DataLoader(data, 128, num_workers=4 if quirk == "restarting_workers" else 0)
        self.kept: deque[bytes] = deque(maxlen=100)
        self.step = 0

    def train_on(self, inputs: torch.Tensor, labels: torch.Tensor) -> None:
        if self.quirk == "slow_first_step" and self.step == 0:
            evaluate(self.layers, LONG_SECONDS * (self.rank + 1) / dist.get_world_size())
        if self.quirk == "uneven_steps":
            times = self.random.choice([1, 1, 2, 4, 8])
            inputs, labels = inputs.repeat(times, 1), labels.repeat(times)
        loss = nn.functional.cross_entropy(self.model(inputs), labels)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.step += 1
        if self.quirk == "warm_up" and self.step <= 40:
            self.kept.append(b"x" * ((41 - self.step) << 18))
        if self.quirk == "bounded_cache":
            self.kept.append(b"x" * (1 << 20))
        if self.quirk == "nan_warnings" and self.random.random() < 0.1:
            warnings.warn(f"NaN or Inf found in input tensor at step {self.step}", stacklevel=1)
            print(f"step {self.step}: precision {math.nan}, overflow, loss scale is now inf")

    def after_epoch(self, epoch: int) -> None:
        if epoch != 3 or self.rank != 0:
            return
        if self.quirk == "long_evaluation":
            evaluate(self.layers, LONG_SECONDS)
        if self.quirk == "long_checkpoint":
            torch.save(self.layers.state_dict(), SlowDisk(self.folder / "checkpoint.pt"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quirk", choices=QUIRKS)
    parser.add_argument("--seconds", type=float, default=6.5, help="the least time to train for")
    args = parser.parse_args()

    dist.init_process_group("gloo")
    job = Job(args.quirk, int(os.environ.get("SEED", "1")), Path(os.environ.get("TMPDIR", ".")))
    end = time.monotonic() + args.seconds
    done = torch.zeros(1)
    epoch = 0
    while not done:
        for inputs, labels in job.loader:
            job.train_on(inputs, labels)
        epoch += 1
        job.after_epoch(epoch)
        # Long enough for the cache to be full for most of the run.
        done[0] = time.monotonic() >= end and epoch >= (12 if args.quirk == "bounded_cache" else 5)
        dist.broadcast(done, 0)
    dist.barrier()
    # While DDP holds the group, Gloo's threads keep running and may abort the interpreter at exit.
    del job
    gc.collect()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
