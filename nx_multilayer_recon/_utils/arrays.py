"""Array helpers: division by totals that may be 0, and single entries of matrices."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

_CHUNK = 1 << 15
_TABLE_PER_KEY = 32  # a look-up table of this size is cheaper than a search
_FITS_IN_CACHE = 1 << 12
_SMALL_DENSE = 1 << 14  # entries


def divided(above: np.ndarray, below: np.ndarray, undefined: float = 0.0) -> np.ndarray:
    out = np.full(np.broadcast_shapes(above.shape, below.shape), undefined)
    return np.divide(above, below, out=out, where=below > 0)


def shares(values: np.ndarray, axis: int | tuple[int, ...] = -1) -> np.ndarray:
    """Scale values to sum 1 along an axis. Zeros stay zeros."""
    return divided(values, values.sum(axis=axis, keepdims=True))


def entries_at(matrix: sparse.csr_array, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Return ``matrix[row, column]`` as a plain vector, also when no entry is asked for."""
    n_rows, n_columns = matrix.shape
    if n_rows * n_columns <= max(_SMALL_DENSE, _TABLE_PER_KEY * len(row)):
        return matrix.toarray().take(row.astype(np.intp) * n_columns + column)
    return matrix[row, column] if len(row) else np.zeros(0)


def row_products(
    left: np.ndarray, right: np.ndarray, source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Return ``(left @ right.T)[source, target]`` without forming the product."""
    products = np.empty(len(source))
    step = max(1, _CHUNK // left.shape[1])
    for first in range(0, len(source), step):
        part = slice(first, first + step)
        products[part] = np.einsum(
            "pk,pk->p", left.take(source[part], 0), right.take(target[part], 0)
        )
    return products


def divided_rows(matrix: sparse.csr_array, divisor: np.ndarray) -> sparse.csr_array:
    scale = np.divide(1.0, divisor, out=np.zeros(len(divisor)), where=divisor > 0)
    result = copy.copy(matrix)  # it shares the indices
    result.data = matrix.data * np.repeat(scale, np.diff(matrix.indptr))
    return result


def positions_among(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Return where whole numbers from 0 are in a sorted array, or its length for those it lacks."""
    n = len(ordered)
    if not n:
        return np.zeros(keys.shape, np.intp)
    if ordered[-1] < _TABLE_PER_KEY * keys.size:
        table = np.full(ordered[-1] + 2, n, np.int32)
        table[ordered] = np.arange(n)
        return table.take(keys, mode="clip")
    if (
        min(n, keys.size) > _FITS_IN_CACHE
        and keys.ndim == 1
        and np.mean(keys[1:] < keys[:-1]) > 0.1
    ):
        order = stable_order(keys)
        found = np.empty(len(keys), np.intp)
        found[order] = np.searchsorted(ordered, keys.take(order))  # in order, it is far faster
    else:
        found = np.searchsorted(ordered, keys)
    return np.where(ordered.take(found, mode="clip") == keys, found, n)


def is_among(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Return ``np.isin(keys, ordered)`` for a sorted second array, without sorting again."""
    return positions_among(keys, ordered) < len(ordered)


def distinct(values: np.ndarray) -> np.ndarray:
    """Return `np.unique` by sorting. NumPy's own hashes, which is far slower on many integers."""
    ordered = np.sort(values, axis=None)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]


def common_refinement(partitions: Iterable[np.ndarray], n: int) -> tuple[np.ndarray, np.ndarray]:
    """Group `n` items that all partitions keep together. Return the groups, and an item of each."""
    group = np.zeros(n, np.int64)
    first = np.zeros(min(n, 1), np.int64)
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


def stable_order(keys: np.ndarray) -> np.ndarray:
    """Return the stable `np.argsort` of whole numbers from 0, by the much faster `np.sort`."""
    n_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + n_bits > 63:
        return np.argsort(keys, kind="stable")
    tagged = keys.astype(np.int64) << n_bits
    tagged |= np.arange(len(keys))
    tagged.sort()
    tagged &= (1 << n_bits) - 1
    return tagged


def grouped(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `stable_order`, and where in it each distinct key begins, with the length last."""
    order = stable_order(keys)
    ordered = keys.take(order)
    opens = np.ones(len(keys) + 1, bool)
    opens[1:-1] = ordered[1:] != ordered[:-1]
    return order, np.flatnonzero(opens)


def numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct keys in rising order, and the position of each key among them."""
    if keys.max(initial=0) < 4 * len(keys):
        present = np.bincount(keys) > 0
        return np.flatnonzero(present), (np.cumsum(present) - 1).take(keys)
    order, first = grouped(keys)
    number = np.empty(len(keys), np.intp)
    number[order] = np.repeat(np.arange(len(first) - 1), np.diff(first))
    return keys[order[first[:-1]]], number


def unordered_keys(u: np.ndarray, v: np.ndarray, n: int) -> np.ndarray:
    """Give (u, v) and (v, u) one key, whose `divmod` by n is the lower end and the higher."""
    return np.minimum(u, v).astype(np.int64) * n + np.maximum(u, v)


def components(u: np.ndarray, v: np.ndarray, n: int) -> np.ndarray:
    """Number the connected components of the graph on n nodes with the edges (u, v)."""
    from scipy.sparse.csgraph import connected_components

    graph = sparse.csr_array((np.ones(len(u), bool), (u, v)), shape=(n, n))
    return connected_components(graph, directed=False)[1].astype(int)


def logistic(log_odds: Any) -> Any:
    """Return `scipy.special.expit`, several times as fast in single precision."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))
