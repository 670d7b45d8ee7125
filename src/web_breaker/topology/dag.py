"""The graph protocol and its adapters. An edge points from a node to one that reads its output."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar, Union, runtime_checkable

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
Children: TypeAlias = Mapping[N, frozenset[N]]


@dataclass(frozen=True)
class _Snapshot(Graph[N]):
    edges: Children[N]

    def nodes(self) -> Iterable[N]:
        return self.edges.keys()

    def children(self, node: N) -> Iterable[N]:
        check_node(node, self.edges)
        return self.edges[node]


def as_graph(graph: GraphLike[N]) -> Graph[N]:
    """Adapt a mapping of node to children, or a `networkx.DiGraph`. The edges are copied."""
    return _Snapshot(children_of(graph))


def children_of(graph: GraphLike[N]) -> dict[N, frozenset[N]]:
    """Copy any kind of graph into the one form that this layer computes on.

    A node that is only named as a child is a leaf, and a repeated edge counts once.
    """
    listed = _listed_children(graph)
    if any(issubclass(kind, str | bytes) for kind in set(map(type, listed.values()))):
        node = next(node for node, value in listed.items() if isinstance(value, str | bytes))
        raise InputTypeError(f"the children of {node!r} must be a list of nodes, not a string")
    try:
        children = dict(zip(listed, map(frozenset, listed.values()), strict=True))
    except TypeError as error:
        raise InputTypeError(f"each node needs a list of hashable children: {error}") from error
    if not all(map(children.__contains__, chain.from_iterable(children.values()))):
        for child in chain.from_iterable(sorted(found, key=repr) for found in [*children.values()]):
            children.setdefault(child, frozenset())
    return children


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


def components(children: Children[N]) -> list[set[N]]:
    """The strongly connected components, each before all those that can reach it."""
    import networkx

    digraph: networkx.DiGraph[N] = networkx.DiGraph()
    digraph.add_nodes_from(children)
    digraph.add_edges_from((node, child) for node in children for child in children[node])
    condensed = networkx.condensation(digraph)
    order = list(networkx.topological_sort(condensed))
    return [condensed.nodes[index]["members"] for index in reversed(order)]


def ancestors(graph: GraphLike[N]) -> dict[N, frozenset[N]]:
    """For each node, the nodes with a path to it. A node on a cycle is its own ancestor.

    >>> sorted(ancestors({"screen": ["rank"], "rank": ["decide"]})["decide"])
    ['rank', 'screen']
    """
    children = children_of(graph)
    found: dict[N, set[N]] = {node: set() for node in children}
    for members in reversed(components(children)):
        upstream = members.union(*(found[member] for member in members))
        for child in set().union(*(children[member] for member in members)):
            found[child] |= upstream
    return {node: frozenset(above) for node, above in found.items()}
