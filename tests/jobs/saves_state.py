"""A PyTorch job that restores all but one thing. Arguments: the folder and the mistake."""

import copy
import os
import random
import signal
import sys
from pathlib import Path

import numpy
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

EPOCHS, BATCHES, EVERY = 3, 6, 4
path, mistake = Path(sys.argv[1]) / "last.pt", sys.argv[2]
if mistake != "unseeded":
    torch.manual_seed(0)
if mistake not in ("unseeded", "saves_in_handler"):
    numpy.random.seed(0)
    random.seed(0)
data = TensorDataset(torch.randn(BATCHES * 4, 8, generator=torch.Generator().manual_seed(1)))
dropout = 0 if mistake == "unused_rng" else 0.2
model = nn.Sequential(nn.Linear(8, 16), nn.BatchNorm1d(16), nn.Dropout(dropout), nn.Linear(16, 1))
average = copy.deepcopy(model).requires_grad_(False)
shadow = [each.detach().clone() for each in model.parameters()]
optimizer = torch.optim.AdamW(model.parameters(), 0.01)
scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 5, 0.5)
step = 0


def save(*_):
    state = {
        "weights": model.state_dict(),
        "ema": average.state_dict(),
        "shadow": shadow,
        "optimizer": optimizer.state_dict(),
        "scheduler": scheduler.state_dict(),
        "rng": (torch.get_rng_state(), numpy.random.get_state(), random.getstate()),
        "step": step,
    }
    torch.save(state, f"{path}.tmp")
    os.replace(f"{path}.tmp", path)


def save_and_exit(*_):
    save()
    sys.exit(0)


if mistake == "saves_in_handler":
    signal.signal(signal.SIGTERM, save_and_exit)
if path.exists():
    state = torch.load(path, weights_only=False)
    step = state["step"]
    dropped = {"buffers": "running", "weights": "3.weight"}.get(mistake, "nothing")
    model.load_state_dict({k: v for k, v in state["weights"].items() if dropped not in k}, False)
    optimizer.load_state_dict(state["optimizer"])
    if mistake != "shadow":
        shadow = state["shadow"]
    if mistake == "optimizer":
        optimizer.state.clear()
    for name, part in (("ema", average), ("scheduler", scheduler)):
        if mistake != name:
            part.load_state_dict(state[name])
    setters = {"torch": torch.set_rng_state, "numpy": numpy.random.set_state}
    for (name, restore), value in zip({**setters, "python": random.setstate}.items(), state["rng"]):
        if mistake != name and (mistake, name) != ("unused_rng", "torch"):
            restore(value)

first_epoch, done = divmod(step, BATCHES)
for epoch in range(first_epoch, EPOCHS):
    seed = epoch - first_epoch if mistake == "shuffle" else epoch
    batches = list(DataLoader(data, 4, True, generator=torch.Generator().manual_seed(seed)))
    for (batch,) in batches[: BATCHES - done] if mistake == "position" else batches[done:]:
        noise = 0 if mistake == "saves_in_handler" else numpy.random.rand() + random.random()
        model(batch + noise).pow(2).mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        scheduler.step()
        with torch.no_grad():
            for mean, weight in zip(average.parameters(), model.parameters()):
                mean.lerp_(weight, 0.1)
            shadow = [old.lerp(new, 0.1) for old, new in zip(shadow, model.parameters())]
        step += 1
        if mistake == "fills_cache" and step == 1:
            (path.parent / "cache").mkdir(exist_ok=True)
            for sample in range(1000):
                (path.parent / f"cache/{sample}.bin").write_bytes(bytes(100))
        if mistake == "writes_status":
            (path.parent / "status").write_text(str(step))
        if mistake == "writes_samples" and step % 2:
            (path.parent / f"sample{step}.npy").write_bytes(bytes(50_000))
        if step % EVERY == 0:
            save()
    done = 0
