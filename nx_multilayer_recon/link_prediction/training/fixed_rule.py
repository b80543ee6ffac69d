"""Probabilities where there is nothing to learn from."""

from dataclasses import replace

import numpy as np

from ..calibration import Curve
from ..candidates import Candidates
from ..features import Features, LayerContext, NetworkView
from ..fitted import Calibrated, Fitted
from ..gaps import NON_EDGE, UNKNOWN_PAIR
from ..learner import Learner
from ..negatives import sample_negatives
from .one_layer import TRAINING, USUAL_MISSING_SHARE
from ..features.recipes import FIXED_RULE

_LEVEL_ERROR = 1.0  # the total is a guess


def fit_fixed_rule(
    candidates: Candidates, share: float | None, seed: int
) -> tuple[Fitted, Features]:
    """Scale a random walk to the size of the layer or, if that is empty, of the mean layer."""
    pairs = candidates.pairs
    tensor = pairs.tensor
    rng = np.random.default_rng(seed)
    share = share or USUAL_MISSING_SHARE
    features = Features(LayerContext(NetworkView(tensor, seed), pairs.layer, FIXED_RULE))
    learner = Learner.of_one_feature()

    mean_size = len(tensor.counts) / max(tensor.n_layers - 1, 1)
    if tensor.directed and not pairs.directed:  # entries are ordered pairs, and its edges are not
        mean_size /= 2
    n_missing = pairs.n_edges * share / (1 - share) or mean_size
    u, v, sample_weight = sample_negatives(pairs, TRAINING.least_negatives, rng)
    curves = {
        NON_EDGE: Curve.with_total(learner.scores(features.table(u, v)), sample_weight, n_missing)
    }

    if candidates.unknown:  # such pairs are linked as often as those that were observed
        u, v = pairs.oriented(*candidates.unknown.sample(TRAINING.least_negatives, rng))
        u, v = np.array([u, v])[:, ~candidates.impossible.hides(u, v)]
        density = (
            pairs.n_edges / max(pairs.n_edges + pairs.n_non_edges, 1) or mean_size / pairs.n_pairs
        )
        curves[UNKNOWN_PAIR] = Curve.with_total(
            learner.scores(features.table(u, v)), np.ones(len(u)), density * len(u)
        )
    by_kind = {kind: Calibrated(learner, curve, _LEVEL_ERROR) for kind, curve in curves.items()}
    context = replace(features.context, recipe=replace(FIXED_RULE, names=features.names))
    return Fitted(context, candidates, by_kind, share, 1.0, {}), features
