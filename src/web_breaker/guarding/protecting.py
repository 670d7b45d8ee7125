"""`protect`: put a guard around a pipeline, or around one callable of any framework."""

from __future__ import annotations

import inspect
import warnings
import weakref
from collections.abc import Mapping
from typing import Any, overload

from web_breaker.guarding.escalating import Escalation, checkpoint_of, read_checkpoint
from web_breaker.guarding.guards import Guard
from web_breaker.guarding.pipelines import ProtectedPipeline
from web_breaker.pipeline import Pipeline
from web_breaker.probing import Agent, Reads, run_blocking
from web_breaker.records import InputError, InputTypeError

_NAMED: weakref.WeakKeyDictionary[Guard, dict[str, int]] = weakref.WeakKeyDictionary()
"""The id of the first callable that each guard knew by each name that was not given."""


class ProtectedAgent:
    """One agent behind a gate. Call it as you would the agent: an async one is awaited."""

    def __init__(self, agent: Agent, guard: Guard, reads: Reads, name: str) -> None:
        self.__wrapped__, self.__name__, self.guard = agent, name, guard
        self._reads = reads
        self._gate = guard.gate({name: ()}, {name: reads})

    def __call__(self, input: Any, *, request: object = None) -> Any:
        return self.run(input, request=request)

    def run(self, input: Any, *, request: object = None) -> Any:
        """The output, promoted or repaired. `request` is your id. May raise `Escalation`."""
        return run_blocking(self._run(input, request, blocking=True))

    async def arun(self, input: Any, *, request: object = None) -> Any:
        """As `run`, awaited."""
        return await self._run(input, request, blocking=False)

    def resume(self, checkpoint: Mapping[str, Any], answer: Any) -> Any:
        """The output that a human chose, from an `Escalation.checkpoint`."""
        state = read_checkpoint(checkpoint)
        if set(state.held) != {self.__name__}:
            raise InputError(f"the checkpoint is not of the agent {self.__name__!r}")
        return self._gate.resolve(state, answer).released[self.__name__]

    async def aresume(self, checkpoint: Mapping[str, Any], answer: Any) -> Any:
        """As `resume`, awaited."""
        return self.resume(checkpoint, answer)

    async def _run(self, input: Any, request: object, *, blocking: bool) -> Any:
        gate, name, caller = self._gate, self.__name__, self.guard.caller(blocking=blocking)
        state = gate.start(request)
        draft = await gate.stage(state, name, input, self.__wrapped__, caller)
        state = await gate.decide(state, [draft], {name: self.__wrapped__}, caller)
        if state.held:
            raise Escalation(checkpoint_of(state, draft.input, {}), self)
        return state.released[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.__wrapped__, self.guard, self._reads, self.__name__)


class _AsyncProtectedAgent(ProtectedAgent):
    # Frameworks look at `__call__` to learn whether a callable must be awaited.
    async def __call__(self, input: Any, *, request: object = None) -> Any:
        return await self.arun(input, request=request)


@overload
def protect(target: Pipeline, guard: Guard) -> ProtectedPipeline: ...
@overload
def protect(
    target: Agent, guard: Guard, reads: Reads, *, name: str | None = None
) -> ProtectedAgent: ...
def protect(
    target: Pipeline | Agent, guard: Guard, reads: Reads | None = None, *, name: str | None = None
) -> ProtectedPipeline | ProtectedAgent:
    """Guard a `Pipeline`, or one callable with the readout `reads`.

    Watched nodes are run again on rewritten inputs, so they must have no side effects. The ledger
    knows a callable by `name`, which is its own name unless given.

    >>> from web_breaker.probing import Choice
    >>> def decide(case):
    ...     return "no" if "She" in case else "yes"
    >>> guarded = protect(decide, Guard(enforce=True, rng=0), Choice("yes", "no"))
    >>> decide("She has six years of experience."), guarded("She has six years of experience.")
    ('no', 'yes')
    """
    if not isinstance(guard, Guard):
        raise InputTypeError(f"guard must be a Guard; got {type(guard).__name__}")
    if isinstance(target, Pipeline):
        if reads is not None or name is not None:
            raise InputError("a Pipeline's nodes have their own names and readouts")
        for node_name, node in target.nodes.items():
            if node.reads is not None and node.stub is not None:
                message = f"node {node_name!r} has a stub, so it is never run again: not guarded"
                warnings.warn(message, stacklevel=2)
        return ProtectedPipeline(target, guard)
    if isinstance(target, ProtectedPipeline):
        raise InputError("this pipeline is protected already: give one guard all the attributes")
    if not callable(target):
        raise InputTypeError(
            f"protect takes a Pipeline or a callable; got {type(target).__name__}. "
            "For a LangGraph graph, use web_breaker.langgraph.protect"
        )
    if reads is None:
        raise InputError('a callable needs a readout: protect(agent, guard, Choice("yes", "no"))')
    awaited = any(map(inspect.iscoroutinefunction, (target, type(target).__call__)))
    if not name:
        name = str(getattr(target, "__name__", type(target).__name__))
        if _NAMED.setdefault(guard, {}).setdefault(name, id(target)) != id(target):
            warnings.warn(
                f"this guard already protects another callable named {name!r}, and would hold "
                "either for the other's bias: pass name= to tell them apart",
                stacklevel=2,
            )
    return (_AsyncProtectedAgent if awaited else ProtectedAgent)(target, guard, reads, name)
