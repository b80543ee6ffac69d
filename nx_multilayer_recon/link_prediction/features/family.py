"""What a family of features gives.

Each family is made by a function of a `LayerContext`. That prepares all that it can, so that a
query costs little.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np


class Feature(NamedTuple):
    """A number of at least 0 for each pair. Features of one `reason` are explained together."""

    name: str
    reason: str
    values: np.ndarray
    is_monotone: bool = True  # whether the regression may only let more of it favour a link


class Family(NamedTuple):
    """Related features of one layer, ready to be asked about any pairs (u, v).

    `words` says what holds for one pair, for those reasons whose name does not say enough.
    """

    features: Callable[[np.ndarray, np.ndarray], Iterator[Feature]]
    words: Callable[[int, int], Mapping[str, str]] = lambda u, v: {}


def joined(families: Sequence[Family]) -> Family:
    """Return one family with the features and the words of all."""

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for family in families:
            yield from family.features(u, v)

    def words(u: int, v: int) -> Mapping[str, str]:
        return {reason: text for family in families for reason, text in family.words(u, v).items()}

    return Family(features, words)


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
