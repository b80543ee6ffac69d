"""Boosted trees, for what a regression misses: thresholds, and features that act together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.arrays import shares
from .._utils.parallel import stop_if_cancelled

_N_BINS = 32
_ROWS_AT_ONCE = 256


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
        from scipy.special import expit

        from .._kernels.trees import grow

        (F, n), depth, n_inner = columns.shape, BOOSTING.depth, 2**BOOSTING.depth - 1
        # Half of the cuts lie among the edges, which are the few rows that matter most.
        sample = np.append(rng.choice(n, 512, p=shares(truth + 1e-9)), rng.choice(n, 512))
        cuts = np.sort(columns[:, sample])[:, 1024 // _N_BINS - 1 :: 1024 // _N_BINS]
        cuts[:, -1] = np.inf
        bins = np.array(
            [np.searchsorted(c, x) for c, x in zip(cuts, columns, strict=True)], np.uint8
        )
        n_allowed = math.ceil(BOOSTING.feature_share * F)
        histogram, node = np.zeros((n_allowed, 2 ** (depth - 1), _N_BINS, 2)), np.zeros(n, np.uint8)
        feature, split_bin = np.zeros((2, BOOSTING.n_trees, n_inner), np.uint32)
        value, log_odds = np.zeros((BOOSTING.n_trees, 2 * n_inner + 1)), start.astype(float)
        for tree in zip(feature, split_bin, value, strict=True):
            stop_if_cancelled()
            p, allowed = expit(log_odds), rng.random((depth, F)).argsort()[:, :n_allowed].copy()
            grow(
                bins,
                allowed,
                weight * (p - truth),
                weight * p * (1 - p),
                BOOSTING.ridge,
                histogram,
                node,
                *tree,
            )
            log_odds += BOOSTING.learning_rate * tree[2][n_inner:][node]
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

        out, node = np.zeros(columns.shape[1]), np.zeros(_ROWS_AT_ONCE, np.uint32)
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
