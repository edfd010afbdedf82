"""The calls of stressrig_probe.h."""

from __future__ import annotations

import ctypes
import os
import sys

LOADER_WORKER, LOADER_MANAGER = 1, 2
BETWEEN_STEPS, DATA, FORWARD, BACKWARD, OPTIMIZER, CHECKPOINT = range(6)
GRADIENT, DIGEST, WEIGHTS = 1, 2, 3
NAN_GRADIENT, BIT_FLIP, SKIP_COLLECTIVE, NCCL_ABORT = 1, 2, 3, 4

_int, _pointer = ctypes.c_int, ctypes.c_void_p


class _Calls(ctypes.Structure):
    # These keep the GIL. Giving it up could cost a busy job milliseconds at every call.
    _fields_ = (
        ("role", ctypes.PYFUNCTYPE(None, _int)),
        ("note", ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p)),
        ("on_sync", ctypes.c_void_p),
        ("begin", ctypes.PYFUNCTYPE(None, ctypes.c_int64)),
        ("phase", ctypes.PYFUNCTYPE(None, _int)),
        ("step", ctypes.PYFUNCTYPE(None)),
        ("epoch", ctypes.PYFUNCTYPE(None)),
        ("rank", ctypes.PYFUNCTYPE(None, _int)),
        ("resume", ctypes.PYFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)),
        ("quit", ctypes.PYFUNCTYPE(None, ctypes.c_char_p)),
        ("wants", ctypes.PYFUNCTYPE(_int, _int)),
        ("loss", ctypes.PYFUNCTYPE(None, ctypes.c_double)),
        ("gradient", ctypes.PYFUNCTYPE(None, _int)),
        ("digest", ctypes.PYFUNCTYPE(None, ctypes.c_uint64)),
        ("fault_due", ctypes.PYFUNCTYPE(_int, _int, _pointer, _pointer)),
        ("fault_done", ctypes.PYFUNCTYPE(None, _int, ctypes.c_char_p)),
        ("stack_file", _pointer),
        ("weights", ctypes.PYFUNCTYPE(None, _pointer, ctypes.c_int64, _int)),
        ("weights_done", ctypes.PYFUNCTYPE(None)),
        ("mitigated", _pointer),
        ("hook_error", ctypes.PYFUNCTYPE(None, ctypes.c_char_p)),
        ("hook_options", ctypes.PYFUNCTYPE(_int)),
    )


def _load() -> _Calls:
    try:
        return _Calls.in_dll(ctypes.CDLL(None), "stressrig_probe_v1")
    except ValueError:
        # Something dropped LD_PRELOAD. Progress still works; the hooks on the C library do not.
        beside = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
        library = ctypes.CDLL(os.path.join(beside, "libstressrig_probe.so"))
        return _Calls.in_dll(library, "stressrig_probe_v1")


calls = _load()
# Each look at a field makes a new object, so those that every step needs are kept.
phase, loss, step = calls.phase, calls.loss, calls.step

# Under `run`: faults may come, and the job need not be spared.
MAY_DISTURB = bool(calls.hook_options() & 1)
# The user has asked for checks of gradients or weights.
CHECKS_TENSORS = bool(calls.hook_options() & 2)


def note(key: str, value: object) -> None:
    calls.note(key.encode(), str(value).encode(errors="replace"))


def job_counts() -> bool:
    """Whether the job has imported the `stressrig` module, to report its progress itself."""
    return "stressrig_job_counts" in sys.__dict__
