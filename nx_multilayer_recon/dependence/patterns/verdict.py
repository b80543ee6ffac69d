"""One verdict from a sequence of tests."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..._data.conversion import to_tensor
from ..._data.tensor import Tensor
from ..._data.unobserved import Missing
from ..._engine import FitOptions, Model, core_size
from ..._utils.arrays import divided, shares
from ..._utils.checks import proportion
from ..._utils.display import HasTable, Table
from ..._utils.seeds import Seed, root_seed
from ...graph import Network
from ...nntuck import NNTuckFit
from ...nntuck.result import as_fit
from ...similarity.coverage import Coverage
from ..scaling import bounded_weights
from .crossfit import ONE_WITHOUT_CLOSURE, crossfit_evidence, judged
from .differences import with_patterns
from .held_out import explained_shares, held_out_fits
from .nested import companion_fits, degrees_of_freedom, n_communities_for_test
from .permutation import permutation_test
from .result import DependenceTest, as_test
from .sentences import verdict_sentences
from .single import resampling_for

# With cliques of this design effect, the rest of a clique passes for a layer's own pattern.
_CLIQUE_DESIGN_EFFECT = 3
_MOST_PATTERNS = 10  # unless K is given: past this, the count hangs on the seed


@dataclass(frozen=True, eq=False, repr=False)
class DependenceVerdict(HasTable):
    """The result of `layer_dependence`: the simplest model that the data do not reject.

    It is a lower bound, since more data may show more patterns. It is about where the layers put
    their edges: `shared_ties` tests whether they have the same ones. Printing it gives sentences.

    Attributes
    ----------
    model : {"redundant", "dependent", "independent"}
    n_layer_groups : int or None
        The least number of patterns, if the model is "dependent".
    patterns : Table
        Each pattern's size, which is its share of the edges, and the layers that carry it.
    explained : dict
        For 1, 2, ... patterns, the share that they reach of what communities add to degrees, in
        the likelihood of held-out pairs. It is NaN if communities add nothing.
    shared : dict
        For each layer, the share of its ties that another layer has too, or NaN if it has none.
    n_communities : int
        K of the fits behind `patterns` and in `tests`.
    alpha : float
    tests : tuple of DependenceTest
        In order, up to the first null that stands.
    """

    model: str
    n_layer_groups: int | None
    patterns: Table
    explained: dict[int, float]
    shared: dict[Hashable, float]
    n_communities: int
    alpha: float
    tests: tuple[DependenceTest, ...]
    _counted_share: float  # of the edges: those at pairs that all layers observe

    @property
    def differences(self) -> tuple[str, ...]:
        """Those of "density", "weights", "node activity" and "community patterns" that differ."""
        return self.tests[0].differences

    @property
    def effect(self) -> float:
        """The share that one pattern fails to explain: near 0, further ones hardly matter."""
        return 1 - self.explained[1]

    @property
    def table(self) -> Table:
        """A row for each null that was tested."""
        rows = [
            (test.table.rows[0][0], test.method, *test.table.rows[0][1:]) for test in self.tests
        ]
        return Table(("null model", "test", "statistic", "p", "rejected"), rows, str(self), index=1)

    def __str__(self) -> str:
        return verdict_sentences(self)

    def __repr__(self) -> str:
        model = Model(self.n_communities, self.model, self.n_layer_groups)
        return f"<DependenceVerdict: at least {model}, K={self.n_communities}>"


def layer_dependence(
    M: Network,
    n_communities: int | None = None,
    *,
    alpha: float = 0.05,
    missing: Missing = None,
    weight: Hashable = None,
    n_init: int = 10,
    max_iter: int = 1000,
    tol: float = 1e-5,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> DependenceVerdict:
    """Tell whether the layers are redundant, dependent with C patterns, or independent.

    A permutation test asks if the layers differ at all. If they do, cross-fitted tests of C = 1,
    2, ... patterns follow, up to the first that stands. Stopping there needs no correction for
    multiple tests. What differs is tested in turn, each aspect given those before it.

    Parameters
    ----------
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives the pooled answer, as a `StudyVerdict`.
    n_communities : int, optional
        The tests combine K = 2, 4, 8, ... up to this number. By default they go up to 8, and look
        for at most ten patterns. The fits that are reported then have as many communities as
        the data show, raised until a core has two entries for each layer, within 2 to 10.
    alpha : float
        The level of each test.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. Neither their unit nor a few huge ones decide the
        number of patterns.
    n_init : int
        The most random starts of the fits that come with the result.
    max_iter : int
        The most steps of those fits. No p-value of a resampling test rests on them.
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
    DependenceVerdict

    References
    ----------
    Aguiar, Taylor and Ugander, "A tensor factorization model of multilayer network
    interdependence", J. Mach. Learn. Res. 25 (2024).

    Besag and Clifford, "Sequential Monte Carlo p-values", Biometrika 78, 301 (1991).

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
    >>> verdict = nxm.layer_dependence(M, seed=0)
    >>> verdict.model, verdict.n_layer_groups
    ('dependent', 2)
    >>> sorted(sorted(pattern["layers"]) for pattern in verdict.patterns)
    [[0, 2], [1, 3]]
    """
    alpha = proportion("alpha", alpha)
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    tensor = to_tensor(M, weight, missing)
    root = root_seed(seed)
    K = n_communities_for_test(tensor, n_communities, root, n_jobs, progress)
    L = tensor.n_layers
    tensor.require_joint_edges()
    resampling = partial(resampling_for, tensor, n_communities=n_communities, level=alpha)
    most = min(L, core_size(K, tensor.directed), L if n_communities else _MOST_PATTERNS)

    outcomes = [permutation_test(tensor, resampling("permutation"), options, root)]
    held_out = held_out_fits(tensor, K, options, root)
    if outcomes[0].pvalue <= alpha and most > 1:
        counts = list(range(1, most))
        if outcomes[0].design_effect > _CLIQUE_DESIGN_EFFECT:
            counts.append(ONE_WITHOUT_CLOSURE)
        found = crossfit_evidence(tensor, resampling("crossfit"), counts, options, root)
        for outcome in judged(found, counts):
            outcomes.append(outcome)
            if outcome.pvalue > alpha:
                break
        outcomes[0] = with_patterns(outcomes[0], outcomes[1], held_out, alpha, root)
    nulls = [Model(K, "redundant"), *(Model(K, "dependent", C) for C in range(1, len(outcomes)))]
    chosen = nulls[-1]
    if outcomes[-1].pvalue <= alpha:
        chosen = Model(K) if most == L else Model(K, "dependent", most)

    is_further = chosen not in (*nulls, Model(K)) and not tensor.is_weighted
    solutions, larger = companion_fits(tensor, nulls + [chosen] * is_further, options, root)
    independent = as_fit(tensor, Model(K), [larger])
    tests = tuple(
        as_test(
            "crossfit" if null.n_layer_groups else "permutation", outcome, (null, Model(K)),
            (as_fit(tensor, null, [solution]), independent),
            degrees_of_freedom(null, Model(K), tensor), alpha,
        )
        for null, outcome, solution in zip(nulls, outcomes, solutions, strict=False)
    )  # fmt: skip
    fit = tests[-1].null_fit if chosen == nulls[-1] and not tensor.is_weighted else None
    fit = as_fit(tensor, chosen, solutions[-1:]) if is_further else fit
    patterns = _patterns(tensor, chosen, fit, options, root)
    jointly_observed = tensor.jointly_observed()
    return DependenceVerdict(
        model=chosen.name,
        n_layer_groups=chosen.n_layer_groups,
        patterns=patterns,
        explained=explained_shares(held_out, range(1, len(patterns) + 1), root),
        shared=_shared_shares(jointly_observed),
        n_communities=K,
        alpha=alpha,
        tests=tests,
        _counted_share=len(jointly_observed.counts) / max(len(tensor.counts), 1),
    )


def _shared_shares(tensor: Tensor) -> dict[Hashable, float]:
    layers_by_tie = Coverage(tensor).layers_by_tie
    is_shared = layers_by_tie.sum(axis=1) > 1
    found = divided(is_shared @ layers_by_tie, layers_by_tie.sum(axis=0), math.nan)
    return dict(zip(tensor.layers, found.tolist(), strict=True))


def _patterns(
    tensor: Tensor, model: Model, fit: NNTuckFit | None, options: FitOptions, seed: int
) -> Table:
    """A layer carries the pattern that most of it follows. Each pattern names at least one."""
    sizes = tensor.layer_sizes()
    if model.name == "independent":
        mixtures = np.eye(len(sizes))
    elif (model.n_layer_groups or 1) == 1:
        mixtures = np.ones((len(sizes), 1))
    elif fit:
        mixtures = shares(fit.layer_membership)
    else:
        (solution,), _ = companion_fits(bounded_weights(tensor), [model], options, seed)
        mixtures = shares(as_fit(tensor, model, [solution]).layer_membership)
    edges = mixtures * sizes[:, None]
    rows = []
    for number, c in enumerate(np.argsort(-edges.sum(axis=0), kind="stable"), 1):
        carries = (mixtures.argmax(axis=1) == c) & mixtures.any(axis=1)
        order = [r for r in np.argsort(-edges[:, c], kind="stable") if carries[r]]
        layers = [tensor.layers[r] for r in order or [int(mixtures[:, c].argmax())]]
        rows.append((number, float(edges[:, c].sum() / max(sizes.sum(), 1)), layers))
    return Table(("pattern", "size", "layers"), rows, index=1)
