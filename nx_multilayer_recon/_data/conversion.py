"""The one conversion: any form of a network to a validated tensor."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

from .._utils.checks import one_or_many, suggestion
from ..exceptions import InputError
from ..graph import MultilayerGraph, Network, layers_of, node_attributes_of
from .direction import DirectedLayers, layer_directions
from .layers import array_to_networkx, as_sparse, named_layers, symmetric_part
from .mask import Mask, per_layer
from .nodes import NodeTable
from .tensor import Tensor, as_seen_by, from_matrices
from .two_mode import declared_sides
from .unobserved import Missing, masks_of
from .weights import edge_weights, require_weight_attribute, require_weights

Locator = Callable[[Iterable[Any]], np.ndarray]


class Adjacency(NamedTuple):
    """A network as N x N matrices, loops included, which are made one at a time."""

    matrices: Iterable[sparse.csr_array]
    nodes: NodeTable
    layers: tuple[Hashable, ...]
    layer_is_directed: tuple[bool, ...]
    masks: tuple[Mask, ...]


def to_tensor(
    M: Network, weight: Hashable = None, missing: Missing = None, attributes: Any = None
) -> Tensor:
    """Convert a network, with the node `attributes` that are named. A tensor passes through."""
    if isinstance(M, Tensor):
        return M if missing is None else M.hiding(masks_of(missing, M.nodes, M.layers))
    M = M if isinstance(M, MultilayerGraph | DirectedLayers) else named_layers(M)
    tensor = from_matrices(*adjacency_matrices(M, weight, missing, attributes))
    declared = M._declared if isinstance(M, MultilayerGraph) else {}
    return replace(tensor, sides=declared_sides(tensor, layers_of(M), declared))


def adjacency_matrices(
    M: Network, weight: Hashable, missing: Missing = None, attributes: Any = None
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
    nodes = NodeTable(
        labels, _columns(M if isinstance(M, MultilayerGraph) else graphs, labels, attributes)
    )
    at = _locator(labels) if graphs else None

    placed, masks = [], list(masks_of(missing, nodes, tuple(layers)))
    for position, layer in enumerate(layers.values()):
        if np.ma.is_masked(layer):
            own = _placed(np.ma.getmaskarray(layer), at, len(nodes)).nonzero()
            masks[position] = Mask.union([masks[position], Mask.of_pairs(len(nodes), *own)])
        placed.append(layer if isinstance(layer, nx.Graph) else _placed(layer, at, len(nodes)))
    is_directed = (
        M.is_directed if isinstance(M, DirectedLayers) else layer_directions(placed, masks)
    )
    seen_by = per_layer(as_seen_by, masks, is_directed)
    matrices = (
        _graph_matrix(layer, at, mask, weight, name)
        if at and isinstance(layer, nx.Graph)
        else _array_matrix(layer, directed, mask, nodes, name)
        for name, layer, directed, mask in zip(layers, placed, is_directed, seen_by, strict=True)
    )
    return Adjacency(matrices, nodes, tuple(layers), is_directed, seen_by)


def _columns(M: Network, labels: Sequence[Hashable], names: Any) -> dict[Hashable, list[Any]]:
    if names is None:
        return {}
    known = node_attributes_of(M)
    present = dict.fromkeys(name for attributes in known.values() for name in attributes)
    columns = {}
    for name in one_or_many(names, present):
        if not isinstance(name, Hashable) or name not in present:
            raise InputError(f"no node has the attribute {name!r:.80}{suggestion(name, present)}")
        columns[name] = [_plain(known.get(node, {}).get(name), name) for node in labels]
    return columns


def _plain(value: Any, name: Hashable) -> Any:
    """Return an attribute's value, or None for any kind of blank."""
    if not isinstance(value, Hashable):
        raise InputError(
            f"the attribute {name!r} must hold numbers or categories, not {value!r:.60}"
        )
    value = value.item() if isinstance(value, np.generic) else value
    is_blank = (value == value) is not True or value == ""  # NaN, and the NA of pandas
    return None if is_blank else value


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
    G: nx.Graph, at: Locator, mask: Mask, weight: Hashable, name: Hashable
) -> sparse.csr_array:
    if weight is None and not G.is_multigraph():  # the common case needs no loop in Python
        neighbours = dict(G.adjacency())
        source = np.repeat(at(neighbours), [len(row) for row in neighbours.values()])
        target = at(chain.from_iterable(neighbours.values()))
        return _square((~mask.hides(source, target)).astype(float), source, target, mask.n_nodes)
    source, target = at(u for u, _ in G.edges()), at(v for _, v in G.edges())
    seen = ~mask.hides(source, target)
    weights = edge_weights(compress(G.edges(data=True), seen.tolist()), weight, name)
    matrix = _square(weights, source[seen], target[seen], mask.n_nodes)
    return matrix if G.is_directed() else matrix + matrix.T - sparse.diags_array(matrix.diagonal())


def _placed(array: Any, at: Locator | None, n: int) -> Any:
    """Return an array whose rows are the network's nodes. It keeps the type of its numbers."""
    if at is None:  # without graphs, a row's number is its position
        return array
    entries, size = as_sparse(array).tocoo(), array.shape[0]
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
