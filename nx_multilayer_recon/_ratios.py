"""Division in which an empty total is no error."""

import numpy as np


def divided(above: np.ndarray, below: np.ndarray, undefined: float = 0.0) -> np.ndarray:
    out = np.full(np.broadcast_shapes(above.shape, below.shape), undefined)
    return np.divide(above, below, out=out, where=below > 0)


def shares(values: np.ndarray, axis: int | tuple[int, ...] = -1) -> np.ndarray:
    """Scale values to sum 1 along an axis. Zeros stay zeros."""
    return divided(values, values.sum(axis=axis, keepdims=True))
