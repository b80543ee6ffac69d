"""A partition in each layer, in which a node is drawn to the community of its other copies.

The modularity of Mucha et al. (Science 328, 2010) is the likelihood of a planted partition in which
nodes change community at random (Pamfil et al., SIAM J. Math. Data Sci. 1, 2019). Leiden's method
finds the communities, and belief propagation in that model then gives the coupling and each copy's
most probable place. The best partition alone would hide moves, and so overrate the coupling.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._engine.louvain import leiden, merged
from .._utils.arrays import entries_at, numbered
from .beliefs import beliefs_from
from .copies import Copies
from .ties import Ties


class Coupled(NamedTuple):
    """A community for each slot, which keeps its number across layers."""

    membership: np.ndarray
    confidence: np.ndarray
    coupling: float  # of two layers a usual step apart, or any two; in edges of mean weight
    resolution: float


def coupled_partitions(
    ties: Ties,
    shared: np.ndarray,
    layer_weights: np.ndarray,
    resolution: float,
    steps: np.ndarray | None,
    is_resolution_fixed: bool,
    n_communities: int | None,
    seed: int,
    *,
    are_weights_fixed: bool = False,
) -> Coupled:
    """Find a partition in each layer, and learn how strongly to couple them.

    `shared` is the best single partition of the nodes, at `resolution`. `steps` has each layer's
    time in usual steps, or is None if the layers have no order. Unless they are fixed, the layers'
    weights are learned anew: a layer that does not follow `shared` may have its own communities.
    """
    rng = np.random.default_rng(seed)
    copies = Copies.of(ties, steps, rng)
    fixed_weights = layer_weights if are_weights_fixed else None
    first_weights = layer_weights if are_weights_fixed else np.ones(ties.n_layers)

    # 1. If the layers differ, what suits their sum need not suit each: also try plain modularity.
    bases = [(shared, resolution)]
    if not is_resolution_fixed:
        bases.append((leiden(ties.modular(first_weights), 1.0, rng, n_passes=2), 1.0))

    # 2. Find the communities by Leiden's method.
    starts = []
    for base, tried in bases:
        for start in _starts(copies, base, first_weights, tried, rng):
            if n_communities is None:
                starts.append((start, tried))
            elif start.max() + 1 >= n_communities:
                starts.append((_largest_grown(copies, start, n_communities), tried))

    # 3. Let single copies move, and keep the fit with the most evidence.
    fits = ((beliefs_from(copies, *start, fixed_weights), *start) for start in starts)
    beliefs, start, resolution = max(fits, key=lambda fit: fit[0].evidence)
    community = _most_probable(beliefs.chances)

    # 4. Make each community connected.
    if n_communities is None:
        membership = copies.connected(community)
    else:
        community = _with_none_lost(community, start)
        membership = _largest_grown(copies, community, n_communities)
        community = _most_common(community, membership).take(membership)

    confidence = entries_at(beliefs.chances, np.arange(copies.n_slots), community)
    coupling = beliefs.coupling / np.average(beliefs.layer_weights, weights=copies.sizes)
    if steps is None:
        coupling *= 2 / np.count_nonzero(copies.sizes)
    return Coupled(membership, np.clip(confidence, 0, 1, dtype=float), float(coupling), resolution)


def partition_of_seen(
    ties: Ties, seen: np.ndarray, steps: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Return each slot's community if edges have the weights `seen`, to be tested on the others.

    Communities are not split into connected parts, which would give the other edges away.
    """
    copies = Copies.of(replace(ties, weight=seen), steps, rng)
    alike = np.ones(ties.n_layers)
    shared = leiden(ties.modular(alike, seen), 1.0, rng, n_passes=2)
    starts = _starts(copies, shared, alike, 1.0, rng)
    fits = (beliefs_from(copies, start, 1.0, None) for start in starts)
    return _most_probable(max(fits, key=lambda fit: fit.evidence).chances)


def _starts(
    copies: Copies,
    shared: np.ndarray,
    layer_weights: np.ndarray,
    resolution: float,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Return partitions of the slots under an endless coupling, that of an edge, and none.

    Thin layers show their communities only together, and very different ones only apart.
    """
    network = copies.modular(layer_weights, 1 / np.maximum(copies.gap, 1))

    def matched(community: np.ndarray) -> np.ndarray:
        """Move each layer's communities as wholes, which gives them one number across layers."""
        cells, cell = numbered(community * network.n_layers + copies.ties.slot_layer)
        return leiden(merged(network, cell, len(cells)), resolution, rng, n_passes=2)[cell]

    still = numbered(shared[copies.ties.slot_node])[1]
    drifting = leiden(network, resolution, rng, matched(leiden(network, resolution, rng, still)))
    apart = leiden(copies.modular(layer_weights, np.zeros(1)), resolution, rng, n_passes=2)
    return [still, drifting, matched(apart)]


def _most_probable(chances: sparse.csr_array) -> np.ndarray:
    """Return each row's `argmax`, which SciPy finds in a slow loop."""
    starts = chances.indptr[:-1]
    highest = np.maximum.reduceat(chances.data, starts)
    best = np.flatnonzero(chances.data == np.repeat(highest, np.diff(chances.indptr)))
    return chances.indices[best[np.searchsorted(best, starts)]].astype(int)


def _most_common(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    return _most_probable(sparse.csr_array((np.ones(len(group)), (group, values))))


def _with_none_lost(community: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Give a community that has lost all its members those that it started with."""
    while True:
        is_lost = np.bincount(community, minlength=start.max() + 1).take(start) == 0
        if not is_lost.any():
            return community
        community = np.where(is_lost, start, community)


def _largest_grown(copies: Copies, community: np.ndarray, K: int) -> np.ndarray:
    """Keep the K largest connected parts, and let the others join one that they are linked to."""
    part = copies.connected(community)
    n_parts = part.max() + 1
    joined = np.full(n_parts, -1)
    joined[np.argsort(-np.bincount(part), kind="stable")[:K]] = np.arange(min(K, n_parts))
    ends = part.take(copies.ends)
    ends = np.hstack([ends, ends[::-1]])
    while True:
        ends = ends[:, joined[ends[0]] < 0]
        loose, placed = ends[:, joined[ends[1]] >= 0]
        if not len(loose):
            break
        reached, position = numbered(loose)
        joined[reached] = _most_common(joined[placed], position)

    # What is left has no path to any of those, and K leaves it no community of its own.
    joined[joined < 0] = K - 1
    return joined[part]
