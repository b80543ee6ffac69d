"""Estimates over networks, with intervals. Networks are the units that are resampled."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._utils.arrays import divided

LEVEL = 0.95


@dataclass(frozen=True)
class Pooled:
    """Each array has a value for each quantity, and NaN where there is none."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    by_network: np.ndarray  # networks x quantities
    level: float = LEVEL

    def __getitem__(self, chosen: object) -> "Pooled":
        index: Any = chosen if isinstance(chosen, tuple) else (chosen,)
        return Pooled(
            self.estimate[index],
            self.low[index],
            self.high[index],
            self.by_network[:, *index],
            self.level,
        )

    def n_agreeing(
        self, reference: np.ndarray | float = 0.0, own_references: np.ndarray | None = None
    ) -> np.ndarray:
        """Count the networks that lie on the same side of a reference as the estimate does."""
        own = self.by_network - (reference if own_references is None else own_references)
        return np.count_nonzero(np.sign(own) == np.sign(self.estimate - reference), axis=0)


def pooled_mean(values: np.ndarray, level: float = LEVEL) -> Pooled:
    """Return the mean over the networks that have a value, with Student's interval."""
    is_known = ~np.isnan(values)
    return pooled_ratio(np.where(is_known, values, 0), 1.0 * is_known, level)


def pooled_ratio(
    above: np.ndarray, below: np.ndarray, level: float = LEVEL, *, is_logarithmic: bool = False
) -> Pooled:
    """Return a ratio of sums over networks, with the jackknife's interval.

    It leaves out each network in turn. For a mean, that gives Student's interval exactly.
    """
    from scipy.special import stdtrit

    counts = below > 0
    n = np.count_nonzero(counts, axis=0)
    estimate = divided(above.sum(axis=0), below.sum(axis=0), np.nan)
    without_each = divided(above.sum(axis=0) - above, below.sum(axis=0) - below, np.nan)
    with np.errstate(all="ignore"):  # one network, or a ratio of 0, leaves the interval undefined
        centre = np.log(estimate) if is_logarithmic else estimate
        without_each = np.log(without_each) if is_logarithmic else without_each
        deviations = np.where(
            counts, without_each - np.where(counts, without_each, 0).sum(axis=0) / n, 0
        )
        error = np.sqrt((n - 1) / n * np.square(deviations).sum(axis=0))
        margin = stdtrit(n - 1, (1 + level) / 2) * error
        low, high = (
            np.exp(bound) if is_logarithmic else bound
            for bound in (centre - margin, centre + margin)
        )
    return Pooled(estimate, low, high, divided(above, below, np.nan), level)


def pooled_share(is_true: np.ndarray, level: float = LEVEL) -> Pooled:
    """Return the share of networks in which something holds (1), with Wilson's interval."""
    from scipy.special import ndtri

    n = np.count_nonzero(~np.isnan(is_true), axis=0)
    share = divided(np.nansum(is_true, axis=0), n, np.nan)
    z = ndtri((1 + level) / 2)
    centre = (n * share + z**2 / 2) / (n + z**2)
    margin = z * np.sqrt(n * share * (1 - share) + z**2 / 4) / (n + z**2)
    return Pooled(
        share,
        np.clip(centre - margin, 0, share),
        np.clip(centre + margin, share, 1),
        is_true,
        level,
    )


def pooled_median(values: np.ndarray, level: float = LEVEL) -> Pooled:
    """Return a quantity's lower median, and the order statistics that cover the true one."""
    from scipy.special import bdtr

    ordered = np.sort(values)
    n = len(ordered)
    n_outside = np.count_nonzero(bdtr(np.arange(n), n, 0.5) <= (1 - level) / 2)
    low, high = (ordered[n_outside - 1], ordered[-n_outside]) if n_outside else (np.nan, np.nan)
    return Pooled(
        np.array([ordered[(n - 1) // 2]]), np.array([low]), np.array([high]), values[:, None], level
    )


def within(pooled: Pooled, least: float, most: float = np.inf) -> Pooled:
    """Cut an interval to the values that its quantity can have."""
    return replace(
        pooled, low=np.clip(pooled.low, least, most), high=np.clip(pooled.high, least, most)
    )
