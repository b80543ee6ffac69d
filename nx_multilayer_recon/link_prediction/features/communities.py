"""The rates of a quick MAP fit, kept as a product of two N x k arrays."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..._engine import FitOptions
from ..._utils.arrays import row_products
from ...reconstruction.adaptive import adaptive_posterior
from .family import Family, Feature, LayerContext

COMMUNITIES = "the nodes' communities"

QUICK_FIT = FitOptions(2, 15, 1e-9, None, False)
_PRIOR_STRENGTH = 0.1
_MAP_COMMUNITIES = 16
_MOST_NODES_FOR_TWO_STARTS = 2500  # on larger networks, a second one ranks no better


def rates_of_factors(context: LayerContext, name: str, fit: Callable[[], np.ndarray]) -> Family:
    """Fit two N x k arrays, unless a saved model has them. A pair's rate is their product."""
    left, right = context.network.remembered(f"{context.layer}/{name}", fit)
    if len(left) != context.tensor.n_nodes:
        raise ValueError("the factors belong to another network")
    directed = context.directed

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        rates = row_products(left, right, u, v)
        if not directed:
            rates = (rates + row_products(left, right, v, u)) / 2
        yield Feature(name, COMMUNITIES, rates)

    return Family(features)


def map_rates(context: LayerContext) -> Family:
    def fit() -> np.ndarray:
        near, layer = near_layers(context)
        omega = context.layer_weights[near]
        posterior = adaptive_posterior(context.tensor.select(near), layer, omega, _PRIOR_STRENGTH)
        K = min(_MAP_COMMUNITIES, context.tensor.n_nodes)
        options = QUICK_FIT
        if context.tensor.n_nodes > _MOST_NODES_FOR_TWO_STARTS:
            options = replace(options, n_init=1)
        estimate = posterior.average(K, options, context.network.seed)
        return np.array([estimate.left, estimate.right], np.float32).take(estimate.row, 1)

    return rates_of_factors(context, "MAP", fit)


def near_layers(context: LayerContext) -> tuple[np.ndarray, int]:
    """Return the layer and those closest to it, in order, and its position among them."""
    near = np.sort([context.layer, *context.recipe.closest])
    return near, int(np.searchsorted(near, context.layer))
