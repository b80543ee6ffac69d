"""Gaps in all layers at once. A round hides a part of every layer, so they share its features."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor
from ..._utils.arrays import numbered
from ..._utils.parallel import single_threaded_blas
from ..._utils.seeds import child_seeds
from ..candidates import Candidates
from ..deletion import all_derived, without_entries
from ..features import NetworkView, Recipe, recipes
from ..negatives import sample_negatives
from .gap import FEWEST_EDGES, Fold, Gap, Round, dealt, folds_of, thinned
from .kinds import Kind
from .one_layer import favouring_the_periphery
from .tested import with_results

_N_FOLDS = 10
_MOST_ROUNDS = 6
_MOST_FOLDS = 60  # layers times rounds, since each has a fixed cost
_MOST_EDGES = 50_000  # hidden over all rounds
_NEGATIVES_PER_EDGE = 8
_LEAST_NEGATIVES = 1000  # of a layer
_LEAST_NEGATIVES_OF_ALL = 50_000


def gaps_of_layers(
    network: NetworkView,
    candidates: Mapping[int, Candidates],
    wanted: Sequence[int],
    kind: Kind,
    seed: int,
) -> list[Gap]:
    """Return a gap for the directed layers and one for the others, as their features differ.

    A layer is in neither if it has no edges, or if there are too few in all to learn from.
    """
    tensor = network.weighted
    recipe = recipes.all_layers(tensor)
    teachers = {
        layer: own.pairs
        for layer, own in candidates.items()
        if own.pairs.n_edges and own.pairs.n_non_edges
    }
    is_screen = any(own.is_screened for own in candidates.values())
    with single_threaded_blas():
        rounds = _rounds(network, teachers, wanted, recipe, 2 if is_screen else 1, seed)
    if kind.is_of_new_pairs:
        rounds = [favouring_the_periphery(each, tensor) for each in rounds]

    gaps = []
    for directed in (False, True):
        layers = [k for k in wanted if k in teachers and teachers[k].directed == directed]
        own = [_of_direction(each, tensor, directed) for each in rounds]
        if not layers or sum(fold.edges.shape[1] for fold in folds_of(own)) < FEWEST_EDGES:
            continue
        gap = Gap(kind, layers, recipe, [tensor], own, deleted_share=1 / _N_FOLDS, is_pooled=True)
        if any(candidates[layer].is_screened for layer in layers):
            n_blind = max(len(own) // 3, 1)
            gap = gap._replace(rounds=own[:-n_blind], blind_rounds=own[-n_blind:])
            gap = with_results(gap, candidates)
        gaps.append(gap)
    return gaps


def _of_direction(round: Round, tensor: Tensor, directed: bool) -> Round:
    folds = [fold for fold in round.folds if tensor.layer_is_directed[fold.layer] == directed]
    return round._replace(folds=folds)


def _rounds(
    network: NetworkView,
    teachers: Mapping[int, LayerPairs],
    wanted: Sequence[int],
    recipe: Recipe,
    fewest_rounds: int,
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
        fold_of_edge = (rng.permutation(len(keys)) + rng.integers(_N_FOLDS)) % _N_FOLDS
        fold_of_entry[entries] = fold_of_edge[edge]

    # Other layers help to teach only if those that are wanted are few.
    chosen = [layer for layer in wanted if layer in teachers]
    n_edges = sum(teachers[layer].n_edges for layer in chosen)
    for layer in rng.permutation(sorted(teachers.keys() - set(wanted))).tolist():
        if n_edges < _MOST_EDGES:
            chosen.append(layer)
            n_edges += teachers[layer].n_edges
    n_edges = max(n_edges, 1)
    n_rounds = min(
        _MOST_EDGES * _N_FOLDS // n_edges, round(_MOST_FOLDS / max(len(chosen), 1)), _MOST_ROUNDS
    )
    n_rounds = max(n_rounds, 2 if n_edges < _MOST_EDGES else fewest_rounds)
    kept_share = min(1, _MOST_EDGES * _N_FOLDS / n_edges)
    per_edge = max(
        _NEGATIVES_PER_EDGE * kept_share * n_rounds / _N_FOLDS, _LEAST_NEGATIVES_OF_ALL / n_edges
    )
    negatives = {}
    for layer in chosen:
        size = max(round(per_edge * teachers[layer].n_edges), _LEAST_NEGATIVES)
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
            folds.append(thinned(fold, max(round(kept_share * hidden.shape[1]), 100), rng))
        rounds.append(Round(0, hide, folds, own_seed))
    return rounds
