"""The likelihood of pairs that a fit has not seen."""

import numpy as np

from .._data.mask import per_layer
from .._data.tensor import Tensor
from .model import Factors

_SMOOTHING = 1e-3


def held_out_likelihood(factors: Factors, training: Tensor, held_out: Tensor) -> float:
    """Return the log-likelihood of the pairs that `held_out` observes.

    A little of the training density is mixed in, or one edge of rate 0 would decide it.
    """
    U = factors.U
    V = factors.V
    per_pair = 1 if training.directed else 0.5

    def n_observed(tensor: Tensor) -> float:
        return sum(len(U) * (len(U) - 1) - mask.size for mask in tensor.masks) * per_pair

    density = max(training.counts.sum() / max(n_observed(training), 1), np.finfo(float).tiny)
    others = V.sum(axis=0) - V
    by_layer = per_layer(lambda mask: U.T @ (others - mask.hidden_sums(V)), held_out.masks)
    total = per_pair * np.sum(factors.W * np.array(by_layer))
    rates = (1 - _SMOOTHING) * factors.rates_of_entries(held_out) + _SMOOTHING * density
    expected = (1 - _SMOOTHING) * total + _SMOOTHING * density * n_observed(held_out)
    return float(held_out.counts @ np.log(rates) - expected)
