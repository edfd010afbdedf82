"""The only code of the hook that is on the stack while the job's own code runs.

When Python finds the source line of a warning or a log record, it skips frames whose file name
contains "importlib" and "_bootstrap". This file is named so that those source lines do not change.
"""

from __future__ import annotations

from .guard import guarded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .guard import Function


def wrap(
    original: Function, before: Function | None, after: Function | None, failed: Function | None
) -> Function:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if before is not None:
            before(*args)
        try:
            result = original(*args, **kwargs)
        except BaseException as error:
            if failed is not None:
                failed(error, *args)
            # From Python 3.11 this keeps the wrapper out of the job's traceback.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        if after is not None:
            after(result, *args)
        return result

    return wrapper


def surround(
    owner: Any,
    name: str,
    before: Function | None = None,
    after: Function | None = None,
    failed: Function | None = None,
    also_in_graphs: bool = False,
) -> None:
    """Wraps a function or method.

    Each callback receives the call's positional arguments. `after` receives the result before them,
    and `failed` receives the exception before them.
    """
    from functools import wraps

    before, after, failed = (
        part and guarded(part, also_in_graphs=also_in_graphs) for part in (before, after, failed)
    )
    original = getattr(owner, name)
    setattr(owner, name, wraps(original)(wrap(original, before, after, failed)))


class LoaderProxy:
    """A proxy for a module's loader. It restores the real loader when the module is executed."""

    def __init__(self, loader: Any, loaded: Function) -> None:
        self._stressrig = loader, loaded

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stressrig[0], name)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._stressrig[0].__class__

    def __reduce_ex__(self, _protocol: object) -> Any:
        from operator import getitem

        return getitem, (self._stressrig[:1], 0)

    def exec_module(self, module: Any) -> None:
        loader, loaded = self._stressrig
        # Ordinary attribute access would make a lazy module load again.
        names = object.__getattribute__(module, "__dict__")
        if names.get("__loader__") is self:
            names["__loader__"] = loader
        if getattr(names.get("__spec__"), "loader", None) is self:
            names["__spec__"].loader = loader
        try:
            loader.exec_module(module)
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        loaded(module)
