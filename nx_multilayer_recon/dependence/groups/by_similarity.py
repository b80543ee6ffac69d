"""Clustering layers by a measure of `layer_similarity`."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..._data.tensor import Tensor
from ..._utils.arrays import divided, gram, numbered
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
        found = filled(_distances(measure(is_kept)), is_clustered)
        return Resampled(found if method == "von_neumann" else np.sqrt(found), "ward")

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
        # Eigenvalues for each sample would cost many times the answer, so a proxy rescales it.
        proxy = _hellinger_distances(tensor)
        scale = divided(1 - similarity.matrix, proxy(np.ones(tensor.n_nodes, bool)))
        return lambda is_kept: 1 - scale * proxy(is_kept)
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


def _hellinger_distances(tensor: Tensor) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that gives, on some nodes, the distances between the Laplacians' roots.

    They are about in proportion to the Jensen-Shannon distances. To first order, the root of
    D - A has the roots of the degrees on its diagonal, and ``-A_ij / (d_i^0.5 + d_j^0.5)`` off it.
    """
    tensor = tensor.undirected()
    L, N = tensor.n_layers, tensor.n_nodes
    weights = tensor.counts / np.bincount(tensor.layer, tensor.counts)[tensor.layer]
    u, v = (tensor.layer.astype(np.int64) * N + end for end in (tensor.source, tensor.target))
    places, place = numbered(np.append(u, v))
    roots = np.sqrt(np.bincount(place, np.tile(weights, 2)))
    diagonals = sparse.csr_array((roots, np.divmod(places, N)[::-1]), shape=(N, L))
    off_diagonal = divided(weights, roots[place].reshape(2, -1).sum(axis=0))
    by_tie = TieProducts(tensor, tensor.pair_keys(tensor.source, tensor.target), off_diagonal)

    def distances(is_kept: np.ndarray) -> np.ndarray:
        # Half of the nodes hold about a quarter of the ties, and each is there both ways.
        of_ties = 2 * by_tie.among(is_kept) / is_kept.mean()
        products = gram(diagonals[np.flatnonzero(is_kept)].T) + of_ties
        lengths = np.sqrt(products.diagonal())
        return np.sqrt(np.maximum(1 - divided(products, np.outer(lengths, lengths)), 0))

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
