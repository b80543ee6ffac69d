"""Counting patterns: learn communities without a fold of the node pairs, and test on that fold.

Whatever the communities are, the expected table S of edges by layer and by pair of communities has
equal rows if the layers are redundant, and rank at most C if they mix C patterns. So a poor fit
costs power, not validity. docs/dependence.md gives the reasons for each step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from .._data.folds import Folds
from .._data.tensor import Tensor
from .._engine import Factors, FitOptions, rough_fits
from .._utils.arrays import distinct, divided, stable_order
from .._utils.parallel import Workers
from .._utils.seeds import child_seeds
from .contrasts import Evidence, dependent_evidence, redundant_evidence
from .margins import SplitEvidence, outcomes_in_turn
from .observations import Observations
from .resampling import Outcome, Resampling
from .scaling import bounded_weights

REDUNDANT = 0  # in a list of nulls; C > 0 stands for the dependent model with C patterns
# One pattern again, judged almost without the pairs that close a triangle. It comes last.
ONE_WITHOUT_CLOSURE = -1

_MOST_PAIRS = 50_000


@dataclass(frozen=True)
class Splitting:
    """Splits are added until the outcome no longer hangs on which were drawn."""

    least_splits: int = 4
    most_splits: int = 64
    most_entries: int = 1_000_000  # over all splits, which bounds the time
    huge: int = 4_000_000  # entries over all splits: with so many, the split hardly matters
    n_bootstraps: int = 16
    thin: int = 12  # edges per node, over all layers: half of fewer would not show the communities
    n_directions: int = 16  # more layers than this are combined into so many

    def n_folds(self, tensor: Tensor) -> int:
        return 4 if len(tensor.counts) < self.thin * tensor.n_nodes else 2


SPLITTING = Splitting()


@dataclass(frozen=True)
class _Study:
    tensor: Tensor
    ladder: Sequence[int]
    nulls: Sequence[int]
    pairs: Observations


def crossfit_evidence(
    tensor: Tensor, resampling: Resampling, nulls: Sequence[int], options: FitOptions, seed: int
) -> list[SplitEvidence]:
    """Weigh the redundant null, or a rising series of dependent ones on the same fits."""
    tensor.require_joint_edges()
    tensor = bounded_weights(tensor.without_isolated(), by_layer=REDUNDANT not in nulls)
    n_folds, B = SPLITTING.n_folds(tensor), resampling.n_resamples
    if not len(tensor.counts):
        return [SplitEvidence.of([[Evidence(np.ones(B + 1), 0.0)]], 1)] * len(nulls)
    pair_seed, *split_seeds = child_seeds(seed, 1 + SPLITTING.most_splits)
    rng = np.random.default_rng(pair_seed)
    study = _Study(
        tensor, resampling.rungs(tensor), nulls, Observations.of(tensor, _MOST_PAIRS, B, rng)
    )
    workers = Workers(study, options.n_jobs, options.progress)
    by_fold: list[list[dict[int, Evidence]]] = []
    n_splits = min(SPLITTING.least_splits, max(1, SPLITTING.huge // len(tensor.counts)))
    while True:
        new = split_seeds[len(by_fold) // n_folds : n_splits]
        by_fold += workers.map(_test_fold, list(product(new, range(n_folds))), "folds")
        found = [
            SplitEvidence.of([[at_K[C] for at_K in f] for f in by_fold], n_folds) for C in nulls
        ]
        n_splits *= 2
        most = min(SPLITTING.most_splits, SPLITTING.most_entries / len(tensor.counts))
        if n_splits > most or _is_settled(found, nulls, resampling.level, rng):
            return found


def judged(found: Sequence[SplitEvidence], nulls: Sequence[int], **options: Any) -> list[Outcome]:
    """Return the outcome of each null. One pattern falls only if it does so in both forms."""
    if nulls[-1] != ONE_WITHOUT_CLOSURE:
        return outcomes_in_turn(found, **options)
    first, *later = outcomes_in_turn(found[:-1], **options)
    strict = found[-1].outcome(**options)
    return [strict if strict.pvalue > first.pvalue else first, *later]


def _is_settled(
    found: list[SplitEvidence], nulls: Sequence[int], level: float, rng: np.random.Generator
) -> bool:
    """Tell whether the same nulls fall whichever half of the splits is drawn."""

    def n_rejected(splits: np.ndarray) -> int:
        stands = (outcome.pvalue > level for outcome in judged(found, nulls, splits=splits))
        return next((number for number, is_true in enumerate(stands) if is_true), len(found))

    n = len(found[0].sizes)
    return len(set(map(n_rejected, rng.integers(n, size=(SPLITTING.n_bootstraps, n // 2))))) == 1


def _test_fold(study: _Study, which: tuple[int, int]) -> list[dict[int, Evidence]]:
    tensor, (split_seed, fold) = study.tensor, which
    n_folds = SPLITTING.n_folds(tensor)
    folds = Folds.of_pairs(tensor, n_folds, np.random.default_rng(split_seed))
    training, fit_seed = folds.hiding(tensor, fold), child_seeds(split_seed, n_folds)[fold]
    pairs = study.pairs
    pairs = pairs.fold(folds.of(np.zeros(1, int), pairs.source, pairs.target) == fold, fit_seed)
    weights, found = _closure_weights(training, pairs), []
    for fit in rough_fits(training, study.ladder, fit_seed):
        factors = fit.factors.normalised().smoothed()
        features = factors.community_pairs(pairs.source, pairs.target, tensor.directed)
        if REDUNDANT in study.nulls:
            found.append({REDUNDANT: redundant_evidence(pairs, features, weights)})
        else:
            n_directions = max(SPLITTING.n_directions, max(study.nulls) + 1)
            directions = _leading_directions(factors, n_directions)
            ranks = [C for C in study.nulls if C > 0]
            found.append(dependent_evidence(pairs, features, weights, ranks, directions))
            if ONE_WITHOUT_CLOSURE in study.nulls:
                strict = dependent_evidence(pairs, features, weights**2, [1], directions)
                found[-1][ONE_WITHOUT_CLOSURE] = strict[1]
    return found


def _leading_directions(factors: Factors, n: int) -> np.ndarray:
    """Return the `n` combinations of layers that differ most in a fit. Combining raises no rank."""
    if len(factors.G) <= n:
        return np.eye(len(factors.G))
    table = factors.normalised().G.reshape(len(factors.G), -1)
    by_layer, by_cell = np.sqrt(table.sum(axis=1, keepdims=True)), np.sqrt(table.sum(axis=0))
    left = np.linalg.svd(divided(table, by_layer * by_cell), full_matrices=False)[0]
    return divided(left[:, :n], by_layer)


def _closure_weights(training: Tensor, pairs: Observations) -> np.ndarray:
    """Play down pairs that would close a triangle of training edges: they echo those edges."""
    from .._kernels.triangles import most_common_neighbours

    N, L = training.n_nodes, training.n_layers
    u, v = np.append(training.source, training.target), np.append(training.target, training.source)
    keys = distinct((u.astype(np.int64) * L + np.tile(training.layer, 2)) * N + v)
    first = np.searchsorted(keys, np.arange(N + 1) * L * N)
    ends = np.array([pairs.source, pairs.target])
    degree = np.diff(first)[ends]
    hub, other = np.where(degree[0] >= degree[1], ends, ends[::-1])  # so that hubs cost little
    order, most = stable_order(hub), np.zeros(len(hub))
    marked_by, found = np.full((L, N), -1, np.int32), most.copy()
    most_common_neighbours(
        first, keys // N % L, keys % N, hub[order], other[order], marked_by, found
    )
    most[order] = found
    return (1 + most) ** -2.0
