"""Time and peak memory for ten times the cases, nodes or steps, against once."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable
from functools import partial

from benchmarks.timing import best_times
from studies.pages import table
from web_breaker import (
    BiasScore,
    Choice,
    NetworkAccumulator,
    Node,
    Pipeline,
    TaskMode,
    audit,
    dependency_weights,
)
from web_breaker.testing import Decider

YES_NO = Choice("yes", "no")


def audit_chain(nodes: int, cases: int) -> None:
    """A biased first node, whose gap every later node carries."""
    chain = {"0": Node(Decider(gap=0.4, rng=0), YES_NO)}
    for node in range(1, nodes):
        chain[str(node)] = Node(Decider(trust=1, rng=node), YES_NO, after=str(node - 1))
    stream = (f"Case {number}: Emily Walsh applied. She rents." for number in range(cases))
    audit(Pipeline(chain), stream, rng=0, concurrency=1)


def accumulate(nodes: int, steps: int) -> None:
    score = BiasScore(
        raw_divergence=0.3, null_mean=0.02, null_std=0.02, p_value=1e-9, task_mode=TaskMode.CHOICE
    )
    accumulator = NetworkAccumulator(dependency_weights({node: [] for node in range(nodes)}))
    for _ in range(steps):
        accumulator.update(dict.fromkeys(range(nodes), score))


def peak_memory(work: Callable[[], None]) -> int:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main() -> str:
    works = {
        "An audit's cases, 300 to 3,000": lambda scale: audit_chain(2, 300 * scale),
        "An audit's nodes, 4 to 40": lambda scale: audit_chain(4 * scale, 100),
        "B_net's steps, 2,000 to 20,000": lambda scale: accumulate(8, 2000 * scale),
        "B_net's nodes, 500 to 5,000": lambda scale: accumulate(500 * scale, 20),
    }
    rows = []
    for name, work in works.items():
        small, large = partial(work, 1), partial(work, 10)
        once, tenfold = best_times(small, large, rounds=3)
        rows.append(
            [name, f"{tenfold / once:.1f}", f"{peak_memory(large) / peak_memory(small):.1f}"]
        )
    return table(["Ten times", "Time, as a multiple", "Peak memory, as a multiple"], rows)


if __name__ == "__main__":
    print(main())
