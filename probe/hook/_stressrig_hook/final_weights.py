"""Hands the probe a PyTorch job's weights as it exits, where a scenario compares them."""

from __future__ import annotations

import os
import sys
import weakref
from typing import Any

from . import probe, processes
from .probe import calls

# A model is often freed before its process ends, so this holds on to the parameters.
_groups: list[tuple[weakref.ref[Any], list[dict[str, Any]]]] = []
_holder = 0


def hold(optimizer: Any, *_: Any) -> None:
    global _holder
    if not calls.wants(probe.WEIGHTS):
        return
    _holder = os.getpid()
    # What a discarded optimizer trained was a trial, or has been loaded anew.
    _groups[:] = [entry for entry in _groups if entry[0]() not in (None, optimizer)]
    _groups.append((weakref.ref(optimizer), optimizer.param_groups))
    processes.at_clean_exit = _hand_over


def follow(optimizer: Any) -> None:
    """Loading an optimizer's state, or adding to it, may replace its groups."""
    for index, (owner, _) in enumerate(_groups):
        if owner() is optimizer:
            _groups[index] = (owner, optimizer.param_groups)


def _as_floats(parameter: Any) -> Any:
    """This rank's part. A float holds every value of a narrower type exactly."""
    torch = sys.modules["torch"]
    values = getattr(parameter, "_local_tensor", parameter).detach().cpu()
    if values.is_complex():
        values = torch.view_as_real(values)
    return (values if values.dtype == torch.float64 else values.float()).contiguous()


def _hand_over() -> None:
    if _holder != os.getpid():
        return
    parameters = {
        id(parameter): parameter
        for _, groups in _groups
        for group in groups
        for parameter in group["params"]
    }
    for parameter in parameters.values():
        values = _as_floats(parameter)
        calls.weights(values.data_ptr(), values.numel(), values.element_size())
    calls.weights_done()
