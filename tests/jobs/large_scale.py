"""large_scale.py zero1|zero2|zero3|megatron: 10 steps with the real library, on a CPU."""

import os
import sys

import torch

model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Linear(8, 1))
groups = [{"params": layer.parameters()} for layer in model]
optimizer = torch.optim.AdamW(groups)

if sys.argv[1] == "megatron":
    from megatron.core.pipeline_parallel.schedules import custom_backward

    for _ in range(10):
        custom_backward(model(torch.randn(4, 8)).sum(), None)
        optimizer.step()
else:
    import deepspeed

    # It would be compiled first, which takes minutes.
    sys.modules["deepspeed.comm.torch"].build_shm_op = lambda: None
    os.environ.update(RANK="0", LOCAL_RANK="0", WORLD_SIZE="1")
    torch.distributed.init_process_group(
        "gloo", store=torch.distributed.HashStore(), rank=0, world_size=1
    )
    config = {
        "train_micro_batch_size_per_gpu": 4,
        "gradient_accumulation_steps": 2,
        "zero_optimization": {"stage": int(sys.argv[1][-1])},
    }
    engine, *_ = deepspeed.initialize(model=model, optimizer=optimizer, config=config)
    for _ in range(20):
        engine.backward(engine(torch.randn(4, 8)).sum())
        engine.step()
    print("DeepSpeed counted", engine.global_steps)
