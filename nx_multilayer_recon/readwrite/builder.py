"""The one way from rows to a network: labels, direction, and the pairs that are unknown."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any

import networkx as nx

from .._data.unobserved import Unobserved, unobserved
from .._utils.checks import listing
from .._utils.memory import without_collecting
from ..exceptions import InputError, Remedy
from ..graph import MultilayerGraph
from .accounts import Origin, source_table
from .design import Record, restore
from .edge_rows import Attributes, LayerRows
from .labels import NO_ONE, ambiguous_code, footers, labels_of, no_answers
from .order import as_listed
from .sides import deny_sides, mark_sides
from .slices import Slicing
from .values import NoAnswer

_FREE_CLAIMS = 100_000  # nodes times layers that a file may claim without holding anything
_CLAIMS_PER_ENTRY = 100
_COST_OF_A_LAYER = 100  # in nodes


@dataclass
class NetworkBuilder:
    """Collects layers, nodes and edges under a file's own keys, given the reader's options."""

    directed: bool | None = None
    nodetype: Callable[[str], Hashable] | None = None
    decimal: str | None = None
    ignore_case: bool | None = None
    drop_interlayer: bool = False
    unknown: Any = ()
    is_exact: bool = False  # a program wrote the labels, so none is a slip
    weighs_one: bool = False  # the format says that an edge without a weight weighs 1
    slicing: Slicing | None = None  # so a layer's key is a slice's number and a relation
    two_mode: bool | None = None
    layers: dict[Any, LayerRows] = field(default_factory=dict)
    nodes: dict[Any, Attributes] = field(default_factory=dict)
    node_names: dict[str, str] = field(default_factory=dict)
    layer_names: dict[str, Any] = field(default_factory=dict)
    origins: dict[Origin, None] = field(default_factory=dict)
    design: list[Record] = field(default_factory=list)  # as our own tables state it

    def __post_init__(self) -> None:
        if self.directed not in (None, True, False):
            raise InputError(f"directed must be True, False or None, not {self.directed!r}")
        if self.two_mode not in (None, True, False):
            raise InputError(f"two_mode must be True, False or None, not {self.two_mode!r}")
        self.no_answer = NoAnswer(self.unknown)
        self.coded_nodes: set[Any] = set()  # values of `unknown` that are also someone's label
        self.coded_ends: dict[Any, tuple[Origin, int]] = {}  # those that were taken for no node
        self._declared: dict[Any, tuple[Origin, int]] = {}

    def reads(self, origin: Origin, format: str) -> None:
        """Open the account of a file."""
        origin.format = format
        self.origins[origin] = None

    def layer(self, key: Any, origin: Origin) -> LayerRows:
        """Return the layer that the next rows of `origin` go to."""
        if key not in self.layers:
            self.layers[key] = LayerRows(origin, weighs_one=self.weighs_one)
        self.layers[key].origin = origin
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
            if not self.layer(layer, origin).add_edge(line, u, v, attributes):
                origin.skipped["of weight 0"] += 1
        elif u == v or self.drop_interlayer:
            self.layer(layer, origin).add_nodes(u)
            self.layer(other, origin).add_nodes(v)
            origin.skipped["between layers"] += 1
        else:
            raise origin.error(
                line,
                f"this edge joins node {u!r} in layer {layer!r} to node {v!r} in layer {other!r}, "
                "so the network is no multiplex. To leave out such edges, pass ",
                Remedy(drop_interlayer=True),
            )

    def node_keys(self) -> dict[Any, None]:
        keys = dict.fromkeys(self.nodes)
        for layer in self.layers.values():
            keys.update(dict.fromkeys(chain(layer.nodes, chain.from_iterable(layer.edges))))
        return keys

    @without_collecting()
    def build(
        self,
        *,
        from_text: bool = True,
        names: list[Hashable] | None = None,
        is_table: bool = False,
        is_listed: bool = False,
    ) -> MultilayerGraph:
        """Turn the keys into labels, check them, and settle each layer's direction.

        `names` replace those of the layers, in their order. If the network `is_table`, its columns
        may be two kinds of node. If it `is_listed`, its layers come in the chance order of rows.
        """
        keys = self.node_keys()
        for code in self.coded_ends.keys() & keys:  # a node in other rows or files
            raise ambiguous_code(*self.coded_ends[code], code)
        if not self.is_exact:
            for key in footers(self._declared, keys):
                cause = f"is {key!r:.60} a total or a note? If so, remove the row; if a node, "
                raise self._node_error(key, cause, "list it in ", Remedy(nodes=...))
            self._refuse_no_answers(keys)
        checked = partial(
            labels_of, ignore_case=self.ignore_case, is_exact=self.is_exact, from_text=from_text
        )
        node_label = checked(
            keys, "node", self._node_error, names=self.node_names, convert=self.nodetype
        )
        if self.slicing:
            relations = {relation: key for key in self.layers for relation in key[1:]}
            relation_label = checked(
                relations, "layer", lambda key, *cause: self._layer_error(relations[key], *cause)
            )
            layer_label = self._complete_slices(self.slicing, relation_label)
        elif names is None:
            layer_label = checked(self.layers, "layer", self._layer_error, names=self.layer_names)
        else:
            layer_label = dict(zip(self.layers, names, strict=True))
        declared = {node_label[key]: attributes for key, attributes in self.nodes.items()}
        layers = {layer_label[key]: layer for key, layer in self.layers.items()}
        label_of_key = node_label

        # Keys that turned out to be one node or one layer make more rows repeat.
        if len(layers) < len(self.layers) or len(set(node_label.values())) < len(node_label):
            layers = {
                name: LayerRows(
                    layer.origin, layer.directed, layer.reason, layer.is_matrix, layer.weighs_one
                )
                for name, layer in layers.items()
            }
            for key, layer in self.layers.items():
                layers[layer_label[key]].absorb(layer, node_label)
            node_label = {label: label for label in node_label.values()}

        for layer in layers.values():
            layer.complete_weights()
        self._settle_directions(list(layers.values()))
        if self.slicing and not all(layer.is_symmetric() for layer in layers.values()):
            for layer in layers.values():  # a call and its return are two events
                layer.adds_both_ways = True
        graphs = {
            name: layer.to_graph(bool(layer.directed), node_label) for name, layer in layers.items()
        }
        network = with_declared(graphs, declared)
        holes = [_holes(name, layer, node_label) for name, layer in layers.items()]
        network._unobserved = Unobserved(tuple(chain.from_iterable(h._statements for h in holes)))
        if self.two_mode is False:
            deny_sides(network)
        elif self.two_mode or (is_table and not self.is_exact):
            self._mark_sides(network, layers, node_label)
        if self.slicing and not self.slicing.keeps_layers:
            network.times = dict(self.slicing.layout().values())
        elif is_listed and not self.slicing:
            as_listed(network, (origin.columns.get("layer", "") for origin in self.origins))
        restore(network, self.design, label_of_key.get, layer_label.get)
        network.source = source_table(self.origins)
        return network

    def _complete_slices(
        self, slicing: Slicing, relation_label: Mapping[Any, Hashable]
    ) -> dict[Any, Hashable]:
        """Put the slices in order, add the empty ones, and return the name of each layer."""
        layout = slicing.layout()
        slicing.require_few(len(relation_label))
        alike = {relation: layer for (_, relation), layer in self.layers.items()}
        self.layers = {
            (number, relation): self.layers.get((number, relation))
            or LayerRows(other.origin, other.directed, other.reason)
            for number in layout
            for relation, other in alike.items()
        }
        if slicing.keeps_layers:
            return {key: (layout[key[0]][0], relation_label[key[1]]) for key in self.layers}
        return {key: layout[key[0]][0] for key in self.layers}

    def _mark_sides(
        self,
        network: MultilayerGraph,
        layers: Mapping[Any, LayerRows],
        label: Mapping[Any, Hashable],
    ) -> None:
        """Look for two kinds of node, unless the files have said which is which."""
        declared = chain(self.nodes.values(), *(x.nodes.values() for x in layers.values()))
        if any("bipartite" in attributes for attributes in declared):
            return
        if not self.two_mode and any(layer.is_matrix for layer in layers.values()):
            return
        relations: dict[Hashable, list[Any]] = {}
        for name, layer in layers.items():
            if self.slicing:  # all slices of a relation have the same two columns
                name = name[1] if self.slicing.keeps_layers else ""
            relations.setdefault(name, []).append(layer.edges)
        origin = next(iter(self.origins), None) or next(iter(layers.values())).origin
        mark_sides(network, list(relations.values()), label, origin, bool(self.two_mode))

    def _settle_directions(self, layers: list[LayerRows]) -> None:
        if self.directed is None:
            _direction_by_listing([layer for layer in layers if layer.directed is None])
        for layer in layers:
            if self.directed is not None:
                layer.directed = self.directed
                layer.reason = "as asked"
            direction = "directed" if layer.directed else "undirected"
            for origin in set(layer.origins):
                origin.directions[f"{direction}, {layer.reason}"] = None

    def _refuse_no_answers(self, keys: dict[Any, None]) -> None:
        """A word such as "none" that is named, but never names anyone, is hardly a node."""
        suspects = [] if self.no_answer.is_denied else no_answers(keys)
        if not suspects:
            return
        real = {u for layer in self.layers.values() for u, _ in layer.edges}
        real.update(self.nodes, *(layer.nodes for layer in self.layers.values()))
        if codes := [key for key in suspects if key not in real]:
            meanings = dict.fromkeys(
                "that no one was named" if NO_ONE.fullmatch(str(code)) else "no answer"
                for code in codes
            )
            raise self._node_error(
                codes[0],
                f"{listing(codes)} may mean {' or '.join(meanings)}. If so, pass ",
                Remedy(unknown=[*self.no_answer.given, *codes]),
                "; if every value is a name, pass ",
                Remedy(unknown=False),
            )

    def _node_error(self, key: Any, *cause: str | Remedy) -> Exception:
        places = (layer.place_of(key) for layer in self.layers.values())
        found = next(filter(None, places), self._declared.get(key))
        if found is None:
            return next(iter(self.origins)).error(None, *cause)
        return found[0].error(found[1], *cause)

    def _layer_error(self, key: Any, *cause: str | Remedy) -> Exception:
        layer = self.layers[key]
        if not layer.edges:
            return layer.origin.error(None, *cause)
        return layer.origins[0].error(layer.lines[0], *cause)


def with_declared(
    graphs: Mapping[Hashable, nx.Graph], declared: Mapping[Any, Attributes]
) -> MultilayerGraph:
    """Make the network. Its layers, which are the reader's own, get the nodes' attributes too."""
    for G in graphs.values() if any(declared.values()) else ():
        for node, attributes in G.nodes(data=True):
            attributes.update(declared.get(node, {}) | attributes)
    return MultilayerGraph(graphs, nodes=declared)


def relabelled(M: MultilayerGraph, new: Mapping[Any, Any]) -> MultilayerGraph:
    """Give each node a new label, also in the pairs that are unknown."""
    layers = {name: nx.relabel_nodes(G, new) for name, G in M.layers.items()}
    network = M._like(layers, {new[node]: own for node, own in M._declared.items()})
    network.unobserved = None
    for kind, named, names in M.unobserved._statements:
        moved = [(new[x[0]], new[x[1]]) if kind == "pairs" else new[x] for x in named]
        network._unobserved |= unobserved(**{kind: moved}, layers=names)
    return network


def require_modest_claim(origin: Origin, n_nodes: int, n_layers: int, n_entries: int) -> None:
    """Refuse a small file that claims a huge network, before any memory is spent on it."""
    if max(n_nodes, _COST_OF_A_LAYER) * n_layers > _FREE_CLAIMS + _CLAIMS_PER_ENTRY * n_entries:
        raise origin.error(
            None,
            f"the file claims {n_nodes:,} nodes in {n_layers:,} layer(s), but has only "
            f"{n_entries:,} entries. Nodes times layers may be at most {_FREE_CLAIMS:,}, and "
            f"{_CLAIMS_PER_ENTRY} more for each entry",
        )


def _holes(name: Hashable, layer: LayerRows, label: Mapping[Any, Hashable]) -> Unobserved:
    """Return a layer's unknown pairs. They never hide a tie that some row reports."""
    pairs = [pair for pair in layer.unknown_pairs if pair not in layer.edges]
    if not layer.directed:
        pairs = [(u, v) for u, v in pairs if (v, u) not in layer.edges]
        if layer.is_matrix:  # a 0 in the other half settles the pair
            pairs = [(u, v) for u, v in pairs if (v, u) in layer.unknown_pairs]
    answered = {u for u, _ in layer.edges} if layer.unanswered else set()
    answered |= layer.named_no_one
    silent = [label[node] for node in layer.unanswered if node not in answered]
    return unobserved(
        [(label[u], label[v]) for u, v in pairs],
        sources=silent if layer.directed else (),
        among=() if layer.directed else silent,  # either end could have reported a tie
        layers=[name],
    )


def _direction_by_listing(layers: list[LayerRows]) -> None:
    """A file is undirected if it lists every edge one way, or every edge both ways alike."""
    first_of: dict[Origin, tuple[str, int]] = {}
    for layer in layers:
        layer.directed = False
        for kind, number, (u, v) in islice(layer.listings(), None if layer.has_returns() else 1):
            origin = layer.origins[number]
            line = layer.lines[number]
            usual, usual_line = first_of.setdefault(origin, (kind, line))
            if kind == "unequal":
                cause = f"the edge {u!r} - {v!r} has a different weight in each direction"
            elif kind != usual:
                cause = f"the edge {u!r} - {v!r} is listed {kind}, "
                cause += f"but that on line {usual_line} {usual}"
            else:
                layer.reason = f"as every edge is listed {kind}"
                continue
            raise origin.error(
                line,
                f"{cause}, so the direction is unclear; pass ",
                Remedy(directed=True),
                " or ",
                Remedy(directed=False),
            )
