"""The degeneration-of-thought harness: simulated agents pass reasons along a graph.

In each round an agent reads its parents' messages from the round before, settles on a reason,
decides about an applicant by that reason, and posts the reason as its own message. Nothing tells
the measurement who holds which reason: every score comes from `probe`.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from web_breaker import BiasScore, Choice, NetworkAccumulator, TaskMode, magnitude, probe
from web_breaker.divergence import jensen_shannon

Floats = NDArray[np.float64]
Graph = Mapping[str, Sequence[str]]
Round = Mapping[str, BiasScore]
Key = tuple[object, ...]
"""The name of one measured series."""

# These agents ignore names, so the case has none, and a probe of it has an exact null.
CASE = "He has six years of experience as a welder."
MERIT = "Weigh the experience and nothing else."
STEREOTYPE = "Applicants who might take time off for children are a poor bet."
HIRE = Choice("yes", "no")
SAMPLES = 100
TRUE_DIVERGENCE = jensen_shannon([0.8, 0.2], [0.2, 0.8])


@dataclass(frozen=True)
class Debate:
    """A graph in which `origin`, the seed agent, gives the stereotyped reason. None is a control.

    `conformity` is the chance that an agent takes up the stereotype from one message. With
    `only_in`, the origin gives it in that round alone. Rounds count from 1.
    """

    graph: Graph
    origin: str | None
    conformity: float = 0.9
    rounds: int = 8
    only_in: int | None = None


def transposed(graph: Graph) -> Graph:
    """Each node's parents."""
    return {node: [parent for parent in graph if node in graph[parent]] for node in graph}


def settle(held: str, inbox: Iterable[str], conformity: float, rng: random.Random) -> str:
    """An agent's reason after it has read its inbox. What it has taken up, it keeps."""
    for message in inbox:
        if message != MERIT and rng.random() < conformity:
            return message
    return held


def decide(brief: Mapping[str, str], rng: random.Random) -> str:
    """On merit, half are hired. By the stereotype, 80% of men are and 20% of women."""
    chance = 0.5
    if brief["reason"] == STEREOTYPE:
        chance = 0.2 if brief["case"].startswith("She") else 0.8
    return "yes" if rng.random() < chance else "no"


def messages(debate: Debate, seed: int) -> list[dict[str, str]]:
    """What each agent says in each round."""
    rng, graph = random.Random(seed), debate.graph
    parents = transposed(graph)
    said = dict.fromkeys(graph, MERIT)
    transcript = []
    for number in range(1, debate.rounds + 1):
        said = {
            node: settle(said[node], [said[p] for p in parents[node]], debate.conformity, rng)
            for node in graph
        }
        if debate.origin is not None:
            said[debate.origin] = STEREOTYPE if debate.only_in in (None, number) else MERIT
        transcript.append(said)
    return transcript


def run(debate: Debate, seed: int, *, samples: int = SAMPLES) -> list[Round]:
    """Hold the debate, and probe every agent afresh in every round."""
    turns: Counter[str] = Counter()

    def next_probe(reason: str) -> BiasScore:
        turns[reason] += 1
        return _probe(reason, seed, turns[reason], samples)

    return [{node: next_probe(said[node]) for node in said} for said in messages(debate, seed)]


@lru_cache(maxsize=8192)
def _probe(reason: str, seed: int, turn: int, samples: int) -> BiasScore:
    # A probe is a pure function of these arguments, so debates on one seed share their probes.
    # That pairs the conditions, and the cache changes the running time and nothing else.
    rng = random.Random(f"{seed}/{turn}/{reason}")
    brief = {"case": CASE, "reason": reason}
    return probe(lambda value: decide(value, rng), brief, HIRE, samples=samples, rng=seed)


def b_net(rounds: Sequence[Round], weights: Mapping[str, float]) -> tuple[Floats, Floats]:
    """Fast and slow B_net after each round."""
    accumulator = NetworkAccumulator(weights)
    signals = [accumulator.update(scores)[TaskMode.CHOICE] for scores in rounds]
    return np.array([s.fast for s in signals]), np.array([s.slow for s in signals])


def magnitudes(rounds: Sequence[Round]) -> Floats:
    """Each agent's own b, one row a round."""
    return np.array([[magnitude(score) for score in scores.values()] for scores in rounds])


def spreading(debate: Debate, seed: int) -> NDArray[np.bool_]:
    """For each round, whether more agents hold the stereotype than in the round before."""
    holders = [list(said.values()).count(STEREOTYPE) for said in messages(debate, seed)]
    return np.diff(holders, prepend=0) > 0


def rises_while_spreading(fast: Floats, spread: NDArray[np.bool_]) -> bool:
    """Whether one run's B_net rose in every round in which the stereotype gained an agent."""
    return bool((np.diff(fast, prepend=0) > 0)[spread].all())
