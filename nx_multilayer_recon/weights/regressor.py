"""A robust regression: ridge, with boosted trees on top, bagged by cross-validation."""

from functools import partial
from typing import Any

import numpy as np

from .._utils.parallel import run_here
from ..link_prediction.learner import Learner
from ..link_prediction.trees import Trees, boosted_trees, joined_trees, tree_scores

_N_BAGS = 5
_MOST_ROWS = 12_000  # of one bag
_N_REWEIGHTINGS = 3
_RIDGES = 3.0, 30.0, 300.0, 3000.0
_TREES_START = 0.7  # the share of the ridge's prediction that the trees improve on
_TREES_SHARE = 0.7


def fit_regressor(
    columns: np.ndarray,
    target: np.ndarray,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
    groups: np.ndarray | None = None,
    **boosting: Any,
) -> tuple[Learner, np.ndarray]:
    """Minimise the pseudo-Huber loss, which aims between mean and median and ignores wild values.

    Also return each row's out-of-fold prediction. If there are several `groups`, numbered from 0,
    they are the folds. `boosting` is for `boosted_trees`.
    """
    rng = np.random.default_rng(seed)
    typical = columns.mean(axis=1, dtype=float)
    spread = np.maximum(columns.std(axis=1, dtype=float), 0.05)
    design = (columns - typical[:, None]) / spread[:, None]
    centre = float(np.median(target))
    target = target - centre
    fold = rng.permutation(len(target)) % _N_BAGS
    if groups is not None and groups.any():
        fold = groups
    n_bags = fold.max() + 1
    ridge, scale = _ridge_by_leaving_one_out(design, target)
    out_of_fold = np.zeros(len(target))
    linear_share = 1 - _TREES_SHARE * (1 - _TREES_START)

    def fit_bag(is_left_out: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, Trees]:
        rows = rng.permutation(np.flatnonzero(~is_left_out))[:_MOST_ROWS]
        coefficients = _robust_ridge(design[:, rows], target[rows], ridge, scale)
        linear = coefficients[0] + coefficients[1:] @ design

        def loss(predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            errors = predicted - target[rows]
            weight = _huber_weight(errors, scale)
            return weight * errors, weight

        trees = boosted_trees(
            columns[:, rows], loss, _TREES_START * linear[rows], np.ones(len(rows)), rng, **boosting
        )
        by_trees = tree_scores(trees, columns[:, is_left_out])
        out_of_fold[is_left_out] = linear_share * linear[is_left_out] + _TREES_SHARE * by_trees
        return coefficients, trees

    tasks = [partial(fit_bag, fold == k, own) for k, own in enumerate(rng.spawn(n_bags))]
    coefficients, trees = zip(*run_here(tasks, "trees", n_jobs, progress), strict=True)
    mean = linear_share * np.mean(coefficients, axis=0)
    learner = Learner(
        unit=None,
        lowest=columns.min(axis=1),
        highest=columns.max(axis=1),
        typical=typical,
        slopes=mean[1:] / spread,
        intercept=float(centre + mean[0]),
        trees=joined_trees(trees, _TREES_SHARE / n_bags),
    )
    return learner, centre + out_of_fold


def _huber_weight(errors: np.ndarray, scale: float) -> np.ndarray:
    return 1 / np.sqrt(1 + (errors / scale) ** 2)


def _ridge_by_leaving_one_out(design: np.ndarray, target: np.ndarray) -> tuple[float, float]:
    """Return the best ridge, and the mean size of its errors. One decomposition serves all."""
    stride = -(-len(target) // _MOST_ROWS)
    design = design[:, ::stride]
    target = target[::stride] - target.mean()
    values, vectors = np.linalg.eigh(design @ design.T)
    rotated = vectors.T @ design
    errors = {}
    for ridge in _RIDGES:
        shrunk = rotated / (values + ridge)[:, None]
        leverage = np.einsum("fr,fr->r", rotated, shrunk)
        errors[ridge] = float(
            np.mean(np.abs(target - (rotated @ target) @ shrunk) / (1 - leverage))
        )
    best = min(errors, key=errors.__getitem__)
    return best, max(errors[best], 1e-6)


def _robust_ridge(design: np.ndarray, target: np.ndarray, ridge: float, scale: float) -> np.ndarray:
    """Iteratively reweighted least squares. The first coefficient is the intercept."""
    design = np.vstack([np.ones(len(target)), design])
    penalty = np.diag(np.append(1e-9, np.full(len(design) - 1, ridge)))
    weight = np.ones(len(target))
    for _ in range(_N_REWEIGHTINGS):
        weighted = design * weight
        coefficients = np.linalg.solve(weighted @ design.T + penalty, weighted @ target)
        weight = _huber_weight(coefficients @ design - target, scale)
    return coefficients
