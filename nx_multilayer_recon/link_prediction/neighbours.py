"""The common neighbours of given pairs, without forming any N x N product."""

import numpy as np
from scipy import sparse

from .._utils.arrays import entries_at

_BLOCK = 1 << 21
_LOOKUP_COST = 10  # multiplications


def common_neighbours(
    left: sparse.csr_array, right: sparse.csr_array, source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Return ``(left @ right.T)[source, target]`` exactly, at a cost that hubs do not square."""
    left_length, right_length = np.diff(left.indptr)[source], np.diff(right.indptr)[target]
    columns = (np.bincount(m.indices, minlength=m.shape[1]) for m in (left, right))
    if np.dot(*columns) < min(_BLOCK, _LOOKUP_COST * np.minimum(left_length, right_length).sum()):
        return entries_at((left @ right.T).sorted_indices(), source, target)
    sums = np.zeros(len(source))
    for chosen, short, rows, long, other_rows in (
        (left_length <= right_length, left, source, right, target),
        (left_length > right_length, right, target, left, source),
    ):
        pairs = np.flatnonzero(chosen)
        for part in _parts(pairs, np.diff(short.indptr)[rows[pairs]]):
            entries = short[rows[part]].tocoo()
            products = entries.data * entries_at(long, other_rows[part][entries.row], entries.col)
            sums[part] = np.bincount(entries.row, products, minlength=len(part))
    return sums


def _parts(items: np.ndarray, cost: np.ndarray) -> list[np.ndarray]:
    cuts = np.flatnonzero(np.diff(np.cumsum(cost) // _BLOCK)) + 1
    return np.split(items, cuts) if len(items) else []
