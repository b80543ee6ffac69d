"""Deleting edges so that no layer which was made from others can give them away.

If "borrows" mirrors "lends", or "any" is the union of the rest, a link that is missing in one is
missing in the other. Hiding it in one alone would teach that only the other's edges can be links.
"""

from collections.abc import Sequence

import numpy as np

from .._data.tensor import Tensor
from .._utils.arrays import is_among
from ..similarity.derived import Derived, Part, derived_layers
from ..similarity.overlap import shared_edge_counts


def all_derived(tensor: Tensor) -> list[Derived]:
    return derived_layers(tensor, shared_edge_counts(tensor)) if tensor.n_layers > 1 else []


def derived_around(tensor: Tensor, layer: int) -> list[Derived]:
    """Return the derived layers if one may involve `layer`. Mostly a quick look rules that out."""
    sizes = tensor.layer_sizes()
    keys = tensor.pair_keys(tensor.source, tensor.target)
    least_share = 0.5 if tensor.is_masked else 1
    n_inside = 0
    for is_reversed in (False, True)[: 1 + tensor.directed]:
        own = _keys(tensor, Part(layer, is_reversed))
        shared = np.bincount(tensor.layer[is_among(keys, own)], minlength=tensor.n_layers)
        shared[layer] = 0
        n_inside += shared[shared >= least_share * sizes].sum()
        if max(shared.max(), n_inside) >= least_share * sizes[layer] > 0:
            return all_derived(tensor)
    return []


def involving(derived: Sequence[Derived], layer: int) -> list[Derived]:
    return [each for each in derived if layer in (each.layer, *(part.layer for part in each.parts))]


def without_edges(
    tensor: Tensor, layer: int, edges: np.ndarray, derived: Sequence[Derived] = ()
) -> Tensor:
    """Return the tensor without these edges of a layer, and without what follows from them."""
    is_deleted = np.zeros(len(tensor.counts), bool)
    parts_of = {each.layer: each.parts for each in derived}
    pending = [(layer, edges)]
    done = set()
    while pending:  # a derived layer loses an edge only if its parts do
        current, ends = pending.pop()
        done.add(current)
        is_deleted[tensor.entries_of(current)] |= entries_among(tensor, current, ends)
        pending += [
            (part.layer, ends[::-1] if part.is_reversed else ends)
            for part in parts_of.get(current, ())
            if part.layer not in done
        ]
    return without_entries(tensor, is_deleted, derived)


def without_pairs(tensor: Tensor, pairs: np.ndarray) -> Tensor:
    """Return the tensor in which no layer links these pairs, either way."""
    gone = np.sort(tensor.unordered_pair_keys(*pairs))
    return tensor.keep(~is_among(tensor.unordered_pair_keys(tensor.source, tensor.target), gone))


def without_entries(tensor: Tensor, is_deleted: np.ndarray, derived: Sequence[Derived]) -> Tensor:
    """Delete entries, and then from each derived layer the edges that its parts have all lost."""
    seen = tensor.keep(~is_deleted)
    for _ in range(2 if len(derived) > 1 else len(derived)):  # a union may have a mirror as a part
        is_lost = np.zeros(len(seen.counts), bool)
        for each in derived:
            entries = seen.entries_of(each.layer)
            keys = seen.pair_keys(seen.source[entries], seen.target[entries])
            before, after = (
                np.any([is_among(keys, _keys(state, part)) for part in each.parts], axis=0)
                for state in (tensor, seen)
            )
            is_lost[entries] = before & ~after
        seen = seen.keep(~is_lost)
    return seen


def entries_among(tensor: Tensor, layer: int, edges: np.ndarray) -> np.ndarray:
    """Tell which entries of a layer are these edges. An undirected one may have two."""
    entries = tensor.entries_of(layer)
    keys_of = tensor.pair_keys if tensor.layer_is_directed[layer] else tensor.unordered_pair_keys
    return is_among(
        keys_of(tensor.source[entries], tensor.target[entries]), np.sort(keys_of(*edges))
    )


def _keys(tensor: Tensor, part: Part) -> np.ndarray:
    entries = tensor.entries_of(part.layer)
    if part.is_reversed and tensor.directed:
        return np.sort(tensor.pair_keys(tensor.target[entries], tensor.source[entries]))
    return tensor.pair_keys(tensor.source[entries], tensor.target[entries])


def peripheral_edges(
    tensor: Tensor, edges: np.ndarray, n: int, power: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw `n` of a layer's edges, each in proportion to (degree x degree) ** -power."""
    degree = np.bincount(edges.ravel(), minlength=tensor.n_nodes).astype(float)
    rate = (degree[edges[0]] * degree[edges[1]]) ** -power
    # Those that arrive first, after exponential waits, are a weighted sample without replacement.
    return np.argsort(rng.exponential(size=len(rate)) / rate)[:n]
