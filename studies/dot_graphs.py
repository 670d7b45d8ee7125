"""The graphs of the propagation study. Each has eight agents, and A can reach them all."""

from __future__ import annotations

import random

from studies.dot import Graph

AGENTS = "ABCDEFGH"
CENTRAL, LEAF = AGENTS[0], AGENTS[-1]


def from_edges(edges: str) -> Graph:
    """`"AB BC"` is A → B → C."""
    return {node: [child for parent, child in edges.split() if parent == node] for node in AGENTS}


def random_dag(seed: int) -> Graph:
    """Each agent after A reads one or two of the agents before it."""
    rng = random.Random(seed)
    return from_edges(
        " ".join(
            parent + child
            for position, child in enumerate(AGENTS)
            for parent in rng.sample(AGENTS[:position], min(position, rng.choice([1, 2])))
        )
    )


HIRING = from_edges("AB AC BD BE CE CF DG EG EH FH")
SHAPES = {
    "chain": from_edges("AB BC CD DE EF FG GH"),
    "tree": from_edges("AB AC BD BE CF CG DH"),
    "diamond": from_edges("AB AC AD BE CE CF DF DG BG EH FH GH"),
    "hub": from_edges("AB AC AD AE AF AG AH"),
    "random": random_dag(0),
    "cyclic": from_edges("AB AC BD BE CE CF DG EG EH FH GA HA"),
}
