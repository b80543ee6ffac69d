"""Learning a layer of which nothing is known: a question never asked, or the next time slice."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..._data.nodes import NodeTable
from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor
from ..._utils.arrays import logistic
from ..._utils.parallel import single_threaded_blas
from ..._utils.seeds import child_seeds
from ..calibration import Curve
from ..candidates import Candidates
from ..deletion import all_derived, involving
from ..features import Features, LayerContext, NetworkView, Recipe
from ..fitted import EMPTY, FORECAST, Calibrated, Fitted, importance_by_reason
from ..gaps import NON_EDGE
from ..learner import Examples, Learner, train
from ..negatives import Negatives, sample_negatives
from ..ranker import train_ranker
from ..features import recipes
from .one_layer import TRAINING, level_error
from .rounds import Fold, Round, examples_of

_MOST_STAND_INS = 72
_MOST_HIDDEN_LAYERS = 0.1  # as a share of all
_MOST_SLICES = 8
_N_NEGATIVES = 80_000  # over all layers that teach
_RIDGE_FROM_SLICES = 5.0
_PRIOR_LEVEL_ERROR = 0.3  # of the logarithm of a layer's size, worth one example


def fit_from_other_networks(
    candidates: Candidates,
    others: Sequence[LayerPairs],
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[Fitted, Features]:
    """Hide the whole layer in each network that has it."""
    layer = candidates.pairs.layer
    recipe = recipes.empty_layer(candidates.pairs.tensor)
    recipe = recipes.with_named_layers(recipe, others[0].tensor, layer)
    hide = partial(emptied, layers=[layer])
    rounds = [
        Round(
            number,
            hide,
            [_whole_layer(pairs, layer, recipe, number, len(others), own_seed)],
            own_seed,
        )
        for number, (pairs, own_seed) in enumerate(
            zip(others, child_seeds(seed, len(others)), strict=True)
        )
    ]
    networks = [pairs.tensor for pairs in others]
    examples = examples_of(networks, rounds, n_jobs, progress)
    return _fit(
        candidates,
        recipe,
        EMPTY,
        examples,
        seed,
        partial(train, seed=seed, n_jobs=n_jobs, progress=progress),
    )


def stand_ins(candidates: Candidates) -> list[LayerPairs]:
    """Return known layers of evenly spaced size, preferring the target's direction and sides."""
    target = candidates.pairs
    tensor = target.tensor
    if np.count_nonzero(tensor.layer_sizes()) < 2:
        return []
    known = (Candidates.of(tensor, layer).pairs for layer in range(tensor.n_layers))
    usable = sorted(filter(TRAINING.can_teach, known), key=lambda pairs: pairs.n_edges)
    usable = [pairs for pairs in usable if pairs.directed == target.directed] or usable
    ranks = (np.arange(_MOST_STAND_INS) + 0.5) / _MOST_STAND_INS * len(usable)
    return [usable[rank] for rank in np.unique(ranks.astype(int))] if usable else []


