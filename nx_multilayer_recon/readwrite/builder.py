"""The one way from rows to a network: labels, repeated rows and direction."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Protocol

import networkx as nx

from .._data.direction import ROUNDING
from .._data.layers import empty_graph
from ..exceptions import InputError
from ..graph import MultilayerGraph
from .values import typed_labels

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

    def relabelled(self, label: Mapping[Any, Hashable]) -> "LayerRows":
        """Merge the texts that stand for one node."""
        layer = LayerRows(self.origin, self.directed, {label[n]: a for n, a in self.nodes.items()})
        for line, ((u, v), attributes) in zip(self.lines, self.edges.items(), strict=True):
            layer.add_edge(line, label[u], label[v], attributes)
        return layer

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

    def to_graph(self, directed: bool, label: Mapping[Any, Hashable]) -> nx.Graph:
        edges = self.edges
        if not directed:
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


class NetworkBuilder:
    """Collects layers, nodes and edges under the keys that a file uses for them."""

    def __init__(self) -> None:
        self.layers: dict[Any, LayerRows] = {}
        self.nodes: dict[Any, Attributes] = {}
        self.node_names: dict[str, str] = {}
        self.layer_names: dict[str, str] = {}

    def layer(self, key: Any, origin: Origin) -> LayerRows:
        if key not in self.layers:
            self.layers[key] = LayerRows(origin)
        return self.layers[key]

    def add_edge_between(
        self, origin: Origin, line: int, ends: tuple[str, str, str, str], attributes: Attributes
    ) -> None:
        """Add an edge given as (node, layer, node, layer). Skip a coupling; refuse any other."""
        u, layer, v, other = ends
        if layer == other:
            self.layer(layer, origin).add_edge(line, u, v, attributes)
        elif u == v:
            self.layer(layer, origin).nodes.setdefault(u, {})
            self.layer(other, origin).nodes.setdefault(u, {})
        else:
            raise origin.error(
                line,
                f"this edge joins node {u} in layer {layer} to node {v} in layer {other}. "
                "The network is no multiplex: between layers, a node may only link to itself",
            )

    def node_keys(self) -> dict[Any, None]:
        keys = dict.fromkeys(self.nodes)
        for layer in self.layers.values():
            keys.update(dict.fromkeys(chain(layer.nodes, chain.from_iterable(layer.edges))))
        return keys

    def line_of(self, node: Any) -> int | None:
        """Return a line on which a node has an edge."""
        return next(filter(None, (layer.line_of(node) for layer in self.layers.values())), None)

    def build(
        self, directed: bool | None, nodetype: Callable[[str], Hashable] | None = None
    ) -> MultilayerGraph:
        """Make the network from keys that are texts."""
        nodes = _labels(self.node_keys(), self.node_names)
        if nodetype is not None:
            texts = {key: str(label) for key, label in nodes.items()}
            nodes = {key: self._converted(key, text, nodetype) for key, text in texts.items()}
        return self.build_with(directed, nodes, _labels(self.layers, self.layer_names))

    def build_with(
        self, directed: bool | None, nodes: Mapping[Any, Hashable], names: Mapping[Any, Hashable]
    ) -> MultilayerGraph:
        """Make the network, given the label of each node key and layer key."""
        if directed not in (None, True, False):
            raise InputError(f"directed must be True, False or None, not {directed!r}")
        declared = {nodes[key]: attributes for key, attributes in self.nodes.items()}
        layers: dict[Hashable, LayerRows] = {}
        for key, layer in self.layers.items():
            if layers.setdefault(names[key], layer) is not layer:
                raise layer.origin.error(None, f"the layer {names[key]!r} is spelt in two ways")
        if len(set(nodes.values())) < len(nodes):
            layers = {name: layer.relabelled(nodes) for name, layer in layers.items()}
            nodes = {label: label for label in nodes.values()}
        if directed is None:
            _require_one_listing([layer for layer in layers.values() if layer.directed is None])
        graphs = {
            name: layer.to_graph(bool(layer.directed if directed is None else directed), nodes)
            for name, layer in layers.items()
        }
        for G in graphs.values():
            for node, attributes in G.nodes(data=True):
                attributes.update(declared.get(node, {}) | attributes)
        return MultilayerGraph(graphs, nodes=declared)

    def _converted(self, key: str, text: str, nodetype: Callable[[str], Hashable]) -> Hashable:
        try:
            return nodetype(text)
        except (ValueError, TypeError):
            cause = f"nodetype cannot convert the node {text!r}"
        for layer in self.layers.values():
            if line := layer.line_of(key):
                raise layer.origin.error(line, cause)
        raise InputError(cause)


def _labels(keys: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Hashable]:
    typed = typed_labels([names.get(key, key) for key in keys])
    return {key: typed[names.get(key, key)] for key in keys}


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
        for kind, line, (u, v) in layer.listings():
            usual, usual_line = first_of.setdefault(id(layer.origin), (kind, line))
            if kind == "unequal":
                cause = f"the edge {u} - {v} has a different weight in each direction"
            elif kind != usual:
                cause = (
                    f"the edge {u} - {v} is listed {kind}, but that on line {usual_line} {usual}"
                )
            else:
                continue
            raise layer.origin.error(
                line, f"{cause}, so the direction is unclear; pass directed=True or directed=False"
            )
