"""The gate: stage each watched output of a superstep, then decide about them together.

It knows no framework. A protected pipeline and the LangGraph integration both drive it.
"""

from __future__ import annotations

import functools
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from web_breaker.breaker import Event, State, advance
from web_breaker.guarding.deciding import Superstep
from web_breaker.guarding.drafts import Draft, failure_note, logger
from web_breaker.guarding.layouts import Layout
from web_breaker.guarding.screening import Screening
from web_breaker.guarding.states import BiasState, parse_answers, seed_of
from web_breaker.guarding.stations import Station
from web_breaker.guarding.verifying import verify
from web_breaker.probing import Agent, Caller, Choice, isolated
from web_breaker.records import InputError
from web_breaker.storage import Action, Decision, Reason, plain


class Gate:
    """A guard bound to one topology. Get one from `Guard.gate`; any number of runs can share it."""

    def __init__(self, station: Station, layout: Layout) -> None:
        self._station, self._layout = station, layout

    def start(self, request: object = None) -> BiasState:
        """Begin a run. When enforcing, a trail that has stopped taking records stops it here."""
        station = self._station
        if station.settings.enforce:
            station.recorder.catch_up()
        run = secrets.token_hex(8)
        seed = seed_of(station.settings.seed, station.next_run())
        return BiasState(request=run if request is None else str(request), run=run, seed=seed)

    async def stage(
        self,
        state: BiasState,
        node: str,
        input: Any,
        agent: Agent,
        caller: Caller,
        *,
        real: Callable[[], Awaitable[Any]] | None = None,
        key: str | None = None,
    ) -> Draft:
        """Make the real call, with tier 1 beside it. What the real call raises passes through.

        `real` makes that call in place of `agent`, and `key` tells apart a node's firings in one
        superstep.
        """
        if node not in self._layout.watches:
            raise InputError(f"node {node!r} is not watched by this gate")
        station, key, copy = self._station, node if key is None else key, isolated(input)

        async def call() -> Any:
            # A change that a node made to its input would outlive the rejection of its output.
            return await caller.call(agent, isolated(input) if station.settings.enforce else input)

        screenings = [
            Screening(station, watch, f"{state.seed}/{state.step}/{key}/{index}", caller)
            for index, watch in enumerate(self._layout.watches[node])
        ]
        draws = [
            functools.partial(screening.draw, agent, copy)
            for screening in screenings
            if await screening.open(alert=not state.calm)
        ]
        jobs: list[Any] = [real or call, *draws]
        output, *_ = await caller.gather(jobs)
        checks = tuple([await screening.close(copy, output) for screening in screenings])
        choice = self._choice(node, output) if node in self._layout.routers else None
        draft = Draft(key=key, node=node, input=copy, output=output, checks=checks, route=choice)
        return draft if station.settings.verifier is None else await self._verified(draft, caller)

    async def decide(
        self, state: BiasState, drafts: Sequence[Draft], agents: Mapping[str, Agent], caller: Caller
    ) -> BiasState:
        """One joint decision about a superstep: probe, update B_net once, repair and record.

        If the state that comes back has an `unverified_output`, the run must wait for `resolve`.
        """
        if state.held:
            raise InputError("this run holds an output for a human: resolve it first")
        if len({draft.key for draft in drafts}) < len(drafts):
            raise InputError("each draft of a superstep needs a key of its own")
        if not drafts:
            return state.cleared()
        return await Superstep(self._station, self._layout, state, agents, caller).decide(drafts)

    def resolve(self, state: BiasState, answer: Any) -> BiasState:
        """Release what a human approved, or gave instead. An unclear answer changes nothing."""
        answers = parse_answers(answer, state)
        self._station.recorder.publish([self._answered(state, k, *a) for k, a in answers.items()])
        breakers = dict(state.breakers)
        for circuit, breaker in state.breakers.items():
            if breaker.state is State.INTERVENTION:
                thresholds = self._station.settings.thresholds[circuit[1]]
                breakers[circuit], _ = advance(breaker, Event.ANSWERED, thresholds)
        released = {**state.released, **{key: value for key, (_, value) in answers.items()}}
        return replace(state, breakers=breakers, released=released, unverified_output={}, held={})

    def _answered(self, state: BiasState, key: str, approved: bool, value: Any) -> Decision:
        node, weights = state.held[key].node, self._layout.weights
        disclosed = self._station.recorder.disclose(None, state.unverified_output.get(key), value)
        disclosed["input_hash"] = None  # The held record of this run and step has it.
        return Decision(
            time=time.time(),
            request=state.request,
            run=state.run,
            step=state.step - 1,
            node=node,
            action=Action.PROMOTED if approved else Action.REPLACED,
            reason=Reason.APPROVED if approved else Reason.OVERRIDDEN,
            state=State.RECOVERY,
            weight=weights.get(node, 0.0),
            clamped=weights.clamped,
            **disclosed,
        )

    def _choice(self, node: str, output: Any) -> str | None:
        readout = next(iter(self._layout.watches[node][0].readouts.values()))
        try:
            answer = readout.select(output)
            if isinstance(readout, Choice) and not isinstance(answer, list | tuple):
                return str(readout.encode(answer).argmax())
            return str(plain(answer))
        except Exception:  # Tier 1 reports an output that cannot be read, under the user's policy.
            logger.debug("a router's choice could not be read", exc_info=True)
            return None

    async def _verified(self, draft: Draft, caller: Caller) -> Draft:
        try:
            verdict = await verify(self._station, draft.input, draft.output, caller)
        except Exception as error:
            return replace(draft, unverified=failure_note("the verifier", error))
        self._station.history.record(draft.node, verdict)
        return replace(draft, wrong=verdict is False)
