"""The supra-graph, which has a copy of each node in each layer."""

from collections.abc import Hashable, Mapping

import networkx as nx
import numpy as np
from scipy import sparse

from .._data.conversion import to_tensor
from .._data.tensor import Tensor
from .._data.unobserved import Missing
from .._utils.arrays import divided
from .._utils.checks import non_negative, proportion, whole_number
from .._utils.memory import require_memory
from ..exceptions import InputError
from ..graph import Network


def supra_adjacency_matrix(
    M: Network, *, coupling: float = 1.0, missing: Missing = None, weight: Hashable = None
) -> sparse.csr_array:
    """Return the matrix with the layers on its diagonal, and the copies of each node coupled.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    coupling : float
        The weight between each two copies of a node.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.

    Returns
    -------
    scipy.sparse.csr_array
        It has L N rows. Node i of layer l is row ``l * N + i``, with the nodes in the order of
        `MultilayerGraph.nodes`. Every node is in every layer, and self-loops are left out.

    Raises
    ------
    TooLargeError
        If the N L (L - 1) couplings would not fit into memory.

    See Also
    --------
    multiplex_pagerank : A walk on this matrix, which never builds the couplings.
    to_scipy_sparse_arrays : A matrix for each layer.

    References
    ----------
    Kivela, Arenas, Barthelemy, Gleeson, Moreno and Porter, "Multilayer networks", J. Complex Netw.
    2, 203 (2014).

    Examples
    --------
    >>> nxm.supra_adjacency_matrix([nx.Graph(["ab"]), nx.DiGraph(["ab"])], coupling=0.5).toarray()
    array([[0. , 1. , 0.5, 0. ],
           [1. , 0. , 0. , 0.5],
           [0.5, 0. , 0. , 1. ],
           [0. , 0.5, 0. , 0. ]])
    """
    coupling = non_negative("coupling", coupling)
    tensor = to_tensor(M, weight, missing)
    N, L = tensor.n_nodes, tensor.n_layers
    request = f"The supra-adjacency matrix of {N:,} nodes and {L:,} layers"
    require_memory(48 * N * L * (L if coupling else 1), request, "Select fewer layers.")
    within = _within_layers(tensor)
    if not coupling:
        return within
    others = np.nonzero(~np.eye(L, dtype=bool))[1].reshape(L, 1, L - 1)
    columns = (others * N + np.arange(N)[:, None]).ravel()
    between = np.full(len(columns), coupling), columns, np.arange(L * N + 1) * (L - 1)
    return within + sparse.csr_array(between, shape=within.shape)


def multiplex_pagerank(
    M: Network,
    *,
    alpha: float = 0.85,
    coupling: float = 1.0,
    personalization: Mapping[Hashable, float] | None = None,
    missing: Missing = None,
    weight: Hashable = None,
    max_iter: int = 1000,
    tol: float = 1e-10,
) -> dict[Hashable, float]:
    """Rank nodes by a random walk that follows edges and can change layers.

    This is the PageRank of `supra_adjacency_matrix`, summed over each node's copies, which is also
    called PageRank versatility. The order of the layers does not matter. On one layer it is
    `networkx.pagerank` with the same `weight`, of the graph without its self-loops.

    Parameters
    ----------
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives a dict by node for each network, by its name.
    alpha : float
        The chance that the walk goes on, rather than jumps to a random node and layer.
    coupling : float
        The weight of a step to the same node in each other layer.
    personalization : dict of node to number, optional
        How likely a jump is to land on each node, as in `networkx.pagerank`. Nodes that it does
        not name get 0. The layer is chosen at random. By default all nodes are equally likely.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    max_iter : int
        The most steps of the power method.
    tol : float
        It stops when the values change by less than this in all.

    Returns
    -------
    dict
        Each node's share of the walk's time. They add up to 1.

    Raises
    ------
    PowerIterationFailedConvergence
        If `max_iter` steps were not enough.

    See Also
    --------
    supra_adjacency_matrix : The matrix of the walk.
    layer_degrees : A simpler measure of who is central.

    References
    ----------
    De Domenico, Sole-Ribalta, Omodei, Gomez and Arenas, "Ranking in interconnected multilayer
    networks reveals versatile nodes", Nat. Commun. 6, 6868 (2015).

    Examples
    --------
    >>> ranks = nxm.multiplex_pagerank([nx.Graph(["ab"]), nx.Graph(["bc"])])
    >>> max(ranks, key=ranks.get)
    'b'
    """
    alpha = proportion("alpha", alpha)
    coupling = non_negative("coupling", coupling)
    max_iter = whole_number("max_iter", max_iter)
    tol = non_negative("tol", tol)
    tensor = to_tensor(M, weight, missing)
    N, L = tensor.n_nodes, tensor.n_layers
    if not N:
        return {}
    landing = _landing_shares(tensor, personalization) / L
    require_memory(80 * N * L, f"A walk on {N:,} nodes in {L:,} layers", "Select fewer layers.")
    within = _within_layers(tensor)
    strength = within.sum(axis=1).reshape(L, N) + coupling * (L - 1)
    onward = divided(np.array(alpha), strength)
    rank = np.tile(landing, (L, 1))
    for _ in range(max_iter):
        flow = rank * onward
        earlier = rank
        # The couplings are never listed: each copy gets what all other copies send.
        rank = (flow.ravel() @ within).reshape(L, N) + coupling * (flow.sum(axis=0) - flow)
        rank += (1 - rank.sum()) * landing  # jumps, also from where no edge leads on
        if np.abs(rank - earlier).sum() <= tol:
            return dict(zip(tensor.nodes.labels, rank.sum(axis=0).tolist(), strict=True))
    raise nx.PowerIterationFailedConvergence(max_iter)


def _landing_shares(tensor: Tensor, personalization: Mapping[Hashable, float] | None) -> np.ndarray:
    """Return the share of the jumps that land on each node."""
    if personalization is None:
        return np.full(tensor.n_nodes, 1 / tensor.n_nodes)
    if not isinstance(personalization, Mapping):
        raise InputError("personalization must be a dict from nodes to numbers, as in {node: 1}")
    values = np.zeros(tensor.n_nodes)
    values[tensor.nodes.positions(personalization)] = [
        non_negative(f"the personalization of {node!r}", value)
        for node, value in personalization.items()
    ]
    if not values.any():
        raise InputError("personalization must give at least one node a value above 0")
    values /= values.max()  # so that the sum cannot overflow
    return values / values.sum()


def _within_layers(tensor: Tensor) -> sparse.csr_array:
    layer, source, target = tensor.both_ways()
    ends = tensor.pair_keys(layer, source), tensor.pair_keys(layer, target)
    counts = np.resize(tensor.counts, len(layer))
    return sparse.csr_array((counts, ends), shape=(tensor.n_layers * tensor.n_nodes,) * 2)
