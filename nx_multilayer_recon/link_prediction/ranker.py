"""A few slopes, chosen so that each group of examples is ranked well by itself.

Layers that stand in for an unknown one differ in size, and share their pairs. A regression over all
of them then fits their differences, and ranks a further layer worse than a plain vote does. So this
climbs the mean average precision instead, by coordinate ascent (Metzler and Croft, Inf. Retr. 10,
2007), and leaves the best single feature only for a clear gain.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._utils.arrays import shares
from .._utils.parallel import stop_if_cancelled
from .._utils.ranking import average_precision
from .learner import Examples, Learner

_LEADING_SLOPE = 2.0
_TIE_BREAKING_SLOPE = 0.01
_SLOPES = 0.1, 0.3, 0.8, 2.0
_LEAST_GAIN = 1.005


def train_ranker(
    examples: Examples, is_monotone: Sequence[bool]
) -> tuple[Learner, np.ndarray, np.ndarray]:
    """Return what `train` does. With so few parameters, no score needs to be out of fold."""
    blank = Learner.blank(examples)
    logs = blank.scaled(examples.columns)
    groups = [np.flatnonzero(examples.group == group) for group in np.unique(examples.group)]

    def quality(slopes: np.ndarray) -> float:
        stop_if_cancelled()
        scores = slopes.astype(np.float32) @ logs
        return sum(
            average_precision(scores[rows], examples.is_edge[rows], examples.sample_weight[rows])
            for rows in groups
        )

    def with_slope(slopes: np.ndarray, feature: int, slope: float) -> np.ndarray:
        changed = slopes.copy()
        changed[feature] = slope
        return changed

    faint = _TIE_BREAKING_SLOPE * np.array(is_monotone)
    slopes = max(
        (with_slope(faint, feature, _LEADING_SLOPE) for feature in range(len(logs))), key=quality
    )
    best = quality(slopes)
    for feature in np.flatnonzero(slopes < _LEADING_SLOPE).tolist():
        signs = (1,) if is_monotone[feature] else (1, -1)
        for sign in signs:
            for slope in _SLOPES:  # rising, as long as it helps
                trial = with_slope(slopes, feature, sign * slope)
                value = quality(trial)
                if value < best:
                    break
                if value > _LEAST_GAIN * best:
                    slopes, best = trial, value
    typical = logs @ shares(examples.sample_weight * ~examples.is_edge)
    learner = replace(blank, typical=typical, slopes=slopes)
    return learner, learner.scores(examples.columns), np.abs(slopes) * logs.std(axis=1)
