"""How well scores put edges above non-edges, and how well two partitions agree."""

from typing import NamedTuple

import numpy as np

# Good predictors do most of their climbing at tiny false positive rates.
_FALSE_RATES = np.union1d(np.linspace(0, 1, 401), np.geomspace(1e-6, 0.1, 101))
BANDS = (0, 0.001, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1)


class Ranking(NamedTuple):
    auc: float
    average_precision: float
    precision_at_n: float
    hits: float
    expected_hits: float
    bands: np.ndarray  # the pairs, the sum of their scores, and the edges in each
    roc_curve: np.ndarray  # false and true positive rates, on a grid that all curves share


def judge_ranking(
    edge_scores: np.ndarray, non_edge_scores: np.ndarray, stands_for: np.ndarray, n: int
) -> Ranking:
    scores = np.append(edge_scores, non_edge_scores)
    values, tie = np.unique(-scores, return_inverse=True)
    edges = np.bincount(tie[: len(edge_scores)], minlength=len(values))
    pairs = edges + np.bincount(tie[len(edge_scores) :], stands_for, len(values))
    found = np.append(0, np.cumsum(edges))
    listed = np.append(0, np.cumsum(pairs))
    true_rate = found / found[-1]
    false_rate = (listed - found) / (listed - found)[-1]
    # Between its corners a curve is straight, which is the mean over all orders of a tie.
    hits = np.interp(n, listed, found)
    expected = np.nan
    bands = np.zeros((len(BANDS) - 1, 3))
    if scores.min() >= 0 and scores.max() <= 1:
        expected = np.interp(n, listed, np.append(0, np.cumsum(-values * pairs)))
        band = np.searchsorted(BANDS[1:-1], -values, side="right")
        bands = np.transpose(
            [np.bincount(band, x, len(bands)) for x in (pairs, -values * pairs, edges)]
        )
    curve = np.append(0, _FALSE_RATES), np.append(0, np.interp(_FALSE_RATES, false_rate, true_rate))
    return Ranking(
        auc=float(np.trapezoid(true_rate, false_rate)),
        average_precision=float(edges @ (found[1:] / listed[1:]) / found[-1]),
        precision_at_n=float(hits / min(n, listed[-1])),
        hits=float(hits),
        expected_hits=float(expected),
        bands=bands,
        roc_curve=np.array(curve),
    )


def average_precision(scores: np.ndarray, is_edge: np.ndarray, sample_weight: np.ndarray) -> float:
    """Return the mean precision at the edges. Pairs with one score enter the list together.

    A row that stands for several edges has their number in `is_edge`.
    """
    order = np.argsort(-scores)
    is_last_of_tie = np.append(np.diff(scores[order]) < 0, True)
    found = np.cumsum(is_edge[order])[is_last_of_tie]
    listed = np.cumsum(sample_weight[order])[is_last_of_tie]
    return float(np.diff(found, prepend=0) @ (found / listed) / max(found[-1], 1))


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


def adjusted_rand_index(first: np.ndarray, second: np.ndarray) -> float:
    """Compare two partitions into numbered parts: 1 if they are the same, about 0 by chance."""

    def pairs_within(parts: np.ndarray) -> float:
        sizes = np.bincount(parts).astype(float)
        return float(sizes @ (sizes - 1))

    both = pairs_within(first * (second.max(initial=0) + 1) + second)
    a, b = pairs_within(first), pairs_within(second)
    chance = a * b / max(len(first) * (len(first) - 1), 1)
    return (both - chance) / ((a + b) / 2 - chance) if a + b > 2 * chance else 1.0
