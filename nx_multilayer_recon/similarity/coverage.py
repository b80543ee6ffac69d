"""Choosing layers one by one, each for the linked pairs that it adds."""

import numpy as np
from scipy import sparse

from .._data.tensor import Tensor
from .._utils.arrays import is_among, numbered


class Coverage:
    """Which ties the chosen layers have. A tie is worth its largest weight.

    A tie is an ordered pair, unless an undirected layer links its nodes: then both directions
    are that one tie. The layers that `is_reversed` marks are read backwards.
    """

    def __init__(self, tensor: Tensor, is_reversed: np.ndarray | None = None) -> None:
        keys, tie = numbered(_tie_keys(tensor, is_reversed))
        self.worth = np.zeros(len(keys))
        np.maximum.at(self.worth, tie, tensor.counts)
        self.is_covered = np.zeros(len(keys), bool)
        self.chosen: list[int] = []
        where = tie, tensor.layer
        shape = len(keys), tensor.n_layers
        self.layers_by_tie = sparse.csr_array((np.ones(len(tie)), where), shape=shape).sign()
        self._ties_by_layer = self.layers_by_tie.tocsc()
        self.gains = self.worth @ self.layers_by_tie

    def ties_of(self, layer: int) -> np.ndarray:
        first, last = self._ties_by_layer.indptr[layer : layer + 2]
        return self._ties_by_layer.indices[first:last]

    def add(self, layer: int) -> float:
        """Choose a layer, and return the worth that it adds."""
        ties = self.ties_of(layer)
        new = ties[~self.is_covered[ties]]
        self.is_covered[new] = True
        self.gains -= self.worth[new] @ self.layers_by_tie[new]
        self.chosen.append(layer)
        return float(self.worth[new].sum())

    def best(self, is_preferred: np.ndarray | bool = True) -> int:
        """Return the layer that would add most, if possible a preferred one. Ties go by size."""
        return best_layer(self.gains, self.sizes, self.chosen, is_preferred)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self._ties_by_layer.indptr)


def best_layer(
    gains: np.ndarray, sizes: np.ndarray, chosen: list[int], is_preferred: np.ndarray | bool = True
) -> int:
    is_free = np.ones(len(gains), bool)
    is_free[chosen] = False
    return int(
        np.lexsort(
            (-np.arange(len(gains)), sizes, gains.round(6), is_free & is_preferred, is_free)
        )[-1]
    )


def _tie_keys(tensor: Tensor, is_reversed: np.ndarray | None) -> np.ndarray:
    """Return, for each entry, a number that it shares with the entries of the same tie."""
    keys = tensor.pair_keys(tensor.source, tensor.target)
    if is_reversed is not None and is_reversed.any():
        backwards = tensor.pair_keys(tensor.target, tensor.source)
        keys = np.where(is_reversed[tensor.layer], backwards, keys)
    if tensor.directed and not all(tensor.layer_is_directed):
        unordered = tensor.unordered_pair_keys(tensor.source, tensor.target)
        is_undirected = ~np.array(tensor.layer_is_directed)[tensor.layer]
        is_two_way = is_among(unordered, np.sort(unordered[is_undirected]))
        keys = np.where(is_two_way, unordered, keys)
    return keys
