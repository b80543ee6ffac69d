"""The modularity of any partition of a multilayer network."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from .._data.conversion import to_tensor
from .._data.tensor import Tensor
from .._data.unobserved import Missing
from .._utils.arrays import numbered, positions_among, stable_order
from .._utils.checks import non_negative, one_of
from ..exceptions import InputError
from ..graph import Network
from .result import Communities
from .ties import Ties, edges_of

Partition = Iterable[Collection[Hashable]]


def multilayer_modularity(
    M: Network,
    communities: Partition | Mapping[Hashable, Partition] | Communities,
    *,
    resolution: float = 1,
    coupling: float = 1,
    by: str | None = None,
    weight: Hashable = None,
    missing: Missing = None,
) -> float:
    """Measure how much more of the edges' weight lies inside communities than degrees explain.

    Each layer is compared with its own degrees: with out- and in-degrees if it is directed, and
    only across its sides if it is two-mode. Layers count by their total weight. On one layer
    without self-loops this is `networkx.community.modularity`.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    communities : list of sets, dict or Communities
        One partition for all layers, a dict from each layer to its own, or the result of
        `find_communities`. In a dict, the sets at the same position are the same community, and
        may be empty. A node may be left out where it has no edge.
    resolution : float
        The factor on what degrees explain. Above 1 it favours smaller communities.
    coupling : float
        With a partition for each layer: the reward, in units of edge weight, for a node that has
        the same community in two coupled layers. A node that a layer leaves out is not coupled
        there. One partition for all layers has no coupling.
    by : {"layer", "time"}, optional
        Whether a layer is coupled to all others, or to the next in time. By default it is what
        the result of `find_communities` used, or else "time" if `M` has times.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    missing : Unobserved, optional
        Pairs that nobody looked at, whose edges do not count: see `unobserved`.

    Returns
    -------
    float
        At most 1. It is high for the best partition of any sparse network, also of noise, so it
        compares partitions and does not show that there are communities.

    See Also
    --------
    find_communities : Finds a partition, and tests it.

    References
    ----------
    Mucha, Richardson, Macon, Porter and Onnela, "Community structure in time-dependent,
    multiscale, and multiplex networks", Science 328, 876 (2010).

    Examples
    --------
    >>> M = {"work": nx.Graph(["ab", "cd"]), "lunch": nx.Graph(["ac", "bd"])}
    >>> nxm.multilayer_modularity(M, [{"a", "b"}, {"c", "d"}])
    0.0
    >>> own = {"work": [{"a", "b"}, {"c", "d"}], "lunch": [{"a", "c"}, {"b", "d"}]}
    >>> nxm.multilayer_modularity(M, own, coupling=0)
    0.5
    """
    resolution = non_negative("resolution", resolution)
    coupling = non_negative("coupling", coupling)
    one_of("by", by, (None, "layer", "time"))
    tensor = to_tensor(M, weight, missing)
    if not len(tensor.counts):
        raise InputError("the network has no edges, so it has no modularity")

    if isinstance(communities, Communities):
        by = by or communities.by
        communities = _numbered_sets(communities)
    if not isinstance(communities, Mapping):
        node, community = _members(tensor, communities)
        return modularity_of(tensor, node, None, community, resolution, 0, None)

    placed = [np.zeros((3, 0), int)]
    for name, partition in communities.items():
        node, community = _members(tensor, partition)
        layer = np.full(len(node), tensor.layer_position(name))
        placed.append(np.array([node, layer, community]))
    node, layer, community = np.hstack(placed)
    by = by or ("time" if tensor.times else "layer")
    return modularity_of(tensor, node, layer, community, resolution, coupling, by)


def _numbered_sets(found: Communities) -> Partition | Mapping[Hashable, Partition]:
    """Return a result's partitions, with an empty set where a layer lacks a community."""
    if found.by is None:
        return found.communities()
    sets: dict[Hashable, list[set[Hashable]]] = {layer: [] for layer in found.layers}
    for node, layer, community, _ in found.table.rows:
        own = sets[layer]
        own.extend(set() for _ in range(len(own), community + 1))
        own[community].add(node)
    return sets


def _members(tensor: Tensor, partition: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes of a list of sets, and the position of the set that holds each."""
    groups = list(partition) if isinstance(partition, Iterable) else [partition]
    for group in groups:
        if isinstance(group, str) or not isinstance(group, Collection):
            raise InputError(
                f"a partition is a list of sets of nodes, but this one holds {group!r:.60}"
            )
    node = tensor.nodes.positions(member for group in groups for member in group)
    for twice in np.flatnonzero(np.bincount(node) > 1)[:1]:
        raise InputError(f"the partition holds node {tensor.nodes.labels[twice]!r} twice")
    return node, np.repeat(np.arange(len(groups)), np.array([len(group) for group in groups], int))


def modularity_of(
    tensor: Tensor,
    node: np.ndarray,
    layer: np.ndarray | None,
    community: np.ndarray,
    resolution: float,
    coupling: float,
    by: str | None,
) -> float:
    """Return the modularity if each `node` has its `community` in its `layer`, or in all layers.

    All are positions in the tensor, and communities are numbered from 0.
    """
    edge_layer, ends, weight, is_one_way = edges_of(tensor)
    if not len(weight):
        return 0.0

    # With a partition for each layer, a node's copy in each layer is a node of its own.
    copies = node.astype(np.int64)
    wanted = ends.astype(np.int64)
    if layer is not None:
        copies = copies * tensor.n_layers + layer
        wanted = wanted * tensor.n_layers + edge_layer
    order = stable_order(copies)
    at = positions_among(wanted.ravel(), copies[order]).reshape(2, -1)
    for end, edge in np.argwhere(at == len(copies))[:1]:
        raise InputError(
            f"node {tensor.nodes.labels[ends[end, edge]]!r} has an edge in layer "
            f"{tensor.layers[edge_layer[edge]]!r}, but is in no community there"
        )

    unit = weight.max()  # so that products of degrees cannot overflow
    community = community.astype(np.int64)
    ties = Ties.of(len(copies), tensor.n_layers, edge_layer, at, weight / unit, is_one_way)
    inside, expected, total = ties.within(community[order]).sum(axis=1)
    if layer is not None and coupling:
        n_kept = _n_couplings(tensor, node * (community.max() + 1) + community, layer, by)
        inside += coupling / unit * n_kept
        total += coupling / unit * _n_couplings(tensor, node, layer, by)
    return float((inside - resolution * expected) / total)


def _n_couplings(tensor: Tensor, key: np.ndarray, layer: np.ndarray, by: str | None) -> int:
    """Count the pairs of copies that have the same key and lie in coupled layers."""
    _, key = numbered(key)
    if by != "time":
        sizes = np.bincount(key)
        return int(sizes @ (sizes - 1) // 2)
    slices = list(tensor.timeline())
    step = np.full(tensor.n_layers, -1)
    step[slices] = np.arange(len(slices))
    step = step[layer]
    # One step is left free between keys, so that only neighbouring slices differ by 1.
    places = np.sort((key * (len(slices) + 1) + step)[step >= 0])
    return int((np.diff(places) == 1).sum())
