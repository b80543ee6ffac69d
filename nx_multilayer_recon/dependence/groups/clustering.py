"""The methods of `group_layers`. Each clusters the layers that it can place, and names a cut."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..._data.tensor import Tensor
from ..._utils.arrays import divided
from ..._utils.parallel import single_threaded_blas
from ...similarity import layer_similarity
from ...similarity.overlap import shared_edge_counts
from ...similarity.von_neumann import entropy, laplacians
from .dendrograms import Dendrogram, linkage, reproducible_quality
from .distances import pattern_distances
from .tie_distances import related_sets, tie_dendrogram

_N_REPLICATES = 16
_MOST_REDRAWS = 128


@dataclass(frozen=True)
class Clustering:
    """All but the first field are about the clustered layers only."""

    is_clustered: np.ndarray
    distances: np.ndarray
    dendrogram: Dendrogram
    n_groups: int
    replicates: Iterable[Dendrogram] = ()  # from resampled data, and perhaps drawn on demand

    @classmethod
    def of_none(cls, n_layers: int) -> "Clustering":
        nothing = Dendrogram(np.zeros((0, 4)), np.zeros(0))
        return cls(np.zeros(n_layers, bool), np.zeros((0, 0)), nothing, 0)


def by_ties(
    tensor: Tensor, only_related: bool, n_jobs: int | None, progress: bool | None
) -> Clustering:
    """Cluster by shared ties. With `only_related`, overlaps that chance explains join nothing."""
    tensor = tensor.unweighted().without_isolated()
    if only_related:
        related_set = related_sets(tensor, n_jobs, progress)
    else:  # all layers with edges are one set
        related_set = np.where(tensor.layer_sizes() > 0, tensor.n_layers, range(tensor.n_layers))
    is_clustered = np.bincount(related_set)[related_set] > 1
    if not is_clustered.any():
        return Clustering.of_none(tensor.n_layers)
    related_set = related_set[is_clustered]
    tensor = tensor.jointly_observed().select(np.flatnonzero(is_clustered))
    # Two questions may ask for one tie from its two ends, so the better direction counts.
    shared = shared_edge_counts(tensor).max(axis=0)
    is_directed = np.array(tensor.layer_is_directed)
    lump = np.where(is_directed[:, None] | is_directed, 1, 2)  # ordered pairs in one tie

    # Sort the layers by their counts, so that their given order decides no draw and no tied merge.
    order = np.lexsort((*np.sort(shared, axis=1).T, shared.diagonal()))
    shared = shared[np.ix_(order, order)]
    lump = lump[np.ix_(order, order)]
    related_set = related_set[order]
    distances, dendrogram = tie_dendrogram(shared, lump, related_set)

    def replicates() -> Iterator[Dendrogram]:
        """A parametric bootstrap. Its generator is fixed, since it decides no group."""
        rng = np.random.default_rng(0)
        for _ in range(_MOST_REDRAWS):
            redrawn = np.triu(lump * rng.poisson(shared / lump), 1)
            redrawn = redrawn + redrawn.T + np.diag(shared.diagonal())
            yield tie_dendrogram(redrawn, lump, related_set)[1].with_leaves(order)

    rank = np.argsort(order)
    distances = distances[np.ix_(rank, rank)]
    dendrogram = dendrogram.with_leaves(order)
    return Clustering(is_clustered, distances, dendrogram, dendrogram.best_n_groups, replicates())


def by_patterns(
    tensor: Tensor, K: int | None, seed: int, n_jobs: int | None, progress: bool | None
) -> Clustering:
    """Cluster by how the layers link NNTuck's communities, which many random splits estimate."""
    (distances, errors), *resampled = pattern_distances(
        tensor, K, _N_REPLICATES, seed, n_jobs, progress
    )
    is_clustered, among = _defined(distances)
    if not is_clustered.any():
        return Clustering.of_none(tensor.n_layers)
    dendrogram = Dendrogram.by_ward(among(distances), among(errors))
    replicates = tuple(Dendrogram.by_ward(among(d), among(e)) for d, e in resampled)
    steady = replace(dendrogram, quality=reproducible_quality(dendrogram, replicates))
    return Clustering(is_clustered, among(distances), steady, steady.best_n_groups, replicates)


def by_similarity(tensor: Tensor, method: str, seed: int, n_jobs: int | None) -> Clustering:
    """Cluster by 1 less a measure of `layer_similarity`."""
    similarity = layer_similarity(tensor, method=method, seed=seed, n_jobs=n_jobs).matrix
    distances = np.maximum(1 - (similarity + similarity.T) / 2, 0)
    tensor = tensor.jointly_observed()
    is_empty = tensor.layer_sizes() == 0
    distances[is_empty] = distances[:, is_empty] = np.nan
    is_clustered, among = _defined(distances)
    if not is_clustered.any():
        return Clustering.of_none(tensor.n_layers)
    distances = among(distances)
    if method != "von_neumann":
        dendrogram = Dendrogram.by_ward(distances, np.zeros(distances.shape))
        return Clustering(is_clustered, distances, dendrogram, dendrogram.best_n_groups)
    tree = linkage(distances, "ward")
    with single_threaded_blas():
        quality = _distinguishability(tensor.select(np.flatnonzero(is_clustered)), tree)
    n_groups = int(quality.round(12).argmax()) + 1
    return Clustering(is_clustered, distances, Dendrogram(tree, quality), n_groups)


def _defined(distances: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Mark the layers that have a distance to another, and return a function that selects them."""
    is_defined = (np.isfinite(distances) & ~np.eye(len(distances), dtype=bool)).any(axis=1)

    def among(values: np.ndarray) -> np.ndarray:
        values = values[np.ix_(is_defined, is_defined)]
        values = np.nan_to_num(values, nan=np.nanmax(values, initial=0))
        np.fill_diagonal(values, 0)
        return values

    return is_defined, among


def _distinguishability(tensor: Tensor, tree: np.ndarray) -> np.ndarray:
    """Return q for each cut: 1 - the mean entropy of the merged layers / that of the sum of all."""
    merged = dict(enumerate(laplacians(tensor)))
    entropies = {number: entropy(laplacian) for number, laplacian in merged.items()}
    means = [np.mean(list(entropies.values()))]
    for number, (a, b) in enumerate(tree[:, :2].astype(int), len(merged)):
        merged[number] = merged.pop(a) + merged.pop(b)
        del entropies[a], entropies[b]
        entropies[number] = entropy(merged[number])
        means.append(np.mean(list(entropies.values())))
    return 1 - divided(np.array(means[::-1]), np.array(means[-1]), 1.0)
