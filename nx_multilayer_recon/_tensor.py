"""The one conversion: any form of a network to a validated sparse tensor."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

from ._layers import arrays_are_directed, as_sparse, layer_position
from ._weights import LARGEST_WEIGHT, edge_weights, refuse_weight, require_weight_attribute
from .exceptions import InputError
from .graph import MultilayerGraph, Network, layers_of

Locator = Callable[[Iterable[Any]], np.ndarray]


@dataclass(frozen=True, eq=False)
class Tensor:
    """The positive entries of an L x N x N array, sorted by layer, source and target.

    There are no self-loops. If no layer is directed, a pair appears once, with source < target.
    Otherwise the edges of undirected layers appear both ways.
    """

    nodes: Sequence[Hashable]
    layers: tuple[Hashable, ...]
    layer_is_directed: tuple[bool, ...]
    layer: np.ndarray
    source: np.ndarray
    target: np.ndarray
    counts: np.ndarray

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def n_layers(self) -> int:
        return len(self.layers)

    @property
    def directed(self) -> bool:
        return any(self.layer_is_directed)

    @cached_property
    def _node_positions(self) -> dict[Hashable, int]:
        return {node: position for position, node in enumerate(self.nodes)}

    def node_positions(self, nodes: Iterable[Hashable]) -> np.ndarray:
        positions = self._node_positions

        def position(node: Hashable) -> int:
            try:
                return positions[node]
            except (KeyError, TypeError):
                raise nx.NodeNotFound(f"Node {node!r} is not in the network.") from None

        return np.fromiter(map(position, nodes), np.int32)

    def layer_position(self, layer: Hashable) -> int:
        return layer_position(layer, self.layers)

    def entries_of(self, layer: int) -> slice:
        return slice(*np.searchsorted(self.layer, np.array([layer, layer + 1], np.int32)))

    def edges(self, layer: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the ends of a layer's edges, each edge once."""
        entries = self.entries_of(layer)
        source, target = self.source[entries], self.target[entries]
        once = self.layer_is_directed[layer] | (source < target)
        return source[once], target[once]

    def matrix(self, layer: int) -> sparse.csr_array:
        """Return a layer's adjacency matrix, which is symmetric if the layer is undirected."""
        return self._matrix(self.entries_of(layer))

    def weighted_sum(self, layer_weights: np.ndarray) -> sparse.csr_array:
        """Return the sum of the adjacency matrices, each times its weight."""
        scaled = replace(self, counts=self.counts * layer_weights[self.layer])
        return scaled._matrix(scaled.counts > 0)

    def supporting_sum(self, layer_weights: np.ndarray, layer: int) -> sparse.csr_array:
        """Return `weighted_sum` as evidence about `layer`: symmetric if that is undirected."""
        total = self.weighted_sum(layer_weights)
        if self.directed and not self.layer_is_directed[layer]:
            return (total + total.T) / 2
        return total

    def _matrix(self, entries: slice | np.ndarray) -> sparse.csr_array:
        ends = self.source[entries], self.target[entries]
        matrix = sparse.csr_array((self.counts[entries], ends), shape=(self.n_nodes,) * 2)
        return matrix if self.directed else matrix + matrix.T

    def keep(self, entries: np.ndarray) -> "Tensor":
        """Return the tensor with only the entries that a boolean array marks."""
        arrays = ("layer", "source", "target", "counts")
        return replace(self, **{name: getattr(self, name)[entries] for name in arrays})

    def without(self, layer: int, source: np.ndarray, target: np.ndarray) -> "Tensor":
        """Return the tensor less these edges of one layer."""
        gone = self.pair_keys(source, target)
        if not self.layer_is_directed[layer]:
            gone = np.concatenate([gone, self.pair_keys(target, source)])
        entries = self.entries_of(layer)
        kept = np.ones(len(self.counts), bool)
        kept[entries] = ~np.isin(self.pair_keys(self.source[entries], self.target[entries]), gone)
        return self.keep(kept)

    def unweighted(self) -> "Tensor":
        return replace(self, counts=np.ones_like(self.counts))

    def undirected(self) -> "Tensor":
        """Return the tensor with the two directions of each pair added up."""
        matrices = (matrix + matrix.T for matrix in map(self.matrix, range(self.n_layers)))
        flags = (False,) * self.n_layers
        return from_matrices(matrices, self.nodes, self.layers, flags) if self.directed else self

    def both_ways(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the layer, source and target of each entry, with an undirected pair twice."""
        if self.directed:
            return self.layer, self.source, self.target
        u, v = self.source, self.target
        return np.tile(self.layer, 2), np.append(u, v), np.append(v, u)

    def pair_keys(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Number the ordered pairs. ``divmod(key, n_nodes)`` gives a pair back."""
        return source.astype(np.int64) * self.n_nodes + target


class Adjacency(NamedTuple):
    """A network as N x N matrices, loops included, which are made one at a time."""

    matrices: Iterable[sparse.csr_array]
    nodes: Sequence[Hashable]
    layers: tuple[Hashable, ...]
    layer_is_directed: tuple[bool, ...]


def to_tensor(M: Network, weight: Hashable = None) -> Tensor:
    return from_matrices(*adjacency_matrices(M, weight))


def adjacency_matrices(M: Network, weight: Hashable) -> Adjacency:
    """Check a network. Graphs count each edge as 1 or as its `weight`; arrays hold counts."""
    layers = layers_of(M)
    if not layers:
        raise InputError("the network has no layers")
    graphs = [layer for layer in layers.values() if isinstance(layer, nx.Graph)]
    require_weight_attribute(graphs, weight)
    if not graphs and weight not in (None, "weight"):
        raise InputError(f"arrays have no weight attribute {weight!r}: their entries are counts")
    for name, layer in layers.items():
        if not isinstance(layer, nx.Graph):
            _check_entries(name, layer)

    nodes = M.nodes if isinstance(M, MultilayerGraph) else _all_nodes(layers.values())
    at = _locator(nodes) if graphs else None
    arrays_directed = arrays_are_directed(layers.values())
    is_directed = [
        layer.is_directed() if isinstance(layer, nx.Graph) else arrays_directed
        for layer in layers.values()
    ]
    matrices = (
        _graph_matrix(layer, at, len(nodes), weight, name)
        if at and isinstance(layer, nx.Graph)
        else _array_matrix(layer, at, len(nodes))
        for name, layer in layers.items()
    )
    return Adjacency(matrices, nodes, tuple(layers), tuple(is_directed))


def from_matrices(
    matrices: Iterable[sparse.csr_array],
    nodes: Sequence[Hashable],
    layers: tuple[Hashable, ...],
    layer_is_directed: tuple[bool, ...],
) -> Tensor:
    """Build a tensor from adjacency matrices, which are symmetric for undirected layers."""
    sources, targets, counts = [], [], []
    directed = any(layer_is_directed)
    for matrix in matrices:
        matrix.sum_duplicates()
        entries = matrix.tocoo(copy=False)
        row, column = entries.coords
        kept = (row != column if directed else row < column) & (entries.data > 0)
        sources.append(row[kept].astype(np.int32, copy=False))
        targets.append(column[kept].astype(np.int32, copy=False))
        counts.append(entries.data[kept].astype(float, copy=False))
    layer = np.repeat(np.arange(len(layers), dtype=np.int32), [len(part) for part in counts])
    source, target, count = map(np.concatenate, (sources, targets, counts))
    return Tensor(nodes, layers, layer_is_directed, layer, source, target, count)


def _all_nodes(layers: Iterable[Any]) -> Sequence[Hashable]:
    node_sets = [G if isinstance(G, nx.Graph) else range(G.shape[0]) for G in layers]
    if all(isinstance(nodes, range) for nodes in node_sets):
        return range(max(map(len, node_sets)))
    return tuple(dict.fromkeys(chain(*node_sets)))


def _locator(nodes: Sequence[Any]) -> Locator:
    """Return a function from labels to their positions."""
    if all(type(node) is int and 0 <= node < 2 * len(nodes) for node in nodes):
        table = np.zeros(2 * len(nodes), np.int32)  # a large dict would miss the cache at each edge
        table[list(nodes)] = np.arange(len(nodes))
        return lambda labels: table[np.fromiter(labels, np.int64)]
    positions = {node: position for position, node in enumerate(nodes)}
    return lambda labels: np.fromiter(map(positions.__getitem__, labels), np.int32)


def _graph_matrix(
    G: nx.Graph, at: Locator, n: int, weight: Hashable, name: Hashable
) -> sparse.csr_array:
    if weight is None and not G.is_multigraph():  # the common case needs no loop in Python
        neighbours = dict(G.adjacency())
        source = np.repeat(at(neighbours), [len(row) for row in neighbours.values()])
        target = at(chain.from_iterable(neighbours.values()))
        return _square(np.ones(len(source)), source, target, n)
    source, target = at(u for u, _ in G.edges()), at(v for _, v in G.edges())
    matrix = _square(edge_weights(G.edges(data=True), weight, name), source, target, n)
    return matrix if G.is_directed() else matrix + matrix.T - sparse.diags_array(matrix.diagonal())


def _array_matrix(array: Any, at: Locator | None, n: int) -> sparse.csr_array:
    matrix = as_sparse(array)
    if at is None:  # without graphs, a row's number is its position
        matrix.resize(n, n)
        return matrix
    entries, position = matrix.tocoo(), at(range(matrix.shape[0]))
    return _square(entries.data, position[entries.row], position[entries.col], n)


def _square(values: np.ndarray, row: np.ndarray, column: np.ndarray, n: int) -> sparse.csr_array:
    return sparse.csr_array((values, (row, column)), shape=(n, n))


def _check_entries(name: Hashable, array: Any) -> None:
    entries = sparse.coo_array(array.astype(float, copy=False) if array.dtype == "f2" else array)
    values = entries.data.astype(float, copy=False)
    for bad in np.flatnonzero(~((values >= 0) & (values <= LARGEST_WEIGHT)))[:1]:
        refuse_weight(float(values[bad]), int(entries.row[bad]), int(entries.col[bad]), name)
