"""The graph protocol and its adapters. An edge points from a node to one that reads its output."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar, Union, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from web_breaker.records import InputError, InputTypeError

if TYPE_CHECKING:
    import networkx

N = TypeVar("N", bound=Hashable)


@runtime_checkable
class Graph(Protocol[N]):
    """A directed graph. Cycles are allowed."""

    def nodes(self) -> Iterable[N]:
        """Every node."""
        ...

    def children(self, node: N) -> Iterable[N]:
        """The nodes that read the output of `node`."""
        ...


GraphLike: TypeAlias = Union[Graph[N], Mapping[N, Iterable[N]], "networkx.DiGraph[N]"]
Edges: TypeAlias = NDArray[np.int64]
"""Two rows of node positions, parents above children, sorted and without repeats."""


@dataclass(frozen=True, eq=False)
class Snapshot(Graph[N]):
    """A copy of any kind of graph, in the one form that this layer computes on."""

    positions: Mapping[N, int]
    edges: Edges

    def nodes(self) -> list[N]:
        return list(self.positions)

    def children(self, node: N) -> list[N]:
        check_node(node, self.positions)
        return list(self._children[self.positions[node]])

    @cached_property
    def _children(self) -> list[list[N]]:
        nodes = self.nodes()
        return [[nodes[child] for child in found] for found in neighbours(len(nodes), *self.edges)]


def as_graph(graph: GraphLike[N]) -> Snapshot[N]:
    """Adapt a mapping of node to children, a `networkx.DiGraph` or any `Graph`.

    A node that is only named as a child is a leaf, and a repeated edge counts once.
    """
    if isinstance(graph, Snapshot):
        return graph
    listed = _listed_children(graph)
    lists: list[Any] = list(listed.values())
    kinds = set(map(type, lists))
    if any(issubclass(kind, str | bytes) for kind in kinds):
        node = next(node for node, value in listed.items() if isinstance(value, str | bytes))
        raise InputTypeError(f"the children of {node!r} must be a list of nodes, not a string")
    # Looking up a child that is not a key gives it the next position.
    positions = defaultdict(count(len(listed)).__next__, zip(listed, count()))
    try:
        if not all(issubclass(kind, Collection) for kind in kinds):
            lists = list(map(list, lists))
        children = np.fromiter(map(positions.__getitem__, chain.from_iterable(lists)), np.int64)
    except TypeError as error:
        raise InputTypeError(f"each node needs a list of hashable children: {error}") from error
    parents = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.int64))
    codes = np.sort(parents << 32 | children)
    codes = codes[np.diff(codes, prepend=-1) > 0]
    positions.default_factory = None
    return Snapshot(positions, np.stack([codes >> 32, codes & 0xFFFFFFFF]))


def _listed_children(graph: Any) -> Mapping[Any, Iterable[Any]]:
    if isinstance(graph, Mapping):
        return graph
    # Whoever holds a networkx graph has imported networkx, so nobody else pays for that import.
    library = sys.modules.get("networkx")
    if library is not None and isinstance(graph, library.Graph):
        if not graph.is_directed():
            raise InputTypeError("the graph is undirected; weights need a networkx.DiGraph")
        return dict(graph.adjacency())
    if isinstance(graph, Graph):
        return {node: graph.children(node) for node in graph.nodes()}
    raise InputTypeError(
        "a graph is a mapping of node to children, a networkx.DiGraph, or an object with "
        f"nodes() and children(node); got {type(graph).__name__}"
    )


def check_node(node: object, known: Mapping[Any, object], *, where: str = "") -> None:
    """Refuse a node that the graph does not have, and list some that it has."""
    if not isinstance(node, Hashable) or node not in known:
        names = [repr(name) for name in known]
        shown = ", ".join(names[:10]) + (", ..." if len(names) > 10 else "")
        raise InputError(f"unknown node {node!r}{where}; the graph has {shown or 'no nodes'}")


def neighbours(size: int, sources: Edges, targets: Edges) -> list[list[int]]:
    """For each position, the targets of the edges that start there."""
    flat = targets[np.argsort(sources, kind="stable")].tolist()
    ends = np.cumsum(np.bincount(sources, minlength=size)).tolist()
    return [flat[start:end] for start, end in pairwise([0, *ends])]


def components(size: int, edges: Edges) -> list[set[int]]:
    """The strongly connected components, each before all those that can reach it."""
    import networkx

    digraph: networkx.DiGraph[int] = networkx.DiGraph()
    digraph.add_nodes_from(range(size))
    digraph.add_edges_from(edges.T.tolist())
    condensed = networkx.condensation(digraph)
    order = list(networkx.topological_sort(condensed))
    return [condensed.nodes[index]["members"] for index in reversed(order)]


def ancestors(graph: GraphLike[N]) -> dict[N, frozenset[N]]:
    """For each node, the nodes with a path to it. A node on a cycle is its own ancestor.

    >>> sorted(ancestors({"screen": ["rank"], "rank": ["decide"]})["decide"])
    ['rank', 'screen']
    """
    snapshot = as_graph(graph)
    nodes = snapshot.nodes()
    parents = neighbours(len(nodes), snapshot.edges[1], snapshot.edges[0])
    found: list[frozenset[N]] = [frozenset()] * len(nodes)
    for members in reversed(components(len(nodes), snapshot.edges)):
        above = {parent for member in members for parent in parents[member]}
        shared = frozenset(nodes[parent] for parent in above).union(*(found[p] for p in above))
        for member in members:
            found[member] = shared
    return dict(zip(nodes, found, strict=True))
