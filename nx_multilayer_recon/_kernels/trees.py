"""Gradient-boosted trees of one depth. Node n has the children 2n + 1 and 2n + 2.

Unlike a library's, they are plain arrays to save, and their scores split exactly by feature.
"""

import numpy as np

from .jit import helper, kernel


@kernel
def grow(
    bins: np.ndarray,
    allowed: np.ndarray,
    derivatives: np.ndarray,
    ridge: float,
    histogram: np.ndarray,
    node: np.ndarray,
    split_feature: np.ndarray,
    split_bin: np.ndarray,
    value: np.ndarray,
) -> None:
    """Grow one tree level by level. Rows above `split_bin` go right, and end in their `node`.

    `bins` is features x rows, and each level chooses among its row of `allowed`, of which it sums
    four at a time. `derivatives` are gradient + i curvature, so that one addition serves both.
    Each node's `value` is the Newton step of its rows.
    """
    node.fill(0)
    for level in range(len(allowed)):
        first, n_nodes = 2**level - 1, 2**level
        histogram[:n_nodes].fill(0.0)
        for slot in range(0, allowed.shape[1], 4):
            a, b, c, d = allowed[level, slot : slot + 4]
            for row in range(len(node)):
                sums, both = histogram[node[row]], derivatives[row]
                sums[slot, bins[a, row]] += both
                sums[slot + 1, bins[b, row]] += both
                sums[slot + 2, bins[c, row]] += both
                sums[slot + 3, bins[d, row]] += both
        for n in range(n_nodes):
            _split(histogram[n], allowed[level], ridge, first + n, split_feature, split_bin, value)
        for row in range(len(node)):
            at = first + node[row]
            node[row] = 2 * node[row] + (bins[split_feature[at], row] > split_bin[at])


@kernel
def count_cuts_below(columns: np.ndarray, cuts: np.ndarray, out: np.ndarray) -> None:
    """Put each value into its bin. Counting beats a search, since it needs no branch."""
    for feature in range(len(columns)):
        values, bins = columns[feature], out[feature]
        for cut in cuts[feature]:
            for row in range(len(values)):
                bins[row] += values[row] > cut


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
        G, H = G + sums[0, b].real, H + sums[0, b].imag
    value[n] = value[2 * n + 1] = value[2 * n + 2] = -G / (H + ridge)
    best, split_feature[n], split_bin[n] = G * G / (H + ridge), 0, sums.shape[1] - 1
    for slot in range(len(features)):
        g = h = 0.0
        for b in range(sums.shape[1] - 1):
            g, h = g + sums[slot, b].real, h + sums[slot, b].imag
            left, right = h + ridge, H - h + ridge
            gain = g * g * right + (G - g) ** 2 * left  # over left * right, but division is slow
            if gain > (best + 1e-9) * left * right:
                best, split_feature[n], split_bin[n] = gain / (left * right), features[slot], b
                value[2 * n + 1], value[2 * n + 2] = -g / left, -(G - g) / right


@kernel
def add_scores(
    columns: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    value: np.ndarray,
    node: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the leaves' values for features x rows.

    Every split is tried on a block of rows, which the processor does faster than it follows paths.
    """
    for first in range(0, len(out), len(node)):
        scores = out[first : first + len(node)]
        for tree in range(len(feature)):
            node.fill(0)
            for n in range(feature.shape[1]):
                values, cut = columns[feature[tree, n]][first:], threshold[tree, n]
                here, to_left = np.int32(n), np.int32(n + 1)
                for row in range(len(scores)):
                    node[row] += (node[row] == here) * np.int32(to_left + (values[row] > cut))
            for row in range(len(scores)):
                scores[row] += value[tree, np.uint32(node[row])]


@kernel
def add_linear(columns: np.ndarray, slopes: np.ndarray, out: np.ndarray) -> None:
    """Add ``slopes @ columns``. Unlike BLAS, it gives a row the same sum wherever it stands."""
    for feature in range(len(slopes)):
        values = columns[feature]
        slope = slopes[feature]
        for row in range(len(out)):
            out[row] += slope * values[row]
