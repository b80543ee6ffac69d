"""Counting the common neighbours of pairs of nodes: the triangles that they would close."""

import numpy as np

from .jit import kernel
from .layout import Rows


@kernel
def most_common_neighbours(
    first: np.ndarray,
    layer: np.ndarray,
    neighbour: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    marked_by: np.ndarray,
    out: np.ndarray,
) -> None:
    """Find the most common neighbours that each pair has in any one layer.

    Node i has the entries ``first[i]:first[i + 1]``, by layer. Pairs with one source are next to
    each other, and `marked_by` is an L x N array of -1.
    """
    for pair in range(len(source)):
        u, v = source[pair], target[pair]
        if pair == 0 or u != source[pair - 1]:
            for entry in range(first[u], first[u + 1]):
                marked_by[layer[entry], neighbour[entry]] = u
        most = count = 0
        for entry in range(first[v], first[v + 1]):
            if entry > first[v] and layer[entry] != layer[entry - 1]:
                count = 0
            count += marked_by[layer[entry], neighbour[entry]] == u
            most = max(most, count)
        out[pair] = most


@kernel
def sparse_row_products(
    long: Rows,
    short: Rows,
    source: np.ndarray,
    target: np.ndarray,
    spread: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set ``out = (long @ short.T)[source, target]``. Pairs come by source; `spread` is 0."""
    for pair in range(len(source)):
        u, v, total = source[pair], target[pair], 0.0
        if pair == 0 or u != source[pair - 1]:
            for entry in range(long.first[u], long.first[u + 1]):
                spread[long.column[entry]] = long.value[entry]
        for entry in range(short.first[v], short.first[v + 1]):
            total += spread[short.column[entry]] * short.value[entry]
        out[pair] = total
        if pair + 1 == len(source) or u != source[pair + 1]:
            for entry in range(long.first[u], long.first[u + 1]):
                spread[long.column[entry]] = 0.0
