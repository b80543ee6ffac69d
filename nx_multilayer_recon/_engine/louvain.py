"""Communities of high modularity. igraph's would replace the generator that a user has set."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._kernels.layout import Moving, Rows, Totals, unsigned
from .._utils.arrays import numbered, stable_order
from .._utils.parallel import run_here, stop_if_cancelled

_ENTRIES_PER_CALL = 4_000_000  # Ctrl-C is seen between calls
_MOST_SWEEPS = 30  # over all edges, after which hardly a node still moves
_DENSE_PER_ENTRY = 8  # up to here, a table of communities x layers is no larger than a hash table
_NO_PARTS = np.zeros(0, np.uint32)


class Modular(NamedTuple):
    """What modularity needs of a network: the weight between nodes, and what is expected."""

    graph: Rows  # symmetric, without loops, in single precision
    null: Rows  # nodes x layers, as `_kernels.louvain` describes it
    n_layers: int


def leiden(
    network: Modular,
    resolution: float,
    rng: np.random.Generator,
    start: np.ndarray | None = None,
    n_passes: int = 1,
) -> np.ndarray:
    """Number each node's community. Each pass improves on the last, or on `start`."""
    membership = np.arange(len(network.graph.first) - 1) if start is None else start
    for _ in range(n_passes):
        membership = _one_pass(network, resolution, rng, membership)
    return membership


def _one_pass(
    network: Modular, resolution: float, rng: np.random.Generator, community: np.ndarray
) -> np.ndarray:
    node = np.arange(len(community))  # of each first node, in the network as it is merged by now
    while len(community):
        # 1. Move each node to the neighbouring community that gains most modularity.
        n = len(community)
        kept, community = numbered(moved(network, resolution, rng, community))
        if len(kept) == n:
            break

        # 2. Refine each community into connected parts, which can later leave it as a whole.
        parts, part = numbered(moved(network, resolution, rng, np.arange(n), within=community))
        if len(parts) > 0.95 * n:  # too little has merged to go on with
            parts, part = kept, community

        # 3. Make each part one node, which starts in its members' community.
        network = merged(network, part, len(parts))
        of_part = np.empty(len(parts), int)
        of_part[part] = community
        community = of_part
        node = part[node]
    return community[node]


def moved(
    network: Modular,
    resolution: float,
    rng: np.random.Generator,
    community: np.ndarray,
    within: np.ndarray = _NO_PARTS,
    may_found: bool = True,
) -> np.ndarray:
    """Return the communities after moving nodes in a random order, until none gains.

    If a node `may_found` a community, it leaves for a new one where it would lose by any other.
    """
    from .._kernels.louvain import move_nodes

    n = len(community)
    size = np.bincount(community, minlength=n).astype(np.uint32)
    empty = np.flatnonzero((size == 0) & may_found)
    unused = np.zeros(n + 1, np.uint32)
    unused[: len(empty)] = empty
    state = Moving(
        community.astype(np.uint32),
        size,
        within.astype(np.uint32),
        rng.permutation(n).astype(np.uint32),
        np.ones(n, bool),
        unused,
        np.array([0, n, len(empty)]),
        np.zeros(n),
        np.zeros(n + 1, np.uint32),
    )
    totals = _totals(network, state.community)
    n_new = 0
    work = min(len(network.graph.value) + n, _ENTRIES_PER_CALL)
    for _ in range(_MOST_SWEEPS * (len(network.graph.value) + n) // work):
        stop_if_cancelled()
        n_new += move_nodes(network.graph, network.null, resolution, state, totals, work)
        if not state.counters[1]:
            break
        if 8 * n_new > len(totals.keys):  # a hash table keeps the slots of communities long gone
            totals = _totals(network, state.community)
            n_new = 0
    return state.community.astype(int)


def _totals(network: Modular, community: np.ndarray) -> Totals:
    from .._kernels.louvain import count_totals

    n_entries = len(network.null.value)
    n_slots = len(community) * network.n_layers
    keys = np.zeros(0, np.uint64)
    if n_slots > _DENSE_PER_ENTRY * n_entries:
        # The entries fill at most a quarter, and the moves between two counts three eighths more.
        n_slots = 4 << (n_entries + network.n_layers).bit_length()
        keys = np.zeros(n_slots, np.uint64)
    totals = Totals(np.zeros(n_slots, complex), keys, network.n_layers)
    count_totals(network.null, community, totals)
    return totals


def merged(network: Modular, group: np.ndarray, n_groups: int) -> Modular:
    """Return the network whose nodes are the groups. The weight inside one is left out."""
    from .._kernels.louvain import merge_rows

    members = stable_order(group)
    first_member = np.append(0, np.cumsum(np.bincount(group, minlength=n_groups)))

    def of_groups(rows: Rows, new_column: np.ndarray, n_columns: int, drops_loops: bool) -> Rows:
        first = np.zeros(n_groups + 1, np.uint64)
        out = Rows(first, np.empty_like(rows.column), np.empty_like(rows.value))
        place = np.zeros(n_columns, np.int64)
        merge_rows(rows, members, first_member, unsigned(new_column), drops_loops, place, out)
        return Rows(first, out.column[: first[-1]], out.value[: first[-1]])

    graph = of_groups(network.graph, group, n_groups, drops_loops=True)
    null = of_groups(network.null, np.arange(network.n_layers), network.n_layers, drops_loops=False)
    return Modular(graph, null, network.n_layers)


def louvain_membership(matrix: sparse.csr_array, seed: int) -> np.ndarray:
    """Number each node's community in one graph. The two directions of a pair add up."""
    graph = sparse.csr_array(matrix + matrix.T, dtype=float)
    graph.data /= graph.data.max(initial=0) or 1
    strength = graph.sum(axis=1)
    graph = graph - sparse.diags_array(graph.diagonal())
    n = len(strength)
    degrees = strength * (1 + 1j) / np.sqrt(2 * strength.sum() or 1)
    null = Rows(np.arange(n + 1, dtype=np.uint64), np.zeros(n, np.uint32), degrees)
    return leiden(Modular(Rows.of(graph, np.float32), null, 1), 1.0, np.random.default_rng(seed))


def louvain_count(matrix: sparse.csr_array, seed: int, progress: bool | None = None) -> int:
    """Return the number of Louvain communities, leaving out isolated nodes."""
    (membership,) = run_here([partial(louvain_membership, matrix, seed)], "Louvain", 1, progress)
    return int(np.count_nonzero(np.bincount(membership) > 1))
