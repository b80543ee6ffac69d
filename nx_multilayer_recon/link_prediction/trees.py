"""Boosted trees, for what a regression misses: thresholds, and features that act together."""

from collections.abc import Callable, Sequence

import numpy as np

from .._utils.arrays import logistic, shares
from .._utils.parallel import stop_if_cancelled

_N_BINS = 32
_N_SAMPLED = 1024  # rows, whose quantiles bound the bins
_ROWS_AT_ONCE = 1024

Loss = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # scores to gradient and curvature

# Three arrays with a row for each tree: the feature and the threshold of its inner nodes, and the
# values of all its nodes, the leaves last. A pair whose feature is above the threshold goes right.
Trees = tuple[np.ndarray, np.ndarray, np.ndarray]


def newton_terms(
    log_odds: np.ndarray, is_edge: np.ndarray, sample_weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the gradient and the curvature of the log loss."""
    p = logistic(log_odds)
    return sample_weight * (p - is_edge), sample_weight * p * (1 - p)


def no_trees(depth: int) -> Trees:
    n_inner = 2**depth - 1
    return (
        np.zeros((0, n_inner), np.uint32),
        np.zeros((0, n_inner), np.float32),
        np.zeros((0, 2 * n_inner + 1)),
    )


def boosted_trees(
    columns: np.ndarray,
    loss: Loss,
    start: np.ndarray,
    is_important: np.ndarray,
    rng: np.random.Generator,
    *,
    n_trees: int,
    learning_rate: float,
    depth: int = 4,
    ridge: float = 10.0,
    feature_share: float = 0.25,
) -> Trees:
    """Improve on the scores `start` by Newton boosting, for a table of features x rows."""
    from .._kernels.trees import count_cuts_below, grow

    n_features, n_rows = columns.shape
    n_inner = 2**depth - 1
    if not (n_trees and n_rows):
        return no_trees(depth)

    # Bin each feature at quantiles. Half of them are of the few rows that matter most.
    important = rng.choice(n_rows, _N_SAMPLED // 2, p=shares(is_important + 1e-9))
    sample = np.append(important, rng.choice(n_rows, _N_SAMPLED // 2))
    stride = _N_SAMPLED // _N_BINS
    cuts = np.ascontiguousarray(np.sort(columns[:, sample])[:, stride - 1 :: stride])
    cuts[:, -1] = np.inf
    bins = np.zeros(columns.shape, np.uint8)
    count_cuts_below(np.ascontiguousarray(columns), cuts, bins)

    # Feature subsampling: each level of each tree may split on a random few, in fours.
    n_allowed = 4 * max(1, round(feature_share * n_features / 4))
    shuffled = rng.random((n_trees, depth, n_features)).argsort()
    allowed = shuffled.take(range(n_allowed), 2, mode="wrap").astype(np.uint32)

    feature = np.zeros((n_trees, n_inner), np.uint32)
    split_bin = np.zeros_like(feature)
    value = np.zeros((n_trees, 2 * n_inner + 1))
    histogram = np.zeros((2 ** (depth - 1), n_allowed, _N_BINS), np.complex64)
    derivatives = np.zeros(n_rows, np.complex64)
    leaf = np.zeros(n_rows, np.uint8)
    scores = start.astype(np.float32)
    for t in range(n_trees):
        stop_if_cancelled()
        derivatives.real, derivatives.imag = loss(scores)
        grow(
            bins,
            allowed[t],
            derivatives,
            ridge,
            histogram,
            leaf,
            feature[t],
            split_bin[t],
            value[t],
        )
        scores += (learning_rate * value[t, n_inner:]).astype(np.float32).take(leaf)
    threshold = np.ascontiguousarray(cuts[feature, split_bin])
    return feature, threshold, learning_rate * value


def joined_trees(parts: Sequence[Trees], weight: float) -> Trees:
    feature, threshold, value = map(np.vstack, zip(*parts, strict=True))
    return feature, threshold, weight * value


def tree_scores(trees: Trees, columns: np.ndarray) -> np.ndarray:
    from .._kernels.trees import add_scores

    out = np.zeros(columns.shape[1])
    node = np.zeros(_ROWS_AT_ONCE, np.int32)
    add_scores(np.ascontiguousarray(columns), *trees, node, out)
    return out


def tree_contributions(trees: Trees, values: np.ndarray) -> np.ndarray:
    """Credit each step of one pair's paths to its feature. The roots make up the rest."""
    feature, threshold, value = trees
    each = np.arange(len(feature))
    by_feature = np.zeros(len(values))
    node = np.zeros(len(each), int)
    for _ in range(feature.shape[1].bit_length()):
        used = feature[each, node]
        child = 2 * node + 1 + (values[used] > threshold[each, node])
        np.add.at(by_feature, used, value[each, child] - value[each, node])
        node = child
    return by_feature
