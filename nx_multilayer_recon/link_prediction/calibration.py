"""From scores to probabilities, and what the examples tell of the share of missing links.

Let g be a pair's chance of being a link, given a score that was computed without it, and s the
share of the links that was missing before any test. One likelihood takes in every example:

    known from the start   (1 - s) g        tested, and absent   1 - g
    found by a test        s g              untested             1 - (1 - s) g

The odds that an untested pair is a link are then s times g's. Only tests can tell s (compare Elkan
and Noto, KDD 2008). Where whole pairs were hidden, no link hides among the non-edges, and s is 0.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils.arrays import logistic
from .learner import Learner

KNOWN, FOUND, ABSENT, UNTESTED = range(4)

_N_BINS = 300
_KNOTS = 0.1, 0.4, 0.7, 0.9  # quantiles of the hidden edges' scores
_SLOPES = 0.05, 3.0  # never flat, so that ranks stay strict
_STIFFNESS = 5.0  # against changes of slope
_SHARE_PRIOR_ERROR = 2.0  # of its log-odds, which a dozen tests outweigh
_CONFIDENCE = 1.645  # standard errors, for the bound
_FEWEST_SURE = 20


class Curve(NamedTuple):
    """Log-odds that rise with the score, and are straight between the knots."""

    knots: np.ndarray
    slopes: np.ndarray  # one more than the knots
    height: np.ndarray  # at the first knot


class Calibrated(NamedTuple):
    """The learner for one kind of pair, with the curve from its scores to log-odds."""

    learner: Learner
    curve: Curve
    level_error: float  # the standard deviation of an error in log-odds that all pairs share


class Share(NamedTuple):
    """The share of a layer's links that was missing before any test."""

    value: float
    error: float  # of its log-odds: 0 if the user stated it, and infinite if it is only a default
    bound: float


class Tally(NamedTuple):
    """Examples in narrow bins of their score."""

    scores: np.ndarray
    counts: np.ndarray  # outcomes x bins
    knots: np.ndarray


STRAIGHT = Curve(np.zeros(1), np.ones(2), np.zeros(1))


def on_curve(curve: Curve, scores: np.ndarray) -> np.ndarray:
    total = curve.height + curve.slopes[0] * (scores - curve.knots[0])
    for knot, bend in zip(curve.knots, np.diff(curve.slopes), strict=True):
        total += bend * np.maximum(scores - knot, 0)
    return total


def log_odds_of(calibrated: Calibrated, columns: np.ndarray) -> np.ndarray:
    return on_curve(calibrated.curve, calibrated.learner.scores(columns))


def raised(curve: Curve, shift: float) -> Curve:
    return curve._replace(height=curve.height + shift)


def tallied(
    scores: np.ndarray, outcome: np.ndarray, weight: np.ndarray, deleted_share: float | None
) -> Tally:
    """Count each pair once: a round has all non-edges, but only `deleted_share` of the edges."""
    weight = weight * np.where(outcome >= ABSENT, deleted_share or 1, 1)
    width = np.ptp(scores) / _N_BINS or 1
    number = ((scores - scores.min()) / width).round().astype(int)
    counts = np.bincount(outcome * (_N_BINS + 1) + number, weight, 4 * (_N_BINS + 1))
    knots = np.quantile(scores[outcome <= FOUND], _KNOTS)
    return Tally(scores.min() + width * np.arange(_N_BINS + 1), counts.reshape(4, -1), knots)


def where_most_were_tested(tally: Tally) -> Tally:
    """Set aside the results below the score down to which most of the open pairs were tested.

    Where only a few were, something other than this score chose them, and they are no fair sample.
    """
    counts = tally.counts.copy()
    n_tested = np.cumsum((counts[FOUND] + counts[ABSENT])[::-1])[::-1]
    n_untested = np.cumsum(counts[UNTESTED][::-1])[::-1]
    is_well_tested = n_tested >= np.maximum(n_untested, _FEWEST_SURE / 2)
    below = slice(is_well_tested.argmax())
    counts[UNTESTED, below] += counts[FOUND, below] + counts[ABSENT, below]
    counts[[FOUND, ABSENT], below] = 0
    return tally._replace(counts=counts)


def fit_curve(tally: Tally, share: float) -> Curve:
    """Return the log-odds that an untested pair is a link or, with no `share`, that any pair is."""
    log_odds = np.log(share / (1 - share)) if share else -40.0
    parameters, _ = _most_likely(tally, log_odds, is_fixed=True)
    curve = Curve(tally.knots, parameters[1:-1], parameters[:1])
    return raised(curve, np.log(share)) if share else curve


def estimated_share(tally: Tally, guess: float) -> tuple[float, float]:
    """Return the missing share that the tests suggest, and the standard error of its log-odds."""
    parameters, loss = _most_likely(tally, np.log(guess / (1 - guess)), is_fixed=False)
    steps = 1e-4 * np.eye(len(parameters))
    hessian = np.array([loss(parameters + d)[1] - loss(parameters - d)[1] for d in steps]) / 2e-4
    variance = np.linalg.pinv(hessian, hermitian=True)[-1, -1]
    error = variance**0.5 if 0 < variance < _SHARE_PRIOR_ERROR**2 else _SHARE_PRIOR_ERROR
    return float(logistic(parameters[-1])), float(error)


