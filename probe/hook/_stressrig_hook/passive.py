"""Ways to look at the job's objects that run none of its code."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def stored(owner: Any, name: str, default: Any = None) -> Any:
    """An attribute as the object itself holds it, past any property or `__getattr__`."""
    try:
        return object.__getattribute__(owner, "__dict__").get(name, default)
    except AttributeError:
        return default


def parameter_groups(optimizer: Any) -> list[dict[str, Any]]:
    """None for a wrapper that only passes on those of another optimizer."""
    groups = stored(optimizer, "param_groups")
    return groups if type(groups) is list else []
