"""Before each round of updates, rank 0 asks a generation server in another process for completions.
It sits in a socket read for 3.5 seconds while the other ranks wait for its broadcast, as on-policy
training intends.
"""

import json
import multiprocessing
import socket
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

CASE = {
    "report": "https://github.com/huggingface/open-r1/issues/576",
    "world_size": 3,
    "ends": "well",
    "causes": [],
    "culprits": [],
}

ROUNDS = 3


def serve(listener):
    for _ in range(ROUNDS):
        with listener.accept()[0] as client, client.makefile() as request:
            prompts = json.loads(request.readline())
            time.sleep(3.5)  # decoding
            client.sendall(json.dumps([[p + i for i in range(16)] for p in prompts]).encode())


def generate(address, prompts):
    with socket.create_connection(address) as server, server.makefile() as reply:
        server.sendall(json.dumps(prompts).encode() + b"\n")
        return json.load(reply)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank, world = dist.get_rank(), dist.get_world_size()
torch.manual_seed(rank)
if rank == 0:
    listener = socket.create_server(("127.0.0.1", 0))
    multiprocessing.get_context("fork").Process(target=serve, args=(listener,), daemon=True).start()
model = DistributedDataParallel(nn.Linear(16, 16))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
for index in range(ROUNDS):
    began = time.monotonic()
    box = [generate(listener.getsockname(), list(range(24))) if rank == 0 else None]
    dist.broadcast_object_list(box, src=0)
    if rank == 1:
        print(f"round {index}: waited {time.monotonic() - began:.1f} s for rollouts", flush=True)
    rollouts = torch.tensor(box[0][rank::world]) / 40
    for _ in range(20):
        optimizer.zero_grad()
        loss = model(rollouts).square().mean()
        time.sleep(0.04)
        loss.backward()
        optimizer.step()
dist.barrier()
dist.destroy_process_group()
