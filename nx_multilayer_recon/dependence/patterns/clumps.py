"""The units of evidence about patterns.

A team of twenty brings 190 edges, but it is one event. So the edges of a clique form one clump,
which is held out as a whole and gets one sign in the bootstrap. A pair in no clique is a clump too.
"""

from dataclasses import dataclass

import numpy as np

from ..._data.tensor import Tensor
from ..._utils.arrays import is_among, numbered, stable_order, unordered_keys


@dataclass(frozen=True)
class Neighbours:
    """Each node's neighbours in each layer, without direction.

    Nodes are numbered by rising degree. A clique then takes in its rarest candidates first, and
    hubs, which may be common neighbours by chance, last.
    """

    rank: np.ndarray  # the new number of each node
    keys: np.ndarray  # of each (node, layer, neighbour), in rising order
    first: np.ndarray  # where each node's layers begin among the keys, with the end last
    key_of_entry: np.ndarray  # the position of each of the tensor's entries, from its lower end

    @classmethod
    def of(cls, tensor: Tensor) -> "Neighbours":
        N, L = tensor.n_nodes, tensor.n_layers
        degree = np.bincount(np.append(tensor.source, tensor.target), minlength=N)
        rank = stable_order(stable_order(degree)).astype(np.int64)
        low, high = np.divmod(unordered_keys(rank[tensor.source], rank[tensor.target], N), N)
        forth = (low * L + tensor.layer) * N + high
        back = (high * L + tensor.layer) * N + low
        keys, position = numbered(np.append(forth, back))
        starts = np.append(0, np.cumsum(np.bincount(keys // N, minlength=N * L)))
        first = np.column_stack([starts[:-1].reshape(N, L), starts[L::L]])
        return cls(rank, keys, first, position[: len(forth)].copy())

    def clumps(self, tensor: Tensor, tested_keys: np.ndarray) -> np.ndarray:
        """Number the clump of each entry. Cliques are sought around the tested pairs only."""
        from ..._kernels.triangles import grow_cliques

        N, L = tensor.n_nodes, tensor.n_layers
        pair_keys, pair = numbered(tensor.unordered_pair_keys(tensor.source, tensor.target))
        is_seed = np.zeros(len(self.keys), bool)
        is_seed[self.key_of_entry] = is_among(pair_keys, tested_keys)[pair]
        low, layer, high = np.unravel_index(self.keys[is_seed], (N, L, N))
        seeds = np.column_stack([layer, low, high])
        size, clique = np.zeros((2, len(self.keys)), np.int32)
        grow_cliques(self.first, self.keys % N, seeds, np.zeros(N, np.int64), size, clique)

        # A pair's layers and directions stay together, in the largest clique that has the pair.
        by_size = size[self.key_of_entry] * np.int64(len(seeds)) + clique[self.key_of_entry]
        largest = np.zeros(len(pair_keys), np.int64)
        np.maximum.at(largest, pair, by_size)
        own_number = np.arange(len(pair_keys))
        _, clump = numbered(np.where(largest > 0, len(pair_keys) + largest, own_number))
        return clump[pair]

    def most_in_common(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Count each pair's common neighbours, in the layer where it has the most."""
        from ..._kernels.triangles import most_common_neighbours

        N, L = len(self.rank), self.first.shape[1] - 1
        # Take the pairs by their busier end, so that a hub's neighbours are marked only once.
        other, hub = np.sort([self.rank[source], self.rank[target]], axis=0)
        order = stable_order(hub)
        first = np.append(self.first[:, 0], len(self.keys))
        layer = self.keys // N % L
        marked_by = np.full((L, N), -1, np.int32)
        in_order = np.zeros(len(hub))
        most_common_neighbours(
            first, layer, self.keys % N, hub[order], other[order], marked_by, in_order
        )
        n_common = np.zeros(len(hub))
        n_common[order] = in_order
        return n_common
