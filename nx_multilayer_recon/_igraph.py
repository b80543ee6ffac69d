"""igraph's algorithms on sparse matrices, made repeatable."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

_generator_lock = threading.Lock()


@contextmanager
def seeded_igraph(seed: int) -> Iterator[None]:
    """igraph takes no seed, only a process-wide generator."""
    import igraph

    with _generator_lock:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            yield
        finally:
            igraph.set_random_number_generator(random)


def as_igraph(matrix: sparse.csr_array, directed: bool) -> tuple[Any, np.ndarray]:
    """Return a graph and its edges' weights. Without direction, the two ways add up."""
    import igraph

    entries = matrix.tocoo() if directed else sparse.triu(matrix + matrix.T, k=1, format="coo")
    edges = np.column_stack(entries.coords)
    return igraph.Graph(n=matrix.shape[0], edges=edges, directed=directed), entries.data


def louvain_membership(matrix: sparse.csr_array, seed: int) -> np.ndarray:
    graph, weights = as_igraph(matrix, directed=False)
    with seeded_igraph(seed):
        return np.array(graph.community_multilevel(weights=weights).membership, int)
