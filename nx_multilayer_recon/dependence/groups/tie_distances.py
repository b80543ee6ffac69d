"""How close layers are by the ties that they share, whatever their sizes."""

import math

import numpy as np

from ..._data.tensor import Tensor
from ..ties.overlap_test import OverlapTest
from .dendrograms import Dendrogram, linkage, silhouettes

_LEVEL = 0.025  # the chance that any two unrelated layers pass for related
_NEGLIGIBLE = 0.1  # a standard deviation of log overlaps that makes no groups, however certain


def related_sets(tensor: Tensor, n_jobs: int | None, progress: bool | None) -> np.ndarray:
    """Number the connected sets of layers that share more ties than their degrees explain."""
    L = tensor.n_layers
    test = OverlapTest.of(tensor, np.zeros((2, tensor.n_nodes), int), n_jobs, progress)
    ways = (False, True) if tensor.directed else (False,)
    n_tests = len(ways) * math.comb(np.count_nonzero(tensor.layer_sizes()), 2)
    threshold = _LEVEL / max(n_tests, 1)  # Bonferroni's correction
    related_set = np.arange(L)
    # Large layers come first. They join most others, and joined layers need no further test.
    largest_first = np.argsort(-tensor.layer_sizes(), kind="stable")
    for turn, a in enumerate(largest_first.tolist()):
        later = largest_first[turn + 1 :]
        for reverse in ways:
            later = later[related_set[later] != related_set[a]]
            if len(later):
                related = later[test.overlap(a, later, reverse).pvalues <= threshold]
                related_set[np.isin(related_set, related_set[related])] = related_set[a]
    return related_set


def tie_dendrogram(
    shared: np.ndarray, lump: np.ndarray, related_set: np.ndarray
) -> tuple[np.ndarray, Dendrogram]:
    """Return the distances, and their dendrogram by average linkage.

    `shared` counts ordered pairs, with each layer's own on the diagonal. Those of two
    undirected layers come in lumps of two.
    """
    L = len(shared)
    is_pair = ~np.eye(L, dtype=bool)
    closeness, is_uniform = _closeness(shared, lump)
    is_related = related_set[:, None] == related_set
    if not is_related.all():  # unrelated sets lie farther apart than any two related layers
        closeness = np.where(is_related, closeness, closeness[is_pair].min() - _NEGLIGIBLE)
    distances = (closeness[is_pair].max() - closeness) * is_pair
    tree = linkage(distances, "average")

    # A silhouette needs a zero, which a residual lacks. It is the typical layer's best match.
    best_match = np.where(is_pair, closeness, -np.inf).max(axis=1)
    from_zero = np.maximum(np.median(best_match) - closeness, 0) * is_pair
    quality = silhouettes(from_zero, tree)
    return distances, Dendrogram(tree, quality, is_uniform and bool(is_related.all()))


def _closeness(shared: np.ndarray, lump: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the log overlaps less a term for each layer, and whether the rest is mere noise."""
    L = len(shared)
    is_pair = ~np.eye(L, dtype=bool)
    log_shared = np.log(shared + lump) * is_pair
    variances = lump / (shared + lump) + _NEGLIGIBLE**2  # of the log of a Poisson count

    if L > 3:
        # The least-squares fit of log(S_ab + 1) = r_a + r_b. Thinning a layer changes only its r.
        totals = log_shared.sum(axis=1)
        r = (totals - totals.sum() / (2 * (L - 1))) / (L - 2)
        residuals = log_shared - r[:, None] - r
        if _exceeds_noise(residuals, variances, n_parameters=L):
            return residuals, False

    # That fit is perfect for three layers, and for one group beside one outsider. So let r be
    # the log of a layer's size, with which all samples of one layer are equally close.
    log_sizes = np.log(np.maximum(shared.diagonal(), 1))
    residuals = log_shared - log_sizes[:, None] - log_sizes
    residuals -= np.average(residuals, weights=is_pair / variances)
    return residuals, not _exceeds_noise(residuals, variances, n_parameters=1)


def _exceeds_noise(residuals: np.ndarray, variances: np.ndarray, n_parameters: int) -> bool:
    """Apply a chi-square test to the upper triangle."""
    from scipy.special import chdtrc

    pairs = ~np.tri(len(residuals), dtype=bool)
    df = math.comb(len(residuals), 2) - n_parameters
    return df > 0 and chdtrc(df, (residuals**2 / variances)[pairs].sum()) <= _LEVEL
