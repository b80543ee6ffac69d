"""The one way from rows to a network: labels, repeated rows and direction."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Protocol

import networkx as nx

from .._data.direction import ROUNDING
from .._data.layers import empty_graph
from ..exceptions import InputError
from ..graph import MultilayerGraph
from .labels import labels_of, refuse_footers

Attributes = dict[Any, Any]
Pair = tuple[Any, Any]


class Origin(Protocol):
    """Where rows come from."""

    def error(self, line: int | None, cause: str) -> Exception: ...


@dataclass
class LayerRows:
    """The rows of one layer, with the weights of repeated rows added up."""

    origin: Origin
    directed: bool | None = None  # as the file declares it
    nodes: dict[Any, Attributes] = field(default_factory=dict)
    edges: dict[Pair, Attributes] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)  # where each edge first appears

    def add_edge(self, line: int, u: Any, v: Any, attributes: Attributes) -> None:
        if attributes.get("weight") == 0:
            self.nodes.setdefault(u, {})
            self.nodes.setdefault(v, {})
            return
        earlier = self.edges.setdefault((u, v), attributes)
        if earlier is attributes:
            self.lines.append(line)
        else:
            _merge(earlier, attributes, add_weights=True)

    def line_of(self, node: Any) -> int | None:
        lines = (line for line, pair in zip(self.lines, self.edges, strict=True) if node in pair)
        return next(lines, None)

    def absorb(self, other: "LayerRows", label: Mapping[Any, Hashable]) -> None:
        """Add another's rows under their labels, which merges the texts that stand for one node."""
        self.nodes.update({label[node]: attributes for node, attributes in other.nodes.items()})
        for line, ((u, v), attributes) in zip(other.lines, other.edges.items(), strict=True):
            self.add_edge(line, label[u], label[v], attributes)

    def listings(self) -> Iterator[tuple[str, int, Pair]]:
        """Say how each edge is listed: "one way", "both ways" or "unequal"."""
        for line, ((u, v), attributes) in zip(self.lines, self.edges.items(), strict=True):
            if u != v:
                reverse = self.edges.get((v, u))
                if reverse is None:
                    yield "one way", line, (u, v)
                else:
                    weights = reverse.get("weight", 1), attributes.get("weight", 1)
                    is_equal = math.isclose(*weights, rel_tol=ROUNDING)
                    yield "both ways" if is_equal else "unequal", line, (u, v)

    def is_symmetric(self) -> bool:
        return all(kind == "both ways" for kind, _, _ in self.listings())

    def has_returns(self) -> bool:
        return not self.edges.keys().isdisjoint((v, u) for u, v in self.edges if u != v)

    def to_graph(self, directed: bool, label: Mapping[Any, Hashable]) -> nx.Graph:
        edges = self.edges
        if not directed and self.has_returns():
            edges, add_weights = {}, not self.is_symmetric()
            for (u, v), attributes in self.edges.items():
                if (v, u) in edges:
                    _merge(edges[v, u], attributes, add_weights)
                else:
                    edges[u, v] = attributes
        G = empty_graph(directed)
        G.add_nodes_from((label[node], attributes) for node, attributes in self.nodes.items())
        G.add_edges_from((label[u], label[v], attributes) for (u, v), attributes in edges.items())
        return G


