"""Rank 2 only validates, so that the other two need not stop training. It spends about five seconds
at a time in a receive, waiting for the next weights, and joins none of the gradient exchanges.
"""
# ruff: noqa: E402

CASE = {
    "report": "https://github.com/Lightning-AI/pytorch-lightning/issues/11523",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.nn.utils import parameters_to_vector, vector_to_parameters

EVALUATOR = 2
EPOCHS = 2


def train(network, group):
    model = DistributedDataParallel(network, process_group=group)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.03)
    for epoch in range(EPOCHS):
        for inputs in torch.randn(90, 8, 10):
            loss = nn.functional.mse_loss(model(inputs), inputs[:, :1])
            time.sleep(0.05)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"rank {dist.get_rank()} finished epoch {epoch}", flush=True)
        if dist.get_rank() == 0:
            dist.send(parameters_to_vector(network.parameters()).detach(), EVALUATOR)


@torch.no_grad()
def validate(network):
    inputs = torch.randn(256, 10)
    for epoch in range(EPOCHS):
        weights = parameters_to_vector(network.parameters())
        dist.recv(weights, 0)
        vector_to_parameters(weights, network.parameters())
        time.sleep(1.0)
        error = nn.functional.mse_loss(network(inputs), inputs[:, :1])
        print(f"epoch {epoch} validation error {error:.4f}", flush=True)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
trainers = dist.new_group([0, 1])
network = nn.Sequential(nn.Linear(10, 20), nn.ReLU(), nn.Linear(20, 1))
if rank == EVALUATOR:
    validate(network)
else:
    train(network, trainers)
dist.barrier()
dist.destroy_process_group()
