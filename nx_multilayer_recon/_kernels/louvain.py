"""The inner loop of the Louvain method (Blondel et al., J. Stat. Mech. P10008, 2008)."""

import numpy as np

from .jit import kernel
from .layout import Rows

_LEAST_GAIN = 1e-12  # relative to a node's strength, or rounding could move it back and forth


@kernel
def move_nodes(
    graph: Rows,
    strength: np.ndarray,
    order: np.ndarray,
    community: np.ndarray,
    community_strength: np.ndarray,
    weight_to: np.ndarray,
    total: float,
) -> int:
    """Move each node to the community that gains the most modularity. Return how many moved."""
    (first, neighbour, weight), n_moved = graph, 0
    for i in order:
        own = best = community[i]
        for entry in range(first[i], first[i + 1]):
            if neighbour[entry] != i:
                weight_to[community[neighbour[entry]]] += weight[entry]
        community_strength[own] -= strength[i]
        share = strength[i] / total
        best_gain = weight_to[own] - share * community_strength[own] + _LEAST_GAIN * strength[i]
        for entry in range(first[i], first[i + 1]):
            other = community[neighbour[entry]]
            gain = weight_to[other] - share * community_strength[other]
            if gain > best_gain:
                best, best_gain = other, gain
            weight_to[other] = 0.0
        community[i] = best
        community_strength[best] += strength[i]
        n_moved += best != own
    return n_moved
