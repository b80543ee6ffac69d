"""What a family of features is given, and what it gives."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._data.tensor import Tensor
from ..._utils.lazy import lazy
from .network import NetworkView
from .recipe import Constants, Recipe
from .views import LayerViews


class Feature(NamedTuple):
    """A number of at least 0 for each pair. Features of one `reason` are explained together."""

    name: str
    reason: str
    values: np.ndarray
    is_monotone: bool = True  # whether the regression may only let more of it favour a link


@dataclass(frozen=True, eq=False)
class LayerContext:
    """One layer of a network, with the recipe of its features."""

    network: NetworkView
    layer: int
    recipe: Recipe

    @property
    def tensor(self) -> Tensor:
        return self.network.tensor

    @property
    def constants(self) -> Constants:
        return self.recipe.constants

    @property
    def directed(self) -> bool:
        return self.network.weighted.layer_is_directed[self.layer]

    @lazy
    def views(self) -> LayerViews:
        return LayerViews(self.network, self.layer, self.constants.smoothing)

    def fresh(self) -> "LayerContext":
        """Return a copy that has computed nothing yet, so that what it computes can be let go."""
        return LayerContext(self.network, self.layer, self.recipe)


class Family:
    """Making one from a `LayerContext` prepares all that it can, so that a query costs little."""

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        raise NotImplementedError

    def words(self, u: int, v: int) -> Mapping[str, str]:
        """Say what holds for one pair, for those reasons whose name does not say enough."""
        return {}


def at_ends(
    out: np.ndarray, into: np.ndarray, u: np.ndarray, v: np.ndarray, directed: bool
) -> dict[str, np.ndarray]:
    """Return a value of the nodes at both ends of pairs. Without direction, the ends are sorted."""
    if directed:
        return {
            "source out": out.take(u),
            "target in": into.take(v),
            "source in": into.take(u),
            "target out": out.take(v),
        }
    first = out.take(u)
    second = out.take(v)
    return {"lower": np.minimum(first, second), "higher": np.maximum(first, second)}
