"""The one conversion: any form of a network to a validated tensor."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

from ..exceptions import InputError
from ..graph import MultilayerGraph, Network, layers_of
from .attributes import attribute_columns
from .direction import DirectedLayers, layer_directions
from .layers import array_to_networkx, as_sparse, named_layers, symmetric_part
from .mask import Mask, per_layer
from .nodes import NodeTable
from .tensor import Tensor, as_seen_by, from_matrices
from .two_mode import sides_of
from .unobserved import Missing, masks_of, warn_of_hidden_ties
from .weights import checked_weights, complete_weights, require_weight_attribute, require_weights

Locator = Callable[[Iterable[Any]], np.ndarray]


class Adjacency(NamedTuple):
    """A network as N x N matrices, loops included, which are made one at a time."""

    matrices: Iterable[sparse.csr_array]
    nodes: NodeTable
    layers: tuple[Hashable, ...]
    layer_is_directed: tuple[bool, ...]
    masks: tuple[Mask, ...]
    members: dict[Hashable, np.ndarray]


def to_tensor(
    M: Network,
    weight: Hashable = None,
    missing: Missing = None,
    attributes: Any = None,
    *,
    layer: Hashable = None,
    may_lack: bool = False,
) -> Tensor:
    """Convert a network, with its design. A tensor passes through.

    It gets the node `attributes` that are named, as they hold in `layer`. If edges `may_lack` their
    weight, those get an infinite one.
    """
    if isinstance(M, Tensor):
        return M if missing is None else M.hiding(masks_of(missing, M.nodes, M.layers))
    M = M if isinstance(M, MultilayerGraph | DirectedLayers) else named_layers(M)
    found = adjacency_matrices(M, weight, missing, may_lack)
    nodes = found.nodes
    if attributes is not None:
        nodes = NodeTable(nodes.labels, attribute_columns(M, nodes.labels, attributes, layer))
    tensor = from_matrices(
        found.matrices, nodes, found.layers, found.layer_is_directed, found.masks
    )
    tensor = replace(tensor, members=found.members)
    declared = {}
    if isinstance(M, MultilayerGraph):
        tensor = replace(tensor, times=M.times, is_ordered=M._is_ordered)
        declared = M._declared
    return replace(tensor, sides=sides_of(tensor, layers_of(M), declared))


def adjacency_matrices(
    M: Network, weight: Hashable, missing: Missing = None, may_lack: bool = False
) -> Adjacency:
    """Check a network. Graphs count each edge as 1 or as its `weight`; arrays hold counts."""
    layers = layers_of(M)
    if not layers:
        raise InputError("the network has no layers")
    graphs = [layer for layer in layers.values() if isinstance(layer, nx.Graph)]
    require_weight_attribute(graphs, weight)
    if not graphs and weight not in (None, "weight"):
        raise InputError(f"arrays have no weight attribute {weight!r}: their entries are counts")
    labels = M.nodes if isinstance(M, MultilayerGraph) else _all_nodes(layers.values())
    nodes = NodeTable(labels)
    at = _locator(labels) if graphs else None

    placed = []
    masks = list(masks_of(missing, nodes, tuple(layers)))
    if isinstance(M, MultilayerGraph) and M.unobserved:
        warn_of_hidden_ties(M.unobserved, nodes, layers)
        own_masks = masks_of(M.unobserved, nodes, tuple(layers))
        masks = list(per_layer(lambda *both: Mask.union(both), masks, own_masks))
    for position, layer in enumerate(layers.values()):
        if np.ma.is_masked(layer):
            own = _placed(np.ma.getmaskarray(layer), at, len(nodes)).nonzero()
            masks[position] = Mask.union([masks[position], Mask.of_pairs(len(nodes), *own)])
        placed.append(layer if isinstance(layer, nx.Graph) else _placed(layer, at, len(nodes)))
    warn_of_hidden_ties(missing, nodes, dict(zip(layers, placed, strict=True)))
    were_arrays = M._counted if isinstance(M, MultilayerGraph) else ()
    is_directed = (
        M.is_directed if isinstance(M, DirectedLayers) else layer_directions(placed, masks)
    )
    seen_by = per_layer(as_seen_by, masks, is_directed)
    matrices = (
        _graph_matrix(layer, at, mask, weight, name, name in were_arrays, may_lack)
        if at and isinstance(layer, nx.Graph)
        else _array_matrix(layer, directed, mask, nodes, name)
        for name, layer, directed, mask in zip(layers, placed, is_directed, seen_by, strict=True)
    )
    own_nodes = {name: _nodes_of(layer) for name, layer in layers.items()}
    members = {name: at(own) for name, own in own_nodes.items() if at and len(own) < len(nodes)}
    return Adjacency(matrices, nodes, tuple(layers), is_directed, seen_by, members)


def _nodes_of(layer: Any) -> Collection[Hashable]:
    return layer if isinstance(layer, nx.Graph) else range(layer.shape[0])


def _all_nodes(layers: Iterable[Any]) -> Sequence[Hashable]:
    node_sets = list(map(_nodes_of, layers))
    if all(isinstance(nodes, range) for nodes in node_sets):
        return range(max(map(len, node_sets)))
    return tuple(dict.fromkeys(chain(*node_sets)))


def _locator(nodes: Sequence[Any]) -> Locator:
    """Return a function from the labels of these nodes to their positions.

    A large dict would miss the cache several times at each edge, so NumPy looks up the hashes.
    """
    hashes = np.fromiter(map(hash, nodes), np.int64, len(nodes))
    order = np.argsort(hashes).astype(np.int32)
    n_buckets = 4 << len(nodes).bit_length()
    ordered = hashes[order]
    bucket = hashes % n_buckets
    if (ordered[1:] == ordered[:-1]).any():
        positions = {node: position for position, node in enumerate(nodes)}
        return lambda labels: np.fromiter(map(positions.__getitem__, labels), np.int32)
    table = np.zeros(n_buckets, np.int32)
    table[bucket] = np.where(np.bincount(bucket)[bucket] == 1, np.arange(len(nodes)), -1)

    def located(labels: Iterable[Any]) -> np.ndarray:
        wanted = np.fromiter(map(hash, labels), np.int64)
        found = table.take(wanted & (n_buckets - 1))
        shared = np.flatnonzero(found < 0)
        found[shared] = order[np.searchsorted(ordered, wanted[shared])]
        return found

    return located


def _graph_matrix(
    G: nx.Graph,
    at: Locator,
    mask: Mask,
    weight: Hashable,
    name: Hashable,
    was_array: bool,
    may_lack: bool,
) -> sparse.csr_array:
    """No loop over the edges runs in Python. An undirected edge is met from both of its ends."""
    neighbours = dict(G.adjacency())
    source = np.repeat(at(neighbours), list(map(len, neighbours.values())))
    target = at(chain.from_iterable(neighbours.values()))

    def attributes() -> Iterator[Any]:
        return chain.from_iterable(row.values() for row in neighbours.values())

    data: Iterator[Any] = attributes()
    if G.is_multigraph():
        n_parallel = np.fromiter(map(len, attributes()), int)
        source = np.repeat(source, n_parallel)
        target = np.repeat(target, n_parallel)
        data = chain.from_iterable(parallel.values() for parallel in data)
    if mask:
        seen = ~mask.hides(source, target)
        source = source[seen]
        target = target[seen]
        data = compress(data, seen.tolist())
    if weight is None and not was_array:
        return _square(np.ones(len(source)), source, target, mask.n_nodes)

    def ends(edge: int) -> Iterator[Hashable]:
        label = dict(zip(at(G).tolist(), G, strict=True))
        return (label[end[edge]] for end in (source, target))

    weights = checked_weights(data, "weight" if weight is None else weight, ends, name)
    if weight is None:  # an array's entries are counts, and an edge that was added later counts 1
        weights = np.nan_to_num(weights, nan=1)
    elif may_lack:
        weights = np.nan_to_num(weights, nan=np.inf)
    else:
        weights = complete_weights(weights, weight, ends, name, is_loop=source == target)
    return _square(weights, source, target, mask.n_nodes)


def _placed(array: Any, at: Locator | None, n: int) -> Any:
    """Return an array whose rows are the network's nodes. It keeps the type of its numbers."""
    if at is None:  # without graphs, a row's number is its position
        return array
    entries = as_sparse(array).tocoo()
    size = array.shape[0]
    position = at(range(size))
    values = entries.data.astype(np.float32 if array.dtype == np.float32 else float)
    return _square(values, position[entries.row], position[entries.col], n)


def _array_matrix(
    array: Any, directed: bool, mask: Mask, nodes: NodeTable, name: Hashable
) -> sparse.csr_array:
    matrix = as_sparse(array)
    if mask:  # a masked row has its diagonal masked too, and no mask holds loops
        row, column = matrix.tocoo(copy=False).coords
        matrix.data[mask.hides(row, column) | (row == column)] = 0
        matrix.eliminate_zeros()
    require_weights(matrix, nodes.labels, name)
    return matrix if directed else symmetric_part(matrix)


def _square(values: np.ndarray, row: np.ndarray, column: np.ndarray, n: int) -> sparse.csr_array:
    return sparse.csr_array((values, (row, column)), shape=(n, n))


def as_graphs(tensor: Tensor) -> list[nx.Graph]:
    """Return a graph of each layer's observed edges, with their counts as ``"weight"``."""
    return [
        array_to_networkx(tensor.matrix(layer), directed, tensor.nodes.labels)
        for layer, directed in enumerate(tensor.layer_is_directed)
    ]
