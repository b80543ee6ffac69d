"""The rates of quick MAP and NNTuck fits. Each is kept as a product of two N x k arrays."""

from collections.abc import Iterator

import numpy as np

from ..._engine import FitOptions, Model, imputed, solve_each
from ..._utils.arrays import row_products
from ..._utils.seeds import child_seeds
from ...reconstruction.adaptive import adaptive_posterior
from .family import Family, Feature, LayerContext

COMMUNITIES = "the nodes' communities"

_OPTIONS = FitOptions(2, 15, 1e-9, None, False)
_PRIOR_STRENGTH = 0.1
_MAP_COMMUNITIES = 16
_NNTUCK_COMMUNITIES = 8


class Rates(Family):
    def __init__(self, context: LayerContext, name: str, factors: np.ndarray) -> None:
        self._directed = context.directed
        self._name = name
        self._left, self._right = factors
        if len(self._left) != context.tensor.n_nodes:
            raise ValueError("the factors belong to another network")

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        rates = row_products(self._left, self._right, u, v)
        if not self._directed:
            rates = (rates + row_products(self._left, self._right, v, u)) / 2
        yield Feature(self._name, COMMUNITIES, rates)


def map_rates(context: LayerContext) -> Rates:
    def fit() -> np.ndarray:
        near, layer = _near_layers(context)
        omega = context.views.layer_weights[near]
        posterior = adaptive_posterior(context.tensor.select(near), layer, omega, _PRIOR_STRENGTH)
        K = min(_MAP_COMMUNITIES, context.tensor.n_nodes)
        estimate = posterior.average(K, _OPTIONS, context.network.seed)
        return np.array([estimate.left, estimate.right], np.float32).take(estimate.row, 1)

    return Rates(context, "MAP", context.network.remembered(f"{context.layer}/MAP", fit))


def nntuck_rates(context: LayerContext) -> Rates:
    def fit() -> np.ndarray:
        near, layer = _near_layers(context)
        tensor = context.tensor.select(near)
        model = Model(min(_NNTUCK_COMMUNITIES, tensor.n_nodes))
        seeds = child_seeds(context.network.seed, _OPTIONS.most_starts)
        fits = [
            imputed(each.factors, tensor.masks)
            for each in solve_each(tensor, model, _OPTIONS, seeds)
        ]
        left = np.hstack([each.U @ each.G[layer] / len(fits) for each in fits])
        return np.array([left, np.hstack([each.V for each in fits])], np.float32)

    return Rates(context, "NNTuck", context.network.remembered(f"{context.layer}/NNTuck", fit))


def _near_layers(context: LayerContext) -> tuple[np.ndarray, int]:
    """Return the layer and those closest to it, in order, and its position among them."""
    near = np.sort([context.layer, *context.recipe.closest])
    return near, int(np.searchsorted(near, context.layer))
