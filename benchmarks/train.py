"""DDP with steps of about 10 ms of real work and a log line for each. Prints its steps a second."""

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

WIDTH = 256
BATCH = 8
LENGTH = 384
WARM_UP = 50
STEPS = 500


def main() -> None:
    dist.init_process_group("gloo")
    layers = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
    model = nn.parallel.DistributedDataParallel(layers)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    rows = torch.randn(LENGTH, WIDTH)
    loader = DataLoader(TensorDataset(torch.rand((WARM_UP + STEPS) * BATCH, 1, 1)), BATCH)
    began = 0.0
    for step, (scales,) in enumerate(loader):
        if step == WARM_UP:
            began = time.monotonic()
        loss = model(scales * rows).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"step {step} loss {loss.item():.4f}", flush=True)
    rate = STEPS / (time.monotonic() - began)
    dist.barrier()
    if dist.get_rank() == 0:
        print(f"result {rate}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
