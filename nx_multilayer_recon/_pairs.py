"""The `ebunch` contract that every link predictor keeps, and other ways to list node pairs."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from ._tensor import Tensor
from .exceptions import InputError

Pairs: TypeAlias = tuple[np.ndarray, np.ndarray]
Scorer: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]
EdgeBunch: TypeAlias = Iterable[tuple[Hashable, Hashable]] | None
Link: TypeAlias = tuple[Hashable, Hashable, float]

_CHUNK = 1 << 17


@dataclass(frozen=True)
class Query:
    """The pairs of one layer that a caller wants scored. Making one checks the arguments."""

    tensor: Tensor
    layer: int
    given: Pairs | None

    @classmethod
    def of(cls, tensor: Tensor, layer: Hashable, ebunch: EdgeBunch) -> "Query":
        position = tensor.layer_position(layer)
        if ebunch is None:
            return cls(tensor, position, None)
        if not isinstance(ebunch, Iterable):
            raise InputError(f"ebunch must be an iterable of node pairs, not {ebunch!r}")
        ends = tensor.node_positions(node for pair in ebunch for node in _two_nodes(pair))
        return cls(tensor, position, (ends[::2], ends[1::2]))

    def links(self, score: Scorer) -> Iterator[Link]:
        """Yield (u, v, score) lazily. A self pair scores 0: loops are not modelled."""
        for source, target in self._chunks():
            ends = source, target
            if not self.tensor.layer_is_directed[self.layer]:
                ends = np.minimum(source, target), np.maximum(source, target)
            scores = np.where(source == target, 0.0, score(*ends))
            for (u, v), value in zip(
                labelled(self.tensor, source, target), scores.tolist(), strict=True
            ):
                yield u, v, value

    def _chunks(self) -> Iterator[Pairs]:
        if self.given is None:
            yield from non_edges(self.tensor, self.layer)
            return
        source, target = self.given
        for first in range(0, len(source), _CHUNK):
            yield source[first : first + _CHUNK], target[first : first + _CHUNK]


def labelled(
    tensor: Tensor, source: np.ndarray, target: np.ndarray
) -> Iterator[tuple[Hashable, Hashable]]:
    label = tensor.nodes.__getitem__
    return zip(map(label, source.tolist()), map(label, target.tolist()), strict=True)


def count_pairs(tensor: Tensor, layer: int) -> int:
    ordered = tensor.n_nodes * (tensor.n_nodes - 1)
    return ordered if tensor.layer_is_directed[layer] else ordered // 2


def non_edges(tensor: Tensor, layer: int) -> Iterator[Pairs]:
    """Yield all non-edges of a layer in node order, a few rows at a time."""
    N, matrix = tensor.n_nodes, tensor.matrix(layer)
    n_rows = max(1, _CHUNK // max(N, 1))
    for first in range(0, N, n_rows):
        row, target = np.nonzero(matrix[first : first + n_rows].toarray() == 0)
        source = row + first
        wanted = source != target if tensor.layer_is_directed[layer] else source < target
        if wanted.any():
            yield source[wanted], target[wanted]


def sample_non_edges(
    tensor: Tensor, layer: int, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return up to `most` distinct non-edges, and how many non-edges each stands for."""
    edges = tensor.pair_keys(*tensor.edges(layer))
    n_pairs = count_pairs(tensor, layer)
    drawn = rng.choice(n_pairs, min(n_pairs, most + len(edges)), replace=False)
    # Pair number d joins node d mod N to the node 1 + d // N places after it, round a ring.
    gap, source = np.divmod(drawn, max(tensor.n_nodes, 1))
    target = (source + gap + 1) % max(tensor.n_nodes, 1)
    if not tensor.layer_is_directed[layer]:
        source, target = np.minimum(source, target), np.maximum(source, target)
    keys = tensor.pair_keys(source, target)
    keys = np.sort(keys[~np.isin(keys, edges)][:most])
    return *np.divmod(keys, max(tensor.n_nodes, 1)), (n_pairs - len(edges)) / max(len(keys), 1)


def entries_at(matrix: sparse.csr_array, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Return ``matrix[row, column]`` as a plain vector, also when no entry is asked for."""
    return matrix[row, column] if len(row) else np.zeros(0)


def row_products(
    left: np.ndarray, right: np.ndarray, source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Return ``(left @ right.T)[source, target]`` without forming the product."""
    products = np.empty(len(source))
    step = max(1, _CHUNK // left.shape[1])
    for first in range(0, len(source), step):
        part = slice(first, first + step)
        products[part] = np.einsum("pk,pk->p", left[source[part]], right[target[part]])
    return products


def _two_nodes(pair: Any) -> tuple[Hashable, Hashable]:
    try:
        u, v = [pair] if isinstance(pair, str) else pair  # or "ab" would pass for a pair
    except (TypeError, ValueError):
        raise InputError(f"ebunch must hold pairs of nodes, but it holds {pair!r}") from None
    return u, v
