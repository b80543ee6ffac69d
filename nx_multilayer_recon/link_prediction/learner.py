"""Learns to tell hidden edges from non-edges: ridge logistic regression, then boosted trees.

A learner knows its features only by their order. It does not know which network they came from.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._utils.arrays import logistic, numbered, shares
from .._utils.parallel import run_here
from .regression import logistic_regression
from .trees import (
    Trees,
    boosted_trees,
    joined_trees,
    newton_terms,
    no_trees,
    tree_contributions,
    tree_scores,
)

_NON_EDGES_PER_EDGE = 8.0  # the most, in sample weight, at the non-edges' median weight
_LEAST_SPREAD = 0.1  # or a feature that hardly varies could get any slope
_N_BAGS = 3  # each leaves out a part of the examples, and so can score it out of fold
_TREES_START = 0.5  # boosting starts from this share of the regression's log-odds
_TREES_SHARE = 0.6  # in the blend with the regression, which is the less noisy
_LINEAR_SHARE = 1 - _TREES_SHARE * (1 - _TREES_START)  # its own, and that on which the trees start

# For partial pooling.
_MOST_POOLED_ROWS = 150_000
_FEWEST_FOR_CORRECTION = 30  # hidden edges
_FEWEST_FOR_TREES = 400
_EDGES_PER_TREE = 30
_MOST_CORRECTION_TREES = 120
_CORRECTION_RIDGE = 40.0


@dataclass(frozen=True)
class Examples:
    columns: np.ndarray  # features x rows
    is_edge: np.ndarray  # whether a row is a hidden edge
    sample_weight: np.ndarray  # the number of pairs that it stands for
    key: np.ndarray  # of the pair, which may be in several rows
    group: np.ndarray  # the layer, network or time slice that it came from

    def rows(self, chosen: np.ndarray) -> "Examples":
        return Examples(*(values.take(chosen, axis=-1) for values in vars(self).values()))


@dataclass(frozen=True)
class Learner:
    """A linear model plus trees. Its score is the sum of a constant and one part for each feature.

    Links and weights are both predicted by one. It first brings the features onto its own scale.
    """

    unit: np.ndarray | None  # if given, a feature x enters as log(1 + x / unit)
    lowest: np.ndarray | None  # these bounds on the scaled features guard against extrapolation
    highest: np.ndarray
    typical: np.ndarray  # the scaled features of a usual pair, from which the parts are counted
    slopes: np.ndarray
    trees: Trees
    intercept: float = 0.0

    @classmethod
    def of_one_feature(cls) -> "Learner":
        """Return the score that is just the logarithm of a feature."""
        unit = np.full(1, 1e-12, np.float32)
        highest = np.full(1, np.inf, np.float32)
        return cls(unit, None, highest, np.zeros(1), np.ones(1), no_trees(1))

    @classmethod
    def blank(cls, examples: Examples) -> "Learner":
        """Return a score of 0, on a scale that suits these examples.

        Their features are counts and rates that span many orders of magnitude, so it takes logs.
        """
        on_edges = examples.columns[:, examples.is_edge]
        unit = np.array([_small_value(column) for column in on_edges], np.float32)
        highest = np.log(examples.columns.max(axis=1) / unit + 1) + 1
        return cls(unit, None, highest, np.zeros(len(unit)), np.zeros(len(unit)), no_trees(1))

    def scaled(self, columns: np.ndarray) -> np.ndarray:
        if self.unit is None:
            scaled = columns.astype(np.float32, order="C")
        else:
            scaled = columns / self.unit[:, None]
            scaled += 1
            np.log(scaled, out=scaled)  # several times as fast as log1p
        if self.lowest is not None:
            np.maximum(scaled, self.lowest[:, None], out=scaled)
        return np.minimum(scaled, self.highest[:, None], out=scaled)

    def scores(self, columns: np.ndarray) -> np.ndarray:
        from .._kernels.trees import add_linear

        scaled = np.ascontiguousarray(self.scaled(columns))
        total = tree_scores(self.trees, scaled)
        total += self.intercept - self.slopes @ self.typical
        add_linear(scaled, self.slopes, total)
        return total

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """Split one pair's score, less a constant, by feature."""
        scaled = self.scaled(values[:, None])[:, 0]
        return self.slopes * (scaled - self.typical) + tree_contributions(self.trees, scaled)

    def plus(self, correction: "Learner") -> "Learner":
        """Return the sum of two scores on the same scale."""
        shift = self.slopes @ (correction.typical - self.typical)
        return replace(
            correction,
            slopes=self.slopes + correction.slopes,
            trees=joined_trees([self.trees, correction.trees], 1.0),
            intercept=self.intercept + correction.intercept + shift,
        )


