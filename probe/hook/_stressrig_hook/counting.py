"""What a step and an epoch are for PyTorch, which has no such notions. docs/jobs.md explains."""

from __future__ import annotations

import weakref
from typing import Any

from . import probe
from .probe import calls


class Steps:
    """A step is a round in which each optimizer updates once."""

    def __init__(self, epochs: Epochs) -> None:
        self._epochs = epochs
        self._expected: weakref.WeakSet[Any] = weakref.WeakSet()
        self._updated: weakref.WeakSet[Any] = weakref.WeakSet()
        # An optimizer may do its work through others, as ZeRO's does.
        self._outermost: weakref.ref[Any] | None = None

    def made(self, optimizer: Any) -> None:
        self._expected.add(optimizer)

    def before_update(self, optimizer: Any) -> None:
        outer = self._outermost() if self._outermost is not None else None
        if outer is not None and outer is not optimizer:
            self._expected.discard(optimizer)
            return
        self._outermost = weakref.ref(optimizer)
        if optimizer in self._updated:
            self._finish_round()  # one that was expected sits this round out
        calls.phase(probe.OPTIMIZER)

    def after_update(self, optimizer: Any) -> None:
        # A subclass's `step` that calls its parent's comes by twice.
        if self._outermost is None or self._outermost() is not optimizer:
            return
        self._outermost = None
        self._updated.add(optimizer)
        if self._expected <= self._updated:
            self._finish_round()

    def _finish_round(self) -> None:
        self._expected, self._updated = self._updated, weakref.WeakSet()
        self._epochs.step()
        calls.step()


class _Pass:
    """One iteration over a DataLoader."""

    def __init__(self, loader: Any) -> None:
        self.loader = weakref.ref(loader)
        self.length = -1
        self.batches = 0
        self.work_at_last_batch = 0
        self.reads_ahead = False
        self.exhausted = False
        self.counted = False


class Epochs:
    """An epoch is a pass over the DataLoader whose batches the steps follow."""

    def __init__(self) -> None:
        self._work = 0
        self._passes: weakref.WeakKeyDictionary[Any, _Pass] = weakref.WeakKeyDictionary()
        self._latest: _Pass | None = None
        self._training: _Pass | None = None

    def backward(self) -> None:
        self._work += 1

    def step(self) -> None:
        self._work += 1
        if self._latest is not None and not self._latest.counted:
            self._training = self._latest

    def begin_pass(self, iterator: Any, loader: Any) -> None:
        # A loop that knows the length, or that breaks off, never meets the end of the data.
        if self._training is not None and self._training.loader() in (None, loader):
            self._training.exhausted = True
        self.settle()
        current = self._passes[iterator] = _Pass(loader)
        if not hasattr(loader.dataset, "__iter__"):  # the length of a stream may be a guess
            current.length = len(loader)

    def batch(self, iterator: Any) -> None:
        current = self._latest = self._passes[iterator]
        current.batches += 1
        if current.batches == 2:
            current.reads_ahead = self._work == current.work_at_last_batch
        current.work_at_last_batch = self._work
        current.exhausted = current.batches == current.length

    def end_of_data(self, iterator: Any) -> None:
        current = self._passes[iterator]
        current.exhausted = True
        # A loop that reads ahead, as Accelerate's does, still has its last batch to train on.
        if current is self._training and not current.reads_ahead:
            self.settle()

    def settle(self) -> None:
        """Counts the training pass if it is over."""
        if self._training is not None and self._training.exhausted:
            self._training.counted = True
            self._training = None
            calls.epoch()
