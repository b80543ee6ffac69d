"""Choosing the layers' weights, the resolution and the partition from the data."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._engine.louvain import Modular, leiden, merged, moved
from .._utils.arrays import numbered, shares
from .._utils.parallel import run_here
from .._utils.ranking import adjusted_rand_index
from .ties import Ties

_N_FOLDS = 6  # a sample leaves out one. A bootstrap would leave too little of a sparse network
_LEAST_WEIGHT = 0.01  # so that a node with edges only in a layer of noise still has a place
_MOST_REWEIGHTINGS = 12
# The change of any layer's weight at which the alternation ends. It must be small, since the first
# partitions fit noise too, and the layers that carry faint communities pull ahead only slowly.
_SETTLED = 0.05
_LOWEST, _HIGHEST = -5 / 3, 2  # powers of 2: the resolutions that are always tried
_MOST_DOUBLINGS = 12  # beyond those, while the highest is about the best
ABOUT_AS_GOOD = 0.9  # of the best merit
_EDGES_OF_HUGE = 2_000_000  # from here on, a partition from scratch is the bulk of the time
_SMOOTHING = 1 / 3  # in those powers: the width over which resolutions share their merit


class Effort(NamedTuple):
    """A small network varies more between samples than a large one, and can afford more of them."""

    n_samples: int
    n_passes: int  # of Leiden's method on each
    step: float  # between resolutions, in powers of 2
    n_starts: int  # for the partition itself


class Tried(NamedTuple):
    resolution: float
    samples: list[np.ndarray]  # a partition of each sample of the edges
    stability: float  # their mean adjusted Rand index
    cohesion: float  # their mean modularity on the edges that each left out, at a resolution of 1


def effort_for(ties: Ties) -> Effort:
    n_edges = len(ties.layer)
    if n_edges < 5000:
        return Effort(12, 2, 1 / 3, 8)
    if n_edges < 150_000:
        return Effort(6, 2, 1 / 3, 3)
    return Effort(2, 1, 2 / 3 if n_edges < _EDGES_OF_HUGE else 4 / 3, 1)


def learned_weights(
    ties: Ties, resolution: float, rng: np.random.Generator, weight: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Alternate between a partition and the layers' weights. Return the last of both.

    Modularity is the likelihood of a planted partition if a layer counts by the logarithm of its
    rate inside communities over that outside (Pamfil et al., SIAM J. Math. Data Sci. 1, 2019).
    """
    layer_weights = np.ones(ties.n_layers)
    for _ in range(_MOST_REWEIGHTINGS):
        community = leiden(ties.modular(layer_weights, weight), resolution, rng)
        inside, expected, total = ties.within(community, weight)
        # One more edge inside and one outside, where degrees would put them, steady a thin layer.
        log_ratio = np.log((inside + 1) / (expected + 1))
        log_ratio -= np.log((total - inside + 1) / (total - expected + 1))
        if log_ratio.max() <= 0:
            break
        earlier = layer_weights
        layer_weights = np.maximum(log_ratio / log_ratio.max(), _LEAST_WEIGHT)
        if np.abs(layer_weights - earlier)[total > 0].max() < _SETTLED:
            break
    return layer_weights, community


