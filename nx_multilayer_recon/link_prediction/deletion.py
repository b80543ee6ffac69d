"""Deleting edges so that no layer which was made from others can give them away.

If "borrows" mirrors "lends", or "any" is the union of the rest, a link that is missing in one is
missing in the other. Hiding it in one alone would teach that only the other's edges can be links.

If the match is not exact, a pair that the mirror has and the layer lacks is likely a missing link.
So that a learner can see this, a few edges are hidden in the layer alone.
"""

import math
from collections.abc import Sequence

import numpy as np

from .._data.tensor import Tensor
from .._utils.arrays import is_among
from ..similarity.derived import (
    TOLERANCE,
    Derived,
    Part,
    is_nearly_inside,
    keys_of,
    nearly_derived_layers,
)
from ..similarity.overlap import shared_edge_counts

# Edges are hidden in the layer alone at this multiple of the share by which its partners exceed it.
# If a fifth of its links are missing, a multiple of 4 would say that all of that surplus is real.
# It is doubled, because a learner shrinks what so few examples teach.
_ALONE_PER_SURPLUS = 8
_FEWEST_ALONE = 3  # in each round, unless that is over a tenth of its edges


def all_derived(tensor: Tensor) -> list[Derived]:
    return nearly_derived_layers(tensor, shared_edge_counts(tensor)) if tensor.n_layers > 1 else []


def derived_around(tensor: Tensor, layer: int) -> list[Derived]:
    """Return the derived layers if one may involve `layer`. Mostly a quick look rules that out."""
    sizes = tensor.layer_sizes()
    if tensor.n_layers == 1 or not sizes[layer]:
        return []
    keys = [tensor.pair_keys(tensor.source, tensor.target)]
    if tensor.directed:
        keys.append(tensor.pair_keys(tensor.target, tensor.source))
    # Layers are compared where both are observed, which may be on half of their edges. Where all
    # are counted twice, so is the room for edits.
    per_edge = 2 if tensor.directed and not all(tensor.layer_is_directed) else 1
    n_compared = sizes / 2 if tensor.is_masked else sizes

    def look_at(whole: int) -> tuple[bool, np.ndarray]:
        """Tell if the layers inside this one nearly fill it, and which layers it is inside."""
        own = keys_of(tensor, Part(whole, False))
        is_filled = np.zeros(len(own), bool)
        is_host = np.zeros(tensor.n_layers, bool)
        for each_way in keys:
            entries = np.flatnonzero(is_among(each_way, own))
            shared = np.bincount(tensor.layer[entries], minlength=tensor.n_layers) / per_edge
            shared[whole] = 0
            is_part = is_nearly_inside(shared, n_compared / per_edge) & (shared > 0)
            is_filled[np.searchsorted(own, each_way[entries[is_part[tensor.layer[entries]]]])] = (
                True
            )
            is_host |= is_nearly_inside(shared, n_compared[whole] / per_edge) & (shared > 0)
        return is_filled.sum() >= (1 - TOLERANCE) * n_compared[whole] - 2, is_host

    is_made, is_host = look_at(layer)
    if is_made or any(look_at(host)[0] for host in np.flatnonzero(is_host).tolist()):
        return all_derived(tensor)
    return []


def involving(derived: Sequence[Derived], layer: int) -> list[Derived]:
    return [each for each in derived if layer in each.layers]


def tied_to(derived: Sequence[Derived], layer: int) -> set[int]:
    """Return the layer, and all that are joined to it by a chain of derived layers."""
    tied = {layer}
    while more := {k for each in derived if each.layers & tied for k in each.layers} - tied:
        tied |= more
    return tied


def without_edges(
    tensor: Tensor, layer: int, edges: np.ndarray, derived: Sequence[Derived] = ()
) -> Tensor:
    """Return the tensor without these edges of a layer, and without what follows from them."""
    # The share of pairs that its partners speak for, and that it lacks.
    surplus = max(
        (each.dropped if each.layer == layer else each.added for each in involving(derived, layer)),
        default=0.0,
    )
    is_alone = np.zeros(edges.shape[1], bool)
    is_alone[_few_of(edges.shape[1], surplus, edges.shape[1])] = True
    is_deleted = _following_edges(tensor, layer, edges[:, ~is_alone], derived)
    if is_alone.any():
        exact = [each for each in derived if each.is_exact]
        is_deleted |= _following_edges(tensor, layer, edges[:, is_alone], exact)
    return tensor.keep(~is_deleted)


