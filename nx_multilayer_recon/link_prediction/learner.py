"""Learns to tell hidden edges from non-edges: ridge logistic regression, then boosted trees.

A learner knows its features only by their order. It does not know which network they came from.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .._utils.arrays import logistic, numbered, shares
from .._utils.parallel import run_here
from .regression import logistic_regression
from .trees import BOOSTING, Boosting, Trees, newton_terms


@dataclass(frozen=True)
class Learning:
    ridge: float = 20.0
    non_edges_per_edge: float = 8.0  # the most, in sample weight, at the non-edges' median weight
    least_spread: float = 0.1  # or a feature that hardly varies could get any slope
    n_bags: int = 3  # each leaves out a part of the examples, and so can score it out of fold
    init_score_scale: float = 0.5  # boosting starts from this share of the regression's log-odds
    boosting_weight: float = 0.6  # in the blend with the regression, which is the less noisy
    boosting: Boosting = BOOSTING

    @property
    def linear_share(self) -> float:
        """The regression's part in the final score: its own, and that on which the trees start."""
        return 1 - self.boosting_weight * (1 - self.init_score_scale)


LEARNING = Learning()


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
class LogScale:
    """Features are counts and rates that span many orders of magnitude, so they enter as logs."""

    unit: np.ndarray  # x becomes min(log(1 + x / unit), highest)
    highest: np.ndarray  # the training maximum plus 1, which guards against extrapolation

    @classmethod
    def fit(cls, columns: np.ndarray, is_edge: np.ndarray) -> "LogScale":
        unit = np.array([_small_value(column) for column in columns[:, is_edge]], np.float32)
        return cls(unit, np.log(columns.max(axis=1) / unit + 1) + 1)

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        logs = columns / self.unit[:, None]
        logs += 1
        np.log(logs, out=logs)  # several times as fast as log1p
        return np.minimum(logs, self.highest[:, None], out=logs)


def _small_value(on_edges: np.ndarray) -> float:
    """Return 0.3 times the 30th percentile of a feature's positive values."""
    positive = on_edges[on_edges > 1e-12]
    rank = int(0.3 * len(positive))
    return 0.3 * float(np.partition(positive, rank)[rank]) if len(positive) else 1.0


@dataclass(frozen=True)
class Learner:
    """A score, which is the sum of a constant and one part for each feature."""

    scale: LogScale
    typical: np.ndarray  # the mean logarithms of the non-edges, from which the parts are counted
    slopes: np.ndarray
    trees: Trees
    intercept: float = 0.0

    @classmethod
    def of_one_feature(cls) -> "Learner":
        """Return the score that is just the logarithm of a feature."""
        scale = LogScale(np.full(1, 1e-12, np.float32), np.full(1, np.inf, np.float32))
        return cls(scale, np.zeros(1), np.ones(1), Trees.none(1))

    def scores(self, columns: np.ndarray) -> np.ndarray:
        from .._kernels.trees import add_linear

        logs = np.ascontiguousarray(self.scale(columns))
        total = self.trees.scores(logs)
        total += self.intercept - self.slopes @ self.typical
        add_linear(logs, self.slopes, total)
        return total

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """Split one pair's score, less a constant, by feature."""
        logs = self.scale(values[:, None])[:, 0]
        return self.slopes * (logs - self.typical) + self.trees.contributions(logs)

    def plus(self, correction: "Learner") -> "Learner":
        """Return the sum of two scores on the same scale."""
        shift = self.slopes @ (correction.typical - self.typical)
        return replace(
            correction,
            slopes=self.slopes + correction.slopes,
            trees=Trees.joined([self.trees, correction.trees], 1.0),
            intercept=self.intercept + correction.intercept + shift,
        )


class Trained(NamedTuple):
    learner: Learner
    out_of_fold_scores: np.ndarray  # of each example, from the bag that did not see its pair
    importance: np.ndarray  # each feature's absolute standardised slope, plus its correction's


