"""Gaps that are a whole layer: a question never asked, or the next time slice."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..._data.nodes import NodeTable
from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor
from ..._utils.seeds import child_seeds
from ...exceptions import InputError
from ..candidates import Candidates
from ..deletion import all_derived, involving
from ..features import NetworkView, Recipe, recipes
from ..learner import Examples, train
from ..negatives import Negatives, sample_negatives
from ..networks import emptied
from ..ranker import train_ranker
from ..slices import MOST_SLICES
from .gap import (
    FEWEST_EDGES,
    MOST_EDGES,
    NEGATIVES_PER_EDGE,
    NO_EDGES,
    Fold,
    Gap,
    Round,
    can_teach,
    thinned,
)
from .kinds import EMPTY_LAYER, NEXT_SLICE

_MOST_STAND_INS = 72
_MOST_HIDDEN_LAYERS = 0.1  # as a share of all
_N_NEGATIVES = 80_000  # over all layers that teach
_RIDGE_FOR_SLICES = 5.0


def gap_in_other_networks(target: LayerPairs, others: Sequence[LayerPairs], seed: int) -> Gap:
    """Hide the whole layer in each network that has it."""
    layer = target.layer
    recipe = recipes.with_named_layers(recipes.empty_layer(target.tensor), others[0].tensor, layer)
    rounds = []
    for number, own_seed in enumerate(child_seeds(seed, len(others))):
        fold = _whole_layer(others[number], layer, recipe, number, len(others), own_seed)
        rounds.append(Round(number, partial(emptied, layers=[layer]), [fold], own_seed))
    return Gap(EMPTY_LAYER, [layer], recipe, [pairs.tensor for pairs in others], rounds)


def stand_ins_for(target: LayerPairs) -> list[LayerPairs]:
    """Return known layers of evenly spaced size, preferring the target's direction."""
    tensor = target.tensor
    if np.count_nonzero(tensor.layer_sizes()) < 2:
        return []
    unions = {each.layer for each in all_derived(tensor) if each.kind == "union"}  # parts tell all
    known = (Candidates.of(tensor, k).pairs for k in range(tensor.n_layers) if k not in unions)
    usable = sorted(filter(can_teach, known), key=lambda pairs: pairs.n_edges)
    usable = [pairs for pairs in usable if pairs.directed == target.directed] or usable
    ranks = (np.arange(_MOST_STAND_INS) + 0.5) / _MOST_STAND_INS * len(usable)
    return [usable[rank] for rank in np.unique(ranks.astype(int))] if usable else []


