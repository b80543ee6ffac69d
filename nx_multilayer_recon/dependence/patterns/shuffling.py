"""Permuting the layers within each node pair, which leaves redundant layers as they are in law."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..._data.mask import per_layer
from ..._data.tensor import Tensor
from ..._utils.arrays import common_refinement, numbered

_SWAPS_PER_TIE = 3  # proposals between two draws: in dense layers, most of them fail


@dataclass(frozen=True)
class Shuffler:
    """A tie is what one layer has on one pair, in both directions, and moves as a whole.

    It moves only among the layers that observe the same directions of its pair. The ties that
    share a pair and such a pool of layers are a stratum.
    """

    tensor: Tensor
    tie: np.ndarray  # of each entry
    first_tie: np.ndarray  # of each stratum
    pool_start: np.ndarray
    pool_size: np.ndarray
    pools: np.ndarray

    @classmethod
    def of(cls, tensor: Tensor) -> "Shuffler":
        L = tensor.n_layers
        keys, pair = numbered(tensor.unordered_pair_keys(tensor.source, tensor.target))
        low, high = np.divmod(keys, max(tensor.n_nodes, 1))
        hidden = per_layer(
            lambda mask: np.uint8(mask.hides(low, high) + 2 * mask.hides(high, low)), tensor.masks
        )
        kind, example = common_refinement({id(ways): ways for ways in hidden}.values(), len(low))
        # For each kind of pair, the layers in the order of the directions that they hide.
        ways = np.column_stack([by_pair[example] for by_pair in hidden])
        sizes = np.column_stack([(ways == way).sum(axis=1) for way in range(4)])
        starts = np.cumsum(sizes).reshape(sizes.shape) - sizes
        stratum = 4 * pair + ways[kind[pair], tensor.layer]
        ties, tie = numbered(stratum * L + tensor.layer)
        strata, first_tie = np.unique(ties // L, return_index=True)
        pool = kind[strata // 4], strata % 4
        pools = np.argsort(ways, axis=1, kind="stable").astype(np.int32).ravel()
        return cls(tensor, tie, np.append(first_tie, len(ties)), starts[pool], sizes[pool], pools)

    def layers(self, seed: int) -> np.ndarray:
        """Return a new layer for each entry."""
        from ..._kernels.shuffles import deal_layers

        uniform = np.random.default_rng(seed).random(self.first_tie[-1])
        dealt = np.zeros(len(uniform), np.int32)
        deal_layers(
            self.first_tie, self.pool_start, self.pool_size, self.pools.copy(), uniform, dealt
        )
        return dealt.take(self.tie)

    def layers_of_same_sizes(self, n: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield `n` new layers for each entry, in which every layer keeps its number of edges.

        A chain of swaps runs forwards and backwards from the data, which lie at a random place in
        it. So they are exchangeable with the draws (Besag and Clifford, Biometrika 76, 1989).
        """
        from ..._kernels.shuffles import swap_layers

        n_entries = np.bincount(self.tie)
        n_ties = len(n_entries)
        stratum = np.repeat(np.arange(len(self.pool_start)), np.diff(self.first_tie))
        members, pool = self.distinct_pools()
        n_forwards = int(rng.integers(n + 1))
        for n_draws in (n_forwards, n - n_forwards):
            layer = np.zeros(n_ties, np.int32)
            layer[self.tie] = self.tensor.layer
            is_free = np.zeros((len(self.pool_start), self.tensor.n_layers), bool)
            is_free[stratum[self.tie]] = members.astype(bool).toarray()[pool]
            is_free[stratum, layer] = False
            for _ in range(n_draws):
                proposals = rng.integers(n_ties, size=(_SWAPS_PER_TIE * n_ties, 2), dtype=np.int32)
                swap_layers(proposals, stratum, n_entries, is_free, layer)
                yield layer.take(self.tie)

    def distinct_pools(self) -> tuple[sparse.csr_array, np.ndarray]:
        """Return which layers each pool has, and the pool of each entry."""
        _, first, pool = np.unique(self.pool_start, return_index=True, return_inverse=True)
        starts, sizes = self.pool_start[first], self.pool_size[first]
        ends = np.append(0, np.cumsum(sizes))
        layers = self.pools[np.repeat(starts - ends[:-1], sizes) + np.arange(ends[-1])]
        shape = len(first), self.tensor.n_layers
        members = sparse.csr_array((np.ones(len(layers)), layers, ends), shape=shape)
        return members, np.repeat(pool, np.diff(self.first_tie))[self.tie]

    def with_layers(self, layer: np.ndarray) -> Tensor:
        """Return the tensor whose entries are in these layers."""
        tensor = self.tensor
        order = np.lexsort((tensor.target, tensor.source, layer))
        arrays = {name: getattr(tensor, name)[order] for name in ("source", "target", "counts")}
        return replace(tensor, layer=layer[order], **arrays)