def _small_value(on_edges: np.ndarray) -> float:
    """Return 0.3 times the 30th percentile of a feature's positive values."""
    positive = on_edges[on_edges > 1e-12]
    rank = int(0.3 * len(positive))
    return 0.3 * float(np.partition(positive, rank)[rank]) if len(positive) else 1.0


def train(
    examples: Examples,
    is_monotone: Sequence[bool],
    seed: int,
    *,
    ridge: float = 20.0,
    n_trees: int = 40,
    learning_rate: float = 0.15,
    base: tuple[Learner, np.ndarray, np.ndarray] | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> tuple[Learner, np.ndarray, np.ndarray]:
    """Fit scores that are about the log-odds of a hidden edge against a non-edge.

    Return the learner, each example's score from the bag that did not see its pair, and each
    feature's importance, which is its absolute standardised slope.

    Given those three as a `base`, with scores for these examples, fit only a correction to it. The
    ridge then shrinks the result towards the base, which is partial pooling.
    """
    rng = np.random.default_rng(seed)
    first, first_scores, first_importance = base or (Learner.blank(examples), None, 0.0)
    is_edge = examples.is_edge
    n_edges = is_edge.sum()
    n_non_edges = len(is_edge) - n_edges

    # Case-control weighting: scale all non-edges down alike, which only moves the intercept.
    non_edge_scale = min(1, _NON_EDGES_PER_EDGE * n_edges / n_non_edges)
    non_edge_scale /= np.median(examples.sample_weight[~is_edge])
    edge_scale = 1 / examples.sample_weight[is_edge].mean()
    sample_weight = examples.sample_weight * np.where(is_edge, edge_scale, non_edge_scale)
    log_odds_shift = np.log(edge_scale / non_edge_scale)

    # Standardise the logarithms of the features, with edges and non-edges counting half each.
    logs = first.scaled(examples.columns)
    balanced = np.where(is_edge, 0.5 / n_edges, 0.5 / n_non_edges).astype(np.float32)
    mean = logs @ balanced
    design = np.vstack([np.ones(len(is_edge), np.float32), logs - mean[:, None]])
    spread = np.maximum(np.sqrt(np.square(design) @ balanced), np.float32(_LEAST_SPREAD))
    design /= spread[:, None]

    # Ridge logistic regression. Features that can only help get non-negative slopes, though not in
    # a correction or in the trees.
    penalty = np.append(0, np.full(len(logs), ridge))
    is_non_negative = np.append(False, np.array(is_monotone) & (base is None))
    start = np.zeros(len(design))
    if first_scores is None:
        offset = np.full(len(is_edge), np.log(n_edges / sample_weight[~is_edge].sum()), np.float32)
    else:
        offset = (first_scores + log_odds_shift).astype(np.float32)
    coefficients = logistic_regression(
        design, is_edge, sample_weight, offset, penalty, is_non_negative, start
    )

    # Importance sampling: most non-edges are easy, so the bags see mainly those that the regression
    # takes for edges, with weights to match.
    probability = logistic(offset + coefficients.astype(np.float32) @ design)
    difficulty = shares(sample_weight * probability * ~is_edge) + 0.5 * shares(
        sample_weight * ~is_edge
    )
    chance_kept = np.where(is_edge, 1, np.minimum(max(2 * n_edges, 2000) * difficulty, 1))

    # Bagging by cross-validation: each bag leaves out one fold of the pairs, and scores it.
    _, pair = numbered(examples.key)
    fold = rng.integers(_N_BAGS, size=len(is_edge))[pair]
    out_of_fold_scores = np.zeros(len(is_edge))

    def fit_bag(is_left_out: np.ndarray, rng: np.random.Generator) -> Trees:
        rows = np.flatnonzero(~is_left_out & (rng.random(len(is_edge)) < chance_kept))
        weight = sample_weight[rows] / chance_kept[rows]
        own_penalty = penalty * (1 - 1 / _N_BAGS)
        own = logistic_regression(
            design.take(rows, 1),
            is_edge[rows],
            weight,
            offset[rows],
            own_penalty,
            is_non_negative,
            coefficients,
        )
        linear = own.astype(np.float32) @ design
        # Gradient boosting, starting from a part of the regression's log-odds.
        log_odds = offset[rows] + _TREES_START * linear[rows]
        loss = partial(newton_terms, is_edge=is_edge[rows], sample_weight=weight.astype(np.float32))
        trees = boosted_trees(
            logs.take(rows, 1),
            loss,
            log_odds,
            is_edge[rows],
            rng,
            n_trees=n_trees,
            learning_rate=learning_rate,
        )
        by_trees = tree_scores(trees, logs.compress(is_left_out, 1))
        out_of_fold_scores[is_left_out] = (
            _LINEAR_SHARE * linear[is_left_out] + _TREES_SHARE * by_trees
        )
        return trees

    tasks = [partial(fit_bag, fold == k, own) for k, own in enumerate(rng.spawn(_N_BAGS))]
    bags = run_here(tasks, "trees", n_jobs, progress)
    out_of_fold_scores += offset - log_odds_shift

    # Average the bags' trees, and undo the standardisation of the coefficients.
    trees = joined_trees(bags, _TREES_SHARE / _N_BAGS)
    typical = (logs @ shares(sample_weight * ~is_edge).astype(np.float32)).astype(float)
    intercept, *_ = unscaled = _LINEAR_SHARE * coefficients / spread
    slopes = unscaled[1:]
    intercept += slopes @ (typical - mean)
    learner = replace(first, typical=typical, slopes=slopes, trees=trees)
    if base is None:
        learner = replace(learner, intercept=float(intercept + offset[0] - log_odds_shift))
    else:
        learner = first.plus(replace(learner, intercept=float(intercept)))
    return learner, out_of_fold_scores, first_importance + np.abs(coefficients[1:])


def partially_pooled(
    examples: Examples,
    is_monotone: Sequence[bool],
    layers: Sequence[int],
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[dict[int, tuple[Learner, np.ndarray]], np.ndarray]:
    """Train one learner for all layers, and for each a correction that is shrunk towards it.

    So a thin layer borrows from the others, and a large one goes its own way. Return each layer's
    learner and its features' importance, and all out-of-fold scores.
    """
    rng = np.random.default_rng(seed)
    is_pooled = rng.random(len(examples.key)) < _MOST_POOLED_ROWS / len(examples.key)
    sample = examples if is_pooled.all() else examples.rows(np.flatnonzero(is_pooled))
    scores = np.zeros(len(is_pooled))
    shared, scores[is_pooled], importance = train(
        sample, is_monotone, seed, n_jobs=n_jobs, progress=progress
    )
    scores[~is_pooled] = shared.scores(examples.columns[:, ~is_pooled])

    def corrected(layer: int) -> tuple[Learner, np.ndarray]:
        rows = np.flatnonzero(examples.group == layer)
        n_edges = examples.is_edge[rows].sum()
        if min(n_edges, len(rows) - n_edges) < _FEWEST_FOR_CORRECTION:
            return shared, importance
        n_trees = min(n_edges // _EDGES_PER_TREE, _MOST_CORRECTION_TREES)
        learner, scores[rows], own_importance = train(
            examples.rows(rows),
            is_monotone,
            seed + layer,
            ridge=_CORRECTION_RIDGE,
            n_trees=n_trees if n_edges >= _FEWEST_FOR_TREES else 0,
            learning_rate=0.2,
            base=(shared, scores[rows], importance),
        )
        return learner, own_importance

    found = run_here([partial(corrected, layer) for layer in layers], "layers", n_jobs, progress)
    return dict(zip(layers, found, strict=True)), scores
