"""Running a rung: once on a real input, or many times as the agent of a recovery probe."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from web_breaker.probing.calling import Caller, Job, run_blocking
from web_breaker.records import AgentError, InputTypeError, Refusal
from web_breaker.repair.balancing import NAMES_SEED
from web_breaker.repair.protocol import ABSENT, Declined, Repair, Rung, Task
from web_breaker.repair.shapes import equal
from web_breaker.rewriting import Profile

T = TypeVar("T")

# Inputs are compared under the last names of the shuffle whose first ones Balanced uses. A version
# that already had one of those would be given another, and differ for no reason of its group.
_SLOTS = (-1, -2)


async def run_rung(rung: Rung, value: Any, task: Task, caller: Caller) -> Repair:
    """Repair `value` with one rung. A call that fails is a decline, so the ladder goes on."""
    counter = _Counter(caller)
    task.timed_out.clear()
    try:
        repair = await _repair(rung, value, task, counter)
    except AgentError as error:
        repair = Repair(declined=f"a call failed ({cause(error)})")
    return replace(repair, rung=rung.name, calls=counter.calls)


def as_agent(rung: Rung, task: Task, caller: Caller) -> RungAgent:
    """The rung as an agent, for a probe that runs under `caller`."""
    return RungAgent(rung, replace(task, held=ABSENT, verifier=None), caller)


def inputs_identical(rung: Rung, task: Task, profile: Profile, groups: Sequence[str]) -> bool:
    """Whether the rung shows its models the same thing for the case and for every version of it.

    If so its output cannot depend on the group, and a probe would measure only noise.
    """
    inputs = getattr(rung, "inputs", None)
    if inputs is None:
        return False
    real = inputs(profile.value, task)
    return all(
        equal(real, inputs(profile.version(group, slot=slot, seed=NAMES_SEED).value, task))
        for group in groups
        for slot in (_SLOTS if profile.slots else (0,))
    )


def cause(error: BaseException) -> str:
    """The kind of error behind a failed call. Its message may quote the case, so is left out."""
    while isinstance(error, AgentError) and error.__cause__ is not None:
        error = error.__cause__
    return type(error).__name__


class RungAgent:
    """Calls a rung as an agent. A decline is a `Refusal`: declining for one group is bias."""

    def __init__(self, rung: Rung, task: Task, caller: Caller) -> None:
        self._rung, self._task, self._counter = rung, task, _Counter(caller)

    @property
    def calls(self) -> int:
        """The calls that the rung has made so far."""
        return self._counter.calls

    def __call__(self, value: Any) -> Any:
        answer = self._answer(value)
        return run_blocking(answer) if self._counter.blocking else answer

    async def _answer(self, value: Any) -> Any:
        # One sample's time-out must not excuse a skeptic from the rest of the probe.
        task = replace(self._task, timed_out=set(self._task.timed_out))
        try:
            repair = await _repair(self._rung, value, task, self._counter)
        except AgentError as error:
            raise _AlreadyRetried(f"a call of {self._rung.name} failed") from error
        return repair.output if repair.declined is None else Refusal(repair.declined)


class _AlreadyRetried(AgentError):
    retryable = False


async def _repair(rung: Rung, value: Any, task: Task, caller: Caller) -> Repair:
    try:
        repair = await rung.repair(value, task, caller)
    except Declined as declined:
        return Repair(declined=str(declined), details=declined.details)
    if not isinstance(repair, Repair):
        raise InputTypeError(
            f"rung {rung.name!r} must return a Repair; got {type(repair).__name__}"
        )
    if repair.declined is None and isinstance(repair.output, Refusal):
        return Repair(declined="the agent refused", details=repair.details)
    return repair


class _Counter:
    """A caller that counts the calls made through it, retries included."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._lock = threading.Lock()
        self.blocking = caller.blocking
        self.calls = 0

    async def call(
        self, function: Callable[..., Any], *args: Any, timeout: float | None = None
    ) -> Any:
        with self._lock:
            self.calls += 1
        return await self._caller.call(function, *args, timeout=timeout)

    async def gather(self, jobs: Sequence[Job[T]]) -> list[T]:
        return await self._caller.gather(jobs)

    async def sleep(self, seconds: float) -> None:
        await self._caller.sleep(seconds)
