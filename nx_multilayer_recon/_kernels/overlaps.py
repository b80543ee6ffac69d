"""The inner loops of `shared_ties`: degree models, their sums over all pairs, and 4-cycles.

A layer's degree model is a small table, with a row for each class of senders and a column for
each class of receivers. Each cell holds the mean and the variance of one pair.
"""

import numpy as np

from .jit import helper, kernel
from .layout import DegreeTables, OverlapScratch

SENDS, RECEIVES = 0, 1
_LARGEST_STEP = 1.5  # of a log-odds


@kernel
def fit_margin(
    odds: np.ndarray,
    n_edges: np.ndarray,
    n_pairs: np.ndarray,
    term: np.ndarray,
    sums: np.ndarray,
) -> float:
    """Take a Newton step for terms of the log-odds, of which each cell has one.

    `sums` is scratch, with two numbers for each term. Return the largest squared gap between a
    term's edges and their expectation before the step, in units of its variance.
    """
    sums[:] = 0
    for cell in range(len(odds)):
        absent = 1 / (1 + odds[cell])
        expected = n_pairs[cell] * odds[cell] * absent
        sums[term[cell], 0] += n_edges[cell] - expected
        sums[term[cell], 1] += expected * absent
    largest_gap = 0.0
    for k in range(len(sums)):
        gap = sums[k, 0]
        step = gap / (sums[k, 1] + 1e-12)
        largest_gap = max(largest_gap, gap * step)
        sums[k, 0] = np.exp(min(max(step, -_LARGEST_STEP), _LARGEST_STEP))
    for cell in range(len(odds)):
        odds[cell] *= sums[term[cell], 0]
    return largest_gap


@kernel
def add_model_products(
    models: DegreeTables,
    a: int,
    others: np.ndarray,
    reverse: int,
    scratch: OverlapScratch,
    out: np.ndarray,
) -> None:
    """Add ``t_a . t_b - z_a . t_b - t_a . z_b`` to `out` for each other layer b.

    Here t is a table spread over all pairs, and z is a layer's listed entries. Means and
    variances each have a column of `out`. If `reverse` is 1, layer b is read backwards.
    """
    place_a = scratch.place[0]
    place_b = scratch.place[1]
    _place_nodes(models, a, 0, place_a, True)
    for turn in range(len(others)):
        b = others[turn]
        _place_nodes(models, b, reverse, place_b, True)
        _add_table_product(models, b, reverse, place_a, place_b, scratch, out[turn])
        _subtract_listed(models, a, 0, place_b, out[turn])
        _subtract_listed(models, b, reverse, place_a, out[turn])
        _place_nodes(models, b, reverse, place_b, False)
    _place_nodes(models, a, 0, place_a, False)


@helper
def _place_nodes(
    models: DegreeTables, layer: int, reverse: int, place: np.ndarray, is_set: bool
) -> None:
    """Note where each node's row and column begin, or clear that again to -1.

    The cell of a pair (i, j) is then ``place[SENDS, i] + place[RECEIVES, j]``.
    """
    for role in range(2):
        own = 2 * layer + (role ^ reverse)
        for k in range(models.first_node[own], models.first_node[own + 1]):
            place[role, models.node[k]] = models.place[k] if is_set else -1


@helper
def _subtract_listed(
    models: DegreeTables, layer: int, reverse: int, place: np.ndarray, out: np.ndarray
) -> None:
    source = np.uint64(reverse)  # unsigned indices spare the check for negative ones
    target = np.uint64(1 - reverse)
    mean = 0.0
    variance = 0.0
    for entry in range(
        np.uint64(models.first_entry[layer]), np.uint64(models.first_entry[layer + 1])
    ):
        row = place[SENDS, np.uint64(models.ends[entry, source])]
        column = place[RECEIVES, np.uint64(models.ends[entry, target])]
        if row >= 0 and column >= 0:
            cell = np.uint64(row + column)
            mean += models.listed[entry, 0] * models.cells[cell, 0]
            variance += models.listed[entry, 1] * models.cells[cell, 1]
    out[0] -= mean
    out[1] -= variance


