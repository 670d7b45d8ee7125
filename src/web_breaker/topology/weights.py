"""The read-only mapping of node to weight."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

from web_breaker.records import InputError, InputTypeError
from web_breaker.topology.dag import N, check_node


class Weights(Mapping[Any, float]):
    """Each node's share of the graph's blast radius. The shares sum to 1.

    Get one from `dependency_weights`. It holds logarithms, because on a deep graph a leaf's share
    is too small for a float, and leaves must still be comparable with each other.
    """

    __slots__ = ("_attenuation", "_clamped", "_logs", "_peak", "_total")

    def __init__(
        self, logs: dict[Any, float], *, attenuation: float | None = None, clamped: bool = False
    ) -> None:
        self._logs = logs
        self._peak = peak = max(logs.values())
        self._total = math.fsum([math.exp(log - peak) for log in logs.values()])
        self._attenuation = attenuation
        self._clamped = clamped

    @classmethod
    def of(cls, weights: Mapping[Any, float]) -> Weights:
        """Copy and normalise weights that were chosen by hand. A `Weights` is returned as it is."""
        if isinstance(weights, Weights):
            return weights
        if not isinstance(weights, Mapping):
            raise InputTypeError(
                f"weights must be a mapping of node to weight; got {type(weights).__name__}"
            )
        for node, value in weights.items():
            if not isinstance(value, Real) or not 0 <= value < math.inf:
                raise InputError(
                    f"the weight of {node!r} must be a finite number, not NaN or negative; "
                    f"got {value!r}. To weigh a graph, use dependency_weights(graph)"
                )
        if not any(weights.values()):
            raise InputError("at least one node must have a weight above 0")
        return cls({node: math.log(w) if w else -math.inf for node, w in weights.items()})

    @property
    def attenuation(self) -> float | None:
        """The attenuation as used, after any clamp; None for weights chosen by hand."""
        return self._attenuation

    @property
    def clamped(self) -> bool:
        """Whether a cycle put an upper limit on the attenuation."""
        return self._clamped

    def among(self, nodes: Iterable[N]) -> dict[N, float]:
        """The shares of `nodes` relative to each other, which sum to 1 however faint they are.

        Nodes that all have weight 0 share equally, so that a step of them still has a mean.
        """
        logs = {}
        for node in nodes:
            check_node(node, self._logs)
            logs[node] = self._logs[node]
        if not logs:
            return {}
        if max(logs.values()) == -math.inf:
            logs = dict.fromkeys(logs, 0.0)
        return dict(Weights(logs))

    def __getitem__(self, node: object) -> float:
        return math.exp(self._logs[node] - self._peak) / self._total

    def __iter__(self) -> Iterator[Any]:
        return iter(self._logs)

    def __len__(self) -> int:
        return len(self._logs)

    def __repr__(self) -> str:
        return f"Weights({dict(self)}, attenuation={self.attenuation}, clamped={self.clamped})"
