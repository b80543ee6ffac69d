"""The inner loop of `compare_layers`: one layer against each later one."""

import numpy as np

from .jit import kernel
from .layout import PairwiseScratch

TOTAL, SQUARES, FOURTHS, MASS, MASS_SQUARES = range(5)


@kernel
def compare_with_later(
    a: int,
    scratch: PairwiseScratch,
    out: np.ndarray,
    first: np.ndarray,
    pair: np.ndarray,
    counts: np.ndarray,
    reverse: np.ndarray,
    cell: np.ndarray,
    mask_of: np.ndarray,
    is_observed: np.ndarray,
) -> None:
    """Fill ``out[b, partition]`` with the sums that `dependence/pairwise.py` names.

    Layer l has the `pair` numbers and `counts` ``first[l]:first[l + 1]``. The scratch is zeros.
    """
    own, other, d, listed, by_cell = scratch
    for b in range(a + 1, len(first) - 1):
        n, total_a, total_b = 0, 0.0, 0.0
        for entry in range(first[a], first[a + 1]):
            if is_observed[mask_of[b], pair[entry]]:
                own[pair[entry]], listed[n] = counts[entry], pair[entry]
                n, total_a = n + 1, total_a + counts[entry]
        for entry in range(first[b], first[b + 1]):
            if is_observed[mask_of[a], pair[entry]]:
                other[pair[entry]], listed[n] = counts[entry], pair[entry]
                n, total_b = n + (own[pair[entry]] == 0), total_b + counts[entry]
        share = total_a / (total_a + total_b)
        squares = reciprocal = 0.0
        for p in listed[:n]:
            d[p] = own[p] - share * (own[p] + other[p])
            squares += d[p] ** 2
            reciprocal += 2 * d[p] * d[reverse[p]]  # 0 until the second of the two is set

        for partition in range(len(cell)):
            for p in listed[:n]:
                sums, mass = by_cell[cell[partition, p]], own[p] + other[p]
                sums[TOTAL] += d[p]
                sums[SQUARES] += d[p] ** 2
                sums[FOURTHS] += d[p] ** 4
                sums[MASS] += mass
                sums[MASS_SQUARES] += mass**2
            found = out[b, partition]
            for p in listed[:n]:
                sums = by_cell[cell[partition, p]]
                if sums[MASS]:
                    found[0] += (sums[TOTAL] ** 2 - sums[SQUARES]) / sums[MASS]
                    found[1] += (sums[SQUARES] ** 2 - sums[FOURTHS]) / sums[MASS] ** 2
                    found[2] += 1 - sums[MASS_SQUARES] / sums[MASS] ** 2
                    sums.fill(0.0)
            found[3], found[4], found[5], found[6] = squares, reciprocal, total_a, total_b
        for p in listed[:n]:
            own[p] = other[p] = d[p] = 0.0
