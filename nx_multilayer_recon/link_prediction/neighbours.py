"""The common neighbours of given pairs, without forming any N x N product."""

import numpy as np
from scipy import sparse

from .._kernels.layout import Rows, unsigned
from .._utils.arrays import stable_order
from .._utils.parallel import stop_if_cancelled

_CHUNK = 1 << 16  # pairs: Ctrl-C is seen between chunks


def common_neighbours(
    left: sparse.csr_array, right: sparse.csr_array, source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Return ``(left @ right.T)[source, target]`` exactly. A pair costs its shorter row."""
    from .._kernels.triangles import sparse_row_products

    is_left_longer = np.diff(left.indptr).take(source) > np.diff(right.indptr).take(target)
    sums = np.zeros(len(source))
    spread = np.zeros(left.shape[1])
    rows = (Rows.of(left), Rows.of(right))
    for chosen, matrices, hub, other in (
        (is_left_longer, rows, source, target),
        (~is_left_longer, rows[::-1], target, source),
    ):
        pairs = np.flatnonzero(chosen)
        pairs = pairs[stable_order(hub[pairs])]
        for first in range(0, len(pairs), _CHUNK):
            stop_if_cancelled()
            part = pairs[first : first + _CHUNK]
            found = np.empty(len(part))
            sparse_row_products(
                *matrices, unsigned(hub[part]), unsigned(other[part]), spread, found
            )
            sums[part] = found
    return sums
