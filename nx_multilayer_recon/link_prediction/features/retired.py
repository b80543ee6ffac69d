"""All that only stored files need: the families and constants that no new fit uses.

To retire a family, move it here and enter it in `FAMILIES`. To retire a field of `Constants`, make
it a constant of this module and enter its name in `SETTINGS`.
"""

from collections.abc import Iterator

import numpy as np

from ..._data.pairs import LayerPairs
from ..._engine import Model, imputed, solve_each
from ..._utils.arrays import gram, shares
from ..._utils.quadratic import constrained_minimum
from ..._utils.seeds import child_seeds
from ..walks import Pruning, Walk
from .communities import QUICK_FIT, near_layers, rates_of_factors
from .family import Family, Feature, LayerContext
from .paths import ACROSS, WITHIN, random_walk
from .recipes import Constants
from .votes import weighted_votes

# The recipe that format 1 left unsaid.
FAMILIES_OF_FORMAT_1 = (
    "votes", "regressed votes", "degrees", "common neighbours", "directed paths",
    "walk in the layer", "walk mostly in the layer", "walk in all layers", "mixed paths",
    "attributes", "MAP", "NNTuck",
)  # fmt: skip
CONSTANTS_OF_FORMAT_1 = Constants(
    smoothing=0.2,
    restart=0.2,
    pruning=Pruning(largest_dense=450, exact_work=1e8, work=3e6, least_reach=50),
    attribute_bins=10,
)

# Format 2 states these among its constants, always with the two values that follow.
SETTINGS = "most_regressed_layers", "vote_ridge"
_MOST_REGRESSED_LAYERS = 200
_VOTE_RIDGE = 0.5  # as a share of a layer's edges
_NNTUCK_COMMUNITIES = 8


def regressed_votes(context: LayerContext) -> Family:
    """A non-negative ridge regression on the layers, so that near copies share one vote."""
    network = context.network
    omega = context.layer_weights
    used = np.argsort(-omega, kind="stable")[: min(len(omega) - 1, _MOST_REGRESSED_LAYERS)]
    overlaps = gram(network.has_edge[:, used].T).astype(float)
    hessian = overlaps + np.diag(_VOTE_RIDGE * overlaps.diagonal() + 1)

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


FAMILIES = {
    "regressed votes": regressed_votes,
    "walk in the layer": walk_in_the_layer,
    "mixed paths": mixed_paths,
    "NNTuck": nntuck_rates,
}
