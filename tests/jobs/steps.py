"""steps.py STYLE FILE: trains two weights that live in FILE, and that each update raises by 1.

So the file tells how many updates were done when the process was killed.
"""

import sys

import torch
from torch.utils.data import DataLoader

style, file = sys.argv[1:]
storage = torch.from_file(file, shared=True, size=2)
weights = [torch.nn.Parameter(storage[index : index + 1]) for index in range(2)]
groups = [[weight] for weight in weights] if style in ("two", "critic") else [weights]
optimizers = [torch.optim.SGD(group, lr=1) for group in groups]
micro_batches = 4 if style == "accumulating" else 1
training = DataLoader(range(4 * micro_batches))
validation = DataLoader(range(3))


def update(index):
    loss = -(weights[0] + weights[1]).sum() / micro_batches
    loss.backward()
    if (index + 1) % micro_batches == 0:
        for optimizer in optimizers:
            if optimizer is optimizers[0] or style != "critic" or index % 2 == 1:
                optimizer.step()
            optimizer.zero_grad()


def read_ahead(loader):
    batches = iter(loader)
    current = next(batches)
    for following in batches:
        yield current
        current = following
    yield current


if style == "compiled":
    update = torch.compile(update, backend="aot_eager")

for _epoch in range(5):
    for index, _batch in enumerate(read_ahead(training) if style == "ahead" else training):
        update(index)
    for _batch in validation:
        pass
