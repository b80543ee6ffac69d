"""Intervals from out-of-fold errors, each divided by its predicted spread.

This is normalised conformal prediction (Papadopoulos et al., 2008), within bins of the predicted
size: errors are lopsided near the smallest weight that a layer can have.
"""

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

    def bounds(self, predicted: np.ndarray, spread: np.ndarray, level: float) -> np.ndarray:
        """Return the lower and upper log weights, as 2 x n."""
        if not self.are_counts:
            return self._bounds(predicted, spread, level)
        # Whole numbers cover more than their level, so find the one that covers closest to it.
        levels = np.linspace(max(level - 0.3, level / 2), (1 + level) / 2, 15)
        covered = [self._coverage(each) for each in levels]
        return self._bounds(predicted, spread, levels[np.abs(np.array(covered) - level).argmin()])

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
        return float(np.mean((low <= self.truth) & (self.truth <= high)))

    def _bounds(self, predicted: np.ndarray, spread: np.ndarray, level: float) -> np.ndarray:
        n_bins = int(np.clip(len(self.truth) // _ROWS_PER_BIN, 1, _MOST_BINS))
        centres = []
        quantiles = []
        standardised = self.standardised
        for rows in np.array_split(np.argsort(self.predicted, kind="stable"), n_bins):
            centres.append(np.median(self.predicted[rows]))
            # At these ranks, a further error falls between the two with just this chance.
            quantiles.append(
                np.quantile(
                    standardised[rows], [(1 - level) / 2, (1 + level) / 2], method="weibull"
                )
            )
        low, high = (np.interp(predicted, centres, side) for side in np.transpose(quantiles))
        bounds = self.within_range(
            predicted + spread * np.array([np.minimum(low, 0), np.maximum(high, 0)])
        )
        if self.are_counts:
            bounds = self.truth.min() + np.log(np.exp(bounds - self.truth.min()).round())
        return bounds + np.array([[-_TIE], [_TIE]])
