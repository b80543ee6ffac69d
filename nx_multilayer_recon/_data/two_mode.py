"""Layers whose edges all run between two kinds of node, such as people and events."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from .._utils.arrays import components, distinct, is_among, numbered, unordered_keys
from ..exceptions import InputError
from .mask import Mask
from .nodes import codes, is_blank
from .pairs import LayerPairs
from .tensor import Tensor

NO_SIDE = 2  # the node is of a third kind, and can have no edge in the layer
EITHER_SIDE = 3  # the graph does not show the node's side, so it may link to anyone

# A graph is plainly two-mode if this many independent cycles are all even: a chance of 2 ** -20.
_LEAST_CYCLES = 20
_LEAST_PER_SIDE = 5  # or it may be a few hubs that happen not to be linked to each other
_WEDGES_TRIED = 32

Marks: TypeAlias = tuple[np.ndarray, np.ndarray]  # some nodes, and a number for the kind of each


def sides_of(
    tensor: Tensor, layers: Mapping[Hashable, Any], declared: Mapping[Hashable, Mapping[Any, Any]]
) -> dict[Hashable, np.ndarray]:
    """Return each node's side in each two-mode layer.

    NetworkX's node attribute "bipartite" holds where the edges keep to it. A layer without it is
    two-mode if its edges plainly show that, unless its graph has ``two_mode=False``.
    """
    graphs = [G if isinstance(G, nx.Graph) else nx.Graph() for G in layers.values()]
    allowed = [layer for layer, G in enumerate(graphs) if G.graph.get("two_mode") is not False]

    of_network = _marks(tensor, ((node, own.get("bipartite")) for node, own in declared.items()))
    marked = {
        layer: _marks(tensor, G.nodes(data="bipartite"))
        for layer, G in enumerate(graphs)
        if len(G) and "bipartite" in G.nodes[next(iter(G))]
    }
    found = {}
    if marked or len(of_network[0]):
        kind = _kinds([of_network, *marked.values()], tensor.n_nodes)
        found = _following(tensor, allowed, kind, marked, NO_SIDE)
        unmarked = [layer for layer in allowed if (kind[_ends(tensor, layer)] < 0).any()]
    else:
        unmarked = allowed

    if shown := _shown_by_edges(tensor, unmarked):
        kind = _kinds(list(shown.values()), tensor.n_nodes)
        found |= _following(tensor, list(shown), kind, shown, EITHER_SIDE)

    # An empty layer, such as a quiet month, is like the others if they are all alike.
    sizes = tensor.layer_sizes()
    is_all_two_mode = all(layer in found for layer in np.flatnonzero(sizes))
    if is_all_two_mode and len(set(map(id, found.values()))) == 1:
        found = dict.fromkeys(allowed, next(iter(found.values())))
    return {tensor.layers[layer]: side for layer, side in found.items()}


def _marks(tensor: Tensor, values: Iterable[tuple[Hashable, Any]]) -> Marks:
    known = {node: value for node, value in values if not (value is None or is_blank(value))}
    if not known:
        return np.zeros(0, int), np.zeros(0, int)
    return tensor.nodes.positions(known), codes(known.values())


def _kinds(marks: list[Marks], n_nodes: int) -> np.ndarray:
    """Number the kinds of node, with -1 for none. Sides that share a node are of one kind.

    So it does not matter that targets are side 1 beside drugs, and side 0 beside diseases.
    """
    first = np.cumsum([n_nodes, *(mark.max(initial=-1) + 1 for _, mark in marks)])
    node = np.concatenate([nodes for nodes, _ in marks])
    side = np.concatenate([mark + start for (_, mark), start in zip(marks, first, strict=False)])
    kind = np.full(n_nodes, -1)
    kind[node] = components(node, side, first[-1])[node]
    return kind


def _following(
    tensor: Tensor, layers: list[int], kind: np.ndarray, own: Mapping[int, Marks], unknown: int
) -> dict[int, np.ndarray]:
    """Return the sides of the layers that join two kinds. A node of no kind is `unknown`."""

    def as_sides(kind: np.ndarray, first: int, second: int) -> np.ndarray:
        cases = [kind == first, kind == second, kind < 0]
        return np.select(cases, [0, 1, unknown], NO_SIDE).astype(np.int32)

    shared_sides = cache(lambda first, second: as_sides(kind, first, second))
    found = {}
    for layer in layers:
        ends = _ends(tensor, layer)
        members = tensor.members.get(tensor.layers[layer], slice(None))
        if two := _two_kinds(kind, ends, members, unknown):
            found[layer] = shared_sides(*two)
        elif layer in own:  # other layers put its two sides into one
            own_kind = np.full(tensor.n_nodes, -1)
            own_kind[own[layer][0]] = own[layer][1]
            if two := _two_kinds(own_kind, ends, members, unknown):
                found[layer] = as_sides(own_kind, *two)
    return found


def _two_kinds(kind: np.ndarray, ends: np.ndarray, members: Any, unknown: int) -> list[int]:
    """Return the two kinds that all edges join or, without edges, that the members are of."""
    of_ends = kind[ends]
    present = distinct(of_ends if ends.size else kind[members])
    is_within = (of_ends[0] == of_ends[1]) & (of_ends[0] >= 0)
    is_off = unknown == NO_SIDE and (of_ends < 0).any()
    two = present[present >= 0].tolist()
    return two if len(two) == 2 and not is_within.any() and not is_off else []


def _shown_by_edges(tensor: Tensor, layers: list[int]) -> dict[int, Marks]:
    """Colour the layers that are plainly two-mode: all together if they can be, or one by one."""
    sizes = tensor.layer_sizes()
    linked = [layer for layer in layers if sizes[layer]]
    has_triangle = _has_triangle(tensor)
    ends = {layer: _ends(tensor, layer) for layer in linked if not has_triangle[layer]}
    alone = {layer: _two_colours(own, tensor.n_nodes) for layer, own in ends.items()}
    is_even = [colours is not None for colours in alone.values()]

    if len(linked) > 1 and len(ends) == len(linked) and all(is_even):
        together = _two_colours(np.hstack(list(ends.values())), tensor.n_nodes)
        if together is not None and len(together[0]):
            colour = np.full(tensor.n_nodes, -1)
            colour[together[0]] = together[1]
            nodes = {layer: distinct(own[colour[own] >= 0]) for layer, own in ends.items()}
            return {layer: (own, colour[own]) for layer, own in nodes.items()}

    shown = {layer: marks for layer, marks in alone.items() if marks is not None and len(marks[0])}
    if not shown:
        return {}
    others = tensor.keep(~np.isin(tensor.layer, list(shown)))
    return {
        layer: marks
        for layer, marks in shown.items()
        if _n_layers_mixing(others, marks) <= max((len(linked) - 1) / 2, 2)
    }


def _n_layers_mixing(tensor: Tensor, marks: Marks) -> int:
    """Count the layers with edges both across the sides and within one, as if they were one kind.

    A rare product that a few countries sell to a few others does not make two kinds of country.
    """
    colour = np.full(tensor.n_nodes, np.nan)
    colour[marks[0]] = marks[1]
    difference = np.abs(colour[tensor.source] - colour[tensor.target])
    return len(np.intersect1d(tensor.layer[difference == 0], tensor.layer[difference == 1]))


def _has_triangle(tensor: Tensor) -> np.ndarray:
    """Try a few pairs of one node's neighbours in each layer. That settles most layers at once."""
    sizes = tensor.layer_sizes()
    found = np.zeros(tensor.n_layers, bool)
    if len(tensor.counts) < 3 or tensor.n_layers * tensor.n_nodes**2 >= 2**63:
        return found
    spread = np.arange(_WEDGES_TRIED) * sizes[:, None] // _WEDGES_TRIED
    entry = np.minimum((np.cumsum(sizes) - sizes)[:, None] + spread, len(tensor.counts) - 2).ravel()
    rows = tensor.pair_keys(tensor.layer, tensor.source)
    entry = entry[rows[entry] == rows[entry + 1]]
    closing = tensor.pair_keys(tensor.layer[entry], tensor.target[entry])
    closing = tensor.pair_keys(closing, tensor.target[entry + 1])
    found[tensor.layer[entry][is_among(closing, tensor.pair_keys(rows, tensor.target))]] = True
    return found


