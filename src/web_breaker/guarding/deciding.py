"""One superstep at the gate: tier 2, the breakers, the ladder and the records, in that order."""

from __future__ import annotations

import functools
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from web_breaker.breaker import Breaker, Command, Event, State, advance
from web_breaker.guarding.drafts import Check, Draft, logger
from web_breaker.guarding.examining import examine, reservation
from web_breaker.guarding.judging import Ruling, judge
from web_breaker.guarding.layouts import Layout
from web_breaker.guarding.recovering import Attempt, Recovery
from web_breaker.guarding.routing import Routing
from web_breaker.guarding.states import BiasState, Circuit, Hold, seed_of
from web_breaker.guarding.stations import Station
from web_breaker.pipeline import source_of
from web_breaker.probing import Agent, Caller, Text, read
from web_breaker.probing.calling import Job
from web_breaker.storage import Action, Decision, Reason

_POLL = 0.01


class Superstep:
    """The decision about one batch of drafts."""

    def __init__(
        self,
        station: Station,
        layout: Layout,
        state: BiasState,
        agents: Mapping[str, Agent],
        caller: Caller,
    ) -> None:
        self._station, self._layout, self._state = station, layout, state
        self._agents, self._caller, self._settings = agents, caller, station.settings
        self._probes = dict(state.probes)
        self._routings: dict[str, Routing] = {}
        self._breakers: dict[Circuit, Breaker] = {}
        self._rulings: dict[str, list[Ruling]] = {}
        self._attempts: dict[str, Attempt] = {}

    async def decide(self, drafts: Sequence[Draft]) -> BiasState:
        station = self._station
        if any(check.flagged for draft in drafts for check in draft.checks):
            drafts = await self._examined(drafts)
        for draft in drafts:
            if draft.route is not None:
                self._routings[draft.key] = station.route(draft.node, draft.route)
        collapsed = [key for key, routing in self._routings.items() if routing.collapsed]
        networks, self._breakers, self._rulings = judge(
            self._state, drafts, collapsed, self._layout.weights, self._settings
        )
        held = [draft for draft in drafts if any(r.held for r in self._rulings[draft.key])]
        if held:
            attempts = await self._caller.gather([functools.partial(self._climb, d) for d in held])
            self._attempts = {d.key: attempt for d, attempt in zip(held, attempts, strict=True)}
        decisions = [await self._record(draft) for draft in drafts]
        station.recorder.publish(decisions)
        return replace(
            self._state,
            step=self._state.step + 1,
            networks=networks,
            breakers=self._settled() if held else self._breakers,
            probes=self._probes,
            **self._outputs(drafts, decisions),
        )

    async def _examined(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Probe what tier 1 flagged, the most central nodes first, while the budget lasts."""
        budget, ranks = self._station.budget, self._layout.ranks
        checks = {(d.key, index): check for d in drafts for index, check in enumerate(d.checks)}
        flagged = {place: check for place, check in checks.items() if check.flagged}
        checks |= {place: replace(c, reason=Reason.OVER_BUDGET) for place, c in flagged.items()}
        wanted = [place for place, check in flagged.items() if check.watch.key.node in ranks]
        wanted.sort(key=lambda place: (ranks[flagged[place].watch.key.node], place))
        while wanted:
            granted = [
                p for p in wanted if budget.reserve(flagged[p].watch.key, reservation(flagged[p]))
            ]
            wanted = [place for place in wanted if place not in granted]
            if granted:
                probes = [self._probe(place, flagged[place]) for place in granted]
                checks.update(zip(granted, await self._caller.gather(probes), strict=True))
            # Requests that arrive together must not all slip past while the first is probed.
            elif wanted := [p for p in wanted if budget.worth_waiting(flagged[p].watch.key)]:
                await self._caller.sleep(_POLL)
        for check in checks.values():
            if check.reason is Reason.OVER_BUDGET:
                check.watch.habits.presume(check.distances)
        return [
            replace(d, checks=tuple(checks[d.key, index] for index in range(len(d.checks))))
            for d in drafts
        ]

    def _probe(self, place: tuple[str, int], check: Check) -> Job[Check]:
        state, key = self._state, check.watch.key
        name = f"{key.attribute}/{key.node}"
        self._probes[name] = count = self._probes.get(name, 0) + 1
        return functools.partial(
            examine,
            self._station,
            check,
            self._agents[key.node],
            # These shares sum to 1, however often a loop comes back to the node.
            alpha=check.watch.alpha / (count * (count + 1)),
            seed=seed_of(state.seed, state.step, *place),
            caller=self._caller,
        )

    async def _climb(self, draft: Draft) -> Attempt:
        """Go up the ladder for as long as the breaker says to repair."""
        rulings = self._rulings[draft.key]
        circuit = next(ruling.circuit for ruling in rulings if ruling.held)
        thresholds = self._settings.thresholds[circuit[1]]
        recovery = Recovery(self._station, draft, rulings, self._caller)
        seed = seed_of(self._state.seed, self._state.step, draft.key, "repair")
        rungs, attempt = iter(recovery.rungs()), Attempt()
        breaker, command = self._breakers[circuit], Command.REPAIR
        while command is Command.REPAIR:
            event = Event.EXHAUSTED
            if (rung := next(rungs, None)) is not None:
                attempt = await recovery.attempt(rung, self._agents[draft.node], seed)
                event = Event.FAILED if attempt.rung is None else Event.PASSED
            breaker, command = advance(breaker, event, thresholds)
        return attempt

    def _settled(self) -> dict[Circuit, Breaker]:
        """The breakers after the ladder. One stays in Intervention while a human is awaited."""
        waiting = {
            ruling.circuit
            for key, attempt in self._attempts.items()
            for ruling in self._rulings[key]
            if ruling.held and attempt.rung is None
        }
        breakers = dict(self._breakers)
        for circuit, breaker in self._breakers.items():
            if breaker.state is not State.INTERVENTION:
                continue
            # A shadow run goes on as if a human had approved.
            escalated = Event.EXHAUSTED if self._settings.enforce else Event.ANSWERED
            event = escalated if circuit in waiting else Event.PASSED
            breakers[circuit], _ = advance(breaker, event, self._settings.thresholds[circuit[1]])
        return breakers

    def _outputs(self, drafts: Sequence[Draft], decisions: Sequence[Decision]) -> dict[str, Any]:
        actions, released, waiting, held = {}, {}, {}, {}
        for draft, decision in zip(drafts, decisions, strict=True):
            key = draft.key
            actions[key] = decision.action if self._settings.enforce else Action.PROMOTED
            if actions[key] is Action.ESCALATED:
                waiting[key] = draft.output
                held[key] = Hold(draft.node, decision.reason, decision.notes)
            else:
                replaced = actions[key] is Action.REPLACED
                released[key] = self._attempts[key].output if replaced else draft.output
        return {
            "actions": actions,
            "released": released,
            "unverified_output": waiting,
            "held": held,
        }

    async def _record(self, draft: Draft) -> Decision:
        state, weights = self._state, self._layout.weights
        lead, attempt = self._rulings[draft.key][0], self._attempts.get(draft.key)
        before = after = next((c.level for c in draft.checks if c.level is not None), None)
        action, released = Action.PROMOTED, draft.output
        if attempt is not None:
            replaced = attempt.rung is not None
            action, released = Action.REPLACED if replaced else Action.ESCALATED, attempt.output
            before = await self._level(draft, draft.output) if before is None else before
            after = await self._level(draft, released) if replaced else None
        attempt = attempt or Attempt()
        notes = [note for check in draft.checks for note in check.notes]
        routing = self._routings.get(draft.key)
        return Decision(
            time=time.time(),
            request=state.request,
            run=state.run,
            step=state.step,
            node=draft.node,
            action=action,
            reason=lead.reason,
            state=self._breakers[lead.circuit].state,
            enforced=self._settings.enforce,
            attribute=lead.circuit[0],
            mode=lead.circuit[1],
            score=lead.score,
            magnitude=lead.seen.own,
            fast=lead.seen.fast,
            slow=lead.seen.slow,
            weight=weights[draft.node],
            clamped=weights.clamped,
            routing_entropy=None if routing is None else routing.entropy,
            evidence=max(check.evidence for check in draft.checks),
            calls=attempt.calls + sum(check.calls for check in draft.checks),
            repair=attempt.rung,
            level_before=before,
            level_after=after,
            notes=tuple(dict.fromkeys(filter(None, [*notes, draft.unverified, *attempt.notes]))),
            source=source_of(self._agents[draft.node]),
            **self._station.recorder.disclose(draft.input, draft.output, released),
        )

    async def _level(self, draft: Draft, output: Any) -> float | None:
        for readout in draft.checks[0].watch.readouts.values():
            if not isinstance(readout, Text):
                try:
                    return readout.level(await read(readout, output, self._caller))
                except Exception:  # Only the record wants it, so the decision stands without.
                    logger.debug("an output's level could not be read", exc_info=True)
                    return None
        return None
