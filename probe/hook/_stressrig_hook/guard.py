"""The hook's only entry point. It keeps the hook out of graphs, and hides the hook's errors."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # importing `typing` would slow the start of every Python process
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, TracebackType
    from typing import Any

    Function = Callable[..., Any]

_HOOK_FOLDER = os.path.dirname(__file__) + os.sep
_STANDARD_LIBRARY = os.path.dirname(getattr(os, "__file__", "")) + os.sep


def nothing(*_: Any) -> Any:
    return None


# `graphs` replaces these once the job has imported PyTorch.
is_dynamo_tracing: Function = nothing
leave_traced_graph: Function = nothing
is_recording_graph: Function = nothing
set_frame_compiler: Function = nothing


def is_standard_library(file: str) -> bool:
    return file.startswith(("<frozen ", _STANDARD_LIBRARY)) and "-packages/" not in file


def _frames_of(error: BaseException) -> list[TracebackType]:
    frames = []
    trace = error.__traceback__
    while trace is not None:
        frames.append(trace)
        trace = trace.tb_next
    return frames


def _is_signal_handler(frame: FrameType) -> bool:
    """Whether `frame` belongs to a signal handler that interrupted the hook."""
    if frame.f_code.co_filename.startswith(_HOOK_FOLDER):
        return False
    # The hook calls only torch and the standard library, so any other code is a signal handler.
    is_torch = str(frame.f_globals.get("__name__")).partition(".")[0] == "torch"
    if not is_torch and not is_standard_library(frame.f_code.co_filename):
        return True
    # Both also have signal handlers, which are recognised by their frame argument.
    return any(type(value) is type(frame) for value in frame.f_locals.values())


def _count(error: Exception) -> None:
    trace = next(
        trace
        for trace in reversed(_frames_of(error))
        if trace.tb_frame.f_code.co_filename.startswith(_HOOK_FOLDER)
    )
    place = f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
    try:
        from .probe import calls

        calls.hook_error(f"{place}: {type(error).__name__}: {error}".encode(errors="replace"))
    except Exception:
        return  # this Python cannot call the probe, for example because it lacks ctypes


def guarded(
    function: Function, when_traced: Function = nothing, also_in_graphs: bool = False
) -> Function:
    """Wraps `function` so that it returns None, and its errors are counted instead of raised.

    An exception from a signal handler that interrupts `function` still propagates.

    `function` is not called while a graph is traced or captured. Tracing is not training, and the
    hook's operations would become part of the graph. Dynamo traces `when_traced` instead. Set
    `also_in_graphs` if `function` is harmless in graphs other than Dynamo's, to skip that check.
    """

    def call(*args: Any) -> None:
        if is_dynamo_tracing():
            leave_traced_graph()
            when_traced()
            return
        # Between a compiled function's graphs, Dynamo would compile every function that is called.
        compiler = set_frame_compiler(None)
        try:
            if also_in_graphs or not is_recording_graph():
                function(*args)
        except Exception as error:
            if any(_is_signal_handler(trace.tb_frame) for trace in _frames_of(error)):
                raise
            _count(error)
        finally:
            if compiler is not None:
                set_frame_compiler(compiler)

    return call
