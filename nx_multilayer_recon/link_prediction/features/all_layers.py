"""Features of all layers together. They are the same for every target, also for an empty one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..._utils.arrays import divided
from .degrees import ACTIVITY
from .family import Feature, LayerContext, at_ends
from .paths import ACROSS, RandomWalk
from .votes import ELSEWHERE, REVERSE_ELSEWHERE, WeightedVotes


def merged_walk(context: LayerContext) -> RandomWalk:
    """Walk on the merged layers. Its weights are per layer, so that one layer more changes little."""

    def prepare() -> RandomWalk:
        network = context.network
        graph = network.merged * np.float32(1 / _n_filled_layers(context))
        # One table of all walks serves every layer, so it may be as large as that of the profiles.
        constants = context.constants
        pruning = replace(constants.pruning, largest_dense=constants.largest_dense_profiles)
        return RandomWalk(
            replace(constants, pruning=pruning), graph, 4, "in the merged layers", ACROSS
        )

    return context.network.shared("merged walk", prepare)


def _n_filled_layers(context: LayerContext) -> int:
    return max(np.count_nonzero(context.tensor.layer_sizes()), 1)


class Multiplexity(WeightedVotes):
    """In how many layers the pair is linked, also compared with the other pairs of its two nodes."""

    def __init__(self, context: LayerContext) -> None:
        super().__init__(context)
        network = context.network
        sizes = context.tensor.layer_sizes()
        equal = np.sign(sizes) / _n_filled_layers(context)
        self._forth["share of the layers"] = equal
        self._forth["share of the thin layers"] = divided(equal * sizes[sizes > 0].mean(), sizes)
        if context.directed:
            self._back["share of the layers, reversed"] = equal
        self._equal = equal

        def by_node() -> dict[str, list[np.ndarray]]:
            shares = network.votes(equal)
            if not context.directed:
                shares = (shares + shares.T) / 2
            return {
                "mean degree": [shares.sum(axis) for axis in (1, 0)],
                "partners in any layer": [shares.sign().sum(axis) for axis in (1, 0)],
                "closest partner": [shares.max(axis).toarray().ravel() for axis in (1, 0)],
                "share of the layers with an edge": [
                    network.degrees_by_layer[way].sign() @ equal for way in (0, -1)
                ],
            }

        self._by_node = network.shared(("multiplexity", context.directed), by_node)

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        context = self._context
        votes = list(super().features(u, v))
        yield from votes
        for name, (out, into) in self._by_node.items():
            ends = at_ends(out, into, u, v, context.directed)
            for end, values in ends.items():
                yield Feature(f"{name}, {end}", ACTIVITY, values, is_monotone=False)
            if name in ("mean degree", "closest partner"):
                for end in list(ends)[:2]:
                    yield Feature(
                        f"share of the layers over {name}, {end}",
                        ELSEWHERE,
                        divided(votes[0].values, ends[end]),
                    )
        if context.recipe.has_weights:
            weights = context.network.shared(
                "mean weights", lambda: context.network.relative_weights @ self._equal
            )
            forth = weights.take(context.network.rows(u, v))
            back = weights.take(context.network.rows(v, u))
            yield Feature(
                "mean weight", ELSEWHERE, forth if context.directed else (forth + back) / 2
            )
            if context.directed:
                yield Feature("mean weight, reversed", REVERSE_ELSEWHERE, back, is_monotone=False)
