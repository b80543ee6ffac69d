"""A ridge logistic regression with some coefficients kept >= 0, which scikit-learn's cannot do."""

import numpy as np

from .._utils.arrays import logistic
from .._utils.parallel import stop_if_cancelled
from .._utils.quadratic import constrained_minimum

_MOST_STEPS = 25
_TOLERANCE = 1e-3


def logistic_regression(
    design: np.ndarray,
    is_edge: np.ndarray,
    sample_weight: np.ndarray,
    offset: np.ndarray | float,
    ridge: np.ndarray,
    is_non_negative: np.ndarray,
    start: np.ndarray,
) -> np.ndarray:
    """Take Newton steps with a backtracking line search, on a design of coefficients x rows."""

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = offset + coefficients.astype(design.dtype) @ design
        log_loss = (
            np.log(1 + np.exp(-np.abs(log_odds))) + np.maximum(log_odds, 0) - is_edge * log_odds
        )
        return sample_weight @ log_loss + ridge @ coefficients**2 / 2, log_odds

    best = start
    least, log_odds = loss(start)
    for _ in range(_MOST_STEPS):
        stop_if_cancelled()
        p = logistic(log_odds)
        gradient = design @ (sample_weight * (p - is_edge)).astype(design.dtype) + ridge * best
        curvature = sample_weight * p * (1 - p)
        rows = np.flatnonzero(curvature > 1e-2 * curvature.mean())  # the rest hardly bend the loss
        scaled = design.take(rows, 1) * np.sqrt(curvature[rows]).astype(design.dtype)
        hessian = scaled @ scaled.T + np.diag(ridge + 1e-6)
        step = _feasible_step(best, gradient, hessian, is_non_negative)
        for length in 0.5 ** np.arange(30):
            trial = best + length * step
            trial[is_non_negative] = np.maximum(trial[is_non_negative], 0)
            value, trial_log_odds = loss(trial)
            if value <= least:
                break
        else:
            break
        best = trial
        least = value
        log_odds = trial_log_odds
        # Stop by the Newton decrement, since a shortened step's own gain would mislead.
        if -gradient @ step < 2 * _TOLERANCE * least:
            break
    return best


def _feasible_step(
    at: np.ndarray, gradient: np.ndarray, hessian: np.ndarray, is_non_negative: np.ndarray
) -> np.ndarray:
    """Minimise the quadratic model within the signs. Merely clipping Newton's step can stall."""
    hessian = hessian + 1e-5 * np.diag(hessian.diagonal())  # it was summed in single precision
    is_zero = is_non_negative & (at == 0)
    return constrained_minimum(hessian, hessian @ at - gradient, is_non_negative, is_zero) - at
