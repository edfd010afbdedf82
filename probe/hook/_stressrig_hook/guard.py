"""Keeps the hook's own failures from the job, and the job's from being lost in the hook."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FrameType

TYPE_CHECKING = False  # importing `typing` would slow the start of every Python process
if TYPE_CHECKING:
    from typing import Any

    Function = Callable[..., Any]


def _from_signal_handler(error: Exception) -> bool:
    """A handler runs wherever the main thread is. It is known by the frame that it is given."""
    trace = error.__traceback__
    while trace is not None:
        if any(type(value) is FrameType for value in trace.tb_frame.f_locals.values()):
            return True
        trace = trace.tb_next
    return False


def guarded(function: Function) -> Function:
    """`function`, returning nothing and raising nothing of its own."""

    def call(*args: Any, **kwargs: Any) -> None:
        try:
            function(*args, **kwargs)
        except Exception as error:
            if _from_signal_handler(error):
                raise

    return call


def _nothing(*_: Any) -> None:
    pass


def surround(
    owner: Any,
    name: str,
    before: Function = _nothing,
    after: Function = _nothing,
    failed: Function = _nothing,
) -> None:
    """Wraps a function or method, if `owner` has it.

    `before` and `after` get its positional arguments; `failed` gets its exception first.
    """
    original = getattr(owner, name, None)
    if original is None:
        return
    before, after, failed = guarded(before), guarded(after), guarded(failed)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        before(*args)
        try:
            result = original(*args, **kwargs)
        except BaseException as error:
            failed(error, *args)
            # From Python 3.11 this keeps the wrapper out of the job's traceback.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        after(*args)
        return result

    setattr(owner, name, wrapper)
