"""Judging link predictors on edges that they have not seen."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.pairs import LayerPairs
from .._utils.checks import listing, proportion, whole_number
from .._utils.display import ShownAsTable, Table
from .._utils.parallel import Workers
from .._utils.ranking import Ranking, judge_ranking
from .._utils.seeds import Seed, child_seeds, root_seed
from ..exceptions import InputError
from ..graph import Network
from .adapter import Predictor, Subject, predictor_name, scores_of
from .negatives import sample_negatives

_MEASURES = ("auc", "average_precision", "precision_at_n")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(ShownAsTable):
    """How well one predictor found hidden edges.

    Attributes
    ----------
    name : str
    auc, average_precision, precision_at_n : float
        Means over the repeats.
    auc_std, average_precision_std, precision_at_n_std : float
        Standard deviations over the repeats.
    n : int
        The length of the list whose precision is measured.
    repeats : Table
        The three measures in each repeat.
    roc_curve : (array, array)
        The false and the true positive rates of the mean ROC curve.
    """

    name: str
    auc: float
    auc_std: float
    average_precision: float
    average_precision_std: float
    precision_at_n: float
    precision_at_n_std: float
    n: int
    repeats: Table
    roc_curve: tuple[np.ndarray, np.ndarray]

    def __repr__(self) -> str:
        return (
            f"<Evaluation of {self.name}: AUC {self.auc:.3f} (sd {self.auc_std:.3f}), "
            f"average precision {self.average_precision:.3f}, "
            f"precision at {self.n} {self.precision_at_n:.3f}>"
        )

    def _summary(self) -> Table:
        return Comparison({self.name: self}).table


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(ShownAsTable, Mapping[str, Evaluation]):
    """Several predictors judged on the same hidden edges. ``comparison[name]`` gives one.

    Attributes
    ----------
    evaluations : dict of name to Evaluation
    """

    evaluations: dict[str, Evaluation]

    def __getitem__(self, name: str) -> Evaluation:
        return self.evaluations[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.evaluations)

    def __len__(self) -> int:
        return len(self.evaluations)

    @property
    def table(self) -> Table:
        """A row for each predictor."""
        columns = [measure + suffix for measure in _MEASURES for suffix in ("", "_std")]
        rows = [(e.name, *(getattr(e, c) for c in columns)) for e in self.evaluations.values()]
        return Table(("predictor", *columns), rows)

    def __repr__(self) -> str:
        return str(self.table)

    def _summary(self) -> Table:
        return self.table


@dataclass(frozen=True)
class _Study:
    subject: Subject
    layer: int
    n_hidden: int
    n: int
    max_non_edges: int


def evaluate_link_prediction(
    M: Network,
    predictor: Predictor | Iterable[Predictor] | Mapping[str, Predictor],
    *,
    layer: Hashable,
    fraction: float = 0.2,
    n_repeats: int = 5,
    n: int | None = None,
    max_non_edges: int = 200_000,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Delete some of a layer's edges, and see how well a predictor ranks them above the non-edges.

    Parameters
    ----------
    M : multilayer network
    predictor : function, or a list or dict of them
        ``f(M, ebunch, *, layer)`` gets the network less the hidden edges. ``f(G, ebunch)``, as in
        `nx.link_prediction`, gets that layer alone, and undirected if it refuses direction.
        One that takes a `seed`, or ``**kwargs``, is given one. Set other options with
        `functools.partial`.
    layer : name
    fraction : float
        The share of the layer's edges to hide, up to 1. Parallel edges are hidden together.
    n_repeats : int
    n : int, optional
        For precision at n. By default the number of hidden edges.
    max_non_edges : int
        A layer with more non-edges is judged on a weighted sample of about this many.
    seed, n_jobs, progress
        As in `fit_nntuck`. The repeats run in parallel, each predictor on one thread.

    Returns
    -------
    Evaluation, or a Comparison if given several predictors

    Examples
    --------
    >>> G = nx.karate_club_graph()
    >>> nxm.evaluate_link_prediction([G, G], nxm.layer_overlap_index, layer=0).auc
    1.0
    """
    predictors, subject = _by_name(predictor), Subject.of(M)
    pairs = LayerPairs(subject.tensor, subject.tensor.layer_position(layer))
    if not (pairs.n_edges and pairs.n_non_edges):
        raise InputError(
            f"layer {layer!r} needs both edges to hide and non-edges to rank them among"
        )
    n_hidden = max(1, round(proportion("fraction", fraction, allow_one=True) * pairs.n_edges))
    n = n_hidden if n is None else whole_number("n", n)
    study = _Study(subject, pairs.layer, n_hidden, n, whole_number("max_non_edges", max_non_edges))
    seeds = child_seeds(root_seed(seed), whole_number("n_repeats", n_repeats))
    tasks = [(function, repeat) for function in predictors.values() for repeat in seeds]
    rankings = list(Workers(study, n_jobs, progress).map(_judge, tasks, "repeats"))
    evaluations = {
        name: _summarised(name, n, rankings[i * len(seeds) : (i + 1) * len(seeds)])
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


def _judge(study: _Study, task: tuple[Predictor, int]) -> Ranking:
    (predictor, seed), pairs = task, LayerPairs(study.subject.tensor, study.layer)
    split_seed, predictor_seed = child_seeds(seed, 2)
    rng = np.random.default_rng(split_seed)
    source, target = pairs.edges
    chosen = rng.choice(len(source), study.n_hidden, replace=False)
    hidden = source[chosen], target[chosen]
    *negatives, stands_for = sample_negatives(pairs, study.max_non_edges, rng)
    u, v = map(np.append, hidden, negatives)
    order = np.lexsort((v, u))  # the order must not tell which are hidden edges
    scores, asked = np.empty(len(order)), (u[order], v[order])
    scores[order] = scores_of(
        predictor, study.subject, study.layer, asked, {"seed": predictor_seed}, hidden
    )
    return judge_ranking(scores[: study.n_hidden], scores[study.n_hidden :], stands_for, study.n)


def _summarised(name: str, n: int, rankings: list[Ranking]) -> Evaluation:
    rows = [[getattr(ranking, measure) for measure in _MEASURES] for ranking in rankings]
    figures = {}
    for measure, values in zip(_MEASURES, np.transpose(rows), strict=True):
        figures[measure] = float(values.mean())
        figures[f"{measure}_std"] = float(values.std(ddof=min(1, len(values) - 1)))
    false_rate, true_rate = np.mean([ranking.roc_curve for ranking in rankings], axis=0)
    table = Table(_MEASURES, rows)
    return Evaluation(name=name, n=n, repeats=table, roc_curve=(false_rate, true_rate), **figures)
