"""A summary of each layer."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from .._data.conversion import to_tensor
from .._data.mask import Mask
from .._data.pairs import LayerPairs
from .._data.two_mode import impossible_pairs
from .._data.unobserved import Missing
from .._utils.arrays import numbered
from .._utils.display import Table, in_words
from ..graph import Network
from .nodes import asked_shares

_COLUMNS = (
    "layer", "directed", "nodes", "edges", "weight", "mean degree", "density",
    "components", "largest component", "transitivity", "reciprocity",
)  # fmt: skip
_PATHS_AT_ONCE = 1 << 22


def describe_layers(
    M: Network,
    *,
    missing: Missing = None,
    weight: Hashable = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Table:
    """Summarise each layer: its size, density, components, transitivity and reciprocity.

    A layer is described on the nodes that have an edge in it. Self-loops are left out, and so are
    pairs that nobody looked at or that a two-mode layer cannot have.

    Parameters
    ----------
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives the pooled answer, as a `StudyDescription`.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    n_jobs : int, optional
        For a Study: the number of networks to run at once, or -1 for all cores.
    progress : bool, optional
        For a Study: whether to show a bar. By default a terminal or notebook gets one when slow.

    Returns
    -------
    Table
        A row for each layer. "edges" counts linked pairs, and "weight" adds up their counts or
        weights. "mean degree" is the mean out-degree if the layer is directed. A node counts in it
        as far as it was asked, and so a non-respondent not at all. "density" is the share of the
        observed, possible pairs that are linked. "components" and "transitivity" ignore direction.
        "reciprocity" is the share of edges whose reverse is an edge too, among those whose reverse
        was observed. What is not defined for a layer is None. The caption names two-mode layers.

    See Also
    --------
    layer_degrees : The same layers, node by node.
    layer_similarity : How alike each two layers are.

    Examples
    --------
    >>> table = nxm.describe_layers({"work": nx.path_graph(4), "lunch": nx.complete_graph(3)})
    >>> [(row["layer"], row["edges"], row["density"], row["transitivity"]) for row in table]
    [('work', 3, 0.5, 0.0), ('lunch', 3, 1.0, 1.0)]
    """
    tensor = to_tensor(M, weight, missing)
    rows = [_described(LayerPairs(tensor, layer)) for layer in range(tensor.n_layers)]
    two_mode = [name for name in tensor.layers if name in tensor.sides]
    caption = f"Two-mode, so only pairs across the sides count: {in_words(two_mode)}"
    return Table(_COLUMNS, rows, caption if two_mode else "", index=1)


def _described(pairs: LayerPairs) -> tuple[Any, ...]:
    from scipy.sparse.csgraph import connected_components

    tensor = pairs.tensor
    directed = pairs.directed
    n_edges = pairs.n_edges
    name = tensor.layers[pairs.layer]
    if not n_edges:
        return name, directed, 0, 0, 0.0, None, None, 0, 0, None, None
    nodes, ends = numbered(np.concatenate(pairs.edges))
    n = len(nodes)
    n_ways = 1 if directed else 2
    links = sparse.csr_array((np.ones(n_edges), tuple(ends.reshape(2, -1))), shape=(n, n))
    both = (links + links.T).sign()
    sizes = np.bincount(connected_components(both, directed=False)[1])
    total = tensor.counts[tensor.entries_of(pairs.layer)].sum() / (1 + (tensor.directed > directed))
    closed = Mask.union([pairs.mask, impossible_pairs(tensor, pairs.layer)]).on_nodes(nodes)
    return (
        name, directed, n, n_edges, float(total), n_ways * n_edges / _answering(pairs, nodes),
        n_ways * n_edges / (n * (n - 1) - closed.size),
        len(sizes), int(sizes.max()), _transitivity(both),
        _reciprocity(pairs) if directed else None,
    )  # fmt: skip


def _answering(pairs: LayerPairs, nodes: np.ndarray) -> float:
    """Count each node by how fully it was asked, so that a non-respondent counts 0."""
    if not pairs.mask:
        return len(nodes)
    asked = asked_shares(pairs.mask, impossible_pairs(pairs.tensor, pairs.layer))[nodes]
    return float(asked.sum() / asked.max())


def _reciprocity(pairs: LayerPairs) -> float | None:
    """A tie to a non-respondent is neither returned nor unreturned, so it is left out."""
    source, target = pairs.edges
    can_be_returned = ~pairs.mask.hides(target, source)
    if not can_be_returned.any():
        return None
    return float(pairs.is_edge(target, source)[can_be_returned].mean())


def _transitivity(graph: sparse.csr_array) -> float:
    """Point each edge at its end of higher degree, so that hubs begin hardly any paths."""
    degree = np.diff(graph.indptr).astype(np.int64)
    u, v = graph.tocoo().coords
    rises = (degree[u] < degree[v]) | ((degree[u] == degree[v]) & (u < v))
    up = sparse.csr_array((np.ones(rises.sum()), (u[rises], v[rises])), shape=graph.shape)
    n_paths = np.cumsum(up @ np.diff(up.indptr))
    cuts = [0, *np.flatnonzero(np.diff(n_paths // _PATHS_AT_ONCE)) + 1, len(degree)]
    n_triangles = sum((up[a:b] @ up * up[a:b]).sum() for a, b in pairwise(cuts))
    return float(6 * n_triangles / max(degree @ (degree - 1), 1))
