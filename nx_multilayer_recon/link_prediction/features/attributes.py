"""What the nodes' attributes say: equal values, near numbers, and how the values mix."""

from collections.abc import Hashable, Iterator, Mapping
from numbers import Real

import numpy as np
from scipy import sparse

from ..._data.nodes import codes
from ..._utils.arrays import entries_at
from .family import Family, Feature, LayerContext

_MEAN_DIFFERENCE = 1 / 3  # of two random ranks from 0 to 1


class Attributes(Family):
    def __init__(self, context: LayerContext) -> None:
        self._each = [_Attribute(context, name) for name in context.tensor.nodes.attributes]

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for attribute in self._each:
            yield from attribute.features(u, v)

    def words(self, u: int, v: int) -> Mapping[str, str]:
        return {attribute.reason: attribute.in_words(u, v) for attribute in self._each}


class _Attribute:
    """One attribute. A blank is equal to nothing, and mixes like the average node."""

    def __init__(self, context: LayerContext, name: Hashable) -> None:
        self.reason = f'the attribute "{name}"'
        self._name = name
        self._values = context.tensor.nodes.attributes[name]
        self._is_known = np.array([value is not None for value in self._values])
        self._code = codes(self._values)
        self._n_alike = np.bincount(self._code)
        N = len(self._values)

        # Numbers are compared by rank, and binned if too few nodes share one to see how it mixes.
        self._bin = self._code
        self._rank = None
        different = set(self._values)
        is_numeric = all(isinstance(value, Real | None) for value in different)
        if is_numeric:
            values = np.array(self._values, float)
            ordered = np.sort(values[self._is_known])
            twice_rank = np.searchsorted(ordered, values, "left") + np.searchsorted(
                ordered, values, "right"
            )
            self._rank = twice_rank / (2 * max(len(ordered), 1))
            n_bins = context.constants.attribute_bins
            if len(different) > 2 and 2 * len(different) > N:
                self._bin = np.where(self._is_known, np.floor(n_bins * self._rank), n_bins).astype(
                    int
                )

        members = sparse.csr_array((1.0 * self._is_known, (self._bin, np.arange(N))))
        self._bin_size = members.sum(axis=1)
        self._mixing = {}
        for where, graph in (
            ("here", context.views.adjacency),
            ("in all layers", context.views.even_blend),
        ):
            edges = sparse.csr_array(members @ graph @ members.T).sorted_indices()
            self._mixing[where] = edges, graph.sum() / N**2

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        are_known = self._is_known[u] & self._is_known[v]
        is_same = are_known & (self._code[u] == self._code[v])
        columns = {
            "same value": 1.0 * is_same,
            "same rare value": is_same / self._n_alike[self._code[u]],
        }
        if self._rank is not None:
            columns["difference"] = np.where(
                are_known, np.abs(self._rank[u] - self._rank[v]), _MEAN_DIFFERENCE
            )
        for name, values in columns.items():
            yield Feature(f"{self._name!r}: {name}", self.reason, values, is_monotone=False)
        a = self._bin[u]
        b = self._bin[v]
        for where, (edges, density) in self._mixing.items():
            # With one pair's worth of the overall density, so that a blank has just that.
            rates = (entries_at(edges, a, b) + density) / (
                self._bin_size[a] * self._bin_size[b] + 1
            )
            yield Feature(f"{self._name!r}: mixing {where}", self.reason, rates)

    def in_words(self, u: int, v: int) -> str:
        first, second = (
            "blank" if x is None else str(x) for x in (self._values[u], self._values[v])
        )
        if self._is_known[u] and self._code[u] == self._code[v]:
            return f'the same "{self._name}", {first}'
        return f'"{self._name}" {first} and {second}'
