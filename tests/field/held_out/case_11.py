"""Each pipeline stage checks its own half-precision gradients and skips clipping and the update if
they overflowed. Only the last stage overflows, so it leaves out the norm's all-reduce and waits for
the next activations while the other stages wait in that all-reduce.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/hpcaitech/ColossalAI/pull/1175",
    "world_size": 3,
    "ends": "never",
    "causes": ["collective_mismatch"],
    "culprits": [2],
}

import time

import torch
import torch.distributed as dist
from torch import nn

LOSS_SCALE = 1024.0

torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
last = dist.get_world_size() - 1
stage = nn.Linear(16, 16)
if rank == last:
    nn.init.normal_(stage.weight, std=1e-3)
optimizer = torch.optim.SGD(stage.parameters(), lr=1e-4)
targets = torch.randn(300, 8, 16)
targets[22, :, 3] = 2000.0
for step, target in enumerate(targets):
    inputs = torch.randn(8, 16)
    if rank > 0:
        dist.recv(inputs, rank - 1)
    outputs = stage(inputs.requires_grad_())
    time.sleep(0.02)
    optimizer.zero_grad()
    if rank == last:
        (nn.functional.mse_loss(outputs, target) * LOSS_SCALE).backward()
    else:
        dist.send(outputs.detach(), rank + 1)
        upstream = torch.empty_like(outputs)
        dist.recv(upstream, rank + 1)
        outputs.backward(upstream)
    if rank > 0:
        dist.send(inputs.grad, rank - 1)
    grads = [parameter.grad for parameter in stage.parameters()]
    if not all(grad.half().isfinite().all() for grad in grads):
        print(f"rank {rank} step {step} overflow, no update", flush=True)
        continue
    squares = sum(grad.div_(LOSS_SCALE).square().sum() for grad in grads)
    dist.all_reduce(squares)
    for grad in grads:
        grad.div_(squares.sqrt().clamp(min=1.0))
    optimizer.step()
    print(f"rank {rank} step {step}", flush=True)
dist.destroy_process_group()
