"""Boosted trees, for what a regression misses: thresholds, and features that act together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.arrays import logistic, shares
from .._utils.parallel import stop_if_cancelled

_N_BINS = 32
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Boosting:
    n_trees: int = 40
    depth: int = 4
    learning_rate: float = 0.15
    ridge: float = 10.0
    feature_share: float = 0.25  # that each level of a tree may use


BOOSTING = Boosting()


@dataclass(frozen=True)
class Trees:
    """A row for each tree. A pair whose feature is above the threshold goes right."""

    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray  # of all nodes, the leaves last

    @classmethod
    def fit(
        cls,
        columns: np.ndarray,
        truth: np.ndarray,
        weight: np.ndarray,
        start: np.ndarray,
        rng: np.random.Generator,
    ) -> "Trees":
        """Improve on the log-odds `start`, for a table of features x rows."""
        from .._kernels.trees import count_cuts_below, grow

        (F, n), depth, n_inner = columns.shape, BOOSTING.depth, 2**BOOSTING.depth - 1
        # Half of the cuts lie among the edges, which are the few rows that matter most.
        sample = np.append(rng.choice(n, 512, p=shares(truth + 1e-9)), rng.choice(n, 512))
        cuts = np.sort(columns[:, sample])[:, 1024 // _N_BINS - 1 :: 1024 // _N_BINS]
        cuts[:, -1] = np.inf
        bins, node = np.zeros((F, n), np.uint8), np.zeros(n, np.uint8)
        count_cuts_below(np.ascontiguousarray(columns), np.ascontiguousarray(cuts), bins)
        n_allowed = 4 * max(1, round(BOOSTING.feature_share * F / 4))
        allowed = (
            rng.random((BOOSTING.n_trees, depth, F))
            .argsort()
            .take(range(n_allowed), 2, mode="wrap")
        )
        histogram = np.zeros((2 ** (depth - 1), n_allowed, _N_BINS), np.complex64)
        feature, split_bin = np.zeros((2, BOOSTING.n_trees, n_inner), np.uint32)
        value, log_odds = np.zeros((BOOSTING.n_trees, 2 * n_inner + 1)), start.astype(np.float32)
        weight, derivatives = weight.astype(np.float32), np.zeros(n, np.complex64)
        for choices, *tree in zip(
            allowed.astype(np.uint32), feature, split_bin, value, strict=True
        ):
            stop_if_cancelled()
            p = logistic(log_odds)
            derivatives.real, derivatives.imag = weight * (p - truth), weight * p * (1 - p)
            grow(bins, choices, derivatives, BOOSTING.ridge, histogram, node, *tree)
            log_odds += (BOOSTING.learning_rate * tree[2][n_inner:]).astype(np.float32).take(node)
        return cls(
            feature, np.ascontiguousarray(cuts[feature, split_bin]), BOOSTING.learning_rate * value
        )

    @classmethod
    def joined(cls, parts: Sequence["Trees"], weight: float) -> "Trees":
        feature, threshold, value = (
            np.vstack(arrays)
            for arrays in zip(*(vars(part).values() for part in parts), strict=True)
        )
        return cls(feature, threshold, weight * value)

    def scores(self, columns: np.ndarray) -> np.ndarray:
        from .._kernels.trees import add_scores

        out, node = np.zeros(columns.shape[1]), np.zeros(_ROWS_AT_ONCE, np.int32)
        add_scores(
            np.ascontiguousarray(columns), self.feature, self.threshold, self.value, node, out
        )
        return out

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """Credit each step of one pair's paths to its feature. The roots make up the rest."""
        trees, by_feature = np.arange(len(self.feature)), np.zeros(len(values))
        node = np.zeros(len(trees), int)
        for _ in range(self.feature.shape[1].bit_length()):
            feature = self.feature[trees, node]
            child = 2 * node + 1 + (values[feature] > self.threshold[trees, node])
            np.add.at(by_feature, feature, self.value[trees, child] - self.value[trees, node])
            node = child
        return by_feature