def fit_from_stand_ins(
    candidates: Candidates,
    teachers: Sequence[LayerPairs],
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[Fitted, Features]:
    """Let each known layer in turn stand in for the unknown one."""
    target = candidates.pairs
    tensor = target.tensor
    recipe = recipes.from_stand_ins(tensor)
    derived = all_derived(tensor)
    seeds = child_seeds(seed, len(teachers))
    view = NetworkView(tensor, seed)
    folds = []
    for number, pairs in enumerate(teachers):
        fold = _whole_layer(pairs, target.layer, recipe, number, len(teachers), seeds[number], view)
        if target.directed and not pairs.directed:
            fold = _either_way(fold, np.random.default_rng(seeds[number]))
        folds.append(fold)

    # Of many layers, several can be hidden at once, which shares the cost of the features.
    n_at_once = max(1, int(_MOST_HIDDEN_LAYERS * tensor.n_layers))
    n_rounds = -(-len(teachers) // n_at_once)
    rounds = []
    for number in range(n_rounds):
        hidden = [pairs.layer for pairs in teachers[number::n_rounds]]
        # A union that holds a stand-in would give it away.
        unions = [
            each.layer for k in hidden for each in involving(derived, k) if each.kind == "union"
        ]
        rounds.append(
            Round(
                0, partial(emptied, layers=hidden + unions), folds[number::n_rounds], seeds[number]
            )
        )
    examples = examples_of([tensor], rounds, n_jobs, progress)
    return _fit(candidates, recipe, EMPTY, examples, seed, train_ranker)


def slices_that_teach(candidates: Candidates, recipe: Recipe) -> list[LayerPairs]:
    """Return the latest slices of the relation, other than the first, which has no past."""
    tensor = candidates.pairs.tensor
    later = range(recipe.n_relations + recipe.relation, tensor.n_layers - 1, recipe.n_relations)
    usable = [
        pairs
        for k in later
        if (pairs := Candidates.of(tensor, k).pairs).n_edges and pairs.n_non_edges
    ]
    return usable[-_MOST_SLICES:]


def fit_from_the_past(
    candidates: Candidates,
    recipe: Recipe,
    teachers: Sequence[LayerPairs],
    nodes_at: Sequence[NodeTable],
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[Fitted, Features]:
    """Predict each slice from those before it. A round's network has no later one at all."""
    rounds = []
    for number, (pairs, own_seed) in enumerate(
        zip(teachers, child_seeds(seed, len(teachers)), strict=True)
    ):
        n_earlier = pairs.layer - recipe.relation  # layers, and so the position of the target
        wave = n_earlier // recipe.n_relations
        until_then = replace(recipe, times=recipe.times[: wave + 1])
        fold = _whole_layer(pairs, n_earlier, until_then, number, len(teachers), own_seed)
        hide = partial(_before, n_layers=n_earlier, nodes=nodes_at[wave - 1])
        rounds.append(Round(0, hide, [fold], own_seed))
    examples = examples_of([candidates.pairs.tensor], rounds, n_jobs, progress)
    return _fit(
        candidates,
        recipe,
        FORECAST,
        examples,
        seed,
        partial(train, seed=seed, ridge=_RIDGE_FROM_SLICES, n_jobs=n_jobs, progress=progress),
    )


def emptied(tensor: Tensor, layers: Sequence[int]) -> Tensor:
    return tensor.keep(~np.isin(tensor.layer, layers))


def _before(tensor: Tensor, n_layers: int, nodes: NodeTable) -> Tensor:
    """Return the first layers with the attributes of their time, and the empty target."""
    return replace(tensor.select(np.append(np.arange(n_layers), tensor.n_layers - 1)), nodes=nodes)


def _whole_layer(
    pairs: LayerPairs,
    target: int,
    recipe: Recipe,
    group: int,
    n_groups: int,
    seed: int,
    view: NetworkView | None = None,
) -> Fold:
    """Return all of a layer as examples, whose features are those of the empty `target`."""
    rng = np.random.default_rng(seed)
    most_edges = TRAINING.most_edges // n_groups
    size = max(
        _N_NEGATIVES // n_groups, TRAINING.negatives_per_edge * min(pairs.n_edges, most_edges)
    )
    negatives = sample_negatives(pairs, size, rng, to_learn=True, sees_layer=False, network=view)
    return Fold(target, recipe, np.array(pairs.edges), negatives, group).with_at_most(
        most_edges, rng
    )


def _either_way(fold: Fold, rng: np.random.Generator) -> Fold:
    def turned(ends: np.ndarray) -> np.ndarray:
        return np.where(rng.random(ends.shape[1]) < 0.5, ends, ends[::-1])

    source, target = turned(np.array(fold.negatives[:2]))
    negatives = Negatives(source, target, fold.negatives.sample_weight)
    return fold._replace(edges=turned(fold.edges), negatives=negatives)


def _fit(
    candidates: Candidates,
    recipe: Recipe,
    regime: str,
    examples: Examples,
    seed: int,
    learn: Callable[[Examples, list[bool]], tuple[Learner, np.ndarray, np.ndarray]],
) -> tuple[Fitted, Features]:
    pairs = candidates.pairs
    features = Features(LayerContext(NetworkView(pairs.tensor, seed), pairs.layer, recipe))
    is_monotone = [feature.is_monotone for feature in features.listed]
    with single_threaded_blas():
        learner, scores, importance = learn(examples, is_monotone)
        curve = Curve.fit(scores, examples, None)

    # How far off was the size of each whole layer? The next may be off by as much.
    expected = np.bincount(
        examples.group, examples.sample_weight * logistic(curve.log_odds(scores))
    )
    errors = np.log((np.bincount(examples.group, examples.is_edge) + 1) / (expected + 1))
    variance = (errors @ errors + _PRIOR_LEVEL_ERROR**2) / len(errors)
    calibrated = Calibrated(learner, curve, float(np.sqrt(variance + level_error(examples) ** 2)))
    context = replace(features.context, recipe=replace(recipe, names=features.names))
    by_reason = importance_by_reason(features.listed, importance)
    return Fitted(
        context, candidates, {NON_EDGE: calibrated}, 1.0, 1.0, by_reason, regime
    ), features
