"""The known weights that a model learns from, each with features that do not see it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from ..exceptions import InputError
from ..link_prediction.features import LayerContext, NetworkView, Recipe
from ..link_prediction.features.weights import OTHER_LAYERS, OtherLayers
from ..link_prediction.gaps import FEWEST_EDGES, n_folds
from ..link_prediction.gaps.gap import NO_NEGATIVES, Fold, Round, thinned
from ..link_prediction.gaps.one_layer import deletion_rounds

_RECIPE = Recipe(("weights", "common neighbours", "short walk in the layer", "attributes"))
_FOLLOWING = "changes", "weights", "attributes"
_FORECAST = "changes", "attributes"
_CLOSE_ENOUGH = 0.6  # the error of a layer's scaled weights, over that of one weight for all edges
_MOST_FOLLOWED = 4
_MOST_EARLIER = 10  # slices that a forecast looks back on
_MOST_COVARIATES = 12
_MOST_SLICES = 5  # that a forecast learns from
_MOST_EDGES = 20_000  # of each of those but the latest


class Examples(NamedTuple):
    context: LayerContext  # of the pairs in question
    rounds: list[Round]


def hidden_edges(pairs: LayerPairs, seed: int) -> Examples:
    """K-fold cross-validation: each edge gets the features of the network without its own fold."""
    recipe = _RECIPE
    if followed := _followed_layers(pairs):
        recipe = Recipe(_FOLLOWING, closest=followed)
    shared = {OTHER_LAYERS: OtherLayers(pairs.tensor, pairs.layer, recipe.constants.effect_ridge)}
    rounds = deletion_rounds(pairs, recipe, n_folds(pairs), seed)
    context = LayerContext(NetworkView(pairs.tensor, seed, shared=shared), pairs.layer, recipe)
    return Examples(context, [each._replace(shared=shared) for each in rounds])


def _followed_layers(pairs: LayerPairs) -> tuple[int, ...]:
    """Return the layers whose weights, scaled, come close to this one's. The best is first."""
    tensor = pairs.tensor
    own = tensor.entries_of(pairs.layer)
    keys = tensor.pair_keys(tensor.source, tensor.target)
    logs = np.log(tensor.counts[own])
    plain_errors = np.abs(logs - np.median(logs))

    mean_errors = {}
    for layer in np.flatnonzero(tensor.layer_sizes() >= max(len(logs) / 3, 1)).tolist():
        theirs = tensor.entries_of(layer)
        at = np.searchsorted(keys[theirs], keys[own]).clip(max=len(keys[theirs]) - 1)
        gaps = logs - np.log(tensor.counts[theirs][at])
        is_shared = (keys[theirs][at] == keys[own]) & np.isfinite(gaps)
        if layer == pairs.layer or is_shared.sum() < FEWEST_EDGES:
            continue
        # An edge that the other layer lacks keeps its plain error.
        errors = np.where(is_shared, np.abs(gaps - np.median(gaps[is_shared])), plain_errors)
        # Among few edges a layer can come close by luck, so ask for a standard error to spare.
        margins = _CLOSE_ENOUGH * plain_errors - errors
        if margins.mean() > margins.std() / np.sqrt(len(margins)):
            mean_errors[layer] = errors.mean()
    return tuple(sorted(mean_errors, key=mean_errors.__getitem__)[:_MOST_FOLLOWED])


def earlier_slices(tensor: Tensor, layer: int, times: dict[int, float], seed: int) -> Examples:
    """Rolling-origin evaluation: forecast each of the latest slices from those before it.

    The latest comes first. `tensor` lacks the edges of `layer`.
    """
    weighted = tensor.keep(np.isfinite(tensor.counts))
    sizes = weighted.layer_sizes()
    slices = [each for each in reversed(times) if sizes[each]]
    covariates = [each for each in np.flatnonzero(sizes).tolist() if each not in times]

    def recipe(target: int, earlier: list[int]) -> Recipe:
        earlier = earlier[:_MOST_EARLIER]
        return Recipe(
            _FORECAST,
            closest=(*earlier, *covariates[:_MOST_COVARIATES]),
            times=tuple(times[target] - times[each] for each in earlier),
        )

    rng = np.random.default_rng(seed)
    rounds: list[Round] = []
    for number, target in enumerate(slices[:-1][:_MOST_SLICES]):
        # Look as far ahead as the forecast itself must, as nearly as the slices allow.
        earlier = slices[number + 1 :]
        distances = np.array([times[target] - times[each] for each in earlier])
        origin = np.abs(np.log(distances / (times[layer] - times[slices[0]]))).argmin()
        own = recipe(target, earlier[origin:])
        fold = Fold(layer, own, np.array(LayerPairs(weighted, target).edges), NO_NEGATIVES, target)
        if rounds:
            fold = thinned(fold, _MOST_EDGES, rng)
        rounds.append(Round(0, partial(_only, layers=own.closest), [fold], seed))
    if not rounds or sum(each.folds[0].edges.shape[1] for each in rounds) < FEWEST_EDGES:
        raise InputError(
            f"layer {tensor.layers[layer]!r} has no weight, so it must be forecast. That takes two "
            f"earlier slices with weights, and {FEWEST_EDGES} such edges after the first"
        )
    return Examples(LayerContext(NetworkView(tensor, seed), layer, recipe(layer, slices)), rounds)


def _only(tensor: Tensor, layers: tuple[int, ...]) -> Tensor:
    return tensor.keep(np.isin(tensor.layer, layers))
