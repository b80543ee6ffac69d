"""The graph of a node's copies: one in each layer where it has an edge, coupled to each other."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._engine.louvain import Modular
from .._kernels.layout import Rows, unsigned
from .._utils.arrays import components, divided, numbered
from .ties import Ties

_REACH = 3  # a copy is coupled to at most twice as many others, which stand for all
_SHORTEST_GAP = 1e-3  # in usual steps, so that slices at one time have a finite coupling


@dataclass(frozen=True, eq=False)
class Copies:
    """The graph whose nodes are the slots. Its links are the edges and then the couplings."""

    ties: Ties
    degrees: np.ndarray  # of each slot, as `Ties.degrees` gives them
    sizes: np.ndarray  # each layer's total weight
    ends: np.ndarray  # 2 x links
    gap: np.ndarray  # of each coupling, in usual steps
    share: np.ndarray  # of a whole coupling that each one carries
    layer_pair: np.ndarray  # a number for the two layers that it joins
    is_chain: bool

    @classmethod
    def of(cls, ties: Ties, steps: np.ndarray | None, rng: np.random.Generator) -> "Copies":
        """Couple each copy to the node's next one or, without `steps`, to all its others."""
        if steps is None:
            coupled, share = _to_other_copies(ties.slot_node, rng)
            gap = np.ones(len(share))
        else:
            earlier = np.flatnonzero(np.diff(ties.slot_node) == 0)
            coupled = np.array([earlier, earlier + 1])
            time = np.asarray(steps, float)[ties.slot_layer]
            gap = np.maximum(time[earlier + 1] - time[earlier], _SHORTEST_GAP)
            share = np.ones(len(gap))
        ends = np.hstack([ties.slots, coupled]).astype(np.int32)
        sizes = np.bincount(ties.layer, ties.weight, ties.n_layers)
        first, second = np.sort(ties.slot_layer[coupled], axis=0)
        _, layer_pair = numbered(first * ties.n_layers + second)
        degrees = ties.degrees(ties.weight)
        return cls(ties, degrees, sizes, ends, gap, share, layer_pair, steps is not None)

    @property
    def n_slots(self) -> int:
        return len(self.degrees)

    def shares_given(self, kept: np.ndarray) -> np.ndarray:
        """Spread a copy's couplings over the layers that are like its own, rather than over all."""
        if self.is_chain or not len(kept):
            return self.share
        ends = self.ends[:, len(self.ties.layer) :]
        n_copies = np.bincount(self.ties.slot_node)[self.ties.slot_node[ends[0]]]
        alike = self.share * n_copies / 2 * kept / kept.max()  # the pairs that each stands for
        n_alike = 1 + np.bincount(ends.ravel(), np.tile(alike, 2))
        return 2 * alike / n_alike.take(ends).mean(axis=0)

    def matrix(self, weight: np.ndarray) -> sparse.csr_array:
        one_way = sparse.csr_array((weight, tuple(self.ends)), shape=(self.n_slots,) * 2)
        return one_way + one_way.T

    def link_weights(self, layer_weights: np.ndarray, coupling: np.ndarray) -> np.ndarray:
        edges = self.ties.weight * layer_weights.take(self.ties.layer)
        return np.append(edges, coupling * self.share).astype(np.float32)

    def modular(self, layer_weights: np.ndarray, coupling: np.ndarray) -> Modular:
        """Return Mucha's modularity, whose null model expects no weight between layers."""
        graph = Rows.of(self.matrix(self.link_weights(layer_weights, coupling)), np.float32)
        layer = self.ties.slot_layer
        degrees = self.degrees * np.sqrt(divided(layer_weights, self.sizes)).take(layer)
        null = Rows(np.arange(self.n_slots + 1, dtype=np.uint64), unsigned(layer), degrees)
        return Modular(graph, null, self.ties.n_layers)

    def connected(self, community: np.ndarray) -> np.ndarray:
        """Split each community into its connected parts."""
        is_inside = community.take(self.ends[0]) == community.take(self.ends[1])
        u, v = self.ends[:, is_inside]
        return components(u, v, self.n_slots)


def _to_other_copies(node: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Put each node's copies on a ring in random order, and couple those near each other.

    Up to seven copies, that is all pairs. A copy's couplings add up to those of a chain in random
    order, which is the model of Pamfil et al. for layers without an order.
    """
    order = np.argsort(node + rng.random(len(node)) / 2)
    n_copies = np.bincount(node).take(node)
    first = np.searchsorted(node, node)
    place = np.arange(len(node)) - first
    pairs = []
    for reach in range(1, _REACH + 1):
        is_opposite = (2 * reach == n_copies) & (place < reach)
        own = np.flatnonzero((2 * reach < n_copies) | is_opposite)
        pairs.append([own, first[own] + (place[own] + reach) % n_copies[own]])
    coupled = order[np.hstack(pairs)]
    n = n_copies[coupled[0]]
    return coupled, 2 * (n - 1) / n / np.minimum(n - 1, 2 * _REACH)
