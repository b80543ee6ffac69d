"""What the probabilities of each kind of model assume, and how it takes another network."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

from ..._data.conversion import to_tensor
from ..._data.tensor import Tensor
from ..._data.unobserved import Missing
from ...exceptions import InputError
from ..features import LayerContext, Recipe
from ..networks import emptied, lined_up
from ..slices import history

Arranged = tuple[Tensor, int, Recipe]  # another network, with the layer and its recipe there


class Kind(NamedTuple):
    name: str  # as saved models have it
    subject: str  # in which {!r} stands for the layer
    assumption: str
    arrange: Callable[[LayerContext, Any, Hashable, Missing], Arranged]
    has_share: bool = False  # whether the links in question hide among the layer's non-edges
    is_of_new_pairs: bool = False  # whether it lists only the pairs that no layer links


def _with_same_layers(own: LayerContext, other: Any, weight: Hashable, missing: Missing) -> Tensor:
    name = own.tensor.layers[own.layer]
    attributes = list(own.tensor.nodes.attributes) or None
    tensor = to_tensor(other, weight, missing, attributes, layer=name)
    return lined_up(tensor, own.tensor, name, "the other network", needs_all=True)


def _with_known_edges(
    own: LayerContext, other: Any, weight: Hashable, missing: Missing
) -> Arranged:
    tensor = _with_same_layers(own, other, weight, missing)
    if own.tensor.layer_sizes()[own.layer] and not tensor.layer_sizes()[own.layer]:
        raise InputError(
            f"the model needs known edges of layer {tensor.layers[own.layer]!r}, and the other "
            "network has none; use nxm.fit_link_model(other, layer, learn_from=[network]) instead"
        )
    return tensor, own.layer, own.recipe


def _with_empty_layer(
    own: LayerContext, other: Any, weight: Hashable, missing: Missing
) -> Arranged:
    tensor = _with_same_layers(own, other, weight, missing)
    return emptied(tensor, [own.layer]), own.layer, own.recipe


def _with_next_slice(own: LayerContext, other: Any, weight: Hashable, missing: Missing) -> Arranged:
    name = own.tensor.layers[own.layer]
    attributes = list(own.tensor.nodes.attributes) or None
    first_wave: Any = own.tensor.layers[: own.recipe.n_relations]
    if first_wave[own.recipe.relation] == (0, name):  # its layers are (wave, relation)
        relations = [relation for _, relation in first_wave]
        tensor, recipe, _ = history(other, name, missing, attributes, relations)
    else:
        tensor, recipe, _ = history(other, None, missing, attributes)
    if tensor.layer_is_directed[-1] != own.directed:
        raise InputError("the other slices must have the same direction as the model's")
    return tensor, tensor.n_layers - 1, replace(own.recipe, times=recipe.times)


MISSING_LINKS = Kind(
    "missing links", "layer {!r}", "if links are missing at random", _with_known_edges, True
)
NEW_PAIRS = Kind(
    "new pairs",
    "the new pairs of layer {!r}",
    "if links are missing mostly between less studied nodes",
    _with_known_edges,
    has_share=True,
    is_of_new_pairs=True,
)
EMPTY_LAYER = Kind(
    "empty layer",
    "the empty layer {!r}",
    "if the layer is like those that it was learned from",
    _with_empty_layer,
)
NEXT_SLICE = Kind(
    "forecast",
    "the next slice",
    "if the next slice follows as the earlier ones did",
    _with_next_slice,
)
KINDS = {kind.name: kind for kind in (MISSING_LINKS, NEW_PAIRS, EMPTY_LAYER, NEXT_SLICE)}
