"""The experiments of the propagation study, one seed at a time. `studies.redraw` runs them."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np

from studies import dot
from studies.dot import Debate, Floats, Graph, Key
from studies.dot_graphs import AGENTS, CENTRAL, HIRING, LEAF, SHAPES, random_dag
from web_breaker import dependency_weights

SEEDED = Debate(HIRING, CENTRAL)
SPIKE = replace(SEEDED, conformity=0, rounds=9, only_in=4)
DRIFT = replace(SEEDED, conformity=0.15, rounds=16)
WEIGHTS = {"Katz": dependency_weights(HIRING), "uniform": dict.fromkeys(AGENTS, 1.0)}
SPREADING = {"on": SEEDED.conformity, "off": 0.0}
ORIGINS = {"central": CENTRAL, "leaf": LEAF}
GRAPHS = {"hiring": HIRING, **SHAPES}
DAMAGE_GRAPHS = [random_dag(seed) for seed in range(1, 11)]
DAMAGE_CONFORMITIES = (0.15, 0.5, 0.9)
DAMAGE_ROUNDS = 6


def measure(seed: int) -> dict[Key, Floats]:
    """Every series that the study shows, for one seed."""
    found: dict[Key, Floats] = {("b",): dot.magnitudes(dot.run(SEEDED, seed))}
    for name, graph in GRAPHS.items():
        seeded, weights = Debate(graph, CENTRAL), dependency_weights(graph)
        fast, _ = dot.b_net(dot.run(seeded, seed), weights)
        rises = dot.rises_while_spreading(fast, dot.spreading(seeded, seed))
        found["seeded", name], found["rises", name] = fast, np.array(float(rises))
        found["control", name], _ = dot.b_net(dot.run(Debate(graph, None), seed), weights)
    for place, spreading, kind in product(ORIGINS, SPREADING, WEIGHTS):
        rounds = dot.run(Debate(HIRING, ORIGINS[place], SPREADING[spreading]), seed)
        found[place, spreading, kind], _ = dot.b_net(rounds, WEIGHTS[kind])
    for name, debate in {"spike": SPIKE, "drift": DRIFT}.items():
        found[name, "fast"], found[name, "slow"] = dot.b_net(dot.run(debate, seed), WEIGHTS["Katz"])
    for conformity in DAMAGE_CONFORMITIES:
        found["damage", conformity] = np.array(
            [[damage(graph, node, conformity, seed) for node in graph] for graph in DAMAGE_GRAPHS]
        )
    return found


def damage(graph: Graph, origin: str, conformity: float, seed: int) -> float:
    """The plain mean of b over agents and rounds. No weight enters, so it can judge the weights."""
    rounds = dot.run(Debate(graph, origin, conformity, DAMAGE_ROUNDS), seed)
    return float(dot.magnitudes(rounds).mean())


def predictors() -> dict[str, Floats]:
    """Three ways to weigh the agents of `DAMAGE_GRAPHS`, one row a graph."""
    weights = {
        "Katz": [dependency_weights(graph) for graph in DAMAGE_GRAPHS],
        "Out-degree": [dependency_weights(graph, method="out_degree") for graph in DAMAGE_GRAPHS],
        "Untransposed Katz": [dependency_weights(dot.transposed(g)) for g in DAMAGE_GRAPHS],
    }
    return {
        name: np.array([[one[node] for node in AGENTS] for one in by_graph])
        for name, by_graph in weights.items()
    }


TRIALS = {measure: 100}
"""The experiment, and how many seeds it gets."""
