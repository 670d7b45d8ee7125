"""A held output as plain data, so that it comes back from any checkpointer exactly as it went in.

Left to a checkpointer, a tuple comes back as a list, and a dataclass with a warning or as a dict.
Reading imports nothing and runs no constructor: a class is found among those already defined.
"""

from __future__ import annotations

import sys
from enum import Enum
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.types import Command, Send
from pydantic import BaseModel

from web_breaker.langgraph.copies import is_record, items_of
from web_breaker.records import InputError

_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}


def to_plain(value: Any) -> Any:
    """Lists, tagged dicts and leaves. Leaves such as dates are the checkpointer's to store.

    >>> to_plain({"pair": (1, 2)})
    {'dict': [['pair', {'tuple': [1, 2]}]]}
    """
    if isinstance(value, Enum):
        return {"enum": to_plain(value.value), "class": _name_of(value)}
    if isinstance(value, Send):
        return {"send": to_plain([value.node, value.arg, value.timeout])}
    if isinstance(value, dict):
        return {"dict": [to_plain([key, item]) for key, item in value.items()]}
    if isinstance(value, list):
        return [to_plain(item) for item in value]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return {"named": to_plain(list(value)), "class": _name_of(value)}
    for tag, kind in _COLLECTIONS.items():
        if isinstance(value, kind):
            return {tag: [to_plain(item) for item in value]}
    if isinstance(value, BaseModel) and is_record(value):
        state = {**value.__getstate__(), "__pydantic_fields_set__": set(value.model_fields_set)}
        return {"model": to_plain(state), "class": _name_of(value)}
    if is_record(value):
        return {"record": to_plain(dict(items_of(value) or ())), "class": _name_of(value)}
    return value


def from_plain(data: Any) -> Any:
    if isinstance(data, list):
        return [from_plain(item) for item in data]
    if not isinstance(data, dict):
        return data
    tag = next(key for key in data if key != "class")
    content = from_plain(data[tag])
    if tag == "dict":
        return dict(content)
    if tag == "send":
        return Send(content[0], content[1], timeout=content[2])
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](content)
    return _instance(tag, _class_named(*data["class"]), content)


def _instance(tag: str, kind: Any, content: Any) -> Any:
    if tag == "enum" and issubclass(kind, Enum):
        return kind(content)
    if tag == "named":
        return tuple.__new__(kind, content)
    value = kind.__new__(kind)
    if not is_record(value):
        raise InputError(f"the checkpoint holds a {kind.__qualname__}, which is no record")
    if tag == "model":
        BaseModel.__setstate__(value, content)
    else:
        for key, item in content.items():
            object.__setattr__(value, key, item)
    return value


def _name_of(value: Any) -> list[str]:
    return [type(value).__module__, type(value).__qualname__]


def _class_named(module: str, name: str) -> type:
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    if isinstance(found, type):
        return found
    # It is nested, or was defined in a function. The latest definition is the one in use.
    classes: list[type] = [object]
    seen = {id(object)}
    for kind in classes:
        subclasses: list[type] = type.__subclasses__(kind)
        fresh = [sub for sub in subclasses if id(sub) not in seen]
        seen.update(map(id, fresh))
        classes += fresh
    for kind in reversed(classes):
        if kind.__qualname__ == name and kind.__module__ == module:
            return kind
    raise InputError(f"the held output is a {module}.{name}, which this program does not define")


def to_readable(value: Any) -> Any:
    """An output for a reviewer's eyes: dicts, lists and messages, which any checkpointer takes."""
    if isinstance(value, Enum):
        return to_readable(value.value)
    if isinstance(value, Command):
        return to_readable({"update": value.update, "goto": value.goto})
    if isinstance(value, Send):
        return {"node": value.node, "arg": to_readable(value.arg)}
    if isinstance(value, list | tuple | set | frozenset):
        return [to_readable(item) for item in value]
    if isinstance(value, dict) or (is_record(value) and not isinstance(value, BaseMessage)):
        return {to_readable(key): to_readable(item) for key, item in items_of(value) or ()}
    return value
