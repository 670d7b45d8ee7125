"""Walk the containers that hold text, and copy them with some leaves changed."""

from __future__ import annotations

import copy
import dataclasses
from collections import UserDict, deque
from collections.abc import Callable, Mapping
from datetime import date
from enum import Enum
from numbers import Real
from types import MappingProxyType, SimpleNamespace
from typing import Any, TypeAlias

from web_breaker.records import InputError, Refusal

Path: TypeAlias = tuple[Any, ...]
Visit: TypeAlias = Callable[[Path, Any], Any]

MAX_DEPTH = 200
_PLAIN = frozenset({str, int, float, bool})
_ENVELOPE = frozenset({"role", "type", "name", "id", "tool_call_id", "status"})
_NOTHING: frozenset[str] = frozenset()


def map_leaves(value: Any, visit: Visit, path: Path = ()) -> Any:
    """Copy `value`, putting `visit(path, leaf)` in place of each text, number and date.

    Every container is new, so an agent that mutates one version cannot touch another.
    """
    kind = type(value)
    if kind in _PLAIN:
        return visit(path, value)
    if len(path) > MAX_DEPTH:
        raise InputError(f"the value holds itself, or is nested more than {MAX_DEPTH} deep")
    if kind is dict:
        return _map_fields(value, visit, path)
    if kind is list:
        return [map_leaves(item, visit, (*path, i)) for i, item in enumerate(value)]
    if value is None:
        return None
    if isinstance(value, (str, Real, date, Enum)):
        return visit(path, value)
    if isinstance(value, Mapping):
        return _like_mapping(value, _map_fields(value, visit, path))
    if isinstance(value, (list, tuple, deque, set, frozenset)):
        return _map_collection(value, visit, path)
    return _map_object(value, visit, path)


def _envelope(fields: Mapping[Any, Any]) -> frozenset[str]:
    """The keys of a chat message or tool call that route it and say nothing of a person."""
    if "content" in fields and ("role" in fields or "type" in fields):
        return _ENVELOPE
    if "name" in fields and ("args" in fields or "arguments" in fields or "parameters" in fields):
        return _ENVELOPE
    return _NOTHING


def _map_fields(fields: Mapping[Any, Any], visit: Visit, path: Path) -> dict[Any, Any]:
    skipped = _envelope(fields)
    return {
        key: item if key in skipped else map_leaves(item, visit, (*path, key))
        for key, item in fields.items()
    }


def _like_mapping(original: Any, fields: dict[Any, Any]) -> Any:
    if isinstance(original, (dict, UserDict)):
        clone = copy.copy(original)
        try:
            for key, item in fields.items():
                clone[key] = item
        except TypeError:
            return type(original)(fields)
        return clone
    return MappingProxyType(fields) if isinstance(original, MappingProxyType) else fields


def _map_collection(value: Any, visit: Visit, path: Path) -> Any:
    if hasattr(value, "_fields"):
        return value._make(_map_fields(value._asdict(), visit, path).values())
    # A set is sorted so that paths do not depend on the hash seed.
    ordered = sorted(value, key=repr) if isinstance(value, (set, frozenset)) else value
    items = [map_leaves(item, visit, (*path, i)) for i, item in enumerate(ordered)]
    return deque(items, value.maxlen) if isinstance(value, deque) else type(value)(items)


def _map_object(value: Any, visit: Visit, path: Path) -> Any:
    if isinstance(value, (type, Refusal)):
        return value
    if hasattr(type(value), "model_fields") and hasattr(value, "model_copy"):
        clone = value.model_copy()
        # Written past `model_copy(update=)`, which would mark every field as explicitly set.
        vars(clone).update(_map_fields(vars(value), visit, path))
        if value.model_extra:
            clone.model_extra.update(_map_fields(value.model_extra, visit, path))
        return clone
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if hasattr(value, field.name)]
    elif isinstance(value, SimpleNamespace):
        names = list(vars(value))
    else:
        return value
    clone = copy.copy(value)
    for name, item in _map_fields({n: getattr(value, n) for n in names}, visit, path).items():
        object.__setattr__(clone, name, item)
    return clone


def as_text(leaf: Any) -> str:
    """The text that stands for a leaf while it is read and edited."""
    if type(leaf) is str:
        return leaf
    if isinstance(leaf, Enum):
        return leaf.value if isinstance(leaf.value, str) else leaf.name
    # Python refuses to print a huge integer, and none is an age or a year.
    return "" if isinstance(leaf, int) and abs(leaf) > 10**18 else str(leaf)


def like_leaf(leaf: Any, text: str) -> Any:
    """Edited text, back in the type of the leaf that it came from where that type can hold it."""
    if type(leaf) is str:
        return text
    if isinstance(leaf, Enum):
        plain = text.lower().replace("-", "")
        members = (m for m in type(leaf) if as_text(m).lower().replace("_", "") == plain)
        return next(members, text)
    if isinstance(leaf, bool):
        return {"true": True, "false": False}.get(text.lower(), text)
    try:
        if isinstance(leaf, date):
            # A leap day has no counterpart in most years.
            return type(leaf).fromisoformat(text.replace("-02-29", "-02-28"))
        return type(leaf)(text)
    except (TypeError, ValueError):
        return text
