"""Communities across layers and through time, with weights and resolution chosen from the data."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from .._data.conversion import to_tensor
from .._data.layers import layer_positions
from .._data.tensor import Tensor, from_matrices
from .._data.unobserved import Missing
from .._engine.louvain import leiden, moved
from .._utils.arrays import numbered
from .._utils.checks import non_negative, one_of, proportion, whole_number
from .._utils.parallel import check_n_jobs, run_here
from .._utils.seeds import Seed, steady_seed
from ..exceptions import InputError, Remedy
from ..graph import Network
from . import search
from .coupled import coupled_partitions
from .modularity import modularity_of
from .result import Communities, other_resolutions
from .significance import coupled_search, shared_search, z_scores
from .ties import Ties, mean_weights, ties_of

_FEWEST_FOR_CONFIDENCE = 4  # samples


def find_communities(
    M: Network,
    n_communities: int | None = None,
    *,
    by: str | None = None,
    resolution: float | None = None,
    layer_weights: Mapping[Hashable, float] | None = None,
    alpha: float = 0.05,
    weight: Hashable = None,
    missing: Missing = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Communities:
    """Find which nodes belong together, in all layers at once or layer by layer.

    It maximises the layers' modularities by the Leiden method, each against its own degrees. A
    layer counts by how clearly it follows the communities, so one of noise counts next to nothing.
    The resolution is the one whose communities are most stable between samples of the edges.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    n_communities : int, optional
        Their number. By default the data choose it.
    by : {None, "layer", "time"}
        None gives one partition for all layers. "layer" gives one in each, coupled to all others,
        and "time" one in each slice, coupled to the next. The coupling is learned, and a node's
        confidence is then its probability under that model.
    resolution : float, optional
        Above 1 it gives more and smaller communities. By default the data choose it.
    layer_weights : dict of layer to number, optional
        How much each layer counts, with 1 for any that it leaves out. By default they are learned.
    alpha : float
        The level of the test. If it finds no communities, all nodes are left in one set, unless
        you have asked for a number or a resolution.
    weight : str, optional
        The edge attribute that holds weights, in any unit for each layer. By default each edge
        counts 1.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`.
    seed : int, Generator or RandomState, optional
        For the samples and the order of the nodes. By default 0, so that calls agree.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    Communities

    See Also
    --------
    multilayer_modularity : The quality of any partition.
    draw_communities : The layers sorted by community, and who moved when.
    fit_nntuck : Mixed memberships, and groups that link to other groups.

    References
    ----------
    Traag, Waltman and van Eck, Sci. Rep. 9, 5233 (2019). Mucha et al., Science 328, 876 (2010).
    Pamfil, Howison, Lambiotte and Porter, SIAM J. Math. Data Sci. 1, 667 (2019).

    Examples
    --------
    >>> teams = nx.ring_of_cliques(4, 8)
    >>> found = nxm.find_communities({"work": teams, "spam": nx.gnm_random_graph(32, 60, seed=0)})
    >>> found.n_communities, found.layer_table.column("carries")
    (4, {'work': True, 'spam': False})
    """
    from scipy.special import ndtr

    one_of("by", by, (None, "layer", "time"))
    alpha = proportion("alpha", alpha)
    check_n_jobs(n_jobs)
    if n_communities is not None and resolution is not None:
        raise InputError("give n_communities or resolution, since each settles the other")
    K = None if n_communities is None else whole_number("n_communities", n_communities)
    resolution = None if resolution is None else non_negative("resolution", resolution)
    tensor = to_tensor(M, weight, missing)
    fixed_weights = _checked_weights(layer_weights, tensor)
    steps = None
    if by == "time":
        in_order = tensor.timeline()
        steps = np.array(list(in_order.values()))
        fixed_weights = None if fixed_weights is None else fixed_weights[list(in_order)]
        tensor = _with_only(tensor, list(in_order))
    if not len(tensor.counts):
        raise InputError("the network has no edges, so it has no communities")
    ties, nodes = ties_of(tensor)
    if K is not None and ties.n_nodes < K:
        raise InputError(
            Remedy(n_communities=K), f" is more than the {ties.n_nodes} nodes that have an edge"
        )
    test_rng, rng = np.random.default_rng(steady_seed(seed)).spawn(2)

    # The test needs nothing of the rest, so the two can run side by side.
    test = partial(z_scores, ties, tensor, nodes, rng=test_rng, n_jobs=n_jobs)
    tasks: list[Callable[[], tuple]] = [
        partial(test, partial(shared_search, ties, fixed_weights)),
        partial(_first_partition, ties, fixed_weights, resolution, rng),
    ]
    (z, z_by_layer), (weights, community) = run_here(tasks, "weights", n_jobs, progress)
    pvalue = float(ndtr(-z))
    if by is not None:
        # Communities that do not last leave no shared partition, so they get a test of their own.
        # Bonferroni's correction pays for the two.
        if pvalue > alpha / 2:
            own, own_by_layer = test(partial(coupled_search, ties, fixed_weights, steps))
            if own > z:
                z, z_by_layer = own, own_by_layer
        pvalue = min(1.0, 2 * float(ndtr(-z)))
    is_chosen = K is None and resolution is None
    is_withheld = is_chosen and pvalue > alpha

    tried: list[search.Tried] = []
    if is_withheld:
        community = np.zeros(ties.n_nodes, int)
        confidence = np.full(ties.n_nodes, np.nan)
        used = 1.0
    else:
        community, used, samples, tried = _partition(
            ties, weights, community, K, resolution, rng, n_jobs, progress
        )
        confidence = search.confidence_in(community, samples)

    # With by=, each node has a copy in every layer in which it has an edge.
    node, layer, coupling = np.arange(ties.n_nodes), None, None
    if by is not None:
        node, layer = ties.slot_node, ties.slot_layer
        if is_withheld:
            community, confidence = community[node], confidence[node]
        else:
            coupled = coupled_partitions(
                ties, community, weights, used, steps, resolution is not None, K,
                int(rng.integers(2**63)), are_weights_fixed=fixed_weights is not None,
            )  # fmt: skip
            community, confidence, coupling, used = coupled

    community = _by_size(community, ties, node)
    if by is None:
        modularity = search.modularity(ties, mean_weights(tensor), community, used)
    else:
        modularity = modularity_of(tensor, nodes[node], layer, community, used, coupling or 0, by)
    return Communities(
        by=by,
        resolution=used,
        coupling=coupling,
        modularity=modularity,
        pvalue=pvalue,
        alpha=alpha,
        layer_weights=dict(zip(tensor.layers, weights.tolist(), strict=True)),
        other_resolutions=other_resolutions(tried),
        _layer_pvalues=ndtr(-z_by_layer),
        _is_withheld=is_withheld,
        _tensor=tensor,
        _node=nodes[node],
        _layer=layer,
        _community=community,
        _confidence=confidence,
    )


def _first_partition(
    ties: Ties, weights: np.ndarray | None, resolution: float | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    resolution = 1.0 if resolution is None else resolution
    if weights is None:
        return search.learned_weights(ties, resolution, rng)
    return weights, leiden(ties.modular(weights), resolution, rng)


def _partition(
    ties: Ties,
    weights: np.ndarray,
    first: np.ndarray,
    K: int | None,
    resolution: float | None,
    rng: np.random.Generator,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[np.ndarray, float, list[np.ndarray], list[search.Tried]]:
    """Return the partition, its resolution, the partitions of samples, and what was tried."""
    effort = search.effort_for(ties)
    tried = []
    if K is not None:
        community, resolution = search.with_so_many(ties, weights, K, rng)
    elif resolution is not None:
        community = search.best_partition(ties, weights, resolution, [first], rng)
    else:
        tried = search.resolutions_tried(ties, weights, rng, n_jobs, progress)
        best = tried[search.merits(tried).argmax()]
        resolution = best.resolution
        starts = best.samples[: effort.n_starts]
        community = search.best_partition(ties, weights, resolution, starts, rng)

    # A node's confidence is how often it stays when the pairs get random weights (Rubin's
    # Bayesian bootstrap).
    n_samples = max(effort.n_samples, _FEWEST_FOR_CONFIDENCE)
    factors = (rng.standard_exponential(ties.n_pairs).take(ties.pair) for _ in range(n_samples))
    networks = (ties.modular(weights, ties.weight * own) for own in factors)
    samples = [moved(network, resolution, rng, community) for network in networks]
    return community, resolution, samples, tried


def _checked_weights(given: Mapping[Hashable, float] | None, tensor: Tensor) -> np.ndarray | None:
    if given is None:
        return None
    if not isinstance(given, Mapping):
        raise InputError("layer_weights must be a dict from layer to number, as in {'work': 2}")
    weights = np.ones(tensor.n_layers)
    weights[layer_positions(list(given), tensor.layers)] = [
        non_negative(f"the weight of layer {name!r}", value) for name, value in given.items()
    ]
    if len(tensor.counts) and not weights @ tensor.layer_sizes():
        raise InputError("layer_weights must give a layer with edges a weight above 0")
    return weights / (weights.max() or 1)


def _with_only(tensor: Tensor, layers: list[int]) -> Tensor:
    """Return the tensor of these layers, in this order."""
    if layers == list(range(tensor.n_layers)):
        return tensor
    names = tuple(tensor.layers[layer] for layer in layers)
    directions = tuple(tensor.layer_is_directed[layer] for layer in layers)
    masks = tuple(tensor.masks[layer] for layer in layers)
    chosen = from_matrices(map(tensor.matrix, layers), tensor.nodes, names, directions, masks)
    return replace(chosen, sides=tensor.sides, members=tensor.members, times=tensor.times)


def _by_size(community: np.ndarray, ties: Ties, node: np.ndarray) -> np.ndarray:
    """Number the communities from 0: the largest first, and of equals the one with more edges."""
    _, community = numbered(community)
    degree = np.bincount(ties.slot_node[ties.slots].ravel())
    order = np.lexsort((-np.bincount(community, degree[node]), -np.bincount(community)))
    return np.argsort(order)[community]
