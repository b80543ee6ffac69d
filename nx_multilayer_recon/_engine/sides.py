"""Keeps the pairs that a two-mode layer cannot have out of a comparison."""

from .._data.tensor import Tensor
from .._data.two_mode import impossible_pairs


def without_impossible(tensor: Tensor) -> Tensor:
    """Return the tensor in which they are unobserved, and so count as no non-edges."""
    if not tensor.sides:
        return tensor
    return tensor.hiding([impossible_pairs(tensor, layer) for layer in range(tensor.n_layers)])
