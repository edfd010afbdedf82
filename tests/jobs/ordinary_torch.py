"""ordinary_torch.py HABIT: healthy PyTorch jobs. Each prints what it noticed, and its weights."""

import gc
import logging
import multiprocessing
import os
import random
import signal
import sys
import time
import warnings
import weakref

import torch
import torch.distributed.nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.data import DataLoader

logging.disable(logging.WARNING)  # its lines have the time in them
torch.manual_seed(1)
random.seed(1)
model = torch.nn.Linear(3, 1)
rows = torch.randn(24, 3)


class SignDescent(torch.optim.Optimizer):
    def __init__(self, parameters):
        super().__init__(parameters, {"lr": 0.01})

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.sub_(parameter.grad.sign() * group["lr"])


def update(optimizer, batch):
    model.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()


def train(loader, optimizer=None):
    optimizer = optimizer or torch.optim.AdamW(model.parameters())
    for _ in range(2):
        for batch in loader:
            update(optimizer, batch)


def breaks_off_its_loader():
    gc.disable()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    def stage():
        local = torch.zeros(1)
        loader = DataLoader(rows, 2, num_workers=2)
        for batch in loader:
            update(optimizer, batch)
            break
        return [weakref.ref(local), weakref.ref(loader)]

    kept = [each for _ in range(3) for each in stage()] + [weakref.ref(optimizer)]
    optimizer = None
    print(len(multiprocessing.active_children()), [each() is not None for each in kept])


def has_curious_objects():
    class Shuffled:
        def __iter__(self):
            return iter([random.sample(range(24), 4) for _ in range(3)])

        def __len__(self):
            return len(list(iter(self)))

    class Loader(DataLoader):
        def __getattribute__(self, name):
            print("loader", name)
            return super().__getattribute__(name)

    class Optimizer(SignDescent):
        def __getattribute__(self, name):
            print("optimizer", name)
            return super().__getattribute__(name)

        def __hash__(self):
            print("hashed")
            return 1

    train(Loader(rows, batch_sampler=Shuffled()), Optimizer(model.parameters()))


def logs_its_operators():
    class Functions(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            print(function.__name__)
            return function(*args, **(kwargs or {}))

    class Operators(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            print(operator)
            return operator(*args, **(kwargs or {}))

    with Functions(), Operators():
        train(DataLoader(rows, 12))


def transforms_functions():
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    each_gradient = torch.vmap(torch.func.grad(lambda w, x: (w @ x).square().sum()), (None, 0))
    for _ in range(3):
        model.weight.grad = each_gradient(model.weight.detach(), rows).mean(0)
        optimizer.step()
    traced = torch.fx.experimental.proxy_tensor.make_fx(lambda batch: update(optimizer, batch))
    print(traced(rows).code)


def compiles_a_full_graph():
    optimizer = SignDescent(model.parameters())
    step = torch.compile(lambda: optimizer.step(), fullgraph=True, backend="eager")
    for _ in range(3):
        model(rows).square().mean().backward()
        step()


def compiles_its_loop():
    def backend(graph, _inputs):
        print(sum(node.op.startswith("call") for node in graph.graph.nodes), "operators")
        return graph

    def loop(optimizer):
        for batch in DataLoader(rows, 12):
            update(optimizer, batch)

    for optimizer in (SignDescent(model.parameters()), torch.optim.Adam(model.parameters())):
        torch.compile(update, backend=backend)(optimizer, rows)
        torch.compile(loop, backend=backend)(optimizer)


def gets_warnings():
    class Stream(torch.utils.data.IterableDataset):
        def __iter__(self):
            return iter(rows)

        def __len__(self):
            return 5

    loader = DataLoader(Stream(), 4, pin_memory=not torch.cuda.is_available())
    print(len(loader))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        train(loader)
        model(rows).sum().backward(create_graph=True)
    print([(each.filename, each.lineno) for each in caught])


def is_interrupted_by_its_timer():
    def interrupt(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, interrupt)
    optimizer = torch.optim.SGD([torch.zeros(1)], 0.01)
    optimizer.step()
    lost = 0
    for _ in range(500):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.0005)
            until = time.monotonic() + 5
            while signal.getitimer(signal.ITIMER_REAL)[0] > 0:
                optimizer.step()
            # CPython 3.12 can overlook a signal that arrives while it takes the GIL. It notices
            # the signal when it next takes the GIL, which a sleep makes it do.
            while time.monotonic() < until:
                time.sleep(0.001)
            lost += 1
            break
        except TimeoutError:
            pass
    print("lost", lost)


def train_replica(rank, store):
    # Gloo's own lines come in any order.
    with open("weights", "a") as weights, open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        join_and_train(rank, store, weights)


def join_and_train(rank, store, weights):
    torch.distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    replica = torch.nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.AdamW(replica.parameters())
    for batch in DataLoader(rows[rank::2], 2, shuffle=True, num_workers=1):
        replica(batch).square().mean().backward()
        optimizer.step()
    print(model.weight.tolist(), file=weights)
    del replica
    torch.distributed.destroy_process_group()


def trains_two_replicas():
    torch.multiprocessing.start_processes(
        train_replica, (os.path.abspath("store"),), 2, start_method="fork"
    )
    with open("weights") as weights:
        print(weights.read())


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print([parameter.tolist() for parameter in model.parameters()], random.random(), torch.rand(1))
