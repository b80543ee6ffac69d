"""Robust p-values, and the intervals that invert them.

Each dyad adds a score to a coefficient, and at the true value the scores have the mean 0. That is
tested by empirical likelihood. Unlike a Wald test, it takes the scores' spread under the
hypothesis, and follows their skew where a few shared edges carry an effect. Dependence between
dyads widens the result by the design effect, as in surveys.
"""

from collections.abc import Callable

import numpy as np

from ..._utils.arrays import divided
from .design import Rows
from .fitting import Fit
from .sandwich import Spread, spread_of

_MOST_ROWS = 2**17  # of more rows, those with little influence are sampled
_SAMPLE = 2**15
_LEAST_ERROR = 1e-10  # of a coefficient between variables of the length 1
_MOST_DOUBLINGS = 30
_SMALLEST_P = 1e-300


def robust_tests(fit: Fit, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each term's p-value, and its interval as a row."""
    spread = spread_of(fit)
    rows = _influential_rows(fit)
    pulls = np.moveaxis(rows.terms @ fit.inverse, -1, 0)
    eta = rows.terms @ fit.coefficients
    residuals = fit.residuals(rows)
    pvalues, intervals = [], []
    for term, pull in enumerate(pulls):
        test = _TermTest(fit, term, spread, rows, pull, eta, *residuals)
        pvalues.append(test.pvalue(0))
        intervals.append([test.bound(side, 1 - level) for side in (-1, 1)])
    return np.array(pvalues), np.array(intervals)


class _TermTest:
    """Tests any value of one coefficient. The others follow it, to stay near their best."""

    def __init__(
        self,
        fit: Fit,
        term: int,
        spread: Spread,
        rows: Rows,
        pull: np.ndarray,
        eta: np.ndarray,
        residual: np.ndarray,
        variance: np.ndarray,
    ) -> None:
        inverse = fit.inverse[term, term]
        self._family = fit.family
        self._estimate = fit.coefficients[term]
        self._degrees_of_freedom = spread.degrees_of_freedom[term]
        self._count = rows.count / spread.lump[term]
        self._response = rows.response.copy()
        self._is_seen = rows.is_seen.copy()
        self._eta = eta
        self._term = pull / inverse  # what the other terms leave of it
        self._known: dict[float, float] = {}

        # The scores' sum is 0 at the estimate, and is kept so where the rows are a sample.
        scores = (self._term * residual).sum(axis=0)
        self._centre = np.average(scores, weights=rows.count)

        # The robust standard error, over the one that these rows give by themselves.
        information = (variance * self._term**2).sum(axis=0) @ self._count
        own = self._count @ scores**2 / information**2
        ratio = max(spread.independent[term] / own if own else 0, spread.inflation[term])
        self._stretch = np.sqrt(ratio * spread.design_effect[term])

        # An exact fit leaves only rounding in the coefficients that should be 0.
        self._rounding = _LEAST_ERROR * np.sqrt(inverse * fit.n_pairs * fit.mean_square)
        if fit.family.name != "linear":
            self._rounding = _LEAST_ERROR * np.sqrt(inverse)
        rough = max(spread.independent[term], fit.dispersion * inverse)
        self._error = max(np.sqrt(rough * spread.design_effect[term]), self._rounding)

    def pvalue(self, value: float) -> float:
        if value not in self._known:
            self._known[value] = self._pvalue(value)
        return self._known[value]

    def _pvalue(self, value: float) -> float:
        from scipy.special import stdtr

        if abs(value - self._estimate) <= self._rounding:
            return 1.0
        eta = self._eta + (value - self._estimate) / self._stretch * self._term
        residual = self._is_seen * (self._response - self._family.mean(eta))
        variance = self._is_seen * self._family.variance(eta)
        sign = np.sign(self._estimate - value)  # so that the scores' sum is positive
        scores = sign * ((self._term * residual).sum(axis=0) - self._centre)
        total = self._count @ scores
        if total <= 0:
            return 1.0

        # Scores that happen to be missing, as where thin layers do not meet, must not count as
        # impossible. The hypothesis may put weight on the lowest that a pair could have had, until
        # the variance reaches the one that the family expects.
        extremes = [self._term.min(), self._term.max()], [residual.min(), residual.max()]
        lowest = (sign * np.outer(*extremes)).min()
        weights = variance * self._count
        expected = np.sum(residual**2 * self._count) * _ratio(
            np.sum(weights * self._term**2), np.sum(weights)
        )
        tilt = _tilt(scores, self._count, max(_ratio(1, -lowest), _ratio(total, expected)))

        # The signed root of the likelihood ratio gives the near tail. The far one begins at the
        # same distance, to which Pearson's statistic, tilt * total, carries the root over.
        near = np.sqrt(max(2 * self._count @ np.log1p(tilt * scores), 0))
        if not near:
            return 1.0
        tails = stdtr(self._degrees_of_freedom, [-near, -tilt * total / near])
        return float(np.clip(tails.sum(), _SMALLEST_P, 1))

    def bound(self, side: int, alpha: float) -> float:
        """Return the value on one side of the estimate at which the p-value falls to `alpha`."""
        from scipy.special import ndtri

        def excess(value: float) -> float:  # nearly linear, on the scale of a z-value
            return ndtri(alpha / 2) - ndtri(self.pvalue(value) / 2)

        # Start from 0 where it lies on this side, so that the interval agrees with the p-value.
        inside = self._estimate + side * self._rounding / 2
        if side * inside < 0:
            if excess(0) >= 0:
                return self._search(excess, inside, side, 0.0)
            inside = 0.0
        return self._search(excess, inside, side, side * np.inf)

    def _search(
        self, excess: Callable[[float], float], inside: float, side: int, last: float
    ) -> float:
        from scipy.optimize import brentq

        step = 2.5 * self._error
        for _ in range(_MOST_DOUBLINGS):
            outside = side * min(side * inside + step, side * last)
            if excess(outside) >= 0:
                return brentq(excess, inside, outside, xtol=1e-7 * self._error)
            inside, step = outside, 2 * step
        return last


def _tilt(scores: np.ndarray, count: np.ndarray, most: float) -> float:
    """Return the t, up to `most`, at which the weights 1 / (1 + t * score) give the mean 0."""
    low, high = 0.0, min(most, (1 - 1e-9) * _ratio(1, -scores.min()))
    if not np.isfinite(high):
        return 0.0
    if count @ (scores / (1 + high * scores)) >= 0:
        return high

    # Newton's method, kept within the bracket.
    tilt = 0.0
    for _ in range(100):
        weighted = scores / (1 + tilt * scores)
        mean, slope = count @ weighted, count @ weighted**2
        if mean**2 < 1e-16 * slope:
            break
        low, high = (tilt, high) if mean > 0 else (low, tilt)
        tilt += mean / slope
        if not low < tilt < high:
            tilt = (low + high) / 2
    return tilt


def _ratio(above: float, below: float) -> float:
    return float(above) / float(below) if below > 0 else np.inf


def _influential_rows(fit: Fit) -> Rows:
    """Return all rows if they are few, and else a sample that holds all those of any influence.

    A sample shapes only the skew of an interval. Its centre and width come from all rows.
    """
    values, counts = [], []
    for rows in fit.design.rows():
        values.append(rows.values)
        counts.append(rows.count)
        if sum(map(len, counts)) > _MOST_ROWS:
            return _sampled_rows(fit)
    return Rows(np.concatenate(values, axis=1), np.concatenate(counts))


def _sampled_rows(fit: Fit) -> Rows:
    rng = np.random.default_rng(0)
    values, counts = [], []
    for rows in fit.design.rows():
        # A row's share of the leverage, of Cook's distance, of the residuals and of the pairs.
        residual, variance = fit.residuals(rows)
        leverage = variance * np.vecdot(rows.terms @ fit.inverse, rows.terms) / len(fit.inverse)
        size = rows.is_seen + divided(residual**2, fit.dispersion * variance)
        share = rows.count * (size * (leverage + 1 / fit.n_pairs)).sum(axis=0)
        chance = np.minimum(_SAMPLE * share, 1)
        is_drawn = rng.random(len(chance)) < chance
        values.append(rows.values[:, is_drawn])
        counts.append(rows.count[is_drawn] / chance[is_drawn])
    return Rows(np.concatenate(values, axis=1), np.concatenate(counts))
