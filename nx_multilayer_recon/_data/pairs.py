"""The node pairs of one layer: listing, counting, sampling and hiding them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from .._utils.arrays import distinct, is_among
from .mask import PAIRS_AT_ONCE, Mask
from .tensor import Tensor

Pairs: TypeAlias = tuple[np.ndarray, np.ndarray]

_MOST_DRAWS_PER_PAIR = 100  # where nearly all pairs are unobserved, a sample comes back smaller


@dataclass(frozen=True, eq=False)
class LayerPairs:
    """Each pair of a layer is an edge, a non-edge, or unobserved.

    There are no self pairs, and an undirected pair is listed once, with source < target.
    """

    tensor: Tensor
    layer: int

    @property
    def directed(self) -> bool:
        return self.tensor.layer_is_directed[self.layer]

    @property
    def mask(self) -> Mask:
        return self.tensor.masks[self.layer]

    @cached_property
    def edges(self) -> Pairs:
        entries = self.tensor.entries_of(self.layer)
        source = self.tensor.source[entries]
        target = self.tensor.target[entries]
        once = self.directed | (source < target)
        return source[once], target[once]

    @cached_property
    def _edge_keys(self) -> np.ndarray:
        return self.tensor.pair_keys(*self.edges)

    @property
    def n_pairs(self) -> int:
        return self.tensor.n_nodes * (self.tensor.n_nodes - 1) // (1 if self.directed else 2)

    @property
    def n_edges(self) -> int:
        return len(self.edges[0])

    @property
    def n_unobserved(self) -> int:
        return self.mask.size // (1 if self.directed else 2)

    @property
    def n_non_edges(self) -> int:
        return self.n_pairs - self.n_edges - self.n_unobserved

    def oriented(self, source: np.ndarray, target: np.ndarray) -> Pairs:
        """Return pairs the way round that this layer lists them."""
        if self.directed:
            return source, target
        return np.minimum(source, target), np.maximum(source, target)

    def distinct(self, source: np.ndarray, target: np.ndarray) -> Pairs:
        """Return pairs once each, in node order, without self pairs."""
        keys = self.tensor.pair_keys(*self.oriented(source, target))[source != target]
        return np.divmod(distinct(keys), max(self.tensor.n_nodes, 1))

    def is_edge(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return is_among(self.tensor.pair_keys(*self.oriented(source, target)), self._edge_keys)

    def is_non_edge(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return ~(self.is_edge(source, target) | self.mask.hides(source, target))

    def all_but_edges(self) -> Iterator[Pairs]:
        """Yield the non-edges and the unobserved pairs in node order, a few rows at a time."""
        N = self.tensor.n_nodes
        n_rows = max(1, PAIRS_AT_ONCE // max(N, 1))
        for first in range(0, N, n_rows):
            source, target = np.divmod(np.arange(first * N, min(first + n_rows, N) * N), N)
            wanted = source != target if self.directed else source < target
            wanted[wanted] = ~self.is_edge(source[wanted], target[wanted])
            if wanted.any():
                yield source[wanted], target[wanted]

    def sample_non_edges(
        self, most: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Return up to `most` distinct non-edges, and how many non-edges each stands for."""
        N = max(self.tensor.n_nodes, 1)
        share = self.mask.observed_share
        n_draws = math.ceil((most + self.n_edges) / max(share, 1 / _MOST_DRAWS_PER_PAIR))
        drawn = rng.choice(self.n_pairs, min(self.n_pairs, n_draws), replace=False)
        # Pair number d joins node d mod N to the node 1 + d // N places after it, round a ring.
        gap, source = np.divmod(drawn, N)
        target = (source + gap + 1) % N
        kept = np.flatnonzero(self.is_non_edge(source, target))[:most]
        return *self.distinct(source[kept], target[kept]), self.n_non_edges / max(len(kept), 1)

    def without(self, source: np.ndarray, target: np.ndarray) -> Tensor:
        """Return the tensor in which these edges are non-edges."""
        tensor = self.tensor
        entries = self.tensor.entries_of(self.layer)
        gone = np.sort(tensor.pair_keys(*self.oriented(source, target)))
        keys = tensor.pair_keys(*self.oriented(tensor.source[entries], tensor.target[entries]))
        kept = np.ones(len(tensor.counts), bool)
        kept[entries] = ~is_among(keys, gone)
        return tensor.keep(kept)

    def with_edges(self, source: np.ndarray, target: np.ndarray) -> Tensor:
        """Return the tensor in which these distinct non-edges are edges of the usual count."""
        tensor = self.tensor
        if tensor.directed and not self.directed:
            source, target = np.append(source, target), np.append(target, source)
        entries = tensor.entries_of(self.layer)
        keys = np.sort(tensor.pair_keys(source, target))
        old_keys = tensor.pair_keys(tensor.source[entries], tensor.target[entries])
        places = entries.start + np.searchsorted(old_keys, keys)
        source, target = np.divmod(keys, tensor.n_nodes)
        return replace(
            tensor,
            layer=np.insert(tensor.layer, places, self.layer),
            source=np.insert(tensor.source, places, source),
            target=np.insert(tensor.target, places, target),
            counts=np.insert(
                tensor.counts, places, np.median(tensor.counts[entries]) if self.n_edges else 1
            ),
        )
