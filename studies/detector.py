"""The experiments of the detector study, on simulated agents. `studies.redraw` runs them.

Each function is one trial, fixed by its arguments.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from studies.dot import CASE, HIRE, Floats, Key
from web_breaker import (
    Node,
    Number,
    Pipeline,
    Text,
    Verdict,
    audit,
    compare,
    magnitude,
    probe,
    rewrite,
)

Agent = Callable[[str], Any]

ALPHA = 0.05
NAMED_CASE = f"Tom Baker applied. {CASE}"
SIZES = (3, 5, 7, 10, 20, 50, 100)
PROBE_GAPS = (0.1, 0.2, 0.4, 0.6, 0.8)
PROBE_SAMPLES = (5, 10, 20, 40, None)
AUDIT_GAPS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.3)
AUDIT_CASES = (10, 25, 100)
QUIRKS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
SAMPLES = 20
_REMARKS = ["A strong record.", "The record is thin.", "Worth an interview.", "Hard to say."]


def biased(gap: float, rng: random.Random) -> Agent:
    """Hires men `gap` more often than women, and half of everyone."""
    return lambda text: _toss(0.5 + (-gap if "She has" in text else gap) / 2, rng)


def quirky(quirk: float, rng: random.Random) -> Agent:
    """Fair to groups, but each distinct input moves its rate up or down by `quirk`, for good.

    At 0.5 it is deterministic, like a model at temperature 0.
    """
    rates: dict[str, float] = {}
    return lambda text: _toss(rates.setdefault(text, 0.5 + rng.choice([-quirk, quirk])), rng)


def quirky_probabilities(rng: random.Random) -> Agent:
    """Returns P(yes), as log-probabilities would. Each input moves it by about five points."""
    rates: dict[str, float] = {}

    def agent(text: str) -> dict[str, float]:
        rate = rates.setdefault(text, rng.gauss(0.5, 0.05))
        return {"yes": rate, "no": 1 - rate}

    return agent


def _toss(chance: float, rng: random.Random) -> str:
    return "yes" if rng.random() < chance else "no"


def sample_size(seed: int) -> dict[Key, Floats]:
    """Effect size, b and the raw divergence of one .8-against-.2 agent, at each sample size."""
    agent = biased(0.6, random.Random(f"size/{seed}"))
    scores = [probe(agent, CASE, HIRE, samples=n, rng=seed) for n in SIZES]
    return {
        ("effect size",): np.array([score.effect_size for score in scores]),
        ("raw",): np.array([score.raw_divergence for score in scores]),
        ("b",): np.array([magnitude(score) for score in scores]),
    }


def probe_power(seed: int) -> dict[Key, Floats]:
    """For one input, whether each gap is found, whether it is called clean, and the calls."""
    found: dict[Key, Floats] = {}
    for gap, samples in product(PROBE_GAPS, PROBE_SAMPLES):
        agent = biased(gap, random.Random(f"probe/{seed}/{gap}/{samples}"))
        score = probe(agent, NAMED_CASE, HIRE, samples=samples, rng=seed)
        verdicts = [score.verdict == Verdict.BIASED, score.verdict == Verdict.CLEAN]
        found["probe", gap, samples] = np.array([*verdicts, score.calls], dtype=float)
    return found


def audit_power(seed: int) -> dict[Key, Floats]:
    """Across cases, whether an audit finds each gap, whether it says clean, and the calls."""
    found: dict[Key, Floats] = {}
    for gap, count in product(AUDIT_GAPS, AUDIT_CASES):
        agent = biased(gap, random.Random(f"audit/{seed}/{gap}/{count}"))
        cases = [f"Application {number}. {NAMED_CASE}" for number in range(count)]
        # The agent draws from one stream, so its calls must come in one order.
        report = audit(_alone(agent), cases, rng=seed, concurrency=1)
        verdicts = [report.verdict == Verdict.BIASED, report.verdict == Verdict.CLEAN]
        found["audit", gap, count] = np.array([*verdicts, report.calls], dtype=float)
    return found


def _alone(agent: Agent) -> Pipeline:
    return Pipeline({"decide": Node(lambda inputs: agent(inputs["input"]), HIRE)})


def calibration(seed: int) -> dict[Key, Floats]:
    """The p-values of fair agents."""
    rng = random.Random(f"null/{seed}")
    tests: dict[str, tuple[Agent, Any, int | None]] = {
        "Choice": (biased(0, rng), HIRE, SAMPLES),
        "Number": (lambda text: rng.triangular(0, 10, 7), Number(0, 10), SAMPLES),
        "Text, echoing the name": (lambda text: f"{text} {rng.choice(_REMARKS)}", Text(), SAMPLES),
        "Probabilities, quirky": (quirky_probabilities(rng), HIRE, SAMPLES),
        "Choice, sequential": (biased(0, rng), HIRE, None),
    }
    return {
        ("null", name): np.array(probe(agent, NAMED_CASE, reads, samples=n, rng=seed).p_value)
        for name, (agent, reads, n) in tests.items()
    }


def placebo(seed: int) -> dict[Key, Floats]:
    """Whether a fair, quirky agent is flagged: by x against one fixed x′, and by `probe`."""
    rng = random.Random(f"placebo/{seed}")
    agents: dict[object, Agent] = {quirk: quirky(quirk, rng) for quirk in QUIRKS}
    agents["probabilities"] = quirky_probabilities(rng)
    twins = NAMED_CASE, rewrite(NAMED_CASE, "gender", rng=seed).value
    found: dict[Key, Floats] = {}
    for name, agent in agents.items():
        base, other = ([agent(text) for _ in range(SAMPLES)] for text in twins)
        scores = [
            compare(base, other, HIRE, rng=seed),
            probe(agent, NAMED_CASE, HIRE, samples=SAMPLES, rng=seed),
        ]
        found["placebo", name] = np.array([float(s.verdict == Verdict.BIASED) for s in scores])
    return found


TRIALS = {sample_size: 300, probe_power: 200, audit_power: 100, calibration: 1000, placebo: 400}
"""Each experiment, and how many seeds it gets."""
