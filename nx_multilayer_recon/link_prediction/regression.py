"""A ridge logistic regression with some signs fixed, which scikit-learn's cannot do."""

import numpy as np

from .._utils.arrays import logistic
from .._utils.parallel import stop_if_cancelled
from .._utils.quadratic import signed_minimum

_MOST_STEPS = 25
_TOLERANCE = 1e-3


def logistic_regression(
    design: np.ndarray,
    truth: np.ndarray,
    weight: np.ndarray,
    ridge: np.ndarray,
    is_signed: np.ndarray,
    start: np.ndarray,
) -> np.ndarray:
    """Take Newton steps on a design of coefficients x rows. Those that `is_signed` stay >= 0."""

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = coefficients.astype(design.dtype) @ design
        misfit = np.log(1 + np.exp(-np.abs(log_odds))) + np.maximum(log_odds, 0) - truth * log_odds
        return weight @ misfit + ridge @ coefficients**2 / 2, log_odds

    best, (least, log_odds) = start, loss(start)
    for _ in range(_MOST_STEPS):
        stop_if_cancelled()
        p = logistic(log_odds)
        gradient = design @ (weight * (p - truth)).astype(design.dtype) + ridge * best
        curvature = weight * p * (1 - p)
        rows = np.flatnonzero(curvature > 1e-2 * curvature.mean())  # the rest hardly bend the loss
        scaled = design.take(rows, 1) * np.sqrt(curvature[rows]).astype(design.dtype)
        step = _feasible_step(best, gradient, scaled @ scaled.T + np.diag(ridge + 1e-6), is_signed)
        for length in 0.5 ** np.arange(30):
            trial = np.where(is_signed, np.maximum(best + length * step, 0), best + length * step)
            value, trial_log_odds = loss(trial)
            if value <= least:
                break
        else:
            break
        best, least, log_odds = trial, value, trial_log_odds
        if -gradient @ step < 2 * _TOLERANCE * least:  # a shortened step's gain would mislead
            break
    return best


def _feasible_step(
    at: np.ndarray, gradient: np.ndarray, hessian: np.ndarray, is_signed: np.ndarray
) -> np.ndarray:
    """Minimise the quadratic model within the signs. Merely clipping Newton's step can stall."""
    hessian = hessian + 1e-5 * np.diag(hessian.diagonal())  # it was summed in single precision
    return signed_minimum(hessian, hessian @ at - gradient, is_signed, is_signed & (at == 0)) - at
