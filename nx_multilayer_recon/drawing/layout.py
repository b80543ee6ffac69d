"""Where nodes go, and which community each has."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from .._data.nodes import NodeTable
from .._data.tensor import Tensor
from .._engine import louvain_membership
from ..exceptions import InputError
from ..nntuck import NNTuckFit

_N_STEPS = 300
_MOST_REPELLING = 320  # nodes in one step: a sample of them stands for all


def force_layout(merged: sparse.csr_array, seed: int) -> np.ndarray:
    """Return positions in the unit square, by the forces of Fruchterman and Reingold.

    igraph's would replace the user's generator, and NetworkX's is too slow for thousands of nodes.
    """
    N, rng = merged.shape[0], np.random.default_rng(seed)
    graph = merged + merged.T
    scale = sparse.diags_array(np.maximum(graph.sum(axis=0), 1) ** -0.5)  # or hubs would clump
    edges = sparse.coo_array(scale @ graph @ scale)
    pull = (edges.data / (edges.data.mean() if edges.nnz else 1)).astype(np.float32)
    at_node = sparse.csr_array((pull, (edges.row, np.arange(edges.nnz))), shape=(N, edges.nnz))
    z = (rng.normal(size=(N, 2)) @ [1, 1j] * N**0.5 / 2).astype(np.complex64)  # x + iy
    for temperature in np.linspace(N**0.5 / 4, 0, _N_STEPS, endpoint=False, dtype=np.float32):
        away, along = z[:, None] - rng.permutation(z)[:_MOST_REPELLING], z[edges.col] - z[edges.row]
        push = np.einsum("ij,ij->i", away, 1 / (away.real**2 + away.imag**2 + 1e-6))
        force = push * (N / away.shape[1]) + at_node @ (along * abs(along)) - z * abs(z) / N**0.5
        z += force * np.minimum(1, temperature / (abs(force) + 1e-9))
    xy = np.column_stack([z.real, z.imag]).astype(float)
    xy -= np.median(xy, axis=0)
    # Loose nodes fly far out. They are drawn in, or the rest would shrink to a dot.
    radius = np.hypot(*xy.T)[:, None] + 1e-12
    return _in_unit_square(xy / radius * np.tanh(radius / (1.2 * np.quantile(radius, 0.75))))


def given_layout(pos: Mapping[Hashable, Any], nodes: Iterable[Hashable]) -> np.ndarray:
    try:
        return _in_unit_square(np.array([pos[node] for node in nodes], float))
    except KeyError as error:
        raise InputError(f"pos has no position for the node {error}") from None


def named_groups(communities: Any, nodes: NodeTable) -> dict[Hashable, list[Hashable]]:
    """Return the nodes of each group, if a dict or a node attribute names the groups."""
    if isinstance(communities, str):
        values = zip(nodes.labels, nodes.attributes[communities], strict=True)
        communities = {node: value for node, value in values if value is not None}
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
        numbers[tensor.nodes.positions(members)] = number
    return numbers


def _in_unit_square(xy: np.ndarray) -> np.ndarray:
    centre = (xy.min(axis=0) + xy.max(axis=0)) / 2
    return 0.5 + (xy - centre) / (np.ptp(xy, axis=0).max() or 1)
