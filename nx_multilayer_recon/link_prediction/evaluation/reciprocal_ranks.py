"""The filtered mean reciprocal rank, by which knowledge graphs are judged (Bordes et al., 2013).

Each hidden edge is asked for twice: given its source, and given its target. Its rivals are the
non-edges that share the given end, and a tie counts half. The rivals are chosen before any pair is
scored, so that one call of a predictor serves all measures.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._utils.arrays import numbered
from .splits import Split

# How fast the strata grow, from the likeliest rivals to the least likely.
_NEAR_GROWTH = 1.02
_FAR_GROWTH = 1.1
_MOST_STEPPED_FROM = 100  # nodes at each step of the walk that finds the near ones
_RIVALS_PER_END = 250  # about, with those strata


class Questions(NamedTuple):
    """An end is numbered as its node, plus the number of nodes if it is a directed target."""

    edge: np.ndarray  # the position among the hidden edges
    end: np.ndarray  # that is given
    rivals: np.ndarray  # 2 x n pairs
    rival_end: np.ndarray
    rival_weight: np.ndarray  # the number of rivals that each stands for


def questions_about(split: Split, most_pairs: int, rng: np.random.Generator) -> Questions:
    """Ask for all hidden edges if that takes at most about `most_pairs` more pairs, or for some."""
    N = split.truth.tensor.n_nodes
    shift = np.array([[0], [N if split.truth.directed else 0]])
    end = (split.hidden + shift).ravel()
    edge = np.tile(np.arange(split.hidden.shape[1]), 2)

    # If the negatives are all the non-edges, then they are all the rivals too.
    if split.has_all_rivals:
        pairs = np.array(split.negatives[:2])
        return Questions(edge, end, np.tile(pairs, 2), (pairs + shift).ravel(), np.ones(pairs.size))

    given = np.unique(end)
    if len(given) * N <= most_pairs:
        rival_end = np.repeat(given, N)
        other = np.tile(np.arange(N), len(given))
        weight = np.ones(len(other))
    else:
        n_asked = max(1, most_pairs // _RIVALS_PER_END)
        asked = rng.permutation(len(end))[:n_asked]
        edge, end = edge[asked], end[asked]
        rival_end, other, weight = _sampled_rivals(split, np.unique(end), rng)

    node = rival_end % N
    rivals = np.array(split.truth.oriented(*np.where(rival_end < N, (node, other), (other, node))))
    is_rival = split.truth.is_non_edge(*rivals) & (node != other)
    if split.under:
        is_rival &= split.under.hides(*rivals)
    return Questions(edge, end, rivals[:, is_rival], rival_end[is_rival], weight[is_rival])


def mean_reciprocal_rank(
    questions: Questions, hidden_scores: np.ndarray, rival_scores: np.ndarray
) -> float:
    # One key orders the pairs by their given end, and then by their score.
    scores, level = np.unique(
        np.append(hidden_scores[questions.edge], rival_scores), return_inverse=True
    )
    own = questions.end * len(scores) + level[: len(questions.end)]
    keys, position = numbered(questions.rival_end * len(scores) + level[len(own) :])
    weight_below = np.append(0, np.cumsum(np.bincount(position, questions.rival_weight)))

    n_lower = weight_below[np.searchsorted(keys, own)]
    n_not_higher = weight_below[np.searchsorted(keys, own, side="right")]
    n_all = weight_below[np.searchsorted(keys, (questions.end + 1) * len(scores))]
    ranks = 1 + (n_all - n_not_higher) + (n_not_higher - n_lower) / 2
    return float(np.mean(1 / ranks))


def _sampled_rivals(
    split: Split, ends: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw other nodes for each end, by stratified sampling. Return ends, nodes and weights.

    A rank near 1 must be right, and a large one hardly matters. So the likeliest rivals are all
    taken: the nearest nodes within three steps, and of the others those with most edges.
    """
    seen = split.seen.unweighted()
    N = seen.n_nodes
    layer_weights = np.full(seen.n_layers, 1 / seen.n_layers)
    layer_weights[split.truth.layer] = 1
    graph = seen.weighted_sum(layer_weights)
    graph = graph + graph.T
    degree = graph.sum(axis=1)
    by_degree = np.argsort(-degree, kind="stable")
    nearness = _walk_from(ends % N, graph, degree)
    own = seen.matrix(split.truth.layer)
    linked = sparse.vstack([own, own.T], format="csr")[ends]
    nearness = sparse.csr_array(nearness - nearness * linked)  # its own edges are no rivals

    near_starts = _strata(N, _NEAR_GROWTH)
    far_starts = _strata(N, _FAR_GROWTH)
    is_near = np.zeros(N, bool)
    others = []
    weights = []
    for row in map(slice, nearness.indptr, nearness.indptr[1:]):
        near = nearness.indices[row][np.argsort(-nearness.data[row])]
        close, close_weight = _one_of_each(near, near_starts, rng)
        far, far_weight = _one_of_each(by_degree, far_starts, rng)
        is_near[near] = True
        others.append(np.append(close, far[~is_near[far]]))
        weights.append(np.append(close_weight, far_weight[~is_near[far]]))
        is_near[near] = False
    return np.repeat(ends, list(map(len, others))), np.concatenate(others), np.concatenate(weights)


def _walk_from(nodes: np.ndarray, graph: sparse.csr_array, degree: np.ndarray) -> sparse.csr_array:
    """Count the expected visits of a walk of three steps, going on from its likeliest places."""
    steps = sparse.diags_array(1 / np.maximum(degree, 1e-12)) @ graph
    visits = latest = steps[nodes]
    for _ in range(2):
        latest = latest.copy()
        for row in map(slice, latest.indptr, latest.indptr[1:]):
            chances = latest.data[row]
            chances[np.argsort(-chances)[_MOST_STEPPED_FROM:]] = 0
        latest.eliminate_zeros()
        latest = latest @ steps
        visits = visits + latest
    return visits


def _strata(n: int, growth: float) -> np.ndarray:
    """Return where the strata of a list start. They grow geometrically, so the first are single."""
    return np.unique((growth ** np.arange(np.log(n + 1) / np.log(growth))).astype(int)) - 1


def _one_of_each(
    nodes: np.ndarray, starts: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw one node from each stratum of a list. Also return the sizes of the strata."""
    bounds = np.append(starts[starts < len(nodes)], len(nodes))
    sizes = np.diff(bounds)
    return nodes[bounds[:-1] + (sizes * rng.random(len(sizes))).astype(int)], sizes
