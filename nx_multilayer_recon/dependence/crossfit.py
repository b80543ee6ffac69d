"""The default test: learn communities on half of the node pairs, and test on the other half.

Whatever the communities are, the expected table S of edges by layer and by pair of communities has
equal rows if the layers are redundant, and rank at most C if they mix C patterns. So a poor fit
costs power, not validity. docs/dependence.md gives the reasons for each step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._engine import Factors, FitOptions, Folds, Model, core_size, solve
from .._parallel import Workers
from .._paths import common_neighbours
from .._random import child_seeds
from .._tensor import Tensor
from .contrasts import Evidence, Observations, dependent_evidence, redundant_evidence

REDUNDANT = 0  # in a list of nulls; C > 0 stands for the dependent model with C patterns

_N_SPLITS = 8
_FEATURE_STEPS = 100
_MOST_PAIRS = 200_000
_MOST_NUMBERS = 2e7
# Each half helps to choose the other's features. Resampling cannot mimic that, so it is widened.
_WIDENING = 1.3
# Edges that meet at a node may be correlated. A half shows only part of that, so it counts more.
_CLUSTERING_MARGIN = 1.5


@dataclass(frozen=True)
class Outcome:
    statistic: float
    pvalue: float
    resampled: np.ndarray


@dataclass(frozen=True)
class _Study:
    tensor: Tensor
    n_communities: int
    options: FitOptions
    nulls: Sequence[int]
    pairs: Observations


def crossfit_tests(
    tensor: Tensor,
    n_communities: int,
    nulls: Sequence[int],
    n_resamples: int,
    options: FitOptions,
    seed: int,
) -> list[Outcome]:
    """Test several nulls against the independent model, on the same fits."""
    pair_seed, *split_seeds = child_seeds(seed, 1 + _N_SPLITS)
    width = tensor.n_layers + core_size(n_communities, tensor.directed)
    most_pairs = int(min(_MOST_PAIRS, _MOST_NUMBERS / width))
    pairs = Observations.of(tensor, most_pairs, n_resamples, np.random.default_rng(pair_seed))
    quick = replace(options, max_iter=min(options.max_iter, _FEATURE_STEPS))
    workers = Workers(
        _Study(tensor, n_communities, quick, nulls, pairs), options.n_jobs, options.progress
    )
    halves = [(split_seed, half) for split_seed in split_seeds for half in (0, 1)]
    by_half = list(workers.map(_test_half, halves, "halves"))
    return [_combined([found[null] for found in by_half]) for null in nulls]


def _test_half(study: _Study, which: tuple[int, int]) -> dict[int, Evidence]:
    tensor, (split_seed, half) = study.tensor, which
    halves = Folds.of_pairs(tensor, 2, np.random.default_rng(split_seed))
    mask, fit_seed = halves.hiding(half), child_seeds(split_seed, 2)[half]
    fit = solve(tensor, Model(study.n_communities), study.options, fit_seed, mask=mask)

    pairs = study.pairs
    pairs = pairs.half(halves.of(np.zeros(1, int), pairs.source, pairs.target) == half, fit_seed)
    features = _community_pairs(fit.factors, pairs, tensor.directed)
    weights = _closure_weights(mask.applied_to(tensor), pairs)
    found = dependent_evidence(pairs, features, weights, [C for C in study.nulls if C])
    if REDUNDANT in study.nulls:
        found[REDUNDANT] = redundant_evidence(pairs, features, weights)
    return found


def _community_pairs(factors: Factors, pairs: Observations, directed: bool) -> np.ndarray:
    """Return how each pair of nodes is spread over the pairs of communities."""
    factors = factors.normalised().smoothed()
    K, tiny = factors.U.shape[1], np.sqrt(np.finfo(float).tiny)
    u, v = factors.U[pairs.source] + tiny, factors.V[pairs.target] + tiny
    k, m = np.divmod(np.arange(K * K), K) if directed else np.triu_indices(K)
    spread = u[:, k] * v[:, m] if directed else u[:, k] * v[:, m] + u[:, m] * v[:, k]
    return spread / spread.sum(axis=1, keepdims=True)


def _closure_weights(training: Tensor, pairs: Observations) -> np.ndarray:
    """Play down pairs that would close a triangle of training edges: they echo those edges."""
    most = np.zeros(len(pairs.source))
    training = training.undirected().unweighted()
    for linked in map(training.matrix, range(training.n_layers)):
        most = np.maximum(most, common_neighbours(linked, linked, pairs.source, pairs.target))
    return (1 + most) ** -2.0


def _combined(halves: list[Evidence]) -> Outcome:
    """Average the halves. A resample flips a pair alike in all of them, so their overlap counts."""
    observed, *resamples = np.mean([half.sizes for half in halves], axis=0)
    clustering = max(0.0, float(np.mean([half.clustering for half in halves])))
    statistic = float(observed / (1 + _CLUSTERING_MARGIN * clustering))
    resampled = 1 + _WIDENING * (np.array(resamples) - 1)
    as_large = int(np.count_nonzero(resampled >= statistic - 1e-6))
    return Outcome(statistic, (1 + as_large) / (1 + len(resampled)), resampled)
