"""The objective that every prior leads to, and its maximum."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._engine import FitOptions, Mask, Model, Solution, best_of, solve, solve_each
from .._pairs import row_products
from .._random import child_seeds
from .._ratios import shares
from .._tensor import Tensor, from_matrices

_FAINT = 1e-170  # below any product of two parameters that are not 0


@dataclass(frozen=True)
class Estimate:
    """The rates ``E = left @ right.T``, which are averaged with their transpose if undirected."""

    left: np.ndarray
    right: np.ndarray
    directed: bool
    log_posterior: float
    converged: bool

    def rates(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        rates = row_products(self.left, self.right, source, target)
        if self.directed:
            return rates
        return (rates + row_products(self.left, self.right, target, source)) / 2


@dataclass(frozen=True)
class Posterior:
    """The objective ``sum_ij X_ij log E_ij - B_ij E_ij``, with ``B = exposure * (1 - relief)``.

    X and `relief` are sparse. Up to the factor `exposure` this is the likelihood of one layer in
    which a share `relief` of each pair is hidden, so the NNTuck kernels maximise it.
    """

    X: sparse.csr_array
    directed: bool
    exposure: float = 1.0
    relief: sparse.csr_array | None = None

    def maximise(self, n_communities: int, options: FitOptions, seed: int) -> Estimate:
        """Return the best start."""
        model = Model(n_communities, diagonal=True)
        best = self._estimate([solve(self._tensor(), model, options, seed, mask=self._mask())])
        # One start leaves many rates at 0. A faint further community ranks those by activity.
        out, into = best.left @ best.right.sum(axis=0), best.right @ best.left.sum(axis=0)
        left, right = np.c_[best.left, _FAINT * out], np.c_[best.right, shares(into)]
        return replace(best, left=left, right=right)

    def average(self, n_communities: int, options: FitOptions, seed: int) -> Estimate:
        """Return the mean of E over all starts, which predicts better than the best of them."""
        model, seeds = Model(n_communities, diagonal=True), child_seeds(seed, options.n_init)
        solutions = solve_each(self._tensor(), model, options, seeds, mask=self._mask())
        return self._estimate(list(solutions))

    def _tensor(self) -> Tensor:
        return from_matrices([self.X], range(self.X.shape[0]), ("X",), (True,))

    def _mask(self) -> Mask | None:
        return None if self.relief is None else Mask(np.arange(self.X.shape[0]), 1, self.relief)

    def _estimate(self, solutions: list[Solution]) -> Estimate:
        scale = 1 / (self.exposure * len(solutions))
        left = np.hstack([s.factors.U * (scale * s.factors.G[0].diagonal()) for s in solutions])
        right = np.hstack([s.factors.V for s in solutions])
        best = best_of(solutions)
        objective = best.log_likelihood - float(self.X.sum() * np.log(self.exposure))
        per_pair = 1 if self.directed else 0.5  # X lists an undirected pair twice
        return Estimate(left, right, self.directed, objective * per_pair, best.converged)
