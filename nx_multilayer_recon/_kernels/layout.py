"""The arrays that the EM kernels read and write. This module does not need numba."""

import math
from typing import NamedTuple

import numpy as np

LANES = 8


class Edges(NamedTuple):
    """The observed non-zero counts, in rows that share a layer and a source node."""

    layer: np.ndarray
    source: np.ndarray
    start: np.ndarray  # row r holds the entries start[r]:start[r + 1]
    target: np.ndarray
    counts: np.ndarray


class Hidden(NamedTuple):
    """How much of each pair is unobserved, in blocks between groups of nodes.

    A plane is one layer or, when there is a single plane, all layers alike. Row
    ``group * n_planes + plane`` lists the groups that are hidden from `group`.
    """

    n_planes: int
    members: np.ndarray  # the nodes, group by group
    first_member: np.ndarray
    start: np.ndarray
    other: np.ndarray
    share: np.ndarray  # 1 hides a block wholly


class Problem(NamedTuple):
    """All that a fit sees of the data. An undirected pair is in `edges` once."""

    edges: Edges
    hidden_targets: Hidden
    hidden_sources: Hidden
    directed: bool


class State(NamedTuple):
    """The parameters of one start, and its scratch space. Rows are padded to `LANES`."""

    U: np.ndarray  # (N, K)
    V: np.ndarray  # is U when undirected
    Y: np.ndarray  # (L, C); (L, 0) when each layer has its own core
    G: np.ndarray  # (C, K, K); is W when each layer has its own core
    W: np.ndarray  # (L, K, K)
    W_transposed: np.ndarray
    data_U: np.ndarray
    data_V: np.ndarray  # is data_U when undirected
    data_W: np.ndarray
    model_W: np.ndarray  # (planes, K, K)
    group_sums: np.ndarray
    vectors: np.ndarray
    matrices: np.ndarray


def padded_width(n_columns: int) -> int:
    return -(-n_columns // LANES) * LANES


def padded_zeros(*shape: int) -> np.ndarray:
    """Zeros whose rows are padded to whole blocks, each of which fills one cache line."""
    shape = (*shape[:-1], padded_width(shape[-1]))
    size = math.prod(shape)
    buffer = np.zeros(size + LANES)
    skip = -buffer.ctypes.data // buffer.itemsize % LANES
    return buffer[skip : skip + size].reshape(shape)


def padded(values: np.ndarray) -> np.ndarray:
    copy = padded_zeros(*values.shape)
    copy[..., : values.shape[-1]] = values
    return copy
