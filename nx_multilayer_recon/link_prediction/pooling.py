"""Partial pooling: one learner for all layers, and for each a correction that is shrunk towards it.

So a thin layer borrows from the others, and a large one goes its own way.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from .._utils.parallel import run_here
from .learner import Examples, Learner, train

_MOST_POOLED_ROWS = 150_000
_FEWEST_FOR_CORRECTION = 30  # hidden edges
_FEWEST_FOR_TREES = 400
_EDGES_PER_TREE = 30
_MOST_TREES = 120
_RIDGE = 40.0


def partially_pooled(
    examples: Examples,
    is_monotone: Sequence[bool],
    layers: Sequence[int],
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[dict[int, tuple[Learner, np.ndarray]], np.ndarray]:
    """Return each layer's learner and its features' importance, and all out-of-fold scores."""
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
        n_trees = min(n_edges // _EDGES_PER_TREE, _MOST_TREES)
        learner, scores[rows], own_importance = train(
            examples.rows(rows),
            is_monotone,
            seed + layer,
            ridge=_RIDGE,
            n_trees=n_trees if n_edges >= _FEWEST_FOR_TREES else 0,
            learning_rate=0.2,
            base=(shared, scores[rows], importance),
        )
        return learner, own_importance

    found = run_here([partial(corrected, layer) for layer in layers], "layers", n_jobs, progress)
    return dict(zip(layers, found, strict=True)), scores
