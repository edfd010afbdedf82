"""Says what a process is for, and why it ends."""

from __future__ import annotations

import os
import sys

from .guard import guarded, surround

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MOST_LINES = 16
_MOST_CAUSES = 4
_LONGEST_LINE = 390

_reported_in = 0
at_clean_exit: Callable[[], None] | None = None


def _came_from_torch_load(error: BaseException) -> bool:
    trace = error.__traceback__
    while trace is not None:
        code = trace.tb_frame.f_code
        if code.co_name == "load" and code.co_filename.endswith("/torch/serialization.py"):
            return True
        trace = trace.tb_next
    return False


def _lines_of(error: BaseException) -> list[str]:
    """Its first line and then its last ones, which hold a worker's or an operator's own error."""
    first, *rest = str(error).strip().splitlines() or [""]
    rest = [line for line in rest if line.strip() and not line.startswith((" ", "Traceback"))]
    name = type(error).__name__
    # What torch.load raises on an empty or a short file says nothing without its traceback.
    where = " (in torch.load)" if _came_from_torch_load(error) else ""
    return [(f"{name}: {first}" if first else name) + where, *rest[-_MOST_LINES:]]


def _report(error: BaseException | None) -> None:
    global _reported_in
    if _reported_in == os.getpid() or isinstance(error, KeyboardInterrupt):
        return
    _reported_in = os.getpid()
    from .probe import calls

    if error is None:
        calls.quit(None)
        if at_clean_exit is not None:
            at_clean_exit()
    for _ in range(_MOST_CAUSES):
        if error is None:
            break
        for line in _lines_of(error):
            calls.quit(line.encode(errors="replace")[:_LONGEST_LINE])
        error = error.__cause__


@guarded
def report_exit() -> None:
    # Python leaves an uncaught exception here, whoever has replaced sys.excepthook.
    _report(None if hasattr(sys, "ps1") else getattr(sys, "last_value", None))


def attach_to_threading(threading: Any) -> None:
    # These run before Python waits for other threads, which after a failure may be for ever.
    threading._register_atexit(report_exit)


def _announce_role(process: Any) -> None:
    target = process._target
    # torch.compile has a pool of its own, and torch's `spawn` starts ranks.
    main = getattr(sys.modules.get("__main__"), "__file__", None) or ""
    if "/_inductor/" in main or getattr(target, "__module__", "") == "torch.multiprocessing.spawn":
        return
    from . import probe

    is_manager = getattr(target, "__name__", "") == "_run_server"
    probe.calls.role(probe.LOADER_MANAGER if is_manager else probe.LOADER_WORKER)


def _report_failure(error: BaseException, _process: Any) -> None:
    # torch's `spawn` catches a rank's exception, and exits while it handles it.
    if isinstance(error, SystemExit):
        _report(error.__context__ if error.code else None)
    else:
        _report(error)


def attach_to_multiprocessing(module: Any) -> None:
    surround(module.BaseProcess, "_bootstrap", before=_announce_role)
    surround(module.BaseProcess, "run", failed=_report_failure)


def note_version(module: Any) -> None:
    from . import probe

    probe.note(module.__name__, module.__version__)


def attach_to_own_counting(module: Any) -> None:
    from . import probe

    surround(module, "begin", after=probe.offer_stacks)
