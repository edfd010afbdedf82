"""Keeps facts about the job's objects without keeping the objects alive."""

from __future__ import annotations

from typing import Any, Generic, TypeVar
from weakref import ref

Value = TypeVar("Value")


class IdentityMap(Generic[Value]):
    """A WeakKeyDictionary that needs neither `__hash__` nor `__eq__`.

    It uses no weakref callbacks, because Python would swallow an exception that a signal handler
    raised inside one.
    """

    def __init__(self) -> None:
        self._entries: dict[int, tuple[ref[Any], Value]] = {}

    def get(self, key: Any) -> Value | None:
        entry = self._entries.get(id(key))
        return entry[1] if entry is not None and entry[0]() is key else None

    def put(self, key: Any, value: Value) -> Value:
        for number, (weak, _) in list(self._entries.items()):
            if weak() is None:
                self._entries.pop(number, None)
        self._entries[id(key)] = ref(key), value
        return value

    def remove(self, key: Any) -> None:
        self._entries.pop(id(key), None)

    def values(self) -> list[Value]:
        """The values whose keys are still alive, oldest first."""
        return [value for weak, value in list(self._entries.values()) if weak() is not None]
