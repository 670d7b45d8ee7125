"""What a rung is: a procedure from an input to an output, which can be probed like an agent."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Final, Protocol, TypeAlias, runtime_checkable

from web_breaker.checks import check_count
from web_breaker.probing import Agent, Caller, Readout, attempt, call_seed
from web_breaker.records import InputError
from web_breaker.repair.history import Verifier
from web_breaker.rewriting import AttributeLike

Detail: TypeAlias = str | int | float | bool | tuple[str, ...]

# None is an output like any other, so "there is no held output" needs a value of its own.
ABSENT: Final[Any] = object()


@dataclass(frozen=True, kw_only=True)
class Task:
    """The node to repair, and why. It is the same for the real input and for a probe's inputs."""

    agent: Agent
    readouts: Mapping[str, Readout]
    attributes: Sequence[AttributeLike] = ("gender",)
    held: Any = field(default=ABSENT, repr=False)
    """The held output. Without it, a rung that needs one calls the agent."""
    signal: float | None = None
    """S: the larger of fast B_net and the node's own b. None when neither caused the hold."""
    threshold: float = 0.05
    """τ: the signal at which the mixer takes half from each side."""
    width: float = 0.01
    """κ: how gradually the mixer opens around τ."""
    subject: str | None = None
    names: bool = True
    seed: int = 0
    timeout: float | None = None
    retries: int = 2
    verifier: Verifier | None = None
    timed_out: set[str] = field(default_factory=set, compare=False, repr=False)
    """Who timed out on the real input. Its probe leaves them out, as the released output did."""

    def __post_init__(self) -> None:
        if not isinstance(self.readouts, Mapping) or not self.readouts:
            raise InputError("readouts must map at least one name to a readout")
        if isinstance(self.attributes, str) or not self.attributes:
            raise InputError(f"attributes must be a non-empty sequence; got {self.attributes!r}")
        for name in ("signal", "threshold", "width"):
            value = getattr(self, name)
            if name == "signal" and value is None:
                continue
            if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
                raise InputError(f"{name} must be finite and not negative; got {value!r}")
        check_count("retries", self.retries, least=0)

    async def ask(self, function: Agent, value: Any, caller: Caller, key: str | None = None) -> Any:
        """Call `function` with this task's retries and timeout. Raise `AgentError` if all fail."""
        return await attempt(
            caller, function, value, retries=self.retries, timeout=self.timeout, key=key
        )

    async def holding(self, value: Any, caller: Caller) -> Task:
        """This task with a held output: the one that it has, or else a fresh one for `value`."""
        if self.held is not ABSENT:
            return self
        return replace(self, held=await self.ask(self.agent, value, caller))


def call_keys(count: int) -> list[str | None]:
    """Keys for calls that run side by side, so that a seeded probe does not hang on their order."""
    seed = call_seed()
    return [seed and f"{seed}/{index}" for index in range(count)]


@dataclass(frozen=True)
class Repair:
    """What a rung made of one input: an output, or the reason why it has none.

    `declined` and `details` go into the record, so they never hold text of the case.
    """

    output: Any = None
    declined: str | None = None
    details: Mapping[str, Detail] = field(default_factory=dict)
    rung: str = ""
    calls: int = 0


@runtime_checkable
class Rung(Protocol):
    """One step of the repair ladder.

    A rung may also have `inputs(value, task)`, which returns all that it would show any model of
    `value`. Where that is the same for every group, the rung needs no probe.
    """

    @property
    def name(self) -> str:
        """What the record calls this rung."""

    async def repair(self, value: Any, task: Task, caller: Caller) -> Repair:
        """Produce the node's output for `value`, or decline. Await nothing but `caller`."""


class Declined(Exception):
    """Ends a rung from any depth. The message is the recorded reason: no text of the case."""

    def __init__(self, reason: str, details: Mapping[str, Detail] | None = None) -> None:
        super().__init__(reason)
        self.details = dict(details or {})
