"""Choosing an NNTuck model by how well it predicts held-out entries."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from .._data.conversion import to_tensor
from .._data.folds import Folds
from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from .._data.two_mode import on_possible_pairs
from .._data.unobserved import Missing
from .._engine import FitOptions, Model, core_size, held_out_likelihood, n_communities_for, solve
from .._utils.checks import one_of, one_or_many, whole_number
from .._utils.display import HasTable, ShownAsTable, Table
from .._utils.parallel import Workers
from .._utils.ranking import auc
from .._utils.seeds import Seed, child_seeds, root_seed
from ..exceptions import InputError
from ..graph import Network
from .fit import communities_to_fit

_MOST_NON_EDGES = 1_000_000
_DEFAULT_COMMUNITIES = (2, 3, 5, 8)
_DEFAULT_LAYER_GROUPS = (1, 2, 3, 5)


@dataclass(frozen=True, repr=False)
class CrossValidation(ShownAsTable):
    """The result of `cross_validate_nntuck`.

    Attributes
    ----------
    n_communities, model, n_layer_groups
        What was fitted.
    fold_aucs : tuple of float
        Each is pooled over the layers. A fold without edges or without non-edges has none.
    log_likelihood : float
        The mean over the folds of the held-out log-likelihood.
    converged : bool
        False if the fit of any fold stopped at `max_iter`.
    """

    n_communities: int
    model: str
    n_layer_groups: int | None
    fold_aucs: tuple[float, ...]
    log_likelihood: float
    converged: bool

    @property
    def auc(self) -> float:
        """The mean of `fold_aucs`."""
        return float(np.mean(self.fold_aucs))

    @property
    def parameters(self) -> dict[str, Any]:
        """The keywords that make `fit_nntuck` fit this model."""
        return {name: getattr(self, name) for name in ("n_communities", "model", "n_layer_groups")}

    def __repr__(self) -> str:
        model = Model(self.n_communities, self.model, self.n_layer_groups)
        ending = "" if self.converged else ", a fit stopped at max_iter"
        return f"<CrossValidation: {model}, K={self.n_communities}, AUC {self.auc:.3f}{ending}>"

    def _facts(self) -> dict[str, Any]:
        scores = {"auc": self.auc, "auc_std": float(np.std(self.fold_aucs))}
        return self.parameters | scores | {"log_likelihood": self.log_likelihood}

    def _summary(self) -> Table:
        return Table.of_facts("Cross-validation", self._facts())


@dataclass(frozen=True, repr=False)
class ModelSelection(HasTable):
    """The result of `select_nntuck`.

    Attributes
    ----------
    candidates : tuple of CrossValidation
    """

    candidates: tuple[CrossValidation, ...]

    @property
    def best(self) -> CrossValidation:
        """The candidate with the highest AUC, and the simplest of those that tie."""
        return max(self.candidates, key=lambda candidate: round(candidate.auc, 9))

    @property
    def table(self) -> Table:
        """A row for each candidate."""
        facts = [candidate._facts() for candidate in self.candidates]
        return Table(list(facts[0]), [list(row.values()) for row in facts])

    def __repr__(self) -> str:
        return f"<ModelSelection of {len(self.candidates)} models, best: {self.best}>"


def cross_validate_nntuck(
    M: Network,
    n_communities: int | None = None,
    *,
    model: str = "independent",
    n_layer_groups: int | None = None,
    n_folds: int = 5,
    scheme: str = "entry",
    missing: Missing = None,
    weight: Hashable = None,
    n_init: int | None = None,
    max_iter: int = 1000,
    tol: float = 1e-4,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> CrossValidation:
    """Hide each fold of the entries in turn, fit the rest, and score the hidden ones.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    n_communities : int, optional
        K. By default it is counted, within 2 to 10: by Louvain or, past 10,000 nodes, by a gap
        in the spectrum.
    model : {"independent", "dependent", "redundant"}
        Each layer has its own pattern of links between communities; layers mix `n_layer_groups`
        patterns; or all layers have the same.
    n_layer_groups : int, optional
        C, the number of patterns of the dependent model.
    n_folds : int
        The number of folds.
    scheme : {"entry", "tube"}
        Hide a pair in one layer at a time, or in all layers at once.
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
    CrossValidation
        The held-out AUC and log-likelihood.

    See Also
    --------
    select_nntuck : The same for many models, to choose among them.
    fit_nntuck : One fit to all the data.

    References
    ----------
    Aguiar, Taylor and Ugander, "A tensor factorization model of multilayer network
    interdependence", J. Mach. Learn. Res. 25 (2024).

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, seed=1)
    >>> nxm.cross_validate_nntuck(M, 3, seed=0).auc > 0.75
    True
    """
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    tensor = to_tensor(M, weight, missing)
    root = root_seed(seed)
    K = communities_to_fit(tensor, n_communities, root, options)
    candidate = Model.checked(K, model, n_layer_groups, tensor.n_layers)
    return _cross_validate(tensor, [candidate], n_folds, scheme, options, root)[0]


def select_nntuck(
    M: Network,
    n_communities: int | Iterable[int] | None = None,
    n_layer_groups: int | Iterable[int] | None = None,
    *,
    n_folds: int = 5,
    scheme: str = "entry",
    missing: Missing = None,
    weight: Hashable = None,
    n_init: int = 4,
    max_iter: int = 1000,
    tol: float = 1e-4,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> ModelSelection:
    """Cross-validate the redundant, dependent and independent models for each K, on the same folds.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    n_communities : int or iterable of int, optional
        The values of K: by default 2, 3, 5 and 8.
    n_layer_groups : int or iterable of int, optional
        The values of C: by default those of 1, 2, 3 and 5 that differ from the independent model.
    n_folds : int
        The number of folds.
    scheme : {"entry", "tube"}
        Hide a pair in one layer at a time, or in all layers at once.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    n_init : int
        The number of random starts of each fit. Unless it is 1, a spectral start joins them.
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
    ModelSelection
        All candidates, and the best.

    See Also
    --------
    cross_validate_nntuck : Judges one model.
    layer_dependence : Tests which model the layers need.
    draw_model_selection : The candidates as curves.

    References
    ----------
    Aguiar, Taylor and Ugander, "A tensor factorization model of multilayer network
    interdependence", J. Mach. Learn. Res. 25 (2024).

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
    >>> best = nxm.select_nntuck(M, [1, 3], [2], seed=0).best
    >>> nxm.fit_nntuck(M, **best.parameters, seed=0).n_communities
    3
    """
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    tensor = to_tensor(M, weight, missing)
    root = root_seed(seed)
    if n_communities is None:
        n_communities = [K for K in _DEFAULT_COMMUNITIES if tensor.n_nodes >= K] or [1]
    sizes = sorted({n_communities_for(tensor, K, root) for K in one_or_many(n_communities)})
    if not sizes:
        raise InputError("n_communities lists no value to try")
    given = None if n_layer_groups is None else sorted(set(one_or_many(n_layer_groups)))
    candidates = []
    for K in sizes:
        most = min(tensor.n_layers, core_size(K, tensor.directed))
        groups = [C for C in _DEFAULT_LAYER_GROUPS if most > C] if given is None else given
        dependent = [Model.checked(K, "dependent", C, tensor.n_layers) for C in groups]
        candidates += [Model(K, "redundant"), *dependent, Model(K)]
    return ModelSelection(_cross_validate(tensor, candidates, n_folds, scheme, options, root))


def _cross_validate(
    tensor: Tensor,
    candidates: Sequence[Model],
    n_folds: int,
    scheme: str,
    options: FitOptions,
    seed: int,
) -> tuple[CrossValidation, ...]:
    one_of("scheme", scheme, ("entry", "tube"))
    fold_seed, fit_seed = child_seeds(seed, 2)
    rng = np.random.default_rng(fold_seed)
    draw = Folds.of_entries if scheme == "entry" else Folds.of_tubes
    folds = draw(tensor, whole_number("n_folds", n_folds, least=2), rng)
    non_edges = _sample_non_edges(tensor, rng)
    edge_folds, non_edge_folds = (
        folds.of(t.layer, t.source, t.target) for t in (tensor, non_edges)
    )
    used = np.union1d(edge_folds, non_edge_folds).tolist()
    if not len(tensor.counts) or not len(non_edges.counts):
        raise InputError("cross-validation ranks edges above non-edges, so it needs some of each")
    if not np.intersect1d(edge_folds, non_edge_folds).size:
        raise InputError("no fold holds both an edge and a non-edge; lower n_folds")

    workers = Workers(
        (tensor, non_edges, folds, options, fit_seed), options.n_jobs, options.progress
    )
    by_size = [[*models] for _, models in groupby(candidates, attrgetter("n_communities"))]
    tasks = [(models, fold) for models in by_size for fold in used]
    by_task = list(workers.map(_score_fold, tasks, "folds"))
    scores = np.vstack([rows for fold in range(len(used)) for rows in by_task[fold :: len(used)]])
    return tuple(
        CrossValidation(
            model.n_communities,
            model.name,
            model.n_layer_groups,
            tuple(aucs[~np.isnan(aucs)].tolist()),
            float(likelihoods.mean()),
            bool(converged.all()),
        )
        for model, (aucs, likelihoods, converged) in zip(
            candidates, scores.reshape(len(used), -1, 3).transpose(1, 2, 0), strict=True
        )
    )


def _sample_non_edges(tensor: Tensor, rng: np.random.Generator) -> Tensor:
    """Return non-edges as a tensor, whose counts say how many non-edges each stands for."""
    parts = []
    possible = on_possible_pairs(tensor)  # any model would rank the pairs within a side last
    for layer in range(tensor.n_layers):
        most = max(1, _MOST_NON_EDGES // tensor.n_layers)
        source, target, weight = LayerPairs(possible, layer).sample_non_edges(most, rng)
        if tensor.directed and not tensor.layer_is_directed[layer]:
            weight *= 2  # its edges count both ways too
        parts.append((np.full(len(source), layer), source, target, np.full(len(source), weight)))
    layers, source, target, weights = map(np.concatenate, zip(*parts, strict=True))
    return replace(tensor, layer=layers, source=source, target=target, counts=weights)


def _score_fold(
    study: tuple[Tensor, Tensor, Folds, FitOptions, int], task: tuple[Sequence[Model], int]
) -> list[tuple[float, float, bool]]:
    (tensor, non_edges, folds, options, seed), (models, fold) = study, task
    training = folds.hiding(tensor, fold)
    edges = folds.showing(tensor, fold)
    non_edges = non_edges.keep(
        folds.of(non_edges.layer, non_edges.source, non_edges.target) == fold
    )
    scores = []
    for model in models:
        fit = solve(training, model, options, child_seeds(seed, fold + 1)[fold])
        score = np.nan
        if len(edges.counts) and len(non_edges.counts):
            rates = fit.factors.rates_of_entries
            score = auc(rates(edges), rates(non_edges), non_edges.counts)
        scores.append((score, held_out_likelihood(fit.factors, training, edges), fit.converged))
    return scores
