"""Layers that were made from others: copies, mirrors and unions, exact or nearly so."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._data.mask import Mask, per_layer
from .._data.tensor import Tensor
from .._utils.arrays import is_among

_LEAST_COMPARED = 0.5  # of a layer's edges: with fewer observed in the other, nothing is claimed

# A layer that was made from others and then edited differs from them in a few edges. Two questions
# of a survey differ in more: the most alike that we know of, in 8%.
TOLERANCE = 0.05
_FEWEST_SHARED = 8  # edges, below which a match must be exact
_MOST_OF_CHANCE = (
    0.25  # of the edges by which unrelated layers would differ: few, if they are dense
)
_LEAST_NEW = 0.2  # of a further part's edges, once the other parts are nearly enough


class Part(NamedTuple):
    layer: int
    is_reversed: bool


class Derived(NamedTuple):
    """A layer whose edges are those of its `parts`, wherever both are observed."""

    layer: int
    parts: tuple[Part, ...]
    # How far that fails, as shares of the layer's edges:
    added: float = 0.0  # its edges that no part has
    dropped: float = 0.0  # the parts' edges that it lacks

    @property
    def is_exact(self) -> bool:
        return not (self.added or self.dropped)

    @property
    def layers(self) -> set[int]:
        return {self.layer, *(part.layer for part in self.parts)}

    @property
    def kind(self) -> str:
        if len(self.parts) > 1:
            return "union"
        return "mirror" if self.parts[0].is_reversed else "copy"


def derived_layers(tensor: Tensor, shared: np.ndarray) -> list[Derived]:
    """Find the exact ones, from `shared_edge_counts`. Of two equal layers, the later is named."""
    n_entries = tensor.layer_sizes() * (1 if tensor.directed else 2)
    comparable = _comparable_entries(tensor)
    # is_inside[reverse, a, b]: layer b has every edge of a, or every edge of a reversed.
    is_inside = (shared == comparable) & (shared > 0)
    is_inside &= comparable >= _LEAST_COMPARED * n_entries[:, None]
    is_same = is_inside & is_inside.mT

    found = []
    for layer in range(tensor.n_layers):
        reverse, earlier = np.nonzero(is_same[:, :layer, layer])
        if len(earlier):
            found.append(Derived(layer, (Part(int(earlier[0]), bool(reverse[0])),)))
            continue
        is_part = is_inside[:, :, layer] & ~is_same[:, :, layer]
        if shared[:, :, layer][is_part].sum() >= n_entries[layer] > 0:
            candidates = [Part(int(k), bool(way)) for way, k in np.argwhere(is_part)]
            union = _cover(tensor, layer, candidates, 0)
            if union.is_exact and len(union.parts) > 1:
                found.append(union)
    return found


def nearly_derived_layers(tensor: Tensor, shared: np.ndarray) -> list[Derived]:
    """Find the exact ones, and those that differ from their parts in a few edges."""
    found = derived_layers(tensor, shared)
    per_edge = np.where(tensor.layer_is_directed, 1, 2)  # ordered pairs
    sizes = shared[0].diagonal()
    comparable = _comparable_entries(tensor)
    outside = comparable - shared  # [reverse, a, b]: the edges of a that b lacks
    density = sizes / max(tensor.n_nodes * (tensor.n_nodes - 1), 1)
    is_inside = is_nearly_inside(shared / per_edge[:, None], comparable / per_edge[:, None])
    is_inside &= comparable >= _LEAST_COMPARED * sizes[:, None]
    is_inside &= outside <= _MOST_OF_CHANCE * comparable * (1 - density)
    n_allowed = per_edge * np.ceil(TOLERANCE * sizes / per_edge)
    is_large = sizes >= _FEWEST_SHARED * per_edge

    def candidates_for(layer: int) -> list[Part]:
        """Those that are nearly inside it, and not made from it."""
        if not is_large[layer] or any(each.layer == layer for each in found):
            return []
        barred = _made_from(found, layer)
        parts = (Part(int(k), bool(way)) for way, k in np.argwhere(is_inside[:, :, layer]))
        return [part for part in parts if part.layer not in barred]

    def as_union(layer: int, candidates: list[Part]) -> Derived | None:
        n_shared = sum(shared[int(part.is_reversed), part.layer, layer] for part in candidates)
        if len(candidates) < 2 or n_shared < sizes[layer] - n_allowed[layer]:
            return None
        share = n_allowed[layer] / sizes[layer]
        union = _cover(tensor, layer, candidates, share)
        return union if len(union.parts) > 1 and max(union.added, union.dropped) <= share else None

    # Unions come first, since one with a small part is also nearly a copy of its large part. But a
    # near copy of a union would hide its true parts, so those are first sought among the rest.
    for layer in np.argsort(-sizes, kind="stable").tolist():
        candidates = candidates_for(layer)
        smaller = [p for p in candidates if not is_inside[int(p.is_reversed), layer, p.layer]]
        union = as_union(layer, smaller)
        if union is None and smaller != candidates:
            union = as_union(layer, candidates)
        if union is not None:
            found.append(union)

    # Copies and mirrors: the later layer is named, with the part that is most like it.
    for layer in reversed(range(tensor.n_layers)):
        matches = []
        for part in candidates_for(layer):
            way = int(part.is_reversed)
            added = outside[way, layer, part.layer]
            dropped = outside[way, part.layer, layer]
            is_mutual = is_inside[way, layer, part.layer]
            if is_mutual and max(added, dropped) <= n_allowed[[layer, part.layer]].max():
                matches.append(
                    Derived(layer, (part,), added / sizes[layer], dropped / sizes[layer])
                )
        if matches:
            found.append(min(matches, key=lambda each: each.added + each.dropped))
    return found


def is_nearly_inside(n_shared: np.ndarray, n_edges: np.ndarray) -> np.ndarray:
    """Tell if a layer has few enough edges outside another to be a part of it.

    By chance, a small part may bear more than its share of a union's edits.
    """
    expected = TOLERANCE * n_edges
    n_outside = n_edges - n_shared
    return (n_outside <= np.ceil(expected + np.sqrt(expected))) & (n_shared > n_outside)


def keys_of(tensor: Tensor, part: Part) -> np.ndarray:
    """Return the sorted keys of the pairs that a part links."""
    entries = tensor.entries_of(part.layer)
    if part.is_reversed and tensor.directed:
        return np.sort(tensor.pair_keys(tensor.target[entries], tensor.source[entries]))
    return tensor.pair_keys(tensor.source[entries], tensor.target[entries])


def _made_from(derived: Sequence[Derived], layer: int) -> set[int]:
    """Return the layer, and all that come from it in any number of steps."""
    made = {layer}
    while more := {each.layer for each in derived if each.layers & made} - made:
        made |= more
    return made


def _comparable_entries(tensor: Tensor) -> np.ndarray:
    """Count, as [reverse, a, b], the ordered pairs that a links and b observes."""
    layer, source, target = tensor.both_ways()

    def by_layer(mask: Mask) -> list[np.ndarray]:
        ways = (source, target), (target, source)
        return [np.bincount(layer[~mask.hides(*ends)], minlength=tensor.n_layers) for ends in ways]

    return np.stack(per_layer(by_layer, tensor.masks), axis=-1)


def _cover(tensor: Tensor, layer: int, candidates: list[Part], tolerance: float) -> Derived:
    """Choose parts by greedy set cover. A part's edges outside the layer count against it."""
    own = keys_of(tensor, Part(layer, False))
    inside = {}  # for each part, the positions of its edges among the layer's
    outside = {}
    for part in candidates:
        keys = keys_of(tensor, part)
        is_shared = is_among(keys, own)
        inside[part] = np.searchsorted(own, keys[is_shared])
        keys = keys[~is_shared]
        outside[part] = keys[~tensor.masks[layer].hides(*np.divmod(keys, tensor.n_nodes))]

    is_left = np.ones(len(own), bool)
    chosen: list[Part] = []
    while True:
        gains = {part: is_left[inside[part]].sum() - len(outside[part]) for part in candidates}
        if is_left.mean() <= tolerance:  # or two near copies of a layer would make it a union
            gains = {part: n for part, n in gains.items() if n >= _LEAST_NEW * len(inside[part])}
        candidates = [part for part, gain in gains.items() if gain > 0]
        if not candidates:
            break
        chosen.append(max(candidates, key=gains.__getitem__))
        is_left[inside[chosen[-1]]] = False
    dropped = set().union(*(outside[part].tolist() for part in chosen))
    return Derived(layer, tuple(sorted(chosen)), float(is_left.mean()), len(dropped) / len(own))
