"""The objective that every prior leads to, and its maximum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._data.mask import Mask
from .._data.nodes import NodeTable
from .._data.tensor import Tensor, from_matrices
from .._engine import (
    ExposureTerm,
    FitOptions,
    Model,
    Solution,
    best_of,
    imputed,
    on_nodes,
    solve,
    solve_each,
)
from .._utils.arrays import row_products, shares
from .._utils.seeds import child_seeds

_SOFTENING = 1e-3  # or each start would rule out the pairs that it did not explain
_FAINT = 1e-170  # below any product of two parameters that are not 0


@dataclass(frozen=True)
class Estimate:
    """The rates ``E = left @ right.T``, which are averaged with their transpose if undirected.

    Node i has the row ``row[i]``, so that all isolated nodes can share one.
    """

    row: np.ndarray
    left: np.ndarray
    right: np.ndarray
    directed: bool
    log_posterior: float
    converged: bool

    def rates(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        source, target = self.row.take(source), self.row.take(target)
        rates = row_products(self.left, self.right, source, target)
        if self.directed:
            return rates
        return (rates + row_products(self.left, self.right, target, source)) / 2


@dataclass(frozen=True)
class Posterior:
    """The objective ``sum_ij X_ij log E_ij - B_ij E_ij``, with a sparse X.

    B is the layer's own exposure, which is 0 under `mask` and 1 elsewhere, plus that of the
    `prior`. So this is a likelihood of one layer, and the NNTuck kernels maximise it.
    """

    X: sparse.csr_array
    directed: bool
    mask: Mask
    prior: Sequence[ExposureTerm] = ()

    def maximise(self, n_communities: int, options: FitOptions, seed: int) -> Estimate:
        """Return the best start."""
        posterior, row = self._without_isolated()
        model = self._model(n_communities)
        solution = solve(posterior._tensor(), model, options, seed, exposure=posterior._exposure())
        best = posterior._estimate([solution], row)
        # One start leaves many rates at 0. A faint further community ranks those by activity.
        out = best.left @ best.right.sum(axis=0)
        into = best.right @ best.left.sum(axis=0)
        left = np.c_[best.left, _FAINT * out]
        right = np.c_[best.right, shares(into)]
        return replace(best, left=left, right=right)

    def average(self, n_communities: int, options: FitOptions, seed: int) -> Estimate:
        """Return the mean of E over all starts, which predicts better than the best of them."""
        model = self._model(n_communities)
        seeds = child_seeds(seed, options.most_starts)
        posterior, row = self._without_isolated()
        solutions = solve_each(
            posterior._tensor(), model, options, seeds, exposure=posterior._exposure()
        )
        share = _SOFTENING if model.floor else 0.0
        return posterior._estimate(
            [replace(s, factors=s.factors.softened(share)) for s in solutions], row
        )

    def _model(self, n_communities: int) -> Model:
        """A floor would feed the single pairs that the published prior all but forbids."""
        model = Model(n_communities, diagonal=True)
        is_published = any(term.hidden_shares is not None for term in self.prior)
        return replace(model, floor=0.0) if is_published else model

    def _without_isolated(self) -> tuple["Posterior", np.ndarray]:
        """Let one isolated node stand for all. Also return where each node has gone."""
        is_kept = np.diff(self.X.indptr) > 0
        is_kept[self.X.indices] = True
        if self.mask or is_kept.all():  # under a mask they are imputed, each in its own way
            return self, np.arange(len(is_kept))
        stand_in = is_kept.argmin()
        is_kept[stand_in] = True
        nodes = np.flatnonzero(is_kept)
        position = np.cumsum(is_kept) - 1
        position[~is_kept] = position[stand_in]
        prior = on_nodes(self.prior, nodes)
        smaller = Posterior(self.X[nodes][:, nodes], self.directed, Mask.empty(len(nodes)), prior)
        return smaller, position

    def _tensor(self) -> Tensor:
        return from_matrices([self.X], NodeTable(range(self.X.shape[0])), ("X",), (True,))

    @property
    def _scale(self) -> float:
        """The usual value of B. The kernels see B over this, so that their rates are like X."""
        return 1 + sum(term.weight for term in self.prior)

    def _exposure(self) -> list[ExposureTerm]:
        terms = [ExposureTerm(0, self.mask), *self.prior]
        return [term._replace(weight=term.weight / self._scale) for term in terms]

    def _estimate(self, solutions: list[Solution], row: np.ndarray) -> Estimate:
        scale = 1 / (self._scale * len(solutions))
        fits = [imputed(solution.factors, [self.mask]) for solution in solutions]
        left = np.hstack([fit.U * (scale * fit.G[0].diagonal()) for fit in fits])
        right = np.hstack([fit.V for fit in fits])
        best = best_of(solutions)
        objective = best.log_likelihood - float(self.X.sum() * np.log(self._scale))
        per_pair = 1 if self.directed else 0.5  # X lists an undirected pair twice
        return Estimate(row, left, right, self.directed, objective * per_pair, best.converged)
