"""Products with ``X' X`` for a sparse X, in one pass and without the intermediate result."""

import numpy as np

from .jit import kernel
from .layout import LOOK_AHEAD, Rows
from .vectors import add_scaled, clear, prefetch


@kernel
def add_gram_product(out: np.ndarray, X: Rows, block: np.ndarray, total: np.ndarray) -> None:
    """Set ``out += X' X @ block``."""
    (first, column, value), last = X, np.uint64(len(X.column) - 1)
    for row in range(len(first) - 1):
        clear(total)
        for entry in range(first[row], first[row + 1]):
            ahead = column[min(entry + np.uint64(LOOK_AHEAD), last)]
            prefetch(block[ahead])
            prefetch(out[ahead])
            add_scaled(total, value[entry], block[column[entry]])
        for entry in range(first[row], first[row + 1]):
            add_scaled(out[column[entry]], value[entry], total)
