"""One verdict from a sequence of tests."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

from .._data.conversion import to_tensor
from .._engine import FitOptions, Model, core_size
from .._utils.checks import proportion
from .._utils.display import ShownAsTable, Table, counted
from .._utils.seeds import Seed, root_seed
from ..graph import Network
from .crossfit import REDUNDANT, crossfit_tests
from .nested import NestedModels, n_communities_for_test
from .result import DependenceTest
from .single import resamples_for


@dataclass(frozen=True, eq=False, repr=False)
class DependenceVerdict(ShownAsTable):
    """The result of `layer_dependence`: the simplest model that the data do not reject.

    It is a lower bound, since more data may show more patterns. Printing it gives a sentence.

    Attributes
    ----------
    model : {"redundant", "dependent", "independent"}
    n_layer_groups : int or None
        The least number of patterns, if the model is "dependent".
    n_communities : int
    alpha : float
    tests : tuple of DependenceTest
        In order, up to the first null that stands.
    """

    model: str
    n_layer_groups: int | None
    n_communities: int
    alpha: float
    tests: tuple[DependenceTest, ...]

    def __str__(self) -> str:
        C, last = self.n_layer_groups, self.tests[-1]
        if self.model == "redundant":
            finding = "No evidence that the layers differ: one pattern of links may serve all"
        elif C is None:
            finding = "The layers are independent: each needs its own pattern of links"
        elif last.pvalue <= self.alpha:
            finding = (
                f"The layers need at least {counted(C, 'pattern')} of links, which is all that "
                "this many communities can show; raise n_communities to look for more"
            )
        elif C == 1:
            finding = "The layers differ, at least in density; no evidence of a second pattern"
        else:
            finding = (
                f"The layers differ, and need at least {C} patterns of links between communities; "
                "no evidence that they need more"
            )
        return f"{finding} (K={self.n_communities}, level {self.alpha:g})."

    def __repr__(self) -> str:
        model = Model(self.n_communities, self.model, self.n_layer_groups)
        return f"<DependenceVerdict: at least {model}, K={self.n_communities}>"

    def _summary(self) -> Table:
        rows = [
            (str(test._models.null), test.statistic, test.pvalue, test.pvalue <= self.alpha)
            for test in self.tests
        ]
        return Table(("null model", "statistic", "p", "rejected"), rows, str(self))


def layer_dependence(
    M: Network,
    n_communities: int | None = None,
    *,
    alpha: float = 0.05,
    weight: Hashable = None,
    n_init: int = 10,
    max_iter: int = 1000,
    tol: float = 1e-5,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> DependenceVerdict:
    """Tell whether the layers are redundant, dependent with C patterns, or independent.

    It runs the cross-fitted `layer_dependence_test` of the redundant model, then of C = 1, 2, ...,
    and stops at the first that stands. Stopping there needs no correction for multiple tests.

    Parameters
    ----------
    M : multilayer network
    n_communities : int, optional
        K. By default the number of Louvain communities of the merged layers, raised until a
        core has twice as many entries as there are layers, and kept within 2 to 10.
    alpha : float
        The level of each test.
    weight, n_init, max_iter, tol, seed, n_jobs, progress
        As in `fit_nntuck`.

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
    >>> verdict = nxm.layer_dependence(M, seed=0)
    >>> verdict.model, verdict.n_layer_groups
    ('dependent', 2)
    """
    alpha = proportion("alpha", alpha)
    options = FitOptions(n_init, max_iter, tol, n_jobs, progress)
    tensor, root = to_tensor(M, weight), root_seed(seed)
    K = n_communities_for_test(tensor, n_communities, root)
    L, q = tensor.n_layers, core_size(K, tensor.directed)
    nulls = range(REDUNDANT, min(L, q))
    B = resamples_for(tensor, K, None, least=max(199, math.ceil(10 / alpha) - 1))
    tests: list[DependenceTest] = []
    for C, found in zip(nulls, crossfit_tests(tensor, K, nulls, B, options, root), strict=True):
        null = Model(K, "redundant") if C == REDUNDANT else Model(K, "dependent", C)
        models = NestedModels(tensor, null, Model(K), options, root)
        tests.append(
            DependenceTest(
                "crossfit", found.statistic, found.pvalue, found.resampled, models, alpha
            )
        )
        if found.pvalue > alpha:
            return DependenceVerdict(null.name, null.n_layer_groups, K, alpha, tuple(tests))
    if q >= L:
        return DependenceVerdict("independent", None, K, alpha, tuple(tests))
    return DependenceVerdict("dependent", q, K, alpha, tuple(tests))
