"""Intervals from out-of-fold errors, each divided by its predicted spread.

This is normalised conformal prediction (Papadopoulos et al., 2008), within bins of the predicted
size: errors are lopsided near the smallest weight that a layer can have.
"""

import math
from dataclasses import dataclass

import numpy as np

_ROWS_PER_BIN = 250
_MOST_BINS = 5
_TIE = 1e-5  # logarithms are rounded, so a bound at a known weight must reach just past it


@dataclass(frozen=True)
class Errors:
    """The known edges' log weights, beside what was predicted without them."""

    truth: np.ndarray
    predicted: np.ndarray
    spread: np.ndarray

    @property
    def standardised(self) -> np.ndarray:
        return (self.truth - self.predicted) / self.spread

    def rows(self, chosen: np.ndarray) -> "Errors":
        return Errors(self.truth[chosen], self.predicted[chosen], self.spread[chosen])

    def bounds(self, predicted: np.ndarray, spread: np.ndarray, level: float) -> np.ndarray:
        """Return the lower and upper log weights, as 2 x n. The median lies between them."""
        if len(self.truth) < _rows_needed(1 - level):
            return np.tile([[-np.inf], [np.inf]], len(predicted))
        if self.are_counts and len(self.truth) >= _rows_needed((1 - level) / 4):
            # Whole numbers cover more than their level, so find the one that covers closest to it.
            levels = np.linspace(max(level - 0.3, level / 2), (1 + level) / 2, 15)
            covered = [self._coverage(each) for each in levels]
            level = levels[np.abs(np.array(covered) - level).argmin()]
        low, high = self._bounds(predicted, spread, level)
        median = self.within_range(predicted)
        return np.array([np.minimum(low, median), np.maximum(high, median)])

    def within_range(self, logs: np.ndarray) -> np.ndarray:
        """A smallest weight that many edges have, such as 1, is a floor."""
        lowest = self.truth.min()
        return np.maximum(logs, lowest) if np.count_nonzero(self.truth == lowest) > 2 else logs

    @property
    def are_counts(self) -> bool:
        """Whether all weights are small multiples of the least. That holds in any unit."""
        multiples = np.exp(self.truth - self.truth.min())
        small = multiples[multiples < 1000]
        return int(np.count_nonzero(multiples == 1)) > 2 and bool(
            np.abs(small - small.round()).max() < 0.01
        )

    def _coverage(self, level: float) -> float:
        low, high = self._bounds(self.predicted, self.spread, level)
        n_covered = np.count_nonzero((low <= self.truth) & (self.truth <= high))
        return int(n_covered) / (len(self.truth) + 1)  # as for a further edge

    def _bounds(self, predicted: np.ndarray, spread: np.ndarray, level: float) -> np.ndarray:
        rows_per_bin = max(_ROWS_PER_BIN, _rows_needed((1 - level) / 2))
        n_bins = int(np.clip(len(self.truth) // rows_per_bin, 1, _MOST_BINS))
        centres = []
        quantiles = []
        standardised = self.standardised
        for rows in np.array_split(np.argsort(self.predicted, kind="stable"), n_bins):
            centres.append(np.median(self.predicted[rows]))
            quantiles.append(_quantiles(standardised[rows], level))
        low, high = (np.interp(predicted, centres, side) for side in np.transpose(quantiles))
        bounds = self.within_range(
            predicted + spread * np.array([np.minimum(low, 0), np.maximum(high, 0)])
        )
        if self.are_counts:
            bounds = self.truth.min() + np.log(np.exp(bounds - self.truth.min()).round())
        return bounds + np.array([[-_TIE], [_TIE]])


def _rows_needed(chance: float) -> int:
    """A further error exceeds all of n errors with a chance of 1 / (n + 1). Return the least n."""
    return math.ceil(1 / chance - 1 - 1e-9)


def _quantiles(errors: np.ndarray, level: float) -> np.ndarray:
    """At these ranks, a further error falls between the two with just the chance `level`."""
    tail = (1 - level) / 2
    if len(errors) >= _rows_needed(tail):
        return np.quantile(errors, [tail, 1 - tail], method="weibull")
    # Too few for each tail to have a rank of its own, so the two share one.
    return np.array([-1, 1]) * np.quantile(np.abs(errors), level, method="weibull")
