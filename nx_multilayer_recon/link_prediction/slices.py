"""Time slices, or the waves of a survey, lined up for a forecast."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from .._data.attributes import attribute_columns
from .._data.conversion import to_tensor
from .._data.direction import common_direction
from .._data.layers import empty_graph, layer_position
from .._data.mask import Mask
from .._data.nodes import NodeTable
from .._data.tensor import Tensor
from .._data.times import timeline
from .._data.unobserved import Missing, Unobserved, unobserved
from .._utils.display import unused_name
from ..exceptions import InputError
from ..graph import MultilayerGraph, rereadable, with_graphs_only
from .features import Recipe
from .features.recipes import NEXT_SLICE
from .networks import several_networks, with_layers

MOST_SLICES = 8  # that a forecast learns from
_MOST_OTHER_RELATIONS = 12


class History(NamedTuple):
    """All slices or waves as one tensor, oldest first, and an empty layer for what comes next."""

    tensor: Tensor
    recipe: Recipe
    nodes_at: list[NodeTable]  # with the attributes that were known at each wave


def history(
    M: Any,
    relation: Hashable,
    missing: Missing,
    attributes: Any,
    relations: Sequence[Hashable] | None = None,
) -> History:
    """Put the slices of one network in order or, with `relation`, the waves of several."""
    if relation is None:
        M = rereadable(M)
        tensor, steps = in_time_order(to_tensor(M, None, missing))
        recipe = Recipe(NEXT_SLICE)
        name: Hashable = unused_name("next slice", tensor.layers)
        graphs = with_graphs_only(M)
        waves = [
            graphs.select([layer] if layer in graphs.layers else [])
            for layer in (tensor.layers if attributes is not None else ())
        ]
    else:
        named = several_networks(M, "M")
        if len(named) < 2 and relations is None:
            raise InputError(
                "with layer=, M must be a list of waves. If M's layers are the time slices, "
                "leave layer out"
            )
        in_order = timeline(named, None, getattr(M, "_is_ordered", True))
        steps = list(in_order.values())
        waves = [MultilayerGraph(named[wave]) for wave in in_order]
        relations = relations or list(dict.fromkeys(name for wave in waves for name in wave.layers))
        position = layer_position(relation, relations)
        others = tuple(k for k in range(len(relations)) if k != position)[:_MOST_OTHER_RELATIONS]
        recipe = Recipe(NEXT_SLICE, closest=others, n_relations=len(relations), relation=position)
        tensor = to_tensor(_joined(waves, relations), None, missing)
        name = relation

    nodes_at = [tensor.nodes] * len(steps)
    if attributes is not None:
        nodes_at = _attributes_by_wave(waves, tensor.nodes.labels, attributes)

    n_waves = _n_waves_to_use(tensor, recipe.n_relations)
    tensor = tensor.select(np.arange(n_waves * recipe.n_relations))
    steps, nodes_at = steps[:n_waves], nodes_at[:n_waves]

    # The target lies one usual step after the latest wave, and has its direction and sides.
    own = tensor.layers[recipe.relation :: recipe.n_relations]
    directed = any(tensor.layer_is_directed[recipe.relation :: recipe.n_relations])
    extended = with_layers(
        tensor, (*tensor.layers, name), (*tensor.layer_is_directed, directed), ""
    )
    extended = replace(
        extended,
        nodes=nodes_at[-1],
        masks=(*tensor.masks, Mask.empty(tensor.n_nodes)),
        sides={**tensor.sides, **_next_sides(tensor, own, name)},
    )
    return History(extended, replace(recipe, times=(*steps, steps[-1] + 1)), nodes_at)


def in_time_order(tensor: Tensor) -> tuple[Tensor, list[float]]:
    """Return the layers that have a time, oldest first, and their times in usual steps."""
    in_order = tensor.timeline()
    sizes = tensor.layer_sizes()
    slices = [(tensor.layer_is_directed[layer], sizes[layer]) for layer in in_order]
    directed = common_direction(slices, "the slices")
    names = [tensor.layers[layer] for layer in in_order]
    ordered = with_layers(tensor, names, [directed] * len(names), "")
    steps = list(in_order.values())
    return replace(ordered, times=dict(zip(names, steps, strict=True))), steps


def _n_waves_to_use(tensor: Tensor, n_relations: int) -> int:
    """Cut a run of empty waves at the end, such as a weekend, to the longest that was learned from.

    Every feature fades over such a pause. Only an earlier one can teach how little that means.
    """
    sizes = np.reshape(tensor.layer_sizes(), (-1, n_relations)).sum(axis=1)
    active = np.flatnonzero(sizes)
    if len(active) < 2:
        return len(sizes)
    pauses = np.diff(active)[-MOST_SLICES:] - 1
    return min(len(sizes), int(active[-1] + 1 + pauses.max()))


def _next_sides(
    tensor: Tensor, slices: Sequence[Hashable], name: Hashable
) -> dict[Hashable, np.ndarray]:
    """The next slice has the sides of the latest one with edges."""
    sizes = dict(zip(tensor.layers, tensor.layer_sizes(), strict=True))
    linked = [layer for layer in slices if sizes[layer]]
    if not linked or linked[-1] not in tensor.sides:
        return {}
    return {name: tensor.sides[linked[-1]]}


def _attributes_by_wave(
    waves: Sequence[MultilayerGraph], labels: Sequence[Hashable], names: Any
) -> list[NodeTable]:
    """Carry each value forward until a wave changes it. Before its first wave, that one holds."""
    names = names if isinstance(names, str) else list(names)
    own = [wave.node_attributes(next(iter(wave.layers), None)) for wave in waves]
    known: dict[Hashable, dict[Any, Any]] = {node: {} for node in labels}
    for attributes in reversed(own):
        _update(known, attributes)
    tables = []
    for attributes in own:
        _update(known, attributes)
        columns = attribute_columns(MultilayerGraph(nodes=known), labels, names)
        tables.append(NodeTable(labels, columns))
    return tables


def _update(known: Mapping[Hashable, dict[Any, Any]], later: Mapping[Hashable, Any]) -> None:
    for node, attributes in later.items():
        known[node].update(attributes)


def _joined(waves: Sequence[MultilayerGraph], relations: Sequence[Hashable]) -> MultilayerGraph:
    """Return one network with the layers (wave, relation). One that a wave lacks is unobserved."""
    nodes: dict[Hashable, dict[Any, Any]] = {node: {} for wave in waves for node in wave.nodes}
    layers = {}
    holes = unobserved()
    for wave in waves:
        _update(nodes, wave.node_attributes())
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
