"""All families of features by name, and the table of those that a recipe asks for."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..._utils.parallel import run_here, single_threaded_blas
from . import paths
from .all_layers import Activity, Multiplexity, merged_walk
from .attributes import Attributes
from .communities import map_rates, nntuck_rates
from .degrees import Degrees, LayerShape
from .family import Family, Feature, LayerContext
from .profiles import Profiles
from .recency import Recency
from .rules import TypedPaths
from .votes import ConfidentVotes, NamedLayers, RegressedVotes, Votes
from .weights import Weights

# Saved models name these, so none may be removed or change its values.
FAMILIES: dict[str, Callable[[LayerContext], Family]] = {
    "votes": Votes,
    "regressed votes": RegressedVotes,
    "confident votes": ConfidentVotes,
    "named layers": NamedLayers,
    "multiplexity": Multiplexity,
    "activity": Activity,
    "degrees": Degrees,
    "layer shape": LayerShape,
    "common neighbours": paths.Neighbours,
    "directed paths": paths.DirectedPaths,
    "walk in the layer": paths.walk_in_the_layer,
    "short walk in the layer": paths.short_walk_in_the_layer,
    "walk mostly in the layer": paths.walk_mostly_in_the_layer,
    "walk in all layers": paths.walk_in_all_layers,
    "merged walk": merged_walk,
    "mixed paths": paths.MixedPaths,
    "profiles": Profiles,
    "typed paths": TypedPaths,
    "recency": Recency,
    "attributes": Attributes,
    "MAP": map_rates,
    "NNTuck": nntuck_rates,
    "weights": Weights,
    "fixed rule": paths.FixedRule,
}
_PAIRS_FOR_THREADS = 1 << 14
_NO_PAIRS = np.zeros(0, np.int32)


class Features:
    """The features of one layer's pairs. `listed` has them without values, in the table's order."""

    def __init__(self, context: LayerContext) -> None:
        self.context = context
        with single_threaded_blas():
            self._families = [FAMILIES[name](context) for name in context.recipe.families]
        offered = {
            feature.name: feature
            for family in self._families
            for feature in family.features(_NO_PAIRS, _NO_PAIRS)
        }
        self.names = context.recipe.names or tuple(offered)
        self.listed = [offered[name] for name in self.names]
        self._row = {name: row for row, name in enumerate(self.names)}

    def table(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Return features x pairs."""
        table = np.empty((len(self.names), len(u)), np.float32)

        def fill(family: Family) -> None:
            for feature in family.features(u, v):
                if feature.name in self._row:
                    table[self._row[feature.name]] = feature.values

        if len(u) > _PAIRS_FOR_THREADS:
            run_here([partial(fill, family) for family in self._families], "features", None, False)
        else:
            for family in self._families:
                fill(family)
        return table

    def words(self, u: int, v: int) -> dict[str, str]:
        return {key: text for family in self._families for key, text in family.words(u, v).items()}


def by_reason(features: list[Feature], values: np.ndarray) -> dict[str, float]:
    totals: dict[str, float] = {}
    for feature, value in zip(features, values.tolist(), strict=True):
        totals[feature.reason] = totals.get(feature.reason, 0) + value
    return totals
