"""Clustering layers by how far apart their patterns are, less what sampling alone would give.

A layer's profile is the mean of its edges' spread over the pairs of communities, and over the
nodes. Products of profiles leave out each pair's product with itself, and the communities come
from other pairs. Without both, thin layers would look far from everything.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._data.folds import Folds
from ..._data.tensor import Tensor
from ..._engine import Factors, rough_fits
from ..._utils.arrays import divided, numbered
from ..._utils.parallel import Workers
from ..._utils.seeds import child_seeds
from ...similarity.overlap import products_by_pair
from ..scaling import bounded_weights
from .dendrograms import (
    Clustering,
    Dendrogram,
    Resampled,
    filled,
    has_distance,
    reproducible_quality,
)
from .stability import ties_among


@dataclass(frozen=True)
class Profiling:
    n_communities: int = 12
    least_splits: int = 4
    most_splits: int = 64
    most_entries: int = 200_000  # over all splits, which bounds the time
    n_folds: int = 2
    nodes_per_community: int = 6  # with fewer, the profiles are mostly noise
    most_edges: int = 5000  # of a layer in a fold
    n_replicates: int = 16  # of the splits, by the bootstrap


PROFILING = Profiling()
_MOST_KEPT = 1 << 24  # numbers


class _Products(NamedTuple):
    values: np.ndarray  # (L, L)
    variances: np.ndarray  # of the diagonal, from sampling
    is_defined: np.ndarray


class _Fold(NamedTuple):
    edges: Tensor
    factors: Factors  # fitted without those edges


def by_patterns(
    tensor: Tensor, K: int | None, seed: int, n_jobs: int | None, progress: bool | None
) -> Clustering | None:
    """Cluster by how the layers link NNTuck's communities, which many random splits estimate."""
    tensor = bounded_weights(tensor.without_isolated())
    if not len(tensor.counts):
        return None
    K = K or min(PROFILING.n_communities, max(2, tensor.n_nodes // PROFILING.nodes_per_community))
    affordable = PROFILING.most_entries // len(tensor.counts)
    n_splits = min(max(affordable, PROFILING.least_splits), PROFILING.most_splits)
    tasks = list(product(child_seeds(seed, n_splits), range(PROFILING.n_folds)))
    workers = Workers((tensor, min(K, tensor.n_nodes)), n_jobs, progress)
    folds, by_fold = zip(*workers.map(_profiled_fold, tasks, "folds"), strict=True)
    tensor = tensor.jointly_observed()
    by_node = _by_node(tensor)
    distances, errors = _cosine_distances(by_fold, by_node)
    is_clustered = has_distance(distances)
    if not is_clustered.any():
        return None
    distances = filled(distances, is_clustered)
    dendrogram = Dendrogram.by_ward(distances, filled(errors, is_clustered))

    # Choose the cut on bootstrap replicates of the splits, so that the seed matters less.
    folds_of_split = np.arange(len(tasks)).reshape(n_splits, -1)
    rng = np.random.default_rng(seed)
    replicates = []
    for splits in rng.integers(n_splits, size=(PROFILING.n_replicates, n_splits)):
        found = _cosine_distances([by_fold[fold] for fold in folds_of_split[splits].flat], by_node)
        replicates.append(Dendrogram.by_ward(*(filled(values, is_clustered) for values in found)))
    dendrogram = replace(dendrogram, quality=reproducible_quality(dendrogram, replicates))

    splits_in_turn = cycle(folds_of_split)

    def on_nodes(is_kept: np.ndarray) -> Resampled:
        """Profile the edges among the nodes, with the communities of the next split."""
        own = [folds[fold] for fold in next(splits_in_turn)]
        products = [_by_community(ties_among(edges, is_kept), factors) for edges, factors in own]
        found, _ = _cosine_distances(products, _by_node(ties_among(tensor, is_kept)))
        return Resampled(np.sqrt(filled(found, is_clustered)), "ward")

    n_groups = dendrogram.best_n_groups
    return Clustering(is_clustered, distances, dendrogram, n_groups, tensor, on_nodes)


def _cosine_distances(
    by_fold: Sequence[_Products], by_node: _Products
) -> tuple[np.ndarray, np.ndarray]:
    """Return 1 less the cosines between the layers' profiles, and their standard errors."""
    products, variances, n_defined = (np.sum(parts, axis=0) for parts in zip(*by_fold, strict=True))
    products = divided(products, n_defined)
    variances = divided(variances, n_defined.diagonal()) / PROFILING.n_folds**2
    products = (products + by_node.values) / 2
    noise = np.sqrt(variances + by_node.variances) / 2
    # No profile is shorter than the mean of all, though a thin layer's estimate may be.
    shortest = products.sum() / max(np.count_nonzero(n_defined), 1)
    lengths = np.sqrt(np.maximum(products.diagonal(), max(shortest, 1e-9)))
    scale = np.outer(lengths, lengths)
    distances = np.where(n_defined > 0, 1 - np.minimum(products / scale, 1), np.nan)
    np.fill_diagonal(distances, 0)
    return distances, (noise[:, None] + noise) / (2 * scale) * (n_defined > 0)


def _by_node(tensor: Tensor) -> _Products:
    """The same for the layers' shares of edges at each sender and receiver. It needs no fit."""
    N = tensor.n_nodes
    ends = np.array([tensor.source, tensor.target + N * tensor.directed])
    where = np.tile(tensor.layer, 2), ends.ravel()
    shape = tensor.n_layers, 2 * N
    at_each_end = np.tile(_edge_shares(tensor) / 2, 2)
    profiles = sparse.csr_array((at_each_end, where), shape=shape)
    squares = sparse.csr_array((at_each_end**2, where), shape=shape)

    # The chi-square metric of correspondence analysis: a busy node counts for less.
    scale = divided(profiles.sum(), profiles.sum(axis=0))
    products = (profiles * scale @ profiles.T).toarray()
    own = squares * scale
    squared_lengths = scale[ends].sum(axis=0) / 4
    return _unbiased(tensor, products, squared_lengths, variances=2 * (own * own).sum(axis=1))


def _edge_shares(tensor: Tensor) -> np.ndarray:
    return tensor.counts / np.bincount(tensor.layer, tensor.counts)[tensor.layer]


def _unbiased(
    tensor: Tensor, products: np.ndarray, squared_lengths: np.ndarray, variances: np.ndarray
) -> _Products:
    """Remove what each pair adds by meeting itself, in one layer or in two."""
    weights = _edge_shares(tensor)
    own = products_by_pair(replace(tensor, counts=weights * np.sqrt(squared_lengths)))
    overlap = products_by_pair(replace(tensor, counts=weights))
    is_used = tensor.layer_sizes() > 1
    is_defined = np.outer(is_used, is_used)
    return _Products(divided(products - own, 1 - overlap) * is_defined, variances, is_defined)


def _profiled_fold(shared: tuple[Tensor, int], task: tuple[int, int]) -> tuple[_Fold, _Products]:
    tensor, K = shared
    seed, fold = task

    # Fit the communities without the fold.
    rng = np.random.default_rng(seed)
    folds = Folds.of_pairs(tensor, PROFILING.n_folds, rng)
    (fit,) = rough_fits(folds.hiding(tensor, fold), [K], seed)
    factors = fit.factors.normalised().smoothed()

    # Take the fold's edges, or a sample of them from a large layer.
    held = replace(folds.showing(tensor, fold), masks=tensor.masks).jointly_observed()
    sizes = held.layer_sizes()
    held = held.keep(rng.random(len(held.counts)) * sizes[held.layer] < PROFILING.most_edges)
    return _Fold(held, factors), _by_community(held, factors)


def _by_community(held: Tensor, factors: Factors) -> _Products:
    """Return the products of the layers' profiles over pairs of communities."""
    L = held.n_layers
    K = factors.U.shape[1]
    weights = _edge_shares(held)
    parts = [held.entries_of(layer) for layer in range(L)]
    keys, pair = numbered(held.pair_keys(held.source, held.target))
    source, target = np.divmod(keys, held.n_nodes)

    def spread(pairs: Any) -> np.ndarray:
        found = factors.community_pairs(source[pairs], target[pairs], held.directed)
        return np.ascontiguousarray(found, np.float32)

    # Many layers mostly link the same pairs, which are then worked out once.
    rows_of = spread(slice(None)).__getitem__ if len(keys) * K * K <= _MOST_KEPT else spread
    edge_shares = weights.astype(np.float32)
    profiles = np.array([edge_shares[part] @ rows_of(pair[part]) for part in parts], float)
    scale = np.sqrt(divided(profiles.sum(), profiles.sum(axis=0)))  # the chi-square metric
    profiles *= scale

    # The sampling variance of a U-statistic is twice the squared norm of the edges' covariance.
    squared_lengths = np.zeros(len(weights))
    variances = np.zeros(L)
    for layer, part in enumerate(parts):
        rows = rows_of(pair[part]) * scale.astype(np.float32)
        squared_lengths[part] = np.einsum("ec,ec->e", rows, rows)
        rows -= profiles[layer].astype(np.float32)
        rows *= edge_shares[part, None]
        products = rows @ rows.T if len(rows) < len(scale) else rows.T @ rows
        variances[layer] = 2 * np.vdot(products, products)
    return _unbiased(held, profiles @ profiles.T, squared_lengths, variances)
