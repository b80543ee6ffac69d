"""Entries of products of sparse matrices, which never form N x N arrays on a large network."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._kernels.layout import Rows, Steps, WalkScratch, unsigned
from .._utils.arrays import divided, divided_rows, stable_order
from .._utils.lazy import lazy
from .._utils.parallel import stop_if_cancelled

_CHUNK = 1 << 14  # pairs: Ctrl-C is seen between chunks
_SPARSE_PENALTY = 25  # how many times as fast BLAS is, for each multiplication


@dataclass(frozen=True)
class Pruning:
    largest_dense: int = 450  # nodes: up to there, all walks are kept in a table
    exact_work: float = 1e8  # nodes times edges: below it, no path is dropped
    work: float = 3e6  # multiplications per step, shared among the edges
    least_reach: float = 50  # multiplications per step and edge


class Walk:
    """A random walk that starts with a unit on each edge of its source, and takes given steps.

    Each step is one of two graphs. After the first, their rows are divided by `strength`, or else
    by their sums, so that two steps on a layer give the resource allocation index. On a large
    network a walk is dropped once it is too faint to be worth spreading, so work follows the edges.
    """

    def __init__(
        self,
        steps: Sequence[sparse.csr_array],
        pruning: Pruning = Pruning(),
        strength: np.ndarray | None = None,
    ) -> None:
        self._n_nodes = steps[0].shape[0]
        self._graphs = list({id(step): step for step in steps}.values())
        which = np.array([step is not steps[0] for step in steps], int)
        totals = [graph.sum(axis=1) if strength is None else strength for graph in self._graphs]
        rows = [Rows.of(graph, np.float32) for graph in self._graphs]
        scale = divided(np.ones(1), np.array(totals))
        n_entries = max(1, *(graph.nnz for graph in self._graphs))
        reach = math.inf
        if self._n_nodes * n_entries > pruning.exact_work:
            reach = max(pruning.least_reach, pruning.work / n_entries)
        self._steps = Steps((rows[0], rows[-1]), which, scale, float(reach))
        self._is_tabulated = self._n_nodes <= pruning.largest_dense

    @lazy
    def _tables(self) -> list[np.ndarray]:
        """The walks from all nodes, for each step as targets x sources."""
        tables = [self._graphs[0].T.toarray(order="C").astype(np.float32, copy=False)]
        scaled = []
        for graph, scale in zip(self._graphs, self._steps.scale, strict=True):
            step = divided_rows(graph, divided(np.ones(1), scale)).T.astype(np.float32)
            is_dense = _SPARSE_PENALTY * step.nnz > self._n_nodes**2
            scaled.append(step.toarray() if is_dense else step.tocsr())
        for graph in self._steps.graph[1:]:
            stop_if_cancelled()
            tables.append(scaled[graph] @ tables[-1])
        return tables

    def sums(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Return a row for each step, and a column for each pair."""
        if not len(source):
            return np.zeros((len(self._steps.graph), 0), np.float32)
        if self._is_tabulated:
            where = target.astype(np.int64) * self._n_nodes + source
            return np.array([table.take(where) for table in self._tables])
        from .._kernels.walks import spread_to_targets

        order = stable_order(source)
        ends = unsigned(np.array([source, target])[:, order])
        found = np.zeros((len(order), len(self._steps.graph)))
        scratch = self._scratch()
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

        best = np.zeros((0, 3))  # source, target and mass
        least_mass = 0.0
        scratch = self._scratch()
        remaining = unsigned(sources)
        out = np.zeros((self._n_nodes + 4 * most, 3))
        while len(remaining):
            stop_if_cancelled()
            n_done, n_rows = spread_to_all(
                self._steps, scratch, remaining[:_CHUNK], least_mass, out
            )
            remaining = remaining[n_done:]
            found = out[:n_rows]
            best = np.vstack([best, found[is_wanted(*found[:, :2].T.astype(int))]])
            if len(best) > most:
                best = best[np.argpartition(-best[:, 2], most)[:most]]
                least_mass = float(best[:, 2].min())
        return best[:, :2].T.astype(int)

    def _scratch(self) -> WalkScratch:
        return WalkScratch(
            np.zeros((2, self._n_nodes)), np.zeros((2, self._n_nodes + 1), np.uint32)
        )


def common_neighbours(
    left: sparse.csr_array, right: sparse.csr_array, source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Return ``(left @ right.T)[source, target]`` exactly. A pair costs its shorter row."""
    from .._kernels.triangles import sparse_row_products

    is_left_longer = np.diff(left.indptr).take(source) > np.diff(right.indptr).take(target)
    sums = np.zeros(len(source))
    spread = np.zeros(left.shape[1])
    rows = (Rows.of(left), Rows.of(right))
    for chosen, matrices, hub, other in (
        (is_left_longer, rows, source, target),
        (~is_left_longer, rows[::-1], target, source),
    ):
        pairs = np.flatnonzero(chosen)
        pairs = pairs[stable_order(hub[pairs])]
        for first in range(0, len(pairs), _CHUNK):
            stop_if_cancelled()
            part = pairs[first : first + _CHUNK]
            found = np.empty(len(part))
            sparse_row_products(
                *matrices, unsigned(hub[part]), unsigned(other[part]), spread, found
            )
            sums[part] = found
    return sums
