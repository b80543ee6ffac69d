"""Weighted counts of the paths between given pairs, without forming any N x N product."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from .arrays import entries_at
from .parallel import stop_if_cancelled

_EXACT_WORK = 1e8  # nodes times edges: below it, no path is dropped
_PRUNED_WORK = 3e6  # multiplications per step, shared among the edges
_LEAST_REACH = 50  # multiplications per step and edge
_BLOCK = 1 << 21
_MOST_DENSE_ROWS = 64
_LOOKUP_COST = 10  # multiplications


def path_sums(
    steps: Sequence[sparse.csr_array], source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Return ``(steps[0] @ ... @ steps[k])[source, target]`` in row k. See `walks`."""
    sums = np.zeros((len(steps), len(source)))
    order = np.argsort(source, kind="stable")
    ordered = source[order]
    for rows, blocks in walks(steps, np.unique(source)):
        pairs = order[slice(*np.searchsorted(ordered, [rows[0], rows[-1] + 1]))]
        where = np.searchsorted(rows, source[pairs]), target[pairs]
        for k, block in enumerate(blocks):
            sums[k, pairs] = block[where]
    return sums


def walks(
    steps: Sequence[sparse.csr_array], sources: np.ndarray
) -> Iterator[tuple[np.ndarray, Iterator[Any]]]:
    """Yield a few sources at a time, with their rows of ``steps[0] @ ... @ steps[k]`` for each k.

    Steps after the first have rows that sum to at most 1, like a random walk. On a large network
    a walk is dropped once it is too faint to be worth spreading, so work follows the edges.
    """
    N, n_entries = steps[0].shape[0], max(1, *(step.nnz for step in steps))
    is_exact = N * max(N, n_entries) <= _EXACT_WORK
    reach = max(_LEAST_REACH, _PRUNED_WORK / n_entries)
    if is_exact:
        cost = np.full(N, max(N, _BLOCK // _MOST_DENSE_ROWS))
    else:
        cost = np.minimum(N, 1 + np.diff(steps[0].indptr) * reach)
    for rows in _parts(sources, cost[sources]):
        stop_if_cancelled()
        yield rows, _exact_walk(steps, rows) if is_exact else _pruned_walk(steps, rows, reach)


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


def _exact_walk(steps: Sequence[sparse.csr_array], rows: np.ndarray) -> Iterator[np.ndarray]:
    block = steps[0][rows].toarray()
    yield block
    for step in steps[1:]:
        block = block @ step
        yield block


def _pruned_walk(
    steps: Sequence[sparse.csr_array], rows: np.ndarray, reach: float
) -> Iterator[sparse.csr_array]:
    block = steps[0][rows]
    # Each source may spend `reach` multiplications per edge of its own, at each step.
    faintest = block.sum(axis=1) / np.maximum(np.diff(block.indptr), 1) / reach
    yield block
    for step in steps[1:]:
        fan_out = step.indptr[block.indices + 1] - step.indptr[block.indices]
        block.data[block.data < np.repeat(faintest, np.diff(block.indptr)) * fan_out] = 0
        block.eliminate_zeros()
        block = block @ step
        yield block
