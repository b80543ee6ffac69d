"""The inner loops of the permutation test."""

import numpy as np

from .jit import kernel


@kernel
def deal_layers(
    first_tie: np.ndarray,
    pool_start: np.ndarray,
    pool_size: np.ndarray,
    pools: np.ndarray,
    uniform: np.ndarray,
    out: np.ndarray,
) -> None:
    """Give the ties of each stratum distinct layers from its pool, as Fisher and Yates shuffle."""
    for stratum in range(len(pool_start)):
        start, n_left = pool_start[stratum], pool_size[stratum]
        for tie in range(first_tie[stratum], first_tie[stratum + 1]):
            drawn = start + int(uniform[tie] * n_left)
            n_left -= 1
            out[tie] = pools[drawn]
            pools[drawn] = pools[start + n_left]
            pools[start + n_left] = out[tie]


@kernel
def pearson_sum(
    first: np.ndarray, column: np.ndarray, inverse_totals: np.ndarray, seen: np.ndarray
) -> float:
    """Return the sum of count^2 / (row total * column total) in a sparse table.

    Row r has an item in each of ``column[first[r]:first[r + 1]]``, and `seen` is zeros.
    """
    result = 0.0
    for row in range(len(first) - 1):
        items, total = column[first[row] : first[row + 1]], 0.0
        for c in items:
            total += (2 * seen[c] + 1) * inverse_totals[c]
            seen[c] += 1
        for c in items:
            seen[c] = 0
        result += total / len(items)
    return result


@kernel
def swap_layers(
    proposals: np.ndarray,
    stratum: np.ndarray,
    n_entries: np.ndarray,
    is_free: np.ndarray,
    layer: np.ndarray,
) -> None:
    """Swap the layers of each proposed two ties, if both have room in the other's layer.

    ``is_free[s, l]`` tells whether stratum s could take a tie in layer l, and has none there.
    """
    for turn in range(len(proposals)):
        first = proposals[turn, 0]
        second = proposals[turn, 1]
        a = layer[first]
        b = layer[second]
        if n_entries[first] != n_entries[second]:  # a mutual tie never replaces a one-way tie
            continue
        if is_free[stratum[first], b] and is_free[stratum[second], a]:
            layer[first] = b
            layer[second] = a
            is_free[stratum[first], b] = is_free[stratum[second], a] = False
            is_free[stratum[first], a] = is_free[stratum[second], b] = True