def _most_likely(
    tally: Tally, share_log_odds: float, is_fixed: bool
) -> tuple[np.ndarray, Callable[[np.ndarray], tuple[float, np.ndarray]]]:
    """Return the height and slopes of g's log-odds and then the log-odds of s, and the loss."""
    from scipy.optimize import minimize

    known, found, absent, untested = tally.counts
    links = known + found
    pairs = links + absent + untested
    basis = np.c_[np.ones(len(tally.scores)), _ramps(tally.scores, tally.knots)]
    bends = np.diff(np.eye(len(tally.knots) + 2)[1:], axis=0)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        of_g = basis @ parameters[:-1]
        of_s = parameters[-1]
        log_s = -np.logaddexp(0, -of_s)
        log_likelihood = links @ of_g - pairs @ np.logaddexp(0, of_g)
        log_likelihood += untested @ np.logaddexp(0, of_g + log_s)
        log_likelihood += known.sum() * (log_s - of_s) + found.sum() * log_s

        # The gradient sets the links that there are against those that are expected.
        s = np.exp(log_s)
        left = untested * logistic(of_g + log_s)
        by_curve = (pairs * logistic(of_g) - links - left) @ basis
        by_share = known.sum() * s - (found.sum() + left.sum()) * (1 - s)

        bent = bends @ parameters[:-1]
        pull = (of_s - share_log_odds) / _SHARE_PRIOR_ERROR**2
        penalty = (_STIFFNESS * bent @ bent + pull * (of_s - share_log_odds)) / 2
        gradient = np.append(by_curve + _STIFFNESS * bent @ bends, by_share + pull)
        return penalty - log_likelihood, gradient

    height = np.log(links.sum() / max((absent + untested).sum(), 1e-9))
    start = [height, *np.ones(len(tally.knots) + 1), share_log_odds]
    share_bounds = (share_log_odds, share_log_odds) if is_fixed else (-7, 7)
    bounds = [(-40, 15), *[_SLOPES] * (len(tally.knots) + 1), share_bounds]
    return minimize(loss, start, jac=True, bounds=bounds).x, loss


def shift_to_total(log_odds: np.ndarray, sample_weight: np.ndarray, total: float) -> float:
    """Return what to add to all log-odds, so that the probabilities add up to `total`."""
    from scipy.optimize import brentq

    wanted = min(total, 0.99 * sample_weight.sum())
    if wanted <= 0:
        return -40.0
    return brentq(lambda shift: sample_weight @ logistic(log_odds + shift) - wanted, -300, 300)


def after_results(
    curve: Curve, scores: np.ndarray, is_link: np.ndarray, prior_error: float
) -> tuple[Curve, float]:
    """Fit a curve's height to tested pairs, and its slope above even odds. Also return the error.

    Tests go to the likeliest pairs. If those were overrated, the rest need not be by as much.
    """
    from scipy.optimize import brentq, minimize

    log_odds = on_curve(curve, scores)
    design = np.array([np.ones(len(scores)), np.maximum(log_odds, 0)])

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        changed = log_odds + change @ design
        penalty = change @ change / prior_error**2 / 2
        gradient = design @ (logistic(changed) - is_link) + change / prior_error**2
        return np.logaddexp(0, changed).sum() - changed @ is_link + penalty, gradient

    bounds = [(None, None), (_SLOPES[0] - 1, None)]
    shift, steepening = change = minimize(loss, np.zeros(2), jac=True, bounds=bounds).x
    p = logistic(log_odds + change @ design)
    information = (design * p * (1 - p)) @ design.T + np.eye(2) / prior_error**2

    # The score of even odds becomes one more knot.
    even = brentq(lambda score: on_curve(curve, np.array([score]))[0], -1e4, 1e4)
    at = int(np.searchsorted(curve.knots, even))
    knots = np.insert(curve.knots, at, even)
    slopes = np.insert(curve.slopes, at, curve.slopes[at])
    slopes[at + 1 :] *= 1 + steepening
    height = on_curve(curve, knots[:1]) + shift
    return Curve(knots, slopes, height), float(np.linalg.inv(information)[0, 0] ** 0.5)


def missing_share_bound(
    scores: np.ndarray, is_known: np.ndarray, sample_weight: np.ndarray, deleted_share: float
) -> float:
    """Return the least share, among the pairs above any score, of those that were no known edge.

    Even if all of those pairs were links, the missing ones would be that share of them.
    """
    order = np.argsort(-scores, kind="stable")
    is_cut = np.append(np.diff(scores[order]) < 0, True)
    is_known = is_known[order]
    weight = sample_weight[order]
    n_edges, others, squares = (
        np.cumsum(x)[is_cut] for x in (is_known, weight * ~is_known, weight**2 * ~is_known)
    )
    # A score interval on each count. A sample can miss rare non-edges, hence the added one.
    usual = np.median(weight[~is_known])
    each = (squares + usual**2) / (others + usual)
    each = np.maximum(each, 1 / deleted_share)  # a non-edge in several folds is still one pair
    error = np.sqrt(each / (others + each) + 1 / np.maximum(n_edges, 1))
    odds = deleted_share * (others + each) / np.maximum(n_edges, 1) * np.exp(_CONFIDENCE * error)
    return float((odds / (1 + odds))[n_edges >= _FEWEST_SURE].min(initial=1))


def _ramps(scores: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Return how far each score has come in each stretch between the knots."""
    lower = np.append(-np.inf, knots)
    upper = np.append(knots, np.inf)
    return np.clip(scores[:, None], lower, upper) - np.append(knots[0], knots)
