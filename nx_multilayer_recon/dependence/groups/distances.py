"""How far apart the layers' patterns are, less what sampling alone would give.

A layer's profile is the mean of its edges' spread over the pairs of communities, and over the
nodes. Products of profiles leave out each pair's product with itself, and the communities come
from other pairs. Without both, thin layers would look far from everything.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._data.folds import Folds
from ..._data.tensor import Tensor
from ..._engine import rough_fits
from ..._utils.arrays import divided, numbered
from ..._utils.parallel import Workers
from ..._utils.seeds import child_seeds
from ...similarity.overlap import products_by_pair
from ..scaling import bounded_weights


@dataclass(frozen=True)
class Profiling:
    n_communities: int = 12
    least_splits: int = 4
    most_splits: int = 64
    most_entries: int = 200_000  # over all splits, which bounds the time
    n_folds: int = 2
    nodes_per_community: int = 6  # with fewer, the profiles are mostly noise
    most_edges: int = 5000  # of a layer in a fold


PROFILING = Profiling()
_MOST_KEPT = 1 << 24  # numbers


class _Products(NamedTuple):
    values: np.ndarray  # (L, L)
    variances: np.ndarray  # of the diagonal, from sampling
    is_defined: np.ndarray


def pattern_distances(
    tensor: Tensor,
    K: int | None,
    n_replicates: int,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return 1 less the cosines between the layers' profiles, and their standard errors.

    The first estimate uses all random splits. The others are bootstrap replicates of the splits.
    """
    tensor = bounded_weights(tensor.without_isolated())
    L = tensor.n_layers
    if not len(tensor.counts):
        return [(np.full((L, L), np.nan), np.zeros((L, L)))]
    K = K or min(PROFILING.n_communities, max(2, tensor.n_nodes // PROFILING.nodes_per_community))
    affordable = PROFILING.most_entries // len(tensor.counts)
    n_splits = min(max(affordable, PROFILING.least_splits), PROFILING.most_splits)
    tasks = list(product(child_seeds(seed, n_splits), range(PROFILING.n_folds)))
    workers = Workers((tensor, min(K, tensor.n_nodes)), n_jobs, progress)
    by_fold = list(workers.map(_by_community, tasks, "folds"))
    by_node = _by_node(tensor.jointly_observed())

    folds_of_split = np.arange(len(tasks)).reshape(n_splits, -1)
    resampled = np.random.default_rng(seed).integers(n_splits, size=(n_replicates, n_splits))
    return [
        _cosine_distances([by_fold[fold] for fold in folds_of_split[splits].flat], by_node)
        for splits in [np.arange(n_splits), *resampled]
    ]


def _cosine_distances(
    by_fold: list[_Products], by_node: _Products
) -> tuple[np.ndarray, np.ndarray]:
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


def _by_community(shared: tuple[Tensor, int], task: tuple[int, int]) -> _Products:
    """Return the products of the layers' profiles over pairs of communities, on one fold."""
    tensor, K = shared
    seed, fold = task
    L = tensor.n_layers

    # Fit the communities without the fold.
    rng = np.random.default_rng(seed)
    folds = Folds.of_pairs(tensor, PROFILING.n_folds, rng)
    (fit,) = rough_fits(folds.hiding(tensor, fold), [K], seed)
    factors = fit.factors.normalised().smoothed()

    # Take the fold's edges, or a sample of them from a large layer.
    held = replace(folds.showing(tensor, fold), masks=tensor.masks).jointly_observed()
    sizes = held.layer_sizes()
    held = held.keep(rng.random(len(held.counts)) * sizes[held.layer] < PROFILING.most_edges)
    weights = _edge_shares(held)
    parts = [held.entries_of(layer) for layer in range(L)]
    keys, pair = numbered(held.pair_keys(held.source, held.target))
    source, target = np.divmod(keys, held.n_nodes)

    def spread(pairs: Any) -> np.ndarray:
        found = factors.community_pairs(source[pairs], target[pairs], tensor.directed)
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
