"""The numbers per node that SimHash turns into a fingerprint."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
from scipy import sparse

from .._data.conversion import as_graphs
from .._data.direction import is_symmetric
from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from .._utils.checks import one_of
from .._utils.memory import require_memory
from ..exceptions import InputError
from ..graph import MultilayerGraph, Network
from .centrality import eigenvector_centrality, robust_centrality

ROBUST = "robust"
Feature: TypeAlias = str | Callable[[nx.Graph], Mapping[Hashable, float]]


def node_features(M: Network, tensor: Tensor, feature: Feature) -> np.ndarray:
    """Return rows of unit length, or of zeros for an edgeless layer, with a number for each node.

    The robust feature has two: all nodes as senders, and then all as receivers.
    """
    if not callable(feature):
        return named_features(tensor, feature)
    rows = np.zeros((tensor.n_layers, tensor.n_nodes))
    graphs = as_graphs(tensor) if tensor.is_masked else MultilayerGraph(M).layers.values()
    for layer, G in enumerate(graphs):
        if LayerPairs(tensor, layer).n_edges:
            values = dict(feature(G))
            rows[layer, tensor.nodes.positions(values)] = list(values.values())
    if not np.isfinite(rows).all():
        raise InputError("the feature function returned a value that is not finite")
    return unit_rows(rows)


def named_features(tensor: Tensor, name: str) -> np.ndarray:
    one_of("feature", name, _FEATURES)
    request = f"A feature of {tensor.n_nodes:,} nodes in {tensor.n_layers:,} layers"
    require_memory(48 * tensor.n_layers * tensor.n_nodes, request, 'Use method="jaccard".')
    rows = np.zeros((tensor.n_layers, 2 if name == ROBUST else 1, tensor.n_nodes))
    for layer, row in enumerate(rows):
        matrix = tensor.matrix(layer)
        # Isolated nodes score 0, so a fingerprint does not depend on the other layers' nodes.
        linked = np.flatnonzero(_degree(matrix))
        if len(linked):
            row[:, linked] = _FEATURES[name](matrix[linked][:, linked])
    return unit_rows(rows.reshape(len(rows), -1))


def unit_rows(rows: np.ndarray) -> np.ndarray:
    largest = np.abs(rows).max(axis=1, keepdims=True, initial=0)
    rows = rows / np.where(largest > 0, largest, 1)  # or tiny values would square to 0
    return rows / np.where(largest > 0, np.linalg.norm(rows, axis=1, keepdims=True), 1)


def _eigenvector(matrix: sparse.csr_array) -> np.ndarray:
    return eigenvector_centrality(matrix + matrix.T)


def _robust(matrix: sparse.csr_array) -> np.ndarray:
    if is_symmetric(matrix):
        return robust_centrality(matrix + matrix.T)
    # Senders and receivers are the two sides of a bipartite graph.
    sides = sparse.block_array([[None, matrix], [matrix.T, None]], format="csr")
    return unit_rows(robust_centrality(sides).reshape(2, -1))


def _degree(matrix: sparse.csr_array) -> np.ndarray:
    return matrix.sum(axis=0) + matrix.sum(axis=1)


def _as_igraph(matrix: sparse.csr_array) -> tuple[Any, np.ndarray]:
    import igraph

    entries = matrix.tocoo()
    edges = np.column_stack(entries.coords)
    return igraph.Graph(n=matrix.shape[0], edges=edges, directed=True), entries.data


def _pagerank(matrix: sparse.csr_array) -> np.ndarray:
    graph, weights = _as_igraph(matrix)
    return np.array(graph.pagerank(weights=weights.tolist()))


def _betweenness(matrix: sparse.csr_array) -> np.ndarray:
    graph, weights = _as_igraph(matrix)
    lengths = weights.max() / weights if np.ptp(weights) else None  # a strong tie is a short one
    return np.array(graph.betweenness(weights=lengths))


_FEATURES = {
    "eigenvector": _eigenvector,
    ROBUST: _robust,
    "degree": _degree,
    "pagerank": _pagerank,
    "betweenness": _betweenness,
}
