"""The results of a screen's tests, checked and put into the network."""

from collections.abc import Hashable, Iterable, Mapping, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.mask import Mask
from .._data.pairs import LayerPairs
from .._data.query import EdgeBunch
from .._data.tensor import Tensor, as_seen_by
from ..exceptions import InputError
from .candidates import Candidates
from .gaps import FEWEST_EDGES

Results = tuple[EdgeBunch, EdgeBunch]  # of one layer: the pairs that were found, and those absent


def require_both(found: Any, absent: Any) -> None:
    if found is None and absent is not None and (not isinstance(absent, Sized) or len(absent)):
        raise InputError(
            "absent= needs found= too, since failures alone would make every probability too low. "
            "Pass the links that your tests confirmed, even if you have added them to the network, "
            "or found=[] if there was none"
        )


def screened_candidates(tensor: Tensor, results: Mapping[int, Results]) -> dict[int, Candidates]:
    """Return these layers' candidates, in one network that has the edges which tests have found."""
    tested = {layer: _checked(tensor, layer, *own) for layer, own in results.items()}
    for layer, (found, _) in tested.items():
        if found:
            tensor = _with_found(tensor, layer, found)
    candidates = {layer: Candidates.of(tensor, layer) for layer in results}
    for layer, (found, absent) in tested.items():
        candidates[layer] = replace(candidates[layer], found=found, absent=absent)
    return candidates


def _checked(tensor: Tensor, layer: int, found: EdgeBunch, absent: EdgeBunch) -> tuple[Mask, Mask]:
    if found is None and absent is None:
        return (Mask.empty(tensor.n_nodes),) * 2
    pairs = LayerPairs(tensor, layer)
    hits = tensor.nodes.pair_positions(() if found is None else found, "found")
    misses = tensor.nodes.pair_positions(() if absent is None else absent, "absent")
    are_found, are_absent = (
        as_seen_by(Mask.of_pairs(tensor.n_nodes, *ends), pairs.directed) for ends in (hits, misses)
    )
    impossible = Candidates.of(tensor, layer).impossible
    faults = (
        (misses, are_found.hides(*misses), "found and absent both name {}"),
        (misses, pairs.is_edge(*misses), "absent names {}, but that is an edge of the layer"),
        (hits, impossible.hides(*hits), "found names {}, which does not run between the sides"),
    )
    for (source, target), is_at_fault, message in faults:
        for pair in tensor.nodes.labelled(source[is_at_fault], target[is_at_fault]):
            raise InputError(message.format(pair))
    return are_found, are_absent


def _with_found(tensor: Tensor, layer: int, found: Mask) -> Tensor:
    """Give the same tensor, whether or not the user has added the found edges.

    They become edges only where rounds can hide them again: among the observed pairs of a layer
    that had edges before, and now has enough to learn from.
    """
    ends = np.array(LayerPairs(tensor, layer).distinct(*np.divmod(found.pairs, tensor.n_nodes)))
    known = LayerPairs(LayerPairs(tensor, layer).without(*ends), layer)
    ends = ends[:, ~known.mask.hides(*ends)]
    if known.n_edges and known.n_edges + ends.shape[1] >= FEWEST_EDGES:
        return known.with_edges(*ends)
    return known.tensor


def by_layer(
    links: Iterable[Any], argument: str
) -> dict[Hashable, list[tuple[Hashable, Hashable]]]:
    """Sort (u, v, layer), with or without a probability after it, into pairs by layer."""
    found: dict[Hashable, list[tuple[Hashable, Hashable]]] = {}
    for link in links:
        is_typed = isinstance(link, tuple | list | np.ndarray) and len(link) in (3, 4)
        if not is_typed:
            raise InputError(f"{argument} must hold (u, v, layer), but it holds {link!r}")
        u, v, layer, *_ = link
        found.setdefault(layer, []).append((u, v))
    return found
