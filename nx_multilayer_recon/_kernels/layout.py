"""The arrays that the kernels read and write. This module does not need numba."""

import math
from typing import Any, NamedTuple

import numpy as np

LANES = 4
LOOK_AHEAD = 24  # edges: a kernel asks this early for the rows that it will need
_CACHE_LINE = 8  # numbers


class Rows(NamedTuple):
    """A sparse matrix, whose row r has the entries ``first[r]:first[r + 1]``."""

    first: np.ndarray
    column: np.ndarray
    value: np.ndarray

    @classmethod
    def of(cls, matrix: Any, dtype: type = np.float64) -> "Rows":
        return cls(
            matrix.indptr.astype(np.uint64),
            unsigned(matrix.indices),
            matrix.data.astype(dtype, copy=False),
        )


class Edges(NamedTuple):
    """The observed non-zero counts, in rows that share a layer and a source node."""

    layer: np.ndarray
    source: np.ndarray
    start: np.ndarray  # row r holds the entries start[r]:start[r + 1]
    target: np.ndarray
    counts: np.ndarray


class Hidden(NamedTuple):
    """The masks of a fit. Nodes that every mask puts into the same class form a group."""

    members: np.ndarray  # the nodes, group by group
    first_member: np.ndarray
    class_of: np.ndarray  # (groups, masks); the classes of all masks are numbered through
    first_block: np.ndarray  # class c is hidden from block_class[first_block[c]:first_block[c + 1]]
    block_class: np.ndarray
    first_row: np.ndarray  # node i has the rows first_row[i]:first_row[i + 1] of single pairs
    pairs: Edges  # with the mask as `layer`, and the hidden share of the pair as its count


class Exposure(NamedTuple):
    """How far each layer is observed: a weighted sum of masks, with a term in each position."""

    layer: np.ndarray
    mask: np.ndarray
    weight: np.ndarray


class Problem(NamedTuple):
    """All that a fit sees of the data. An undirected pair is in `edges` once."""

    edges: Edges
    exposure: Exposure
    hidden_targets: Hidden
    hidden_sources: Hidden  # the same masks, transposed
    directed: bool


class Parameters(NamedTuple):
    """The factors of one start. Here and below, rows are padded to `LANES`."""

    U: np.ndarray  # (N, K)
    V: np.ndarray  # is U when undirected
    Y: np.ndarray  # (L, C); (L, 0) when each layer has its own core
    G: np.ndarray  # (C, K, K); is W when each layer has its own core
    W: np.ndarray  # (L, K, K)
    free: np.ndarray  # U, V, Y and G lie in this one vector
    previous: np.ndarray  # the same a step earlier, or empty for plain EM


class Terms(NamedTuple):
    """Scratch space for the numerators and denominators of the updates."""

    numerator_U: np.ndarray  # (N, K)
    numerator_V: np.ndarray  # is numerator_U when undirected
    rates: np.ndarray  # (N,), for the edges of one row
    numerator_W: np.ndarray  # (L, K, K)
    denominator_W: np.ndarray
    W_transposed: np.ndarray
    numerator_G: np.ndarray  # (K, K), for one core at a time
    denominator_G: np.ndarray
    denominator_u: np.ndarray  # (K,), for one node at a time
    u_W: np.ndarray  # u_i' W_l
    R_v: np.ndarray  # sum_j R_ijl v_j


class Sums(NamedTuple):
    """Scratch space for the sums over observed pairs."""

    v_by_group: np.ndarray  # (groups, K)
    v_by_class: np.ndarray  # (classes, K)
    by_mask: np.ndarray  # (masks, K, K): the cores under each mask, or its sum of u_i v_j'
    all_pairs: np.ndarray  # (K, K): the same without any mask
    inside: np.ndarray  # (K, K): the same for the pairs within one group
    v_all: np.ndarray  # (K,)
    v_others: np.ndarray
    v_hidden: np.ndarray
    u_all: np.ndarray
    u_group: np.ndarray
    outside: np.ndarray  # the part of a denominator that comes from other groups
    floor: np.ndarray


class State(NamedTuple):
    """All that one start writes to."""

    parameters: Parameters
    terms: Terms
    sums: Sums


class Progress(NamedTuple):
    """How far a start has come."""

    step: int = 0
    likelihood: float = -math.inf  # at the last check
    floor: float = 0.0  # the share of each node that is spread over all communities
    n_accelerated: int = 0  # steps since the momentum was last at rest
    n_falls: int = 0  # of the likelihood, and other restarts of the momentum
    converged: bool = False


