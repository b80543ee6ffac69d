"""The units of evidence about patterns.

A team of twenty brings 190 edges, but it is one event. So the edges of a clique form one clump,
which is held out as a whole and gets one sign in the bootstrap. A clique may lack some of its
edges, and a pair in no clique is a clump too.
"""

from dataclasses import dataclass

import numpy as np

from ..._data.tensor import Tensor
from ..._utils.arrays import distinct, is_among, numbered, stable_order, unordered_keys


@dataclass(frozen=True)
class Neighbours:
    """Each node's neighbours in each layer, without direction.

    Nodes are numbered by rising degree. A clique then takes in its rarest candidates first, and
    hubs, which may be common neighbours by chance, last.
    """

    rank: np.ndarray  # the new number of each node
    keys: np.ndarray  # of each (node, layer, neighbour), in rising order
    first: np.ndarray  # where each node's layers begin among the keys, with the end last
    key_of_edge: np.ndarray  # the position of each given edge, from its lower end

    @classmethod
    def of(cls, N: int, layer: np.ndarray, source: np.ndarray, target: np.ndarray) -> "Neighbours":
        L = int(layer.max(initial=0)) + 1
        degree = np.bincount(np.append(source, target), minlength=N)
        rank = stable_order(stable_order(degree)).astype(np.int64)
        low, high = np.divmod(unordered_keys(rank[source], rank[target], N), N)
        forth = (low * L + layer) * N + high
        back = (high * L + layer) * N + low
        keys, position = numbered(np.append(forth, back))
        starts = np.append(0, np.cumsum(np.bincount(keys // N, minlength=N * L)))
        first = np.column_stack([starts[:-1].reshape(N, L), starts[L::L]])
        return cls(rank, keys, first, position[: len(forth)].copy())

    def cliques(self, is_seed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Grow cliques from some edges. Return the size and number of each edge's largest."""
        from ..._kernels.triangles import grow_cliques

        N, L = len(self.rank), self.first.shape[1] - 1
        seed_keys = self.keys[distinct(self.key_of_edge[is_seed])]
        low, layer, high = np.unravel_index(seed_keys, (N, L, N))
        seeds = np.column_stack([layer, low, high])
        size, clique = np.zeros((2, len(self.keys)), np.int32)
        grow_cliques(self.first, self.keys % N, seeds, np.zeros(N, np.int64), size, clique)
        return size[self.key_of_edge], clique[self.key_of_edge]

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


def clumps(tensor: Tensor, by_layer: Neighbours, tested_keys: np.ndarray) -> np.ndarray:
    """Number the clump of each entry. Cliques are sought around the tested pairs only."""
    N = tensor.n_nodes
    keys, pair = numbered(tensor.unordered_pair_keys(tensor.source, tensor.target))
    low, high = np.divmod(keys, N)
    is_tested = is_among(keys, tested_keys)

    # Cliques of the merged layers are best, since they are blind to the layer that an edge is in.
    # A layer's own would hold out the neighbours of a dense layer's edges more often than those of
    # a thin layer's, which shows where nodes have few edges. But where two nodes have a common
    # neighbour by chance, in the model of Chung and Lu, only a layer's own cliques show its teams.
    degree = np.bincount(np.append(low, high), minlength=N).astype(float)
    is_sparse = degree[low] * degree[high] * (degree @ degree) < degree.sum() ** 2
    merged = Neighbours.of(N, np.zeros_like(low), low, high)
    merged_size, merged_clique = merged.cliques(is_tested & is_sparse)
    size, clique = by_layer.cliques((is_tested & ~is_sparse)[pair])

    # A pair's layers and directions stay together, in the largest clique that has the pair.
    n = np.int64(len(pair))
    largest = np.where(merged_size > 0, (2 * merged_size + 1) * n + merged_clique, 0)
    np.maximum.at(largest, pair, 2 * size * n + clique)
    _, clump = numbered(np.where(largest > 0, largest, np.arange(len(keys))))
    return clump[pair]
