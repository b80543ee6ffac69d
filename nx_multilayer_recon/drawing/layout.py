"""Where nodes go, and which community each has."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from .._igraph import as_igraph, louvain_membership, seeded_igraph
from .._tensor import Tensor
from ..exceptions import InputError
from ..graph import MultilayerGraph, Network
from ..nntuck import NNTuckFit


def force_layout(merged: sparse.csr_array, seed: int) -> np.ndarray:
    """Return positions in the unit square."""
    scale = sparse.diags_array(np.maximum((merged + merged.T).sum(axis=0), 1) ** -0.5)
    graph, weights = as_igraph(scale @ merged @ scale, directed=False)  # or hubs would clump
    with seeded_igraph(seed):
        pull = weights / weights.mean() if len(weights) else None
        layout = graph.layout_fruchterman_reingold(niter=300, weights=pull)
    xy = np.array(layout.coords) - np.median(layout.coords, axis=0)
    # Loose nodes fly far out. They are drawn in, or the rest would shrink to a dot.
    radius = np.hypot(*xy.T)[:, None] + 1e-12
    return _in_unit_square(xy / radius * np.tanh(radius / (1.2 * np.quantile(radius, 0.75))))


def given_layout(pos: Mapping[Hashable, Any], nodes: Iterable[Hashable]) -> np.ndarray:
    try:
        return _in_unit_square(np.array([pos[node] for node in nodes], float))
    except KeyError as error:
        raise InputError(f"pos has no position for the node {error}") from None


def named_groups(communities: Any, M: Network) -> dict[Hashable, list[Hashable]]:
    """Return the nodes of each group, if a dict or a node attribute names the groups."""
    if isinstance(communities, str):
        name, nodes = communities, MultilayerGraph(M).node_attributes()
        communities = {node: data[name] for node, data in nodes.items() if name in data}
        if not communities:
            raise InputError(f"no node has the attribute {name!r}")
    groups: dict[Hashable, list[Hashable]] = {}
    for node, group in communities.items() if isinstance(communities, Mapping) else ():
        groups.setdefault(group, []).append(node)
    return groups


def community_numbers(communities: Any, tensor: Tensor, merged: Any, seed: int) -> np.ndarray:
    """Number each node's community, or give it -1 if it has none."""
    if communities is None:
        found = louvain_membership(merged, seed)
        sizes = np.bincount(found)
        rank = np.argsort(np.argsort(-sizes, kind="stable"))
        return np.where(sizes[found] > 1, rank[found], -1)
    sets = communities.communities() if isinstance(communities, NNTuckFit) else communities
    numbers = np.full(tensor.n_nodes, -1)
    for number, members in enumerate(sets):
        numbers[tensor.node_positions(members)] = number
    return numbers


def _in_unit_square(xy: np.ndarray) -> np.ndarray:
    centre = (xy.min(axis=0) + xy.max(axis=0)) / 2
    return 0.5 + (xy - centre) / (np.ptp(xy, axis=0).max() or 1)
