"""Learns to tell hidden edges from non-edges: a logistic regression, and trees on top of it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .._utils.arrays import logistic, numbered, shares
from .._utils.parallel import run_here
from .regression import logistic_regression
from .trees import Trees


@dataclass(frozen=True)
class Learning:
    ridge: float = 20.0
    non_edges_per_edge: float = 8.0  # in weight, among the typical negative samples
    least_spread: float = 0.1  # or a feature that hardly varies could get any slope
    n_bags: int = 3  # each leaves out a part of the examples, and so can judge it fairly
    trees_start: float = 0.5  # the share of the regression's log-odds that the trees improve on
    trees_share: float = 0.6  # of the final score; on thin layers they are the noisier of the two


LEARNING = Learning()
_LINEAR_SHARE = 1 - LEARNING.trees_share * (1 - LEARNING.trees_start)


@dataclass(frozen=True)
class Examples:
    columns: np.ndarray  # features x rows
    truth: np.ndarray  # whether a row is a hidden edge
    stands_for: np.ndarray
    key: np.ndarray  # of the pair, which may be in several rows


@dataclass(frozen=True)
class Learner:
    """A score, which is the sum of one part for each feature."""

    unit: np.ndarray  # well below a feature's values on edges, all count as 0
    highest: np.ndarray  # logarithm: far past all examples, more of a feature counts no more
    typical: np.ndarray  # the non-edges' mean logarithm, where the regression gives 0
    slopes: np.ndarray
    trees: Trees

    @classmethod
    def fit(
        cls,
        examples: Examples,
        only_helps: np.ndarray,
        seed: int,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> tuple["Learner", np.ndarray, np.ndarray]:
        """Also return each example's score from a fit without it, and each feature's importance."""
        truth, rng, n_edges = examples.truth, np.random.default_rng(seed), examples.truth.sum()
        balance = min(1, LEARNING.non_edges_per_edge * n_edges / (~truth).sum())
        weight = np.where(
            truth, 1, examples.stands_for * balance / np.median(examples.stands_for[~truth])
        )
        unit = np.array([_small_value(column) for column in examples.columns[:, truth]], np.float32)
        logs = _logs(examples.columns, unit)
        highest = logs.max(axis=1) + 1
        half = np.where(truth, 0.5 / n_edges, 0.5 / (~truth).sum()).astype(np.float32)
        design = np.vstack([np.ones(len(truth), np.float32), logs - (logs @ half)[:, None]])
        spread = np.maximum(np.sqrt(np.square(design) @ half), np.float32(LEARNING.least_spread))
        design /= spread[:, None]

        ridge, is_signed = (
            np.append(0, np.full(len(unit), LEARNING.ridge)),
            np.append(False, only_helps),
        )
        chance = np.append(np.log(n_edges / weight[~truth].sum()), np.zeros(len(unit)))
        whole = logistic_regression(design, truth, weight, ridge, is_signed, chance)
        # Most non-edges are plain. The bags see mostly the others, with weights to match.
        p = logistic(whole.astype(np.float32) @ design)
        share = shares(weight * p * ~truth) + 0.5 * shares(weight * ~truth)
        kept = np.where(truth, 1, np.minimum(max(2 * n_edges, 2000) * share, 1))
        pair = numbered(examples.key)[1]
        part = rng.integers(LEARNING.n_bags, size=len(truth))[pair]
        fair_scores = np.zeros(len(truth))

        def bag(left_out: np.ndarray, rng: np.random.Generator) -> Trees:
            rows = np.flatnonzero(~left_out & (rng.random(len(truth)) < kept))
            seen = truth[rows], weight[rows] / kept[rows]
            own = logistic_regression(
                design.take(rows, 1), *seen, ridge * (1 - 1 / LEARNING.n_bags), is_signed, whole
            )
            linear = own.astype(np.float32) @ design
            start = chance[0] + LEARNING.trees_start * (linear[rows] - chance[0])
            trees = Trees.fit(logs.take(rows, 1), *seen, start, rng)
            by_trees = trees.scores(logs.compress(left_out, 1))
            fair_scores[left_out] = (
                _LINEAR_SHARE * linear[left_out] + LEARNING.trees_share * by_trees
            )
            return trees

        tasks = [partial(bag, part == k, own) for k, own in enumerate(rng.spawn(LEARNING.n_bags))]
        bags = run_here(tasks, "trees", n_jobs, progress)
        typical, slopes = (
            (logs @ shares(weight * ~truth).astype(np.float32)).astype(float),
            _LINEAR_SHARE * whole[1:] / spread[1:],
        )
        trees = Trees.joined(bags, LEARNING.trees_share / LEARNING.n_bags)
        offset = _LINEAR_SHARE * whole[0] / spread[0] + slopes @ (typical - logs @ half)
        return cls(unit, highest, typical, slopes, trees), fair_scores - offset, np.abs(whole[1:])

    @classmethod
    def of_one_feature(cls) -> "Learner":
        """Return the score that is just the logarithm of a feature."""
        no_trees = Trees(
            np.zeros((0, 1), np.uint32), np.zeros((0, 1), np.float32), np.zeros((0, 3))
        )
        return cls(
            np.full(1, 1e-12, np.float32),
            np.full(1, np.inf, np.float32),
            np.zeros(1),
            np.ones(1),
            no_trees,
        )

    def scores(self, columns: np.ndarray) -> np.ndarray:
        logs = self._bounded_logs(columns)
        total = self.trees.scores(logs)
        for slope, typical, values in zip(self.slopes, self.typical, logs, strict=True):
            total += slope * (values - typical)
        return total

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """Split one pair's score, less a constant, by feature."""
        logs = self._bounded_logs(values[:, None])[:, 0]
        return self.slopes * (logs - self.typical) + self.trees.contributions(logs)

    def _bounded_logs(self, columns: np.ndarray) -> np.ndarray:
        logs = _logs(columns, self.unit)
        return np.minimum(logs, self.highest[:, None], out=logs)


def _logs(columns: np.ndarray, unit: np.ndarray) -> np.ndarray:
    logs = columns / unit[:, None]
    logs += 1
    return np.log(logs, out=logs)  # several times as fast as log1p


def _small_value(on_edges: np.ndarray) -> float:
    positive = on_edges[on_edges > 1e-12]
    rank = int(0.3 * len(positive))
    return 0.3 * float(np.partition(positive, rank)[rank]) if len(positive) else 1.0
