"""Features of all layers together. They are the same for every target, also for an empty one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..._utils.arrays import divided, entries_at, gram, shares
from .degrees import ACTIVITY
from .family import Family, Feature, LayerContext, at_ends, joined
from .network import NetworkView
from .paths import ACROSS, random_walk
from .votes import ELSEWHERE, REVERSE_ELSEWHERE, weighted_votes


def merged_walk(context: LayerContext) -> Family:
    """Walk on the merged layers. Weights are per layer, so one layer more changes little."""

    def prepare() -> Family:
        network = context.network
        graph = network.merged * np.float32(1 / _n_filled_layers(context))
        # One table of all walks serves every layer, so it may be as large as that of the profiles.
        constants = context.constants
        pruning = replace(
            constants.pruning,
            largest_dense=constants.largest_dense_profiles,
            work=constants.merged_walk_work,
        )
        return random_walk(
            replace(constants, pruning=pruning), graph, 4, "in the merged layers", ACROSS
        )

    return context.network.shared("merged walk", prepare)


def _n_filled_layers(context: LayerContext) -> int:
    return max(int(np.count_nonzero(context.tensor.layer_sizes())), 1)


def _distinctness(network: NetworkView) -> np.ndarray:
    """Weigh each layer by 1 over its squared cosines with all, so near copies share a vote."""
    shared = gram(network.has_edge.T).astype(float)
    sizes = shared.diagonal()
    squared_cosines = divided(shared**2, np.outer(sizes, sizes))
    return shares(divided(np.ones(1), squared_cosines.sum(axis=1)))


def _equal_shares(context: LayerContext) -> np.ndarray:
    return np.sign(context.tensor.layer_sizes()) / _n_filled_layers(context)


def multiplexity(context: LayerContext) -> Family:
    """The share of the layers that link the pair, under weights that need no edge of the target."""
    network = context.network
    equal = _equal_shares(context)
    forth = {
        "share of the layers": equal,
        "share of the thin layers": shares(divided(equal, context.tensor.layer_sizes())),
        "share of the distinct layers": network.shared(
            "distinctness", lambda: _distinctness(network)
        ),
    }
    votes = weighted_votes(context, forth, {"share of the layers, reversed": equal})
    if not context.recipe.has_weights:
        return votes
    mean_weights = network.relative_weights @ equal

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        same_way = mean_weights.take(network.rows(u, v))
        other_way = mean_weights.take(network.rows(v, u))
        if context.directed:
            yield Feature("mean weight", ELSEWHERE, same_way)
            yield Feature("mean weight, reversed", REVERSE_ELSEWHERE, other_way, is_monotone=False)
        else:
            yield Feature("mean weight", ELSEWHERE, (same_way + other_way) / 2)

    return joined([votes, Family(features)])


def activity(context: LayerContext) -> Family:
    """How active the two nodes are over all layers, and what part of that the pair accounts for."""
    directed = context.directed
    network = context.network
    equal = _equal_shares(context)
    mean = network.votes(equal)
    if not context.directed:
        mean = (mean + mean.T) / 2
    by_node = {
        "mean degree": [mean.sum(axis) for axis in (1, 0)],
        "closest partner": [mean.max(axis).toarray().ravel() for axis in (1, 0)],
        "partners in any layer": [mean.sign().sum(axis) for axis in (1, 0)],
        "share of the layers with an edge": [
            network.degrees_by_layer[way].sign() @ equal for way in (0, -1)
        ],
    }

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        share = entries_at(mean, u, v)
        for name, (out, into) in by_node.items():
            ends = at_ends(out, into, u, v, directed)
            for end, values in ends.items():
                yield Feature(f"{name}, {end}", ACTIVITY, values, is_monotone=False)
            if name in ("mean degree", "closest partner"):
                for end in list(ends)[:2]:
                    yield Feature(
                        f"share of the layers over {name}, {end}",
                        ELSEWHERE,
                        divided(share, ends[end]),
                    )

    return Family(features)
