"""How well groups of layers come back on samples of the nodes.

Ties come in clumps, such as the 190 of one team of 20, so redrawing single ties understates what
chance can do. Even a random half of the nodes keeps a part of every large team. So nodes with
the same neighbours are kept or dropped together, much as in a block bootstrap.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ..._data.tensor import Tensor
from ..._utils.arrays import divided, gram, numbered
from ..._utils.parallel import stop_if_cancelled
from ..._utils.ranking import adjusted_rand_index
from .dendrograms import Clustering, cut, linkage, without_layer_terms

LEAST_STABILITY = 0.8  # of a clear grouping
_BATCH = 8  # samples, after which it is asked whether more are needed
_LEAST_SAMPLES = 16  # for a clear grouping
_MOST_SAMPLES = 64
_LEAST_WINS = 0.2  # the share of samples in which groups must fit as well as a gradient
_MOST_UPSETS = 0.05  # the share of samples in which clear groups come back no better than chance
_LARGEST_DENSE = 1 << 20  # numbers


def ties_among(tensor: Tensor, is_kept: np.ndarray) -> Tensor:
    return tensor.keep(is_kept[tensor.source] & is_kept[tensor.target])


class TieProducts:
    """The layers' inner products, over the ties among some of the nodes."""

    def __init__(self, tensor: Tensor, keys: np.ndarray, values: np.ndarray) -> None:
        pairs, row = numbered(keys)
        shape = len(pairs), tensor.n_layers
        self._ends = np.divmod(pairs, tensor.n_nodes)
        by_pair = sparse.csr_array((values, (row, tensor.layer)), shape=shape)
        self._by_pair = by_pair.toarray() if math.prod(shape) <= _LARGEST_DENSE else by_pair

    def among(self, is_kept: np.ndarray) -> np.ndarray:
        source, target = self._ends
        rows = self._by_pair[np.flatnonzero(is_kept[source] & is_kept[target])]
        return gram(rows.T) if sparse.issparse(rows) else rows.T @ rows


def stability(clustering: Clustering, group: np.ndarray) -> float:
    """Return the mean adjusted Rand index of the groups with those of the samples.

    A few layers can be grouped in so few ways that chance often favours one in most samples. So
    the index is at most what leaves the groups clear with one upset in twenty samples.

    Layers that drift split at the same place in any sample, though there is no gap. If a gradient
    nearly always fits better than the groups, the share of the other samples is returned.
    """
    is_clustered = clustering.is_clustered
    clustered_group = numbered(group[is_clustered])[1]
    n_groups = clustered_group.max() + 1
    if n_groups == len(clustered_group):  # each layer is alone, in any sample
        return 1.0
    is_judged = clustering.tensor.layer_sizes() > 0
    alone = len(group) + np.arange(len(group))
    rng = np.random.default_rng(0)  # it decides no group
    indices = []
    samples: list[np.ndarray] = []
    for is_kept in node_samples(clustering.tensor, clustering.share, rng):
        stop_if_cancelled()
        lengths, method, is_stray = clustering.on_nodes(is_kept)
        regrouped = _clustered(lengths, method, n_groups, rng)
        found = alone.copy()
        found[is_clustered] = np.where(is_stray, alone[is_clustered], regrouped)
        indices.append(adjusted_rand_index(group[is_judged], found[is_judged]))
        if len(samples) < _LEAST_SAMPLES:
            samples.append(lengths)
        if len(indices) % _BATCH == 0 and _is_settled(indices):
            break

    index = float(np.mean(indices))
    if index < LEAST_STABILITY or n_groups == 1:
        return index
    upsets = float(np.mean(np.array(indices) <= 0))
    index = min(index, 1 - (1 - LEAST_STABILITY) * upsets / _MOST_UPSETS)
    if len(clustered_group) <= 4:  # four layers in a row cannot be told from two pairs
        return index
    wins = float(np.mean(_fits_as_well_as_gradient(clustered_group, np.array(samples))))
    return wins if wins < _LEAST_WINS else index


def _is_settled(indices: list[float]) -> bool:
    """Whether the mean is two standard errors from the threshold, or no more samples are due."""
    n = len(indices)
    margin = 2 * np.std(indices) / math.sqrt(n)
    lead = np.mean(indices) - LEAST_STABILITY
    return bool(lead < -margin or (lead > margin and n >= _LEAST_SAMPLES) or n >= _MOST_SAMPLES)


