"""From scores to probabilities, and the bound that the scores put on the share of missing links."""

from dataclasses import dataclass

import numpy as np

from .._utils.arrays import logistic
from .learner import Examples

_N_BINS = 300


@dataclass(frozen=True)
class Calibrating:
    knots: tuple[float, ...] = (0.1, 0.4, 0.7, 0.9)  # quantiles of the hidden edges' scores
    slopes: tuple[float, float] = (0.05, 3.0)  # never flat, so that ranks stay strict
    stiffness: float = 5.0  # against changes of slope
    top_rank: int = 10  # negative samples: the scale is matched down from here
    confidence: float = 1.645  # standard errors, for the bound
    fewest_sure: int = 20


CALIBRATING = Calibrating()


@dataclass(frozen=True)
class Curve:
    """Log-odds that rise with the score, and are straight between the knots."""

    knots: np.ndarray
    slopes: np.ndarray  # one more than the knots
    height: np.ndarray  # at the first knot

    @classmethod
    def fit(cls, scores: np.ndarray, examples: Examples, ceiling: float | None) -> "Curve":
        """Fit the odds of a hidden edge against a non-edge.

        Among unknown pairs those are the odds of a link. Among non-edges they are `ceiling` times
        its probability, since even a sure link is more often missing or known than hidden.
        """
        from scipy.optimize import minimize

        knots = np.quantile(scores[examples.is_edge], CALIBRATING.knots)
        at, edges, others = _binned(scores, examples)
        basis = np.c_[np.ones(len(at)), _ramps(at, knots)]
        bends = np.diff(np.eye(len(knots) + 2)[1:], axis=0)

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            log_odds = basis @ parameters
            slope = np.ones(len(at))
            if ceiling is not None:
                log_odds, slope = np.log(ceiling) - np.logaddexp(0, -log_odds), logistic(-log_odds)
            bent = bends @ parameters
            value = (edges + others) @ np.logaddexp(0, log_odds) - edges @ log_odds
            errors = ((edges + others) * logistic(log_odds) - edges) * slope
            stiffness = CALIBRATING.stiffness
            return value + stiffness * bent @ bent / 2, errors @ basis + stiffness * bent @ bends

        start = np.append(np.log(edges.sum() / others.sum()), np.ones(len(knots) + 1))
        bounds = [(-40, 10)] + [CALIBRATING.slopes] * (len(knots) + 1)
        best = minimize(loss, start, jac=True, bounds=bounds).x
        return cls(knots, best[1:], best[:1])

    @classmethod
    def with_total(cls, scores: np.ndarray, sample_weight: np.ndarray, total: float) -> "Curve":
        """Return the line of slope 1 under which the probabilities add up to `total`."""
        from scipy.optimize import brentq

        height = -40.0
        wanted = min(total, 0.5 * sample_weight.sum())
        if wanted:
            height = brentq(lambda h: sample_weight @ logistic(scores + h) - wanted, -200, 200)
        return cls(np.zeros(1), np.ones(2), np.array([height]))

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        total = self.height + self.slopes[0] * (scores - self.knots[0])
        for knot, bend in zip(self.knots, np.diff(self.slopes), strict=True):
            total += bend * np.maximum(scores - knot, 0)
        return total


def on_final_scale(scores: np.ndarray, examples: Examples, final: np.ndarray) -> np.ndarray:
    """Move the folds' scores to where non-edges of the same rank have their `final` ones.

    The final features see more edges than any fold, and the final learner has seen the non-edges.
    """
    weight = examples.sample_weight[~examples.is_edge]
    ranks = np.geomspace(min(CALIBRATING.top_rank * np.median(weight) / weight.sum(), 0.5), 0.9, 30)

    def at_ranks(values: np.ndarray) -> np.ndarray:
        order = np.argsort(-values, kind="stable")
        return np.interp(ranks[::-1], np.cumsum(weight[order]) / weight.sum(), values[order])

    before = at_ranks(scores[~examples.is_edge])
    after = at_ranks(final)
    return scores + np.interp(scores, before, after - before)


def missing_share_bound(scores: np.ndarray, examples: Examples, hidden_share: float) -> float:
    """Return the least share, among the pairs above any score, of those that are no known edge.

    Even if all of those pairs were links, the missing ones would be that share of them.
    """
    order = np.argsort(-scores, kind="stable")
    is_cut = np.append(np.diff(scores[order]) < 0, True)
    is_edge = examples.is_edge[order]
    weight = examples.sample_weight[order]
    n_edges, others, squares = (
        np.cumsum(x)[is_cut] for x in (is_edge, weight * ~is_edge, weight**2 * ~is_edge)
    )
    z = CALIBRATING.confidence
    # A score interval on each count. A sample can miss rare non-edges, hence the added one.
    each = (squares + np.median(weight[~is_edge]) ** 2) / (others + np.median(weight[~is_edge]))
    each = np.maximum(each, 1 / hidden_share)  # a non-edge in several folds is still one pair
    error = np.sqrt(each / (others + each) + 1 / np.maximum(n_edges, 1))
    odds = hidden_share * (others + each) / np.maximum(n_edges, 1) * np.exp(z * error)
    return float((odds / (1 + odds))[n_edges >= CALIBRATING.fewest_sure].min(initial=1))


def _ramps(scores: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Return how far each score has come in each stretch between the knots."""
    lower = np.append(-np.inf, knots)
    upper = np.append(knots, np.inf)
    return np.clip(scores[:, None], lower, upper) - np.append(knots[0], knots)


def _binned(scores: np.ndarray, examples: Examples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return narrow bins' scores, with their hidden edges and the non-edges that they stand for."""
    low = scores.min()
    width = np.ptp(scores) / _N_BINS or 1
    number = ((scores - low) / width).round().astype(int)
    edges, others = (
        np.bincount(number, examples.sample_weight * x)
        for x in (examples.is_edge, ~examples.is_edge)
    )
    return low + width * np.arange(len(edges)), edges, others
