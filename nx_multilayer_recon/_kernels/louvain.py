"""The inner loops of the Louvain method, with Leiden's queue and refinement, for several layers.

See Blondel et al., J. Stat. Mech. P10008 (2008), and Traag et al., Sci. Rep. 9, 5233 (2019).

The null model has a complex number for each node and layer: its scaled out-degree plus i times its
in-degree. The weight expected between two nodes is the imaginary part of their products' sum.
"""

import numpy as np

from .jit import inlined, kernel
from .layout import Moving, Rows, Totals

_LEAST_GAIN = 1e-9  # relative to the weights at hand, or rounding could move a node back and forth
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # for Fibonacci hashing


@inlined
def _slot(totals: Totals, community: int, layer: int) -> np.uint64:
    """Return where a community's total in a layer is kept or, if it has none yet, would be."""
    key = np.uint64(community) * np.uint64(totals.n_layers) + np.uint64(layer)
    if not len(totals.keys):
        return key
    last = np.uint64(len(totals.keys) - 1)
    slot = (key * _GOLDEN >> np.uint64(32)) & last
    while totals.keys[slot] and totals.keys[slot] != key + np.uint64(1):
        slot = (slot + np.uint64(1)) & last
    return slot


@inlined
def _add(totals: Totals, null: Rows, node: int, community: int, sign: float) -> int:
    """Add a node's degrees to a community's. Return how many slots that took up."""
    n_new = 0
    for entry in range(null.first[node], null.first[node + 1]):
        layer = null.column[entry]
        slot = _slot(totals, community, layer)
        if len(totals.keys) and not totals.keys[slot]:
            totals.keys[slot] = np.int64(community) * totals.n_layers + np.int64(layer) + 1
            n_new += 1
        totals.sums[slot] += sign * null.value[entry]
    return n_new


@inlined
def _expected(totals: Totals, null: Rows, node: int, community: int) -> float:
    expected = 0.0
    for entry in range(null.first[node], null.first[node + 1]):
        own = null.value[entry]
        total = totals.sums[_slot(totals, community, null.column[entry])]
        expected += own.real * total.imag + own.imag * total.real
    return expected


@kernel
def count_totals(null: Rows, community: np.ndarray, totals: Totals) -> None:
    for node in range(len(community)):
        _add(totals, null, node, community[node], 1.0)


@kernel
def move_nodes(
    graph: Rows, null: Rows, resolution: float, state: Moving, totals: Totals, most_work: int
) -> int:
    """Move each queued node to the community that gains most. Return the hash slots taken up.

    Without `state.within`, a move queues the neighbours again. With it, this is the refinement: a
    node that is still alone may join a community inside its own part, and nothing is queued.
    """
    first, neighbour, weight = graph
    community, size, within, queue, is_queued, unused, counters, weight_to, met = state
    head, n_queued, n_unused = counters[0], counters[1], counters[2]
    is_refining = len(within) > 0
    work = n_new = 0
    while n_queued and work < most_work and 4 * n_new <= len(totals.keys):
        node = queue[head]
        head = head + 1 if head + 1 < len(queue) else 0
        n_queued -= 1
        is_queued[node] = False
        own = community[node]
        if is_refining and size[own] > 1:
            continue

        # Add up the weight to each neighbouring community.
        n_met = 0
        for entry in range(first[node], first[node + 1]):
            other = neighbour[entry]
            if weight[entry] > 0 and not (is_refining and within[other] != within[node]):
                joined = community[other]
                met[n_met] = joined
                n_met += weight_to[joined] == 0
                weight_to[joined] += weight[entry]
        work += np.int64(first[node + 1] - first[node]) + 1  # type: ignore[assignment]

        # The gain of joining is that weight less what is expected, and of staying alone 0.
        _add(totals, null, node, own, -1.0)
        size[own] -= 1
        best = own
        best_gain = weight_to[own] - resolution * _expected(totals, null, node, own)
        best_gain += _LEAST_GAIN * (weight_to[own] + abs(best_gain))
        if best_gain < 0 and size[own] and n_unused:
            best = unused[n_unused - 1]
            best_gain = 0.0
        for k in range(n_met):
            joined = met[k]
            if weight_to[joined] > best_gain and joined != own:
                gain = weight_to[joined] - resolution * _expected(totals, null, node, joined)
                if gain > best_gain:
                    best, best_gain = joined, gain
            weight_to[joined] = 0.0
        n_new += _add(totals, null, node, best, 1.0)
        size[best] += 1
        community[node] = best
        if best == own or is_refining:
            continue

        if size[best] == 1:
            n_unused -= 1
        if not size[own]:
            unused[n_unused] = own
            n_unused += 1
        for entry in range(first[node], first[node + 1]):
            other = neighbour[entry]
            if not is_queued[other] and community[other] != best:
                tail = head + n_queued
                queue[tail if tail < len(queue) else tail - len(queue)] = other
                n_queued += 1
                is_queued[other] = True
    counters[0], counters[1], counters[2] = head, n_queued, n_unused
    return n_new


@kernel
def merge_rows(
    rows: Rows,
    members: np.ndarray,
    first_member: np.ndarray,
    new_column: np.ndarray,
    drops_loops: bool,
    place: np.ndarray,
    out: Rows,
) -> None:
    """Add up the rows of each group's members, with their columns renumbered."""
    n_out = 0
    for group in range(len(first_member) - 1):
        start = n_out
        for k in range(first_member[group], first_member[group + 1]):
            for entry in range(rows.first[members[k]], rows.first[members[k] + 1]):
                column = new_column[rows.column[entry]]
                if drops_loops and column == group:
                    continue
                if place[column] > start:  # it counts from 1, so that 0 is no place
                    out.value[place[column] - 1] += rows.value[entry]
                else:
                    out.column[n_out] = column
                    out.value[n_out] = rows.value[entry]
                    n_out += 1
                    place[column] = n_out
        out.first[group + 1] = n_out
