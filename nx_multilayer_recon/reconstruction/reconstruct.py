"""The functions that reconstruct a layer."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from .._data.conversion import to_tensor
from .._data.layers import layer_positions
from .._data.nodes import Link
from .._data.query import EdgeBunch, Links, Query, tensor_predictor
from .._data.tensor import Tensor
from .._data.unobserved import Missing
from .._engine import FitOptions, checked_n_communities, louvain_count, warn_if_unconverged
from .._utils.checks import non_negative, one_of, whole_number
from .._utils.memory import require_memory
from .._utils.seeds import Seed, child_seeds, root_seed
from ..exceptions import InputError
from ..graph import Network, rereadable, with_graphs_only
from ..similarity.overlap import overlap_weights
from .adaptive import adaptive_posterior, tuned_strength
from .posterior import Posterior
from .published import LARGEST_BETA, published_posterior, simhash_weights
from .result import LayerReconstruction


def reconstruct_layer(
    M: Network,
    layer: Hashable,
    *,
    n_communities: int | None = None,
    prior: str | None = "adaptive",
    support: Iterable[Hashable] | None = None,
    n_support: int = 10,
    unsupported_beta: float = 1e4,
    missing: Missing = None,
    weight: Hashable = None,
    n_init: int = 20,
    max_iter: int = 1000,
    tol: float = 1e-4,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LayerReconstruction:
    """Estimate the rate of every link in one layer, with the other layers as a prior.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layer : name
        The layer to rebuild. If it has no edges it is wholly unknown, and both priors build it
        from the layers in `support` alone.
    n_communities : int, optional
        K. By default the layer's number of Louvain communities, kept within 10 to 19 and N.
    prior : {"adaptive", "published", None}
        "adaptive" adds the other layers as pseudo-counts, at a strength tuned on held-out edges,
        and averages over the starts. "published" is the paper's prior, which can do worse than
        None: maximum likelihood on the layer alone.
    support : iterable of layer names, optional
        The layers that make the prior. By default the `n_support` most similar ones, or all
        others for a wholly unknown layer. A named layer that shares no edge with `layer` weighs
        as much as the lightest that does.
    n_support : int
        How many layers make the prior, unless `support` names them.
    unsupported_beta : float
        The published prior's beta for pairs that no supporting layer has. 10,000 is our choice.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    n_init : int
        The number of random starts.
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
    LayerReconstruction
        It rates any pair, and gives the likeliest as a graph.

    Raises
    ------
    LayerNotFound
        If `layer` or a name in `support` is no layer of `M`.

    See Also
    --------
    map_link_prediction : The same as a predictor.
    fit_link_model : Probabilities, which mostly rank better.

    Notes
    -----
    ``A_ij ~ Poisson(E_ij)`` with ``E_ij = sum_z s_iz t_jz w_z`` and a Gamma prior on each E_ij.

    References
    ----------
    Kuang and Scoglio, "Layer reconstruction and missing link prediction of a multilayer network
    with maximum a posteriori estimation", Phys. Rev. E 104, 024301 (2021).

    Examples
    --------
    >>> whole = nx.disjoint_union(nx.complete_graph(4), nx.complete_graph(4))
    >>> part = nx.restricted_view(whole, [], [(0, 1)])
    >>> result = nxm.reconstruct_layer([part, whole], 0, n_communities=2, seed=0)
    >>> max(result.predict(), key=lambda link: link[2])[:2]
    (0, 1)
    """
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    M = rereadable(M)
    tensor = to_tensor(M, weight, missing)
    result = _reconstruct(
        tensor, tensor.layer_position(layer), n_communities,
        prior, support, n_support, unsupported_beta, options, root_seed(seed),
    )  # fmt: skip
    warn_if_unconverged(result.converged, options)
    graphs = with_graphs_only(M)
    attributes = graphs.node_attributes(layer if layer in graphs.layers else None)
    return replace(result, _attributes={node: own for node, own in attributes.items() if own})


@tensor_predictor
def map_link_prediction(
    M: Network,
    ebunch: EdgeBunch = None,
    *,
    layer: Hashable,
    n_communities: int | None = None,
    prior: str | None = "adaptive",
    support: Iterable[Hashable] | None = None,
    n_support: int = 10,
    unsupported_beta: float = 1e4,
    missing: Missing = None,
    weight: Hashable = None,
    n_init: int = 20,
    max_iter: int = 1000,
    tol: float = 1e-4,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Iterator[Link]:
    """Score node pairs by their Poisson rate under `reconstruct_layer`.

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
        K. By default the layer's number of Louvain communities, kept within 10 to 19 and N.
    prior : {"adaptive", "published", None}
        The other layers as pseudo-counts of a tuned strength, the paper's prior, or none.
    support : iterable of layer names, optional
        The layers that make the prior. By default the `n_support` most similar ones.
    n_support : int
        How many layers make the prior, unless `support` names them.
    unsupported_beta : float
        The published prior's beta for pairs that no supporting layer has. 10,000 is our choice.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    n_init : int
        The number of random starts.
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
    reconstruct_layer : Keeps the fit.
    predict_links : Probabilities, which mostly rank better.

    References
    ----------
    Kuang and Scoglio, "Layer reconstruction and missing link prediction of a multilayer network
    with maximum a posteriori estimation", Phys. Rev. E 104, 024301 (2021).

    Examples
    --------
    >>> M = [nx.path_graph(4), nx.cycle_graph(4)]
    >>> max(nxm.map_link_prediction(M, layer=0, seed=0), key=lambda link: link[2])[:2]
    (0, 3)
    """
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    query = Query.of(to_tensor(M, weight, missing), layer, ebunch)
    result = _reconstruct(
        query.tensor, query.layer, n_communities,
        prior, support, n_support, unsupported_beta, options, root_seed(seed),
    )  # fmt: skip
    warn_if_unconverged(result.converged, options)
    return Links(query, result._estimate.rates)


def _reconstruct(
    tensor: Tensor,
    layer: int,
    n_communities: int | None,
    prior: str | None,
    support: Iterable[Hashable] | None,
    n_support: int,
    unsupported_beta: float,
    options: FitOptions,
    seed: int,
) -> LayerReconstruction:
    one_of("prior", prior, ("adaptive", "published", None))
    whole_number("n_support", n_support)
    if non_negative("unsupported_beta", unsupported_beta) > LARGEST_BETA:
        raise InputError(f"unsupported_beta must be at most {LARGEST_BETA:g}")
    if not tensor.n_nodes:
        raise InputError("the network has no nodes")
    louvain_seed, tuning_seed, fit_seed = child_seeds(seed, 3)
    A = tensor.matrix(layer)
    named = None if support is None else layer_positions(support, tensor.layers)
    weights = _support_weights(tensor, layer, prior, named, n_support)
    if n_communities is None:
        known = A if A.nnz else tensor.weighted_sum(weights)
        n_communities = min(
            max(louvain_count(known, louvain_seed, options.progress), 10), 19, tensor.n_nodes
        )
    K = checked_n_communities(n_communities, tensor)

    strength = None
    if prior is None:
        posterior = Posterior(A, tensor.layer_is_directed[layer], tensor.masks[layer])
    elif prior == "published" or not A.nnz:
        posterior = published_posterior(tensor, layer, weights, unsupported_beta)
    else:
        strength = tuned_strength(tensor, layer, weights, K, options, tuning_seed)
        posterior = adaptive_posterior(tensor, layer, weights, strength)
    if prior == "adaptive":
        needed = 32 * tensor.n_nodes * K * options.most_starts
        require_memory(needed, "Averaging the starts", "Lower n_init or n_communities.")
    estimate = (posterior.average if prior == "adaptive" else posterior.maximise)(
        K, options, fit_seed
    )
    listed = set(np.flatnonzero(weights).tolist()).union(named if named and prior else ())
    strongest_first = sorted(listed, key=lambda r: (-weights[r], r))
    return LayerReconstruction(
        layer=tensor.layers[layer],
        prior=prior,
        support={tensor.layers[r]: float(weights[r]) for r in strongest_first},
        prior_strength=strength,
        n_communities=K,
        log_posterior=estimate.log_posterior,
        converged=estimate.converged,
        _tensor=tensor,
        _estimate=estimate,
    )


def _support_weights(
    tensor: Tensor, layer: int, prior: str | None, named: list[int] | None, n_support: int
) -> np.ndarray:
    """Return each layer's weight in the prior."""
    if named and layer in named:
        raise InputError(f"layer {tensor.layers[layer]!r} cannot be its own support")
    if prior is None:
        return np.zeros(tensor.n_layers)
    has_edges = tensor.layer_sizes() > 0
    positions = np.arange(tensor.n_layers)
    equal = 1.0 * has_edges * (positions != layer if named is None else np.isin(positions, named))
    if not has_edges[layer]:
        return equal
    weights = equal * (simhash_weights if prior == "published" else overlap_weights)(tensor, layer)
    # A thin layer may share no edge with the others and still be like them.
    if named is not None:
        return np.maximum(weights, equal * weights[weights > 0].min(initial=1))
    weights[np.argsort(-weights, kind="stable")[n_support:]] = 0
    return weights if weights.any() else equal * (np.cumsum(equal) <= n_support)
