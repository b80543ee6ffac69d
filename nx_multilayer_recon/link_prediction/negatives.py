"""Negative samples: non-edges, without missing the few that look like edges.

In a large sparse network nearly all non-edges are obvious, so a uniform sample says little about
the top of a ranking. This one favours near pairs, and weighs each by its chance of being drawn.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
from scipy import sparse

from .._data.pairs import LayerPairs
from .._utils.arrays import divided_rows, entries_at, is_among
from .._utils.parallel import run_here
from .neighbours import common_neighbours
from .walks import Walk

_COARSE = 50  # non-edges for each one of the uniform sample
_LISTED_PER_DRAW = 10


def sample_negatives(
    pairs: LayerPairs, size: int, rng: np.random.Generator, *, to_learn: bool = False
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
    far = np.zeros((2, 0), int)
    if to_learn and stands_for > _COARSE:
        far = _three_steps_apart(pairs, (merged, near), _LISTED_PER_DRAW * n_each)
        drawn.append(far[:, rng.permutation(far.shape[1])[:n_each]])
    source, target = pairs.distinct(*np.hstack(drawn))
    is_non_edge = pairs.is_non_edge(source, target)
    source, target = source[is_non_edge], target[is_non_edge]

    chance = entries_at(merged, source, target) / max(merged.nnz, 1)
    for graph in (merged, near):
        onward = divided_rows(graph, graph.sum(axis=1)).T.tocsr()
        chance += common_neighbours(graph, onward, source, target) / max(graph.nnz, 1)
    missed = np.exp(-n_each * chance * (1 if directed else 2)) * (1 - 1 / stands_for)
    is_far = is_among(tensor.pair_keys(source, target), np.sort(tensor.pair_keys(*far)))
    missed[is_far] *= 1 - n_each / max(far.shape[1], n_each)
    return source, target, 1 / (1 - missed)


def _three_steps_apart(
    pairs: LayerPairs, graphs: Iterable[sparse.csr_array], most: int
) -> np.ndarray:
    """Return, for each graph, the `most` non-edges best joined by three steps and not by two.

    Hiding edges leaves some that far apart. A learner that saw no such non-edge would take all
    such pairs for links.
    """

    def strongest(graph: sparse.csr_array) -> np.ndarray:
        def is_wanted(u: np.ndarray, v: np.ndarray) -> np.ndarray:
            return (u != v) & (common_neighbours(graph, graph, u, v) == 0)

        return Walk([graph] * 3).strongest(np.arange(pairs.tensor.n_nodes), most, is_wanted)

    found = run_here([partial(strongest, graph) for graph in graphs if graph.nnz], "walks")
    ends = np.array(pairs.distinct(*np.hstack([np.zeros((2, 0), int), *found])))
    return ends[:, pairs.is_non_edge(*ends)]
