"""The nodes of a network: their labels, their positions, and the attributes that were asked for."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from .._utils.arrays import distinct
from .._utils.checks import one_or_many
from ..exceptions import InputError


@dataclass(frozen=True, eq=False)
class NodeTable:
    """The node at position i has ``labels[i]`` and ``attributes[name][i]``, or None for a blank."""

    labels: Sequence[Hashable]
    attributes: Mapping[Hashable, Sequence[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.labels)

    def __contains__(self, node: object) -> bool:
        return node in self._positions

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {node: position for position, node in enumerate(self.labels)}

    def positions(self, nodes: Iterable[Hashable]) -> np.ndarray:
        known = self._positions

        def position(node: Hashable) -> int:
            try:
                return known[node]
            except (KeyError, TypeError):
                raise nx.NodeNotFound(f"Node {node!r} is not in the network.") from None

        return np.fromiter(map(position, nodes), np.int32)

    def select(self, nodes: Any) -> np.ndarray:
        """Return the distinct positions of one node, or of a collection of nodes."""
        named = one_or_many(nodes, self)
        if len(named) > 2 and all(isinstance(node, bool | np.bool_) for node in named):
            raise InputError("expected nodes, but got truth values: list the nodes that they mark")
        return distinct(self.positions(named))

    def pair_positions(self, pairs: Any, argument: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the two ends of each pair. An error names the `argument` that held them."""
        if not isinstance(pairs, Iterable):
            raise InputError(f"{argument} must be an iterable of node pairs, not {pairs!r}")

        def two_nodes(pair: Any) -> tuple[Hashable, Hashable]:
            try:
                u, v, *score = (
                    [pair] if isinstance(pair, str) else pair
                )  # or "ab" would pass for a pair
                if score:  # a link as this package returns it, but not (u, v, layer)
                    (value,) = score
                    if not isinstance(value, float | np.floating):
                        raise TypeError
            except (TypeError, ValueError):
                raise InputError(
                    f"{argument} must hold pairs of nodes, but it holds {pair!r}"
                ) from None
            return u, v

        ends = self.positions(node for pair in pairs for node in two_nodes(pair))
        return ends[::2], ends[1::2]

    def labelled(
        self, source: np.ndarray, target: np.ndarray
    ) -> Iterator[tuple[Hashable, Hashable]]:
        label = self.labels.__getitem__
        return zip(map(label, source.tolist()), map(label, target.tolist()), strict=True)

    def links(self, source: np.ndarray, target: np.ndarray, scores: np.ndarray) -> Iterator["Link"]:
        pairs = zip(self.labelled(source, target), scores.tolist(), strict=True)
        return ((u, v, score) for (u, v), score in pairs)


Link: TypeAlias = tuple[Hashable, Hashable, float]


def codes(values: Iterable[Hashable]) -> np.ndarray:
    """Number the distinct values in the order in which they first occur."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], int)


MISSING_MARKS = "NA", "nan", "NaN"  # as R and pandas write a blank


def is_blank(value: Any) -> bool:
    """Tell whether an attribute's value is None, empty, NaN or the NA of pandas."""
    is_itself = value == value
    return (
        value is None or not (isinstance(is_itself, bool | np.bool_) and is_itself) or value == ""
    )


def agreed_attributes(graphs: Iterable[nx.Graph]) -> dict[Hashable, dict[Any, Any]]:
    """Return the nodes' attributes, apart from values on which two graphs disagree."""
    agreed: dict[Hashable, dict[Any, Any]] = {}
    disputed = set()
    for G in graphs:
        for node, attributes in G.nodes(data=True):
            for name, value in attributes.items():
                known = agreed.setdefault(node, {})
                earlier = known.setdefault(name, value)
                if earlier is value or are_equal(earlier, value):
                    continue
                if _is_plain_blank(earlier):
                    known[name] = value
                elif not _is_plain_blank(value):
                    disputed.add((node, name))
    for node, name in disputed:
        del agreed[node][name]
    return agreed


def are_equal(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):  # such as a position
        return np.array_equal(a, b)
    is_equal = a == b
    return isinstance(is_equal, bool | np.bool_) and bool(is_equal)


def _is_plain_blank(value: Any) -> bool:
    return not isinstance(value, np.ndarray) and is_blank(value)
