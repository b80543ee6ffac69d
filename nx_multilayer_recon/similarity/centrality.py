"""An eigenvector centrality that is defined, and repeatable, on every graph."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

_TIE = 1e-10  # relative: eigenvalues this close count as equal
_LARGEST_DENSE = 64
_LANCZOS_RESTARTS = 50
_BATCH = 1 << 22
_LOCALISED_TO_SPREAD = 0.75, 0.98  # cosines with the degrees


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
