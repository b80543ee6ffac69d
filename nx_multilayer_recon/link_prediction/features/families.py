"""All families together. A new one is entered here."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from ..._utils.parallel import run_here, single_threaded_blas
from .attributes import Attribute
from .communities import Communities
from .degrees import Degrees
from .family import Family, Feature, Setting
from .paths import FixedRule, MixedPaths, Neighbours, Walks
from .votes import Votes

_PAIRS_FOR_THREADS = 1 << 14


class Features:
    """The features of one layer's pairs. `factors` are those of an earlier `Communities`."""

    def __init__(
        self, setting: Setting, factors: Mapping[str, np.ndarray] | None = None, learns: bool = True
    ) -> None:
        self.setting, self.factors = setting, factors or {}
        self._families: list[Family] = []
        with single_threaded_blas():
            if not learns:
                self._families.append(FixedRule(setting))
                return
            communities = Communities(setting, factors)
            self.factors = communities.factors
            self._families += [
                family(setting) for family in (Votes, Degrees, Neighbours, Walks, MixedPaths)
            ]
            self._families += [Attribute(setting, name) for name in setting.tensor.nodes.attributes]
            self._families.append(communities)

    def listed(self) -> list[Feature]:
        """Return the features of no pair, for their names."""
        return self.of(np.zeros(0, np.int32), np.zeros(0, np.int32))

    def of(self, u: np.ndarray, v: np.ndarray) -> list[Feature]:
        return [feature for family in self._families for feature in family.features(u, v)]

    def table(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Return features x pairs."""
        tasks = [partial(_columns, family, u, v) for family in self._families]
        return np.vstack(
            run_here(tasks, "features", None if len(u) > _PAIRS_FOR_THREADS else 1, False)
        )

    def words(self, u: int, v: int) -> dict[str, str]:
        return {key: text for family in self._families for key, text in family.words(u, v).items()}


def _columns(family: Family, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return np.array([feature.values for feature in family.features(u, v)], np.float32)
