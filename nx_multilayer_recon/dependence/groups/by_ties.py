"""Clustering layers by the ties that they share, whatever their sizes."""

import math
from collections.abc import Callable

import numpy as np

from ..._data.tensor import Tensor
from ..ties.overlap_test import OverlapTest
from .dendrograms import (
    Clustering,
    Dendrogram,
    Resampled,
    linkage,
    silhouettes,
    without_layer_terms,
)
from .stability import TieProducts

_LEVEL = 0.025  # the chance that any two unrelated layers pass for related
_NEGLIGIBLE = 0.1  # a standard deviation of log overlaps that makes no groups, however certain


def by_ties(
    tensor: Tensor, only_related: bool, n_jobs: int | None, progress: bool | None
) -> Clustering | None:
    """Cluster by shared ties. With `only_related`, overlaps that chance explains join nothing."""
    tensor = tensor.unweighted().without_isolated()
    if only_related:
        related_set = _related_sets(tensor, n_jobs, progress)
    else:  # all layers with edges are one set
        related_set = np.where(tensor.layer_sizes() > 0, tensor.n_layers, range(tensor.n_layers))
    is_clustered = np.bincount(related_set)[related_set] > 1
    if not is_clustered.any():
        return None
    tensor = tensor.jointly_observed()
    count_shared = _shared_counter(tensor)
    clustered = np.ix_(is_clustered, is_clustered)
    of_all = count_shared(np.ones(tensor.n_nodes, bool))
    shared = of_all[clustered]
    is_directed = np.array(tensor.layer_is_directed)[is_clustered]
    lump = np.where(is_directed[:, None] | is_directed, 1, 2)  # ordered pairs in one tie
    is_related = related_set[:, None] == related_set
    is_pair = ~np.eye(len(shared), dtype=bool)

    # A free term for each layer fits three layers perfectly, and also one group beside an
    # outsider. So unless it leaves more than noise, the layers' sizes stand in for those terms.
    variances = lump / (shared + lump) + _NEGLIGIBLE**2  # of the log of a Poisson count
    has_terms = _exceeds_noise(_closeness(shared, lump, True), variances, len(shared))
    closeness = _closeness(shared, lump, has_terms)
    deviations = closeness - np.average(closeness, weights=is_pair / variances)
    is_uniform = not (has_terms or _exceeds_noise(deviations, variances, 1))
    distances = _distances(closeness, is_related[clustered])

    # Sort the layers by their counts, so that their given order decides no tied merge.
    order = np.lexsort((*np.sort(shared, axis=1).T, shared.diagonal()))
    in_order = np.ix_(order, order)
    tree = linkage(distances[in_order], "average")

    # A silhouette needs a zero, which a residual lacks. It is the typical layer's best match.
    best_match = np.where(is_pair, distances, np.inf).min(axis=1)
    from_zero = np.maximum(distances - np.median(best_match), 0)
    quality = silhouettes(from_zero[in_order], tree)
    is_uniform = is_uniform and bool(is_related[clustered].all())
    dendrogram = Dendrogram(tree, quality, is_uniform).with_leaves(order)

    # The test of `_related_sets` would lack power on a sample. There a layer stays in its set
    # while it keeps half of its lead over the outsiders.
    least_lead = np.maximum(_lead(of_all, is_related) / 2, 0)

    def on_nodes(is_kept: np.ndarray) -> Resampled:
        counts = count_shared(is_kept)
        lengths = _distances(_closeness(counts[clustered], lump, has_terms), is_related[clustered])
        is_stray = _lead(counts, is_related) <= least_lead
        return Resampled(lengths, "average", is_stray[is_clustered])

    n_groups = dendrogram.best_n_groups
    return Clustering(is_clustered, distances, dendrogram, n_groups, tensor, on_nodes)


def _related_sets(tensor: Tensor, n_jobs: int | None, progress: bool | None) -> np.ndarray:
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


def _shared_counter(tensor: Tensor) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that counts the ordered pairs, among some nodes, that two layers link."""
    ends = tensor.source, tensor.target
    either_way = TieProducts(tensor, tensor.unordered_pair_keys(*ends), tensor.counts)
    if not tensor.directed:
        return lambda is_kept: 2 * either_way.among(is_kept)
    same_way = TieProducts(tensor, tensor.pair_keys(*ends), tensor.counts)

    def count(is_kept: np.ndarray) -> np.ndarray:
        # Two questions may ask for one tie from its two ends, so the better direction counts.
        forwards = same_way.among(is_kept)
        return np.maximum(forwards, either_way.among(is_kept) - forwards)

    return count


def _closeness(shared: np.ndarray, lump: np.ndarray, has_terms: bool) -> np.ndarray:
    """Return the log overlaps less a term for each layer, which is all that thinning it changes.

    The terms are fitted, or else are the logs of the sizes on the diagonal of `shared`.
    """
    log_shared = np.log(shared + lump)
    if has_terms:
        return without_layer_terms(log_shared)
    log_sizes = np.log(np.maximum(shared.diagonal(), 1))
    return log_shared - log_sizes[:, None] - log_sizes


def _distances(closeness: np.ndarray, is_related: np.ndarray) -> np.ndarray:
    """Measure from the closest pair. Unrelated sets lie farther apart than any related layers."""
    is_pair = ~np.eye(len(closeness), dtype=bool)
    closeness = np.where(is_related, closeness, closeness[is_pair].min() - _NEGLIGIBLE)
    return (closeness[is_pair].max() - closeness) * is_pair


def _lead(shared: np.ndarray, is_related: np.ndarray) -> np.ndarray:
    """Return each layer's best cosine with a related layer, less that with an unrelated one."""
    lengths = np.sqrt(np.maximum(shared.diagonal(), 1))
    cosines = shared / np.outer(lengths, lengths)
    np.fill_diagonal(cosines, 0)
    is_outsider = ~is_related & (shared.diagonal() > 0)
    return (cosines * is_related).max(axis=1) - np.where(is_outsider, cosines, -1).max(axis=1)


def _exceeds_noise(residuals: np.ndarray, variances: np.ndarray, n_parameters: int) -> bool:
    """Apply a chi-square test to the upper triangle."""
    from scipy.special import chdtrc

    pairs = ~np.tri(len(residuals), dtype=bool)
    df = math.comb(len(residuals), 2) - n_parameters
    return df > 0 and chdtrc(df, (residuals**2 / variances)[pairs].sum()) <= _LEVEL