@helper
def _add_table_product(
    models: DegreeTables,
    b: int,
    reverse: int,
    place_a: np.ndarray,
    place_b: np.ndarray,
    scratch: OverlapScratch,
    out: np.ndarray,
) -> None:
    cells = models.cells
    senders = scratch.joint[SENDS]
    receivers = scratch.joint[RECEIVES]
    n_senders = _join_classes(models, 2 * b + reverse, place_a[SENDS], scratch.slot, senders)
    n_receivers = _join_classes(
        models, 2 * b + 1 - reverse, place_a[RECEIVES], scratch.slot, receivers
    )
    for s in range(n_senders):
        row_a = senders[s, 0]
        row_b = senders[s, 1]
        mean = 0.0
        variance = 0.0
        for r in range(n_receivers):
            cell_a = np.uint64(row_a + receivers[r, 0])
            cell_b = np.uint64(row_b + receivers[r, 1])
            mean += receivers[r, 2] * cells[cell_a, 0] * cells[cell_b, 0]
            variance += receivers[r, 2] * cells[cell_a, 1] * cells[cell_b, 1]
        out[0] += senders[s, 2] * mean
        out[1] += senders[s, 2] * variance

    # The classes also paired each node with itself, but there are no self-loops.
    for k in range(models.first_node[2 * b], models.first_node[2 * b + 1]):
        i = models.node[k]
        if place_a[SENDS, i] < 0 or place_a[RECEIVES, i] < 0:
            continue
        if place_b[SENDS, i] < 0 or place_b[RECEIVES, i] < 0:
            continue
        loop_a = place_a[SENDS, i] + place_a[RECEIVES, i]
        loop_b = place_b[SENDS, i] + place_b[RECEIVES, i]
        out[0] -= cells[loop_a, 0] * cells[loop_b, 0]
        out[1] -= cells[loop_a, 1] * cells[loop_b, 1]


@helper
def _join_classes(
    models: DegreeTables, own: int, place_a: np.ndarray, slot: np.ndarray, joint: np.ndarray
) -> int:
    """List (place in a, place in b, number of nodes) for the nodes that are active in both.

    Layer b's nodes come class by class. `slot` remembers where a class of a was last listed.
    """
    n = 0
    for k in range(models.first_node[own], models.first_node[own + 1]):
        in_a = place_a[models.node[k]]
        if in_a < 0:
            continue
        in_b = models.place[k]
        last = slot[in_a]
        if last < n and joint[last, 0] == in_a and joint[last, 1] == in_b:
            joint[last, 2] += 1
        else:
            joint[n, 0] = in_a
            joint[n, 1] = in_b
            joint[n, 2] = 1
            slot[in_a] = n
            n += 1
    return n


@kernel
def count_four_cycles(
    first: np.ndarray, neighbour: np.ndarray, rank: np.ndarray, paths: np.ndarray
) -> float:
    """Count each 4-cycle from its node of highest `rank`, as Chiba and Nishizeki do.

    Ranks rise with the degree, so that no hub's neighbours are paired with each other. For each
    node, `paths` holds the last start that reached it in two steps, at first -1, and how often.
    """
    n_cycles = 0.0
    for start in range(len(rank)):
        for k in range(first[start], first[start + 1]):
            middle = neighbour[k]
            if rank[middle] > rank[start]:
                continue
            n_closed = 0
            for m in range(first[middle], first[middle + 1]):
                end = neighbour[m]
                if rank[end] < rank[start]:
                    n_paths = paths[end, 1] if paths[end, 0] == start else 0
                    n_closed += n_paths
                    paths[end, 0] = start
                    paths[end, 1] = n_paths + 1
            n_cycles += n_closed
    return n_cycles
