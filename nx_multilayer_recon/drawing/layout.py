"""Where nodes go, and which community each has."""

import inspect
from collections.abc import Hashable, Sequence
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from .._data.layers import array_to_networkx
from .._data.nodes import NodeTable, is_blank
from .._data.tensor import Tensor
from .._engine import louvain_membership
from .._utils.checks import one_of
from ..communities import Communities
from ..exceptions import InputError
from ..nntuck import NNTuckFit

_LAYOUTS = (
    "arf",
    "circular",
    "forceatlas2",
    "kamada_kawai",
    "random",
    "shell",
    "spectral",
    "spiral",
    "spring",
)
_N_STEPS = 300
_MOST_REPELLING = 320  # nodes in one step: a sample of them stands for all


def force_layout(merged: sparse.csr_array, seed: int) -> np.ndarray:
    """Return positions in the unit square, by the forces of Fruchterman and Reingold.

    igraph's would replace the user's generator, and NetworkX's is too slow for thousands of nodes.
    """
    N = merged.shape[0]
    rng = np.random.default_rng(seed)
    graph = merged + merged.T
    scale = sparse.diags_array(np.maximum(graph.sum(axis=0), 1) ** -0.5)  # or hubs would clump
    edges = sparse.coo_array(scale @ graph @ scale)
    pull = (edges.data / (edges.data.mean() if edges.nnz else 1)).astype(np.float32)
    at_node = sparse.csr_array((pull, (edges.row, np.arange(edges.nnz))), shape=(N, edges.nnz))
    z = (rng.normal(size=(N, 2)) @ [1, 1j] * N**0.5 / 2).astype(np.complex64)  # x + iy
    for temperature in np.linspace(N**0.5 / 4, 0, _N_STEPS, endpoint=False, dtype=np.float32):
        away = z[:, None] - rng.permutation(z)[:_MOST_REPELLING]
        along = z[edges.col] - z[edges.row]
        push = np.einsum("ij,ij->i", away, 1 / (away.real**2 + away.imag**2 + 1e-6))
        force = push * (N / away.shape[1]) + at_node @ (along * abs(along)) - z * abs(z) / N**0.5
        z += force * np.minimum(1, temperature / (abs(force) + 1e-9))
    xy = np.column_stack([z.real, z.imag]).astype(float)
    xy -= np.median(xy, axis=0)
    # Loose nodes fly far out. They are drawn in, or the rest would shrink to a dot.
    radius = np.hypot(*xy.T)[:, None] + 1e-12
    return _in_unit_square(xy / radius * np.tanh(radius / (1.2 * np.quantile(radius, 0.75))))


def node_positions(
    pos: Any, merged: sparse.csr_array, labels: Sequence[Hashable], seed: int
) -> np.ndarray:
    """Return positions in the unit square: ours, the given ones, or those of a NetworkX layout."""
    if pos is None:
        return force_layout(merged, seed)
    if isinstance(pos, str):
        name = pos.lower().removesuffix("_layout")
        one_of("pos", name, _LAYOUTS)
        pos = getattr(nx, f"{name}_layout")
    if callable(pos):
        seeded = {"seed": seed % 2**32} if "seed" in inspect.signature(pos).parameters else {}
        pos = pos(array_to_networkx((merged + merged.T).sign(), False, labels), **seeded)
    try:
        xy = np.array([pos[node] for node in labels], float)
    except KeyError as error:
        raise InputError(f"pos has no position for the node {error}") from None
    except (TypeError, ValueError, IndexError):
        xy = np.zeros(0)
    if xy.shape != (len(labels), 2) or not np.isfinite(xy).all():
        raise InputError("pos must give each node two numbers, or be a layout or a layout's name")
    return _in_unit_square(xy)


def named_groups(communities: Any, nodes: NodeTable) -> dict[Hashable, list[Hashable]] | None:
    """Return the nodes of each group, the largest first, if a dict or an attribute names them."""
    if isinstance(communities, str):
        communities = dict(zip(nodes.labels, nodes.attributes[communities], strict=True))
    if not hasattr(communities, "items"):
        return None
    groups: dict[Hashable, list[Hashable]] = {}
    for node, group in communities.items():
        if not is_blank(group):
            groups.setdefault(group, []).append(node)
    return dict(sorted(groups.items(), key=lambda item: -len(item[1])))


def community_numbers(communities: Any, tensor: Tensor, merged: Any, seed: int) -> np.ndarray:
    """Number each node's community, or give it -1 if it has none."""
    if communities is None:
        found = louvain_membership(merged, seed)
        sizes = np.bincount(found)
        rank = np.argsort(np.argsort(-sizes, kind="stable"))
        return np.where(sizes[found] > 1, rank[found], -1)
    if isinstance(communities, Communities):
        return found_numbers(communities, tensor.nodes, None)
    sets = communities
    if isinstance(communities, NNTuckFit):  # its last set may be no community, but the isolated
        sets = communities.communities()
        sets = sets[
            : len(sets)
            - (communities._community_numbers("both").max() == communities.n_communities)
        ]
    numbers = np.full(tensor.n_nodes, -1)
    for number, members in enumerate(sets):
        numbers[tensor.nodes.positions(members)] = number
    return numbers


def found_numbers(found: Communities, nodes: NodeTable, layer: Hashable) -> np.ndarray:
    """Give each node the number that its community has in a layer, or -1 if it has none."""
    numbers = np.full(len(nodes), -1)
    if found.n_communities:
        members, community = found._partition(layer if found.by and layer in found.layers else None)
        if nodes is not found._tensor.nodes:
            labels = found._tensor.nodes.labels
            members = nodes.positions(labels[member] for member in members.tolist())
        numbers[members] = community
    return numbers


def _in_unit_square(xy: np.ndarray) -> np.ndarray:
    centre = (xy.min(axis=0) + xy.max(axis=0)) / 2
    return 0.5 + (xy - centre) / (np.ptp(xy, axis=0).max() or 1)
