"""Negative samples: non-edges, without missing the few that look like edges.

In a large sparse network nearly all non-edges are obvious, so a uniform sample says little about
the top of a ranking. This one is drawn from several strata that favour near pairs. Each pair is
weighted by the inverse of its chance of being drawn at all (Horvitz and Thompson, JASA 47, 1952).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.pairs import LayerPairs
from .._utils.arrays import entries_at
from .._utils.parallel import run_here
from .features import NetworkView
from .walks import Pruning, Walk, common_neighbours

_N_USUAL_STRATA = 4
_COARSE = 50  # non-edges for each one of the uniform sample
_PATHS_PER_ENTRY = 200
_LEAST_PATHS = 50_000_000


class Negatives(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    sample_weight: np.ndarray  # the number of non-edges that each stands for


class _Stratum(NamedTuple):
    drawn: np.ndarray  # 2 x n
    # The expected number of draws of an ordered pair, which for a rare one is its chance.
    expected_draws: Callable[[np.ndarray, np.ndarray], np.ndarray]


def sample_negatives(
    pairs: LayerPairs,
    size: int,
    rng: np.random.Generator,
    *,
    to_learn: bool = False,
    sees_layer: bool = True,
    network: NetworkView | None = None,
) -> Negatives:
    """Return about `size` non-edges of a layer, or all if there are fewer.

    A sample `to_learn` from also has pairs of hubs and pairs three steps apart. A learner that saw
    no such non-edge would take all such pairs for links.
    Paths within the layer matter only if it `sees_layer`.
    """
    if pairs.n_non_edges <= size:
        source, target, weight = pairs.sample_non_edges(size, rng)
        return Negatives(source, target, np.full(len(source), weight))
    view = network or NetworkView(pairs.tensor, 0)
    merged = view.shared("merged without weights", lambda: view.merged.sign().astype(float))
    own = pairs.tensor.matrix(pairs.layer).sign()
    near = (own + own.T).sign() if sees_layer else sparse.csr_array(own.shape)
    n_each = size // (_N_USUAL_STRATA + to_learn) + 1

    *uniform, uniform_weight = pairs.sample_non_edges(n_each, rng)
    walks = (merged, 1), (merged, 2), (near, 2)
    strata = [_random_walks(graph, n_steps, n_each, rng) for graph, n_steps in walks if graph.nnz]
    if to_learn and own.nnz:
        strata.append(_between_active_nodes(own, n_each, rng))
    if to_learn and uniform_weight > _COARSE and merged.nnz**2 < pairs.tensor.n_nodes**3:
        light = view.shared("merged without hubs", partial(_without_hubs, merged))
        strata += [
            _random_walks(graph, 3, n_each, rng)
            for graph in (light, _without_hubs(near))
            if graph.nnz
        ]

    source, target = pairs.distinct(
        *np.hstack([np.array(uniform), *(each.drawn for each in strata)])
    )
    is_non_edge = pairs.is_non_edge(source, target)
    source = source[is_non_edge]
    target = target[is_non_edge]
    tasks = [partial(each.expected_draws, source, target) for each in strata]
    n_draws = sum(run_here(tasks, "non-edges", None, False), np.zeros(len(source)))
    if not pairs.directed:  # so a draw either way counts, and the strata are symmetric
        n_draws = 2 * n_draws
    chance_missed = np.exp(-n_draws) * (1 - 1 / uniform_weight)
    return Negatives(source, target, 1 / (1 - chance_missed))


def _random_walks(
    graph: sparse.csr_array, n_steps: int, n: int, rng: np.random.Generator
) -> _Stratum:
    """Draw the ends of walks that start on a random edge of a symmetric, unweighted graph."""
    entry = rng.integers(graph.nnz, size=n)
    start = np.searchsorted(graph.indptr, entry, side="right") - 1
    end = graph.indices[entry]
    for _ in range(n_steps - 1):
        end = graph.indices[rng.integers(graph.indptr[end], graph.indptr[end + 1])]

    def expected_draws(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        if n_steps == 1:
            walks = entries_at(graph, u, v)
        elif n_steps == 2:
            onward = sparse.csr_array(
                (1 / np.diff(graph.indptr).take(graph.indices), graph.indices, graph.indptr),
                graph.shape,
            )
            walks = common_neighbours(graph, onward, u, v)
        else:
            walks = Walk([graph] * n_steps, Pruning(exact_work=math.inf)).sums(u, v)[-1]
        return walks * (n / graph.nnz)

    return _Stratum(np.array([start, end]), expected_draws)


def _between_active_nodes(own: sparse.csr_array, n: int, rng: np.random.Generator) -> _Stratum:
    """Join the source of one random edge to the target of another."""
    edges = own.tocoo()
    out_degree = np.diff(own.indptr).astype(float)
    in_degree = np.bincount(own.indices, minlength=own.shape[0])
    drawn = np.array([rng.choice(edges.row, n), rng.choice(edges.col, n)])
    return _Stratum(drawn, lambda u, v: out_degree[u] * in_degree[v] * (n / own.nnz**2))


def _without_hubs(graph: sparse.csr_array) -> sparse.csr_array:
    """Leave out the largest hubs until the paths of three steps can be counted exactly."""
    budget = max(_PATHS_PER_ENTRY * graph.nnz, _LEAST_PATHS)
    degree = np.diff(graph.indptr).astype(float)
    while degree @ (graph @ degree) > budget:
        is_kept = degree <= degree.max() / 2
        graph = graph.copy()
        graph.data *= np.repeat(is_kept, np.diff(graph.indptr)) & is_kept.take(graph.indices)
        graph.eliminate_zeros()
        degree = np.diff(graph.indptr).astype(float)
    return graph
