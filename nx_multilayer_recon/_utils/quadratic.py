"""Least squares with signs, from the normal equations.

SciPy's solvers want a design matrix and cannot start from a guess. On a Cholesky factor of the same
problems they took 4 to 23 times as long.
"""

import numpy as np

_N_BOLD_STEPS = 10


def constrained_minimum(
    hessian: np.ndarray,
    linear: np.ndarray,
    is_non_negative: np.ndarray | bool = True,
    is_zero: np.ndarray | None = None,
) -> np.ndarray:
    """Minimise ``x' hessian x / 2 - linear' x``, with x >= 0 where it `is_non_negative`.

    This is block principal pivoting (Judice and Pires, Comput. Oper. Res. 21, 1994), from a guess
    at which entries are zero. The hessian must be positive definite.
    """
    is_zero = np.zeros(len(linear), bool) if is_zero is None else is_zero.copy()
    rounding = 1e-10 * np.abs(linear).max(initial=0)
    for step in range(_N_BOLD_STEPS + 20 * len(linear)):
        x = np.zeros(len(linear))
        free = np.flatnonzero(~is_zero)
        x[free] = np.linalg.solve(hessian.take(free, 0).take(free, 1), linear[free])
        wrong = np.flatnonzero(
            np.where(is_zero, hessian @ x - linear < -rounding, is_non_negative & (x < 0))
        )
        if not len(wrong):
            break
        is_zero[wrong if step < _N_BOLD_STEPS else wrong[-1]] ^= True  # one at a time cannot cycle
    return np.where(is_non_negative, np.maximum(x, 0), x)
