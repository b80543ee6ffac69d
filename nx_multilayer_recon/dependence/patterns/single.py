"""One test of one null model."""

import math
from collections.abc import Hashable
from dataclasses import replace

from ..._data.conversion import to_tensor
from ..._data.tensor import Tensor
from ..._data.unobserved import Missing
from ..._engine import FitOptions, Model, core_size, warn_if_unconverged
from ..._utils.checks import one_of, proportion, whole_number
from ..._utils.memory import require_memory
from ..._utils.seeds import Seed, root_seed
from ...exceptions import InputError
from ...graph import Network
from ...nntuck.result import as_fit
from ..resampling import LARGEST_DEFAULT_K, Outcome, Resampling
from .crossfit import REDUNDANT, crossfit_test
from .differences import with_patterns
from .held_out import held_out_fits
from .nested import companion_fits, degrees_of_freedom, n_communities_for_test, thorough_fits
from .permutation import permutation_test
from .published import chi2_test, require_counts, split_test
from .result import METHOD_NAMES, DependenceTest, as_test

_FEW_ENTRIES = 5000


def layer_dependence_test(
    M: Network,
    n_communities: int | None = None,
    *,
    null: str = "redundant",
    n_layer_groups: int | tuple[int, int] | None = None,
    alternative: str = "independent",
    method: str | None = None,
    n_resamples: int | None = None,
    alpha: float = 0.05,
    missing: Missing = None,
    weight: Hashable = None,
    n_init: int = 10,
    max_iter: int = 1000,
    tol: float = 1e-5,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> DependenceTest:
    """Test whether a smaller NNTuck model explains the layers as well as a larger one.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    n_communities : int, optional
        K. The resampling tests combine K = 2, 4, 8, ... up to this number, by default 8.
    null : {"redundant", "dependent"}
        The smaller model.
    n_layer_groups : int or (int, int), optional
        C of the dependent model, or of the null and the alternative if both are dependent.
    alternative : {"independent", "dependent"}
        Only "chi2" and "split" take a dependent alternative.
    method : {"permutation", "crossfit", "chi2", "split"}, optional
        By default "permutation", which is exact, for the redundant null, and "crossfit" for a
        dependent one. "chi2" is the paper's statistic with other degrees of freedom, and rejects
        too often. "split" is the paper's, and seldom rejects at all.
    n_resamples : int, optional
        For "permutation" and "crossfit": 199 by default, or 999 for "crossfit" on a small
        network. Their p-value is at least ``1 / (n_resamples + 1)``.
    alpha : float
        The level at which the sentence and the table call a null rejected.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    n_init : int
        The most random starts of each model.
    max_iter : int
        The most steps of a start. No p-value of a resampling test rests on them.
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
    DependenceTest

    Raises
    ------
    InputError
        If the models are not nested or not distinct, or "chi2" or "split" meets weights that are
        not whole numbers.

    See Also
    --------
    layer_dependence : A verdict from a series of such tests.
    draw_null_distribution : The statistic beside what the null gives.

    References
    ----------
    Aguiar, Taylor and Ugander, "A tensor factorization model of multilayer network
    interdependence", J. Mach. Learn. Res. 25 (2024).

    Besag and Clifford, "Sequential Monte Carlo p-values", Biometrika 78, 301 (1991).

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
    >>> nxm.layer_dependence_test(M, 3, seed=0)
    <DependenceTest: permutation test of redundant against independent, p = 0.005>
    """
    one_of("method", method, (None, *METHOD_NAMES))
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    tensor = to_tensor(M, weight, missing)
    root = root_seed(seed)
    K = n_communities_for_test(tensor, n_communities, root, n_jobs, progress)
    models = smaller, larger = _models(K, null, alternative, n_layer_groups, tensor.n_layers)
    df = degrees_of_freedom(smaller, larger, tensor)
    method = method or ("permutation" if null == "redundant" else "crossfit")
    alpha = proportion("alpha", alpha)
    resampling = resampling_for(tensor, method, n_communities, n_resamples, alpha)
    if method in ("chi2", "split"):
        require_counts(tensor, method)
        null_fit, larger_fit = thorough_fits(tensor, smaller, larger, options, root)
        warn_if_unconverged(null_fit.converged and larger_fit.converged, options)
        if method == "chi2":
            outcome = chi2_test(null_fit, larger_fit, df)
        else:
            outcome = split_test(tensor, smaller, larger, null_fit, options, root)
    else:
        outcome = _resampled(method, tensor, smaller, larger, resampling, options, root)
        if method == "permutation" and outcome.pvalue <= resampling.level:
            crossfit = resampling_for(tensor, "crossfit", n_communities, level=alpha)
            outcome = _with_patterns(outcome, tensor, K, crossfit, options, root)
        (null_fit,), larger_fit = companion_fits(tensor, [smaller], options, root)
    fits = as_fit(tensor, smaller, [null_fit]), as_fit(tensor, larger, [larger_fit])
    return as_test(method, outcome, models, fits, df, resampling.level)


def _resampled(
    method: str,
    tensor: Tensor,
    null: Model,
    alternative: Model,
    resampling: Resampling,
    options: FitOptions,
    seed: int,
) -> Outcome:
    if alternative.name != "independent":
        raise InputError(
            f"the {METHOD_NAMES[method]} test has only the independent alternative; use "
            'method="chi2" or "split" for a dependent one'
        )
    C = null.n_layer_groups or REDUNDANT
    if method == "permutation":
        if C != REDUNDANT:
            raise InputError(
                'the permutation test has only the redundant null; use method="crossfit"'
            )
        return permutation_test(tensor, resampling, options, seed)
    if core_size(resampling.largest_k, tensor.directed) <= C:  # it could not show more patterns
        resampling = replace(resampling, largest_k=null.n_communities)
    return crossfit_test(tensor, resampling, [C], options, seed)[0]


def _with_patterns(
    outcome: Outcome,
    tensor: Tensor,
    K: int,
    resampling: Resampling,
    options: FitOptions,
    seed: int,
) -> Outcome:
    if K == 1 or not len(tensor.jointly_observed().counts):  # no second pattern could show
        return outcome
    (one_pattern,) = crossfit_test(tensor, resampling, [1], options, seed)
    fits = held_out_fits(tensor, K, options, seed) if one_pattern.pvalue <= resampling.level else []
    return with_patterns(outcome, one_pattern, fits, resampling.level, seed)


def resampling_for(
    tensor: Tensor,
    method: str,
    n_communities: int | None,
    n_resamples: int | None = None,
    level: float = 0.05,
) -> Resampling:
    """Check the settings. By default there are enough resamples for ten to lie beyond the level."""
    K = min(n_communities or LARGEST_DEFAULT_K, tensor.n_nodes)
    if n_resamples is None:
        is_cheap = method == "crossfit" and len(tensor.counts) <= _FEW_ENTRIES
        n_resamples = max(999 if is_cheap else 199, math.ceil(10 / level) - 1)
    B = whole_number("n_resamples", n_resamples, least=19)
    q = core_size(K, tensor.directed)
    needed = B * (16 * q * (q + tensor.n_layers) + len(tensor.counts) ** 0.5 * 64)
    require_memory(needed, f"A test with K={K} and {B:,} resamples", "Lower one of them.")
    return Resampling(B, K, level)


def _models(
    K: int, null: str, alternative: str, n_layer_groups: int | tuple[int, int] | None, L: int
) -> tuple[Model, Model]:
    """Hand `n_layer_groups` to whichever of the two models is dependent."""
    groups: tuple[int | None, int | None]
    if isinstance(n_layer_groups, tuple | list) and len(n_layer_groups) == 2:
        groups = n_layer_groups
    elif null == alternative == "dependent":
        raise InputError(
            "two dependent models are distinct only if their numbers of patterns differ: "
            "pass n_layer_groups=(C of the null, C of the alternative)"
        )
    else:
        groups = (None, n_layer_groups) if alternative == "dependent" else (n_layer_groups, None)
    return Model.checked(K, null, groups[0], L), Model.checked(K, alternative, groups[1], L)
