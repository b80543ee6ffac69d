"""The graphs that predictors walk on: the target layer, the other layers, and their blend."""

from dataclasses import dataclass
from functools import cached_property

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
        own, others = adjacency, votes = (
            tensor.matrix(layer).astype(np.float32),
            tensor.supporting_sum(weights, layer).astype(np.float32),
        )
        if tensor.layer_is_directed[layer]:
            own, others = ((matrix + matrix.T) * np.float32(0.5) for matrix in (adjacency, votes))
        others = others * np.float32(max(own.data.sum(), 1) / (others.data.sum() or 1))
        return cls(adjacency, weights, votes, own, others)

    def blend(self, others_share: float) -> sparse.csr_array:
        return self.own + self.others * np.float32(others_share)

    @cached_property
    def even_blend(self) -> sparse.csr_array:
        return self.own + self.others
