"""counting.py HABIT: each takes 12 steps in 3 epochs, in a way that is easy to miscount."""

import sys
import threading
import time

import torch
import torch.distributed.checkpoint as dcp
from torch.distributed.checkpoint.state_dict import get_state_dict
from torch.utils.data import DataLoader

model = torch.nn.Linear(3, 2)
rows = torch.randn(8, 3)


def batches(**options):
    loader = DataLoader(rows, 2, **options)
    for _ in range(3):
        yield from loader


def train(source, optimizer=None, backward=torch.Tensor.backward, after_step=lambda: None):
    optimizer = optimizer or torch.optim.SGD(model.parameters(), 0.01)
    for batch in source:
        backward(model(batch).sum())
        optimizer.step()
        optimizer.zero_grad()
        after_step()


def persistent_workers():
    train(batches(num_workers=1, persistent_workers=True))


def known_length():
    def exactly_all():
        loader = DataLoader(rows, 2)
        for _ in range(3):
            source = iter(loader)
            yield from (next(source) for _ in range(len(loader)))

    train(exactly_all())


def zipped_loaders():
    first, second = DataLoader(rows, 2), DataLoader(rows, 2)
    train(one + other for _ in range(3) for one, other in zip(first, second))


def glance_at_another_loader():
    other = DataLoader(rows, 2)
    train(batch + next(iter(other)) for batch in batches())


def update_in_parts():
    optimizer = torch.optim.Adam([{"params": [each]} for each in model.parameters()])
    groups = optimizer.param_groups
    for batch in batches():
        model(batch).sum().backward()
        for group in groups:
            optimizer.param_groups = [group]
            optimizer.step()


def replaced_parameters():
    optimizer = torch.optim.SGD(model.parameters(), 0.01)

    def grow():
        model.weight = torch.nn.Parameter(model.weight.detach().clone())
        optimizer.param_groups[0]["params"][0] = model.weight

    train(batches(), optimizer, after_step=grow)


def warm_up_from_zero():
    optimizer = torch.optim.SGD(model.parameters(), 0.0)
    for batch in batches():
        optimizer.step(lambda batch=batch: model(batch).sum().backward())


def state_dicts():
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    get_state_dict(model, optimizer)
    train(batches(), optimizer, after_step=lambda: get_state_dict(model, optimizer))


def compiled_update():
    optimizer = torch.optim.Adam(model.parameters())
    step = torch.compile(lambda: optimizer.step(), backend="eager")
    for batch in batches():
        model(batch).sum().backward()
        step()


def full_graph_beside_another():
    class Descent(torch.optim.Optimizer):
        def step(self):
            self.param_groups[0]["params"][0].data.sub_(0.01)

    first, second = Descent([model.weight], {}), torch.optim.SGD([model.bias], 0.01)
    step = torch.compile(lambda: first.step(), fullgraph=True, backend="eager")
    train(batches(), second, after_step=step)


def direct_backward():
    def run_engine(loss):
        torch.autograd.Variable._execution_engine.run_backward(
            tensors=(loss,),
            grad_tensors=(torch.ones_like(loss),),
            keep_graph=False,
            create_graph=False,
            inputs=(),
            allow_unreachable=True,
            accumulate_grad=True,
        )

    train(batches(), backward=run_engine)


def background_save():
    def save_and_pause():
        dcp.async_save(model.state_dict(), checkpoint_id=sys.argv[2], no_dist=True).result()
        time.sleep(0.1)

    train(batches(), after_step=save_and_pause)


def training_in_a_thread():
    thread = threading.Thread(target=train, args=(batches(),))
    thread.start()
    thread.join()


def captured_graph():
    """Stands in for a capture on a GPU, in which no value may be read and nothing is trained."""
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    train(batches(), optimizer)
    capturing = torch.cuda.is_initialized, torch.cuda.is_current_stream_capturing
    torch.cuda.is_initialized = torch.cuda.is_current_stream_capturing = lambda: True
    with torch.profiler.profile() as profile:
        train([rows], optimizer)
    torch.cuda.is_initialized, torch.cuda.is_current_stream_capturing = capturing
    sys.exit(any(event.name == "aten::item" for event in profile.events()))


globals()[sys.argv[1]]()
