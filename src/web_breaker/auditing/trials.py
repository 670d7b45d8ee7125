"""The calls of one set of twins: counted, retried, and read from or written to a checkpoint."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from web_breaker.probing import Agent, Caller, attempt, isolated
from web_breaker.records import AgentError
from web_breaker.rewriting import Counterfactual


class Budget:
    """The calls that are left. Threads share one; a copy in another process counts alone."""

    _lock = threading.Lock()

    def __init__(self, calls: int | None) -> None:
        self._left = calls

    def take(self) -> bool:
        with self._lock:
            if self._left is None:
                return True
            self._left -= 1
            return self._left >= 0

    def close(self) -> None:
        with self._lock:
            self._left = 0


@dataclass(frozen=True)
class CallRules:
    """How the calls of one set of twins are made."""

    key: str
    """Names this set of twins, for the checkpoint and for `call_seed`."""
    retries: int
    timeout: float | None
    budget: Budget
    recorded: Mapping[str, Any]
    """Outputs of the calls that finished before a resume."""
    keep: bool
    """Whether there is a checkpoint."""
    save: Callable[[str, Mapping[str, Any]], None] | None
    """Writes to it at once. None on an executor, where outputs travel back with the result."""


@dataclass
class CallLog:
    """What those calls came to."""

    calls: int = 0
    out_of_budget: bool = False
    unsaved: dict[str, Any] = field(default_factory=dict)


class Run:
    """The `Trial` that a workflow is given for one run or one replay."""

    def __init__(
        self, name: str, version: Counterfactual, rules: CallRules, log: CallLog, caller: Caller
    ) -> None:
        self._name, self._version, self._rules, self._log = name, version, rules, log
        self._visits: Counter[str] = Counter()
        self._lock = threading.Lock()
        self.caller = caller

    async def call(self, node: str, agent: Agent, input: Any) -> Any:
        rules = self._rules
        with self._lock:
            self._visits[node] += 1
            key = f"{self._name}/{node}/{self._visits[node]}"
            if key in rules.recorded:
                self._log.calls += 1
                return rules.recorded[key]
        output = await attempt(
            self.caller,
            agent,
            input,
            retries=rules.retries,
            timeout=rules.timeout,
            key=f"{rules.key}/{key}",
            before=self._spend,
        )
        if rules.save:
            rules.save(rules.key, {key: output})
        elif rules.keep:
            self._log.unsaved[key] = output
        # An agent may hand back one object every time, and change it on the next call.
        return isolated(output)

    async def stub(self, node: str, stub: Agent, input: Any) -> Any:
        return self._version.apply(await self.call(node, stub, input))

    def _spend(self) -> None:
        if not self._rules.budget.take():
            self._log.out_of_budget = True
            raise AgentError("the budget of calls is spent")
        with self._lock:
            self._log.calls += 1
