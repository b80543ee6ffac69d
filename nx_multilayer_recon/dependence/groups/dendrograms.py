"""From the distances between layers to a dendrogram, and its best cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._data.tensor import Tensor
from ..._utils.arrays import divided, numbered
from ..._utils.ranking import adjusted_rand_index

_LEAST_SILHOUETTE = 0.25  # below it, Kaufman and Rousseeuw see no structure
_TOLERANCE = 0.25  # about how far the random splits move a silhouette
_N_ERRORS = 3.0  # branches that are fewer standard errors apart are the same


@dataclass(frozen=True)
class Dendrogram:
    """A hierarchy over some layers, with the mean silhouette of its cuts into 1, 2, ... groups."""

    tree: np.ndarray  # as `scipy.cluster.hierarchy.linkage` gives it
    quality: np.ndarray
    is_uniform: bool = False  # no two layers differ by more than noise
    tolerance: float = 0.0  # cuts whose qualities differ by less than this share count as tied

    @classmethod
    def by_ward(cls, distances: np.ndarray, errors: np.ndarray) -> "Dendrogram":
        """Cluster distances of the form 1 - cosine, which have these standard errors."""
        # Ward's method needs lengths, and 1 less a cosine is the square of one.
        tree = linkage(np.sqrt(distances), "ward")
        clear = _beyond_noise(distances, errors, tree)
        return cls(
            tree, silhouettes(clear, tree), not clear.any(), _TOLERANCE if errors.any() else 0
        )

    def with_leaves(self, leaves: np.ndarray) -> "Dendrogram":
        """Return the same hierarchy, in which leaf k has the number ``leaves[k]``."""
        number = np.append(leaves, len(leaves) + np.arange(len(self.tree)))
        tree = self.tree.copy()
        tree[:, :2] = np.sort(number[tree[:, :2].astype(int)], axis=1)
        return replace(self, tree=tree)

    def cut(self, n_groups: int) -> np.ndarray:
        return cut(self.tree, n_groups)

    @property
    def best_n_groups(self) -> int:
        """That of the best cut. If none shows structure, each layer is alone."""
        quality = self.quality
        if self.is_uniform:
            return 1
        if quality.max() < _LEAST_SILHOUETTE:
            return len(quality)
        # Of the peaks that are tied for the best, the finest wins, since it claims the least.
        is_peak = (np.diff(quality, prepend=-np.inf) > 0) & (np.diff(quality, append=-np.inf) <= 0)
        is_tied = quality >= (1 - self.tolerance) * quality.max()
        return int(np.flatnonzero(is_peak & is_tied)[-1]) + 1


class Resampled(NamedTuple):
    """What a method makes of its clustered layers on some of the nodes."""

    lengths: np.ndarray  # between the layers
    linkage_method: str
    is_stray: np.ndarray | bool = False  # such a layer stands alone


@dataclass(frozen=True)
class Clustering:
    """What a method of `group_layers` makes of the layers that it can place."""

    is_clustered: np.ndarray
    distances: np.ndarray  # like all that follows, between the clustered layers
    dendrogram: Dendrogram
    n_groups: int
    tensor: Tensor  # with all layers, on the nodes that the argument of `on_nodes` marks
    on_nodes: Callable[[np.ndarray], Resampled]
    share: float = 0.5  # of the nodes in a sample, which then has about a quarter of the ties


def has_distance(distances: np.ndarray) -> np.ndarray:
    """Mark the layers that have a distance to another."""
    return (np.isfinite(distances) & ~np.eye(len(distances), dtype=bool)).any(axis=1)


def filled(values: np.ndarray, is_clustered: np.ndarray) -> np.ndarray:
    """Select the clustered layers' rows and columns, with the largest value for each NaN."""
    values = values[is_clustered][:, is_clustered]
    values = np.where(np.isnan(values), np.fmax.reduce(values, axis=None, initial=0), values)
    np.fill_diagonal(values, 0)
    return values


def without_layer_terms(values: np.ndarray) -> np.ndarray:
    """Return the residuals of the least-squares fit ``values[a, b] = r[a] + r[b]``, for a != b."""
    L = len(values)
    if L <= 3:  # the fit is perfect
        return np.zeros((L, L))
    totals = values.sum(axis=1) - values.diagonal()
    r = (totals - totals.sum() / (2 * (L - 1))) / (L - 2)
    residuals = values - r[:, None] - r
    np.fill_diagonal(residuals, 0)
    return residuals


