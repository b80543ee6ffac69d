"""Gradient-boosted trees of one depth. Node n has the children 2n + 1 and 2n + 2.

Unlike a library's, they are plain arrays to save, and their scores split exactly by feature.
"""

import numpy as np

from .jit import helper, kernel


@kernel
def grow(
    bins: np.ndarray,
    allowed: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    ridge: float,
    histogram: np.ndarray,
    node: np.ndarray,
    split_feature: np.ndarray,
    split_bin: np.ndarray,
    value: np.ndarray,
) -> None:
    """Grow one tree level by level. Rows above `split_bin` go right, and end in their `node`.

    `bins` is features x rows, and each level chooses among its row of `allowed`. Each node's
    `value` is the Newton step of its rows.
    """
    node.fill(0)
    for level in range(len(allowed)):
        first, n_nodes = 2**level - 1, 2**level
        for slot, feature in enumerate(allowed[level]):
            sums, column = histogram[slot, :n_nodes], bins[feature]
            sums.fill(0.0)
            for row in range(len(node)):
                sums[node[row], column[row], 0] += gradient[row]
                sums[node[row], column[row], 1] += curvature[row]
        for n in range(n_nodes):
            _split(
                histogram[:, n], allowed[level], ridge, first + n, split_feature, split_bin, value
            )
        for row in range(len(node)):
            at = first + node[row]
            node[row] = 2 * node[row] + (bins[split_feature[at], row] > split_bin[at])


@helper
def _split(
    sums: np.ndarray,
    features: np.ndarray,
    ridge: float,
    n: int,
    split_feature: np.ndarray,
    split_bin: np.ndarray,
    value: np.ndarray,
) -> None:
    """Take the split of the largest gain. If none gains, all rows go left."""
    G = H = 0.0
    for b in range(sums.shape[1]):
        G, H = G + sums[0, b, 0], H + sums[0, b, 1]
    value[n] = value[2 * n + 1] = value[2 * n + 2] = -G / (H + ridge)
    best, split_feature[n], split_bin[n] = G * G / (H + ridge), 0, sums.shape[1] - 1
    for slot in range(len(features)):
        g = h = 0.0
        for b in range(sums.shape[1] - 1):
            g, h = g + sums[slot, b, 0], h + sums[slot, b, 1]
            gain = g * g / (h + ridge) + (G - g) ** 2 / (H - h + ridge)
            if gain > best + 1e-9:
                best, split_feature[n], split_bin[n] = gain, features[slot], b
                value[2 * n + 1], value[2 * n + 2] = -g / (h + ridge), -(G - g) / (H - h + ridge)


@kernel
def add_scores(
    columns: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    value: np.ndarray,
    node: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the leaves' values for features x rows. Many rows at once hide each step's wait."""
    for first in range(0, len(out), len(node)):
        n_rows = min(len(node), len(out) - first)
        for tree in range(len(feature)):
            node.fill(0)
            n_above = 0
            while n_above < feature.shape[1]:
                for row in range(n_rows):
                    n = node[row]
                    node[row] = (
                        2 * n + 1 + (columns[feature[tree, n], first + row] > threshold[tree, n])
                    )
                n_above = 2 * n_above + 1
            for row in range(n_rows):
                out[first + row] += value[tree, node[row]]
