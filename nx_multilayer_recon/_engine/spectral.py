"""Starts from a spectral embedding, which on sparse networks beats many random ones.

Two nodes are alike if they share neighbours in the same layer, whichever communities that layer
joins (Lei and Lin, JASA 118, 2023). So it also finds patterns that cancel in the sum.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .._data.tensor import Tensor
from .._kernels.layout import Rows, padded_width, padded_zeros, unsigned
from .._utils.arrays import distinct, divided, grouped, shares
from .._utils.parallel import run_here, stop_if_cancelled
from .model import Factors
from .problem import Prepared

_N_ITERATIONS = 12
_SPARE_VECTORS = 2
_ORTHONORMAL_EVERY = 2
_ROWS_PER_CALL = 1 << 18
_ENTRIES_FOR_THREADS = 100_000
_SOFTENING = 0.03  # of every community in every node: EM could never leave a zero


class Spectral(NamedTuple):
    """Asks for the spectral start, where a seed would ask for a random one."""

    seed: int


def spectral_embedding(tensor: Tensor, n_vectors: int, seed: int) -> np.ndarray:
    """Return the eigenvectors of `leading_spectrum`."""
    return leading_spectrum(tensor, n_vectors, seed)[1]


def leading_spectrum(tensor: Tensor, n_vectors: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the leading eigenvalues of ``X' X`` less its diagonal, and N x n eigenvectors.

    X has a column for each node, and a row for each layer, direction and neighbour. The merged
    layers count as one more layer, and rows and columns are scaled by regularised degrees.
    """
    N = tensor.n_nodes
    width = padded_width(n_vectors + _SPARE_VECTORS)
    if not len(tensor.counts):
        return np.zeros(n_vectors), np.eye(N, n_vectors)
    parts = _neighbourhoods(tensor)
    diagonal = np.sum([np.bincount(part.column, part.value**2, N) for part in parts], axis=0)
    shift = (diagonal.mean() - diagonal)[:, None]  # a constant added keeps the top on top
    basis, block, rest = padded_zeros(3, N, width)
    np.random.default_rng(seed).standard_normal(out=block)

    # Subspace iteration. The parts of X are summed in two halves, which can run side by side.
    for iteration in range(_N_ITERATIONS, 0, -1):
        if iteration % _ORTHONORMAL_EVERY == 1:
            np.matmul(block, _orthonormalising(block), out=basis)
        else:
            basis, block = block, basis
        np.multiply(shift, basis, out=block)
        rest.fill(0.0)
        halves = [
            partial(_add_products, out, parts[k::2], basis) for k, out in enumerate((block, rest))
        ]
        if len(tensor.counts) > _ENTRIES_FOR_THREADS:
            run_here(halves, "spectrum", None, False)
        else:
            for half in halves:
                half()
        block += rest

    # The Rayleigh-Ritz step: solve the small problem within the subspace.
    among = basis.T @ block - 1e9 * np.diag(~basis.any(axis=0))  # spare columns come last
    values, vectors = np.linalg.eigh(among)
    return values[::-1][:n_vectors] - diagonal.mean(), basis @ vectors[:, ::-1][:, :n_vectors]


def _add_products(out: np.ndarray, parts: list[Rows], block: np.ndarray) -> None:
    from .._kernels.gram import add_gram_product

    for part in parts:
        for first in range(0, len(part.first) - 1, _ROWS_PER_CALL):
            stop_if_cancelled()
            rows = Rows(part.first[first : first + _ROWS_PER_CALL + 1], part.column, part.value)
            add_gram_product(out, rows, block, np.zeros(block.shape[1]))


def _orthonormalising(block: np.ndarray) -> np.ndarray:
    """Return the matrix that makes the columns a basis, with zeros for any that add nothing."""
    values, vectors = np.linalg.eigh(block.T @ block)
    return divided(vectors, np.sqrt(np.where(values > 1e-14 * values[-1], values, 0)))


def _neighbourhoods(tensor: Tensor) -> list[Rows]:
    """Return the rows of X in parts: by layer and for the merged layers, each in both ways."""
    N, L = tensor.n_nodes, tensor.n_layers
    tensor = replace(tensor, counts=tensor.counts / tensor.counts.max())
    merged = tensor.weighted_sum(np.full(L, L**-0.5))
    ways = [(tensor.source, tensor.target), (tensor.target, tensor.source)]
    if tensor.directed:
        parts = [_by_layer(tensor.layer, *way, tensor.counts, N) for way in ways]
    else:
        parts = [_by_layer(*tensor.both_ways(), np.tile(tensor.counts, 2), N)]
    for matrix in (merged, merged.T.tocsr()) if tensor.directed else (merged,):
        first = distinct(matrix.indptr).astype(np.uint64)
        parts.append(Rows(first, unsigned(matrix.indices), matrix.data.astype(np.float32)))

    # Scale the columns and then the rows by regularised degrees (Qin and Rohe, NeurIPS 2013).
    degree = np.sum([np.bincount(part.column, part.value, N) for part in parts], axis=0)
    scale = ((degree + degree[degree > 0].mean()) ** -0.5).astype(np.float32)
    for part in parts:
        part.value[:] *= scale.take(part.column)
    sums = [np.add.reduceat(part.value, part.first[:-1].astype(int)) for part in parts]
    mean = np.concatenate(sums).mean()
    for part, own in zip(parts, sums, strict=True):
        part.value[:] *= np.repeat((own + mean) ** -0.5, np.diff(part.first).astype(int))
    return parts


def _by_layer(
    layer: np.ndarray, neighbour: np.ndarray, node: np.ndarray, counts: np.ndarray, N: int
) -> Rows:
    order, first = grouped(layer.astype(np.int64) * N + neighbour)
    return Rows(
        first.astype(np.uint64), unsigned(node.take(order)), counts.astype(np.float32).take(order)
    )


def spectral_start(prepared: Prepared, embedding: np.ndarray, seed: int) -> Factors:
    """Rotate the embedding to K typical nodes (Damle, Minden and Ying, Inf. Inference 8, 2019)."""
    model, L = prepared.model, prepared.observed.n_layers
    K, C = model.n_communities, model.n_layer_groups
    vectors = embedding[:, :K]
    left, _, right = np.linalg.svd(vectors[_typical_rows(vectors)].T)
    rotated = vectors @ (left @ right)  # orthogonal Procrustes: each typical node near an axis
    soft = shares(np.maximum(rotated, 0) ** 2) + _SOFTENING
    U = soft / soft.sum(axis=0)
    Y = shares(np.random.default_rng(seed).exponential(size=(L, C))) if C else None
    flat_cores = np.full((C or L, K, K), prepared.total_count / (L * K * K))
    return prepared.in_users_units(U, U, Y, flat_cores)


def _typical_rows(vectors: np.ndarray) -> list[int]:
    """Return the pivots of a QR factorisation: each is the farthest from those before."""
    lengths = np.einsum("ik,ik->i", vectors, vectors)
    directions = np.zeros((vectors.shape[1],) * 2)
    pivots = []
    for direction in directions:
        stop_if_cancelled()
        pivots.append(int(lengths.argmax()))
        rest = vectors[pivots[-1]] - directions @ vectors[pivots[-1]] @ directions
        direction[:] = rest / (math.sqrt(rest @ rest) or 1)
        lengths -= (vectors @ direction) ** 2
    return pivots
