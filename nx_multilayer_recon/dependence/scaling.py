"""Weights on a scale where neither their unit nor a few huge ones decide an answer."""

from dataclasses import replace

import numpy as np

from .._data.tensor import Tensor

_LARGEST = 5.0  # asinh of 150 medians


def bounded_weights(tensor: Tensor, *, by_layer: bool = True) -> Tensor:
    """Replace w by ``asinh(w / 2 median)``, which is nearly linear for small counts, and cap it.

    The mean becomes 1, in each layer or, without `by_layer`, over all layers together.
    """
    if not tensor.is_weighted:
        return tensor.unweighted()
    counts = tensor.counts.copy()
    for part in map(tensor.entries_of, range(tensor.n_layers)) if by_layer else [slice(None)]:
        if len(counts[part]):
            values = np.minimum(np.arcsinh(counts[part] / (2 * np.median(counts[part]))), _LARGEST)
            counts[part] = np.maximum(values / values.mean(), np.finfo(np.float32).eps)
    return replace(tensor, counts=counts)
