"""The rates of quick MAP and NNTuck fits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..._engine import FitOptions, Model, imputed, solve_each
from ..._utils.arrays import row_products
from ..._utils.seeds import child_seeds
from ...reconstruction.adaptive import adaptive_posterior
from .family import Feature, Setting

COMMUNITIES = "the nodes' communities"


@dataclass(frozen=True)
class QuickFits:
    options: FitOptions = field(default_factory=lambda: FitOptions(2, 15, 1e-9, None, False))
    prior_strength: float = 0.1
    map_communities: int = 16
    nntuck_communities: int = 8


QUICK_FITS = QuickFits()


class Communities:
    """`factors` holds, for each model, two N x k arrays whose product is its rates."""

    def __init__(self, setting: Setting, factors: Mapping[str, np.ndarray] | None = None) -> None:
        self._directed = setting.directed
        self.factors = dict(_fitted(setting)) if factors is None else factors

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for name, (left, right) in self.factors.items():
            rates = row_products(left, right, u, v)
            if not self._directed:
                rates = (rates + row_products(left, right, v, u)) / 2
            yield Feature(name, COMMUNITIES, rates)

    def words(self, u: int, v: int) -> Mapping[str, str]:
        return {}


def _fitted(setting: Setting) -> Iterator[tuple[str, np.ndarray]]:
    near, options = np.sort([setting.layer, *setting.closest]), QUICK_FITS.options
    tensor, layer = setting.tensor.select(near), int(np.searchsorted(near, setting.layer))
    omega, K = setting.views.layer_weights[near], min(QUICK_FITS.map_communities, tensor.n_nodes)
    posterior = adaptive_posterior(tensor, layer, omega, QUICK_FITS.prior_strength)
    estimate = posterior.average(K, options, setting.seed)
    yield "MAP", np.array([estimate.left, estimate.right], np.float32).take(estimate.row, 1)
    del posterior, estimate
    model = Model(min(QUICK_FITS.nntuck_communities, tensor.n_nodes))
    solutions = solve_each(tensor, model, options, child_seeds(setting.seed, options.most_starts))
    fits = [imputed(solution.factors, tensor.masks) for solution in solutions]
    left = np.hstack([fit.U @ fit.G[layer] / len(fits) for fit in fits])
    yield "NNTuck", np.array([left, np.hstack([fit.V for fit in fits])], np.float32)