def reproducible_quality(found: Dendrogram, replicates: Sequence[Dendrogram]) -> np.ndarray:
    """Average each cut's silhouette over bootstrap replicates, and discount it by their discord.

    One changed merge can reorder all later ones, so the best cut of a single tree hangs on chance.
    """
    quality = np.mean([replicate.quality for replicate in replicates], axis=0)
    for n_groups in (np.flatnonzero(quality >= _LEAST_SILHOUETTE) + 1).tolist():
        others = [replicate.cut(n_groups) for replicate in replicates]
        quality[n_groups - 1] *= agreement(found.cut(n_groups), others)
    return quality


def agreement(groups: np.ndarray, others: Sequence[np.ndarray]) -> float:
    return float(np.mean([adjusted_rand_index(groups, other) for other in others]))


def linkage(distances: np.ndarray, method: str) -> np.ndarray:
    from scipy.cluster import hierarchy

    if len(distances) < 2:
        return np.zeros((0, 4))
    return hierarchy.linkage(distances[~np.tri(len(distances), dtype=bool)], method)


def cut(tree: np.ndarray, n_groups: int) -> np.ndarray:
    """Number each leaf's group. Unlike SciPy's `fcluster`, it gives `n_groups` despite ties."""
    L = len(tree) + 1
    merges = tree[: L - n_groups, :2].astype(int).tolist()
    top = list(range(L + len(merges)))
    for number, (a, b) in reversed(list(enumerate(merges, L))):
        top[a] = top[b] = top[number]
    return numbered(np.array(top[:L]))[1]


def with_loners(tree: np.ndarray, is_clustered: np.ndarray) -> np.ndarray:
    """Extend the dendrogram of some layers to all. The others join last, one by one."""
    L = len(is_clustered)
    n = max(int(is_clustered.sum()), 1)
    clustered_first = np.argsort(~is_clustered, kind="stable")
    number = np.append(clustered_first[:n], L + np.arange(n - 1))
    merges = [[*sorted(number[merge[:2].astype(int)]), *merge[2:]] for merge in tree]
    far = 2 * tree[:, 2].max(initial=0) or 1
    top = number[-1]
    for size, loner in enumerate(clustered_first[n:], n + 1):
        merges.append([*sorted([loner, top]), far, size])
        top = L + len(merges) - 1
    return np.array(merges, float).reshape(-1, 4)


def _beyond_noise(distances: np.ndarray, errors: np.ndarray, tree: np.ndarray) -> np.ndarray:
    """Return the distances with 0 inside each branch that noise alone could have spread."""
    clear = distances.copy()
    same = {leaf: [leaf] for leaf in range(len(distances))}
    for number, (a, b) in enumerate(tree[:, :2].astype(int), len(distances)):
        if a in same and b in same:
            between = np.ix_(same[a], same[b])
            error = errors[between].mean() * (len(same[a]) ** -0.5 + len(same[b]) ** -0.5) / 2
            if distances[between].mean() <= _N_ERRORS * error + 1e-9:
                clear[between] = clear.T[between] = 0
                same[number] = same[a] + same[b]
    return clear


def silhouettes(distances: np.ndarray, tree: np.ndarray) -> np.ndarray:
    """Return the mean silhouette of the cuts into 1, 2, ... groups, updated merge by merge."""
    L = len(distances)
    layers = np.arange(L)
    group = layers.copy()  # a group is named after one of its layers
    group_of_branch = layers.tolist()
    sizes = np.ones(L)
    sums = distances.copy()  # from each layer to the members of each group
    between = np.where(np.eye(L), np.inf, distances)  # the mean distance to each other group
    nearest = between.argmin(axis=1)
    quality = np.zeros(L)
    for n_groups, (a, b) in zip(range(L - 1, 1, -1), tree[:-1, :2].astype(int), strict=True):
        kept = group_of_branch[a]
        gone = group_of_branch[b]
        group_of_branch.append(kept)
        group[group == gone] = kept
        sums[:, kept] += sums[:, gone]
        sizes[kept] += sizes[gone]
        between[:, kept] = np.where(group == kept, np.inf, sums[:, kept] / sizes[kept])
        between[:, gone] = np.inf
        stale = (nearest == kept) | (nearest == gone)  # a mean of two is no nearer than both
        nearest[stale] = between[stale].argmin(axis=1)

        within = divided(sums[layers, group], sizes[group] - 1)
        outside = between[layers, nearest]
        widths = divided(outside - within, np.maximum(outside, within)) * (sizes[group] > 1)
        quality[n_groups - 1] = widths.mean()
    return quality
