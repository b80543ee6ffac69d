"""The von Neumann entropy of layers (De Domenico et al., Nat. Commun. 6:6864, 2015)."""

from typing import Any

import numpy as np
from scipy import sparse

from .._data.tensor import Tensor
from .._utils.arrays import divided
from .._utils.parallel import Workers, stop_if_cancelled

_LARGEST_EXACT = 1000  # linked nodes: exact eigenvalues cost their cube
_N_PROBES, _N_LANCZOS_STEPS = 16, 16


def laplacians(tensor: Tensor) -> list[Any]:
    """Return D - A of each layer, without direction. They are dense if the network is small."""
    tensor = tensor.without_isolated().undirected()
    matrices = map(tensor.matrix, range(tensor.n_layers))
    found = [sparse.csr_array(sparse.diags_array(A.sum(axis=1)) - A) for A in matrices]
    return [L.toarray() for L in found] if tensor.n_nodes**2 * len(found) < 2e7 else found


def entropy(laplacian: Any) -> float:
    """Return ``-sum x ln x`` over the eigenvalues of the Laplacian over its trace."""
    from scipy.special import entr

    diagonal = laplacian.diagonal()
    linked = np.flatnonzero(diagonal)
    if not len(linked):
        return 0.0
    if len(linked) > _LARGEST_EXACT:
        values, weights = _spectrum(laplacian / diagonal.sum())
    else:
        rho = laplacian[linked][:, linked] / diagonal.sum()
        values = np.linalg.eigvalsh(rho.toarray() if sparse.issparse(rho) else rho)
        weights = np.ones(len(values))
    return float(weights @ entr(np.maximum(values, 0)))


def von_neumann_distances(tensor: Tensor, n_jobs: int | None = None) -> np.ndarray:
    """Return the roots of the Jensen-Shannon divergences, with NaN for a layer without edges."""
    states = [L / (L.diagonal().sum() or 1) for L in laplacians(tensor)]
    rows = Workers(states, n_jobs, None).map(_mixed_entropies, range(len(states)), "layers")
    mixed = np.array(list(rows))
    mixed, own = mixed + np.tril(mixed, -1).T, mixed.diagonal()
    distances = np.sqrt(np.maximum(mixed - (own[:, None] + own) / 2, 0))
    has_edges = tensor.layer_sizes() > 0
    return np.where(np.outer(has_edges, has_edges), distances, np.nan)


def _mixed_entropies(states: list[Any], row: int) -> np.ndarray:
    found = np.zeros(len(states))
    for column in range(row + 1):
        stop_if_cancelled()
        found[column] = entropy(states[row] + states[column])
    return found


def _spectrum(rho: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return eigenvalues and weights that stand for all, by stochastic Lanczos quadrature.

    The probes are always the same, so that errors largely cancel between similar layers.
    """
    N = rho.shape[0]
    vectors = np.random.default_rng(0).choice([-1, 1], (N, _N_PROBES)) / N**0.5
    tridiagonal = np.zeros((_N_PROBES, _N_LANCZOS_STEPS + 1, _N_LANCZOS_STEPS + 1))
    earlier = np.zeros_like(vectors)
    for step in range(_N_LANCZOS_STEPS):
        following = rho @ vectors - earlier
        tridiagonal[:, step, step] = along = np.einsum("ip,ip->p", following, vectors)
        following -= along * vectors
        length = np.sqrt(np.einsum("ip,ip->p", following, following))
        tridiagonal[:, step + 1, step] = length
        earlier = length * vectors
        vectors = divided(following, length)
    values, rotations = np.linalg.eigh(tridiagonal[:, :-1, :-1])
    values = values.ravel()
    weights = rotations[:, 0].ravel() ** 2
    return values, weights / (weights @ values)  # the trace is known to be 1
