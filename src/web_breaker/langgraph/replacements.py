"""A human's replacement, checked before it is released. What LangGraph would drop is refused."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Hashable
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.graph import END
from langgraph.types import Command, Send

from web_breaker.langgraph.copies import is_record
from web_breaker.langgraph.internals import ROOT
from web_breaker.langgraph.updates import Updates, as_messages, destinations
from web_breaker.records import InputError


def accept_update(updates: Updates, nodes: Collection[str], replacement: Any, held: Any) -> Any:
    """A node's output: an update, a `Command`, or a command as the question showed it."""
    keys = set(replacement) if isinstance(replacement, dict) else set()
    if keys and keys <= {"update", "goto"} and not keys & set(updates.channels):
        graph = held.graph if isinstance(held, Command) else None
        goto = _with_sends(replacement.get("goto", ()))
        replacement = Command(graph=graph, update=replacement.get("update"), goto=goto)
    if ROOT in updates.channels or getattr(replacement, "graph", None):
        return replacement
    if not (isinstance(replacement, dict) or is_record(replacement)):
        raise InputError(f"a replacement is what the node would return; got {replacement!r}")
    if unknown := [key for key in updates.merged(replacement) if key not in updates.channels]:
        raise InputError(f"the replacement writes {unknown[0]!r}, which is not a key of the state")
    _check_targets(destinations(replacement, router=False), [*nodes, END])
    if isinstance(replacement, Command):
        return dataclasses.replace(replacement, update=_same_ids(updates, replacement.update, held))
    return _same_ids(updates, replacement, held)


def accept_route(
    labels: Collection[Hashable], nodes: Collection[str], replacement: Any, held: Any
) -> Any:
    """A router's output: a label, a `Send`, or a list of them."""
    replacement = _with_sends(replacement)
    for choice in replacement if isinstance(replacement, list) else [replacement]:
        is_send = isinstance(choice, Send)
        _check_targets([choice.node if is_send else choice], nodes if is_send else labels)
    return replacement


def _check_targets(targets: list[Any], known: Collection[Hashable]) -> None:
    for target in targets:
        if target not in list(known):
            choices = ", ".join(map(repr, known))
            raise InputError(f"the replacement leads to {target!r}; the choices are {choices}")


def _with_sends(goto: Any) -> Any:
    if isinstance(goto, list | tuple):
        return [_with_sends(item) for item in goto]
    if isinstance(goto, dict) and set(goto) == {"node", "arg"}:
        return Send(goto["node"], goto["arg"])
    return goto


def _same_ids(updates: Updates, update: Any, held: Any) -> Any:
    """Give the last message the draft's id, so that it overwrites whatever the draft would have."""
    if not isinstance(update, dict):
        return update
    update = dict(update)
    for key, drafts in updates.merged(held).items():
        if not (updates.holds_messages(key) and update.get(key) and drafts):
            continue
        *earlier, last = as_messages(update[key])
        if not all(isinstance(message, BaseMessage) for message in (*earlier, last)):
            raise InputError(f"the replacement's {key!r} must be messages; got {update[key]!r}")
        if last.id is None and last.type == getattr(drafts[-1], "type", None):
            update[key] = [*earlier, last.model_copy(update={"id": drafts[-1].id})]
    return update
