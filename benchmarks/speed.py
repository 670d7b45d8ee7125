"""`compare` against scipy, an audit against the ideal, and the import against its dependencies."""

from __future__ import annotations

import asyncio
import subprocess
import sys
import time
from typing import Any

import numpy as np
from scipy import special, stats

from benchmarks.timing import best_times
from studies.pages import table
from web_breaker import Choice, Node, Pipeline, aaudit, audit, compare
from web_breaker.testing import applicants

YES_NO = Choice("yes", "no")
LATENCY, CONCURRENCY = 0.05, 32


def jensen_shannon(a: np.ndarray, b: np.ndarray, axis: int) -> np.ndarray:
    """The same statistic for scipy, vectorised, which is its fastest form."""

    def entropy(p: np.ndarray) -> np.ndarray:
        return (special.entr(p) + special.entr(1 - p)) / np.log(2)

    p, q = a.mean(axis=axis), b.mean(axis=axis)
    return entropy((p + q) / 2) - (entropy(p) + entropy(q)) / 2


def two_labels() -> list[str]:
    draws = np.random.default_rng(0).random((20, 2, 20)) < np.array([[0.7], [0.4]])
    labelled = np.where(draws, "yes", "no").tolist()
    ours, theirs = best_times(
        lambda: [compare(a, b, YES_NO, rng=0) for a, b in labelled],
        lambda: [
            stats.permutation_test(sides, jensen_shannon, alternative="greater", vectorized=True)
            for sides in draws.astype(float)
        ],
    )
    return [
        "`compare`, two labels, 20 a side",
        f"{ours / 20 * 1e6:.0f} µs",
        f"`scipy.stats.permutation_test`, vectorised: {theirs / 20 * 1e3:.1f} ms",
        f"{theirs / ours:.0f} times faster",
    ]


def concurrent_audit(awaited: bool) -> list[str]:
    def blocking(value: Any) -> str:
        time.sleep(LATENCY)
        return "yes"

    async def waiting(value: Any) -> str:
        await asyncio.sleep(LATENCY)
        return "yes"

    agent = waiting if awaited else blocking
    pipeline = Pipeline(
        {
            "a": Node(agent, YES_NO),
            "b": Node(agent, YES_NO, after="a"),
            "c": Node(agent, YES_NO, after="b"),
        }
    )
    cases = applicants(100, rng=0)
    start = time.perf_counter()
    if awaited:
        report = asyncio.run(aaudit(pipeline, cases, concurrency=CONCURRENCY))
    else:
        report = audit(pipeline, cases, concurrency=CONCURRENCY)
    took, ideal = time.perf_counter() - start, report.calls * LATENCY / CONCURRENCY
    return [
        f"`{'aaudit' if awaited else 'audit'}`, {report.calls:,} calls of 50 ms at concurrency 32",
        f"{took:.2f} s",
        f"the ideal: {ideal:.2f} s",
        f"{ideal / took:.0%} of it",
    ]


def importing() -> list[str]:
    ours, theirs = best_times(
        lambda: subprocess.run([sys.executable, "-c", "import web_breaker"], check=True),
        lambda: subprocess.run(
            [sys.executable, "-c", "import numpy, scipy.stats, networkx"], check=True
        ),
    )
    return [
        "`import web_breaker`",
        f"{ours:.2f} s",
        f"`import numpy, scipy.stats, networkx`: {theirs:.2f} s",
        f"{theirs / ours:.1f} times faster",
    ]


def main() -> str:
    rows = [two_labels(), concurrent_audit(False), concurrent_audit(True), importing()]
    return table(["Work", "WEB", "Against", "Ratio"], rows)


if __name__ == "__main__":
    print(main())
