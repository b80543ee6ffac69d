"""Predictors that need no fit. They look at which edges exist, not at weights."""

import math
from collections.abc import Hashable, Iterator, Mapping
from functools import partial

import numpy as np
from scipy import sparse

from .._data.conversion import to_tensor
from .._data.nodes import Link
from .._data.query import EdgeBunch, Links, Query, tensor_predictor
from .._data.unobserved import Missing
from .._utils.arrays import entries_at
from .._utils.checks import non_negative
from ..graph import Network
from ..similarity.overlap import overlap_weights
from .walks import Pruning, Walk, common_neighbours


@tensor_predictor
def layer_overlap_index(
    M: Network, ebunch: EdgeBunch = None, *, layer: Hashable, missing: Missing = None
) -> Iterator[Link]:
    """Score node pairs by a vote of the other layers.

    A layer that has the edge adds its squared edge cosine with `layer`. If no layer shares an edge
    with `layer`, each adds 1.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    ebunch : iterable of node pairs, optional
        The pairs to score, which keep their order, orientation and repeats. By default all
        pairs of nodes but the edges of `layer`.
    layer : name
        The layer whose links are in question.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.

    Returns
    -------
    iterator of (u, v, float)
        Each pair with its vote. A self pair scores 0.

    See Also
    --------
    top_links : The best pairs by any predictor.
    predict_links : Learns how much each layer's vote counts.

    Examples
    --------
    >>> list(nxm.layer_overlap_index([nx.path_graph(4), nx.cycle_graph(4)], layer=0))
    [(0, 2, 0.0), (0, 3, 0.75), (1, 3, 0.0)]
    """
    query = Query.of(to_tensor(M, missing=missing).unweighted(), layer, ebunch)
    weights = overlap_weights(query.tensor, query.layer)
    if not weights.any():
        weights = 1.0 * (np.arange(len(weights)) != query.layer)
    return Links(query, partial(entries_at, query.tensor.supporting_sum(weights, query.layer)))


@tensor_predictor
def multiplex_adamic_adar_index(
    M: Network,
    ebunch: EdgeBunch = None,
    *,
    layer: Hashable,
    layer_weights: Mapping[Hashable, float] | None = None,
    missing: Missing = None,
) -> Iterator[Link]:
    """Score node pairs by their common neighbours, within and across layers, ignoring direction.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    ebunch : iterable of node pairs, optional
        The pairs to score, which keep their order, orientation and repeats. By default all
        pairs of nodes but the edges of `layer`.
    layer : name
        The layer whose links are in question.
    layer_weights : dict, optional
        eta for each layer, and 0 for those left out. By default each has 1 / L.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.

    Returns
    -------
    iterator of (u, v, float)
        Each pair with its score. A self pair scores 0.

    See Also
    --------
    top_links : The best pairs by any predictor.
    predict_links : Learns how much such neighbours count.

    Notes
    -----
    For all layers a and b, and each w joined to u in a and to v in b, add
    ``eta_a eta_b / sqrt(d_a d_b ln k_wa ln k_wb)``. Here d is a layer's mean degree, and k is a
    node's degree, or 2 if that is more. This is our own definition, after Aleta et al. (2020).
    On one layer it is `nx.adamic_adar_index` divided by d.

    References
    ----------
    Aleta, Tuninetti, Paolotti, Moreno and Starnini, Phys. Rev. Research 2, 042029 (2020).

    Examples
    --------
    >>> M = [nx.Graph(["ab"]), nx.Graph(["bc"])]
    >>> links = nxm.multiplex_adamic_adar_index(M, [("a", "c")], layer=0)
    >>> [(u, v, round(score, 3)) for u, v, score in links]
    [('a', 'c', 0.541)]
    """
    query = Query.of(to_tensor(M, missing=missing), layer, ebunch)
    tensor = query.tensor.undirected().unweighted()
    eta = np.full(tensor.n_layers, 1 / tensor.n_layers if layer_weights is None else 0.0)
    for name, value in (layer_weights or {}).items():
        eta[tensor.layer_position(name)] = non_negative("a layer's weight", value)
    layers, u, w = tensor.both_ways()
    mean_degree = np.bincount(layers, minlength=tensor.n_layers) / max(tensor.n_nodes, 1)
    _, at, degree = np.unique(tensor.pair_keys(layers, w), return_inverse=True, return_counts=True)
    values = eta[layers] / np.sqrt(mean_degree[layers] * np.log(np.maximum(degree[at], 2)))
    halves = sparse.csr_array((values, (u, w)), shape=(tensor.n_nodes,) * 2)
    return Links(query, partial(common_neighbours, halves, halves))


@tensor_predictor
def l3_index(
    M: Network, ebunch: EdgeBunch = None, *, layer: Hashable, missing: Missing = None
) -> Iterator[Link]:
    """Score node pairs by the paths of three steps between them in one layer, ignoring direction.

    Proteins that share many partners seldom bind each other. They bind each other's partners.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    ebunch : iterable of node pairs, optional
        The pairs to score, which keep their order, orientation and repeats. By default all
        pairs of nodes but the edges of `layer`.
    layer : name
        The layer whose links are in question.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.

    Returns
    -------
    iterator of (u, v, float)
        Each pair with the sum, over the paths u - a - b - v, of ``1 / sqrt(k_a k_b)``, where k is
        the degree. A self pair scores 0.

    See Also
    --------
    top_links : The best pairs by any predictor.
    predict_links : Learns how much such paths count.

    References
    ----------
    Kovács et al., Nat. Commun. 10, 1240 (2019).

    Examples
    --------
    >>> [(u, v, round(score, 3)) for u, v, score in nxm.l3_index([nx.path_graph(4)], layer=0)]
    [(0, 2, 0.0), (0, 3, 0.5), (1, 3, 0.0)]
    """
    query = Query.of(to_tensor(M, missing=missing), layer, ebunch)
    A = query.tensor.matrix(query.layer)
    A = (A + A.T).sign()
    # Dividing by the root of the degree at each inner node gives just this sum.
    walk = Walk([A] * 3, Pruning(exact_work=math.inf), strength=np.sqrt(A.sum(axis=1)))
    return Links(query, lambda u, v: walk.sums(u, v)[-1])
