"""Tiny steps from a DataLoader, so that the hook's cost shows. It ends when told to."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

STEPS_PER_LINE = 100
MAX_EPOCHS = 10_000


def main() -> None:
    torch.set_num_threads(1)
    model = nn.Linear(8, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    loader = DataLoader(TensorDataset(torch.randn(STEPS_PER_LINE * 4, 8)), batch_size=4)
    for epoch in range(MAX_EPOCHS):
        for (rows,) in loader:
            loss = model(rows).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch} loss {loss.item():.4f}", flush=True)


if __name__ == "__main__":
    main()
