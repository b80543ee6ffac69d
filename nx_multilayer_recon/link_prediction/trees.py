"""Boosted trees, for what a regression misses: thresholds, and features that act together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.arrays import logistic, shares
from .._utils.parallel import stop_if_cancelled

_N_BINS = 32
_N_SAMPLED = 1024  # rows, whose quantiles bound the bins
_ROWS_AT_ONCE = 1024

Loss = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # scores to gradient and curvature


@dataclass(frozen=True)
class Boosting:
    n_trees: int = 40
    depth: int = 4
    learning_rate: float = 0.15
    ridge: float = 10.0
    feature_share: float = 0.25  # that each level of a tree may use


BOOSTING = Boosting()


def newton_terms(
    log_odds: np.ndarray, is_edge: np.ndarray, sample_weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the gradient and the curvature of the log loss."""
    p = logistic(log_odds)
    return sample_weight * (p - is_edge), sample_weight * p * (1 - p)


@dataclass(frozen=True)
class Trees:
    """A row for each tree. A pair whose feature is above the threshold goes right."""

    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray  # of all nodes, the leaves last

    @classmethod
    def none(cls, depth: int) -> "Trees":
        n_inner = 2**depth - 1
        return cls(
            np.zeros((0, n_inner), np.uint32),
            np.zeros((0, n_inner), np.float32),
            np.zeros((0, 2 * n_inner + 1)),
        )

    @classmethod
    def fit(
        cls,
        columns: np.ndarray,
        loss: Loss,
        start: np.ndarray,
        is_important: np.ndarray,
        boosting: Boosting,
        rng: np.random.Generator,
    ) -> "Trees":
        """Improve on the scores `start` by Newton boosting, for a table of features x rows."""
        from .._kernels.trees import count_cuts_below, grow

        n_features, n_rows = columns.shape
        n_inner = 2**boosting.depth - 1
        if not (boosting.n_trees and n_rows):
            return cls.none(boosting.depth)

        # Bin each feature at quantiles. Half of them are of the few rows that matter most.
        important = rng.choice(n_rows, _N_SAMPLED // 2, p=shares(is_important + 1e-9))
        sample = np.append(important, rng.choice(n_rows, _N_SAMPLED // 2))
        stride = _N_SAMPLED // _N_BINS
        cuts = np.ascontiguousarray(np.sort(columns[:, sample])[:, stride - 1 :: stride])
        cuts[:, -1] = np.inf
        bins = np.zeros(columns.shape, np.uint8)
        count_cuts_below(np.ascontiguousarray(columns), cuts, bins)

        # Feature subsampling: each level of each tree may split on a random few, in fours.
        n_allowed = 4 * max(1, round(boosting.feature_share * n_features / 4))
        shuffled = rng.random((boosting.n_trees, boosting.depth, n_features)).argsort()
        allowed = shuffled.take(range(n_allowed), 2, mode="wrap").astype(np.uint32)

        feature = np.zeros((boosting.n_trees, n_inner), np.uint32)
        split_bin = np.zeros_like(feature)
        value = np.zeros((boosting.n_trees, 2 * n_inner + 1))
        histogram = np.zeros((2 ** (boosting.depth - 1), n_allowed, _N_BINS), np.complex64)
        derivatives = np.zeros(n_rows, np.complex64)
        leaf = np.zeros(n_rows, np.uint8)
        scores = start.astype(np.float32)
        for t in range(boosting.n_trees):
            stop_if_cancelled()
            derivatives.real, derivatives.imag = loss(scores)
            grow(
                bins,
                allowed[t],
                derivatives,
                boosting.ridge,
                histogram,
                leaf,
                feature[t],
                split_bin[t],
                value[t],
            )
            scores += (boosting.learning_rate * value[t, n_inner:]).astype(np.float32).take(leaf)
        threshold = np.ascontiguousarray(cuts[feature, split_bin])
        return cls(feature, threshold, boosting.learning_rate * value)

    @classmethod
    def joined(cls, parts: Sequence["Trees"], weight: float) -> "Trees":
        return cls(
            np.vstack([part.feature for part in parts]),
            np.vstack([part.threshold for part in parts]),
            np.vstack([part.value for part in parts]) * weight,
        )

    def scores(self, columns: np.ndarray) -> np.ndarray:
        from .._kernels.trees import add_scores

        out = np.zeros(columns.shape[1])
        node = np.zeros(_ROWS_AT_ONCE, np.int32)
        add_scores(
            np.ascontiguousarray(columns), self.feature, self.threshold, self.value, node, out
        )
        return out

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """Credit each step of one pair's paths to its feature. The roots make up the rest."""
        trees = np.arange(len(self.feature))
        by_feature = np.zeros(len(values))
        node = np.zeros(len(trees), int)
        for _ in range(self.feature.shape[1].bit_length()):
            feature = self.feature[trees, node]
            child = 2 * node + 1 + (values[feature] > self.threshold[trees, node])
            np.add.at(by_feature, feature, self.value[trees, child] - self.value[trees, node])
            node = child
        return by_feature
