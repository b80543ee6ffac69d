"""Negative samples: non-edges, without missing the few that look like edges.

In a large sparse network nearly all non-edges are obvious, so a uniform sample says little about
the top of a ranking. This one favours near pairs, and weighs each by its chance of being drawn.
"""

import numpy as np

from .._data.pairs import LayerPairs
from .._utils.arrays import divided_rows, entries_at
from .neighbours import common_neighbours


def sample_negatives(
    pairs: LayerPairs, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return about `size` non-edges of a layer, or all if there are fewer, and their weights."""
    if pairs.n_non_edges <= size:
        source, target, stands_for = pairs.sample_non_edges(size, rng)
        return source, target, np.full(len(source), stands_for)
    tensor, directed, own = pairs.tensor, pairs.directed, pairs.tensor.matrix(pairs.layer)
    merged = tensor.weighted_sum(np.ones(tensor.n_layers))
    merged, near = (merged + merged.T).sign(), (own + own.T).sign()
    n_each = size // 4 + 1

    *anywhere, stands_for = pairs.sample_non_edges(n_each, rng)
    drawn = [np.array(anywhere)]
    for graph, n_steps in ((merged, 1), (merged, 2), (near, 2)):
        if graph.nnz:
            entries = graph.tocoo()
            edge = rng.integers(graph.nnz, size=n_each)
            start, end = entries.row[edge], entries.col[edge]
            if n_steps == 2:
                end = graph.indices[rng.integers(graph.indptr[end], graph.indptr[end + 1])]
            drawn.append(np.array([start, end]))
    source, target = pairs.distinct(*np.hstack(drawn))
    is_non_edge = pairs.is_non_edge(source, target)
    source, target = source[is_non_edge], target[is_non_edge]

    chance = entries_at(merged, source, target) / max(merged.nnz, 1)
    for graph in (merged, near):
        onward = divided_rows(graph, graph.sum(axis=1)).T.tocsr()
        chance += common_neighbours(graph, onward, source, target) / max(graph.nnz, 1)
    missed = np.exp(-n_each * chance * (1 if directed else 2)) * (1 - 1 / stands_for)
    return source, target, 1 / (1 - missed)
