"""What the nodes' attributes say: equal values, near numbers, and how the values mix."""

from collections.abc import Hashable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from ..._data.nodes import codes
from ..._utils.arrays import entries_at
from .family import Feature, Setting

_N_BINS = 10
_SIDES: Any = "left", "right"


class Attribute:
    """One attribute. A blank is equal to nothing, and mixes like the average node."""

    def __init__(self, setting: Setting, name: Hashable) -> None:
        self._name, self._values = name, setting.tensor.nodes.attributes[name]
        self._reason, views, N = f'the attribute "{name}"', setting.views, len(self._values)
        self._is_known = known = np.array([value is not None for value in self._values])
        self._code, numbers = codes(self._values), set(self._values)
        self._size, self._bin = np.bincount(self._code), self._code
        self._rank: Any = None
        if all(isinstance(value, Real | None) for value in numbers) and len(numbers) > 2:
            values = np.array(self._values, float)
            ordered = np.sort(values[known])
            self._rank = sum(np.searchsorted(ordered, values, side) for side in _SIDES) / (
                2 * len(ordered)
            )
            if 2 * len(numbers) > N:  # too few nodes share a value to see how it mixes
                self._bin = np.where(known, np.floor(_N_BINS * self._rank), _N_BINS).astype(int)
        members = sparse.csr_array((1.0 * known, (self._bin, np.arange(N))))
        self._bin_size = members.sum(axis=1)
        self._edges = {
            where: (
                sparse.csr_array(members @ graph @ members.T).sorted_indices(),
                graph.sum() / N**2,
            )
            for where, graph in (("here", views.adjacency), ("in all layers", views.even_blend))
        }

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        known = self._is_known[u] & self._is_known[v]
        same, a, b = known & (self._code[u] == self._code[v]), self._bin[u], self._bin[v]
        columns = {"same value": 1.0 * same, "same rare value": same / self._size[self._code[u]]}
        if self._rank is not None:
            columns["difference"] = np.where(known, np.abs(self._rank[u] - self._rank[v]), 1 / 3)
        for name, values in columns.items():
            yield Feature(f"{self._name!r}: {name}", self._reason, values, False)
        for where, (edges, density) in self._edges.items():
            # With one pair's worth of the overall density, so that a blank has just that.
            rates = (entries_at(edges, a, b) + density) / (
                self._bin_size[a] * self._bin_size[b] + 1
            )
            yield Feature(f"{self._name!r}: mixing {where}", self._reason, rates)

    def words(self, u: int, v: int) -> Mapping[str, str]:
        first, second = (
            "blank" if x is None else str(x) for x in (self._values[u], self._values[v])
        )
        is_same = self._is_known[u] and self._code[u] == self._code[v]
        text = (
            f'the same "{self._name}", {first}'
            if is_same
            else f'"{self._name}" {first} and {second}'
        )
        return {self._reason: text}
