"""A sample of non-edges that does not miss the few that look like edges.

In a large sparse network nearly all non-edges are obvious, so a uniform sample says little about
the top of a ranking. This one favours near pairs, and weighs each by its chance of being drawn.
"""

import numpy as np

from .._pairs import count_pairs, entries_at, sample_non_edges
from .._paths import common_neighbours, divided_rows
from .._tensor import Tensor


def sample_rivals(
    tensor: Tensor, layer: int, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return about `size` non-edges of a layer, or all if there are fewer, and their weights."""
    n_non_edges = count_pairs(tensor, layer) - len(tensor.edges(layer)[0])
    if n_non_edges <= size:
        source, target, _ = sample_non_edges(tensor, layer, size, rng)
        return source, target, np.ones(len(source))
    directed, own = tensor.layer_is_directed[layer], tensor.matrix(layer)
    merged = tensor.weighted_sum(np.ones(tensor.n_layers))
    merged, near = (merged + merged.T).sign(), (own + own.T).sign()
    n_each = size // 4 + 1

    *anywhere, stands_for = sample_non_edges(tensor, layer, n_each, rng)
    drawn = [np.array(anywhere)]
    for graph, n_steps in ((merged, 1), (merged, 2), (near, 2)):
        if graph.nnz:
            entries = graph.tocoo()
            edge = rng.integers(graph.nnz, size=n_each)
            start, end = entries.row[edge], entries.col[edge]
            if n_steps == 2:
                end = graph.indices[rng.integers(graph.indptr[end], graph.indptr[end + 1])]
            drawn.append(np.array([start, end]))
    ends = np.hstack(drawn)
    keys = np.unique(tensor.pair_keys(*(ends if directed else np.sort(ends, axis=0))))
    source, target = np.divmod(keys, tensor.n_nodes)
    is_non_edge = (source != target) & (entries_at(own, source, target) == 0)
    source, target = source[is_non_edge], target[is_non_edge]

    chance = entries_at(merged, source, target) / max(merged.nnz, 1)
    for graph in (merged, near):
        onward = divided_rows(graph, graph.sum(axis=1)).T.tocsr()
        chance += common_neighbours(graph, onward, source, target) / max(graph.nnz, 1)
    missed = np.exp(-n_each * chance * (1 if directed else 2)) * (1 - 1 / stands_for)
    return source, target, 1 / (1 - missed)
