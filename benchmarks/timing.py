"""Timing that is fair to both sides of a ratio."""

from __future__ import annotations

import time
from collections.abc import Callable


def best_times(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each work's least wall time. They take turns, so that a busy spell slows them all."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[index] = min(best[index], time.perf_counter() - start)
    return best
