"""Judging link predictors on edges that they have not seen."""

import inspect
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._data.query import Scorer
from ..._data.unobserved import Missing
from ..._utils.arrays import numbered
from ..._utils.checks import listing, one_of, proportion, whole_number
from ..._utils.display import in_words
from ..._utils.parallel import Workers
from ..._utils.ranking import Ranking, judge_ranking
from ..._utils.seeds import Seed, child_seeds, root_seed
from ...exceptions import InputError
from ...graph import Network
from ...similarity.derived import Derived
from ..adapter import Predictor, TargetLayer, predictor_name, scorer_of
from ..candidates import Candidates
from ..deletion import derived_around, tied_to
from ..fit import fit_forecast, predict_links
from ..slices import in_time_order
from .reciprocal_ranks import mean_reciprocal_rank, questions_about
from .scorecards import Comparison, summarised
from .splits import SCHEMES, Split, Splitter, later_edges

_RIVALS_PER_NON_EDGE = 0.2  # further pairs to score, for the mean reciprocal rank


@dataclass(frozen=True)
class _Experiment:
    target: TargetLayer
    splitter: Splitter
    n: int | None
    offered: dict[str, Any]


def evaluate_link_prediction(
    M: Network,
    predictor: Predictor | Iterable[Predictor] | Mapping[str, Predictor],
    *,
    layer: Hashable,
    fraction: float = 0.2,
    scheme: str = "edge",
    test: Any = None,
    n_repeats: int = 5,
    n: int | None = None,
    max_non_edges: int = 200_000,
    missing: Missing = None,
    between: Any = None,
    attributes: Iterable[Hashable] | None = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Hide a part of a layer, and see how well a predictor ranks its edges above the non-edges.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    predictor : function, or a list or dict of them
        ``f(M, ebunch, *, layer)`` gets the network less the hidden edges. ``f(G, ebunch)``, as in
        `nx.link_prediction`, gets that layer alone, and undirected if it refuses direction.
        One that takes a `seed`, or ``**kwargs``, is given one. Set other options with
        `functools.partial`.
    layer : name
        The layer whose links are in question.
    fraction : float
        The share to hide, up to 1. Parallel edges are hidden together.
    scheme : {"edge", "periphery", "pair", "tube", "node", "forecast"}
        "edge" deletes random edges, and ranks them among all non-edges. A predictor that takes a
        `missing_share` is told it. "periphery" deletes edges in proportion to 1 / (degree x
        degree), as links that are found later tend to be. "pair", "tube" and "node" make pairs
        unobserved, and rank only those: random pairs in both directions, the same in all layers,
        or all pairs of random nodes. A predictor that takes `missing` is told which. "forecast"
        takes the layers for time slices, and shows only those before `layer`; `predict_links`
        then means `fit_forecast`. A layer's mirror or union always loses the same edges, also if
        it is up to 5% off.
    test : graph, multilayer network or iterable of node pairs, optional
        Edges that were found later. Nothing is hidden then, and these are ranked among the
        non-edges. Those that the layer has already are left out.
    n_repeats : int
        How many times a part is hidden, each time with another seed for the predictor.
    n : int, optional
        For precision at n. By default the number of hidden edges.
    max_non_edges : int
        A layer with more non-edges is judged on a weighted sample of about this many.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. They are neither hidden nor ranked.
    between : two collections of nodes, optional
        The sides of a two-mode layer. By default those of the node attribute "bipartite".
    attributes : iterable of names, optional
        Node attributes, for a predictor that takes them.
    weight : str, optional
        The edge attribute that holds weights, for a predictor that takes it.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of repeats to run at once, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    Evaluation, or a Comparison if given several predictors

    See Also
    --------
    predict_links : The predictor that learns from the network.

    Examples
    --------
    >>> G = nx.karate_club_graph()
    >>> nxm.evaluate_link_prediction([G, G], nxm.layer_overlap_index, layer=0).auc
    1.0
    """
    one_of("scheme", scheme, SCHEMES)
    if test is not None and (scheme, fraction) != ("edge", 0.2):
        raise InputError("with test= nothing is hidden, so scheme= and fraction= do not apply")
    attributes = list(attributes) if isinstance(attributes, Iterator) else attributes
    predictors = _by_name(predictor)
    target = TargetLayer.of(M, layer, weight, missing, between, attributes)
    if scheme == "forecast":
        slices, _ = in_time_order(target.tensor)
        target = TargetLayer(target.given, slices, slices.layer_position(layer), has_deletions=True)
    pairs = Candidates.of(target.tensor, target.layer).pairs
    if test is None and not (pairs.n_edges and pairs.n_non_edges):
        raise InputError(
            f"layer {layer!r} needs both edges to hide and non-edges to rank them among"
        )
    if scheme == "forecast" and not target.layer:
        raise InputError(
            f"layer {layer!r} is the first slice, so there is nothing to forecast it from"
        )
    splitter = Splitter(
        target.tensor,
        pairs,
        scheme,
        fraction=proportion("fraction", fraction, allow_one=True),
        max_non_edges=whole_number("max_non_edges", max_non_edges),
        derived=_tied_layers(target, scheme) if test is None and scheme != "forecast" else [],
        later=None if test is None else later_edges(test, pairs, layer),
    )
    n = None if n is None else whole_number("n", n)
    experiment = _Experiment(target, splitter, n, {"weight": weight, "attributes": attributes})
    seeds = child_seeds(root_seed(seed), whole_number("n_repeats", n_repeats))
    tasks = [(function, repeat) for function in predictors.values() for repeat in seeds]
    judged = list(Workers(experiment, n_jobs, progress).map(_judge, tasks, "repeats"))
    rankings, mrrs, lengths = zip(*judged, strict=True)
    n = round(np.mean(lengths))
    evaluations = {}
    for number, name in enumerate(predictors):
        own = slice(number * len(seeds), (number + 1) * len(seeds))
        evaluations[name] = summarised(name, n, rankings[own], mrrs[own])
    return next(iter(evaluations.values())) if callable(predictor) else Comparison(evaluations)


def _tied_layers(target: TargetLayer, scheme: str) -> list[Derived]:
    """Return the derived layers that lose the hidden edges too. Copies get only a warning."""
    derived = derived_around(target.tensor, target.layer)
    copies = [each for each in derived if each.kind == "copy"]
    alike = tied_to(copies, target.layer)
    left = [each for each in copies if each.layer in alike]
    if left and scheme != "tube":
        names = in_words([repr(target.tensor.layers[k]) for k in sorted(alike)])
        same = "the same" if all(each.is_exact for each in left) else "nearly the same"
        warnings.warn(
            f"the layers {names} have {same} edges, so a predictor can read the hidden ones off "
            'the copy; leave that out, or use scheme="tube"',
            stacklevel=3,
        )
    # An inexact one counts as exact here, so that it keeps none of the hidden edges.
    guarded = [Derived(each.layer, each.parts) for each in derived if each not in left]
    tied = tied_to(guarded, target.layer)
    return [each for each in guarded if each.layer in tied]


def _by_name(predictors: Any) -> dict[str, Predictor]:
    if not isinstance(predictors, Mapping):
        is_one = isinstance(predictors, str) or not isinstance(predictors, Iterable)
        functions = [predictors] if is_one else list(predictors)
        names = [predictor_name(function) for function in functions]
        if len(set(names)) < len(names):
            raise InputError(f"the predictors {listing(names)} share a name; pass a dict of them")
        predictors = dict(zip(names, functions, strict=True))
    if not predictors:
        raise InputError("there is no predictor to evaluate")
    return dict(predictors)


def _split_and_scorer(
    experiment: _Experiment, predictor: Predictor, seed: int
) -> tuple[Split, Scorer]:
    split_seed, predictor_seed = child_seeds(seed, 2)
    split = experiment.splitter.draw(np.random.default_rng(split_seed))
    offered = experiment.offered | {"seed": predictor_seed}
    if experiment.splitter.scheme == "forecast" and predictor in (predict_links, fit_forecast):
        past = split.seen.select(np.arange(split.seen.n_layers - 1))
        return split, fit_forecast(past, seed=predictor_seed)._probabilities
    if "missing_share" in inspect.signature(predictor).parameters:
        offered["missing_share"] = split.missing_share
    return split, scorer_of(predictor, experiment.target.seen_as(split.seen), offered)


def _judge(experiment: _Experiment, task: tuple[Predictor, int]) -> tuple[Ranking, float, int]:
    """Return one repeat's ranking, its mean reciprocal rank, and the length of its list."""
    predictor, seed = task
    split, score = _split_and_scorer(experiment, predictor, seed)
    most_rivals = round(_RIVALS_PER_NON_EDGE * experiment.splitter.max_non_edges)
    questions = questions_about(split, most_rivals, np.random.default_rng(seed))

    # Score each pair once, in node order, which cannot tell which of them are hidden edges.
    pairs = np.hstack([split.hidden, split.negatives[:2], questions.rivals])
    keys, position = numbered(split.seen.pair_keys(*pairs))
    scores = np.asarray(score(*np.divmod(keys, split.seen.n_nodes)), float)[position]
    n_hidden = split.hidden.shape[1]
    weight = split.negatives.sample_weight
    of_hidden, of_negatives, of_rivals = np.split(scores, [n_hidden, n_hidden + len(weight)])

    n = experiment.n or n_hidden
    ranking = judge_ranking(of_hidden, of_negatives, weight, n)
    return ranking, mean_reciprocal_rank(questions, of_hidden, of_rivals), n
