"""Keeping two-mode layers to the pairs that they can have."""

from dataclasses import replace

import numpy as np

from .._data.mask import Mask
from .._data.tensor import Tensor
from .._data.two_mode import impossible_pairs


def on_possible_pairs(tensor: Tensor) -> Tensor:
    """Return the tensor in which the pairs that a layer cannot have are unobserved."""
    masks = list(tensor.masks)
    joined: dict[tuple[int, int, bytes], Mask] = {}  # so that equal masks stay shared
    for layer, name in enumerate(tensor.layers):
        if name in tensor.sides:
            impossible = impossible_pairs(tensor, layer)
            key = id(masks[layer]), id(tensor.sides[name]), impossible.blocks.toarray().tobytes()
            if key not in joined:
                joined[key] = Mask.union([masks[layer], impossible])
            masks[layer] = joined[key]
    return replace(tensor, masks=tuple(masks))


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
