"""Fitting the link model, which learns from the network in hand what predicts its links."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from .._data.conversion import to_tensor
from .._data.layers import layer_positions
from .._data.pairs import LayerPairs
from .._data.query import EdgeBunch, Links, Query, tensor_predictor
from .._data.tensor import Tensor
from .._data.two_mode import with_sides
from .._data.unobserved import Missing
from .._utils.checks import one_or_many, proportion
from .._utils.display import ShownAsTable, Table, percent
from .._utils.parallel import check_n_jobs, run_here
from .._utils.seeds import Seed, child_seeds, root_seed
from ..exceptions import InputError
from ..graph import Network
from .calibration import Share
from .candidates import Candidates
from .features import NetworkView
from .gaps import FEWEST_EDGES, Gap, can_teach, whole_layers
from .gaps.all_layers import gaps_of_layers
from .gaps.fixed_rule import gaps_without_examples
from .gaps.kinds import MISSING_LINKS, NEW_PAIRS, Kind
from .gaps.one_layer import gaps_of_layer
from .model import LinkModel
from .models import LinkModels
from .networks import lined_up, several_networks, with_layers
from .screens import by_layer, require_both, screened_candidates
from .slices import history
from .training import train_models

_MOST_NETWORKS = 20  # to learn from


def fit_link_model(
    M: Network,
    layer: Hashable,
    *,
    learn_from: Any = None,
    missing: Missing = None,
    found: EdgeBunch = None,
    absent: EdgeBunch = None,
    new: bool = False,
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
    found, absent : iterable of node pairs, optional
        The results of all your tests so far: the pairs that proved to be links, which may or may
        not be in `M`, and those that did not. The model learns from them, estimates the missing
        share, and lists them no more. Pass ``found=[]`` if no test has succeeded yet.
    new : bool
        Plan a later screen: list only pairs that no layer links, and take the missing links to lie
        between less studied nodes than the known ones, as later findings tend to.
    between : two collections of nodes, optional
        The sides of a two-mode layer. By default those of NetworkX's node attribute "bipartite",
        if all edges of the layer keep to it.
    attributes : iterable of names, optional
        Node attributes to learn from: numbers or categories, with None or NaN for a blank. Name
        none that was computed from the links that you want to predict.
    missing_share : float, optional
        The share of the layer's true links that is missing, at random, among its non-edges. Only
        tests can tell it, and with their results it is just a first guess. By default 0.2, or
        `LinkModel.missing_share_bound` if that is lower. It has no bearing on unobserved pairs, or
        on a layer without edges.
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
        If `absent` comes without `found`, or names an edge, or if an edge does not run `between`
        the two sides.

    See Also
    --------
    fit_link_models : All layers at once.
    fit_forecast : The next time slice.
    evaluate_link_prediction : How well it does on your network.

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
    check_n_jobs(n_jobs)
    require_both(found, absent)
    share = _stated(missing_share)
    tensor = to_tensor(M, weight, missing, attributes, layer=layer)
    others: list[LayerPairs] = []
    if learn_from is not None:
        tensor, others = _with_other_networks(M, tensor, layer, learn_from, weight)
    position = tensor.layer_position(layer)
    candidates = screened_candidates(
        with_sides(tensor, layer, between), {position: (found, absent)}
    )

    gap_seed, final_seed = child_seeds(root_seed(seed), 2)
    kind = NEW_PAIRS if new else MISSING_LINKS
    choose = partial(_gaps_of, candidates[position], others, kind, share, gap_seed)
    (gaps,) = run_here([choose], "examples", n_jobs, progress)
    network = NetworkView(candidates[position].pairs.tensor, final_seed)
    return train_models(gaps, network, candidates, share, weight, n_jobs, progress)[position]


def _stated(missing_share: float | None) -> Share | None:
    if missing_share is None:
        return None
    return Share(proportion("missing_share", missing_share), error=0.0, bound=1.0)


def _gaps_of(
    candidates: Candidates, others: list[LayerPairs], kind: Kind, share: Share | None, seed: int
) -> list[Gap]:
    """Choose what to learn from: the layer's own edges, other networks or layers, or nothing."""
    pairs = candidates.pairs
    if pairs.n_edges and (others or can_teach(pairs)):
        return gaps_of_layer(candidates, others, kind, seed)
    if others:
        return [whole_layers.gap_in_other_networks(pairs, others, seed)]
    if not pairs.n_edges and (stand_ins := whole_layers.stand_ins_for(pairs)):
        return [whole_layers.gap_in_stand_ins(pairs, stand_ins, seed)]
    return gaps_without_examples(candidates, kind, share.value if share else None, seed)


