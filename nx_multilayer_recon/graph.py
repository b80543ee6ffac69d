"""The container for a multilayer network."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import networkx as nx
import numpy as np

from ._data.direction import DirectedLayers, layer_directions
from ._data.layers import (
    array_to_networkx,
    empty_graph,
    layer_position,
    layer_positions,
    named_layers,
)
from ._data.mask import per_layer
from ._data.nodes import NodeTable, agreed_attributes
from ._data.tensor import Tensor, as_seen_by
from ._data.times import Time, checked_times, timeline, told_times
from ._data.unobserved import (
    Missing,
    Unobserved,
    hidden_edges,
    in_labels,
    masked_entries,
    masks_of,
    own_mask,
    restricted,
    reversed_in,
    sparing,
)
from ._data.weights import edge_weights, require_weight_attribute
from ._utils.checks import one_or_many
from ._utils.display import ShownAsTable, Table, counted
from .exceptions import InputError, NotAGraphError


class _Layers(Mapping[Hashable, nx.Graph]):
    """A read-only view of a dict, like `types.MappingProxyType`, which does not pickle."""

    def __init__(self, layers: dict[Hashable, nx.Graph]) -> None:
        self._layers = layers

    def __getitem__(self, name: Hashable) -> nx.Graph:
        return self._layers[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._layers)

    def __reversed__(self) -> Iterator[Hashable]:
        return reversed(self._layers)

    def __len__(self) -> int:
        return len(self._layers)

    def __or__(self, other: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        return {**self, **other}

    def __ror__(self, other: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        return {**other, **self}

    def copy(self) -> dict[Hashable, nx.Graph]:
        return dict(self)

    def __repr__(self) -> str:
        return repr(self._layers)


class MultilayerGraph(ShownAsTable):
    """Several relations, each a NetworkX graph, over one set of nodes.

    Every function here also takes a plain list or dict of layers. The container adds nodes that
    are in no layer, and lets NetworkX's own functions run on a layer: ``nx.pagerank(M,
    layer="work")``. It is deliberately no `nx.Graph`, so nothing flattens it by accident.

    Parameters
    ----------
    layers : list or dict of graphs, or an (L, N, N) array
        A list names its layers 0, 1, ... NetworkX graphs are held by reference and never
        changed. igraph graphs and arrays are converted, and an array's entries become the edge
        attribute ``"weight"``, and go on counting as they do in the array. Pass large arrays
        straight to the functions instead.
    nodes : iterable, or mapping of node to attributes, optional
        Nodes that belong to the network even if no layer has them.
    unobserved : result of `unobserved`, or any other value of ``missing=``, optional
        The pairs that nobody looked at. The masked entries of a masked array count too.
    times : dict of layer to number or date, or a list with one for each layer, optional
        When each layer was observed. A layer that it leaves out, such as distances, has no time.

    Attributes
    ----------
    source : Table or None
        How each file was read, and what became of its rows. The readers set it.
    citation : str or None
        Whom to cite for the data. `datasets.load` sets it.

    Examples
    --------
    >>> M = nxm.MultilayerGraph({"work": nx.path_graph(3), "lunch": nx.Graph([(2, 3)])})
    >>> M
    <MultilayerGraph: 4 nodes, 2 layers, 3 edges, undirected>
    >>> nx.degree_centrality(M, layer="work")
    {0: 0.5, 1: 1.0, 2: 0.5}
    """

    __networkx_backend__ = "multilayer"

    def __init__(
        self,
        layers: "Network" = (),
        *,
        nodes: Iterable[Hashable] | None = None,
        unobserved: Missing = None,
        times: Mapping[Any, Any] | Iterable[Any] | None = None,
    ) -> None:
        self._declared: dict[Hashable, dict[Any, Any]] = {}
        self.citation: str | None = None
        self.source: Table | None = None
        self._unobserved = Unobserved(())
        self._counted: set[Hashable] = set()  # the layers that were arrays
        self._times: dict[Hashable, Time] | None = None
        self._is_ordered = True  # false if only rows or a listing put the layers in their order
        if isinstance(layers, MultilayerGraph):
            self.citation = layers.citation
            self.source = layers.source
            self._unobserved = layers._unobserved
            self._declared.update(layers._declared)
            self._counted.update(layers._counted)
            self._times = layers._times
            self._is_ordered = layers._is_ordered
            layers = layers._layers
        given = named_layers(layers)
        directions = (
            layers.is_directed
            if isinstance(layers, DirectedLayers)
            else layer_directions(given.values(), map(own_mask, given.values()))
        )
        self._layers: dict[Hashable, nx.Graph] = {
            name: layer
            if isinstance(layer, nx.Graph)
            else array_to_networkx(layer, directed, name=name)
            for (name, layer), directed in zip(given.items(), directions, strict=True)
        }
        self._counted.update(name for name, G in given.items() if not isinstance(G, nx.Graph))
        for node in () if nodes is None else nodes:
            attributes = dict(nodes[node]) if isinstance(nodes, Mapping) else {}
            self._declared[node] = self._declared.get(node, {}) | attributes
        self._unobserved |= masked_entries(given)
        if unobserved is not None:
            self._unobserved |= self._checked_holes(unobserved)
        if times is not None:
            self._times = checked_times(times, self._layers)

    @property
    def times(self) -> dict[Hashable, Time] | None:
        """The number or date at which each layer was observed, or None. It can be set.

        Without it, whatever needs time goes by names that tell their order, such as 2019,
        "2019-03" or "wave10", or else by the order in which you gave the layers.
        """
        return None if self._times is None else dict(self._times)

    @times.setter
    def times(self, times: Mapping[Any, Any] | Iterable[Any] | None) -> None:
        self._times = checked_times(times, self._layers)

    @property
    def unobserved(self) -> Unobserved:
        """The pairs that nobody looked at, which every function adds to its ``missing=``.

        It is false if there are none. Set it to None to take them all for non-edges.
        """
        return self._unobserved

    @unobserved.setter
    def unobserved(self, missing: Missing) -> None:
        self._unobserved = self._checked_holes(missing)

    def _checked_holes(self, missing: Missing) -> Unobserved:
        return in_labels(missing, NodeTable(self.nodes), tuple(self._layers))

    @property
    def layers(self) -> Mapping[Hashable, nx.Graph]:
        """The layers by name, in order."""
        return _Layers(self._layers)

    @property
    def nodes(self) -> tuple[Hashable, ...]:
        """The nodes of all layers and then those given as `nodes`, in first-seen order."""
        return tuple(dict.fromkeys(chain(*self._layers.values(), self._declared)))

    def node_attributes(self, layer: Hashable = None) -> dict[Hashable, dict[Any, Any]]:
        """Return each node's attributes.

        Parameters
        ----------
        layer : layer name, optional
            Give those that hold in this layer, such as a wave: its own values, and for the rest
            those of the whole network or, if it has a time, the latest before it.

        Returns
        -------
        dict of node to dict
            Without a `layer`, a value on which the layers disagree is left out.
        """
        of_layers = agreed_attributes(self._layers.values())
        merged = {
            node: of_layers.get(node, {}) | self._declared.get(node, {}) for node in self.nodes
        }
        if layer is None:
            return merged
        layer_position(layer, self._layers)
        if self._times and layer in self._times:
            in_order = list(timeline(self._layers, self._times, self._is_ordered))
            for earlier in reversed(in_order[: in_order.index(layer)]):
                for node, attributes in self._layers[earlier].nodes(data=True):
                    merged[node] = attributes | merged[node]
        for node, attributes in self._layers[layer].nodes(data=True):
            merged[node] |= attributes
        return merged

    def add_layer(self, G: nx.Graph, name: Hashable = None, *, time: Any = None) -> None:
        """Add a layer.

        Holes that were stated for all layers are its holes too, unless it has edges in them. Those
        show that it was observed in another way, as when records join a survey.

        Parameters
        ----------
        G : graph or matrix
            The layer.
        name : hashable, optional
            By default the next free number.
        time : number or date, optional
            When it was observed. If the other layers are named after their times, its name tells.
        """
        if name is None:
            name = next(n for n in count(len(self._layers)) if n not in self._layers)
        if name in self._layers:
            raise InputError(f"there is already a layer {name!r}; remove it first")
        extended = MultilayerGraph(self._layers | {name: G}, nodes=self._declared)
        if time is None and self._times and self._times == told_times(self._times):
            time = (told_times([*self._times, name]) or {}).get(name)
        if time is not None:
            earlier = self._times or told_times(self._layers) or {}
            self._times = checked_times(earlier | {name: time}, extended._layers)
        if self._unobserved and self._layers:
            nodes = NodeTable(extended.nodes)
            new = extended._layers[name]
            self._unobserved = sparing(self._unobserved, new, nodes, list(self._layers))
        self._layers.update(extended._layers)
        self._counted |= extended._counted
        self._unobserved |= extended._unobserved

    def remove_layer(self, name: Hashable) -> None:
        """Remove a layer. The others keep their names.

        Parameters
        ----------
        name : hashable
            That of the layer.
        """
        layer_position(name, self._layers)
        del self._layers[name]
        self._counted.discard(name)
        self._times = self._times_of(self._layers)
        self._unobserved = restricted(self._unobserved, set(self.nodes), self._layers)

    def select(self, names: Iterable[Hashable]) -> "MultilayerGraph":
        """Return a network of the named layers, in that order, which shares their graphs.

        Parameters
        ----------
        names : iterable of layer names
            The layers to keep.
        """
        names = one_or_many(names, self._layers)
        layer_positions(names, self._layers)
        chosen = self._like({name: self._layers[name] for name in names}, self._declared)
        chosen._is_ordered = True
        return chosen

    def subgraph(self, nodes: Iterable[Hashable]) -> "MultilayerGraph":
        """Return a copy that has only these nodes and the edges among them.

        Parameters
        ----------
        nodes : iterable of nodes
            The nodes to keep.
        """
        known = set(self.nodes)
        keep = dict.fromkeys(one_or_many(nodes, known))
        for node in keep:
            if node not in known:
                raise nx.NodeNotFound(f"Node {node!r} is not in the network.")
        # G.subgraph would list the nodes in the order of a set, which varies between runs.
        layers = {
            name: nx.subgraph_view(G, filter_node=lambda node: node in keep).copy()
            for name, G in self._layers.items()
        }
        return self._like(layers, {n: a for n, a in self._declared.items() if n in keep})

    def reverse(self, layers: Iterable[Hashable] | None = None) -> "MultilayerGraph":
        """Return a copy with the edges and unobserved pairs of `layers`, or of all, reversed.

        Parameters
        ----------
        layers : iterable of layer names, optional
            The layers to reverse. By default all.
        """
        names = list(self._layers)
        turned = set(names if layers is None else self.select(layers).layers)
        graphs = {
            name: G.reverse() if name in turned and G.is_directed() else G.copy()
            for name, G in self._layers.items()
        }
        network = self._like(graphs, self._declared)
        network._unobserved = reversed_in(self._unobserved, turned, names)
        return network

    def aggregate(self, weight: Hashable = None) -> nx.Graph:
        """Return one graph whose ``"weight"`` counts a pair's edges, or sums their `weight`.

        Edges on unobserved pairs are left out.

        Parameters
        ----------
        weight : str, optional
            The edge attribute to sum. By default each edge counts 1.
        """
        require_weight_attribute(self._layers.values(), weight)
        flat = empty_graph(self.is_directed())
        flat.add_nodes_from(self.node_attributes().items())
        for name, G in self._observed_layers().items():
            both_ways = flat.is_directed() and not G.is_directed()
            edges = list((G.to_directed(as_view=True) if both_ways else G).edges(data=True))
            for (u, v, _), value in zip(edges, edge_weights(edges, weight, name), strict=True):
                earlier = flat.get_edge_data(u, v, {"weight": 0})["weight"]
                flat.add_edge(u, v, weight=earlier + (1 if weight is None else float(value)))
        return flat

    def copy(self) -> "MultilayerGraph":
        """Return a network with a copy of each layer."""
        layers = {name: G.copy() for name, G in self._layers.items()}
        return self._like(layers, self._declared)

    def number_of_nodes(self) -> int:
        """Return the number of nodes."""
        return len(self.nodes)

    def number_of_layers(self) -> int:
        """Return the number of layers."""
        return len(self._layers)

    def number_of_edges(self, layer: Hashable = None) -> int:
        """Return the number of edges of one layer, or of all, apart from unobserved pairs.

        Parameters
        ----------
        layer : name, optional
            The layer to count. By default all.
        """
        chosen = self if layer is None else self.select([layer])
        return sum(G.number_of_edges() for G in chosen._observed_layers().values())

    def is_directed(self) -> bool:
        """Tell whether any layer is directed."""
        return any(G.is_directed() for G in self._layers.values())

    def is_multigraph(self) -> bool:
        """Tell whether any layer is a multigraph."""
        return any(G.is_multigraph() for G in self._layers.values())

    def describe(self) -> str:
        """Return the size and direction in words."""
        return (
            f"{counted(self.number_of_nodes(), 'node')}, {counted(len(self._layers), 'layer')}, "
            f"{counted(self.number_of_edges(), 'edge')}, "
            f"{'directed' if self.is_directed() else 'undirected'}"
        )

    def __repr__(self) -> str:
        return f"<MultilayerGraph: {self.describe()}>"

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> NoReturn:
        raise NotAGraphError(
            "len(M) could mean two things: use M.number_of_nodes() or M.number_of_layers()"
        )

    def __getitem__(self, key: object) -> NoReturn:
        """Loops and ``in`` end here too."""
        raise NotAGraphError(
            "a MultilayerGraph cannot be indexed or iterated: use M.layers[name] for a layer, "
            "M.layers.values() for all of them, and M.nodes for the nodes"
        )

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __getattr__(self, name):
            if name.startswith("_") or not hasattr(nx.DiGraph, name):
                return object.__getattribute__(self, name)
            raise NotAGraphError(
                f"a MultilayerGraph is no single graph: use M.layers[name].{name} for one layer, "
                f"or M.aggregate().{name} for the merged layers"
            )

    def _like(
        self, layers: Mapping[Hashable, nx.Graph], nodes: Mapping[Hashable, Any]
    ) -> "MultilayerGraph":
        derived = MultilayerGraph(layers, nodes=nodes)
        derived.citation = self.citation
        derived.source = self.source
        derived._counted = self._counted & layers.keys()
        derived._times = self._times_of(layers)
        derived._is_ordered = self._is_ordered
        if self._unobserved:
            derived._unobserved = restricted(self._unobserved, set(derived.nodes), layers)
        return derived

    def _times_of(self, layers: Iterable[Hashable]) -> dict[Hashable, Time] | None:
        times = self._times or {}
        return {name: times[name] for name in layers if name in times} or None

    def _observed_layers(self) -> dict[Hashable, nx.Graph]:
        """Return the layers. One that has edges on unobserved pairs is a copy without them."""
        layers = dict(self._layers)
        if not self._unobserved:
            return layers
        nodes = NodeTable(self.nodes)
        masks = masks_of(self._unobserved, nodes, tuple(layers))
        masks = per_layer(as_seen_by, masks, [G.is_directed() for G in layers.values()])
        for (name, G), mask in zip(self._layers.items(), masks, strict=True):
            if hidden := hidden_edges(G, mask, nodes):
                layers[name] = G.copy()
                layers[name].remove_edges_from(hidden)
        return layers

    def _summary(self) -> Table:
        layers = self._observed_layers()
        rows = [(name, len(G), G.number_of_edges(), G.is_directed()) for name, G in layers.items()]
        return Table(("layer", "nodes", "edges", "directed"), rows, self.describe())


Network: TypeAlias = MultilayerGraph | Sequence[Any] | Mapping[Any, Any] | np.ndarray | Tensor


def layers_of(M: Network) -> Mapping[Hashable, Any]:
    """Return the layers by name, leaving arrays as they are."""
    return M.layers if isinstance(M, MultilayerGraph) else named_layers(M)


def rereadable(M: Network) -> Network:
    """Return a network that can be read twice, which a generator of layers cannot."""
    return named_layers(M) if isinstance(M, Iterator) else M


def with_graphs_only(M: Network) -> MultilayerGraph:
    """Return the part of a network that can have attributes. No array is converted."""
    if isinstance(M, MultilayerGraph):
        return M
    layers = {} if isinstance(M, Tensor) else named_layers(M)
    return MultilayerGraph({name: G for name, G in layers.items() if isinstance(G, nx.Graph)})


def node_attributes_of(M: Network) -> dict[Hashable, dict[Any, Any]]:
    """Return the attributes of the nodes that are in a graph or declared."""
    return with_graphs_only(M).node_attributes()
