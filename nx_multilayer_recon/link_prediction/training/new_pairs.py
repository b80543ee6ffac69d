"""Learning the links between nodes that no layer links yet, such as a later screen finds."""

from functools import partial

import numpy as np

from ..._utils.parallel import single_threaded_blas
from ..._utils.seeds import child_seeds
from ..calibration import Curve
from ..candidates import Candidates
from ..deletion import peripheral_edges, without_pairs
from ..features import Features
from ..fitted import Calibrated, Fitted
from ..learner import train
from ..negatives import Negatives, sample_negatives
from .one_layer import TRAINING, hidden_per_missing, level_error
from .rounds import Fold, Round, dealt, examples_of

_N_ROUNDS = 8
_HIDDEN_SHARE = 0.2
_PERIPHERY = 0.25  # links found later lie between less studied nodes than those known already
_FEWEST_AMONG = 200  # edges, to learn from only the nodes in question


def fit_new_pairs(
    fitted: Fitted,
    features: Features,
    among: np.ndarray | None,
    n_jobs: int | None,
    progress: bool | None,
) -> Calibrated | None:
    """Delete edges from all layers at once, and learn to tell them from pairs linked nowhere."""
    pairs = fitted.candidates.pairs
    tensor = pairs.tensor
    network = fitted.context.network
    seed, *round_seeds = child_seeds(network.seed, 1 + _N_ROUNDS)
    rng = np.random.default_rng(seed)
    edges = np.array(pairs.edges)
    wanted = Candidates.of(tensor, pairs.layer).limited(among, network)
    if among is not None and wanted.are_among(*edges).sum() < _FEWEST_AMONG:
        wanted = wanted.limited(None, network)
    edges = edges[:, wanted.are_among(*edges)]

    # The edges that only this layer has show how many new links to expect. A layer that is made
    # of others has none, and then all of its edges stand in.
    n_layers_linking = np.diff(network.has_edge.indptr)[network.rows(*edges)]
    if np.count_nonzero(n_layers_linking == 1) >= max(TRAINING.fewest, 0.1 * edges.shape[1]):
        edges = edges[:, n_layers_linking == 1]

    size = TRAINING.n_negatives(edges.shape[1])
    sample = sample_negatives(pairs, size, rng, to_learn=True, network=network)
    is_wanted = wanted.are_among(*sample[:2]) & wanted.are_new(*sample[:2])
    if min(edges.shape[1], is_wanted.sum()) < TRAINING.fewest:
        return None
    parts = dealt(
        Negatives(*(values[is_wanted] for values in sample)), _N_ROUNDS, size // _N_ROUNDS, rng
    )
    n_hidden = round(_HIDDEN_SHARE * edges.shape[1])
    rounds = []
    for negatives, own_seed in zip(parts, round_seeds, strict=True):
        hidden = edges[:, peripheral_edges(tensor, edges, n_hidden, _PERIPHERY, rng)]
        fold = Fold(pairs.layer, fitted.context.recipe, hidden, negatives)
        fold = fold.with_at_most(TRAINING.most_edges // _N_ROUNDS, rng)
        rounds.append(Round(0, partial(without_pairs, pairs=hidden), [fold], own_seed))

    examples = examples_of([tensor], rounds, n_jobs, progress)
    is_monotone = [feature.is_monotone for feature in features.listed]
    with single_threaded_blas():
        learner, scores, _ = train(examples, is_monotone, seed, n_jobs=n_jobs, progress=progress)
        curve = Curve.fit(scores, examples, hidden_per_missing(_HIDDEN_SHARE, fitted.missing_share))
    return Calibrated(learner, curve, level_error(examples))
