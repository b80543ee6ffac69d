"""How well scores put edges above non-edges, and how well two partitions agree."""

from typing import NamedTuple

import numpy as np

# Good predictors do most of their climbing at tiny false positive rates.
_FALSE_RATES = np.union1d(np.linspace(0, 1, 401), np.geomspace(1e-6, 0.1, 101))


class Ranking(NamedTuple):
    auc: float
    average_precision: float
    precision_at_n: float
    roc_curve: np.ndarray  # false and true positive rates, on a grid that all curves share


def judge_ranking(
    edge_scores: np.ndarray, non_edge_scores: np.ndarray, stands_for: np.ndarray, n: int
) -> Ranking:
    from sklearn.metrics import average_precision_score, roc_curve

    truth, scores, weight = examples(edge_scores, non_edge_scores, stands_for)
    false_rate, true_rate, _ = roc_curve(truth, scores, sample_weight=weight)
    found = true_rate * len(edge_scores)
    listed = found + false_rate * weight[~truth].sum()
    # Between its corners the curve is straight, which is the mean over all orders of a tie.
    precision = np.interp(n, listed, found) / min(n, listed[-1])
    curve = np.append(0, _FALSE_RATES), np.append(0, np.interp(_FALSE_RATES, false_rate, true_rate))
    return Ranking(
        auc=float(np.trapezoid(true_rate, false_rate)),
        average_precision=float(average_precision_score(truth, scores, sample_weight=weight)),
        precision_at_n=float(precision),
        roc_curve=np.array(curve),
    )


def auc(
    edge_scores: np.ndarray, non_edge_scores: np.ndarray, stands_for: np.ndarray | float = 1.0
) -> float:
    """Return the chance that an edge outscores a non-edge. A tie counts half.

    Each non-edge of a sample `stands_for` that many.
    """
    order = np.argsort(non_edge_scores)
    below = np.append(0, np.cumsum(np.broadcast_to(stands_for, len(order))[order]))
    ranks = (
        np.searchsorted(non_edge_scores[order], edge_scores, side) for side in ("left", "right")
    )  # type: ignore[call-overload]
    return float(np.mean([below[rank] for rank in ranks]) / below[-1])


def examples(
    edges: np.ndarray, non_edges: np.ndarray, stands_for: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Stack the rows of edges and non-edges. Return which are edges, the rows, and weights."""
    truth = np.arange(len(edges) + len(non_edges)) < len(edges)
    weight = np.append(np.ones(len(edges)), np.broadcast_to(stands_for, len(non_edges)))
    return truth, np.concatenate([edges, non_edges]), weight


def adjusted_rand_index(first: np.ndarray, second: np.ndarray) -> float:
    """Compare two partitions into numbered parts: 1 if they are the same, about 0 by chance."""

    def pairs_within(parts: np.ndarray) -> float:
        sizes = np.bincount(parts).astype(float)
        return float(sizes @ (sizes - 1))

    both = pairs_within(first * (second.max(initial=0) + 1) + second)
    a, b = pairs_within(first), pairs_within(second)
    chance = a * b / max(len(first) * (len(first) - 1), 1)
    return (both - chance) / ((a + b) / 2 - chance) if a + b > 2 * chance else 1.0
