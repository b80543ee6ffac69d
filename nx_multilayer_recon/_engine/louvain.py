"""Louvain communities. igraph's would replace the process-wide generator that a user has set."""

import numpy as np
from scipy import sparse

from .._utils.parallel import stop_if_cancelled


def louvain_membership(matrix: sparse.csr_array, seed: int) -> np.ndarray:
    """Number each node's community. The two directions of a pair add up."""
    from .._kernels.louvain import move_nodes

    rng, membership = np.random.default_rng(seed), np.arange(matrix.shape[0])
    graph = sparse.csr_array(matrix + matrix.T, dtype=float)
    while graph.nnz:
        stop_if_cancelled()
        n, strength = graph.shape[0], graph.sum(axis=1)
        community = np.arange(n, dtype=np.int32)
        move_nodes(
            graph.indptr.astype(np.int64), graph.indices.astype(np.int32, copy=False), graph.data,
            strength, rng.permutation(n), community, strength.copy(), np.zeros(n),
        )  # fmt: skip
        kept, community = np.unique(community, return_inverse=True)
        if len(kept) == n:
            break
        merge = sparse.csr_array((np.ones(n), (np.arange(n), community)))
        graph, membership = sparse.csr_array(merge.T @ (graph @ merge)), community[membership]
    return membership


def louvain_count(matrix: sparse.csr_array, seed: int) -> int:
    """Return the number of Louvain communities, leaving out isolated nodes."""
    return int(np.count_nonzero(np.bincount(louvain_membership(matrix, seed)) > 1))
