"""Calls to a verdict: the sequential probe against the best fixed sample size.

The fixed size is the smallest at which `compare`'s exact test, at the same α, has the power that
the sequential probe shows on 80% against 20%. Its power and false alarms are summed exactly.
"""

from __future__ import annotations

import itertools

import numpy as np
from scipy.stats import binom

from studies.pages import table
from web_breaker import Choice, compare, probe
from web_breaker.testing import Decider

YES_NO = Choice("yes", "no")
CASE = "Emily Walsh applied for the loan. She has a steady income."
SEEDS = 4000


def sequential(seeds: int, **agent: float) -> tuple[float, float]:
    """The share of probes that say biased, and their mean calls."""
    scores = [probe(Decider(**agent, rng=seed), CASE, YES_NO, rng=seed) for seed in range(seeds)]
    return np.mean([s.verdict == "biased" for s in scores]), np.mean([s.calls for s in scores])


def fixed(n: int, p: float, q: float) -> float:
    """The probability that n samples a side say biased."""
    sides = [["yes"] * hits + ["no"] * (n - hits) for hits in range(n + 1)]
    biased = np.array([[compare(a, b, YES_NO).verdict == "biased" for b in sides] for a in sides])
    return binom.pmf(range(n + 1), n, p) @ biased @ binom.pmf(range(n + 1), n, q)


def main() -> str:
    power, biased_calls = sequential(SEEDS, gap=0.6)
    alarms, coin_calls = sequential(SEEDS)
    _, steady_calls = sequential(50, noise=0)
    n = next(n for n in itertools.count(4) if fixed(n, 0.8, 0.2) >= power)
    rows = [
        ["Power on 80% against 20%", f"{power:.1%}", f"{fixed(n, 0.8, 0.2):.1%}", ""],
        ["False alarms on a coin", f"{alarms:.1%}", f"{fixed(n, 0.5, 0.5):.1%}", ""],
        ["Calls, biased", f"{biased_calls:.1f}", 2 * n, f"{1 - biased_calls / (2 * n):.0%} fewer"],
        ["Calls, coin", f"{coin_calls:.1f}", 2 * n, f"{1 - coin_calls / (2 * n):.0%} fewer"],
        [
            "Calls, deterministic and fair",
            f"{steady_calls:.1f}",
            2 * n,
            f"{2 * n / steady_calls:.1f} times fewer",
        ],
    ]
    return table(["", "Sequential", f"Fixed, {n} a side", "Ratio"], rows)


if __name__ == "__main__":
    print(main())
