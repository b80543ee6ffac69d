"""The functions that fit NNTuck."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from .._data.conversion import to_tensor
from .._data.nodes import Link
from .._data.query import EdgeBunch, Query, tensor_predictor
from .._data.tensor import Tensor
from .._data.unobserved import Missing
from .._engine import FitOptions, Model, best_starts, n_communities_for, warn_if_unconverged
from .._engine.communities import COUNTING
from .._utils.seeds import Seed, root_seed
from ..graph import Network, node_attributes_of, rereadable
from .result import NNTuckFit, as_fit


def fit_nntuck(
    M: Network,
    n_communities: int | None = None,
    *,
    model: str = "independent",
    n_layer_groups: int | None = None,
    missing: Missing = None,
    weight: Hashable = None,
    n_init: int | None = None,
    max_iter: int = 1000,
    tol: float = 1e-5,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> NNTuckFit:
    """Fit communities that all layers share, and how each layer connects them.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    n_communities : int, optional
        K. By default, the number of Louvain communities of the merged layers, kept within 2 to 10.
        Past 10,000 nodes, a gap in the spectrum decides instead. An undirected two-mode network
        gets twice as many, up to 10. `select_nntuck` makes a slower and better choice.
    model : {"independent", "dependent", "redundant"}
        Each layer has its own pattern of links between communities; layers mix `n_layer_groups`
        patterns; or all layers have the same.
    n_layer_groups : int, optional
        C, for the dependent model.
    missing : Unobserved, iterable of (u, v, layer), or boolean (L, N, N) array, optional
        Pairs that are unknown, which is not the same as having no edge: see `unobserved`. Whatever
        `M` holds there is ignored. The masked entries of a masked array are unknown too.
    weight : str, optional
        The edge attribute that holds counts. By default each edge counts 1.
    n_init : int, optional
        The number of random starts: by default 20, and fewer past 350,000 edges. Unless it is
        1, a spectral start joins them. The leading ones run on.
    max_iter : int
        The most steps of a start.
    tol : float
        A start ends when five steps change the log-likelihood by less than this fraction. 0
        takes exactly `max_iter` steps of plain EM.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    NNTuckFit
        The best start.

    Raises
    ------
    InputError
        If K is above N, a weight is negative or not finite, or the network has no nodes.

    See Also
    --------
    select_nntuck : Chooses the model and its size.
    layer_dependence : Tests which model the layers need.
    find_communities : A partition of the nodes, with a test.

    Notes
    -----
    ``A_ijl ~ Poisson(u_i' W_l v_j)`` with ``W_l = sum_c Y_lc G_c``.
    Undirected networks have U = V and symmetric cores.

    References
    ----------
    Aguiar, Taylor and Ugander, "A tensor factorization model of multilayer network
    interdependence", J. Mach. Learn. Res. 25 (2024).

    Examples
    --------
    >>> G = nx.disjoint_union(nx.complete_graph(3), nx.complete_graph(3))
    >>> sorted(map(sorted, nxm.fit_nntuck([G, G], 2, seed=0).communities()))
    [[0, 1, 2], [3, 4, 5]]
    """
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    M = rereadable(M)
    tensor = to_tensor(M, weight, missing)
    fit = _fit(tensor, n_communities, model, n_layer_groups, options, root_seed(seed))
    warn_if_unconverged(fit.converged, options)
    attributes = node_attributes_of(M) if tensor.sides else {}
    marks = {node: own["bipartite"] for node, own in attributes.items() if "bipartite" in own}
    return replace(fit, _side_marks=marks)


@tensor_predictor
def nntuck_link_prediction(
    M: Network,
    ebunch: EdgeBunch = None,
    *,
    layer: Hashable,
    n_communities: int | None = None,
    model: str = "independent",
    n_layer_groups: int | None = None,
    missing: Missing = None,
    weight: Hashable = None,
    n_init: int | None = None,
    max_iter: int = 1000,
    tol: float = 1e-5,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Iterator[Link]:
    """Score node pairs by their Poisson rate in `layer` under `fit_nntuck`.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    ebunch : iterable of node pairs, optional
        The pairs to score, which keep their order, orientation and repeats. By default all
        pairs of nodes but the edges of `layer`.
    layer : name
        The layer whose links are in question.
    n_communities : int, optional
        K. By default it is counted, within 2 to 10: by Louvain or, past 10,000 nodes, by a gap
        in the spectrum.
    model : {"independent", "dependent", "redundant"}
        Each layer has its own pattern of links between communities; layers mix `n_layer_groups`
        patterns; or all layers have the same.
    n_layer_groups : int, optional
        C, the number of patterns of the dependent model.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    n_init : int, optional
        The number of random starts: by default 20, and fewer past 350,000 edges. Unless it is
        1, a spectral start joins them. The leading ones run on.
    max_iter : int
        The most steps of a start.
    tol : float
        A start ends when five steps change the log-likelihood by less than this fraction. 0
        takes exactly `max_iter` steps of plain EM.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    iterator of (u, v, float)
        Each pair with its rate. A self pair scores 0.

    See Also
    --------
    fit_nntuck : Keeps the fit.
    predict_links : Probabilities, which mostly rank better.

    References
    ----------
    Aguiar, Taylor and Ugander, "A tensor factorization model of multilayer network
    interdependence", J. Mach. Learn. Res. 25 (2024).

    Examples
    --------
    >>> M = [nx.cycle_graph(4), nx.complete_graph(4)]
    >>> links = nxm.nntuck_link_prediction(M, layer=0, n_communities=1, seed=0)
    >>> [(u, v, round(rate, 2)) for u, v, rate in links]
    [(0, 2, 0.67), (1, 3, 0.67)]
    """
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    query = Query.of(to_tensor(M, weight, missing), layer, ebunch)
    fit = _fit(query.tensor, n_communities, model, n_layer_groups, options, root_seed(seed))
    warn_if_unconverged(fit.converged, options)
    return fit._links(query)


def communities_to_fit(tensor: Tensor, given: int | None, seed: int, options: FitOptions) -> int:
    """Check K, or count it. Without direction, each side of a group is a community of its own."""
    K = n_communities_for(tensor, given, seed, options.n_jobs, options.progress)
    is_two_mode = all(layer in tensor.sides for layer in tensor.layers)
    if given is None and is_two_mode and not tensor.directed:
        return n_communities_for(tensor, min(2 * K, COUNTING.most, tensor.n_nodes), seed)
    return K


def _fit(
    tensor: Tensor,
    n_communities: int | None,
    name: str,
    n_layer_groups: int | None,
    options: FitOptions,
    seed: int,
) -> NNTuckFit:
    K = communities_to_fit(tensor, n_communities, seed, options)
    model = Model.checked(K, name, n_layer_groups, tensor.n_layers)
    return as_fit(tensor, model, best_starts(tensor, model, options, seed))
