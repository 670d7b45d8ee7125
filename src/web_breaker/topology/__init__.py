"""From a graph of agents to weights: how much of the graph each node can reach."""

from web_breaker.topology.centrality import dependency_weights, katz_weight
from web_breaker.topology.dag import Graph, GraphLike, ancestors
from web_breaker.topology.weights import Weights

__all__ = [
    "Graph",
    "GraphLike",
    "Weights",
    "ancestors",
    "dependency_weights",
    "katz_weight",
]
