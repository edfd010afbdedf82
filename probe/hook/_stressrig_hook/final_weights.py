"""Passes a PyTorch job's weights to the probe at exit, if the scenario compares them."""

from __future__ import annotations

import os
import sys
from typing import Any
from weakref import ref

from . import probe, processes
from .passive import parameter_groups
from .probe import calls

# A model is often freed before its process exits, so this keeps the parameters alive.
_groups: dict[int, tuple[ref[Any], list[dict[str, Any]]]] = {}
_holder = 0


def hold(optimizer: Any) -> None:
    """Call it for each new optimizer and at each update: loading a state replaces the groups."""
    global _holder
    if not calls.wants(probe.WEIGHTS):
        return
    _holder = os.getpid()
    # A freed optimizer's parameters belong to a trial or an earlier stage, or were reloaded.
    for discarded in [key for key, (owner, _) in _groups.items() if owner() is None]:
        del _groups[discarded]
    _groups[id(optimizer)] = ref(optimizer), parameter_groups(optimizer)
    processes.at_clean_exit = _hand_over


def _as_floats(parameter: Any) -> Any:
    """This rank's shard. Narrower types become float32, which holds their values exactly."""
    torch = sys.modules["torch"]
    values = getattr(parameter, "_local_tensor", parameter).detach().cpu()
    if values.is_complex():
        values = torch.view_as_real(values)
    return (values if values.dtype == torch.float64 else values.float()).contiguous()


def _hand_over() -> None:
    if _holder != os.getpid():
        return
    # Newest optimizer first, because a resumed job may not have created the older ones.
    parameters = {
        id(parameter): parameter
        for _, groups in reversed(_groups.values())
        for group in groups
        for parameter in group["params"]
    }
    for parameter in parameters.values():
        values = _as_floats(parameter)
        calls.weights(values.data_ptr(), values.numel(), values.element_size())
    calls.weights_done()
