"""DDP with steps of about 10 ms of real work, and a line for each. It ends when told to."""

import torch
import torch.distributed as dist
import torch.distributed.nn  # imported after the process group is made, it would keep that for ever
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

WIDTH = 256
BATCH = 8
LENGTH = 80
MOST_STEPS = 20_000


def main() -> None:
    dist.init_process_group("gloo")
    layers = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
    model = nn.parallel.DistributedDataParallel(layers)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    rows = torch.randn(LENGTH, WIDTH)
    loader = DataLoader(TensorDataset(torch.rand(MOST_STEPS * BATCH, 1, 1)), BATCH)
    for step, (scales,) in enumerate(loader):
        loss = model(scales * rows).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"step {step} loss {loss.item():.4f}", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
