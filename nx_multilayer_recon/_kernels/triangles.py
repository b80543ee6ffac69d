"""The common neighbours of pairs of nodes: the triangles that they close, and their cliques."""

import numpy as np

from .jit import helper, kernel
from .layout import Rows

_LEAST_TEAM = 4  # nodes: a triangle is too often there by chance
_LARGEST_TEAM = 0.25  # of all nodes: a larger group that is not complete is a community
# A clique takes in no node that adds hardly any new edge. Otherwise an almost complete graph would
# be covered by thousands of large cliques that are nearly the same.
_LINKS_PER_UNCOVERED = 8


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
def grow_cliques(
    first: np.ndarray,
    neighbour: np.ndarray,
    seeds: np.ndarray,
    members: np.ndarray,
    size: np.ndarray,
    clique: np.ndarray,
) -> None:
    """Grow a clique, greedily, from each seed that lies in none so far.

    In layer l, node i has the rising ``neighbour[first[i, l]:first[i, l + 1]]``. A seed is an edge
    (layer, u, v) with u < v. At its entry from u to v, an edge gets the `size` of the largest
    clique that covers it, and that clique's number.
    """
    for number in range(len(seeds)):
        layer, u, v = seeds[number, 0], seeds[number, 1], seeds[number, 2]
        if size[_entry(first, neighbour, layer, u, v)]:
            continue
        members[0] = u
        members[1] = v
        n = 2
        n_of_u = first[u, layer + 1] - first[u, layer]
        # First a full clique, among the neighbours of u. Some edges of a team are never seen, so a
        # clique that is large enough then takes in the nodes that are linked to most of it.
        for turn in range(_LEAST_TEAM):
            if turn > 0 and n < _LEAST_TEAM:
                break
            start, end = first[members[turn], layer], first[members[turn], layer + 1]
            for candidate in range(start, min(end, start + 2 * n_of_u)):  # it may be a hub
                node = neighbour[candidate]
                is_team = turn > 0 and n < _LARGEST_TEAM * len(first)
                most_missing = (n - 1) // 2 if is_team else 0
                if _joins(first, neighbour, size, layer, members[:n], node, most_missing):
                    members[n] = node
                    n += 1
        for a in range(n):
            for b in range(n):
                if members[a] < members[b]:
                    entry = _entry(first, neighbour, layer, members[a], members[b])
                    if entry >= 0 and n > size[entry]:
                        size[entry] = n
                        clique[entry] = number


@helper
def _joins(
    first: np.ndarray,
    neighbour: np.ndarray,
    size: np.ndarray,
    layer: int,
    members: np.ndarray,
    node: int,
    most_missing: int,
) -> bool:
    """Tell whether a node is linked to enough members, and by enough uncovered edges."""
    n_missing = n_uncovered = 0
    for member in members:
        entry = _entry(first, neighbour, layer, min(member, node), max(member, node))
        if entry < 0:
            n_missing += 1
        elif size[entry] == 0:
            n_uncovered += 1
        if member == node or n_missing > most_missing:
            return False
    return n_uncovered >= len(members) // _LINKS_PER_UNCOVERED


@helper
def _entry(first: np.ndarray, neighbour: np.ndarray, layer: int, u: int, v: int) -> int:
    """Find v among the neighbours of u by bisection, or return -1."""
    low, high = first[u, layer], first[u, layer + 1]
    while low < high:
        middle = (low + high) // 2
        if neighbour[middle] == v:
            return middle
        if neighbour[middle] < v:
            low = middle + 1
        else:
            high = middle
    return -1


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
