"""Reports each process's role, and the reason for its exit."""

from __future__ import annotations

import os
import sys

from .guard import guarded, is_standard_library
from .importlib_bootstrap_frames import surround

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


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple):
        return all(_is_plain(each) for each in value)
    return value is None or type(value) in (str, bytes, int, float, bool)


def _message_of(error: BaseException) -> str:
    """`str(error)`, or the error's longest string member if `str` would run the job's code."""
    arguments = BaseException.args.__get__(error)  # type: ignore[attr-defined]
    code = getattr(type(error).__str__, "__code__", None)
    is_pythons = code is None or is_standard_library(code.co_filename)
    if is_pythons and _is_plain(arguments):
        return str(error)
    attributes = object.__getattribute__(error, "__dict__").values()
    texts = [each for each in (*arguments, *attributes) if type(each) is str]
    return max(texts, key=len, default="")


def _lines_of(error: BaseException) -> list[str]:
    """The message's first line and last lines. A worker's or an operator's error is at the end."""
    first, *rest = _message_of(error).strip().splitlines() or [""]
    rest = [line for line in rest if line.strip() and not line.startswith((" ", "Traceback"))]
    name = type(error).__name__
    # torch.load's error for an empty or truncated file is meaningless without its traceback.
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
    # Python stores an uncaught exception in sys.last_value, even if sys.excepthook is replaced.
    _report(None if hasattr(sys, "ps1") else getattr(sys, "last_value", None))


def attach_to_threading(threading: Any) -> None:
    # These callbacks run before Python joins other threads, which may hang after a failure.
    threading._register_atexit(report_exit)


def _announce_role(process: Any, *_: Any) -> None:
    from types import FunctionType, MethodType

    from . import probe
    from .passive import stored

    target = stored(process, "_target")
    target = target.__func__ if type(target) is MethodType else target
    module, name = (
        (target.__module__, target.__name__) if type(target) is FunctionType else ("", "")
    )
    # These are not loader workers: torch.compile's own pool, and ranks that torch's `spawn` starts.
    main = stored(sys.modules.get("__main__"), "__file__") or ""
    if "/_inductor/" in main or module == "torch.multiprocessing.spawn":
        return
    is_manager = name == "_run_server"
    probe.calls.role(probe.LOADER_MANAGER if is_manager else probe.LOADER_WORKER)


def _report_failure(error: BaseException, _process: Any) -> None:
    # torch's `spawn` catches a rank's exception and calls sys.exit in the handler.
    if isinstance(error, SystemExit):
        _report(error.__context__ if error.code else None)
    else:
        _report(error)


def attach_to_multiprocessing(module: Any) -> None:
    surround(module.BaseProcess, "_bootstrap", before=_announce_role)
    surround(module.BaseProcess, "run", failed=_report_failure)


def note_version(module: Any) -> None:
    from . import probe

    # A script's own package may have one of these names.
    if "__version__" in vars(module):
        probe.note(module.__name__, vars(module)["__version__"])
