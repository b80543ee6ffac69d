"""Other networks, lined up with the one in hand: to learn from, or to apply a model to."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from .._data.mask import Mask
from .._data.tensor import Tensor, from_matrices
from .._utils.checks import suggestion
from ..exceptions import InputError, LayerNotFound
from ..graph import MultilayerGraph, Network


def several_networks(given: Any, argument: str) -> dict[Hashable, Network]:
    """Return networks by name, from a list, a dict or a Study of them, or from just one."""
    if isinstance(given, MultilayerGraph | Tensor) or getattr(given, "ndim", 0) == 3:
        return {0: given}
    if isinstance(given, str | nx.Graph) or not isinstance(given, Iterable):
        raise InputError(f"{argument} must hold multilayer networks, not a {type(given).__name__}")
    named = dict(given.items() if isinstance(given, Mapping) else enumerate(given))
    if not named:
        raise InputError(f"{argument} holds no network")
    is_one = all(isinstance(x, nx.Graph) or getattr(x, "ndim", 0) == 2 for x in named.values())
    return {0: named} if is_one else named


def with_layers(
    tensor: Tensor, names: Sequence[Hashable], are_directed: Sequence[bool], whose: str
) -> Tensor:
    """Return the tensor with just these layers, in this order. One that it lacks is unobserved."""
    if (tensor.layers, tensor.layer_is_directed) == (tuple(names), tuple(are_directed)):
        return tensor
    N = tensor.n_nodes
    sizes = tensor.layer_sizes()
    everything = Mask.of_nodes(N, np.arange(N), "touching")
    matrices = []
    masks = []
    for name, directed in zip(names, are_directed, strict=True):
        if name not in tensor.layers:
            matrices.append(sparse.csr_array((N, N)))
            masks.append(everything)
            continue
        layer = tensor.layer_position(name)
        if tensor.layer_is_directed[layer] != directed and sizes[layer]:
            way = "directed" if directed else "undirected"
            raise InputError(f"layer {name!r} must be {way} in {whose} too")
        matrices.append(tensor.matrix(layer))
        masks.append(tensor.masks[layer] if directed else tensor.masks[layer].symmetrised())
    lined_up = from_matrices(
        matrices, tensor.nodes, tuple(names), tuple(are_directed), tuple(masks)
    )
    return replace(lined_up, sides=tensor.sides, members=tensor.members, times=tensor.times)


def lined_up(
    other: Tensor, model: Tensor, layer: Hashable, whose: str, *, needs_all: bool = False
) -> Tensor:
    """Put another network's layers in the model's order. Only `layer` may always be lacking.

    Unless it `needs_all`, up to half of the others may, if none is there in another spelling.
    """
    lacking = [name for name in model.layers if name not in other.layers]
    surplus = [name for name in other.layers if name not in model.layers]
    are_too_few = 2 * len(set(lacking) - {layer}) > model.n_layers - 1
    sizes = dict(zip(model.layers, model.layer_sizes(), strict=True))
    for name in lacking:
        is_misspelt = _letters(name) in map(_letters, surplus)
        is_needed = name != layer and (are_too_few or (needs_all and sizes[name]))
        if is_misspelt or is_needed:
            raise LayerNotFound(
                f"{whose} needs the same layer names, but has no layer {name!r}"
                f"{suggestion(name, surplus)} If that was never observed there, add it as an empty "
                "layer and name its nodes in unobserved(touching=, layers=)"
            )
    return with_layers(other, model.layers, model.layer_is_directed, whose)


def _letters(name: Hashable) -> str:
    return "".join(filter(str.isalnum, str(name).casefold()))


def emptied(tensor: Tensor, layers: Sequence[int]) -> Tensor:
    return tensor.keep(~np.isin(tensor.layer, layers))
