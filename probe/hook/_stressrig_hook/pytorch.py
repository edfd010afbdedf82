"""Attaches to PyTorch's optimizers, DataLoaders, autograd and process group."""

from __future__ import annotations

import atexit
import sys
import weakref
from typing import Any

from . import final_weights, keras_fit, probe, tensors
from .counting import Epochs, Steps
from .guard import guarded, surround
from .probe import calls

_epochs = Epochs()
_steps = Steps(_epochs)
_begun = False


def _counting() -> bool:
    """Whether progress is this file's to report. The first time it is, training has begun."""
    global _begun
    if probe.job_counts() or keras_fit.fitting():
        return False
    if not _begun:
        _begun = True
        probe.note("torch", sys.modules["torch"].__version__)
        calls.begin(0)
        probe.offer_stacks()
    return True


def _joined(group: Any) -> None:
    if group is None:
        return
    if group.size() > 1:
        calls.rank(group.rank())
        probe.offer_stacks()
        probe.note("world_size", group.size())
    probe.note("backend", group.name())


def _before_batch(_iterator: Any) -> None:
    if _counting():
        calls.phase(probe.DATA)


def _after_batch(iterator: Any) -> None:
    if _counting():
        calls.phase(probe.FORWARD)
        _epochs.batch(iterator)
    tensors.prepare_to_skip()


def _no_batch(error: BaseException, iterator: Any) -> None:
    if isinstance(error, StopIteration) and _counting():
        _epochs.end_of_data(iterator)


def _before_backward(outputs: Any, *_: Any) -> None:
    if _counting():
        _epochs.backward()
        calls.phase(probe.BACKWARD)
    tensors.before_backward(outputs)


def _before_update(optimizer: Any, *_: Any) -> None:
    if _counting():
        _steps.before_update(optimizer)
    tensors.before_update(optimizer)
    final_weights.hold(optimizer)


def _after_update(optimizer: Any, *_: Any) -> None:
    guarded(tensors.after_update)(optimizer)
    if _counting():
        _steps.after_update(optimizer)
    tensors.prepare_to_skip()


def _before_saving(*_: Any) -> None:
    if _begun and _counting():
        calls.phase(probe.CHECKPOINT)


def _note_device(optimizer: Any) -> None:
    torch = sys.modules["torch"]
    device = optimizer.param_groups[0]["params"][0].device
    probe.note("device", device.type)
    if device.type == "cuda":
        probe.note("cuda", torch.version.cuda)


class _Optimizers:
    """Hooks in when the first optimizer is made, by when torch has loaded its compiler anyway."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._hooked = False
        self._known: weakref.WeakSet[Any] = weakref.WeakSet()

    def made(self, optimizer: Any, *_: Any) -> None:
        if optimizer in self._known:
            return
        self._known.add(optimizer)
        _steps.made(optimizer)
        tensors.made(optimizer)
        final_weights.hold(optimizer)
        if self._hooked:
            return
        self._hooked = True
        # torch.compile must run the hook at every step, and not trace it once.
        uncompiled = getattr(self._torch, "_disable_dynamo", lambda plain: plain)
        module = sys.modules["torch.optim.optimizer"]
        module.register_optimizer_step_pre_hook(uncompiled(guarded(_before_update)))
        module.register_optimizer_step_post_hook(uncompiled(guarded(_after_update)))
        # This returns just before the backward pass, so the hook is not on that pass's stack.
        autograd = self._torch.autograd
        surround(autograd, "_make_grads", after=_before_backward)
        autograd._make_grads = uncompiled(autograd._make_grads)
        _note_device(optimizer)


def attach(torch: Any) -> None:
    probe.note("pytorch", torch.__version__)
    optimizers = _Optimizers(torch)
    surround(torch.optim.Optimizer, "__init__", after=optimizers.made)
    # One that is unpickled from a checkpoint is never initialised.
    surround(torch.optim.Optimizer, "__setstate__", after=optimizers.made)
    iterator = torch.utils.data.dataloader._BaseDataLoaderIter
    surround(iterator, "__init__", after=_epochs.begin_pass)
    surround(iterator, "_reset", after=_epochs.begin_pass)
    surround(iterator, "__next__", before=_before_batch, after=_after_batch, failed=_no_batch)
    surround(torch.serialization, "_save", before=_before_saving)
    join = sys.modules.get("torch.distributed.algorithms.join")
    surround(getattr(join, "Join", None), "__init__", after=tensors.stop_digests)
    atexit.register(guarded(_epochs.settle))
    c10d = sys.modules.get("torch.distributed.distributed_c10d")
    surround(c10d, "_update_default_pg", after=_joined)
