"""All families of features by name, and the table of those that a recipe asks for."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..._utils.parallel import run_here, single_threaded_blas
from . import all_layers, degrees, paths, retired, votes
from .attributes import attributes
from .changes import changes
from .communities import map_rates
from .family import Family, Feature, LayerContext, joined
from .profiles import profiles
from .recency import recency
from .rules import typed_paths
from .weights import edge_weights

# Saved models name these, so none may change its values. One that fits no longer use moves to
# `retired`.
FAMILIES: dict[str, Callable[[LayerContext], Family]] = {
    "votes": votes.votes,
    "confident votes": votes.confident_votes,
    "named layers": votes.named_layers,
    "multiplexity": all_layers.multiplexity,
    "activity": all_layers.activity,
    "merged walk": all_layers.merged_walk,
    "degrees": degrees.degrees,
    "layer shape": degrees.layer_shape,
    "common neighbours": paths.neighbours,
    "directed paths": paths.directed_paths,
    "short walk in the layer": paths.short_walk_in_the_layer,
    "walk mostly in the layer": paths.walk_mostly_in_the_layer,
    "walk in all layers": paths.walk_in_all_layers,
    "fixed rule": paths.fixed_rule,
    "profiles": profiles,
    "typed paths": typed_paths,
    "recency": recency,
    "attributes": attributes,
    "MAP": map_rates,
    "weights": edge_weights,
    "changes": changes,
    **retired.FAMILIES,
}
_PAIRS_FOR_THREADS = 1 << 14
_NO_PAIRS = np.zeros(0, np.int32)


class Features:
    """The features of one layer's pairs. `listed` has them without values, in the table's order."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        # The MAP fit needs most memory, so it runs before the others have made their graphs.
        in_turn = sorted(context.recipe.families, key=lambda name: name != "MAP")
        with single_threaded_blas():
            prepared = {name: FAMILIES[name](context) for name in in_turn}
        context.forget_graphs()
        self._families = [prepared[name] for name in context.recipe.families]
        offered = {
            feature.name: feature
            for family in self._families
            for feature in family.features(_NO_PAIRS, _NO_PAIRS)
        }
        self.names = context.recipe.names or tuple(offered)
        self.listed = [offered[name] for name in self.names]
        self._row = {name: row for row, name in enumerate(self.names)}

    def __reduce__(self) -> tuple[type, tuple[LayerContext]]:
        return type(self), (self.context.fresh(),)

    def table(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Return features x pairs."""
        table = np.empty((len(self.names), len(u)), np.float32)

        def fill(family: Family) -> None:
            for feature in family.features(u, v):
                if feature.name in self._row:
                    table[self._row[feature.name]] = feature.values

        # Some families multiply matrices on first use, which must round as it did in the fit.
        with single_threaded_blas():
            if len(u) > _PAIRS_FOR_THREADS:
                tasks = [partial(fill, family) for family in self._families]
                run_here(tasks, "features", None, False)
            else:
                for family in self._families:
                    fill(family)
        return table

    def words(self, u: int, v: int) -> dict[str, str]:
        return dict(joined(self._families).words(u, v))


def by_reason(features: list[Feature], values: np.ndarray) -> dict[str, float]:
    totals: dict[str, float] = {}
    for feature, value in zip(features, values.tolist(), strict=True):
        totals[feature.reason] = totals.get(feature.reason, 0) + value
    return totals
