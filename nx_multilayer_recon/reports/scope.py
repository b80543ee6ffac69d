"""Which pairs a layer could have reported. Its silence about any other pair is no evidence."""

from dataclasses import replace

import numpy as np

from .._data.mask import Mask, per_layer
from .._data.tensor import Tensor
from .._data.two_mode import impossible_pairs
from .._utils.memory import require_memory

ANYONE = -1  # in place of an ego: the layer reports on all nodes
UNCLEAR = -2  # a self-report with too few ties to tell whose it is
_CHANCE = 0.01  # below which ties that all meet at one node are taken for that node's own


def within_sides(tensor: Tensor) -> tuple[Tensor, Mask]:
    """Hide what two-mode layers cannot have. Also return the pairs that none of them can have."""
    sides = {name: tensor.sides[name] for name in tensor.layers if name in tensor.sides}
    distinct_sides = list({side.tobytes(): side for side in sides.values()}.values())
    if len(distinct_sides) == 1:
        # Taken as one, the layers show which side sends, also for those that are too thin to.
        as_one = replace(
            tensor,
            layer=np.zeros_like(tensor.layer),
            layer_is_directed=(tensor.directed,) * tensor.n_layers,
            sides={tensor.layers[0]: distinct_sides[0]},
        )
        impossible = impossible_pairs(as_one, 0)
        if not impossible.hides(tensor.source, tensor.target).any():
            return _hiding(tensor, [impossible] * tensor.n_layers), impossible
    nothing = Mask.empty(tensor.n_nodes)
    own = [
        impossible_pairs(tensor, layer) if name in sides else nothing
        for layer, name in enumerate(tensor.layers)
    ]
    return _hiding(tensor, own), nothing


def egos(tensor: Tensor) -> np.ndarray:
    """Return for each layer the node whose own ties are all that it reports, if there is one."""
    degree = np.bincount(np.append(tensor.source, tensor.target), minlength=tensor.n_nodes)
    ego = np.full(tensor.n_layers, ANYONE)
    is_star = np.zeros(tensor.n_layers, bool)
    is_evident = np.zeros(tensor.n_layers, bool)
    for layer, name in enumerate(tensor.layers):
        entries = tensor.entries_of(layer)
        u, v = tensor.source[entries], tensor.target[entries]
        centres = [node for node in (*u[:1], *v[:1]) if ((u == node) | (v == node)).all()]
        is_star[layer] = bool(centres) or not len(u)
        if len(centres) == 1:
            ego[layer] = centres[0]
            # The chance that so many ties, drawn from those of all layers, meet at this node.
            chance = (degree[centres[0]] / len(tensor.source)) ** (len(u) - 1)
            is_evident[layer] = chance < _CHANCE / tensor.n_layers
        elif is_star[layer]:  # a single pair, or none, leaves only the layer's name to go by
            own = tensor.nodes.positions([name])[0] if name in tensor.nodes else UNCLEAR
            ego[layer] = own if own in centres else UNCLEAR

    # Where nearly every layer is a star, the small ones are self-reports like the rest.
    is_the_design = (ego >= 0).any() and is_star.mean() > 0.9
    return np.where(is_star if is_the_design else is_evident, ego, ANYONE)


def within_own_ties(tensor: Tensor, ego: np.ndarray) -> Tensor:
    """Hide from each self-report the pairs of other people, and a direction that no ego lists.

    A report whose ego is unclear is left with the pair that it lists.
    """
    N = tensor.n_nodes
    require_memory(
        8 * N * len(set(ego.tolist())),
        f"A consensus of so many self-reports among {N:,} nodes",
        "Select fewer layers.",
    )
    is_own = ego[tensor.layer] >= 0
    is_outgoing = (tensor.source == ego[tensor.layer])[is_own]
    hides_outgoing = tensor.directed and not is_outgoing.any()
    hides_incoming = tensor.directed and is_outgoing.all()
    # Class 0 is the other nodes, and class 1 the ego.
    blocks = Mask.of_blocks(np.zeros(0), np.array([[1, hides_incoming], [hides_outgoing, 0]]))
    masks = {ANYONE: Mask.empty(N)}
    for node in set(ego[ego >= 0].tolist()):
        masks[node] = replace(blocks, node_class=(np.arange(N) == node).astype(np.int32))
    return _hiding(
        tensor,
        [
            _all_but_its_tie(tensor, layer) if node == UNCLEAR else masks[node]
            for layer, node in enumerate(ego.tolist())
        ],
    )


def _all_but_its_tie(tensor: Tensor, layer: int) -> Mask:
    entries = tensor.entries_of(layer)
    is_end = np.zeros(tensor.n_nodes, np.int32)
    is_end[tensor.source[entries]] = is_end[tensor.target[entries]] = 1
    return Mask.of_blocks(is_end, np.array([[1, 1], [1, 0]]))


def _hiding(tensor: Tensor, masks: list[Mask]) -> Tensor:
    """Add masks that cover no tie."""
    return replace(tensor, masks=per_layer(lambda *both: Mask.union(both), tensor.masks, masks))
