"""Counting the triangles that a pair of nodes would close."""

import numpy as np

from .jit import kernel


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
