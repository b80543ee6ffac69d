"""The two likelihood-ratio tests of Aguiar, Taylor and Ugander."""

import math

import numpy as np

from .._data.folds import Folds
from .._data.tensor import Tensor
from .._engine import held_out_likelihood, solve
from .._utils.seeds import child_seeds
from ..exceptions import InputError
from .nested import NestedModels


def chi2_test(models: NestedModels) -> tuple[float, float]:
    """Return twice the gain in log-likelihood, and its chi-square p-value."""
    from scipy.special import chdtrc

    _require_counts(models.tensor, "chi2")
    return models.likelihood_ratio, float(chdtrc(models.df, models.likelihood_ratio))


def split_test(models: NestedModels) -> tuple[float, float]:
    """Fit the null on half the entries and the larger model on the rest; compare on the first."""
    tensor, options = models.tensor, models.options
    _require_counts(tensor, "split")
    fold_seed, fit_seed = child_seeds(models.seed, 5)[3:]
    halves = Folds.of_entries(tensor, 2, np.random.default_rng(fold_seed))
    training, held_out = halves.hiding(tensor, 0), halves.showing(tensor, 0)
    larger = solve(training, models.alternative, options, fit_seed)
    # The test is valid if the null reaches its maximum here, so it gets every good start.
    known = models.solutions[0].factors.normalised().smoothed()
    null = solve(held_out, models.null, options, fit_seed, also_from=[known])
    gain = held_out_likelihood(larger.factors, training, held_out) - null.log_likelihood
    return 2 * gain, math.exp(-max(gain, 0))


def _require_counts(tensor: Tensor, method: str) -> None:
    if (tensor.counts % 1).any():
        raise InputError(
            f"the {method} test takes weights as Poisson counts, so they must be whole numbers; "
            'leave out weight= or use method="crossfit"'
        )
