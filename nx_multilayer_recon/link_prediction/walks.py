"""Entries of products of sparse matrices, which never form N x N arrays on a large network."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import sparse

from .._kernels.layout import Rows, Steps, WalkScratch, unsigned
from .._utils.arrays import divided, stable_order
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
    """A random walk that starts with a unit on each edge of its source, and takes given steps.

    Each step is one of two graphs. After the first, their rows are divided by `strength`, or else
    by their sums, so that two steps on a layer give the resource allocation index. On a large
    network a walk is dropped once it is too faint to be worth spreading, so work follows the edges.
    """

    def __init__(
        self, steps: Sequence[sparse.csr_array], strength: np.ndarray | None = None
    ) -> None:
        other: Any = next((step for step in steps if step is not steps[0]), None)
        graphs, self._n_nodes = [steps[0], *[other] * (other is not None)], steps[0].shape[0]
        rows = [Rows.of(graph, np.float32) for graph in graphs]
        totals = np.array([graph.sum(axis=1) if strength is None else strength for graph in graphs])
        which, scale = np.array([step is other for step in steps], int), divided(np.ones(1), totals)
        self._steps = Steps((rows[0], rows[-1]), which, scale, float(PRUNING.reach(steps)))
        self._products = None
        if self._n_nodes <= _LARGEST_DENSE:
            dense = [graph.toarray().astype(np.float32, copy=False) for graph in graphs]
            scaled = [x * s[:, None] for x, s in zip(dense, scale.astype(np.float32), strict=True)]
            self._products = list(
                accumulate([dense[0], *(scaled[k] for k in which[1:])], np.matmul)
            )

    def sums(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Return a row for each step, and a column for each pair."""
        if self._products is not None:
            where = source.astype(np.int64) * self._n_nodes + target
            return np.array([product.take(where) for product in self._products])
        from .._kernels.walks import spread_to_targets

        order, scratch = stable_order(source), self._scratch()
        found, ends = (
            np.zeros((len(order), len(self._steps.graph))),
            unsigned(np.array([source, target])[:, order]),
        )
        for first in range(0, len(order), _CHUNK):
            stop_if_cancelled()
            part = slice(first, first + _CHUNK)
            spread_to_targets(self._steps, scratch, ends[0, part], ends[1, part], found[part])
        sums = np.empty(found.shape, np.float32)
        sums[order] = found
        return np.ascontiguousarray(sums.T)

    def strongest(
        self, sources: np.ndarray, most: int, is_wanted: Callable[..., np.ndarray]
    ) -> np.ndarray:
        """Return the ends of the `most` wanted pairs that the last step reaches most strongly."""
        from .._kernels.walks import spread_to_all

        best, bar, scratch, left = np.zeros((0, 3)), 0.0, self._scratch(), unsigned(sources)
        out = np.zeros((self._n_nodes + 4 * most, 3))
        while len(left):
            stop_if_cancelled()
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
