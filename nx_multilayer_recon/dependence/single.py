"""One test of one null model."""

from collections.abc import Hashable

from .._data.conversion import to_tensor
from .._data.tensor import Tensor
from .._engine import FitOptions, Model, core_size, warn_if_unconverged
from .._utils.checks import one_of, whole_number
from .._utils.memory import require_memory
from .._utils.seeds import Seed, root_seed
from ..exceptions import InputError
from ..graph import Network
from .crossfit import REDUNDANT, crossfit_tests
from .nested import NestedModels, n_communities_for_test
from .published import chi2_test, split_test
from .result import DependenceTest

_CHEAP_RESAMPLE = 1e8  # multiplications


def layer_dependence_test(
    M: Network,
    n_communities: int | None = None,
    *,
    null: str = "redundant",
    n_layer_groups: int | tuple[int, int] | None = None,
    alternative: str = "independent",
    method: str = "crossfit",
    n_resamples: int | None = None,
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
    n_communities : int, optional
        K. By default it is chosen as in `layer_dependence`.
    null : {"redundant", "dependent"}
    n_layer_groups : int or (int, int), optional
        C of the dependent model, or of the null and the alternative if both are dependent.
    alternative : {"independent", "dependent"}
        Only "chi2" and "split" take a dependent alternative.
    method : {"crossfit", "chi2", "split"}
        "crossfit" holds its level on networks like real ones. "chi2" and "split" are the paper's
        tests: the first rejects too often, and the second seldom rejects at all.
    n_resamples : int, optional
        For "crossfit", whose p-value is at least ``1 / (n_resamples + 1)``. By default 999, or
        199 on large networks.
    weight, n_init, max_iter, tol, seed, n_jobs, progress
        As in `fit_nntuck`. The fits on folds in "crossfit" stop after at most 200 steps.

    Raises
    ------
    InputError
        If the models are not nested or not distinct, or "chi2" or "split" meets weights that are
        not whole numbers.

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
    >>> nxm.layer_dependence_test(M, 3, seed=0)
    <DependenceTest: cross-fitted test of redundant against independent, p = 0.001>
    """
    one_of("method", method, ("crossfit", "chi2", "split"))
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    tensor, root = to_tensor(M, weight), root_seed(seed)
    K = n_communities_for_test(tensor, n_communities, root)
    null_model, larger = _models(K, null, alternative, n_layer_groups, tensor.n_layers)
    models = NestedModels(tensor, null_model, larger, options, root)
    if method != "crossfit":
        statistic, pvalue = (chi2_test if method == "chi2" else split_test)(models)
        warn_if_unconverged(all(fit.converged for fit in models.solutions), options)
        return DependenceTest(method, statistic, pvalue, None, models)
    if larger.name != "independent":
        raise InputError(
            'the cross-fitted test has only the independent alternative; use method="chi2" or '
            '"split" for a dependent one'
        )
    nulls, B = [null_model.n_layer_groups or REDUNDANT], resamples_for(tensor, K, n_resamples)
    (found,) = crossfit_tests(tensor, K, nulls, B, options, root)
    return DependenceTest(method, found.statistic, found.pvalue, found.resampled, models)


def resamples_for(tensor: Tensor, K: int, given: int | None, least: int = 199) -> int:
    q = core_size(K, tensor.directed)
    if given is None:
        is_cheap = len(tensor.counts) * tensor.n_layers * q <= _CHEAP_RESAMPLE
        given = max(least, 999 if is_cheap else 0)
    B = whole_number("n_resamples", given, least=19)
    needed = B * (16 * q * (q + tensor.n_layers) + len(tensor.counts) ** 0.5 * 64)
    require_memory(needed, f"A test with K={K} and {B:,} resamples", "Lower one of them.")
    return B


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
