"""The rows of one layer, from which its graph is made: repeated rows and rows that return."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import networkx as nx

from .._data.direction import ROUNDING
from .._data.layers import empty_graph
from .accounts import Origin

Attributes = dict[Any, Any]
Pair = tuple[Any, Any]


@dataclass
class LayerRows:
    """The rows of one layer, with the weights of repeated rows added up."""

    origin: Origin  # of the rows that are being added
    directed: bool | None = None  # as the file declares it
    reason: str = "as the file says"  # for that direction
    is_matrix: bool = False  # so it lists each pair both ways, and that is no repetition
    weighs_one: bool = False  # an edge without a weight does, by the format's own rule
    nodes: dict[Any, Attributes] = field(default_factory=dict)
    edges: dict[Pair, Attributes] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)  # where each edge first appears
    origins: list[Origin] = field(default_factory=list)
    unknown_pairs: dict[Pair, None] = field(default_factory=dict)
    unanswered: dict[Any, None] = field(default_factory=dict)  # sources with "no answer" as target
    named_no_one: set[Any] = field(default_factory=set)  # sources whose answer is "nobody"
    adds_both_ways: bool = False  # if undirected, even where it lists every edge both ways alike
    _repeats: Counter[Pair] = field(default_factory=Counter)
    _lost_weights: bool = False  # a row with a weight was merged with one without

    def add_edge(self, line: int, u: Any, v: Any, attributes: Attributes) -> bool:
        """Add an edge, or merge it with an earlier one. Tell whether it is one: 0 is no edge."""
        if attributes.get("weight") == 0:
            self.add_nodes(u, v)
            return False
        earlier = self.edges.setdefault((u, v), attributes)
        if earlier is attributes:
            self.lines.append(line)
            self.origins.append(self.origin)
        else:
            self._repeats[u, v] += 1
            self._add_weights(earlier, attributes)
            _merge(earlier, attributes, self.origin, line)
        return True

    def add_nodes(self, *nodes: Any) -> None:
        for node in nodes:
            self.nodes.setdefault(node, {})

    def add_unknown_pair(self, u: Any, v: Any) -> None:
        self.add_nodes(u, v)
        self.unknown_pairs[u, v] = None

    def drop_first_edge(self) -> None:
        """Take back an edge that turned out to be a title or a header."""
        del self.edges[next(iter(self.edges))]
        origin = self.origins.pop(0)
        origin.n_rows -= 1
        origin.comments.add(self.lines.pop(0))

    def place_of(self, node: Any) -> tuple[Origin, int] | None:
        """Return where a node is first in an edge."""
        places = zip(self.origins, self.lines, self.edges, strict=True)
        return next(((origin, line) for origin, line, pair in places if node in pair), None)

    def absorb(self, other: "LayerRows", label: Mapping[Any, Hashable]) -> None:
        """Add another's rows under their labels, which merges the texts that stand for one node."""
        self.nodes.update({label[node]: attributes for node, attributes in other.nodes.items()})
        self.unknown_pairs.update({(label[u], label[v]): None for u, v in other.unknown_pairs})
        self.unanswered.update({label[node]: None for node in other.unanswered})
        self.named_no_one.update(label[node] for node in other.named_no_one)
        self._lost_weights |= other._lost_weights
        for (u, v), n_repeats in other._repeats.items():
            self._repeats[label[u], label[v]] += n_repeats
        rows = zip(other.origins, other.lines, other.edges.items(), strict=True)
        for origin, line, ((u, v), attributes) in rows:
            self.origin = origin
            self.add_edge(line, label[u], label[v], attributes)

    def complete_weights(self, counts_rows: bool = False) -> None:
        """Leave no layer weighted in part, unless its file has left some weights blank.

        In a layer without weights whose rows repeat, every edge weighs its number of rows.
        """
        if not (counts_rows or self._repeats or self.weighs_one) or self._lost_weights:
            return
        is_weighted = any("weight" in attributes for attributes in self.edges.values())
        if self.weighs_one if is_weighted else (counts_rows or self._repeats):
            for pair, attributes in self.edges.items():
                attributes.setdefault("weight", 1 + self._repeats[pair])

    def listings(self) -> Iterator[tuple[str, int, Pair]]:
        """Say how each edge, by its number, is listed: "one way", "both ways" or "unequal"."""
        for number, ((u, v), attributes) in enumerate(self.edges.items()):
            if u == v:
                continue
            reverse = self.edges.get((v, u))
            if reverse is None:
                yield "one way", number, (u, v)
            else:
                weights = reverse.get("weight", 1), attributes.get("weight", 1)
                is_equal = math.isclose(*weights, rel_tol=ROUNDING)
                yield "both ways" if is_equal else "unequal", number, (u, v)

    def is_symmetric(self) -> bool:
        return all(kind == "both ways" for kind, _, _ in self.listings())

    def has_returns(self) -> bool:
        return not self.edges.keys().isdisjoint((v, u) for u, v in self.edges if u != v)

    def to_graph(self, directed: bool, label: Mapping[Any, Hashable]) -> nx.Graph:
        edges = self._undirected_edges() if not directed and self.has_returns() else self.edges
        G = empty_graph(directed)
        G.add_nodes_from((label[node], attributes) for node, attributes in self.nodes.items())
        G.add_nodes_from(label[node] for node in dict.fromkeys(chain.from_iterable(edges)))
        # The attributes are ours to give away, and add_edges_from would spend its time on copies.
        forth = G._adj
        back = G._pred if directed else forth
        for (source, target), attributes in edges.items():
            u = label[source]
            v = label[target]
            forth[u][v] = back[v][u] = attributes
        return G

    def _undirected_edges(self) -> dict[Pair, Attributes]:
        """Merge the two ways of each pair. Their weights add up, unless all are listed twice."""
        adds_up = self.adds_both_ways or not self.is_symmetric()
        if adds_up:
            self.complete_weights(counts_rows=True)
        edges: dict[Pair, Attributes] = {}
        rows = zip(self.origins, self.lines, self.edges.items(), strict=True)
        for origin, line, ((u, v), attributes) in rows:
            if (v, u) not in edges:
                edges[u, v] = attributes
                continue
            if adds_up:
                self._add_weights(edges[v, u], attributes)
            if not self.is_matrix:
                _merge(edges[v, u], attributes, origin, line)
        return edges

    def _add_weights(self, edge: Attributes, repeat: Attributes) -> None:
        if self.weighs_one or ("weight" in edge and "weight" in repeat):
            edge["weight"] = edge.get("weight", 1) + repeat.get("weight", 1)
        elif "weight" in edge or "weight" in repeat:  # a sum with an unknown part is unknown
            edge.pop("weight", None)
            self._lost_weights = True


class _Values(list):
    """What repeated rows hold, as distinct from a list in a user's own cell."""


def _merge(edge: Attributes, repeat: Attributes, origin: Origin, line: int) -> None:
    """Fold a repeated row into its edge. Attributes that differ become a list of the values."""
    origin.merged.add(line)
    for name, value in repeat.items():
        if name != "weight" and edge.setdefault(name, value) != value:
            origin.differing[name] = None
            if not isinstance(edge[name], _Values):
                edge[name] = _Values([edge[name]])
            edge[name].extend(value if isinstance(value, _Values) else [value])
