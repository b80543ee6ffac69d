"""Clustering layers by a measure of `layer_similarity`."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..._data.tensor import Tensor
from ..._utils.arrays import divided, gram
from ..._utils.parallel import single_threaded_blas
from ...similarity import LayerSimilarity, layer_similarity
from ...similarity.measures import _correlations, _observed_by_all
from ...similarity.overlap import row_cosines
from ...similarity.von_neumann import entropy, laplacians
from .dendrograms import Clustering, Dendrogram, Resampled, filled, has_distance, linkage
from .stability import TieProducts, ties_among


def by_similarity(tensor: Tensor, method: str, seed: int, n_jobs: int | None) -> Clustering | None:
    """Cluster by 1 less the similarity."""
    similarity = layer_similarity(tensor, method=method, seed=seed, n_jobs=n_jobs)
    distances = _distances(similarity.matrix)
    tensor = tensor.jointly_observed()
    is_empty = tensor.layer_sizes() == 0
    distances[is_empty] = distances[:, is_empty] = np.nan
    is_clustered = has_distance(distances)
    if not is_clustered.any():
        return None
    distances = filled(distances, is_clustered)
    measure = _measure_on_nodes(similarity, tensor)

    def on_nodes(is_kept: np.ndarray) -> Resampled:
        return Resampled(np.sqrt(filled(_distances(measure(is_kept)), is_clustered)), "ward")

    if method == "von_neumann":
        tree = linkage(distances, "ward")
        with single_threaded_blas():
            quality = _distinguishability(tensor.select(np.flatnonzero(is_clustered)), tree)
        dendrogram = Dendrogram(tree, quality)
        n_groups = int(quality.round(12).argmax()) + 1
    else:
        dendrogram = Dendrogram.by_ward(distances, np.zeros(distances.shape))
        n_groups = dendrogram.best_n_groups
    # Half of the nodes have a quarter of the ties. A measure of nodes is given no more to go by.
    share = 0.5 if method in ("jaccard", "cosine", "coverage") else 0.25
    return Clustering(is_clustered, distances, dendrogram, n_groups, tensor, on_nodes, share)


def _distances(similarity: np.ndarray) -> np.ndarray:
    return np.maximum(1 - (similarity + similarity.T) / 2, 0)


def _measure_on_nodes(
    similarity: LayerSimilarity, tensor: Tensor
) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that gives the similarities on some nodes. Centralities are kept."""
    data = similarity._data
    if similarity.method == "von_neumann":
        # Eigenvalues for each sample would cost many times the answer, so a proxy stands in.
        proxy = _laplacian_distances(tensor)
        return lambda is_kept: 1 - proxy(is_kept)
    if isinstance(data, Tensor):
        return lambda is_kept: similarity._measure(ties_among(data, is_kept))
    if similarity.method == "degree":
        exposure = _observed_by_all(tensor).sum(axis=0)
        return lambda is_kept: _correlations(data, exposure * is_kept)

    def simhash(is_kept: np.ndarray) -> np.ndarray:
        """Return the value that fingerprints estimate."""
        cosines = row_cosines(data[:, :, is_kept].reshape(len(data), -1))
        return 1 - np.arccos(cosines) / np.pi

    return simhash


def _laplacian_distances(tensor: Tensor) -> Callable[[np.ndarray], np.ndarray]:
    """Return squared distances between the Laplacians, which thinning a layer does not change.

    To the second order, the Jensen-Shannon divergence is a chi-square distance, in which a busy
    node counts for less. Each edge's product with itself is left out of a layer's length. Those
    products grow as a layer gets thinner, and put thin samples of a graph far from all others.
    """
    tensor = tensor.undirected()
    L, N = tensor.n_layers, tensor.n_nodes
    weights = tensor.counts / np.bincount(tensor.layer, tensor.counts)[tensor.layer]
    ends = np.append(tensor.source, tensor.target)
    busy = np.bincount(ends, minlength=N)
    at_ends = np.tile(weights, 2) / np.sqrt(busy[ends])
    degrees, own = (
        sparse.csr_array((values, (ends, np.tile(tensor.layer, 2))), shape=(N, L))
        for values in (at_ends, at_ends**2)
    )
    off_diagonal = weights / np.sqrt((busy[tensor.source] + busy[tensor.target]) / 2)
    by_tie = TieProducts(tensor, tensor.pair_keys(tensor.source, tensor.target), off_diagonal)
    is_pair = ~np.eye(L, dtype=bool)

    def distances(is_kept: np.ndarray) -> np.ndarray:
        products = gram(degrees[np.flatnonzero(is_kept)].T)
        lengths = products.diagonal() - is_kept @ own
        # Half of the nodes hold about a quarter of the ties, and each is there both ways.
        products += 2 * by_tie.among(is_kept) / is_kept.mean()
        found = lengths[:, None] + lengths - 2 * products
        return (found - found[is_pair].min()) * is_pair  # from the closest two, which lie below 0

    return distances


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
