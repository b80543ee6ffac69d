"""Layers that were made from others: copies, mirrors and unions."""

from typing import NamedTuple

import numpy as np

from .._data.mask import Mask, per_layer
from .._data.tensor import Tensor
from .._utils.arrays import is_among

_LEAST_COMPARED = 0.5  # of a layer's edges: with fewer observed in the other, nothing is claimed


class Part(NamedTuple):
    layer: int
    is_reversed: bool


class Derived(NamedTuple):
    """A layer whose edges are exactly those of its `parts`, wherever both are observed."""

    layer: int
    parts: tuple[Part, ...]

    @property
    def kind(self) -> str:
        if len(self.parts) > 1:
            return "union"
        return "mirror" if self.parts[0].is_reversed else "copy"


def derived_layers(tensor: Tensor, shared: np.ndarray) -> list[Derived]:
    """Find them from `shared_edge_counts`. Of two layers that are the same, the later is named."""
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
            parts = _cover(tensor, layer, candidates)
            if len(parts) > 1:
                found.append(Derived(layer, parts))
    return found


def _comparable_entries(tensor: Tensor) -> np.ndarray:
    """Count, as [reverse, a, b], the ordered pairs that a links and b observes."""
    layer, source, target = tensor.both_ways()

    def by_layer(mask: Mask) -> list[np.ndarray]:
        ways = (source, target), (target, source)
        return [np.bincount(layer[~mask.hides(*ends)], minlength=tensor.n_layers) for ends in ways]

    return np.stack(per_layer(by_layer, tensor.masks), axis=-1)


def _cover(tensor: Tensor, layer: int, candidates: list[Part]) -> tuple[Part, ...]:
    """Choose parts greedily until they have all edges of the layer. Return none if they do not."""

    def keys_of(part: Part) -> np.ndarray:
        entries = tensor.entries_of(part.layer)
        ends = tensor.source[entries], tensor.target[entries]
        if not tensor.directed:
            return tensor.pair_keys(*ends)
        return np.sort(tensor.pair_keys(*(ends[::-1] if part.is_reversed else ends)))

    keys = {part: keys_of(part) for part in candidates}
    left = keys_of(Part(layer, False))
    chosen = []
    while len(left):
        gains = {part: np.count_nonzero(is_among(keys[part], left)) for part in candidates}
        best = max(candidates, key=gains.__getitem__)
        if not gains[best]:
            return ()
        chosen.append(best)
        left = left[~is_among(left, keys[best])]
    return tuple(sorted(chosen))
