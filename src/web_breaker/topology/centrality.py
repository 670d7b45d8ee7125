"""Blast radius: Katz centrality on the transposed adjacency, and the weights made from it.

Weights depend on the topology and on the user's prior, and on nothing that the detector finds: a
node whose weight rose when it was flagged would be flagged for ever. Every sum is exact (`fsum`),
so the order in which a graph lists its nodes and edges does not change a bit of the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from numbers import Real
from typing import Any, Literal

import numpy as np

from web_breaker.checks import check_rate
from web_breaker.records import InputError, InputTypeError
from web_breaker.topology.dag import Children, GraphLike, N, check_node, children_of, components
from web_breaker.topology.weights import Weights

# Katz diverges at an attenuation of 1/λ_max. At half of that, each lap of a cycle counts half.
_CLAMP = 0.5
_DENSE_NODES = 300
_POWER_STEPS = 2000


@dataclass(frozen=True)
class _Centrality:
    values: dict[Any, float]
    logarithmic: bool
    attenuation: float
    clamped: bool = False

    def logs(self) -> dict[Any, float]:
        if self.logarithmic:
            return dict(self.values)
        return dict(zip(self.values, map(math.log, self.values.values()), strict=True))


def katz_weight(graph: GraphLike[N], node: N, *, attenuation: float = 0.5) -> float:
    """What `node` can reach: k(v) = 1 + attenuation · Σ k(child), before normalising.

    With a cycle, the attenuation is clamped as in `dependency_weights`. A value beyond the range
    of a float is `inf`; `dependency_weights` stays finite on such a graph.

    >>> [katz_weight({"A": ["B"], "B": ["C"]}, node) for node in "ABC"]
    [1.75, 1.5, 1.0]
    """
    children = children_of(graph)
    check_node(node, children)
    katz = _katz(frozenset(children.items()), _check_attenuation(attenuation))
    try:
        return math.exp(katz.values[node]) if katz.logarithmic else katz.values[node]
    except OverflowError:
        return math.inf


def dependency_weights(
    graph: GraphLike[N],
    *,
    attenuation: float = 0.5,
    method: Literal["katz", "out_degree"] = "katz",
    prior: Mapping[N, float] | None = None,
) -> Weights:
    """Weigh each node by its blast radius: w(v) ∝ k(v) · prior(v), summing to 1.

    `method="out_degree"` takes k(v) = 1 + the number of children in place of Katz. `prior` maps a
    node to the probability that it is biased, and is 1 where absent. With a cycle, Katz uses
    min(attenuation, 0.5 / λ_max), and the result's `clamped` is true.

    >>> weights = dependency_weights({"A": ["B"], "B": ["C"]})
    >>> [round(weights[node], 3) for node in "ABC"]
    [0.412, 0.353, 0.235]
    """
    attenuation = _check_attenuation(attenuation)
    children = children_of(graph)
    if not children:
        raise InputError("the graph has no nodes")
    if method == "katz":
        centrality = _katz(frozenset(children.items()), attenuation)
    elif method == "out_degree":
        degrees = {node: 1.0 + len(found) for node, found in children.items()}
        centrality = _Centrality(degrees, False, attenuation)
    else:
        raise InputError(f"unknown method {method!r}; use 'katz' or 'out_degree'")
    unordered = centrality.logs()
    logs = {node: unordered[node] for node in children}
    if prior is not None:
        logs = _with_prior(logs, prior)
    return Weights(logs, attenuation=centrality.attenuation, clamped=centrality.clamped)


def _check_attenuation(value: object) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < math.inf:
        return float(value)
    raise InputError(f"attenuation must be a finite number above 0; got {value!r}")


def _with_prior(logs: dict[N, float], prior: Mapping[N, float]) -> dict[N, float]:
    if callable(prior) or not isinstance(prior, Mapping):
        raise InputTypeError(
            "prior must be a plain mapping of node to probability, never a callable, which could "
            f"feed findings back into the weights; got {type(prior).__name__}"
        )
    shifted = dict(logs)
    for node, value in prior.items():
        check_node(node, logs, where=" in the prior")
        probability = check_rate(f"the prior probability of {node!r}", value, zero=True)
        shifted[node] += math.log(probability) if probability else -math.inf
    if max(shifted.values()) == -math.inf:
        raise InputError("the prior is 0 for every node, so the weights cannot sum to 1")
    return shifted


@lru_cache(maxsize=16)
def _katz(topology: frozenset[tuple[Any, frozenset[Any]]], attenuation: float) -> _Centrality:
    children = dict(topology)
    order = components(children)
    radius = max(_spectral_radius(children, members) for members in order)
    if radius:
        attenuation = min(attenuation, _CLAMP / radius)
    try:
        values = _sweep(children, order, partial(_katz_step, attenuation))
        if max(values.values()) < math.inf:
            return _Centrality(values, False, attenuation, radius > 0)
    except OverflowError:
        pass
    values = _sweep(children, order, partial(_log_katz_step, math.log(attenuation)))
    return _Centrality(values, True, attenuation, radius > 0)


def _katz_step(attenuation: float, below: Iterable[float]) -> float:
    return 1.0 + attenuation * math.fsum(below)


def _log_katz_step(log_attenuation: float, below: Iterable[float]) -> float:
    terms = [0.0, *(log_attenuation + log for log in below)]
    peak = max(terms)
    return peak + math.log(math.fsum(math.exp(term - peak) for term in terms))


def _sweep(
    children: Children[N], order: Iterable[set[N]], step: Callable[[Iterable[float]], float]
) -> dict[N, float]:
    """Solve k(v) = step(k of the children), one component at a time from the leaves up."""
    values: dict[N, float] = {}
    for members in order:
        values.update(dict.fromkeys(members, 0.0))
        # Values only rise and the clamp bounds them, so this reaches a fixed point.
        while rising := {
            node: value
            for node in members
            if (value := step(map(values.__getitem__, children[node]))) > values[node]
        }:
            values.update(rising)
    return values


def _spectral_radius(children: Children[N], members: set[N]) -> float:
    """λ_max of one strongly connected component; for a large one, a bound from above."""
    if len(members) == 1:
        (node,) = members
        return float(node in children[node])
    index = {node: position for position, node in enumerate(members)}
    rows, columns = np.array(
        [(index[node], index[child]) for node in members for child in children[node] & members]
    ).T
    if len(members) <= _DENSE_NODES:
        adjacency = np.zeros((len(members), len(members)))
        adjacency[rows, columns] = 1.0
        radius = np.abs(np.linalg.eigvals(adjacency)).max()
    else:
        # max(Ax / x) is at least λ_max for every positive x, so stopping early errs on the safe
        # side. Iterating A + I in place of A keeps a periodic graph from oscillating.
        vector = np.ones(len(members))
        for _ in range(_POWER_STEPS):
            product = np.bincount(rows, vector[columns])
            ratios = product / vector
            radius = ratios.max()
            if radius - ratios.min() < 1e-13:
                break
            vector = np.maximum((vector + product) / (vector + product).max(), 1e-300)
    # Rounding drops the solver's last digits, which depend on the order of the nodes.
    return round(float(radius), 10)