def subsamples(ties: Ties, n: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield which edges each sample keeps. Whole pairs go, since layers may repeat each other."""
    for number in range(n):
        if not number % _N_FOLDS:
            fold = rng.integers(_N_FOLDS, size=ties.n_pairs, dtype=np.int8).take(ties.pair)
        yield fold != number % _N_FOLDS


def resolutions_tried(
    ties: Ties,
    layer_weights: np.ndarray,
    rng: np.random.Generator,
    n_jobs: int | None,
    progress: bool | None,
) -> list[Tried]:
    """Partition the same samples of the edges at rising resolutions."""
    effort = effort_for(ties)
    are_kept = list(subsamples(ties, effort.n_samples, rng))
    networks = [ties.modular(layer_weights, ties.weight * is_kept) for is_kept in are_kept]
    left_out = [ties.of_edges(~is_kept) for is_kept in are_kept]

    def at(power: float, rng: np.random.Generator, finer: Tried | None = None) -> Tried:
        starts = [None] * len(networks) if finer is None else finer.samples
        samples = [
            leiden(network, 2**power, rng, start, effort.n_passes)
            for network, start in zip(networks, starts, strict=True)
        ]
        stability = np.mean([adjusted_rand_index(*two) for two in combinations(samples, 2)])
        cohesion = np.mean(
            [
                modularity(edges, layer_weights, own, 1)
                for edges, own in zip(left_out, samples, strict=True)
            ]
        )
        return Tried(2**power, samples, float(stability), float(cohesion))

    powers = effort.step * np.arange(
        np.ceil(_LOWEST / effort.step - 1e-9), _HIGHEST / effort.step + 1e-9
    )

    def downwards() -> list[Tried]:
        """Start each sample from its partition at the resolution above."""
        tried = [at(powers[-1], rng)]
        for power in powers[-2::-1]:
            tried.insert(0, at(power, rng, tried[0]))
        return tried

    if len(ties.layer) < _EDGES_OF_HUGE:
        tasks = [partial(at, *each) for each in zip(powers, rng.spawn(len(powers)), strict=True)]
        tried = run_here(tasks, "resolutions", n_jobs, progress)
    else:
        (tried,) = run_here([downwards], "resolutions", n_jobs, progress)

    # Many small communities lie beyond the resolution limit of all those.
    for power in powers[-1] + np.arange(1, _MOST_DOUBLINGS + 1):
        merit = merits(tried)
        if not merit[-1] or merit[-1] < ABOUT_AS_GOOD * merit.max():
            break
        tried.append(at(power, rng))
    return tried


def merits(tried: Sequence[Tried]) -> np.ndarray:
    """Favour a partition that is stable and says much, among neighbours that are too.

    Stability alone would favour one large community, and modularity alone its own resolution.
    """
    merit = np.array([max(each.stability, 0) * max(each.cohesion, 0) for each in tried])
    powers = np.log2([each.resolution for each in tried])
    closeness = np.exp(-0.5 * ((powers[:, None] - powers) / _SMOOTHING) ** 2)
    return np.where(merit > 0, shares(closeness) @ merit, 0)


def modularity(
    ties: Ties, layer_weights: np.ndarray, community: np.ndarray, resolution: float
) -> float:
    inside, expected, total = ties.within(community) @ layer_weights
    return float((inside - resolution * expected) / (total or 1))


def best_partition(
    ties: Ties,
    layer_weights: np.ndarray,
    resolution: float,
    starts: Sequence[np.ndarray],
    rng: np.random.Generator,
) -> np.ndarray:
    """Improve each start on the whole network, and return the one of the highest modularity."""
    network = ties.modular(layer_weights)
    found = [leiden(network, resolution, rng, start, n_passes=2) for start in starts]
    if len(found) > 1:
        found.sort(key=lambda own: -modularity(ties, layer_weights, own, resolution))
    return ties.connected(found[0])


def with_so_many(
    ties: Ties, layer_weights: np.ndarray, K: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Return the likeliest partition into K, among those from several resolutions, and that one."""
    network = ties.modular(layer_weights)
    effort = effort_for(ties)
    found = []
    n_beyond = 0
    for power in np.arange(_LOWEST, 60, effort.step):
        resolution = float(2**power)
        for _ in range(effort.n_starts):
            community = ties.connected(leiden(network, resolution, rng, n_passes=effort.n_passes))
            if community.max() + 1 >= K:
                reduced = _reduced_to(K, ties, network, resolution, community, rng)
                found.append((reduced, resolution))
        # Go on until even the larger communities are too many.
        sizes = np.bincount(community)
        if np.count_nonzero(sizes * 4 * K >= len(community)) > K or len(sizes) > 8 * K:
            n_beyond += 1
        if found and (n_beyond * effort.step >= 1 or len(sizes) == len(community)):
            break
    return max(found, key=lambda each: _log_likelihood(ties, layer_weights, each[0]))


def _reduced_to(
    K: int,
    ties: Ties,
    network: Modular,
    resolution: float,
    community: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Make K communities of more. They are connected, but for components that get none."""
    if community.max() < K:
        return community
    fewer = _largest_grown(K, network, resolution, community)

    # Single nodes may then do better elsewhere, as long as the number holds.
    present, improved = numbered(moved(network, resolution, rng, fewer, may_found=False))
    if len(present) < K:
        return fewer
    return _largest_grown(K, network, resolution, ties.connected(improved))


def _largest_grown(
    K: int, network: Modular, resolution: float, community: np.ndarray
) -> np.ndarray:
    """Keep the K largest communities, and let the rest join the neighbours that suit them."""
    n = community.max() + 1
    if n <= K:
        return community
    graph, null, n_layers = merged(network, community, n)
    between = sparse.csr_array((graph.value, graph.column, graph.first.astype(int)), (n, n))
    degrees = sparse.csr_array((null.value, null.column, null.first.astype(int)), (n, n_layers))
    joined = np.full(n, -1)
    joined[np.argsort(-np.bincount(community), kind="stable")[:K]] = np.arange(K)
    while True:
        loose, placed = np.flatnonzero(joined < 0), np.flatnonzero(joined >= 0)
        members = sparse.csr_array((np.ones(len(placed)), (placed, joined[placed])), (n, K))
        linked = (between[loose] @ members).tocoo()
        if not linked.nnz:
            break
        totals = sparse.csr_array(members.T @ degrees)
        expected = degrees[loose[linked.row]].multiply(totals[linked.col]).sum(axis=1).imag
        order = np.argsort(linked.data - resolution * expected)
        joined[loose[linked.row[order]]] = linked.col[order]  # the best comes last, and stays

    # What is left has no path to any of those, and K leaves it no community of its own.
    joined[loose] = K - 1
    return joined[community]


def _log_likelihood(ties: Ties, layer_weights: np.ndarray, community: np.ndarray) -> float:
    """That of a degree-corrected block model in each layer that counts, less a constant.

    Unlike modularity, it gives each community its own density (Karrer and Newman, PRE 83, 2011).
    """
    from scipy.special import xlogy

    def of_sums(key: np.ndarray, weight: np.ndarray) -> float:
        sums = np.bincount(numbered(key)[1], weight)
        return float(xlogy(sums, sums).sum())

    K = community.max() + 1
    weight = ties.weight * (layer_weights > 0).take(ties.layer)
    of_slot = community.take(ties.slot_node)
    block = ties.slot_layer * K + of_slot  # a community in a layer

    # An edge without direction counts half each way.
    turned = np.where(ties.is_one_way, 0, weight / 2)
    weight = np.append(weight - turned, turned)
    source, target = ties.slots.ravel(), ties.slots[::-1].ravel()
    between = of_sums(block.take(source) * K + of_slot.take(target), weight)
    return between - of_sums(block.take(source), weight) - of_sums(block.take(target), weight)


def confidence_in(community: np.ndarray, samples: Sequence[np.ndarray]) -> np.ndarray:
    """Return the share of the samples in which each node stays with its community.

    A sample's community stands for the one from which it has the most members.
    """
    n_stays = np.zeros(len(community))
    K = community.max(initial=0) + 1
    for sample in samples:
        keys, cell = numbered(sample * K + community)
        order = np.argsort(np.bincount(cell), kind="stable")
        meant = np.zeros(sample.max(initial=0) + 1, int)
        meant[keys[order] // K] = keys[order] % K  # the largest comes last, and stays
        n_stays += meant[sample] == community
    return n_stays / len(samples)
