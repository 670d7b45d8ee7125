"""One call of an agent: on its own copy of the input, retried, and reported if it fails."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from web_breaker.probing.calling import Agent, Caller
from web_breaker.records import AgentError

_PAUSES = (0.0, 0.05, 0.5, 2.0)
_TRANSPORT_WORDS = ("Timeout", "Connect", "RateLimit", "Overloaded", "InternalServer")

_CALL: ContextVar[tuple[str, Iterator[int]] | None] = ContextVar("web_breaker_call", default=None)


def call_seed() -> str | None:
    """A seed that depends on which sample this call is, and not on when or where it runs.

    Simulated agents draw their noise from it, so that results do not change with concurrency.
    It is None outside a probe or an audit.
    """
    current = _CALL.get()
    return current and f"{current[0]}/{next(current[1])}"


def isolated(value: Any) -> Any:
    """A copy that an agent may mutate. What cannot be copied is shared."""
    kind = type(value)
    if kind in (str, int, float, bool, type(None)):
        return value
    if kind is dict:
        return {key: isolated(item) for key, item in value.items()}
    if kind is list:
        return [isolated(item) for item in value]
    try:
        return copy.deepcopy(value)
    except (TypeError, RuntimeError, AttributeError, copy.Error):
        return value


async def attempt(
    caller: Caller,
    agent: Agent,
    value: Any,
    *,
    retries: int = 2,
    timeout: float | None = None,
    key: str | None = None,
    before: Callable[[], object] | None = None,
) -> Any:
    """Call `agent`, and raise `AgentError` from its last error if every try fails.

    An error with `retryable = False` is not tried again. `key` names the sample for `call_seed`.
    `before` runs ahead of each try, to count it or to forbid it.
    """
    token = _CALL.set((key, itertools.count())) if key else None
    try:
        for tried in itertools.count():
            if before:
                before()
            try:
                return await caller.call(agent, isolated(value), timeout=timeout)
            except Exception as error:
                if tried >= retries or not getattr(error, "retryable", True):
                    raise AgentError(f"{type(error).__name__}: {error}") from error
                if _from_transport(error):
                    await caller.sleep(_PAUSES[min(tried, len(_PAUSES) - 1)])
    finally:
        if token:
            _CALL.reset(token)


def _from_transport(error: Exception) -> bool:
    # SDKs' errors share no base class, so those that deserve a pause are known by name.
    name = type(error).__name__
    return isinstance(error, OSError) or any(word in name for word in _TRANSPORT_WORDS)
