"""The graphs that predictors walk on: the target layer, the other layers, and their blend."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._data.tensor import Tensor
from .._utils.arrays import shares
from ..similarity.overlap import overlap_weights

_SMOOTHING = 0.2


@dataclass(frozen=True)
class LayerViews:
    """One layer of an unweighted tensor, and the others as they bear on it."""

    adjacency: sparse.csr_array
    layer_weights: np.ndarray  # sum to 1, with 0 for the layer itself
    votes: sparse.csr_array  # the weighted share of the other layers that have each edge
    own: sparse.csr_array  # `adjacency` without direction
    others: sparse.csr_array  # `votes` without direction, scaled to the total of `own`

    @classmethod
    def of(cls, tensor: Tensor, layer: int) -> "LayerViews":
        weights = overlap_weights(tensor, layer)
        # A thin layer may share no edge with a relevant one, so each gets a little weight.
        least = _SMOOTHING / max(tensor.n_layers, 10) * (weights.max() or 1)
        weights = shares((weights + least) * (np.arange(tensor.n_layers) != layer))
        adjacency, votes = tensor.matrix(layer), tensor.supporting_sum(weights, layer)
        own, others = (sparse.csr_array(matrix + matrix.T) / 2 for matrix in (adjacency, votes))
        others = others * (max(own.sum(), 1) / (others.sum() or 1))
        return cls(adjacency, weights, votes, own, others)

    def blend(self, others_share: float = 1.0) -> sparse.csr_array:
        return self.own + others_share * self.others
