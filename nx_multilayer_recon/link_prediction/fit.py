"""Fitting the link model, which learns from the network in hand what predicts its links."""

import warnings
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np

from .._data.conversion import to_tensor
from .._data.query import EdgeBunch, Links, Query
from .._data.two_mode import with_sides
from .._data.unobserved import Missing
from .._utils.arrays import shares
from .._utils.checks import proportion
from .._utils.display import ShownAsTable, Table, percent
from .._utils.parallel import check_n_jobs, run_here, single_threaded_blas
from .._utils.seeds import Seed, child_seeds, root_seed
from ..graph import Network
from .calibration import Curve, missing_share_bound, on_final_scale
from .candidates import Candidates
from .features.families import Features
from .gaps import NON_EDGE, UNKNOWN_PAIR, Kinds
from .learner import Examples, Learner
from .model import Calibrated, LinkModel, by_reason
from .negatives import sample_negatives
from .training import TRAINING, Fold, all_features, examples_of, setting_of, training_folds

_USUAL_MISSING_SHARE = 0.2
_SLACK = 0.1  # the bound is an estimate too


def fit_link_model(
    M: Network,
    layer: Hashable,
    *,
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
    and cross-layer features finds them again. With fewer than ten edges it uses a random walk
    over all layers instead, whose probabilities are only a rough guide.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layer : name
        The layer whose links are in question.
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
    tensor = to_tensor(M, weight, missing, attributes)
    candidates = Candidates.of(
        with_sides(tensor, layer, between), tensor.layer_position(layer), absent
    )
    return _fit(candidates, missing_share, root_seed(seed), n_jobs, progress)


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
        self.model, self.layers, self.features = model, model.layers, model.features

    def __repr__(self) -> str:
        basis = f"led by {next(iter(self.features))}" if self.features else "from a fixed rule"
        assumed = f"{percent(self.model.missing_share)} of the links taken as missing"
        return f"<LinkScores: an iterator of (u, v, probability), {basis}, with {assumed}>"

    def _summary(self) -> Table:
        return Table(("feature", "share"), list(self.features.items()), repr(self)[1:-1])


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
        The share of the layer's true links that is missing. By default 0.2, or less if the data
        allow no more.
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
    query = Query.of(to_tensor(M, weight, missing, attributes), layer, ebunch)
    candidates = Candidates.of(with_sides(query.tensor, layer, between), query.layer, absent)
    return LinkScores(query, _fit(candidates, missing_share, root_seed(seed), n_jobs, progress))


def _fit(
    candidates: Candidates,
    share: float | None,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> LinkModel:
    check_n_jobs(n_jobs)
    share = None if share is None else proportion("missing_share", share)
    pairs, kinds = candidates.pairs, Kinds(candidates)
    final_seed, gap_seed, *seeds = child_seeds(seed, 5)
    setting, name = setting_of(pairs, final_seed), pairs.tensor.layers[pairs.layer]
    rng = np.random.default_rng(gap_seed)
    finished = partial(
        LinkModel, name, _candidates=candidates, _kinds=kinds, _n_jobs=n_jobs, _progress=progress
    )
    if min(pairs.n_edges, pairs.n_non_edges) < TRAINING.fewest:
        features, share = Features(setting, learns=False), share or _USUAL_MISSING_SHARE
        return finished(
            share,
            1.0,
            {},
            _features=features,
            _by_kind=_untrained(candidates, features, share, rng),
        )

    gaps, plain_seed, *gap_seeds = kinds.gaps(rng), *seeds
    sampling = [
        partial(training_folds, pairs, gap, own)
        for gap, own in zip([None, *gaps.values()], seeds, strict=False)
    ]
    folds, *gap_folds = run_here(sampling, "negative samples", n_jobs, progress)
    tables, features, final_columns = all_features(setting, folds, gap_folds, n_jobs, progress)
    listed = features.listed()
    only_helps = np.array([feature.only_helps for feature in listed])
    learn = partial(Learner.fit, only_helps=only_helps, n_jobs=n_jobs, progress=progress)

    def taken(own: list[Fold]) -> Examples:
        return examples_of(setting, own, [tables.pop(0) for _ in own])

    with single_threaded_blas():
        examples = taken(folds)
        learner, scores, importance = learn(examples, seed=plain_seed)
        hidden_share = examples.truth.sum() / len(folds) / pairs.n_edges
        bound = missing_share_bound(scores, examples, hidden_share)
        share = share or min(_USUAL_MISSING_SHARE, bound)
        if share > bound + _SLACK:
            warnings.warn(
                f"missing_share={share:g} is more than the data allow, which is about "
                f"{bound:.2f}, so the probabilities will add up to fewer links",
                stacklevel=3,
            )
        scores = on_final_scale(scores, examples, learner.scores(final_columns))
        curve = Curve.fit(scores, examples, ceiling=hidden_share * (1 - share) / share)
        by_kind = {NON_EDGE: Calibrated(learner, curve)}
        for kind, examples, own_seed in zip(gaps, map(taken, gap_folds), gap_seeds, strict=False):
            if examples.truth.any() and not examples.truth.all():
                learner, scores, importance = learn(examples, seed=own_seed)
                by_kind[kind] = Calibrated(learner, Curve.fit(scores, examples, None))
    used = dict(sorted(by_reason(listed, shares(importance)).items(), key=lambda item: -item[1]))
    return finished(share, bound, used, _features=features, _by_kind=by_kind)


def _untrained(
    candidates: Candidates, features: Features, share: float, rng: np.random.Generator
) -> dict[str, Calibrated]:
    """Scale the fixed rule to the size of the layer or, if that is empty, of the mean layer."""
    pairs, learner = candidates.pairs, Learner.of_one_feature()
    *ends, stands_for = sample_negatives(pairs, TRAINING.least_negatives, rng)
    usual_size = (
        len(pairs.tensor.counts)
        / max(pairs.tensor.n_layers - 1, 1)
        / (1 + (pairs.tensor.directed > pairs.directed))
    )
    expected = pairs.n_edges * share / (1 - share) or usual_size
    found = {
        NON_EDGE: Curve.with_total(learner.scores(features.table(*ends)), stands_for, expected)
    }
    if candidates.unknown:
        u, v = pairs.oriented(*candidates.unknown.sample(TRAINING.least_negatives, rng))
        u, v = np.array([u, v])[:, ~candidates.impossible.hides(u, v)]
        density = (
            pairs.n_edges / max(pairs.n_edges + pairs.n_non_edges, 1) or usual_size / pairs.n_pairs
        )
        found[UNKNOWN_PAIR] = Curve.with_total(
            learner.scores(features.table(u, v)), np.ones(len(u)), density * len(u)
        )
    return {kind: Calibrated(learner, curve) for kind, curve in found.items()}
