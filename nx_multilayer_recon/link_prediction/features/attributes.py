"""What the nodes' attributes say: equal values, near numbers, and how the values mix."""

from collections.abc import Hashable, Iterator, Mapping
from numbers import Real

import numpy as np
from scipy import sparse

from ..._data.nodes import codes
from ..._utils.arrays import entries_at
from .family import Family, Feature, LayerContext, joined

_MEAN_DIFFERENCE = 1 / 3  # of two random ranks from 0 to 1


def attributes(context: LayerContext) -> Family:
    return joined([_attribute(context, name) for name in context.tensor.nodes.attributes])


def _attribute(context: LayerContext, name: Hashable) -> Family:
    """One attribute. A blank is equal to nothing, and mixes like the average node."""
    reason = f'the attribute "{name}"'
    values = context.tensor.nodes.attributes[name]
    N = len(values)
    is_known = np.array([value is not None for value in values])
    code = codes(values)
    n_alike = np.bincount(code)

    # Numbers are compared by rank, and binned if too few nodes share one to see how it mixes.
    group = code
    rank = None
    different = set(values)
    if all(isinstance(value, Real | None) for value in different):
        rank = _ranks(np.array(values, float), is_known)
        n_bins = context.constants.attribute_bins
        if len(different) > 2 and 2 * len(different) > N:
            group = np.where(is_known, np.floor(n_bins * rank), n_bins).astype(int)

    members = sparse.csr_array((1.0 * is_known, (group, np.arange(N))))
    group_size = members.sum(axis=1)
    mixing = {}
    for where, graph in (("here", context.adjacency), ("in all layers", context.even_blend)):
        edges = sparse.csr_array(members @ graph @ members.T).sorted_indices()
        mixing[where] = edges, graph.sum() / N**2

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        are_known = is_known[u] & is_known[v]
        is_same = are_known & (code[u] == code[v])
        columns = {"same value": 1.0 * is_same, "same rare value": is_same / n_alike[code[u]]}
        if rank is not None:
            columns["difference"] = np.where(are_known, np.abs(rank[u] - rank[v]), _MEAN_DIFFERENCE)
        for what, column in columns.items():
            yield Feature(f"{name!r}: {what}", reason, column, is_monotone=False)
        a = group[u]
        b = group[v]
        for where, (edges, density) in mixing.items():
            # With one pair's worth of the overall density, so that a blank has just that.
            rates = (entries_at(edges, a, b) + density) / (group_size[a] * group_size[b] + 1)
            yield Feature(f"{name!r}: mixing {where}", reason, rates)

    def words(u: int, v: int) -> Mapping[str, str]:
        first, second = ("blank" if x is None else str(x) for x in (values[u], values[v]))
        if is_known[u] and code[u] == code[v]:
            return {reason: f'the same "{name}", {first}'}
        return {reason: f'"{name}" {first} and {second}'}

    return Family(features, words)


def _ranks(numbers: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Return mid-ranks among the known numbers, from 0 to 1."""
    ordered = np.sort(numbers[is_known])
    below = np.searchsorted(ordered, numbers, "left")
    up_to = np.searchsorted(ordered, numbers, "right")
    return (below + up_to) / (2 * max(len(ordered), 1))
