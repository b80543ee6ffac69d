"""Learning all layers at once. Each round hides a part of every layer, so they share its features.

One learner is fitted to all layers, and each layer then gets a correction that is shrunk towards
it. So a thin layer borrows from the others, and a large one goes its own way.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor
from ..._utils.arrays import numbered
from ..._utils.parallel import run_here, single_threaded_blas
from ..._utils.seeds import child_seeds
from ..calibration import Curve, missing_share_bound
from ..candidates import Candidates
from ..deletion import all_derived, without_entries
from ..features import Features, LayerContext, NetworkView, Recipe
from ..fitted import Calibrated, Fitted, importance_by_reason
from ..gaps import NON_EDGE
from ..learner import Examples, Learner, train
from ..negatives import sample_negatives
from ..features import recipes
from .one_layer import TRAINING, checked_share, hidden_per_missing
from .rounds import Fold, Round, dealt, examples_of


@dataclass(frozen=True)
class Pooling:
    n_folds: int = 10
    most_rounds: int = 6
    most_folds: int = 60  # layers times rounds, since each has a fixed cost
    most_edges: int = 50_000  # hidden over all rounds
    negatives_per_edge: int = 8
    least_negatives: int = 1000  # of a layer
    least_negatives_of_all: int = 50_000
    most_pooled_rows: int = 150_000
    fewest_for_correction: int = 30  # hidden edges
    fewest_for_trees: int = 400
    edges_per_tree: int = 30
    most_trees: int = 120
    ridge: float = 40.0


POOLING = Pooling()


def fit_all_layers(
    tensor: Tensor,
    candidates: Sequence[Candidates],
    layers: Sequence[int],
    share: float | None,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> dict[int, Fitted]:
    """Return a fit for those of `layers` that have edges, if there are enough to learn from."""
    final_seed, round_seed, learning_seed = child_seeds(seed, 3)
    network = NetworkView(tensor, final_seed)
    recipe = recipes.all_layers(tensor)
    teachers = {
        layer: own.pairs
        for layer, own in enumerate(candidates)
        if own.pairs.n_edges and own.pairs.n_non_edges
    }
    with single_threaded_blas():
        rounds = _rounds(network, teachers, layers, recipe, round_seed)

    # Directed and undirected layers have different features, and so a learner each.
    parts = []
    for directed in (False, True):
        own_layers = [k for k in layers if k in teachers and teachers[k].directed == directed]
        own_rounds = [
            each._replace(
                folds=[fold for fold in each.folds if teachers[fold.layer].directed == directed]
            )
            for each in rounds
        ]
        folds = [fold for each in own_rounds for fold in each.folds]
        if own_layers and sum(fold.edges.shape[1] for fold in folds) >= TRAINING.fewest:
            features = Features(LayerContext(network, own_layers[0], recipe))
            examples = examples_of(
                [tensor], [each for each in own_rounds if each.folds], n_jobs, progress
            )
            with single_threaded_blas():
                trained, scores = _partially_pooled(
                    examples, features, own_layers, learning_seed, n_jobs, progress
                )
            parts.append(
                (features, replace(examples, columns=examples.columns[:0]), trained, scores)
            )

    hidden_share = 1 / POOLING.n_folds
    bound = min(
        (missing_share_bound(scores, examples, hidden_share) for _, examples, _, scores in parts),
        default=1.0,
    )
    share = checked_share(share, bound)
    fits = {}
    for features, examples, trained, scores in parts:
        curve = Curve.fit(scores, examples, hidden_per_missing(hidden_share, share))
        n_hidden = np.bincount(examples.group, examples.is_edge, tensor.n_layers)
        named = replace(recipe, names=features.names)
        for layer, (learner, _, importance) in trained.items():
            calibrated = Calibrated(learner, curve, float(n_hidden[layer] + 4) ** -0.5)
            fits[layer] = Fitted(
                LayerContext(network, layer, named), candidates[layer], {NON_EDGE: calibrated},
                share, bound, importance_by_reason(features.listed, importance),
            )  # fmt: skip
    return fits


def _rounds(
    network: NetworkView,
    teachers: dict[int, LayerPairs],
    wanted: Sequence[int],
    recipe: Recipe,
    seed: int,
) -> list[Round]:
    tensor = network.weighted
    rng = np.random.default_rng(seed)
    derived = all_derived(tensor)

    # Deal every layer's edges into folds. A derived layer loses only what its parts do.
    fold_of_entry = np.full(len(tensor.counts), -1)
    for layer in teachers.keys() - {each.layer for each in derived}:
        entries = tensor.entries_of(layer)
        ends = teachers[layer].oriented(tensor.source[entries], tensor.target[entries])
        keys, edge = numbered(tensor.pair_keys(*ends))
        fold_of_entry[entries] = (
            (rng.permutation(len(keys)) + rng.integers(POOLING.n_folds)) % POOLING.n_folds
        )[edge]

    # Other layers help to teach only if those that are wanted are few.
    n_edges = sum(teachers[layer].n_edges for layer in wanted if layer in teachers)
    chosen = [layer for layer in wanted if layer in teachers]
    for layer in rng.permutation(sorted(teachers.keys() - set(wanted))).tolist():
        if n_edges < POOLING.most_edges:
            chosen.append(layer)
            n_edges += teachers[layer].n_edges
    n_rounds = min(
        POOLING.most_edges * POOLING.n_folds // max(n_edges, 1),
        round(POOLING.most_folds / max(len(chosen), 1)),
        POOLING.most_rounds,
    )
    n_rounds = max(n_rounds, 2 if n_edges < POOLING.most_edges else 1)
    kept_share = min(1, POOLING.most_edges * POOLING.n_folds / max(n_edges, 1))
    per_edge = max(
        POOLING.negatives_per_edge * kept_share * n_rounds / POOLING.n_folds,
        POOLING.least_negatives_of_all / max(n_edges, 1),
    )
    negatives = {}
    for layer in chosen:
        size = max(round(per_edge * teachers[layer].n_edges), POOLING.least_negatives)
        sample = sample_negatives(teachers[layer], size, rng, to_learn=True, network=network)
        negatives[layer] = dealt(sample, n_rounds, size // n_rounds, rng)

    rounds = []
    for number, own_seed in enumerate(child_seeds(seed, n_rounds)):
        hide = partial(without_entries, is_deleted=fold_of_entry == number, derived=derived)
        seen = hide(tensor)
        folds = []
        for layer in chosen:
            edges = np.array(teachers[layer].edges)
            hidden = edges[:, ~LayerPairs(seen, layer).is_edge(*edges)]
            fold = Fold(layer, recipe, hidden, negatives[layer][number], group=layer)
            folds.append(fold.with_at_most(max(round(kept_share * hidden.shape[1]), 100), rng))
        rounds.append(Round(0, hide, folds, own_seed))
    return rounds


def _partially_pooled(
    examples: Examples,
    features: Features,
    layers: Sequence[int],
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[dict[int, tuple[Learner, np.ndarray, np.ndarray]], np.ndarray]:
    """Return each layer's learner, and the out-of-fold scores of all examples."""
    is_monotone = [feature.is_monotone for feature in features.listed]
    rng = np.random.default_rng(seed)
    is_pooled = rng.random(len(examples.key)) < POOLING.most_pooled_rows / len(examples.key)
    sample = examples if is_pooled.all() else examples.rows(np.flatnonzero(is_pooled))
    pooled = train(sample, is_monotone, seed, n_jobs=n_jobs, progress=progress)
    scores = np.zeros(len(is_pooled))
    learner, scores[is_pooled], importance = pooled
    scores[~is_pooled] = learner.scores(examples.columns[:, ~is_pooled])

    def corrected(layer: int) -> tuple[Learner, np.ndarray, np.ndarray]:
        rows = np.flatnonzero(examples.group == layer)
        n_edges = examples.is_edge[rows].sum()
        if min(n_edges, len(rows) - n_edges) < POOLING.fewest_for_correction:
            return pooled
        n_trees = min(n_edges // POOLING.edges_per_tree, POOLING.most_trees)
        trained = train(
            examples.rows(rows),
            is_monotone,
            seed + layer,
            ridge=POOLING.ridge,
            n_trees=n_trees if n_edges >= POOLING.fewest_for_trees else 0,
            learning_rate=0.2,
            base=(learner, scores[rows], importance),
        )
        _, scores[rows], _ = trained
        return trained

    found = run_here([partial(corrected, layer) for layer in layers], "layers", n_jobs, progress)
    return dict(zip(layers, found, strict=True)), scores