def fit_link_models(
    M: Network,
    layers: Iterable[Hashable] | None = None,
    *,
    learn_from: Any = None,
    missing: Missing = None,
    found: Iterable[Any] | None = None,
    absent: Iterable[Any] | None = None,
    new: bool = False,
    between: Any = None,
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
    layer with unobserved pairs, without edges or with `learn_from` is fitted as by
    `fit_link_model`.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layers : iterable of names, optional
        The layers whose links are in question. By default all.
    learn_from : list, dict or Study of networks, optional
        Other networks with the same layer names, to learn from as well.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`.
    found, absent : iterable of (u, v, layer), optional
        The results of all your tests so far: the pairs that proved to be links, which may or may
        not be in `M`, and those that did not. The model learns from them, estimates the missing
        share, and lists them no more. Pass ``found=[]`` if no test has succeeded yet. A layer with
        ten results or more gets a share of its own, unless it has very few edges. Results in a
        layer that is not among `layers` only add their links to the network.
    new : bool
        Plan a later screen: list only pairs that no layer links, and take the missing links to lie
        between less studied nodes than the known ones, as later findings tend to.
    between : two collections of nodes, optional
        The sides of these layers, if they are two-mode and do not know them.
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

    See Also
    --------
    fit_link_model : One layer, with more features.

    Examples
    --------
    >>> whole = nx.ring_of_cliques(6, 6)
    >>> M = {"work": nx.restricted_view(whole, [], [(2, 3)]), "lunch": whole}
    >>> nxm.fit_link_models(M, seed=0).top(1)[0][:3]
    (2, 3, 'work')
    """
    check_n_jobs(n_jobs)
    require_both(found, absent)
    share = _stated(missing_share)
    tensor = to_tensor(M, weight, missing, attributes)
    names = tensor.layers if layers is None else one_or_many(layers, tensor.layers)
    if not names:
        raise InputError("layers names no layer")
    others: dict[Hashable, list[LayerPairs]] = {}
    if learn_from is not None:
        learn_from = several_networks(learn_from, "learn_from")
        for name in names:  # first give the network every layer that it lacks
            if name not in tensor.layers:
                tensor, _ = _with_other_networks(M, tensor, name, learn_from, weight)
        for name in names:
            tensor, others[name] = _with_other_networks(M, tensor, name, learn_from, weight)
    wanted = list(dict.fromkeys(layer_positions(names, tensor.layers)))
    for layer in wanted:
        tensor = with_sides(tensor, tensor.layers[layer], between)
    hits = by_layer(() if found is None else found, "found")
    misses = by_layer(() if absent is None else absent, "absent")
    layer_positions([*hits, *misses], tensor.layers)
    results = {k: (hits.get(name), misses.get(name)) for k, name in enumerate(tensor.layers)}
    candidates = screened_candidates(tensor, results)

    # The layers that can share their examples come first, and lend their missing share.
    kind = NEW_PAIRS if new else MISSING_LINKS
    gap_seed, final_seed, *own_seeds = child_seeds(root_seed(seed), 2 + tensor.n_layers)
    together = [layer for layer in wanted if not (others or candidates[layer].unknown)]
    models: dict[int, LinkModel] = {}
    if together:
        found_edges = candidates[0].pairs.tensor
        network = NetworkView(replace(found_edges, masks=tensor.masks), final_seed)
        if gaps := gaps_of_layers(network, candidates, together, kind, gap_seed):
            models = train_models(gaps, network, candidates, share, weight, n_jobs, progress)
    for layer in sorted(set(wanted) - models.keys()):
        shares = (model._share for model in models.values() if model._kind.has_share)
        share = next(shares, share)
        own = candidates[layer]
        gaps = _gaps_of(own, others.get(tensor.layers[layer], []), kind, share, own_seeds[layer])
        network = NetworkView(own.pairs.tensor, final_seed)
        models |= train_models(gaps, network, candidates, share, weight, n_jobs, progress)
    return LinkModels({tensor.layers[layer]: models[layer] for layer in wanted})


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
        also one that is linked now. It takes that slice to have edges, and empty slices at the end
        count only as far as an earlier pause was as long.

    Raises
    ------
    InputError
        If only rows or a folder's listing put the slices in order, or if the slices after the first
        have fewer than ten edges in all to learn from.

    See Also
    --------
    fit_link_model : The links that a layer is missing now.
    fit_weight_model : Forecasts the weights of a slice.
    layer_turnover : How fast ties form and dissolve.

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
    target = tensor.n_layers - 1
    candidates = Candidates.of(tensor, target)
    gap_seed, final_seed = child_seeds(root_seed(seed), 2)
    gap = whole_layers.gap_in_time(candidates.pairs, recipe, nodes_at, gap_seed)
    network = NetworkView(candidates.pairs.tensor, final_seed)
    return train_models([gap], network, {target: candidates}, None, None, n_jobs, progress)[target]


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
    found: EdgeBunch = None,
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
    found, absent : iterable of node pairs, optional
        The results of all your tests so far: the pairs that proved to be links, which may or may
        not be in `M`, and those that did not. The model learns from them, estimates the missing
        share, and lists them no more. Pass ``found=[]`` if no test has succeeded yet.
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

    See Also
    --------
    fit_link_model : Keeps the model, for reasons and expected hits.
    top_links : Only the likeliest links.
    evaluate_link_prediction : How well it does on your network.

    Examples
    --------
    >>> M = {"seen": nx.path_graph(4), "other": nx.cycle_graph(4)}
    >>> max(nxm.predict_links(M, layer="seen"), key=lambda link: link[2])[:2]
    (0, 3)
    """
    query = Query.of(to_tensor(M, weight, missing, attributes, layer=layer), layer, ebunch)
    model = fit_link_model(
        query.tensor, layer, found=found, absent=absent, between=between,
        missing_share=missing_share, weight=weight, seed=seed, n_jobs=n_jobs, progress=progress,
    )  # fmt: skip
    return LinkScores(query, model)


def _with_other_networks(
    M: Network, tensor: Tensor, layer: Hashable, learn_from: Any, weight: Hashable
) -> tuple[Tensor, list[LayerPairs]]:
    """Return the network with the layer, even if it lacked it, and the layers to learn from."""
    sources: list[LayerPairs] = []
    for name, network in several_networks(learn_from, "learn_from").items():
        if network is M or len(sources) == _MOST_NETWORKS:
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
        if can_teach(pairs):
            sources.append(pairs)
    if not sources:
        raise InputError(
            f"no other network in learn_from has a layer {layer!r} with {FEWEST_EDGES} "
            "edges or more"
        )
    return tensor, sources
