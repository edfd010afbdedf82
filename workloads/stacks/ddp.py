"""PyTorch DDP on a folder of images. Start it with torchrun."""

import argparse
import os
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
import torch.distributed.nn  # if imported after init_process_group, it keeps the group alive
from PIL import Image
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset, DistributedSampler

CLASSES = 4
SIDE = 16


def draw_images(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for index in range(count):
        label = index % CLASSES
        pixels = random.integers(0, 64, (SIDE, SIDE, 3), dtype=np.uint8) + label * 48
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / str(label) / f"{index:05}.png")


class ImageFolder(Dataset):
    def __init__(self, folder: Path) -> None:
        self.files = sorted(folder.glob("*/*.png"))

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        path = self.files[index]
        with path.open("rb") as file:
            pixels = np.array(Image.open(file).convert("RGB"))
        return torch.from_numpy(pixels).permute(2, 0, 1) / 255, int(path.parent.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the images; drawn if the folder is missing")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--width", type=int, default=8)
    parser.add_argument("--checkpoints", type=Path, help="where rank 0 saves after each epoch")
    args = parser.parse_args()

    gpus = torch.cuda.device_count()
    device = torch.device(f"cuda:{int(os.environ['LOCAL_RANK']) % gpus}" if gpus else "cpu")
    if gpus:
        torch.cuda.set_device(device)
    # NCCL refuses two ranks on one GPU.
    dist.init_process_group("nccl" if gpus >= int(os.environ["LOCAL_WORLD_SIZE"]) else "gloo")
    if dist.get_rank() == 0 and not args.data.exists():
        draw_images(args.data, 320)
    dist.barrier()

    images = ImageFolder(args.data)
    sampler = DistributedSampler(images)
    loader = DataLoader(images, batch_size=16, sampler=sampler, num_workers=2)
    torch.manual_seed(0)
    layers = nn.Sequential(
        nn.Conv2d(3, args.width, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(args.width, args.width, 3, padding=1),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(args.width * SIDE**2, CLASSES),
    )
    model = DistributedDataParallel(layers.to(device))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    step = 0
    for epoch in range(args.epochs):
        sampler.set_epoch(epoch)
        for pixels, labels in loader:
            loss = nn.functional.cross_entropy(model(pixels.to(device)), labels.to(device))
            optimizer.zero_grad()
            loss.backward()
            step += 1
            print(f"rank {dist.get_rank()} takes step {step}\n", end="")
            optimizer.step()
            print(f"rank {dist.get_rank()} has loss {loss.item():.4f}\n", end="")
        if args.checkpoints and dist.get_rank() == 0:
            args.checkpoints.mkdir(exist_ok=True)
            torch.save(layers.state_dict(), args.checkpoints / f"epoch-{epoch}.pt")
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
