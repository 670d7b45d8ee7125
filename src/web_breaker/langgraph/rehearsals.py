"""A protected graph under audit: its guard acts as in production, on a private ledger."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection
from typing import Any

from langchain_core.runnables import RunnableConfig

from web_breaker.guarding.rehearsing import ESCALATED, counted_call
from web_breaker.langgraph.calls import Callee
from web_breaker.langgraph.gating import CannotPauseError, Site, Wrapped
from web_breaker.langgraph.protection import ProtectedGraph
from web_breaker.langgraph.updates import open_sends, same
from web_breaker.langgraph.wiring import Builder, Place, read_wiring
from web_breaker.pipeline import Trial
from web_breaker.probing import Agent


def rehearsed_sites(builder: Builder, stubs: Collection[str]) -> dict[str | Place, Site]:
    """The guard's sites by the node or router that each watches. Empty for a plain graph."""
    if not isinstance(builder, ProtectedGraph):
        return {}
    wiring = read_wiring(builder, builder.watch)
    sites = builder.sites(wiring, builder.guard.rehearsal())
    places: dict[str | Place, str] = {n: n for n in sites if n in builder.nodes and n not in stubs}
    places.update(wiring.routers.items())
    return {at: dataclasses.replace(sites[n], saves_state=False) for at, n in places.items()}


async def guarded_call(
    site: Site, input: Any, trial: Trial, agent_for: Callable[[bool], Agent]
) -> Any:
    """The released output. `agent_for(real)` gives the agent of the real call, or of a probe.

    The guard's calls go through the trial too, so that the audit's budget covers them.
    """

    async def counted(value: Any, config: RunnableConfig, *, blocking: bool) -> Any:
        if same(value, input):
            return await trial.call(site.name, agent_for(True), value)
        return await counted_call(trial, site.name, agent_for(False), value)

    callee = Callee(site.name, Wrapped(site.name, counted))
    try:
        return open_sends(await site.check(callee, input, {}, blocking=trial.caller.blocking))
    except CannotPauseError:
        return ESCALATED
