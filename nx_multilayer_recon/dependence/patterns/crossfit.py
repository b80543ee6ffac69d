"""Counting patterns: learn communities without a fold of the clumps, and test on that fold.

Whatever the communities are, the expected table S of edges by layer and by pair of communities has
equal rows if the layers are redundant, and rank at most C if they mix C patterns. So a poor fit
costs power, not validity. This is cross-fitting (Chernozhukov et al., Econom. J. 21, 2018) over
repeated sample splits, with a wild cluster bootstrap for the null. docs/methods.md has more.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..._data.tensor import Tensor
from ..._engine import Factors, FitOptions, rough_fits
from ..._utils.arrays import divided
from ..._utils.parallel import Workers
from ..._utils.seeds import child_seeds
from ..resampling import Outcome, Resampling, resampled_pvalue
from ..scaling import bounded_weights
from .contrasts import dependent_sizes, redundant_sizes
from .observations import Observations
from .settings import SPLITTING

REDUNDANT = 0  # in a list of nulls; C > 0 stands for the dependent model with C patterns


@dataclass(frozen=True)
class _Problem:
    """What every fold needs."""

    tensor: Tensor
    community_counts: Sequence[int]  # the values of K
    nulls: Sequence[int]
    pairs: Observations


def crossfit_test(
    tensor: Tensor, resampling: Resampling, nulls: Sequence[int], options: FitOptions, seed: int
) -> list[Outcome]:
    """Test the redundant null, or a rising series of dependent ones on the same fits."""
    tensor.require_joint_edges()
    # Compress and cap the weights, so that a few huge ones decide nothing.
    tensor = bounded_weights(tensor.without_isolated(), by_layer=REDUNDANT not in nulls)
    if not len(tensor.counts):
        return [Outcome(0.0, 1.0, np.zeros(resampling.n_resamples))] * len(nulls)

    # Each clump gets its bootstrap signs once, and keeps them in every split and for every K.
    n_splits, n_folds = SPLITTING.n_splits(tensor), SPLITTING.n_folds(tensor)
    sign_seed, *split_seeds = child_seeds(seed, 1 + n_splits)
    pairs = Observations.of(tensor, resampling.n_resamples, np.random.default_rng(sign_seed))
    problem = _Problem(tensor, resampling.rungs(tensor), nulls, pairs)
    workers = Workers(problem, options.n_jobs, options.progress)
    folds = list(product(split_seeds, range(n_folds)))
    by_fold = np.array(list(workers.map(_test_fold, folds, "folds")))
    by_split = by_fold.reshape(n_splits, n_folds, *by_fold.shape[1:]).mean(axis=1)
    return [outcome_of_splits(by_split[:, :, null]) for null in range(len(nulls))]


def outcome_of_splits(sizes: np.ndarray) -> Outcome:
    """Judge one null from its sizes, which have axes for the splits, K and the resamples."""
    pooled = _largest_over_k(sizes.mean(axis=0))
    halves = np.array_split(sizes, min(len(sizes), 2))
    least = min(_largest_over_k(half.mean(axis=0)).pvalue for half in halves)
    return replace(pooled, pvalue_of_a_half=least)


def _largest_over_k(sizes: np.ndarray) -> Outcome:
    """Take the K that stands out most, in the data and in each resample (Westfall and Young)."""
    spread = sizes[:, 1:].std(axis=1, keepdims=True)
    if not spread.any():
        return Outcome(0.0, 1.0, np.zeros(sizes.shape[1] - 1))
    standardised = divided(sizes - 1, spread, -np.inf).max(axis=0)
    observed, resampled = float(standardised[0]), standardised[1:]
    return Outcome(observed, resampled_pvalue(resampled, observed), resampled)


def _test_fold(problem: _Problem, which: tuple[int, int]) -> list[np.ndarray]:
    """Return, for each K, the sizes of what each null bans in one held-out fold."""
    split_seed, fold = which
    tensor = problem.tensor
    nulls = problem.nulls
    n_folds = SPLITTING.n_folds(tensor)

    # Hold out a fold of the clumps. That thins all rates alike, so the fit needs no mask for it.
    clump_of_entry = problem.pairs.clump_of_entry
    turn = np.random.default_rng(split_seed).permutation(clump_of_entry.max() + 1)
    is_held_out = turn % n_folds == fold
    training = tensor.keep(~is_held_out[clump_of_entry])
    pairs = problem.pairs.fold(is_held_out)

    found = []
    fit_seed = child_seeds(split_seed, n_folds)[fold]
    for fit in rough_fits(training, problem.community_counts, fit_seed):
        # A held-out pair's features: how the NNTuck fit spreads it over the pairs of communities.
        factors = fit.factors.normalised().smoothed()
        features = factors.community_pairs(pairs.source, pairs.target, tensor.directed)
        if REDUNDANT in nulls:  # a test for equal rows of S
            found.append(redundant_sizes(pairs, features))
        else:  # a rank test of S, for each number of patterns
            directions = _leading_directions(factors, max(SPLITTING.n_directions, max(nulls) + 1))
            found.append(dependent_sizes(pairs, features, nulls, directions))
    return found


def _leading_directions(factors: Factors, n: int) -> np.ndarray:
    """Return a fit's `n` leading axes of the layers. Combining layers raises no rank."""
    if len(factors.G) <= n:
        return np.eye(len(factors.G))
    # Correspondence analysis of the table of layers by pairs of communities.
    table = factors.normalised().G.reshape(len(factors.G), -1)
    by_layer = np.sqrt(table.sum(axis=1, keepdims=True))
    by_cell = np.sqrt(table.sum(axis=0))
    left, _, _ = np.linalg.svd(divided(table, by_layer * by_cell), full_matrices=False)
    return divided(left[:, :n], by_layer)
