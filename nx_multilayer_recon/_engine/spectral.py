"""Starts from a spectral embedding, which on sparse networks beats many random ones.

Two nodes are alike if they share neighbours in the same layer, whichever communities that layer
joins (Lei and Lin, JASA 118, 2023). So it also finds patterns that cancel in the sum.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from .._data.tensor import Tensor
from .._utils.arrays import shares
from .._utils.parallel import stop_if_cancelled
from .model import Factors, Model
from .problem import Prepared
from .solver import FitOptions, Solution, run_em, unstarted

_N_ITERATIONS = 12
_SPARE_VECTORS = 4
_LARGEST_DENSE = 150  # nodes
_SOFTENING = 0.03  # of every community in every node: EM could never leave a zero


def spectral_embedding(tensor: Tensor, n_vectors: int, seed: int) -> np.ndarray:
    """Return the leading eigenvectors of ``X X'`` less its diagonal, as an N x n array.

    X has a row for each node, and a column for each layer, direction and neighbour. The merged
    layers count as one more layer, and rows and columns are scaled by regularised degrees.
    """
    N, L = tensor.n_nodes, tensor.n_layers
    if not len(tensor.counts):
        return np.eye(N, n_vectors)
    node, other = np.append(tensor.source, tensor.target), np.append(tensor.target, tensor.source)
    way = np.repeat([0, int(tensor.directed)], len(tensor.counts))
    plane = np.append(np.tile(tensor.layer, 2), np.full(len(node), L)) * 2 + np.tile(way, 2)
    values = np.tile(tensor.counts / tensor.counts.max(), 4)
    values[len(node) :] /= L**0.5
    node, column = np.tile(node, 2), plane.astype(np.int64) * N + np.tile(other, 2)
    if 4 * len(column) < 2 * (L + 1) * N:  # most columns would be empty
        column = np.unique(column, return_inverse=True)[1]
    for index in (node, column):
        degree = np.bincount(index, values)
        values = values / np.sqrt(degree + degree[degree > 0].mean())[index]
    X = sparse.csr_array((values, (node, column)), shape=(N, column.max() + 1))
    diagonal = (X * X).sum(axis=1)
    if max(_LARGEST_DENSE, n_vectors + _SPARE_VECTORS) >= N:
        vectors = np.linalg.eigh((X @ X.T).toarray() - np.diag(diagonal))[1]
        return vectors[:, ::-1][:, :n_vectors]
    block = np.random.default_rng(seed).normal(size=(N, n_vectors + _SPARE_VECTORS))
    shift = (diagonal.mean() - diagonal)[:, None]  # a constant added keeps the top on top
    for _ in range(_N_ITERATIONS):
        stop_if_cancelled()
        basis = np.linalg.qr(block)[0]
        block = X @ (X.T @ basis) + shift * basis
    return basis @ np.linalg.eigh(basis.T @ block)[1][:, ::-1][:, :n_vectors]


def spectral_start(tensor: Tensor, embedding: np.ndarray, K: int) -> Factors:
    """Rotate the embedding to K typical nodes (Damle, Minden and Ying, Inf. Inference 8, 2019)."""
    from scipy.linalg import qr

    vectors = embedding[:, :K]
    typical = qr(vectors.T, mode="r", pivoting=True, check_finite=False)[1][:K]
    left, _, right = np.linalg.svd(vectors[typical].T)
    soft = shares(np.maximum(vectors @ (left @ right), 0) ** 2) + _SOFTENING
    U = soft / soft.sum(axis=0)
    G = np.full((tensor.n_layers, K, K), tensor.counts.sum() / (tensor.n_layers * K * K))
    return Factors(U, U, None, G)


def rough_fits(
    tensor: Tensor, ladder: Sequence[int], n_steps: int, seed: int
) -> Iterator[Solution]:
    """Yield an independent fit for each K: a few steps from the spectral start."""
    embedding, options = spectral_embedding(tensor, max(ladder), seed), FitOptions(1, n_steps, 0)
    prepared = Prepared.of(tensor, Model(max(ladder)))
    for K in ladder:
        start = unstarted(spectral_start(tensor, embedding, K))
        yield run_em((replace(prepared, model=Model(K)), options), start)