def without_entries(tensor: Tensor, is_deleted: np.ndarray, derived: Sequence[Derived]) -> Tensor:
    """Delete entries, and then from each derived layer the edges that its parts have all lost.

    An inexact one keeps a few of those, and loses a few others, as far as it differs each way.
    """
    is_lost = _following_entries(tensor, is_deleted, derived)
    ends = np.array([tensor.source, tensor.target]) if derived else np.zeros((2, 0), int)
    for each in derived:
        entries = tensor.entries_of(each.layer)
        lost = np.flatnonzero(is_lost[entries] & ~is_deleted[entries])
        kept = np.flatnonzero(~is_lost[entries])
        spared = lost[_few_of(len(lost), each.added, len(lost))]
        alone = kept[_few_of(len(kept), each.dropped, len(lost))]
        is_lost[entries] &= ~entries_among(tensor, each.layer, ends[:, entries][:, spared])
        is_lost[entries] |= entries_among(tensor, each.layer, ends[:, entries][:, alone])
    return tensor.keep(~is_lost)


def _few_of(n: int, surplus: float, n_hidden: int) -> np.ndarray:
    """Choose, evenly among `n` edges, as many as should be hidden in one layer alone."""
    if not surplus:
        return np.zeros(0, int)
    fewest = min(_FEWEST_ALONE, n_hidden // 10)
    n_chosen = min(max(math.ceil(_ALONE_PER_SURPLUS * surplus * n_hidden), fewest), n)
    return (2 * np.arange(n_chosen) + 1) * n // max(2 * n_chosen, 1)


def _following_edges(
    tensor: Tensor, layer: int, edges: np.ndarray, derived: Sequence[Derived]
) -> np.ndarray:
    """Tell which entries go with these edges. A derived layer loses one only if its parts do."""
    is_deleted = np.zeros(len(tensor.counts), bool)
    parts_of = {each.layer: each.parts for each in derived}
    pending = [Part(layer, False)]
    done = set()
    while pending:
        current = pending.pop()
        done.add(current)
        ends = edges[::-1] if current.is_reversed else edges
        is_deleted[tensor.entries_of(current.layer)] |= entries_among(tensor, current.layer, ends)
        for part in parts_of.get(current.layer, ()):
            onward = Part(part.layer, part.is_reversed != current.is_reversed)
            if onward not in done:
                pending.append(onward)
    return _following_entries(tensor, is_deleted, derived)


def _following_entries(
    tensor: Tensor, is_deleted: np.ndarray, derived: Sequence[Derived]
) -> np.ndarray:
    """Add to the deleted entries those of derived layers that their parts have all lost."""

    def is_in_a_part(each: Derived, state: Tensor) -> np.ndarray:
        keys = keys_of(tensor, Part(each.layer, False))
        return np.any([is_among(keys, keys_of(state, part)) for part in each.parts], axis=0)

    is_lost = is_deleted.copy()
    before = [is_in_a_part(each, tensor) for each in derived]
    for _ in derived:  # a part may be derived itself, so the losses can take several steps
        seen = tensor.keep(~is_lost)
        for each, was_in_a_part in zip(derived, before, strict=True):
            is_lost[tensor.entries_of(each.layer)] |= was_in_a_part & ~is_in_a_part(each, seen)
        if np.count_nonzero(~is_lost) == len(seen.counts):
            break
    return is_lost


def entries_among(tensor: Tensor, layer: int, edges: np.ndarray) -> np.ndarray:
    """Tell which entries of a layer are these edges. An undirected one may have two."""
    entries = tensor.entries_of(layer)
    numbered = tensor.pair_keys if tensor.layer_is_directed[layer] else tensor.unordered_pair_keys
    keys = numbered(tensor.source[entries], tensor.target[entries])
    return is_among(keys, np.sort(numbered(*edges)))


def peripheral_edges(
    tensor: Tensor, edges: np.ndarray, n: int, power: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw `n` of a layer's edges, each in proportion to (degree x degree) ** -power."""
    degree = np.bincount(edges.ravel(), minlength=tensor.n_nodes).astype(float)
    rate = (degree[edges[0]] * degree[edges[1]]) ** -power
    # Those that arrive first, after exponential waits, are a weighted sample without replacement.
    return np.argsort(rng.exponential(size=len(rate)) / rate)[:n]
