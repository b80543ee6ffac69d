"""From a pair's features to its log weight, and to the likely size of that prediction's error.

Where the layer follows another, the prediction starts from the pair's own weight there and only
the change is learned. Large flows change by a few percent and small ones tenfold, so the change is
measured in units of its usual size. This is feasible generalised least squares, and it keeps the
noise of the small flows from moving the large ones.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._utils.seeds import child_seeds
from ..link_prediction.learner import Learner
from .conformal import Errors
from .regressor import fit_regressor

_TREND_SHARE = 0.5  # of the past growth, as in the theta method
_OF_MEDIAN = {"n_trees": 100, "learning_rate": 0.09, "ridge": 20.0}
_OF_CHANGE = {"n_trees": 35, "learning_rate": 0.15, "ridge": 20.0}  # between two known layers
_OF_SPREAD: dict[str, Any] = {"n_trees": 15, "depth": 3, "learning_rate": 0.15, "ridge": 30.0}


@dataclass(frozen=True)
class Predictor:
    """Its columns are features x pairs. With a `scale`, the first is the weight to start from."""

    median: Learner
    spread: Learner
    scale: Learner | None = None  # the logarithm of the usual size of a pair's change
    trend: float = 0.0  # the growth of all log weights, from the latest slice to the forecast

    def start_and_scale(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.scale is None:
            return np.zeros(columns.shape[1]), np.ones(columns.shape[1])
        return columns[0].astype(float) + self.trend, np.exp(self.scale.scores(columns))

    def logs(self, columns: np.ndarray) -> np.ndarray:
        """Return the log weights and their spreads, as 2 x n."""
        start, scale = self.start_and_scale(columns)
        change = self.median.scores(columns)
        spread = np.exp(self.spread.scores(_with_prediction(columns, change)))
        return np.array([start + scale * change, scale * spread])


def fit_predictor(
    columns: np.ndarray,
    truth: np.ndarray,
    seeds: list[int],
    n_jobs: int | None,
    progress: bool | None,
    *,
    has_start: bool,
    slices: np.ndarray | None = None,
    steps: np.ndarray | float = 1.0,
) -> tuple[Predictor, Errors]:
    """Also return the out-of-fold errors.

    In a forecast each row has one of several `slices`, which are left out whole, since a pattern of
    one year need not hold in the next. `steps` is how far each row looks ahead, over how far the
    forecast does.
    """
    median_seed, spread_seed = seeds
    fit = partial(fit_regressor, n_jobs=n_jobs, progress=progress)
    start, scale = np.zeros(len(truth)), np.ones(len(truth))
    of_scale = None
    trend = 0.0
    shock = np.zeros(len(truth))
    if has_start:
        # As in a random walk, a change grows with the root of the time.
        start = columns[0].astype(float)
        sizes = np.abs(truth - start) / np.sqrt(steps)
        (scale_seed,) = child_seeds(median_seed, 1)
        of_scale, log_scale = fit(columns, _log_sizes(sizes, 0.1), scale_seed, **_OF_SPREAD)
        scale = np.exp(log_scale) * np.sqrt(steps)
        if slices is not None:
            # What all pairs of a slice gained alike is not learned from features. Some of it is
            # expected to go on, and the rest counts as error.
            growth = _growth_by_slice((truth - start) / steps, 1 / scale, slices)
            trend = _TREND_SHARE * float(growth.mean())
            start += growth[slices] * steps
            shock = (growth[slices] - trend) * steps

    # The median, and then the size of its errors, which is larger where less is known.
    target = (truth - start) / scale
    boosting: dict[str, Any] = _OF_CHANGE if has_start and slices is None else _OF_MEDIAN
    median, change = fit(columns, target, median_seed, groups=slices, **boosting)
    log_sizes = _log_sizes(np.abs(target - change + shock / scale), 0.3)
    spread, log_spread = fit(
        _with_prediction(columns, change), log_sizes, spread_seed, **_OF_SPREAD
    )
    errors = Errors(truth, start - shock + scale * change, scale * np.exp(log_spread))
    return Predictor(median, spread, of_scale, trend), errors


def _log_sizes(sizes: np.ndarray, floor: float) -> np.ndarray:
    """Add a share of the mean size, or an error of 0 by luck would count without limit."""
    return np.log(sizes + floor * sizes.mean() + 1e-9)


def _growth_by_slice(changes: np.ndarray, weights: np.ndarray, slices: np.ndarray) -> np.ndarray:
    in_slices = (slices == each for each in range(slices.max() + 1))
    return np.array([_weighted_median(changes[rows], weights[rows]) for rows in in_slices])


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(weights[order].cumsum(), weights.sum() / 2)])


def _with_prediction(columns: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.vstack([columns, predicted.astype(np.float32)])
