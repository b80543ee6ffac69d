"""The inner loop of `regress_layer`: sparse matrices against their relabelled selves."""

import numpy as np

from .jit import kernel
from .layout import Rows


@kernel
def add_relabelled_products(
    first_pair: np.ndarray,
    target: np.ndarray,
    values: Rows,
    label: np.ndarray,
    pair_at: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add ``X_k[u, v] * X_m[label[u], label[v]]`` to ``out[k, m]``, for all listed pairs.

    Node u is the source of the pairs ``first_pair[u]:first_pair[u + 1]``. `values` has a row for
    each pair, and a column for each matrix. `pair_at` is -1 for each node, before and after.
    """
    for u in range(len(label)):
        # Spread out the row that u is matched with.
        for image in range(first_pair[label[u]], first_pair[label[u] + 1]):
            pair_at[target[image]] = image
        for pair in range(first_pair[u], first_pair[u + 1]):
            image = pair_at[label[target[pair]]]
            if image < 0:
                continue
            for own in range(values.first[pair], values.first[pair + 1]):
                k = values.column[own]
                for other in range(values.first[image], values.first[image + 1]):
                    out[k, values.column[other]] += values.value[own] * values.value[other]
        for image in range(first_pair[label[u]], first_pair[label[u] + 1]):
            pair_at[target[image]] = -1
