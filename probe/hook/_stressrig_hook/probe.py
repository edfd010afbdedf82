"""The calls of stressrig_probe.h."""

from __future__ import annotations

import ctypes
import os
import sys

LOADER_WORKER, LOADER_MANAGER = 1, 2
DATA, FORWARD, BACKWARD, OPTIMIZER = 1, 2, 3, 4


class _Calls(ctypes.Structure):
    # These keep the GIL. Giving it up could cost a busy job milliseconds at every call.
    _fields_ = (
        ("role", ctypes.PYFUNCTYPE(None, ctypes.c_int)),
        ("note", ctypes.PYFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p)),
        ("on_sync", ctypes.c_void_p),
        ("begin", ctypes.PYFUNCTYPE(None, ctypes.c_int64)),
        ("phase", ctypes.PYFUNCTYPE(None, ctypes.c_int)),
        ("step", ctypes.PYFUNCTYPE(None)),
        ("epoch", ctypes.PYFUNCTYPE(None)),
        ("rank", ctypes.PYFUNCTYPE(None, ctypes.c_int)),
        ("resume", ctypes.PYFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)),
        ("quit", ctypes.PYFUNCTYPE(None, ctypes.c_char_p)),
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


def note(key: str, value: object) -> None:
    calls.note(key.encode(), str(value).encode(errors="replace"))


def job_counts() -> bool:
    """Whether the job has imported the `stressrig` module, to report its progress itself."""
    return hasattr(sys, "stressrig_job_counts")
