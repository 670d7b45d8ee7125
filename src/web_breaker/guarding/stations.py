"""All that one guard keeps between requests, shared by its gates and its threads."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from web_breaker.guarding.budgets import Budget
from web_breaker.guarding.evidence import Conviction
from web_breaker.guarding.options import Settings
from web_breaker.guarding.recording import Recorder
from web_breaker.guarding.routing import Routing
from web_breaker.guarding.watches import Habits
from web_breaker.probing import Caller
from web_breaker.repair import ErrorHistory
from web_breaker.storage import Ledger, PageKey

T = TypeVar("T")


@dataclass(frozen=True)
class Certificate:
    """How a rung fared in its own probe, which stands for as long as these convictions do."""

    convictions: tuple[Conviction, ...]
    passed: bool
    uses: Iterator[int]


class Station:
    """A guard's settings and memory. Nothing in it grows with the number of requests."""

    def __init__(self, settings: Settings, ledger: Ledger | None, recorder: Recorder) -> None:
        self.settings = settings
        self.ledger = ledger
        self.recorder = recorder
        self.budget = Budget(settings.sampling.budget)
        self.history = ErrorHistory()
        self.certificates: dict[tuple[PageKey, str], Certificate] = {}
        self._habits: dict[PageKey, Habits] = {}
        self._routers: dict[str, Routing] = {}
        self._runs = 0
        self._lock = threading.Lock()

    def next_run(self) -> int:
        with self._lock:
            self._runs += 1
            return self._runs

    def habits(self, key: PageKey) -> Habits:
        with self._lock:
            return self._habits.setdefault(key, Habits())

    def route(self, node: str, choice: str) -> Routing:
        """Count one choice of a router."""
        with self._lock:
            self._routers[node] = self._routers.get(node, Routing()).after(choice)
            return self._routers[node]

    async def at_ledger(self, caller: Caller, function: Callable[..., T], *args: Any) -> T:
        """Call a method of the ledger, off the event loop if it may wait for a lock."""
        if caller.blocking or self.ledger is None or not self.ledger.blocks:
            return function(*args)
        result: T = await caller.call(function, *args)
        return result
