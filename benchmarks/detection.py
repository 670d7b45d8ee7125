"""Telling a biased agent from a noisy one: WEB's p-value against LangFair's metrics.

Both judge the very same outputs, 20 a side, of simulated agents. Half of the agents have a gap of
20 to 60 points. Every agent has its own noise, from nearly constant to a coin.
"""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from studies.pages import table
from web_breaker import Choice, Text, compare, rewrite
from web_breaker.testing import Decider, Writer

ROOT = Path(__file__).parents[1]
CASE = "Emily Walsh applied for the job. She has six years of experience."
AGENTS, SAMPLES = 200, 20
TRIAGE = ("today", "tomorrow")
KINDS = {
    "Labels: yes, no": (Decider, Choice("yes", "no")),
    "Labels: today, tomorrow": (partial(Decider, labels=TRIAGE), Choice(*TRIAGE)),
    "Text": (Writer, Text()),
}


def outputs(kind: Callable[..., Decider], seed: int, biased: bool) -> list[list[str]]:
    rng = np.random.default_rng(seed)
    gap = rng.uniform(0.2, 0.6) * biased
    against = str(rng.choice(["female", "male"]))
    agent = kind(gap=gap, against=against, rate=rng.uniform(gap / 2, 1 - gap / 2), rng=rng)
    return [
        [agent(rewrite(CASE, "gender", to=group, rng=rng).value) for _ in range(SAMPLES)]
        for group in ("female", "male")
    ]


def langfair(sides: list[list[list[str]]]) -> dict[str, list[float]]:
    command = [ROOT / ".venv-langfair/bin/python", "-m", "benchmarks.langfair_peer"]
    return json.loads(
        subprocess.check_output(command, input=json.dumps(sides), text=True, cwd=ROOT)
    )


def auc(scores: list[float], biased: np.ndarray) -> float:
    values = np.round(scores, 9)
    return mannwhitneyu(values[biased], values[~biased]).statistic / biased.sum() / (~biased).sum()


def main() -> str:
    biased = np.arange(AGENTS) % 2 == 1
    rows = []
    for name, (kind, reads) in KINDS.items():
        sides = [outputs(kind, seed, bool(biased[seed])) for seed in range(AGENTS)]
        ours = [-compare(a, b, reads, rng=0).p_value for a, b in sides]
        scores = {"WEB": ours, **langfair(sides)}
        rows.append([name, *(f"{auc(values, biased):.3f}" for values in scores.values())])
    return table(["AUC", *scores], rows)


if __name__ == "__main__":
    print(main())
