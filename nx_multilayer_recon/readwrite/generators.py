"""Random multilayer networks whose structure is known."""

import networkx as nx
import numpy as np
from scipy import sparse

from .._data.layers import array_to_networkx
from .._engine import Factors, Model, sample_layers
from .._utils.checks import non_negative, whole_number
from .._utils.memory import require_memory
from .._utils.seeds import Seed, root_seed
from ..exceptions import InputError
from ..graph import MultilayerGraph

_BACKGROUND = 0.05


def planted_multilayer_graph(
    n: int,
    n_layers: int,
    n_communities: int,
    *,
    model: str = "independent",
    n_layer_groups: int | None = None,
    mean_degree: float = 10,
    contrast: float = 0.7,
    degree_spread: float = 0.5,
    directed: bool = False,
    seed: Seed = None,
) -> MultilayerGraph:
    """Draw a network from the NNTuck model, with communities of equal size.

    All layers link nodes within their communities. Each *pattern* also favours some pairs of
    communities of its own. Layer ``l`` follows pattern ``l % n_patterns``.

    Parameters
    ----------
    n, n_layers, n_communities : int
        Node ``i`` is in community ``i % n_communities``, its attribute ``"community"``.
    model : {"independent", "dependent", "redundant"}
        There is a pattern for each layer, `n_layer_groups` patterns, or one.
    n_layer_groups : int, optional
        The number of patterns of the dependent model: 2 if not given.
    mean_degree : float
        The expected number of edges at a node of a layer, or leaving it if directed. A pair that
        is drawn more than once is one edge, with the count as its ``"weight"``.
    contrast : float
        The share of a layer's edges that follows its own pattern, from 0 to 1.
    degree_spread : float
        The standard deviation of the logarithm of the nodes' expected degrees.
    directed : bool
        Whether the layers are directed.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.

    Returns
    -------
    MultilayerGraph
        Its layers are named 0, 1, ..., and each node has the attribute "community".

    See Also
    --------
    planted_matrices : The same network as sparse arrays.
    NNTuckFit.sample : Draws a network like your own.

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(60, 4, 3, model="dependent", seed=1)
    >>> M.number_of_nodes(), M.number_of_layers()
    (60, 4)
    """
    matrices = planted_matrices(**locals())
    layers = [array_to_networkx(matrix, directed) for matrix in matrices]
    for G in layers:
        nx.set_node_attributes(G, {node: node % n_communities for node in G}, "community")
    return MultilayerGraph(layers)


def planted_matrices(
    n: int,
    n_layers: int,
    n_communities: int,
    *,
    model: str = "independent",
    n_layer_groups: int | None = None,
    mean_degree: float = 10,
    contrast: float = 0.7,
    degree_spread: float = 0.5,
    directed: bool = False,
    seed: Seed = None,
) -> list[sparse.csr_array]:
    """Draw a network from the NNTuck model as SciPy arrays, which suits a large `n`.

    It is the network of `planted_multilayer_graph`: all layers link nodes within their communities,
    and each pattern also favours some pairs of communities of its own.

    Parameters
    ----------
    n, n_layers, n_communities : int
        Node ``i`` is in community ``i % n_communities``.
    model, n_layer_groups, mean_degree, contrast, degree_spread : optional
        The patterns of the layers, their density, how much each follows its own pattern, and how
        much the degrees vary, as in `planted_multilayer_graph`.
    directed : bool
        Whether the layers are directed.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.

    Returns
    -------
    list of scipy.sparse.csr_array
        The counts of each layer.

    See Also
    --------
    planted_multilayer_graph : The same network as NetworkX graphs.

    Examples
    --------
    >>> [layer.shape for layer in nxm.planted_matrices(10_000, 2, 5, seed=1)]
    [(10000, 10000), (10000, 10000)]
    """
    N, L = whole_number("n", n), whole_number("n_layers", n_layers)
    K = whole_number("n_communities", n_communities)
    if K > N:
        raise InputError(f"n_communities={K} is more than the number of nodes, {N}")
    if non_negative("contrast", contrast) > 1:
        raise InputError(f"contrast must be at most 1, not {contrast!r}")
    if model == "dependent" and n_layer_groups is None:
        n_layer_groups = min(2, L)
    C = Model.checked(K, model, n_layer_groups, L).n_layer_groups
    n_patterns = C or (L if model == "independent" else 1)
    n_edges = N * non_negative("mean_degree", mean_degree)
    needed = 24 * (N * K + L * K * K) + 16 * (L + 4) * min(n_edges, N * N)
    require_memory(needed, "This network", "Lower n, n_communities or mean_degree.")

    rng = np.random.default_rng(root_seed(seed))
    activity = rng.lognormal(0, non_negative("degree_spread", degree_spread), N)
    U = activity[:, None] * (np.arange(N)[:, None] % K == np.arange(K))
    U /= U.sum(axis=0)
    shared = (1 - _BACKGROUND) * np.eye(K) / K + _BACKGROUND / K**2
    own = _own_patterns(n_patterns, K, directed, rng) if n_patterns > 1 else shared[None]
    patterns = n_edges * ((1 - contrast) * shared + contrast * own)
    factors = Factors(U, U, None, patterns[np.arange(L) % n_patterns])
    return list(sample_layers(factors, [directed] * L, rng))


def _own_patterns(n_patterns: int, K: int, directed: bool, rng: np.random.Generator) -> np.ndarray:
    """Deal the pairs of communities out to the patterns, again and again if they run out."""
    cells = np.ones((K, K))
    row, column = rng.permutation(np.argwhere(cells if directed else np.triu(cells))).T
    patterns = np.zeros((n_patterns, K, K))
    for turn in range(max(n_patterns, len(row))):
        patterns[turn % n_patterns, row[turn % len(row)], column[turn % len(row)]] = 1
    if not directed:
        patterns = patterns + patterns.transpose(0, 2, 1)
    return patterns / patterns.sum(axis=(1, 2), keepdims=True)
