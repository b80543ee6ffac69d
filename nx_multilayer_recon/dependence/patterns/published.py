"""The two likelihood-ratio tests of Aguiar, Taylor and Ugander."""

import math

import numpy as np

from ..._data.folds import Folds
from ..._data.tensor import Tensor
from ..._engine import FitOptions, Model, Solution, held_out_likelihood, solve
from ..._utils.seeds import child_seeds
from ...exceptions import InputError
from ..resampling import Outcome


def chi2_test(null: Solution, alternative: Solution, df: int) -> Outcome:
    """Return twice the gain in log-likelihood, and its chi-square p-value."""
    from scipy.special import chdtrc

    ratio = 2 * (alternative.log_likelihood - null.log_likelihood)
    return Outcome(ratio, float(chdtrc(df, ratio)))


def split_test(
    tensor: Tensor,
    null: Model,
    alternative: Model,
    null_fit: Solution,
    options: FitOptions,
    seed: int,
) -> Outcome:
    """Fit the null on half the entries and the larger model on the rest; compare on the first."""
    fold_seed, fit_seed = child_seeds(seed, 5)[3:]
    halves = Folds.of_entries(tensor, 2, np.random.default_rng(fold_seed))
    training = halves.hiding(tensor, 0)
    held_out = halves.showing(tensor, 0)
    larger = solve(training, alternative, options, fit_seed)
    # The test is valid if the null reaches its maximum here, so it gets every good start.
    known = null_fit.factors.normalised().smoothed()
    smaller = solve(held_out, null, options, fit_seed, also_from=[known])
    gain = held_out_likelihood(larger.factors, training, held_out) - smaller.log_likelihood
    return Outcome(2 * gain, math.exp(-max(gain, 0)))


def require_counts(tensor: Tensor, method: str) -> None:
    if (tensor.counts % 1).any():
        raise InputError(
            f"the {method} test takes weights as Poisson counts, so they must be whole numbers; "
            "leave out weight= or method="
        )
