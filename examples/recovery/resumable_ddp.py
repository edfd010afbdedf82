"""PyTorch DDP that resumes from its checkpoint; or, with --bug, seems to.

It knows nothing of stressrig. Start it with torchrun, or with torchrun's variables set.
"""

import argparse
import itertools
import os
import threading
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

# An optimizer would import this later, and its default arguments would then hold the process group
# for ever. Gloo's threads would outlive destroy_process_group, and may abort Python as it ends.
import torch.distributed.nn
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

EPOCHS = 3
STEPS_PER_EPOCH = 10
BATCH = 16
SAVE_EVERY = 5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--bug", choices=["data_position", "ignored_checkpoint"])
    parser.add_argument("--watchdog", type=float, help="exit after so many seconds without a step")
    return parser.parse_args()


def save(path: Path, step: int, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    # Each rank has a random state of its own, which its dropout draws on.
    random: list[Any] = [None] * dist.get_world_size()
    dist.all_gather_object(random, torch.get_rng_state().tolist())
    if dist.get_rank() == 0:
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save({"step": step, "random": random, **state}, path.with_suffix(".new"))
        path.with_suffix(".new").replace(path)


def load(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    state = torch.load(path)
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])
    torch.set_rng_state(torch.tensor(state["random"][dist.get_rank()], dtype=torch.uint8))
    print(f"resuming from step {state['step']}")
    return int(state["step"])


def watch(heartbeat: threading.Event, patience: float) -> None:
    heartbeat.wait()  # starting up may take any time
    while heartbeat.wait(patience):
        heartbeat.clear()
    print(f"watchdog: no step for {patience} s, giving up", flush=True)
    os._exit(1)


def train(args: argparse.Namespace) -> None:
    torch.manual_seed(0)
    inputs = torch.randn(STEPS_PER_EPOCH * BATCH * dist.get_world_size(), 32)
    samples = TensorDataset(inputs, inputs[:, :4].argmax(dim=1))
    sampler = DistributedSampler(samples)
    # Without a generator of its own, each pass would draw on the model's random state.
    loader = DataLoader(samples, BATCH, sampler=sampler, generator=torch.Generator())
    model = nn.Sequential(nn.Linear(32, 64), nn.ReLU(), nn.Dropout(0.1), nn.Linear(64, 4))
    replica = DistributedDataParallel(model)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    torch.manual_seed(1 + dist.get_rank())

    step = 0
    if args.checkpoint.exists() and args.bug != "ignored_checkpoint":
        step = load(args.checkpoint, model, optimizer)
    heartbeat = threading.Event()
    if args.watchdog:
        threading.Thread(target=watch, args=(heartbeat, args.watchdog), daemon=True).start()

    for epoch in range(step // STEPS_PER_EPOCH, EPOCHS):
        sampler.set_epoch(epoch)
        done = step % STEPS_PER_EPOCH
        first = 0 if args.bug == "data_position" else done
        for features, labels in itertools.islice(loader, first, first + STEPS_PER_EPOCH - done):
            optimizer.zero_grad()
            nn.functional.cross_entropy(replica(features), labels).backward()
            optimizer.step()
            step += 1
            heartbeat.set()
            if step % SAVE_EVERY == 0:
                save(args.checkpoint, step, model, optimizer)


if __name__ == "__main__":
    arguments = parse_arguments()
    dist.init_process_group("gloo")
    train(arguments)
    dist.barrier()
    dist.destroy_process_group()
