"""Counting patterns: learn communities without a fold of the node pairs, and test on that fold.

Whatever the communities are, the expected table S of edges by layer and by pair of communities has
equal rows if the layers are redundant, and rank at most C if they mix C patterns. So a poor fit
costs power, not validity. This is cross-fitting (Chernozhukov et al., Econom. J. 21, 2018) over
repeated sample splits, with a Rademacher wild bootstrap for the null. docs/methods.md has more.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ..._data.folds import Folds
from ..._data.tensor import Tensor
from ..._engine import Factors, FitOptions, rough_fits
from ..._utils.arrays import distinct, divided, stable_order
from ..._utils.parallel import Workers
from ..._utils.seeds import child_seeds
from ..resampling import Outcome, Resampling
from ..scaling import bounded_weights
from .contrasts import Evidence, dependent_evidence, redundant_evidence
from .margins import SplitEvidence, outcomes_in_turn
from .observations import Observations

REDUNDANT = 0  # in a list of nulls; C > 0 stands for the dependent model with C patterns
# One pattern again, judged almost without the pairs that close a triangle. It comes last.
ONE_WITHOUT_CLOSURE = -1

_MOST_PAIRS = 50_000


@dataclass(frozen=True)
class Splitting:
    """Splits are added until the outcome no longer hangs on which were drawn."""

    least_splits: int = 4
    most_splits: int = 64
    doubling_budget: int = 1_000_000  # edges times splits, past which no split is added
    initial_budget: int = 4_000_000  # the same for the first splits
    n_bootstraps: int = 16
    thin: int = 12  # edges per node, over all layers: half of fewer would not show the communities
    n_directions: int = 16  # more layers than this are combined into so many

    def n_folds(self, tensor: Tensor) -> int:
        return 4 if len(tensor.counts) < self.thin * tensor.n_nodes else 2


SPLITTING = Splitting()


@dataclass(frozen=True)
class _Problem:
    """What every fold needs."""

    tensor: Tensor
    community_counts: Sequence[int]  # the values of K
    nulls: Sequence[int]
    pairs: Observations


def crossfit_evidence(
    tensor: Tensor, resampling: Resampling, nulls: Sequence[int], options: FitOptions, seed: int
) -> list[SplitEvidence]:
    """Weigh the redundant null, or a rising series of dependent ones on the same fits."""
    tensor.require_joint_edges()
    # Compress and cap the weights, so that a few huge ones decide nothing.
    tensor = bounded_weights(tensor.without_isolated(), by_layer=REDUNDANT not in nulls)
    n_folds = SPLITTING.n_folds(tensor)
    n_entries = len(tensor.counts)
    if not n_entries:
        no_evidence = Evidence(np.ones(resampling.n_resamples + 1), 0.0)
        return [SplitEvidence.of([[no_evidence]], 1)] * len(nulls)

    # Each linked pair gets its bootstrap signs once, and keeps them in every split.
    pair_seed, *split_seeds = child_seeds(seed, 1 + SPLITTING.most_splits)
    rng = np.random.default_rng(pair_seed)
    pairs = Observations.of(tensor, _MOST_PAIRS, resampling.n_resamples, rng)
    problem = _Problem(tensor, resampling.rungs(tensor), nulls, pairs)
    workers = Workers(problem, options.n_jobs, options.progress)

    # Repeated sample splitting: double the splits until the outcome is settled or too costly.
    n_splits = min(SPLITTING.least_splits, max(1, SPLITTING.initial_budget // n_entries))
    most_splits = min(SPLITTING.most_splits, SPLITTING.doubling_budget / n_entries)
    by_fold: list[list[dict[int, Evidence]]] = []
    while True:
        new_seeds = split_seeds[len(by_fold) // n_folds : n_splits]
        by_fold += workers.map(_test_fold, list(product(new_seeds, range(n_folds))), "folds")
        found = [
            SplitEvidence.of([[at_K[null] for at_K in fold] for fold in by_fold], n_folds)
            for null in nulls
        ]
        n_splits *= 2
        if n_splits > most_splits or _is_settled(found, nulls, resampling.level, rng):
            return found


def judged(found: Sequence[SplitEvidence], nulls: Sequence[int], **options: Any) -> list[Outcome]:
    """Return the outcome of each null.

    Where asked, one pattern is rejected only if it is so with the closure weights squared too.
    """
    if nulls[-1] != ONE_WITHOUT_CLOSURE:
        return outcomes_in_turn(found, **options)
    # An intersection-union test: the larger p-value counts.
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

    # Bootstrap the splits, with half as many as were made.
    n_splits = len(found[0].sizes)
    draws = rng.integers(n_splits, size=(SPLITTING.n_bootstraps, n_splits // 2))
    return len({n_rejected(splits) for splits in draws}) == 1


def _test_fold(problem: _Problem, which: tuple[int, int]) -> list[dict[int, Evidence]]:
    """Return, for each K, the evidence of one held-out fold against each null."""
    split_seed, fold = which
    tensor = problem.tensor
    nulls = problem.nulls
    n_folds = SPLITTING.n_folds(tensor)
    fit_seed = child_seeds(split_seed, n_folds)[fold]

    # Hold out a fold of the node pairs, in all layers and both directions.
    folds = Folds.of_pairs(tensor, n_folds, np.random.default_rng(split_seed))
    training = folds.hiding(tensor, fold)
    is_held_out = folds.of(np.zeros(1, int), problem.pairs.source, problem.pairs.target) == fold
    pairs = problem.pairs.fold(is_held_out, fit_seed)
    weights = _closure_weights(training, pairs)

    found = []
    for fit in rough_fits(training, problem.community_counts, fit_seed):
        # A held-out pair's features: how the NNTuck fit spreads it over the pairs of communities.
        factors = fit.factors.normalised().smoothed()
        features = factors.community_pairs(pairs.source, pairs.target, tensor.directed)
        if REDUNDANT in nulls:  # a test for equal rows of S
            found.append({REDUNDANT: redundant_evidence(pairs, features, weights)})
            continue
        # A rank test of S, for each number of patterns.
        ranks = [C for C in nulls if C > 0]
        directions = _leading_directions(factors, max(SPLITTING.n_directions, max(nulls) + 1))
        evidence = dependent_evidence(pairs, features, weights, ranks, directions)
        if ONE_WITHOUT_CLOSURE in nulls:
            strict = dependent_evidence(pairs, features, weights**2, [1], directions)
            evidence[ONE_WITHOUT_CLOSURE] = strict[1]
        found.append(evidence)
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


def _closure_weights(training: Tensor, pairs: Observations) -> np.ndarray:
    """Play down pairs that would close a triangle of training edges: they echo those edges."""
    from ..._kernels.triangles import most_common_neighbours

    # List each node's (layer, neighbour), without direction.
    N, L = training.n_nodes, training.n_layers
    u = np.append(training.source, training.target)
    v = np.append(training.target, training.source)
    keys = distinct((u.astype(np.int64) * L + np.tile(training.layer, 2)) * N + v)
    first = np.searchsorted(keys, np.arange(N + 1) * L * N)
    layer = keys // N % L
    neighbour = keys % N

    # Take the pairs by their busier end, so that a hub's neighbours are marked only once.
    ends = np.array([pairs.source, pairs.target])
    degree = np.diff(first)[ends]
    hub, other = np.where(degree[0] >= degree[1], ends, ends[::-1])
    order = stable_order(hub)
    marked_by = np.full((L, N), -1, np.int32)
    in_order = np.zeros(len(hub))
    most_common_neighbours(first, layer, neighbour, hub[order], other[order], marked_by, in_order)

    n_common = np.zeros(len(hub))  # in the layer where the pair has the most
    n_common[order] = in_order
    return (1 + n_common) ** -2.0
