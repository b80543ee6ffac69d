"""Other networks, lined up with the one in hand: to learn from, or to apply a model to."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from .._data.conversion import to_tensor
from .._data.layers import empty_graph, layer_position
from .._data.mask import Mask
from .._data.tensor import Tensor, from_matrices
from .._data.unobserved import Missing, Unobserved, unobserved
from .._utils.checks import suggestion
from .._utils.display import unused_name
from ..exceptions import InputError, LayerNotFound
from ..graph import MultilayerGraph, Network
from .features import Recipe
from .training.recipes import NEXT_SLICE

_MOST_OTHER_RELATIONS = 12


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
    return replace(lined_up, sides=tensor.sides, members=tensor.members)


def lined_up(other: Tensor, model: Tensor, layer: Hashable, whose: str) -> Tensor:
    """Put another network's layers in the model's order, refusing one that has too few of them."""
    lacking = [name for name in model.layers if name not in other.layers]
    surplus = [name for name in other.layers if name not in model.layers]
    for name in lacking:
        hint = suggestion(name, surplus)
        is_misspelt = hint != "." and str(name).casefold().strip() in {
            str(x).casefold().strip() for x in surplus
        }
        if is_misspelt or (
            name != layer and 2 * len(set(lacking) - {layer}) > len(model.layers) - 1
        ):
            raise LayerNotFound(
                f"{whose} needs the same layer names, but has no layer {name!r}{hint}"
            )
    return with_layers(other, model.layers, model.layer_is_directed, whose)


def history(
    M: Any,
    relation: Hashable,
    weight: Hashable,
    missing: Missing,
    attributes: Any,
    relations: Sequence[Hashable] | None = None,
) -> tuple[Tensor, Recipe]:
    """Return all slices or waves as one tensor, with an empty layer last for what comes next."""
    if relation is None:
        tensor = to_tensor(M, weight, missing, attributes)
        if len(set(tensor.layer_is_directed)) > 1:
            raise InputError("the slices must all be directed, or all undirected")
        recipe = Recipe(NEXT_SLICE)
        name: Hashable = unused_name("next slice", tensor.layers)
        directed = tensor.directed
    else:
        waves = [MultilayerGraph(wave) for wave in several_networks(M, "M").values()]
        if len(waves) < 2 and relations is None:
            raise InputError(
                "with layer=, M must be a list of waves. If M's layers are the time slices, "
                "leave layer out"
            )
        relations = relations or list(dict.fromkeys(name for wave in waves for name in wave.layers))
        position = layer_position(relation, relations)
        others = tuple(k for k in range(len(relations)) if k != position)[:_MOST_OTHER_RELATIONS]
        recipe = Recipe(NEXT_SLICE, closest=others, n_relations=len(relations), relation=position)
        tensor = to_tensor(_joined(waves, relations), weight, missing, attributes)
        name = relation
        directed = any(tensor.layer_is_directed[position :: len(relations)])
    extended = with_layers(
        tensor, (*tensor.layers, name), (*tensor.layer_is_directed, directed), ""
    )
    latest = tensor.layers[recipe.relation - recipe.n_relations]
    sides = {**tensor.sides, name: tensor.sides[latest]} if latest in tensor.sides else tensor.sides
    return replace(extended, masks=(*tensor.masks, Mask.empty(tensor.n_nodes)), sides=sides), recipe


def _joined(waves: Sequence[MultilayerGraph], relations: Sequence[Hashable]) -> MultilayerGraph:
    """Return one network with the layers (wave, relation). One that a wave lacks is unobserved."""
    nodes: dict[Hashable, dict[Any, Any]] = {}
    layers = {}
    holes = unobserved()
    for wave in waves:
        for node, attributes in wave.node_attributes().items():
            nodes[node] = nodes.get(node, {}) | attributes
    for number, wave in enumerate(waves):
        for relation in relations:
            example = next((w.layers[relation] for w in waves if relation in w.layers), nx.Graph())
            layers[number, relation] = wave.layers.get(relation, empty_graph(example.is_directed()))
            if relation not in wave.layers:
                holes |= unobserved(touching=list(nodes), layers=[(number, relation)])
        holes |= Unobserved(
            tuple(
                statement._replace(
                    layers=[
                        (number, name)
                        for name in statement.layers or relations
                        if name in relations
                    ]
                )
                for statement in wave.unobserved._statements
            )
        )
    return MultilayerGraph(layers, nodes=nodes, unobserved=holes)
