"""The numbers per node that SimHash turns into a fingerprint."""

from collections.abc import Callable, Hashable, Iterator, Mapping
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

ROBUST = "robust"
Feature: TypeAlias = str | Callable[[nx.Graph], Mapping[Hashable, float]]

_TIE = 1e-10  # relative: eigenvalues this close count as equal
_LARGEST_DENSE = 64
_LANCZOS_RESTARTS = 50
_BATCH = 1 << 22
_LOCALISED_TO_SPREAD = 0.75, 0.98  # cosines with the degrees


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


def eigenvector_centrality(matrix: sparse.csr_array) -> np.ndarray:
    """Project the all-ones vector on the top eigenspace of a symmetric, non-negative matrix.

    That is the usual centrality if the graph is connected. Otherwise the components with the
    largest eigenvalue share it, where a library routine would pick among them at random.
    """
    from scipy.sparse.csgraph import connected_components

    centrality = np.zeros(matrix.shape[0])
    if not matrix.nnz:
        return centrality
    matrix = matrix / matrix.max()
    _, component = connected_components(matrix, directed=False)
    strength = matrix.sum(axis=1)
    size = np.bincount(component)
    # A component's squared eigenvalue lies between these bounds, so most need no solving.
    lower = np.bincount(component, strength**2) / size
    upper = np.zeros(len(size))
    np.maximum.at(upper, component, matrix @ strength)
    contends = upper >= lower.max() * (1 - 4 * _TIE)

    eigenvalue = np.zeros(len(centrality))
    for nodes in _batches_of_equal_size(component, size, contends):
        block = matrix[nodes.ravel()][:, nodes.ravel()]
        solver = _solve_small if nodes.shape[1] <= _LARGEST_DENSE else _solve_large
        values, projections = solver(block, nodes.shape[1])
        eigenvalue[nodes], centrality[nodes] = values[:, None], projections
    return np.where(eigenvalue >= eigenvalue.max() * (1 - _TIE), np.abs(centrality), 0)


def _batches_of_equal_size(
    component: np.ndarray, size: np.ndarray, wanted: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield arrays with the nodes of one component in each row."""
    nodes = np.flatnonzero(wanted[component])
    nodes = nodes[np.argsort(component[nodes], kind="stable")]
    for n in np.unique(size[wanted]):
        rows = nodes[size[component[nodes]] == n].reshape(-1, n)
        step = _BATCH // n**2 if n <= _LARGEST_DENSE else 1
        yield from (rows[first : first + step] for first in range(0, len(rows), step))


def _solve_small(blocks: sparse.csr_array, n: int) -> tuple[np.ndarray, np.ndarray]:
    entries = blocks.tocoo()
    stack = np.zeros((blocks.shape[0] // n, n, n))
    stack[entries.row // n, entries.row % n, entries.col % n] = entries.data
    values, vectors = np.linalg.eigh(stack)
    on_top = values >= values[:, -1:] * (1 - _TIE)
    return values[:, -1], np.einsum("bik,bk->bi", vectors, vectors.sum(axis=1) * on_top)


def _solve_large(matrix: sparse.csr_array, n: int) -> tuple[np.ndarray, np.ndarray]:
    from scipy.sparse.linalg import ArpackNoConvergence, eigsh

    strength = matrix.sum(axis=1)
    if np.ptp(strength) == 0:  # ARPACK would replace a start that is already exact by a random one
        return strength[:1], np.ones((1, n))
    try:
        value, vector = eigsh(matrix, k=1, which="LA", v0=np.ones(n), maxiter=_LANCZOS_RESTARTS)
    except ArpackNoConvergence:  # long chains and grids have a tiny gap, but factorise cheaply
        above = np.sqrt((matrix @ strength).max()) * (1 + _TIE)
        value, vector = eigsh(matrix.tocsc(), k=1, sigma=above, v0=np.ones(n))
    return value, vector.T * vector.sum()


def robust_centrality(matrix: sparse.csr_array) -> np.ndarray:
    """Return the eigenvector centrality, mixed with the degrees as far as it is localised.

    Its cosine with the degrees tells how far. Two orthogonal vectors cannot both have one above
    0.71, so a jump of the eigenvector from one part of the graph to another never shows.
    """
    degree = matrix.sum(axis=1) / matrix.max()
    eigenvector, degree = (x / np.linalg.norm(x) for x in (eigenvector_centrality(matrix), degree))
    trust = np.interp(eigenvector @ degree, _LOCALISED_TO_SPREAD, (0, 1))
    return trust * eigenvector + (1 - trust) * degree


_FEATURES = {
    "eigenvector": _eigenvector,
    ROBUST: _robust,
    "degree": _degree,
    "pagerank": _pagerank,
    "betweenness": _betweenness,
}
