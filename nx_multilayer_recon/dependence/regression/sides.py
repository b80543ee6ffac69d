"""Which layers lie between other kinds of node than a given one."""

import numpy as np

from ..._data.tensor import Tensor
from ..._data.two_mode import impossible_pairs


def layers_elsewhere(tensor: Tensor, layer: int) -> list[int]:
    """Return the layers that its sides, or their own, keep from sharing an edge with `layer`."""
    sizes = tensor.layer_sizes()
    if not (tensor.sides and sizes[layer]):
        return []
    is_possible = ~impossible_pairs(tensor, layer).hides(tensor.source, tensor.target)
    n_possible = np.bincount(tensor.layer[is_possible], minlength=tensor.n_layers)
    own = tensor.entries_of(layer)
    return [
        other
        for other in np.flatnonzero(sizes).tolist()
        if not n_possible[other]
        or impossible_pairs(tensor, other).hides(tensor.source[own], tensor.target[own]).all()
    ]
