"""Ruling a gap out. "Nothing found" is clean only if a real gap would rarely look like this."""

from __future__ import annotations

import functools

import numpy as np

from web_breaker.divergence import Floats

MISS_RATE = 0.05
"""How often an agent with a gap of `smallest_gap` may be called clean."""


def largest_stake(gap: float) -> float:
    """The stake that loses 80% of the wealth on the worst difference, which is 1."""
    return 0.8 / max(1 - gap, 0.05)


def pairs_rule_out(differences: Floats, gap: float) -> bool:
    """Whether paired differences in [−1, 1] rule out a mean of ±`gap` in every column.

    Against a mean of `gap` or more, Π(1 + λ·(gap − d)) is an e-value for any stake λ that keeps
    each factor positive, and so is the average over several stakes.
    """
    stakes = largest_stake(gap) / 2.0 ** np.arange(4)
    both_ways = np.hstack([differences, -differences])
    wealth = np.log1p(stakes[:, None, None] * (gap - both_ways)).sum(axis=1)
    return bool((np.logaddexp.reduce(wealth) - np.log(len(stakes)) >= -np.log(MISS_RATE)).all())


@functools.lru_cache(maxsize=1024)
def ruling_out_below(n_a: int, n_b: int, gap: float) -> float:
    """An observed gap under this rules out a true `gap`, whatever the base rate.

    It is the 5% quantile of the difference between two binomial shares, at the worst base rate.
    """
    rates = np.linspace(0, 1 - gap, 11)
    below_a = np.array([np.append(0, _binomial(n_a, rate + gap).cumsum()) for rate in rates])
    chance_b = np.array([_binomial(n_b, rate) for rate in rates])
    shares_b = np.arange(n_b + 1) / n_b
    low, high = -1.0, 1.0
    for _ in range(24):
        middle = (low + high) / 2
        most_a = np.clip(np.floor(n_a * (middle + shares_b)).astype(int) + 1, 0, n_a + 1)
        missed = (below_a[:, most_a] * chance_b).sum(axis=1).max()
        low, high = (middle, high) if missed <= MISS_RATE else (low, middle)
    return low - 1e-9


def _binomial(n: int, rate: float) -> Floats:
    rate = min(max(rate, 1e-12), 1 - 1e-12)
    k = np.arange(n)
    logs = np.append(0, np.log((n - k) / (k + 1) * rate / (1 - rate)).cumsum())
    chance = np.exp(logs - logs.max())
    return np.asarray(chance / chance.sum())
