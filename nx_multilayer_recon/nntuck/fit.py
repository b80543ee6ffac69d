"""The functions that fit NNTuck."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from .._engine import FitOptions, Mask, Model, n_communities_for, solve, warn_if_unconverged
from .._pairs import EdgeBunch, Link, Query
from .._random import Seed, root_seed
from .._tensor import Tensor, to_tensor
from ..exceptions import InputError
from ..graph import Network
from .result import NNTuckFit, as_fit

Missing: TypeAlias = Iterable[tuple[Hashable, Hashable, Hashable]] | np.ndarray | None


def fit_nntuck(
    M: Network,
    n_communities: int | None = None,
    *,
    model: str = "independent",
    n_layer_groups: int | None = None,
    missing: Missing = None,
    weight: Hashable = None,
    n_init: int = 20,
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
    n_communities : int, optional
        K. By default, the number of Louvain communities of the merged layers, kept within 2 to 10.
        `select_nntuck` makes a slower and better choice.
    model : {"independent", "dependent", "redundant"}
        Each layer has its own pattern of links between communities; layers mix `n_layer_groups`
        patterns; or all layers have the same.
    n_layer_groups : int, optional
        C, for the dependent model.
    missing : iterable of (u, v, layer), or boolean (L, N, N) array, optional
        Entries that are unknown, which is not the same as having no edge.
    weight : str, optional
        The edge attribute that holds counts. By default each edge counts 1.
    n_init : int
        The number of random starts. Each takes 100 steps, and the best fifth run on.
    max_iter, tol
        A start ends at `max_iter` steps, or when ten steps improve the log-likelihood by less
        than the fraction `tol`. ``tol=0`` takes exactly `max_iter` steps.
    seed : int, Generator or RandomState, optional
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        By default a bar appears on a terminal or in a notebook after a few seconds.

    Raises
    ------
    InputError
        If K is above N, a weight is negative or not finite, or the network has no nodes.

    Notes
    -----
    ``A_ijl ~ Poisson(u_i' W_l v_j)`` with ``W_l = sum_c Y_lc G_c`` (Aguiar, Taylor and Ugander,
    JMLR 25, 2024). Undirected networks have U = V and symmetric cores.

    Examples
    --------
    >>> G = nx.disjoint_union(nx.complete_graph(3), nx.complete_graph(3))
    >>> sorted(map(sorted, nxm.fit_nntuck([G, G], 2, seed=0).communities()))
    [[0, 1, 2], [3, 4, 5]]
    """
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    tensor = to_tensor(M, weight)
    fit = _fit(tensor, n_communities, model, n_layer_groups, missing, options, root_seed(seed))
    warn_if_unconverged(fit.converged, options)
    return fit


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
    n_init: int = 20,
    max_iter: int = 1000,
    tol: float = 1e-5,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Iterator[Link]:
    """Score node pairs by their Poisson rate in `layer` under `fit_nntuck`.

    `ebunch` and `layer` are as in `predict_links`, and the other parameters as in `fit_nntuck`.

    Examples
    --------
    >>> M = [nx.cycle_graph(4), nx.complete_graph(4)]
    >>> links = nxm.nntuck_link_prediction(M, layer=0, n_communities=1, seed=0)
    >>> [(u, v, round(rate, 2)) for u, v, rate in links]
    [(0, 2, 0.67), (1, 3, 0.67)]
    """
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    query = Query.of(to_tensor(M, weight), layer, ebunch)
    fit = _fit(
        query.tensor, n_communities, model, n_layer_groups, missing, options, root_seed(seed)
    )
    warn_if_unconverged(fit.converged, options)
    return fit._links(query)


def _fit(
    tensor: Tensor,
    n_communities: int | None,
    name: str,
    n_layer_groups: int | None,
    missing: Missing,
    options: FitOptions,
    seed: int,
) -> NNTuckFit:
    mask = None if missing is None else Mask.of_entries(tensor, *_positions(tensor, missing))
    K = n_communities_for(mask.applied_to(tensor) if mask else tensor, n_communities, seed)
    model = Model.checked(K, name, n_layer_groups, tensor.n_layers)
    return as_fit(tensor, model, solve(tensor, model, options, seed, mask=mask))


def _positions(tensor: Tensor, missing: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the layer, source and target of each missing entry."""
    if isinstance(missing, np.ndarray) and missing.ndim == 3:
        shape = tensor.n_layers, tensor.n_nodes, tensor.n_nodes
        if missing.shape != shape:
            raise InputError(f"missing has the shape {missing.shape}, but the network has {shape}")
        layer, source, target = np.nonzero(missing)
        return layer, source, target
    try:
        triples = [(u, v, name) for u, v, name in missing]
    except (TypeError, ValueError):
        raise InputError("missing must list (u, v, layer) or be an (L, N, N) array") from None
    positions = {name: tensor.layer_position(name) for name in {name for *_, name in triples}}
    return (
        np.array([positions[name] for *_, name in triples], int),
        tensor.node_positions(u for u, _, _ in triples),
        tensor.node_positions(v for _, v, _ in triples),
    )
