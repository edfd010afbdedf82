"""Infers epochs in PyTorch, which has no such concept. See docs/jobs.md."""

from __future__ import annotations

from typing import Any
from weakref import ref

from .identity_map import IdentityMap
from .passive import stored
from .probe import calls, step

_ITERABLE_DATASET = 1


class _Loader:
    def __init__(self, loader: Any) -> None:
        self.weak = ref(loader)
        # The hook never calls `__len__`, which may shuffle or read a whole data set. This is the
        # result of the job's own call, or -1 if it has made none.
        self.length = -1
        self.batches_of_last_epoch = -1


class _Pass:
    """One iteration over a DataLoader."""

    def __init__(self, iterator: Any, loader: _Loader) -> None:
        self.iterator = ref(iterator)
        self.loader = loader
        self.batches = 0
        self.work_at_last_batch = 0
        self.reads_ahead = False
        self.exhausted = False
        self.counted = False


class Epochs:
    """An epoch is one pass over the DataLoader whose batches feed the training steps."""

    def __init__(self) -> None:
        # The number of backward passes and steps so far.
        self.work = 0
        self._loaders: IdentityMap[_Loader] = IdentityMap()
        self._passes: IdentityMap[_Pass] = IdentityMap()
        self._latest: _Pass | None = None
        # A pass other than `_latest` that has also yielded a batch since the last step.
        self._earlier: _Pass | None = None
        self._fed_since_step = False
        self._training: _Pass | None = None

    def _loader(self, loader: Any) -> _Loader:
        return self._loaders.get(loader) or self._loaders.put(loader, _Loader(loader))

    def count_step(self) -> None:
        self.work += 1
        source = self._latest
        # A peek at another loader, as in `next(iter(other))`, is not the training pass.
        if self._earlier is not None and source is not None and source.iterator() is None:
            source = self._earlier
        self._earlier, self._fed_since_step = None, False
        if source is not None and not source.counted:
            self._training = source
        step()

    def note_length(self, length: Any, loader: Any) -> None:
        # The length of an IterableDataset may be only an estimate.
        if type(length) is int and stored(loader, "_dataset_kind") != _ITERABLE_DATASET:
            self._loader(loader).length = length

    def begin_pass(self, iterator: Any, loader: Any) -> None:
        # A loop that counts its batches or breaks early never reaches StopIteration.
        if self._training is not None:
            trained_on = self._training.loader.weak()
            self._training.exhausted |= trained_on is None or trained_on is loader
        self._settle()
        fresh = self._passes.put(iterator, _Pass(iterator, self._loader(loader)))
        # With persistent workers every pass has the same iterator.
        if self._latest is not None and self._latest.iterator() is iterator:
            self._latest = fresh

    def batch(self, iterator: Any) -> None:
        current = latest = self._latest
        if current is None or current.iterator() is not iterator:
            current = self._passes.get(iterator)
            if current is None:
                return  # a subclass that never initialised its parent
            if self._fed_since_step and latest is not None and latest.iterator() is not None:
                self._earlier = latest
            self._latest = current
        self._fed_since_step = True
        current.batches += 1
        if current.batches == 2:
            current.reads_ahead = self.work == current.work_at_last_batch
        current.work_at_last_batch = self.work
        current.exhausted = current.batches == current.loader.length

    def end_of_data(self, iterator: Any) -> None:
        current = self._passes.get(iterator)
        if current is None:
            return
        current.exhausted = True
        # A loop that prefetches, as Accelerate's does, has not yet trained on its last batch.
        if current is self._training and not current.reads_ahead:
            self._settle()

    def at_exit(self) -> None:
        last = self._training
        if last is not None:
            last.exhausted |= last.batches == last.loader.batches_of_last_epoch
        self._settle()

    def _settle(self) -> None:
        """Counts an epoch if the training pass has ended."""
        last = self._training
        if last is not None and last.exhausted:
            last.counted = True
            last.loader.batches_of_last_epoch = last.batches
            self._training = None
            calls.epoch()
