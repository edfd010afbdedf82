"""Runs a part of the hook just after the job has imported a module."""

from __future__ import annotations

import sys

from .guard import guarded, surround

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Parts = dict[str, tuple[str, str]]


@guarded
def _attach(part: tuple[str, str], module: Any) -> None:
    file, function = part
    getattr(__import__(file, globals(), level=1), function)(module)


class _Finder:
    """Finds nothing itself. It asks the other finders, and wraps the loader that they give."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._searching: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self._parts or name in self._searching:
            return None
        self._searching.add(name)
        try:
            for finder in list(sys.meta_path):
                find = getattr(finder, "find_spec", None)
                spec = find(name, path, target) if find is not None else None
                if spec is not None:
                    guarded(surround)(spec.loader, "exec_module", after=self._loaded)
                    return spec
            return None
        finally:
            self._searching.discard(name)

    def _loaded(self, module: Any) -> None:
        part = self._parts.pop(module.__name__, None)
        if part is not None:
            _attach(part, module)


def watch(parts: Parts) -> None:
    """`parts` gives, for a module's name, the file and function of the hook that is to get it."""
    for name in [name for name in parts if name in sys.modules]:
        _attach(parts.pop(name), sys.modules[name])
    sys.meta_path.insert(0, _Finder(parts))
