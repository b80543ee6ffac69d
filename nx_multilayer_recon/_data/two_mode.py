"""Layers whose edges all run between two sets of nodes, such as people and events."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np

from ..exceptions import InputError
from .mask import Mask
from .pairs import LayerPairs
from .tensor import Tensor

NO_SIDE = 2


def declared_sides(
    tensor: Tensor, layers: Mapping[Hashable, Any], declared: Mapping[Hashable, Mapping[Any, Any]]
) -> dict[Hashable, np.ndarray]:
    """Follow NetworkX's node attribute "bipartite" in the layers whose edges all keep to it."""
    graphs = {name: G for name, G in layers.items() if isinstance(G, nx.Graph) and len(G)}
    marked = [G for G in graphs.values() if "bipartite" in G.nodes[next(iter(G))]]
    shared = {node: data["bipartite"] for node, data in declared.items() if "bipartite" in data}
    for G in marked:
        shared = dict(G.nodes(data="bipartite")) | shared
    found = {}
    for name, G in graphs.items() if shared else ():
        own = {node: value for node, value in G.nodes(data="bipartite") if value is not None}
        values = shared | own
        kinds = list(dict.fromkeys(filter(lambda value: value is not None, map(values.get, G))))
        if len(kinds) == 2:
            side = np.array(
                [
                    kinds.index(v) if (v := values.get(node)) in kinds else NO_SIDE
                    for node in tensor.nodes.labels
                ],
                np.int32,
            )
            if not len(_edges_off(tensor, name, side)):
                found[name] = side
    return found


def with_sides(tensor: Tensor, layer: Hashable, between: Any) -> Tensor:
    """Return the tensor in which a layer runs `between` two sets of nodes."""
    if between is None:
        return tensor
    sets = list(between) if isinstance(between, Iterable) and not isinstance(between, str) else []
    if len(sets) != 2:
        raise InputError("between must be two sets of nodes, as in between=(people, events)")
    side = np.full(tensor.n_nodes, NO_SIDE, np.int32)
    for number, nodes in enumerate(map(tensor.nodes.select, sets)):
        for node in nodes[side[nodes] != NO_SIDE][:1]:
            raise InputError(f"the node {tensor.nodes.labels[node]!r} is in both sets of between")
        side[nodes] = number
    for u, v in tensor.nodes.labelled(*_edges_off(tensor, layer, side)[:1].T):
        raise InputError(
            f"the edge ({u!r}, {v!r}) of layer {layer!r} does not run between the sets"
        )
    return replace(tensor, sides={**tensor.sides, layer: side})


def impossible_pairs(tensor: Tensor, layer: int) -> Mask:
    """Return the pairs that a two-mode layer cannot have, also against its only direction."""
    side = tensor.sides.get(tensor.layers[layer])
    if side is None:
        return Mask.empty(tensor.n_nodes)
    pairs = LayerPairs(tensor, layer)
    hidden = np.ones((3, 3))
    senders = set(side[pairs.edges[0]].tolist()) if pairs.directed else set()
    for sender in senders or (0, 1):
        hidden[sender, 1 - sender] = 0
    return Mask.of_blocks(side, hidden)


def _edges_off(tensor: Tensor, layer: Hashable, side: np.ndarray) -> np.ndarray:
    ends = np.column_stack(LayerPairs(tensor, tensor.layer_position(layer)).edges)
    return ends[side[ends].sum(axis=1) != 1]