def node_samples(tensor: Tensor, share: float, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Mark a share of the nodes, again and again.

    Each node draws a number, and these are summed over its neighbourhood. The nodes with the
    highest sums are one sample, and those with the lowest are the next.
    """
    N = tensor.n_nodes
    u, v = np.divmod(numbered(tensor.unordered_pair_keys(tensor.source, tensor.target))[0], N)
    neighbours = sparse.csr_array((np.ones(2 * len(u)), (np.append(u, v), np.append(v, u))), (N, N))
    degree = np.diff(neighbours.indptr)
    order = _by_position(tensor)
    linked = order[degree[order] > 0]
    n_dropped = round((1 - share) * len(linked))
    isolated = np.flatnonzero(degree == 0)
    while True:
        sums = np.zeros(N)
        sums[linked] = rng.standard_normal(len(linked))
        for _ in range(2):  # the second step brings out a team whose members have other ties too
            # A node's own number counts twice, or all nodes of a complete graph would be tied.
            sums = (neighbours @ sums + 2 * sums) / np.sqrt(degree + 4)
            sums -= sums[linked].mean()
        for signed in (sums, -sums):
            is_kept = np.zeros(N, bool)
            is_kept[linked[signed[linked].argsort()[n_dropped:]]] = True
            is_kept[isolated[: round(share * len(isolated))]] = True
            yield is_kept


def _by_position(tensor: Tensor) -> np.ndarray:
    """Sort the nodes by their ties and their neighbours', so that their order decides no draw."""
    N = tensor.n_nodes
    size = tensor.layer_sizes()[tensor.layer].astype(float)

    def at_both_ends(for_source: np.ndarray, for_target: np.ndarray) -> np.ndarray:
        return np.bincount(tensor.source, for_source, N) + np.bincount(tensor.target, for_target, N)

    own = at_both_ends(size, size)
    around = at_both_ends(size * own[tensor.target], size * own[tensor.source])
    weights = tensor.counts / tensor.counts.max()
    strength = at_both_ends(weights, weights).astype(np.float32)  # or rounding would decide
    return np.lexsort((strength, around, own))


def _clustered(
    lengths: np.ndarray, method: str, n_groups: int, rng: np.random.Generator
) -> np.ndarray:
    """Cut the dendrogram. Tied merges fall at random, or they would seem to come back."""
    order = rng.permutation(np.argsort(lengths.sum(axis=1).round(9), kind="stable"))
    group = np.empty(len(order), int)
    group[order] = cut(linkage(lengths[order][:, order], method), n_groups)
    return group


def _fits_as_well_as_gradient(group: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Tell for each matrix of distances whether steps between groups fit as well as a ramp."""
    L = len(group)
    rank = _seriation(without_layer_terms(samples.mean(axis=0)))
    rank_of_group = np.bincount(group, rank) / np.bincount(group)

    def along(position: np.ndarray) -> np.ndarray:
        return np.abs(position[:, None] - position)

    def best_fit(models: list[np.ndarray]) -> np.ndarray:
        """Project on each model, as it is and less a term for each layer, and take the longest."""
        level = [(model - model.sum() / (L * (L - 1))) * ~np.eye(L, dtype=bool) for model in models]
        rows = np.reshape([*level, *map(without_layer_terms, models)], (-1, L * L))
        norms = np.linalg.norm(rows, axis=1).round(9)
        return divided(samples.reshape(-1, L * L) @ rows.T, norms).max(axis=1)

    # Groups may all be equally far apart, or lie in a row as eras do.
    of_groups = best_fit([1.0 * (group[:, None] != group), along(rank_of_group[group])])
    return of_groups >= best_fit([along(rank)]) - 1e-6


def _seriation(distances: np.ndarray) -> np.ndarray:
    """Rank the layers by the Fiedler vector. A principal coordinate would curl at its ends."""
    affinity = np.exp(np.clip(-distances / (distances.std() + 1e-9), -30, 30))
    np.fill_diagonal(affinity, 0)
    root = np.sqrt(affinity.sum(axis=1))
    fiedler = np.linalg.eigh(affinity / np.outer(root, root))[1][:, -2] / root
    return fiedler.argsort().argsort()
