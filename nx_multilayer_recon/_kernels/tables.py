"""Sums over the tables of the cross-fitted test."""

import numpy as np

from .jit import kernel


@kernel
def tail_norms(S: np.ndarray, gram: np.ndarray, out: np.ndarray) -> None:
    """Set ``out[c, b]`` to the sum of the fourth powers of the singular values of ``S[c:, c:, b]``.

    `gram` has the length of S twice, and then a block of resamples.
    """
    n, n_columns, n_resamples = S.shape
    for first in range(0, n_resamples, gram.shape[2]):
        width = min(gram.shape[2], n_resamples - first)
        gram.fill(0.0)
        for c in range(n_columns - 1, -1, -1):
            for k in range(n):
                for m in range(k, n):
                    x, y, sums = S[k, c, first:], S[m, c, first:], gram[k, m]
                    for b in range(width):
                        sums[b] += x[b] * y[b]
                    if c < len(out) and k >= c:
                        norms, times = out[c, first:], np.float32(1 + (m > k))
                        for b in range(width):
                            norms[b] += times * sums[b] * sums[b]
