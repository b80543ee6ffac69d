"""Array helpers: division by totals that may be 0, and single entries of matrices."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

_CHUNK = 1 << 17


def divided(above: np.ndarray, below: np.ndarray, undefined: float = 0.0) -> np.ndarray:
    out = np.full(np.broadcast_shapes(above.shape, below.shape), undefined)
    return np.divide(above, below, out=out, where=below > 0)


def shares(values: np.ndarray, axis: int | tuple[int, ...] = -1) -> np.ndarray:
    """Scale values to sum 1 along an axis. Zeros stay zeros."""
    return divided(values, values.sum(axis=axis, keepdims=True))


def entries_at(matrix: sparse.csr_array, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Return ``matrix[row, column]`` as a plain vector, also when no entry is asked for."""
    return matrix[row, column] if len(row) else np.zeros(0)


def row_products(
    left: np.ndarray, right: np.ndarray, source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Return ``(left @ right.T)[source, target]`` without forming the product."""
    products = np.empty(len(source))
    step = max(1, _CHUNK // left.shape[1])
    for first in range(0, len(source), step):
        part = slice(first, first + step)
        products[part] = np.einsum("pk,pk->p", left[source[part]], right[target[part]])
    return products


def divided_rows(matrix: sparse.csr_array, divisor: np.ndarray) -> sparse.csr_array:
    scale = np.divide(1.0, divisor, out=np.zeros(len(divisor)), where=divisor > 0)
    result = matrix.copy()
    result.data *= np.repeat(scale, np.diff(matrix.indptr))
    return result


def is_among(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Return ``np.isin(keys, ordered)`` for a sorted second array, without sorting again."""
    if not len(ordered):
        return np.zeros(np.shape(keys), bool)
    return ordered[np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)] == keys


def distinct(values: np.ndarray) -> np.ndarray:
    """Return `np.unique` by sorting. NumPy's own hashes, which is far slower on many integers."""
    ordered = np.sort(values, axis=None)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]


def common_refinement(partitions: Iterable[np.ndarray], n: int) -> tuple[np.ndarray, np.ndarray]:
    """Group `n` items that all partitions keep together. Return the groups, and an item of each."""
    group, first = np.zeros(n, np.int64), np.zeros(min(n, 1), np.int64)
    for part in partitions:
        if part.any():
            keys = group * (int(part.max()) + 1) + part
            _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return group, first


def gram(rows: sparse.sparray) -> np.ndarray:
    """Return ``rows @ rows.T`` as a dense array, by BLAS if that is the faster."""
    if 30 * rows.nnz > rows.shape[0] * rows.shape[1]:
        dense = rows.toarray()
        return dense @ dense.T
    return (rows @ rows.T).toarray()
