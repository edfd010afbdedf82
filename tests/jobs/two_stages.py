"""Trains the last layer and then all, and keeps its model and optimizer pickled."""

import os
from pathlib import Path

import torch

checkpoint = Path(os.environ["STRESSRIG_WORK_DIR"]) / "checkpoint.pt"
torch.manual_seed(0)
inputs = torch.randn(20, 8, 4)
if checkpoint.exists():
    done, model, optimizer = torch.load(checkpoint, weights_only=False)
else:
    done, model = 0, torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.Linear(3, 1))
    optimizer = torch.optim.Adam(model[1].parameters())
for step in range(done, 20):
    if step == 8:
        optimizer = torch.optim.Adam(model.parameters())
    model.zero_grad()
    model(inputs[step]).square().mean().backward()
    optimizer.step()
    if step % 5 == 4:
        torch.save((step + 1, model, optimizer), checkpoint)
