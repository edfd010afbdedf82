"""Lightning on two devices. It starts its second rank itself."""

import lightning
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

WIDTH = 32
RANKS = 2


class Regression(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))

    def training_step(self, batch: list[torch.Tensor], _index: int) -> torch.Tensor:
        return nn.functional.mse_loss(self.layers(batch[0]), batch[1])

    def validation_step(self, batch: list[torch.Tensor], index: int) -> None:
        self.log("validation_loss", self.training_step(batch, index), sync_dist=True)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters())


def loader_of(samples: int) -> DataLoader:
    features = torch.randn(samples, WIDTH)
    return DataLoader(TensorDataset(features, features.sum(1, keepdim=True)), batch_size=16)


def main() -> None:
    lightning.seed_everything(0)
    trainer = lightning.Trainer(
        accelerator="gpu" if torch.cuda.device_count() >= RANKS else "cpu",
        devices=RANKS,
        strategy="ddp",
        max_epochs=3,
        logger=False,
        enable_checkpointing=False,
    )
    trainer.fit(Regression(), loader_of(320), loader_of(128))


if __name__ == "__main__":
    main()
