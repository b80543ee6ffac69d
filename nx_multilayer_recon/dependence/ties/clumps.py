"""How far a layer's ties come in large clumps, such as cliques.

Two unrelated layers of two cliques each overlap by the square of one normal number, and not by the
sum of many. Their overlap has the usual variance, but a far heavier tail.
"""

import numpy as np

from ..._utils.arrays import numbered, stable_order


def clumpiness(source: np.ndarray, target: np.ndarray) -> float:
    """Return the sum of R over the 4-cycles of distinct pairs, over its squared sum of squares.

    R is the layer less ``out-degree * in-degree / edges``. The result is about 0 for independent
    ties, and ``1 / (k - 1)`` for k equal cliques: the inverse of the number of patterns in R.
    """
    m = len(source)
    if not m:
        return 0.0
    _, u = numbered(source)
    _, v = numbered(target)
    a = np.bincount(u).astype(float)
    b = np.bincount(v).astype(float)

    # R R' = A A' - y a' - a y', which gives all closed walks of four steps without forming R.
    y = np.bincount(u, b[v]) / m - a * (b @ b) / (2 * m**2)
    at_receivers = np.bincount(v, a[u])
    of_edges = 4 * _n_cycles(u, v) + a @ a + b @ b - m
    walks = of_edges - 4 * np.bincount(v, y[u]) @ at_receivers
    walks += 2 * (y @ y) * (a @ a) + 2 * (y @ a) ** 2

    # Take away the walks that use a sender or a receiver twice.
    row_squares = a - 2 * y * a
    column_squares = b - 2 * b * at_receivers / m + b**2 * (a @ a) / m**2
    p = a[u] * b[v] / m
    fourth_powers = np.sum((1 - 2 * p) * (1 - 2 * p * (1 - p))) + (a**4).sum() * (b**4).sum() / m**4
    cycles = walks - row_squares @ row_squares - column_squares @ column_squares + fourth_powers
    return float(np.clip(cycles / max(row_squares.sum(), 1) ** 2, 0, 1))


def _n_cycles(u: np.ndarray, v: np.ndarray) -> float:
    """Count the ways in which two senders both link two receivers. Both are numbered from 0."""
    from ..._kernels.overlaps import count_four_cycles

    shape = int(u.max()) + 1, int(v.max()) + 1
    if 8 * len(u) > shape[0] * shape[1]:  # BLAS is then the faster
        A = np.zeros(shape, np.float32)
        A[u, v] = 1
        common = (A @ A.T if shape[0] < shape[1] else A.T @ A).astype(float)
        np.fill_diagonal(common, 0)
        return float(np.vdot(common, common) - common.sum()) / 4
    node = np.append(u, v + shape[0])
    neighbour = np.append(v + shape[0], u)[stable_order(node)]
    degree = np.bincount(node)
    rank = degree * len(degree) + np.arange(len(degree))
    first = np.append(0, np.cumsum(degree))
    return count_four_cycles(first, neighbour, rank, np.full((len(degree), 2), -1))
