"""Entries of products of sparse matrices, which never form N x N arrays on a large network."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from scipy import sparse

from .._kernels.layout import Steps, WalkScratch, unsigned
from .._utils.arrays import divided_rows
from .._utils.parallel import stop_if_cancelled

_LARGEST_DENSE = 450  # nodes
_CHUNK = 1 << 14  # pairs: Ctrl-C is seen between chunks


@dataclass(frozen=True)
class Pruning:
    exact_work: float = 1e8  # nodes times edges: below it, no path is dropped
    work: float = 3e6  # multiplications per step, shared among the edges
    least_reach: float = 50  # multiplications per step and edge

    def reach(self, steps: Sequence[sparse.csr_array]) -> float:
        n_entries = max(1, *(step.nnz for step in steps))
        if steps[0].shape[0] * n_entries <= self.exact_work:
            return math.inf
        return max(self.least_reach, self.work / n_entries)


PRUNING = Pruning()


class Walk:
    """Gives ``(steps[0] @ ... @ steps[k])[source, target]`` for each k.

    Steps after the first have rows that sum to at most 1, like a random walk. On a large network
    a walk is dropped once it is too faint to be worth spreading, so work follows the edges.
    """

    def __init__(self, steps: Sequence[sparse.csr_array]) -> None:
        matrices, self._n_nodes = {id(step): step for step in steps}, steps[0].shape[0]
        offsets = np.cumsum([0, *(matrix.nnz for matrix in matrices.values())])[:-1, None]
        self._steps = Steps(
            matrix=np.array([list(matrices).index(id(step)) for step in steps]),
            first=(offsets + [matrix.indptr for matrix in matrices.values()]).astype(np.uint64),
            column=unsigned(np.concatenate([matrix.indices for matrix in matrices.values()])),
            value=np.concatenate([matrix.data for matrix in matrices.values()], dtype=float),
            reach=float(PRUNING.reach(steps)),
        )
        self._products = None
        if self._n_nodes <= _LARGEST_DENSE:
            dense = {key: matrix.astype(np.float32).toarray() for key, matrix in matrices.items()}
            self._products = list(accumulate((dense[id(step)] for step in steps), np.matmul))

    def sums(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Return a row for each step, and a column for each pair."""
        if self._products is not None:
            where = source.astype(np.int64) * self._n_nodes + target
            return np.array([product.take(where) for product in self._products], float)
        from .._kernels.walks import spread_to_targets

        order, scratch = np.argsort(source), self._scratch()
        found, ends = (
            np.zeros((len(order), len(self._steps.matrix))),
            unsigned(np.array([source, target])[:, order]),
        )
        for first in range(0, len(order), _CHUNK):
            stop_if_cancelled()
            part = slice(first, first + _CHUNK)
            spread_to_targets(self._steps, scratch, ends[0, part], ends[1, part], found[part])
        sums = np.empty(found.shape[::-1])
        sums[:, order] = found.T
        return sums

    def strongest(
        self, sources: np.ndarray, most: int, is_wanted: Callable[..., np.ndarray]
    ) -> np.ndarray:
        """Return the ends of the `most` wanted pairs that the last step reaches most strongly."""
        from .._kernels.walks import spread_to_all

        best, bar, scratch, left = np.zeros((0, 3)), 0.0, self._scratch(), unsigned(sources)
        out = np.zeros((self._n_nodes + 4 * most, 3))
        while len(left):
            n_done, n_rows = spread_to_all(self._steps, scratch, left[:_CHUNK], bar, out)
            found, left = out[:n_rows], left[n_done:]
            best = np.vstack([best, found[is_wanted(*found[:, :2].T.astype(int))]])
            if len(best) > most:
                best = best[np.argpartition(-best[:, 2], most)[:most]]
                bar = float(best[:, 2].min())
        return best[:, :2].T.astype(int)

    def _scratch(self) -> WalkScratch:
        return WalkScratch(
            np.zeros((2, self._n_nodes)), np.zeros((2, self._n_nodes + 1), np.uint32)
        )


def walk_steps(graph: sparse.csr_array, n_steps: int) -> list[sparse.csr_array]:
    """Return the steps of a random walk that starts with a unit on each edge of its source.

    On one layer, two steps give the resource allocation index.
    """
    return [graph] + [divided_rows(graph, graph.sum(axis=1))] * (n_steps - 1)
