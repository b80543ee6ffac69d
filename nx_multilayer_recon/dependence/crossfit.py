"""The default test: learn communities without a fold of the node pairs, and test on that fold.

Whatever the communities are, the expected table S of edges by layer and by pair of communities has
equal rows if the layers are redundant, and rank at most C if they mix C patterns. So a poor fit
costs power, not validity. docs/dependence.md gives the reasons for each step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._data.folds import Folds
from .._data.tensor import Tensor
from .._engine import Factors, FitOptions, Model, core_size, solve
from .._utils.parallel import Workers
from .._utils.paths import common_neighbours
from .._utils.seeds import child_seeds
from .contrasts import Evidence, Observations, dependent_evidence, redundant_evidence

REDUNDANT = 0  # in a list of nulls; C > 0 stands for the dependent model with C patterns

_N_FITS = 16
_FEW_NODES = 32  # splits of so few differ the most, and cost the least: they get thrice the fits
_THIN = 12  # edges per node, over all layers: half of fewer would not show the communities
_FEATURE_STEPS = 200
_MOST_PAIRS = 200_000
_MOST_NUMBERS = 2e7
# Each fold helps to choose the others' features. Resampling cannot mimic that, so it is widened.
_WIDENING_PER_FOLD = 0.15
# Edges that meet at a node may be correlated. A fold shows only part of that, so it counts more.
_CLUSTERING_PER_FOLD = 0.75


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
    n_folds: int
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
    n_folds = 4 if len(tensor.counts) < _THIN * tensor.n_nodes else 2
    n_fits = _N_FITS * (3 if tensor.n_nodes <= _FEW_NODES else 1)
    pair_seed, *split_seeds = child_seeds(seed, 1 + n_fits // n_folds)
    width = tensor.n_layers + core_size(n_communities, tensor.directed)
    most_pairs = int(min(_MOST_PAIRS, _MOST_NUMBERS / width))
    pairs = Observations.of(tensor, most_pairs, n_resamples, np.random.default_rng(pair_seed))
    quick = replace(options, max_iter=min(options.max_iter, _FEATURE_STEPS))
    study = _Study(tensor, n_communities, quick, nulls, n_folds, pairs)
    workers = Workers(study, options.n_jobs, options.progress)
    folds = [(split_seed, fold) for split_seed in split_seeds for fold in range(n_folds)]
    by_fold = list(workers.map(_test_fold, folds, "folds"))
    return [_combined([found[null] for found in by_fold], n_folds) for null in nulls]


def _test_fold(study: _Study, which: tuple[int, int]) -> dict[int, Evidence]:
    tensor, (split_seed, fold) = study.tensor, which
    folds = Folds.of_pairs(tensor, study.n_folds, np.random.default_rng(split_seed))
    training, fit_seed = folds.hiding(tensor, fold), child_seeds(split_seed, study.n_folds)[fold]
    fit = solve(training, Model(study.n_communities), study.options, fit_seed)

    pairs = study.pairs
    pairs = pairs.fold(folds.of(np.zeros(1, int), pairs.source, pairs.target) == fold, fit_seed)
    features = _community_pairs(fit.factors, pairs, tensor.directed)
    weights = _closure_weights(training, pairs)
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


def _combined(folds: list[Evidence], n_folds: int) -> Outcome:
    """Average the folds. A resample flips a pair alike in all of them, so their overlap counts."""
    observed, *resamples = np.mean([fold.sizes for fold in folds], axis=0)
    clustering = max(0.0, float(np.mean([fold.clustering for fold in folds])))
    statistic = float(observed / (1 + _CLUSTERING_PER_FOLD * n_folds * clustering))
    resampled = 1 + (1 + _WIDENING_PER_FOLD * n_folds) * (np.array(resamples) - 1)
    as_large = int(np.count_nonzero(resampled >= statistic - 1e-6))
    return Outcome(statistic, (1 + as_large) / (1 + len(resampled)), resampled)