def train(
    examples: Examples,
    is_monotone: Sequence[bool],
    seed: int,
    learning: Learning = LEARNING,
    *,
    base: Trained | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Trained:
    """Fit scores that are about the log-odds of a hidden edge against a non-edge.

    Given a `base` with out-of-fold scores for these examples, fit only a correction to it. The
    ridge then shrinks the result towards the base, which is partial pooling.
    """
    rng = np.random.default_rng(seed)
    is_edge = examples.is_edge
    n_edges = is_edge.sum()
    n_non_edges = len(is_edge) - n_edges

    # Case-control weighting: scale all non-edges down alike, which only moves the intercept.
    non_edge_scale = min(1, learning.non_edges_per_edge * n_edges / n_non_edges)
    non_edge_scale /= np.median(examples.sample_weight[~is_edge])
    edge_scale = 1 / examples.sample_weight[is_edge].mean()
    sample_weight = examples.sample_weight * np.where(is_edge, edge_scale, non_edge_scale)
    log_odds_shift = np.log(edge_scale / non_edge_scale)

    # Standardise the logarithms of the features, with edges and non-edges counting half each.
    scale = base.learner.scale if base else LogScale.fit(examples.columns, is_edge)
    logs = scale(examples.columns)
    balanced = np.where(is_edge, 0.5 / n_edges, 0.5 / n_non_edges).astype(np.float32)
    mean = logs @ balanced
    design = np.vstack([np.ones(len(is_edge), np.float32), logs - mean[:, None]])
    spread = np.maximum(np.sqrt(np.square(design) @ balanced), np.float32(learning.least_spread))
    design /= spread[:, None]

    # Ridge logistic regression. Features that can only help get non-negative slopes, though not in
    # a correction or in the trees.
    ridge = np.append(0, np.full(len(logs), learning.ridge))
    is_non_negative = np.append(False, np.array(is_monotone) & (base is None))
    start = np.zeros(len(design))
    if base is None:
        offset = np.full(len(is_edge), np.log(n_edges / sample_weight[~is_edge].sum()), np.float32)
    else:
        offset = (base.out_of_fold_scores + log_odds_shift).astype(np.float32)
    coefficients = logistic_regression(
        design, is_edge, sample_weight, offset, ridge, is_non_negative, start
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
    fold = rng.integers(learning.n_bags, size=len(is_edge))[pair]
    out_of_fold_scores = np.zeros(len(is_edge))

    def fit_bag(is_left_out: np.ndarray, rng: np.random.Generator) -> Trees:
        rows = np.flatnonzero(~is_left_out & (rng.random(len(is_edge)) < chance_kept))
        weight = sample_weight[rows] / chance_kept[rows]
        own_ridge = ridge * (1 - 1 / learning.n_bags)
        own = logistic_regression(
            design.take(rows, 1),
            is_edge[rows],
            weight,
            offset[rows],
            own_ridge,
            is_non_negative,
            coefficients,
        )
        linear = own.astype(np.float32) @ design
        # Gradient boosting, starting from a part of the regression's log-odds.
        log_odds = offset[rows] + learning.init_score_scale * linear[rows]
        loss = partial(newton_terms, is_edge=is_edge[rows], sample_weight=weight.astype(np.float32))
        trees = Trees.fit(logs.take(rows, 1), loss, log_odds, is_edge[rows], learning.boosting, rng)
        by_trees = trees.scores(logs.compress(is_left_out, 1))
        out_of_fold_scores[is_left_out] = (
            learning.linear_share * linear[is_left_out] + learning.boosting_weight * by_trees
        )
        return trees

    tasks = [partial(fit_bag, fold == k, own) for k, own in enumerate(rng.spawn(learning.n_bags))]
    bags = run_here(tasks, "trees", n_jobs, progress)
    out_of_fold_scores += offset - log_odds_shift

    # Average the bags' trees, and undo the standardisation of the coefficients.
    trees = Trees.joined(bags, learning.boosting_weight / learning.n_bags)
    typical = (logs @ shares(sample_weight * ~is_edge).astype(np.float32)).astype(float)
    intercept, *_ = unscaled = learning.linear_share * coefficients / spread
    slopes = unscaled[1:]
    intercept += slopes @ (typical - mean)
    importance = np.abs(coefficients[1:])
    if base is None:
        return Trained(
            Learner(scale, typical, slopes, trees, float(intercept + offset[0] - log_odds_shift)),
            out_of_fold_scores,
            importance,
        )
    correction = Learner(scale, typical, slopes, trees, float(intercept))
    return Trained(base.learner.plus(correction), out_of_fold_scores, base.importance + importance)