class Steps(NamedTuple):
    """A walk on one or two graphs. After the first step, a node's mass is first scaled."""

    graphs: tuple[Rows, Rows]
    graph: np.ndarray  # which of them each step takes
    scale: np.ndarray  # a row for each graph
    reach: float


class WalkScratch(NamedTuple):
    """Zeros, with a row for the step before and one for the step after."""

    mass: np.ndarray  # (2, N)
    reached: np.ndarray  # (2, N + 1)


class PairwiseScratch(NamedTuple):
    """For comparing two layers. All but the last have a place for each pair, and one to spare."""

    own: np.ndarray
    other: np.ndarray
    difference: np.ndarray
    listed: np.ndarray
    by_cell: np.ndarray


def padded_width(n_columns: int) -> int:
    return -(-n_columns // LANES) * LANES


def padded_zeros(*shape: int) -> np.ndarray:
    """Zeros whose rows are padded to whole blocks, and which begin with a cache line."""
    shape = (*shape[:-1], padded_width(shape[-1]))
    size = math.prod(shape)
    buffer = np.zeros(size + _CACHE_LINE)
    skip = -buffer.ctypes.data // buffer.itemsize % _CACHE_LINE
    return buffer[skip : skip + size].reshape(shape)


def padded_together(*arrays: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Copy arrays into one vector. Return it, and their places in it, with padded rows."""
    shapes = [(*array.shape[:-1], padded_width(array.shape[-1])) for array in arrays]
    vector, places, first = padded_zeros(sum(map(math.prod, shapes))), [], 0
    for array, shape in zip(arrays, shapes, strict=True):
        places.append(vector[first : first + math.prod(shape)].reshape(shape))
        places[-1][..., : array.shape[-1]] = array
        first += places[-1].size
    return vector, places


def as_rows(layer: np.ndarray, source: np.ndarray, target: np.ndarray, counts: np.ndarray) -> Edges:
    """Lay out entries in which those of one layer and source are next to each other."""
    opens_row = np.ones(len(counts), bool)
    opens_row[1:] = (np.diff(source) != 0) | (np.diff(layer) != 0)
    first = np.flatnonzero(opens_row)
    start = np.append(first, len(counts)).astype(np.uint64)
    target = np.append(unsigned(target), np.zeros(LOOK_AHEAD, np.uint32))
    return Edges(unsigned(layer[first]), unsigned(source[first]), start, target, counts)


def unsigned(indices: np.ndarray) -> np.ndarray:
    """Unsigned indices spare the kernels a test for negative ones at every access."""
    return np.ascontiguousarray(indices, np.int32).view(np.uint32)


class DegreeTables(NamedTuple):
    """The degree models of all layers, and the entries that each layer lists."""

    first_node: np.ndarray  # layer l has its senders from first_node[2 l], and then its receivers
    node: np.ndarray
    place: np.ndarray  # a pair's cell is the sum of its sender's and its receiver's place
    cells: np.ndarray  # (n, 2): a mean and a variance
    first_entry: np.ndarray
    ends: np.ndarray  # (n, 2)
    listed: np.ndarray  # (n, 2): an entry's value, and the variance that it takes away
    is_edge: np.ndarray


class OverlapScratch(NamedTuple):
    place: np.ndarray  # (2 layers, 2 roles, N), and -1 between calls
    joint: np.ndarray  # (2 roles, N, 3)
    slot: np.ndarray  # one for each cell


class TypedSteps(NamedTuple):
    """The edges at each node, by layer and direction."""

    first: np.ndarray  # of node * n_types + type
    neighbour: np.ndarray
    chance_back: np.ndarray  # that a walk from the neighbour takes this edge, among its like
    n_types: int


class RuleScratch(NamedTuple):
    reached: np.ndarray  # N + 1 nodes
    chances: np.ndarray  # (N, 2), all 0 between calls


class Totals(NamedTuple):
    """Each community's degrees in each layer: a dense table, or a hash table if it has `keys`."""

    sums: np.ndarray
    keys: np.ndarray  # 1 + community * n_layers + layer, and 0 in a free slot
    n_layers: int


class Moving(NamedTuple):
    """The state of the Louvain method while it moves nodes."""

    community: np.ndarray
    size: np.ndarray  # of each community
    within: np.ndarray  # each node's part, if only that may be refined
    queue: np.ndarray  # a ring of the nodes to visit
    is_queued: np.ndarray
    unused: np.ndarray  # a stack of the empty communities
    counters: np.ndarray  # the queue's head, its length, and the height of the stack
    weight_to: np.ndarray  # scratch, by community
    met: np.ndarray  # scratch