def _two_colours(ends: np.ndarray, n_nodes: int) -> Marks | None:
    """Colour the largest component, or no node if that proves little. None means an odd cycle."""
    nothing = np.zeros(0, int), np.zeros(0, int)
    if ends.shape[1] < _LEAST_CYCLES:
        return nothing
    nodes, position = numbered(ends.ravel())
    n = len(nodes)
    u, v = position.reshape(2, -1)

    # In the bipartite double cover, only an odd cycle joins the two copies of a node.
    even, odd = components(np.append(u, v), np.append(v, u) + n, 2 * n).reshape(2, n)
    if (even == odd).any():
        return None
    component = np.minimum(even, odd)
    is_main = component == np.bincount(component).argmax()
    colour = (even > odd)[is_main].astype(int)

    pairs = distinct(unordered_keys(u, v, n)[is_main[u]])
    n_cycles = len(pairs) - len(colour) + 1
    is_plain = n_cycles >= _LEAST_CYCLES and np.bincount(colour).min() >= _LEAST_PER_SIDE
    return (nodes[is_main], colour) if is_plain else nothing


def _ends(tensor: Tensor, layer: int) -> np.ndarray:
    return np.array(LayerPairs(tensor, layer).edges)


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
    ends = _ends(tensor, tensor.layer_position(layer))
    for u, v in tensor.nodes.labelled(*ends[:, side[ends].sum(axis=0) != 1][:, :1]):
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
    senders = set()
    if pairs.directed:
        source, target = (side[ends] for ends in pairs.edges)
        senders = {own for own in (0, 1) if (source == own).any() or (target == 1 - own).any()}
    hidden = np.ones((4, 4))
    for sender in senders or (0, 1):
        hidden[np.ix_([sender, EITHER_SIDE], [1 - sender, EITHER_SIDE])] = 0
    return Mask.of_blocks(side, hidden)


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
