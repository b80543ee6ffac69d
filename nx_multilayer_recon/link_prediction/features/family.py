"""What a family of features is given, and what it gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ..._data.tensor import Tensor
from ..views import LayerViews


class Feature(NamedTuple):
    """A number of at least 0 for each pair. Features of one `reason` are explained together."""

    name: str
    reason: str
    values: np.ndarray
    only_helps: bool = True  # whether more of it can never make a link less likely


@dataclass(frozen=True, eq=False)
class Setting:
    """One layer of a network, as far as the features may see it."""

    weighted: Tensor
    layer: int
    closest: Sequence[int]  # other layers, the most similar first
    has_weights: bool  # in the whole network, so that all folds have the same features
    seed: int

    @cached_property
    def tensor(self) -> Tensor:
        return self.weighted.unweighted()

    @cached_property
    def views(self) -> LayerViews:
        return LayerViews.of(self.tensor, self.layer)

    @property
    def directed(self) -> bool:
        return self.weighted.layer_is_directed[self.layer]


class Family(Protocol):
    """Making one from a `Setting` prepares all that it can, so that a query costs little."""

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]: ...

    def words(self, u: int, v: int) -> Mapping[str, str]:
        """Say what holds for one pair, for those reasons whose name does not say enough."""
