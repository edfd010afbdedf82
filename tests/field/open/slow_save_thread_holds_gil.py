"""From step 25 the checkpoint coordinator, rank 2, pickles and unpickles save plans in a background
thread. Its training thread has to win the GIL back after every operator, so the other FSDP ranks
wait for it until the save is over.
"""

import pickle
import threading
import time

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import fully_shard

CASE = {
    "report": "https://github.com/pytorch/pytorch/pull/147039",
    "world_size": 3,
    "ends": "well",
    "causes": ["straggler"],
    "culprits": [2],
}

COORDINATOR = 2


def merge_save_plans(seconds):
    plan = [{"name": f"layers.{i}.weight", "offset": (i, 0)} for i in range(2000)]
    deadline = time.monotonic() + seconds  # stands for the plans of a very large job
    while time.monotonic() < deadline:
        plan = sorted(pickle.loads(pickle.dumps(plan)), key=lambda item: item["name"])
    with open("metadata.pkl", "wb") as file:
        pickle.dump(plan, file)


torch.set_num_threads(1)
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(0)
model = fully_shard(nn.Sequential(nn.Linear(12, 24), nn.ReLU(), nn.Linear(24, 12)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
torch.manual_seed(1 + rank)
saver = threading.Thread(target=merge_save_plans, args=(11,))
for step in range(70):
    began = time.monotonic()
    optimizer.zero_grad()
    loss = model(torch.randn(8, 12)).square().mean()
    time.sleep(0.04)
    loss.backward()
    optimizer.step()
    if step == 25 and rank == COORDINATOR:
        saver.start()
    if rank == 0 and step % 5 == 0:
        print(f"step {step}: {time.monotonic() - began:.3f} s", flush=True)
if rank == COORDINATOR:
    saver.join()
dist.barrier()
dist.destroy_process_group()
