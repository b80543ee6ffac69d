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

    others = []
    weights = []
    for end in ends.tolist():
        near = _nearest_first(graph, degree, end % N)
        pairs = np.array([np.full(len(near), end % N), near])
        near = near[split.truth.is_non_edge(*(pairs if end < N else pairs[::-1]))]
        close, close_weight = _one_of_each(near, _NEAR_GROWTH, rng)
        far, far_weight = _one_of_each(by_degree, _FAR_GROWTH, rng)
        is_far = ~np.isin(far, near)
        others.append(np.append(close, far[is_far]))
        weights.append(np.append(close_weight, far_weight[is_far]))
    return np.repeat(ends, list(map(len, others))), np.concatenate(others), np.concatenate(weights)


def _nearest_first(graph: sparse.csr_array, degree: np.ndarray, node: int) -> np.ndarray:
    """Order nodes by a walk of up to three steps, which goes on only from the likeliest places."""
    at, chance = np.array([node]), np.ones(1)
    reached = []
    chances = []
    for _ in range(3):
        onward = np.argsort(-chance, kind="stable")[:_MOST_STEPPED_FROM]
        rows = graph[at[onward]]
        share = np.repeat(chance[onward] / np.maximum(degree[at[onward]], 1), np.diff(rows.indptr))
        at, position = numbered(rows.indices)
        chance = np.bincount(position, share * rows.data)
        reached.append(at)
        chances.append(chance)
    nodes, position = numbered(np.concatenate(reached))
    return nodes[np.argsort(-np.bincount(position, np.concatenate(chances)), kind="stable")]


def _one_of_each(
    nodes: np.ndarray, growth: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw one node from each stratum of a list. Also return the sizes of the strata.

    They grow geometrically, so the first are single nodes.
    """
    n_steps = np.log(len(nodes) + 1) / np.log(growth)
    starts = np.unique((growth ** np.arange(n_steps)).astype(int)) - 1
    starts = starts[starts < len(nodes)]
    sizes = np.diff(starts, append=len(nodes))
    return nodes[starts + rng.integers(sizes)], sizes
