"""The read-only mapping of node to weight."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from web_breaker.records import InputError, InputTypeError
from web_breaker.topology.dag import N, check_node


class Weights(Mapping[Any, float]):
    """Each node's share of the graph's blast radius. The shares sum to 1.

    Get one from `dependency_weights`. It holds logarithms, because on a deep graph a leaf's share
    is too small for a float, and leaves must still be comparable with each other.
    """

    __slots__ = ("_attenuation", "_clamped", "_logs", "_positions", "_shares")

    def __init__(
        self,
        positions: Mapping[Any, int],
        logs: NDArray[np.float64],
        *,
        attenuation: float | None = None,
        clamped: bool = False,
    ) -> None:
        self._positions = positions
        self._logs = logs
        relative = np.exp(logs - logs.max())
        self._shares = relative / math.fsum(relative.tolist())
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
        logs = [math.log(weight) if weight else -math.inf for weight in weights.values()]
        return cls({node: position for position, node in enumerate(weights)}, np.array(logs))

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
            check_node(node, self._positions)
            logs[node] = float(self._logs[self._positions[node]])
        peak = max(logs.values(), default=0.0)
        relative = {n: 1.0 if log == peak else math.exp(log - peak) for n, log in logs.items()}
        total = math.fsum(relative.values())
        return {node: value / total for node, value in relative.items()}

    def __getitem__(self, node: object) -> float:
        return float(self._shares[self._positions[node]])

    def __iter__(self) -> Iterator[Any]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def __repr__(self) -> str:
        return f"Weights({dict(self)}, attenuation={self.attenuation}, clamped={self.clamped})"
