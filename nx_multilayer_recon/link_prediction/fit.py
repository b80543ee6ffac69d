"""Fitting the link model, which learns from the network in hand what predicts its links."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

from .._data.conversion import to_tensor
from .._data.layers import layer_positions
from .._data.pairs import LayerPairs
from .._data.query import EdgeBunch, Links, Query, tensor_predictor
from .._data.tensor import Tensor
from .._data.two_mode import with_sides
from .._data.unobserved import Missing
from .._utils.checks import proportion
from .._utils.display import ShownAsTable, Table, percent
from .._utils.parallel import check_n_jobs
from .._utils.seeds import Seed, child_seeds, root_seed
from ..exceptions import InputError
from ..graph import Network
from .candidates import Candidates
from .model import LinkModel
from .models import LinkModels
from .networks import lined_up, several_networks, with_layers
from .slices import history
from .training import whole_layers
from .training.all_layers import fit_all_layers
from .training.fixed_rule import fit_fixed_rule
from .training.one_layer import TRAINING, fit_one_layer


def fit_link_model(
    M: Network,
    layer: Hashable,
    *,
    learn_from: Any = None,
    missing: Missing = None,
    absent: EdgeBunch = None,
    between: Any = None,
    attributes: Iterable[Hashable] | None = None,
    missing_share: float | None = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LinkModel:
    """Learn once which links a layer is missing, how likely each is, and why.

    It hides parts of the layer in turn, and learns which mix of neighbourhood, path, community
    and cross-layer features finds them again. For a layer without any edge, each known layer
    stands in for it in turn. With one to nine edges it uses a random walk over all layers, whose
    probabilities are only a rough guide: `fit_link_models` does better there.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layer : name
        The layer whose links are in question.
    learn_from : list, dict or Study of networks, optional
        Other networks with the same layer names, such as other villages, to learn from as well.
        Up to 20 are used. With them, `M` need not have the layer at all.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. If the layer has any, they are the pairs
        that are listed, and the model trains on gaps of their shape.
    absent : iterable of node pairs, optional
        Pairs that were tested and have no link. They get the probability 0, and are not listed.
    between : two collections of nodes, optional
        The sides of a two-mode layer. By default those of NetworkX's node attribute "bipartite",
        if all edges of the layer keep to it.
    attributes : iterable of names, optional
        Node attributes to learn from: numbers or categories, with None or NaN for a blank. Name
        none that was computed from the links that you want to predict.
    missing_share : float, optional
        The share of the layer's true links that is missing, at random, among its non-edges. No
        data can tell it. By default 0.2, or `LinkModel.missing_share_bound` if that is lower.
        It has no bearing on unobserved pairs, or on a layer without edges.
    weight : str, optional
        The edge attribute that holds weights. The other layers' weights then become a feature.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    LinkModel

    Raises
    ------
    InputError
        If a pair in `absent` is an edge, or an edge does not run `between` the two sides.

    Examples
    --------
    >>> whole = nx.ring_of_cliques(4, 6)
    >>> M = {"work": nx.restricted_view(whole, [], [(2, 3)]), "lunch": whole}
    >>> model = nxm.fit_link_model(M, "work", seed=0)
    >>> model.top(1)[0][:2]
    (2, 3)
    >>> "4 common neighbours" in [row["reason"] for row in model.explain(2, 3)]
    True
    """
    tensor = to_tensor(M, weight, missing, attributes, layer=layer)
    others: list[LayerPairs] = []
    if learn_from is not None:
        tensor, others = _with_source_networks(M, tensor, layer, learn_from, weight)
    candidates = Candidates.of(
        with_sides(tensor, layer, between), tensor.layer_position(layer), absent
    )
    return _fit(candidates, others, missing_share, weight, root_seed(seed), n_jobs, progress)


def fit_link_models(
    M: Network,
    layers: Iterable[Hashable] | None = None,
    *,
    missing: Missing = None,
    attributes: Iterable[Hashable] | None = None,
    missing_share: float | None = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LinkModels:
    """Learn the missing links of all layers at once, such as all relations of a knowledge graph.

    The layers share their features and one learner, to which each adds a correction of its own.
    So a thin layer borrows from the others, and it is many times as fast as a fit for each. A
    layer with unobserved pairs, or without edges, is fitted as by `fit_link_model`.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layers : iterable of names, optional
        The layers whose links are in question. By default all.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`.
    attributes : iterable of names, optional
        Node attributes to learn from. Name none that was computed from the links.
    missing_share : float, optional
        The share of every layer's true links that is missing, at random. By default 0.2, or
        `LinkModel.missing_share_bound` if that is lower.
    weight : str, optional
        The edge attribute that holds weights. The other layers' weights then become a feature.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    LinkModels
        A mapping from each layer's name to its `LinkModel`.

    Examples
    --------
    >>> whole = nx.ring_of_cliques(6, 6)
    >>> M = {"work": nx.restricted_view(whole, [], [(2, 3)]), "lunch": whole}
    >>> nxm.fit_link_models(M, seed=0).top(1)[0][:3]
    (2, 3, 'work')
    """
    check_n_jobs(n_jobs)
    share = None if missing_share is None else proportion("missing_share", missing_share)
    tensor = to_tensor(M, weight, missing, attributes)
    wanted = (
        list(range(tensor.n_layers))
        if layers is None
        else list(dict.fromkeys(layer_positions(layers, tensor.layers)))
    )
    if not wanted:
        raise InputError("layers names no layer")
    shared_seed, *own_seeds = child_seeds(root_seed(seed), 1 + tensor.n_layers)
    candidates = [Candidates.of(tensor, layer) for layer in range(tensor.n_layers)]
    together = [layer for layer in wanted if not candidates[layer].unknown]
    fits = (
        fit_all_layers(tensor, candidates, together, share, shared_seed, n_jobs, progress)
        if together
        else {}
    )
    share = next((fitted.missing_share for fitted in fits.values()), share)
    models = {}
    for layer in sorted(wanted):  # the first fit sets the share for all, whatever the order asked
        if layer in fits:
            model = LinkModel(replace(fits[layer], weight=weight), None, n_jobs, progress)
        else:
            model = _fit(candidates[layer], [], share, weight, own_seeds[layer], n_jobs, progress)
        if model.missing_share < 1:
            share = model.missing_share
        models[layer] = model
    return LinkModels({tensor.layers[k]: models[k] for k in wanted}, n_jobs, progress)


def fit_forecast(
    M: Any,
    layer: Hashable = None,
    *,
    missing: Missing = None,
    between: Any = None,
    attributes: Iterable[Hashable] | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LinkModel:
    """Learn which pairs will be linked in the next time slice, or in the next wave of a survey.

    It learns to predict each slice from those before it: from how lately and how often a pair was
    linked, from the nodes' recent activity, and from paths of recent edges.

    Parameters
    ----------
    M : multilayer network, or a list, dict or Study of them
        One network whose layers are the slices or, with `layer`, the waves. Their order is that of
        `MultilayerGraph.times`, or else of names that tell it, or else the one that you gave.
    layer : name, optional
        The relation to forecast, if each wave is a multilayer network.
    missing : Unobserved, optional
        Pairs of the earlier slices that nobody looked at: see `unobserved`.
    between : two collections of nodes, optional
        The sides of a two-mode network. By default those of the node attribute "bipartite".
    attributes : iterable of names, optional
        Node attributes to learn from. Name none that was computed from the links.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    LinkModel
        A model of the slice that lies one usual gap after the latest. Every pair is unknown in it,
        also one that is linked now.

    Raises
    ------
    InputError
        If only rows or a folder's listing put the slices in order, or if the slices after the first
        have fewer than ten edges in all to learn from.

    Examples
    --------
    >>> slices = [nx.compose(nx.path_graph(12), nx.gnm_random_graph(12, 3, t)) for t in range(5)]
    >>> links = nxm.fit_forecast(slices, seed=0).top(11)
    >>> all(abs(u - v) == 1 for u, v, _ in links)
    True
    """
    check_n_jobs(n_jobs)
    tensor, recipe, nodes_at = history(M, layer, missing, attributes)
    for name in (*tensor.layers[recipe.relation : -1 : recipe.n_relations], tensor.layers[-1]):
        tensor = with_sides(tensor, name, between)
    candidates = Candidates.of(tensor, tensor.n_layers - 1)
    training_slices = whole_layers.slices_that_teach(candidates, recipe)
    if sum(pairs.n_edges for pairs in training_slices) < TRAINING.fewest:
        raise InputError(
            "a forecast learns from how slices followed earlier ones, so it needs at least two, "
            f"with {TRAINING.fewest} edges after the first"
        )
    fitted, features = whole_layers.fit_from_the_past(
        candidates, recipe, training_slices, nodes_at, root_seed(seed), n_jobs, progress
    )
    return LinkModel(fitted, features, n_jobs, progress)


class LinkScores(ShownAsTable, Links):
    """The iterator of (u, v, probability) that `predict_links` returns.

    Attributes
    ----------
    model : LinkModel
        The fit behind it, for further questions.
    layers, features : dict
        What it leaned on, as in `LinkModel`.
    """

    def __init__(self, query: Query, model: LinkModel) -> None:
        super().__init__(query, model._probabilities, model._candidates.listed())
        self.model = model
        self.layers = model.layers
        self.features = model.features

    def __repr__(self) -> str:
        basis = f"led by {next(iter(self.features))}" if self.features else "from a fixed rule"
        assumed = f"{percent(self.model.missing_share)} of the links taken as missing"
        return (
            f"<LinkScores: an iterator of (u, v, probability), {basis}, with {assumed}, "
            f"{self.model.assumption}>"
        )

    def _summary(self) -> Table:
        return Table(("feature", "share"), list(self.features.items()), repr(self)[1:-1])


@tensor_predictor
def predict_links(
    M: Network,
    ebunch: EdgeBunch = None,
    *,
    layer: Hashable,
    missing: Missing = None,
    absent: EdgeBunch = None,
    between: Any = None,
    attributes: Iterable[Hashable] | None = None,
    missing_share: float | None = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LinkScores:
    """Give node pairs their probability of being a missing link, as `nx.link_prediction` does.

    This is ``fit_link_model(M, layer, ...).predict(ebunch)``.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    ebunch : iterable of node pairs, optional
        The pairs to score, which keep their order, orientation and repeats. By default the unknown
        pairs of `layer` or, if it has none, its non-edges over all nodes of `M`. They are ordered
        pairs if `layer` is directed.
    layer : name
        The layer whose links are in question.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. If the layer has any, they are the pairs
        that are listed.
    absent : iterable of node pairs, optional
        Pairs that were tested and have no link. They are not listed.
    between : two collections of nodes, optional
        The sides of a two-mode layer. By default those of the node attribute "bipartite".
    attributes : iterable of names, optional
        Node attributes to learn from. Name none that was computed from the links.
    missing_share : float, optional
        The share of the layer's true links that is missing. By default 0.2, or
        `LinkModel.missing_share_bound` if that is lower.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    LinkScores
        An iterator of (u, v, probability). A self pair scores 0.

    Raises
    ------
    NodeNotFound, LayerNotFound
        At the call, before any fitting.

    Examples
    --------
    >>> M = {"seen": nx.path_graph(4), "other": nx.cycle_graph(4)}
    >>> max(nxm.predict_links(M, layer="seen"), key=lambda link: link[2])[:2]
    (0, 3)
    """
    query = Query.of(to_tensor(M, weight, missing, attributes, layer=layer), layer, ebunch)
    candidates = Candidates.of(with_sides(query.tensor, layer, between), query.layer, absent)
    model = _fit(candidates, [], missing_share, weight, root_seed(seed), n_jobs, progress)
    return LinkScores(query, model)


def _with_source_networks(
    M: Network, tensor: Tensor, layer: Hashable, learn_from: Any, weight: Hashable
) -> tuple[Tensor, list[LayerPairs]]:
    """Return the network with the layer, even if it lacked it, and the layers to learn from."""
    sources: list[LayerPairs] = []
    for name, network in several_networks(learn_from, "learn_from").items():
        if network is M or len(sources) == TRAINING.most_networks:
            continue
        other = to_tensor(network, weight, None, list(tensor.nodes.attributes) or None, layer=layer)
        if layer not in other.layers:
            continue
        directed = other.layer_is_directed[other.layer_position(layer)]
        directions = dict(zip(tensor.layers, tensor.layer_is_directed, strict=True))
        if layer not in directions or not (
            sources or tensor.layer_sizes()[tensor.layer_position(layer)]
        ):
            directions[layer] = directed  # an empty layer has no direction of its own
            tensor = with_layers(tensor, list(directions), list(directions.values()), "M")
        other = lined_up(other, tensor, layer, f"the network {name!r} of learn_from")
        pairs = Candidates.of(other, other.layer_position(layer)).pairs
        if TRAINING.can_teach(pairs):
            sources.append(pairs)
    if not sources:
        raise InputError(
            f"no other network in learn_from has a layer {layer!r} with {TRAINING.fewest} "
            "edges or more"
        )
    return tensor, sources


def _fit(
    candidates: Candidates,
    others: list[LayerPairs],
    share: float | None,
    weight: Hashable,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> LinkModel:
    """Choose what to learn from: the layer's own edges, other networks or layers, or nothing."""
    check_n_jobs(n_jobs)
    share = None if share is None else proportion("missing_share", share)
    pairs = candidates.pairs
    if pairs.n_edges and (others or TRAINING.can_teach(pairs)):
        fitted, features = fit_one_layer(candidates, others, share, seed, n_jobs, progress)
    elif others:
        fitted, features = whole_layers.fit_from_other_networks(
            candidates, others, seed, n_jobs, progress
        )
    elif not pairs.n_edges and (proxy_layers := whole_layers.stand_ins(candidates)):
        fitted, features = whole_layers.fit_from_stand_ins(
            candidates, proxy_layers, seed, n_jobs, progress
        )
    else:
        fitted, features = fit_fixed_rule(candidates, share, seed)
    return LinkModel(replace(fitted, weight=weight), features, n_jobs, progress)
