"""A 1F1B pipeline of `torch.distributed.pipelining`. Start it with torchrun.

With `--tensor` and more ranks than stages, each stage is also split by DTensor and by FSDP2.
"""

import argparse
import os

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.pipelining import PipelineStage, Schedule1F1B
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

WIDTH = 64
MICROBATCHES = 4
MICROBATCH_SIZE = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stages", type=int, default=2)
    parser.add_argument("--tensor", type=int, default=1, help="the ranks that share each layer")
    parser.add_argument("--steps", type=int, default=60)
    args = parser.parse_args()

    on_gpus = torch.cuda.device_count() >= int(os.environ["LOCAL_WORLD_SIZE"])
    device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if on_gpus else "cpu")
    dist.init_process_group("nccl" if on_gpus else "gloo")
    replicas = dist.get_world_size() // (args.stages * args.tensor)
    mesh = init_device_mesh(
        device.type,
        (args.stages, replicas, args.tensor),
        mesh_dim_names=("pipeline", "data", "tensor"),
    )
    index = mesh["pipeline"].get_local_rank()

    torch.manual_seed(index)
    layers = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.ReLU(), nn.Linear(4 * WIDTH, WIDTH))
    layers.to(device)
    if args.tensor > 1:
        parallelize_module(layers, mesh["tensor"], {"0": ColwiseParallel(), "2": RowwiseParallel()})
    if replicas > 1:
        fully_shard(layers, mesh=mesh["data"])
    optimizer = torch.optim.Adam(layers.parameters())
    stage = PipelineStage(layers, index, args.stages, device, group=mesh.get_group("pipeline"))
    schedule = Schedule1F1B(stage, MICROBATCHES, loss_fn=nn.functional.mse_loss)

    batches = torch.Generator().manual_seed(mesh["data"].get_local_rank())
    for step in range(1, args.steps + 1):
        batch = torch.randn(MICROBATCHES * MICROBATCH_SIZE, WIDTH, generator=batches).to(device)
        losses: list[torch.Tensor] = []
        optimizer.zero_grad()
        schedule.step(*([batch] if stage.is_first else []), target=batch, losses=losses)
        optimizer.step()
        if dist.get_rank() == dist.get_world_size() - 1:
            print(f"step {step} loss {torch.stack(losses).mean().item():.4f}")
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
