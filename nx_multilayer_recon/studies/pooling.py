"""Estimates over networks, with intervals. Networks are the units that are resampled.

Values come as networks x quantities, with NaN where a network has none.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._utils.arrays import divided

LEVEL = 0.95
_SMALLEST_P = 1e-300  # a p-value is never 0, though it may be too small for a float


@dataclass(frozen=True)
class Pooled:
    """Each array has a value for each quantity, and NaN where there is none."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    pvalues: np.ndarray  # two-sided, of the t-test whose interval this is
    by_network: np.ndarray  # networks x quantities
    level: float

    def __getitem__(self, chosen: object) -> "Pooled":
        index: Any = chosen if isinstance(chosen, tuple) else (chosen,)
        return Pooled(
            self.estimate[index],
            self.low[index],
            self.high[index],
            self.pvalues[index],
            self.by_network[:, *index],
            self.level,
        )

    def figures(self) -> list[tuple[float, float, float]]:
        """Return each quantity's estimate, low and high, for a row of a table."""
        return list(zip(self.estimate.tolist(), self.low.tolist(), self.high.tolist(), strict=True))

    def n_agreeing(
        self, reference: np.ndarray | float = 0.0, own_references: np.ndarray | None = None
    ) -> np.ndarray:
        """Count the networks that lie on the same side of a reference as the estimate does."""
        own = self.by_network - (reference if own_references is None else own_references)
        return np.count_nonzero(np.sign(own) == np.sign(self.estimate - reference), axis=0)

    def within(self, least: float, most: float = np.inf) -> "Pooled":
        """Cut the intervals to the values that their quantity can have."""
        return replace(
            self, low=np.clip(self.low, least, most), high=np.clip(self.high, least, most)
        )


def known_mean(values: np.ndarray) -> np.ndarray:
    """Return the mean over the networks that have a value."""
    return divided(np.nansum(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0), np.nan)


def pooled_mean(values: np.ndarray, level: float) -> Pooled:
    """Return the mean, with Student's interval and his test of a mean of 0."""
    is_known = ~np.isnan(values)
    return pooled_ratio(np.where(is_known, values, 0), 1.0 * is_known, level)


def pooled_ratio(
    above: np.ndarray, below: np.ndarray, level: float, *, is_logarithmic: bool = False
) -> Pooled:
    """Return a ratio of sums, with the jackknife's interval and test of a ratio or log of 0.

    It leaves out each network in turn. For a mean, that gives Student's interval exactly.
    """
    from scipy import stats

    counts = (below > 0) | (above != 0)
    n = np.count_nonzero(counts, axis=0)
    estimate = divided(above.sum(axis=0), below.sum(axis=0), np.nan)
    without_each = divided(above.sum(axis=0) - above, below.sum(axis=0) - below, np.nan)
    with np.errstate(all="ignore"):  # one network, or a ratio of 0, leaves the interval undefined
        centre = estimate
        if is_logarithmic:
            centre, without_each = np.log(estimate), np.log(without_each)
        deviations = without_each - without_each.sum(axis=0, where=counts) / n
        error = np.sqrt((n - 1) / n * np.square(deviations).sum(axis=0, where=counts))

        margin = stats.t.ppf((1 + level) / 2, n - 1) * error
        low, high = centre - margin, centre + margin
        if is_logarithmic:
            low, high = np.exp(low), np.exp(high)
        statistic = np.where(centre == 0, 0, np.abs(centre) / error)
        pvalues = np.maximum(2 * stats.t.sf(statistic, n - 1), _SMALLEST_P)
    return Pooled(estimate, low, high, pvalues, divided(above, below, np.nan), level)


def pooled_share(is_true: np.ndarray, level: float) -> Pooled:
    """Return the share of networks in which something holds (1), with Wilson's interval."""
    from scipy import stats

    low, high, untested = np.full((3, is_true.shape[1]), np.nan)
    for at, answers in enumerate(is_true.T):
        if n := int(np.count_nonzero(~np.isnan(answers))):
            test = stats.binomtest(int(np.nansum(answers)), n)
            low[at], high[at] = test.proportion_ci(level, method="wilson")
    return Pooled(known_mean(is_true), low, high, untested, is_true, level)


def lower_median(values: np.ndarray, level: float) -> tuple[float, float, float]:
    """Return the lower median, and the order statistics that cover the true one, or NaN."""
    from scipy import stats

    low, high = stats.quantile_test(values).confidence_interval(level)
    return float(np.quantile(values, 0.5, method="lower")), float(low), float(high)


def pvalues_in_any(pvalues: np.ndarray) -> np.ndarray:
    """Test by Fisher's method that a null holds in every network that has a p-value for it."""
    from scipy import stats

    n_known = np.count_nonzero(~np.isnan(pvalues), axis=0)
    known_first = np.sort(np.maximum(pvalues, _SMALLEST_P), axis=0)
    combined = np.full(n_known.shape, np.nan)
    # SciPy would omit the NaNs of one quantity at a time, which is slow for many layers.
    for n in np.unique(n_known[n_known > 0]):
        has_n = n_known == n
        combined[has_n] = stats.combine_pvalues(known_first[:n, has_n], "fisher", axis=0).pvalue
    return np.maximum(combined, _SMALLEST_P)
