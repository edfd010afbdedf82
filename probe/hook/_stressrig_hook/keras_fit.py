"""Attaches to Keras's `fit`, on any backend, through the list that calls its callbacks."""

from __future__ import annotations

import weakref
from typing import Any

from . import probe
from .guard import surround
from .probe import calls

_attached: set[type] = set()
# The callback lists of the fits in progress, each with the batches of its current epoch.
_fits: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
_batches = 0


def fitting() -> bool:
    return len(_fits) > 0


def _train_begin(callbacks: Any, *_: Any) -> None:
    if probe.job_counts():
        return
    _fits[callbacks] = 0
    # Not the planned steps: `fit` is often called once for each epoch or fold.
    calls.begin(0)
    probe.offer_stacks()


def _batch_begin(callbacks: Any, *_: Any) -> None:
    if callbacks in _fits:
        calls.phase(probe.FORWARD)


def _batch_end(callbacks: Any, batch: int, *_: Any) -> None:
    global _batches
    if callbacks not in _fits:
        return
    # With `steps_per_execution` one call stands for several batches.
    done, _fits[callbacks] = _fits[callbacks], int(batch) + 1
    per_update = getattr(callbacks.model.optimizer, "gradient_accumulation_steps", None) or 1
    for _batch in range(max(_fits[callbacks] - done, 1)):
        _batches += 1
        if _batches % per_update == 0:
            calls.step()


def _epoch_end(callbacks: Any, *_: Any) -> None:
    if callbacks in _fits:
        _fits[callbacks] = 0
        calls.epoch()


def _train_end(callbacks: Any, *_: Any) -> None:
    _fits.pop(callbacks, None)


def attach(module: Any) -> None:
    # Several of the watched modules may hold the same class.
    callback_list = module.CallbackList
    if callback_list in _attached:
        return
    _attached.add(callback_list)
    surround(callback_list, "on_train_begin", after=_train_begin)
    surround(callback_list, "on_train_batch_begin", after=_batch_begin)
    surround(callback_list, "on_train_batch_end", after=_batch_end)
    surround(callback_list, "on_epoch_end", after=_epoch_end)
    surround(callback_list, "on_train_end", after=_train_end)
