"""Features of all layers together. They are the same for every target, also for an empty one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..._utils.arrays import divided, entries_at, gram, shares
from .degrees import ACTIVITY
from .family import Family, Feature, LayerContext, at_ends
from .network import NetworkView
from .paths import ACROSS, RandomWalk
from .votes import ELSEWHERE, REVERSE_ELSEWHERE, WeightedVotes


def merged_walk(context: LayerContext) -> RandomWalk:
    """Walk on the merged layers. Weights are per layer, so one layer more changes little."""

    def prepare() -> RandomWalk:
        network = context.network
        graph = network.merged * np.float32(1 / _n_filled_layers(context))
        # One table of all walks serves every layer, so it may be as large as that of the profiles.
        constants = context.constants
        pruning = replace(
            constants.pruning,
            largest_dense=constants.largest_dense_profiles,
            work=constants.merged_walk_work,
        )
        return RandomWalk(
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


class Multiplexity(WeightedVotes):
    """The share of the layers that link the pair, under weights that need no edge of the target."""

    def __init__(self, context: LayerContext) -> None:
        super().__init__(context)
        network = context.network
        equal = _equal_shares(context)
        self._forth["share of the layers"] = equal
        self._forth["share of the thin layers"] = shares(
            divided(equal, context.tensor.layer_sizes())
        )
        self._forth["share of the distinct layers"] = network.shared(
            "distinctness", lambda: _distinctness(network)
        )
        if context.directed:
            self._back["share of the layers, reversed"] = equal
        self._mean_weights = (
            network.relative_weights @ equal if context.recipe.has_weights else None
        )

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        yield from super().features(u, v)
        if self._mean_weights is None:
            return
        forth = self._mean_weights.take(self._context.network.rows(u, v))
        back = self._mean_weights.take(self._context.network.rows(v, u))
        if self._context.directed:
            yield Feature("mean weight", ELSEWHERE, forth)
            yield Feature("mean weight, reversed", REVERSE_ELSEWHERE, back, is_monotone=False)
        else:
            yield Feature("mean weight", ELSEWHERE, (forth + back) / 2)


class Activity(Family):
    """How active the two nodes are over all layers, and what part of that the pair accounts for."""

    def __init__(self, context: LayerContext) -> None:
        self._directed = context.directed
        network = context.network
        equal = _equal_shares(context)
        mean = network.votes(equal)
        self._mean = mean if context.directed else (mean + mean.T) / 2
        self._by_node = {
            "mean degree": [self._mean.sum(axis) for axis in (1, 0)],
            "closest partner": [self._mean.max(axis).toarray().ravel() for axis in (1, 0)],
            "partners in any layer": [self._mean.sign().sum(axis) for axis in (1, 0)],
            "share of the layers with an edge": [
                network.degrees_by_layer[way].sign() @ equal for way in (0, -1)
            ],
        }

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        share = entries_at(self._mean, u, v)
        for name, (out, into) in self._by_node.items():
            ends = at_ends(out, into, u, v, self._directed)
            for end, values in ends.items():
                yield Feature(f"{name}, {end}", ACTIVITY, values, is_monotone=False)
            if name in ("mean degree", "closest partner"):
                for end in list(ends)[:2]:
                    yield Feature(
                        f"share of the layers over {name}, {end}",
                        ELSEWHERE,
                        divided(share, ends[end]),
                    )
