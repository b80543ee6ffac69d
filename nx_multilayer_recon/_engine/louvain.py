"""Louvain communities. igraph's would replace the process-wide generator that a user has set."""

from functools import partial

import numpy as np
from scipy import sparse

from .._kernels.layout import Rows
from .._utils.arrays import numbered
from .._utils.parallel import run_here, stop_if_cancelled

_MOST_SWEEPS = 20
_ENTRIES_PER_CALL = 4_000_000


def louvain_membership(matrix: sparse.csr_array, seed: int) -> np.ndarray:
    """Number each node's community (Blondel et al., 2008). The two directions of a pair add up."""
    from .._kernels.louvain import move_nodes

    rng = np.random.default_rng(seed)
    membership = np.arange(matrix.shape[0])
    graph = sparse.csr_array(matrix + matrix.T, dtype=float)
    total = float(graph.sum())
    while graph.nnz:
        n = graph.shape[0]
        strength = graph.sum(axis=1)
        community = np.arange(n, dtype=np.uint32)
        rows = Rows.of(graph)
        state = (community, strength.copy(), np.zeros(n), total)
        parts = np.array_split(rng.permutation(n), 1 + graph.nnz // _ENTRIES_PER_CALL)

        # The first phase moves each node to the neighbouring community that gains most modularity.
        for _ in range(_MOST_SWEEPS):
            n_moved = 0
            for part in parts:
                stop_if_cancelled()
                n_moved += move_nodes(rows, strength, part, *state)
            if n_moved <= n // 1000:
                break

        # The second phase makes each community one node.
        kept, community = numbered(community)
        if len(kept) == n:
            break
        merge = sparse.csr_array((np.ones(n), (np.arange(n), community)))
        graph = sparse.csr_array(merge.T @ (graph @ merge))
        membership = community[membership]
    return membership


def louvain_count(matrix: sparse.csr_array, seed: int, progress: bool | None = None) -> int:
    """Return the number of Louvain communities, leaving out isolated nodes."""
    (membership,) = run_here([partial(louvain_membership, matrix, seed)], "Louvain", 1, progress)
    return int(np.count_nonzero(np.bincount(membership) > 1))
