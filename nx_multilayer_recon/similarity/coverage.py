"""Choosing layers one by one, each for the linked pairs that it adds."""

import numpy as np
from scipy import sparse

from .._data.tensor import Tensor
from .._utils.arrays import numbered


class Coverage:
    """Which linked pairs the chosen layers have. A pair is worth its largest weight."""

    def __init__(self, tensor: Tensor) -> None:
        keys, self.pair = numbered(tensor.pair_keys(tensor.source, tensor.target))
        self.worth = np.zeros(len(keys))
        np.maximum.at(self.worth, self.pair, tensor.counts)
        self.is_covered = np.zeros(len(keys), bool)
        self.chosen: list[int] = []
        self._tensor = tensor
        where, shape = (self.pair, tensor.layer), (len(keys), tensor.n_layers)
        self._layers_by_pair = sparse.csr_array((np.ones(len(self.pair)), where), shape=shape)
        self.gains = self.worth @ self._layers_by_pair

    def add(self, layer: int) -> float:
        """Choose a layer, and return the worth that it adds."""
        pairs = self.pair[self._tensor.entries_of(layer)]
        new = pairs[~self.is_covered[pairs]]
        self.is_covered[new] = True
        self.gains -= self.worth[new] @ self._layers_by_pair[new]
        self.chosen.append(layer)
        return float(self.worth[new].sum())

    def best(self, is_preferred: np.ndarray | bool = True) -> int:
        """Return the layer that would add most, if possible a preferred one. Ties go by size."""
        is_free = np.ones(len(self.gains), bool)
        is_free[self.chosen] = False
        order = (self._tensor.layer_sizes(), self.gains.round(6), is_free & is_preferred, is_free)
        return int(np.lexsort((-np.arange(len(is_free)), *order))[-1])
