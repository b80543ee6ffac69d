"""The `ebunch` contract that every link predictor keeps."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .mask import PAIRS_AT_ONCE
from .nodes import Link
from .pairs import LayerPairs, Pairs
from .tensor import Tensor
from .two_mode import impossible_pairs

Scorer: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]
EdgeBunch: TypeAlias = Iterable[tuple[Hashable, Hashable]] | None

_MOST_AT_ONCE = 1 << 21

# Our own predictors, which take a tensor in place of a network and return `Links`.
TENSOR_PREDICTORS: list[Callable[..., Any]] = []
Function = TypeVar("Function", bound=Callable[..., Any])


def tensor_predictor(function: Function) -> Function:
    TENSOR_PREDICTORS.append(function)
    return function


@dataclass(frozen=True)
class Query:
    """The pairs of one layer that a caller wants scored. Making one checks the arguments."""

    pairs: LayerPairs
    given: Pairs | None

    @classmethod
    def of(cls, tensor: Tensor, layer: Hashable, ebunch: EdgeBunch) -> "Query":
        pairs = LayerPairs(tensor, tensor.layer_position(layer))
        return cls(pairs, None if ebunch is None else tensor.nodes.pair_positions(ebunch, "ebunch"))

    @property
    def tensor(self) -> Tensor:
        return self.pairs.tensor

    @property
    def layer(self) -> int:
        return self.pairs.layer

    def chunks(self) -> Iterator[Pairs]:
        return self.pairs.all_but_edges() if self.given is None else in_chunks(*self.given)


class Links(Iterator[Link]):
    """Yields (u, v, score) lazily. Inside the package, `_scores` skips the labels."""

    def __init__(
        self, query: Query, scorer: Scorer, default: Iterable[Pairs] | None = None
    ) -> None:
        """Without an `ebunch` it lists the `default` pairs, or else all but the edges."""
        chunks = query.chunks() if default is None or query.given else default
        self._pairs, self._scorer = query.pairs, scorer
        self._impossible = impossible_pairs(query.tensor, query.layer)
        self._links = chain.from_iterable(
            query.tensor.nodes.links(*ends, self._scores(*ends)) for ends in chunks
        )

    def __next__(self) -> Link:
        return next(self._links)

    def _scores(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """A self pair scores 0, and so does one that a two-mode layer cannot have."""
        chunks = in_chunks(source, target, _MOST_AT_ONCE)
        parts = [self._scorer(*self._pairs.oriented(*ends)) for ends in chunks]
        is_impossible = (source == target) | self._impossible.hides(source, target)
        return np.where(is_impossible, 0.0, np.concatenate([np.zeros(0), *parts]))


def in_chunks(source: np.ndarray, target: np.ndarray, size: int = PAIRS_AT_ONCE) -> Iterator[Pairs]:
    for first in range(0, len(source), size):
        yield source[first : first + size], target[first : first + size]