def gap_in_stand_ins(target: LayerPairs, stand_ins: Sequence[LayerPairs], seed: int) -> Gap:
    """Let each known layer in turn stand in for the unknown one."""
    tensor = target.tensor
    recipe = recipes.from_stand_ins(tensor)
    derived = all_derived(tensor)
    seeds = child_seeds(seed, len(stand_ins))
    view = NetworkView(tensor, seed)
    folds = []
    for number, pairs in enumerate(stand_ins):
        fold = _whole_layer(pairs, target.layer, recipe, number, len(seeds), seeds[number], view)
        if target.directed and not pairs.directed:
            fold = _either_way(fold, np.random.default_rng(seeds[number]))
        folds.append(fold)

    # Of many layers, several can be hidden at once, which shares the cost of the features.
    n_at_once = max(1, int(_MOST_HIDDEN_LAYERS * tensor.n_layers))
    n_rounds = -(-len(stand_ins) // n_at_once)
    rounds = []
    for number in range(n_rounds):
        hidden = [pairs.layer for pairs in stand_ins[number::n_rounds]]
        # A union that holds a stand-in would give it away.
        unions = [
            each.layer for k in hidden for each in involving(derived, k) if each.kind == "union"
        ]
        hide = partial(emptied, layers=hidden + unions)
        rounds.append(Round(0, hide, folds[number::n_rounds], seeds[number]))
    return Gap(EMPTY_LAYER, [target.layer], recipe, [tensor], rounds, learn=_ranker)


def _ranker(examples: Examples, is_monotone: Sequence[bool], *_: Any, **__: Any) -> Any:
    """It draws nothing at random, and needs no threads."""
    return train_ranker(examples, is_monotone)


def gap_in_time(
    target: LayerPairs, recipe: Recipe, nodes_at: Sequence[NodeTable], seed: int
) -> Gap:
    """Predict each of the latest slices from those before it. A round sees no later one at all."""
    tensor = target.tensor
    step = recipe.n_relations
    later = range(step + recipe.relation, tensor.n_layers - 1, step)
    slices = [Candidates.of(tensor, layer).pairs for layer in later]
    slices = [pairs for pairs in slices if pairs.n_edges and pairs.n_non_edges][-MOST_SLICES:]
    if sum(pairs.n_edges for pairs in slices) < FEWEST_EDGES:
        raise InputError(
            "a forecast learns from how slices followed earlier ones, so it needs at least two, "
            f"with {FEWEST_EDGES} edges after the first"
        )

    def from_waves(first: int, wave: int) -> tuple[Recipe, partial[Tensor]]:
        """Return the recipe and the view in which the waves from `first` lead up to `wave`."""
        layers = np.append(np.arange(first * step, wave * step), target.layer)
        own = replace(recipe, times=recipe.times[first : wave + 1])
        return own, partial(_with_only, layers=layers, nodes=nodes_at[wave - 1])

    *seeds, last_seed = child_seeds(seed, len(slices) + 1)
    rounds = []
    for number, pairs in enumerate(slices):
        wave = pairs.layer // step
        own, hide = from_waves(0, wave)
        fold = _whole_layer(pairs, wave * step, own, number, len(slices), seeds[number])
        rounds.append(Round(0, hide, [fold], seeds[number]))
    learn = partial(train, ridge=_RIDGE_FOR_SLICES)
    gap = Gap(NEXT_SLICE, [target.layer], recipe, [tensor], rounds, learn=learn)
    if len(slices) == MOST_SLICES:
        return gap

    # The forecast looks further back than any round could, which in a short history thins out each
    # edge's share of the waves. So its total comes from a view that is as deep as the last round's.
    *times, _ = recipe.times
    depth = times[slices[-1].layer // step - 1] - times[0]
    first = int(np.searchsorted(times, times[-1] - depth - 1e-6))
    own, hide = from_waves(first, len(times))
    rng = np.random.default_rng(last_seed)
    sample = sample_negatives(target, _N_NEGATIVES // 4, rng, to_learn=True, sees_layer=False)
    fold = Fold((len(times) - first) * step, own, NO_EDGES, sample)
    return gap._replace(sample=sample, as_learned=Round(0, hide, [fold], last_seed))


def _with_only(tensor: Tensor, layers: np.ndarray, nodes: NodeTable) -> Tensor:
    return replace(tensor.select(layers), nodes=nodes)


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
    most_edges = MOST_EDGES // n_groups
    size = max(_N_NEGATIVES // n_groups, NEGATIVES_PER_EDGE * min(pairs.n_edges, most_edges))
    negatives = sample_negatives(pairs, size, rng, to_learn=True, sees_layer=False, network=view)
    return thinned(Fold(target, recipe, np.array(pairs.edges), negatives, group), most_edges, rng)


def _either_way(fold: Fold, rng: np.random.Generator) -> Fold:
    def turned(ends: np.ndarray) -> np.ndarray:
        return np.where(rng.random(ends.shape[1]) < 0.5, ends, ends[::-1])

    source, target = turned(np.array(fold.negatives[:2]))
    negatives = Negatives(source, target, fold.negatives.sample_weight)
    return fold._replace(edges=turned(fold.edges), negatives=negatives)
