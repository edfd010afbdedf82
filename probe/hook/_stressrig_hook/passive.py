"""Helpers that inspect the job's objects without running any of the job's code."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def stored(owner: Any, name: str, default: Any = None) -> Any:
    """Reads an attribute from the object's `__dict__`, bypassing properties and `__getattr__`."""
    try:
        return object.__getattribute__(owner, "__dict__").get(name, default)
    except AttributeError:
        return default


def parameter_groups(optimizer: Any) -> list[dict[str, Any]]:
    """The optimizer's `param_groups`. Empty for a wrapper that forwards another optimizer's."""
    groups = stored(optimizer, "param_groups")
    return groups if type(groups) is list else []
