"""What a guard works out once for a topology: weights, the split of α, and the order of probes."""

from __future__ import annotations

import math
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from web_breaker.guarding.options import Sampling
from web_breaker.guarding.stations import Station
from web_breaker.guarding.watches import Watch
from web_breaker.probing import Reads, named_readouts
from web_breaker.records import InputError
from web_breaker.storage import PageKey
from web_breaker.topology import Weights, dependency_weights


@dataclass(frozen=True)
class Layout:
    """The watched nodes of one graph."""

    weights: Weights
    watches: Mapping[str, tuple[Watch, ...]]
    """For each watched node, a watch for each attribute in the guard's order."""
    ranks: Mapping[str, int]
    """The nodes that tier 2 may probe, and their order when the budget is short."""
    routers: frozenset[str]


def lay_out(
    station: Station,
    edges: Mapping[str, Sequence[str]],
    reads: Mapping[str, Reads],
    routers: Collection[str],
) -> Layout:
    """Check a topology, and split the false-trip budget: in two, then over nodes and attributes."""
    settings = station.settings
    weights = _weigh(edges, settings.sampling)
    if not reads:
        raise InputError("no node is watched, so there is nothing to guard: give one a readout")
    for node in reads:
        if node not in weights:
            raise InputError(f"the watched node {node!r} is not in the graph")
    for node in routers:
        if node not in reads:
            raise InputError(f"the router {node!r} is not watched")
    # A guard may serve other graphs too, so a name that this one lacks is no error.
    unknown = {*settings.exempt, *settings.versions, *settings.routers}.difference(weights)
    if unknown and len(weights) > 1:
        names = ", ".join(sorted(map(repr, unknown)))
        warnings.warn(f"the guard's options name {names}, which this graph lacks", stacklevel=5)
    exempt = {node: settings.exempt.get(node, frozenset()) for node in reads}
    tests = sum(len(settings.attributes) - len(names) for names in exempt.values())
    watches: dict[str, tuple[Watch, ...]] = {}
    for node, given in reads.items():
        readouts = named_readouts(given)
        for attribute in settings.attributes:
            key = PageKey(node, settings.versions.get(node, ""), attribute.name)
            watch = Watch(
                key=key,
                attribute=attribute,
                readouts=readouts,
                exempt=attribute.name in exempt[node],
                alpha=settings.false_trips / 2 / max(tests, 1) / len(readouts),
                habits=station.habits(key),
            )
            watches[node] = (*watches.get(node, ()), watch)
    central = sorted(reads, key=lambda node: -weights[node])
    central = central[: math.ceil(round(settings.sampling.top * len(central), 9))]
    ranks = {node: rank for rank, node in enumerate(central)}
    return Layout(weights, watches, ranks, settings.routers.union(routers))


def _weigh(edges: Mapping[str, Sequence[str]], sampling: Sampling) -> Weights:
    if sampling.centrality == "uniform":
        nodes = {node: () for parent, children in edges.items() for node in (parent, *children)}
        return dependency_weights(nodes, prior=sampling.prior)
    return dependency_weights(edges, method=sampling.centrality, prior=sampling.prior)
