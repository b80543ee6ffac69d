"""Counting the patterns that the layers need, by a sequence of tests."""

import math
from collections.abc import Hashable
from functools import partial

import numpy as np

from ..._data.conversion import to_tensor
from ..._data.tensor import Tensor
from ..._data.unobserved import Missing
from ..._engine import FitOptions, Model, core_size
from ..._utils.arrays import divided, shares
from ..._utils.checks import proportion
from ..._utils.display import Table
from ..._utils.seeds import Seed, root_seed
from ...graph import Network
from ...nntuck import NNTuckFit
from ...nntuck.result import as_fit
from ...similarity.coverage import Coverage
from ..resampling import Outcome
from ..scaling import bounded_weights
from .crossfit import crossfit_test
from .differences import with_patterns
from .held_out import explained_shares, held_out_fits
from .nested import companion_fits, degrees_of_freedom, n_communities_for_test
from .permutation import permutation_test
from .result import as_test
from .single import resampling_for
from .verdict import DependenceVerdict

_MOST_PATTERNS = 10  # unless K is given: past this, the count hangs on the seed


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
    multiple tests. A clique counts as one observation. What differs is tested in turn, each aspect
    given those before it.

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

    See Also
    --------
    layer_dependence_test : One of these tests by itself, or the paper's.
    compare_layers : Which two layers differ.
    shared_ties : Whether layers have the same ties, and not only the same pattern.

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

    # Do the layers differ at all? If so, test 1, 2, ... patterns, up to the first that stands.
    outcomes = [permutation_test(tensor, resampling("permutation"), options, root)]
    held_out = held_out_fits(tensor, K, options, root)
    if outcomes[0].pvalue <= alpha and most > 1:
        counts = range(1, most)
        for outcome in crossfit_test(tensor, resampling("crossfit"), counts, options, root):
            outcomes.append(outcome)
            if outcome.pvalue > alpha:
                break
        outcomes[0] = with_patterns(outcomes[0], outcomes[1], held_out, alpha, root)
    nulls = [Model(K, "redundant"), *(Model(K, "dependent", C) for C in range(1, len(outcomes)))]
    if outcomes[-1].pvalue > alpha:
        chosen = nulls[-1]
    elif most == L:
        chosen = Model(K)
    else:
        chosen = Model(K, "dependent", most)

    # Fit the models that the result shows. No p-value rests on these fits.
    shown = list(nulls)
    if chosen.name == "dependent" and chosen not in nulls and not tensor.is_weighted:
        shown.append(chosen)
    solutions, larger = companion_fits(tensor, shown, options, root)
    fits = {model: as_fit(tensor, model, [solutions[k]]) for k, model in enumerate(shown)}
    independent = as_fit(tensor, Model(K), [larger])
    tests = []
    for null, outcome in zip(nulls, outcomes, strict=True):
        method = "permutation" if null.name == "redundant" else "crossfit"
        df = degrees_of_freedom(null, Model(K), tensor)
        both_fits = fits[null], independent
        tests.append(as_test(method, outcome, (null, Model(K)), both_fits, df, alpha))

    patterns = _patterns(tensor, chosen, fits, options, root)
    n_firm = len(patterns)
    explained = explained_shares(held_out, n_firm, n_firm if len(tests) == 1 else most, root)
    jointly_observed = tensor.jointly_observed()
    return DependenceVerdict(
        model=chosen.name,
        n_layer_groups=chosen.n_layer_groups,
        perhaps=_perhaps(n_firm, outcomes[-1], explained, alpha),
        patterns=patterns,
        explained=explained,
        shared=_shared_shares(jointly_observed),
        n_communities=K,
        alpha=alpha,
        tests=tuple(tests),
        _counted_share=len(jointly_observed.counts) / max(len(tensor.counts), 1),
    )


def _perhaps(n_firm: int, last: Outcome, explained: dict[int, float], alpha: float) -> int | None:
    """Return a larger count if held-out pairs need it, or if half of the splits show one more."""
    n_best = max(explained, key=lambda C: explained[C])
    if n_best > n_firm:
        return n_best
    if last.pvalue_of_a_half <= alpha < last.pvalue:
        return n_firm + 1
    return None


def _shared_shares(tensor: Tensor) -> dict[Hashable, float]:
    layers_by_tie = Coverage(tensor).layers_by_tie
    is_shared = layers_by_tie.sum(axis=1) > 1
    found = divided(is_shared @ layers_by_tie, layers_by_tie.sum(axis=0), math.nan)
    return dict(zip(tensor.layers, found.tolist(), strict=True))


def _patterns(
    tensor: Tensor, model: Model, fits: dict[Model, NNTuckFit], options: FitOptions, seed: int
) -> Table:
    """A layer carries the pattern that most of it follows. Each pattern names at least one."""
    sizes = tensor.layer_sizes()
    if model.name == "independent":
        mixtures = np.eye(len(sizes))
    elif (model.n_layer_groups or 1) == 1:
        mixtures = np.ones((len(sizes), 1))
    elif not tensor.is_weighted:
        mixtures = shares(fits[model].layer_membership)
    else:  # a few huge weights would decide that fit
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
