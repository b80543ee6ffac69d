"""Judging link predictors on edges that they have not seen."""

import inspect
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._data.mask import Mask
from .._data.pairs import LayerPairs
from .._data.unobserved import Missing
from .._utils.checks import listing, one_of, proportion, whole_number
from .._utils.parallel import Workers
from .._utils.ranking import Ranking, judge_ranking
from .._utils.seeds import Seed, child_seeds, root_seed
from ..exceptions import InputError
from ..graph import Network
from .adapter import Predictor, Subject, predictor_name, scores_of
from .candidates import Candidates
from .gaps import Gap
from .negatives import sample_negatives
from .scorecards import Comparison, summarised

_MOST_SINGLE_NODES, _N_GROUPS = 350, 32  # more nodes hide their pairs in blocks between groups
_MOST_DRAWS = 100


@dataclass(frozen=True)
class _Study:
    subject: Subject
    gap: Gap | None
    fraction: float
    n: int | None
    max_non_edges: int
    offered: dict[str, Any]


def evaluate_link_prediction(
    M: Network,
    predictor: Predictor | Iterable[Predictor] | Mapping[str, Predictor],
    *,
    layer: Hashable,
    fraction: float = 0.2,
    scheme: str = "edge",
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
    scheme : {"edge", "pair", "tube", "node"}
        "edge" deletes edges, and ranks them among all non-edges. A predictor that takes a
        `missing_share` is told it. The others make pairs unobserved, and rank only those: random
        pairs in both directions, the same in all layers, or all pairs of random nodes. A
        predictor that takes `missing` is told which.
    n_repeats : int
        How many times a part is hidden.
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

    Examples
    --------
    >>> G = nx.karate_club_graph()
    >>> nxm.evaluate_link_prediction([G, G], nxm.layer_overlap_index, layer=0).auc
    1.0
    """
    one_of("scheme", scheme, ("edge", "pair", "tube", "node"))
    attributes = list(attributes) if isinstance(attributes, Iterator) else attributes
    predictors, subject = (
        _by_name(predictor),
        Subject.of(M, layer, weight, missing, between, attributes),
    )
    pairs = Candidates.of(subject.tensor, subject.layer).pairs
    if not (pairs.n_edges and pairs.n_non_edges):
        raise InputError(
            f"layer {layer!r} needs both edges to hide and non-edges to rank them among"
        )
    layers = range(subject.tensor.n_layers) if scheme == "tube" else [subject.layer]
    study = _Study(
        subject,
        gap=None if scheme == "edge" else Gap("node" if scheme == "node" else "both ways", layers),
        fraction=proportion("fraction", fraction, allow_one=True),
        n=None if n is None else whole_number("n", n),
        max_non_edges=whole_number("max_non_edges", max_non_edges),
        offered={"weight": weight, "attributes": attributes},
    )
    seeds = child_seeds(root_seed(seed), whole_number("n_repeats", n_repeats))
    tasks = [(function, repeat) for function in predictors.values() for repeat in seeds]
    rankings, lengths = zip(
        *Workers(study, n_jobs, progress).map(_judge, tasks, "repeats"), strict=True
    )
    n = round(np.mean(lengths))
    evaluations = {
        name: summarised(name, n, rankings[i * len(seeds) : (i + 1) * len(seeds)])
        for i, name in enumerate(predictors)
    }
    return next(iter(evaluations.values())) if callable(predictor) else Comparison(evaluations)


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


def _judge(study: _Study, task: tuple[Predictor, int]) -> tuple[Ranking, int]:
    (predictor, seed), subject = task, study.subject
    pairs = Candidates.of(subject.tensor, subject.layer).pairs
    split_seed, predictor_seed = child_seeds(seed, 2)
    rng, edges = np.random.default_rng(split_seed), np.array(pairs.edges)
    offered = study.offered | {"seed": predictor_seed}
    if study.gap is None:
        hidden = edges[
            :,
            rng.choice(pairs.n_edges, max(1, round(study.fraction * pairs.n_edges)), replace=False),
        ]
        seen = LayerPairs(subject.tensor, subject.layer).without(*hidden)
        *negatives, stands_for = sample_negatives(pairs, study.max_non_edges, rng)
        if (
            hidden.shape[1] < pairs.n_edges
            and "missing_share" in inspect.signature(predictor).parameters
        ):
            offered["missing_share"] = hidden.shape[1] / pairs.n_edges
    else:
        mask, hidden, negatives, stands_for = _draw_gap(study, study.gap, pairs, rng)
        seen = study.gap.hiding(subject.tensor, mask)
    u, v = np.hstack([hidden, negatives])
    order = np.lexsort((v, u))  # the order must not tell which are hidden edges
    scores, n_hidden = np.empty(len(order)), hidden.shape[1]
    subject = replace(subject, tensor=seen, has_deletions=study.gap is None)
    scores[order] = scores_of(predictor, subject, (u[order], v[order]), offered)
    n = study.n or n_hidden
    return judge_ranking(scores[:n_hidden], scores[n_hidden:], stands_for, n), n


def _draw_gap(
    study: _Study, gap: Gap, pairs: LayerPairs, rng: np.random.Generator
) -> tuple[Mask, np.ndarray, Any, np.ndarray]:
    """Return a mask, with the edges and the weighted non-edges under it."""
    N, edges = pairs.tensor.n_nodes, np.array(pairs.edges)
    *ends, stands_for = sample_negatives(
        pairs, int(study.max_non_edges / max(study.fraction, 0.2)), rng
    )
    for _ in range(_MOST_DRAWS):
        (mask,) = gap.masks(N, [study.fraction], N if N <= _MOST_SINGLE_NODES else _N_GROUPS, rng)
        is_hidden, is_chosen = mask.hides(*edges), mask.hides(*ends)
        if is_hidden.any() and is_chosen.any():
            return mask, edges[:, is_hidden], np.array(ends)[:, is_chosen], stands_for[is_chosen]
    raise InputError("what is hidden must hold both edges and non-edges; raise fraction")