@dataclass
class NetworkBuilder:
    """Collects layers, nodes and edges under a file's own keys, given the reader's options."""

    directed: bool | None = None
    nodetype: Callable[[str], Hashable] | None = None
    decimal: str | None = None
    ignore_case: bool | None = None
    drop_interlayer: bool = False
    is_exact: bool = False  # a program wrote the labels, so none is a slip
    layers: dict[Any, LayerRows] = field(default_factory=dict)
    nodes: dict[Any, Attributes] = field(default_factory=dict)
    node_names: dict[str, str] = field(default_factory=dict)
    layer_names: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.directed not in (None, True, False):
            raise InputError(f"directed must be True, False or None, not {self.directed!r}")
        self._declared: dict[Any, tuple[Origin, int]] = {}

    def layer(self, key: Any, origin: Origin) -> LayerRows:
        if key not in self.layers:
            self.layers[key] = LayerRows(origin)
        return self.layers[key]

    def declare(
        self, origin: Origin, line: int, node: Any, layer: LayerRows | None, attributes: Attributes
    ) -> None:
        if node != "":
            (layer or self).nodes.setdefault(node, {}).update(attributes)
            self._declared.setdefault(node, (origin, line))

    def add_edge_between(
        self, origin: Origin, line: int, ends: tuple[Any, Any, Any, Any], attributes: Attributes
    ) -> None:
        """Add an edge given as (node, layer, node, layer). Skip a coupling; refuse any other."""
        u, layer, v, other = ends
        if layer == other:
            self.layer(layer, origin).add_edge(line, u, v, attributes)
        elif u == v or self.drop_interlayer:
            self.layer(layer, origin).nodes.setdefault(u, {})
            self.layer(other, origin).nodes.setdefault(v, {})
        else:
            raise origin.error(
                line,
                f"this edge joins node {u!r} in layer {layer!r} to node {v!r} in layer {other!r}, "
                "so the network is no multiplex. To leave out such edges, pass "
                "drop_interlayer=True",
            )

    def node_keys(self) -> dict[Any, None]:
        keys = dict.fromkeys(self.nodes)
        for layer in self.layers.values():
            keys.update(dict.fromkeys(chain(layer.nodes, chain.from_iterable(layer.edges))))
        return keys

    def build(self, *, from_text: bool = True) -> MultilayerGraph:
        """Turn the keys into labels, check them, and settle each layer's direction."""
        keys = self.node_keys()
        if not self.is_exact:
            refuse_footers(self._declared, keys, self._node_error)
        nodes, names = (
            labels_of(
                found,
                kind,
                error,
                self.ignore_case,
                is_exact=self.is_exact,
                from_text=from_text,
                **more,
            )
            for found, kind, error, more in (
                (
                    keys,
                    "node",
                    self._node_error,
                    {"names": self.node_names, "convert": self.nodetype},
                ),
                (self.layers, "layer", self._layer_error, {"names": self.layer_names}),
            )
        )
        declared = {nodes[key]: attributes for key, attributes in self.nodes.items()}
        layers = {names[key]: layer for key, layer in self.layers.items()}
        if len(layers) < len(self.layers) or len(set(nodes.values())) < len(nodes):
            layers = {
                name: LayerRows(layer.origin, layer.directed) for name, layer in layers.items()
            }
            for key, layer in self.layers.items():
                layers[names[key]].absorb(layer, nodes)
            nodes = {label: label for label in nodes.values()}
        if self.directed is None:
            _require_one_listing([layer for layer in layers.values() if layer.directed is None])
        graphs = {
            name: layer.to_graph(
                bool(layer.directed if self.directed is None else self.directed), nodes
            )
            for name, layer in layers.items()
        }
        return with_declared(graphs, declared)

    def _node_error(self, key: Any, cause: str) -> Exception:
        places = ((layer.origin, layer.line_of(key)) for layer in self.layers.values())
        found = next((place for place in places if place[1] is not None), self._declared.get(key))
        return (
            found[0].error(found[1], cause)
            if found
            else self._layer_error(next(iter(self.layers)), cause)
        )

    def _layer_error(self, key: Any, cause: str) -> Exception:
        return self.layers[key].origin.error(next(iter(self.layers[key].lines), None), cause)


def with_declared(
    graphs: Mapping[Hashable, nx.Graph], declared: Mapping[Any, Attributes]
) -> MultilayerGraph:
    """Make the network. Its layers, which are the reader's own, get the nodes' attributes too."""
    for G in graphs.values() if any(declared.values()) else ():
        for node, attributes in G.nodes(data=True):
            attributes.update(declared.get(node, {}) | attributes)
    return MultilayerGraph(graphs, nodes=declared)


class _Values(list):
    """What repeated rows hold, as distinct from a list in a user's own cell."""


def _merge(edge: Attributes, repeat: Attributes, add_weights: bool) -> None:
    """Fold a repeated row into its edge. Attributes that differ become a list of the values."""
    if add_weights:
        edge["weight"] = edge.get("weight", 1) + repeat.get("weight", 1)
    for name, value in repeat.items():
        if name != "weight" and edge.setdefault(name, value) != value:
            if not isinstance(edge[name], _Values):
                edge[name] = _Values([edge[name]])
            edge[name].extend(value if isinstance(value, _Values) else [value])


def _require_one_listing(layers: list[LayerRows]) -> None:
    """Refuse a file unless it lists every edge one way, or every edge both ways alike."""
    first_of: dict[int, tuple[str, int]] = {}
    for layer in layers:
        for kind, line, (u, v) in islice(layer.listings(), None if layer.has_returns() else 1):
            usual, usual_line = first_of.setdefault(id(layer.origin), (kind, line))
            if kind == "unequal":
                cause = f"the edge {u!r} - {v!r} has a different weight in each direction"
            elif kind != usual:
                cause = (
                    f"the edge {u!r} - {v!r} is listed {kind}, "
                    f"but that on line {usual_line} {usual}"
                )
            else:
                continue
            raise layer.origin.error(
                line, f"{cause}, so the direction is unclear; pass directed=True or directed=False"
            )
