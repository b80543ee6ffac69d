"""Families that no new fit uses. Models that were saved by 0.2.0 name them, so they must stay."""

from collections.abc import Iterator

import numpy as np

from ..._data.pairs import LayerPairs
from ..._engine import Model, imputed, solve_each
from ..._utils.arrays import gram, shares
from ..._utils.quadratic import constrained_minimum
from ..._utils.seeds import child_seeds
from ..walks import Walk
from .communities import QUICK_FIT, near_layers, rates_of_factors
from .context import LayerContext
from .family import Family, Feature
from .paths import ACROSS, WITHIN, random_walk
from .votes import weighted_votes

_NNTUCK_COMMUNITIES = 8


def regressed_votes(context: LayerContext) -> Family:
    """A non-negative ridge regression on the layers, so that near copies share one vote."""
    network = context.network
    constants = context.constants
    omega = context.layer_weights
    used = np.argsort(-omega, kind="stable")[: min(len(omega) - 1, constants.most_regressed_layers)]
    overlaps = gram(network.has_edge[:, used].T).astype(float)
    hessian = overlaps + np.diag(constants.vote_ridge * overlaps.diagonal() + 1)

    def coefficients(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        shared = network.has_edge[network.rows(u, v)].sum(axis=0)
        weights = np.zeros(len(omega))
        weights[used] = constrained_minimum(hessian, shared[used])
        return shares(weights)

    source, target = LayerPairs(context.tensor, context.layer).edges
    forth = {"vote by regression": coefficients(source, target)}
    back = {"reverse vote by regression": coefficients(target, source)} if context.directed else {}
    return weighted_votes(context, forth, back)


def walk_in_the_layer(context: LayerContext) -> Family:
    return random_walk(context.constants, context.own, 6, "in the layer", WITHIN)


def mixed_paths(context: LayerContext) -> Family:
    """Paths that change between the layer and the others at each step."""
    own = context.own
    others = context.others
    strength = own.sum(axis=1) + others.sum(axis=1)
    own_first = Walk([own, others, own], context.constants.pruning, strength)
    others_first = Walk([others, own, others], context.constants.pruning, strength)

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        from_own = own_first.sums(u, v)
        from_others = others_first.sums(u, v)
        yield Feature("one step in each", ACROSS, from_own[1] + from_others[1])
        yield Feature("own, other, own", ACROSS, from_own[2])
        yield Feature("other, own, other", ACROSS, from_others[2])

    return Family(features)


def nntuck_rates(context: LayerContext) -> Family:
    def fit() -> np.ndarray:
        near, layer = near_layers(context)
        tensor = context.tensor.select(near)
        model = Model(min(_NNTUCK_COMMUNITIES, tensor.n_nodes))
        seeds = child_seeds(context.network.seed, QUICK_FIT.most_starts)
        fits = [
            imputed(each.factors, tensor.masks)
            for each in solve_each(tensor, model, QUICK_FIT, seeds)
        ]
        left = np.hstack([each.U @ each.G[layer] / len(fits) for each in fits])
        return np.array([left, np.hstack([each.V for each in fits])], np.float32)

    return rates_of_factors(context, "NNTuck", fit)
