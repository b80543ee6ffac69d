"""All pairs of a network, counted by which layers observe them and which report a tie."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._data.mask import Mask
from .._data.nodes import codes
from .._data.tensor import Tensor
from .._utils.arrays import (
    common_refinement,
    distinct,
    divided,
    entries_at,
    numbered,
    positions_among,
)
from .._utils.memory import require_memory

_MOST_DENSE = 1 << 15  # patterns times layers
_BYTES_PER_PAIR = 100  # while the pairs are counted
_BYTES_PER_PAIR_AND_MASK = 12


@dataclass(frozen=True)
class Tally:
    """A row for each pattern of reports. Its size follows the reports, not pairs times layers.

    A layer says no wherever it observes a pair and does not say yes. Layers with the same
    unobserved pairs form a group, and patterns that the same groups observe share a view.
    """

    n_pairs: np.ndarray  # of each pattern
    says_yes: sparse.csr_array  # patterns x layers
    view: np.ndarray  # of each pattern
    group: np.ndarray  # of each layer
    observes: np.ndarray  # views x groups
    # Patterns x patterns: the listed ordered pairs that have one, and whose reverse has the other.
    reverses: sparse.csr_array

    @classmethod
    def of(cls, tensor: Tensor) -> "Tally":
        """List the linked and the singly masked pairs, and count the rest by classes of nodes."""
        N = tensor.n_nodes
        masks, group = mask_groups(tensor.masks)
        linked = tensor.pair_keys(tensor.source, tensor.target)
        listed = distinct(np.concatenate([linked, *(mask.pairs for mask in masks)]))
        u, v = np.divmod(listed, N)
        if not tensor.directed:
            u, v = u[u < v], v[u < v]
        node_class, example = _node_classes(masks, len(u))
        n_classes = len(example)

        # One pair stands for all the unlisted pairs between two classes.
        sizes = np.bincount(node_class).astype(float)
        n_between = np.outer(sizes, sizes) - np.diag(sizes)
        np.subtract.at(n_between, (node_class[u], node_class[v]), 1 if tensor.directed else 2)
        if not tensor.directed:
            n_between = np.triu(n_between + n_between.T) / (2 + 2 * np.eye(n_classes))
        a, b = (example[ends] for ends in np.nonzero(n_between))
        n_pairs = np.append(np.ones(len(u)), n_between[n_between != 0])
        says_yes = reports_at(tensor, u, v)
        says_yes.resize(len(n_pairs), tensor.n_layers)
        observes = np.empty((len(masks), len(n_pairs)), bool)
        for row, mask in zip(observes, masks, strict=True):
            is_in_block = entries_at(mask.blocks, mask.node_class[a], mask.node_class[b]) > 0
            row[:] = ~np.append(mask.hides(u, v), is_in_block)

        # Equal rows are found by 64 random bits for each layer and group (Zobrist's hashing).
        rng = np.random.default_rng(0)
        view_keys = np.zeros(len(n_pairs), np.uint64)
        for row in observes:
            view_keys += row * rng.integers(2**64, dtype=np.uint64)
        layer_keys = rng.integers(2**64, size=tensor.n_layers, dtype=np.uint64)
        keys = view_keys + says_yes.astype(np.uint64) @ layer_keys
        _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
        is_seen = np.asarray(observes[:, first].any(axis=0))
        first = first[is_seen]
        _, first_of_view, view = np.unique(view_keys[first], return_index=True, return_inverse=True)

        # Each listed pair of a directed network meets its reverse, if that is listed too.
        reverse = positions_among(v * N + u, listed) if tensor.directed else np.zeros(0, int)
        pair = np.flatnonzero(reverse < len(listed))
        both = pattern[np.array([pair, reverse[pair]])]
        both = both[:, is_seen[both[0]] & is_seen[both[1]]]
        both = (np.cumsum(is_seen) - 1)[both]  # numbered among the patterns that are kept
        return cls(
            np.bincount(pattern, n_pairs)[is_seen],
            says_yes[first],
            view,
            group,
            1.0 * observes[:, first[first_of_view]].T,
            sparse.csr_array((np.ones(both.shape[1]), tuple(both)), (len(first),) * 2),
        )

    @property
    def n_layers(self) -> int:
        return len(self.group)

    @cached_property
    def _yes(self) -> tuple[Any, Any]:
        """`says_yes` and its transpose, whose products are faster with dense arrays if small."""
        is_small = len(self.n_pairs) * self.n_layers <= _MOST_DENSE
        matrix = self.says_yes.toarray() if is_small else self.says_yes
        return matrix, matrix.T

    def sum_over_layers(self, if_yes: np.ndarray, if_no: np.ndarray) -> np.ndarray:
        """Return each pattern's sum of the layers' values for the answers that they give."""
        if_all_no = self.observes @ np.bincount(self.group, if_no)
        return if_all_no[self.view] + self._yes[0] @ (if_yes - if_no)

    def sum_over_patterns(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each layer's sum of the weights where it says yes, and where it says anything."""
        in_group = np.bincount(self.view, weights) @ self.observes
        return self._yes[1] @ weights, in_group[self.group]

    def variance_of_sum(self, scores: np.ndarray) -> float:
        """Return that of the pairs' scores, given by pattern, if only dyads are independent."""
        covariance = scores @ (self.reverses @ scores)
        return float(self.n_pairs @ scores**2 + max(covariance, 0))

    def design_effects(self, weights: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """Return for each layer 1 plus the correlation of its errors on a pair and its reverse.

        That is the factor in the variance of its rate among the pairs with these `weights`. It is
        2 for a layer that always reports both directions or neither.
        """
        if not self.reverses.nnz:
            return np.ones(self.n_layers)
        n_yes, n_answers = self.sum_over_patterns(self.n_pairs * weights**2)
        variance = n_yes * (1 - rates) ** 2 + (n_answers - n_yes) * rates**2

        # Multiply out (yes - rate) * (reverse's yes - rate), over the dyads that a layer observes.
        says_yes = self._yes[0] * weights[:, None]
        is_seen = self.observes[self.view] * weights[:, None]  # patterns x groups
        both_yes = (says_yes * (self.reverses @ says_yes)).sum(axis=0)
        reverse_seen = self.reverses @ is_seen
        both_seen = np.einsum("pg,pg->g", is_seen, reverse_seen)[self.group]
        pattern, layer = self._yes[0].nonzero()
        yes_and_seen = weights[pattern] * reverse_seen[pattern, self.group[layer]]
        one_yes = np.bincount(layer, yes_and_seen, self.n_layers)
        covariance = both_yes - 2 * rates * one_yes + rates**2 * both_seen
        return 1 + np.clip(divided(covariance, variance), 0, 1)

    def votes(self) -> tuple[np.ndarray, np.ndarray]:
        """Return for each pattern how many layers say yes, and how many say anything."""
        ones = np.ones(self.n_layers)
        return self.says_yes @ ones, self.sum_over_layers(ones, ones)

    def answers_of(self, layers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return patterns x these layers twice: who says yes, and who says anything."""
        is_observed = self.observes[:, self.group[layers]] > 0
        return self.says_yes[:, layers].toarray() > 0, is_observed[self.view]


def _node_classes(masks: Sequence[Mask], n_listed: int) -> tuple[np.ndarray, np.ndarray]:
    """Group the nodes that all masks treat alike. Stop as soon as the classes are too many."""
    N = masks[0].n_nodes
    node_class = np.zeros(N, np.int64)
    for mask in masks:
        node_class, example = common_refinement([node_class, mask.node_class], N)
        require_memory(
            (n_listed + len(example) ** 2)
            * (_BYTES_PER_PAIR + _BYTES_PER_PAIR_AND_MASK * len(masks)),
            f"A consensus of layers that leave out pairs in {len(masks):,} different ways",
            "Select fewer layers, or fewer nodes.",
        )
    return node_class, example


def mask_groups(masks: Sequence[Mask]) -> tuple[list[Mask], np.ndarray]:
    """Return the distinct masks, and which of them each layer has."""
    return list(dict.fromkeys(masks)), codes(masks)


def reports_at(tensor: Tensor, u: np.ndarray, v: np.ndarray) -> sparse.csr_array:
    """Return pairs x layers, with 1 where the layer reports a tie."""
    keys_of = tensor.pair_keys if tensor.directed else tensor.unordered_pair_keys
    keys, pair = numbered(keys_of(u, v))
    row = positions_among(keys_of(tensor.source, tensor.target), keys)  # the last is of other pairs
    shape = len(keys) + 1, tensor.n_layers
    return sparse.csr_array((np.ones(len(row)), (row, tensor.layer)), shape=shape)[pair]
