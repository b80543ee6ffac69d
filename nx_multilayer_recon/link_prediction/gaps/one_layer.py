"""Gaps in a layer that has edges: parts of it are hidden in turn, as its own gaps hide links."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..._data.folds import gap_masks, hiding_in
from ..._data.mask import per_layer
from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor, as_seen_by
from ..._utils.seeds import child_seeds
from ..candidates import Candidates
from ..deletion import derived_around, without_edges
from ..features import Recipe, recipes
from ..negatives import Negatives, sample_negatives
from .gap import (
    MOST_EDGES,
    NO_NEGATIVES,
    NON_EDGE,
    UNKNOWN_NODE,
    UNKNOWN_PAIR,
    Fold,
    Gap,
    Round,
    can_teach,
    dealt,
    n_folds,
    n_negatives,
    some_of,
    thinned,
)
from .kinds import Kind
from .tested import with_results

_N_GROUPS = 16  # of nodes, between which whole blocks of pairs are hidden
_N_SAMPLED = 2000  # unknown pairs, which show the shape of their gap
_N_SCREEN_FOLDS = 5
_PERIPHERY = 0.25  # links found later lie between less studied nodes than those known already


def gaps_of_layer(
    candidates: Candidates, others: Sequence[LayerPairs], kind: Kind, seed: int
) -> list[Gap]:
    """Return a gap for the non-edges, and one for each kind of unknown pair that the layer has.

    The same layer of `others` gives further examples.
    """
    pairs = candidates.pairs
    teachers = [each for each in (pairs, *others) if can_teach(each)]
    recipe = recipes.one_layer(pairs.tensor, pairs.layer)
    if others:
        recipe = recipes.with_named_layers(recipe, teachers[0].tensor, pairs.layer)
    template = Gap(kind, [pairs.layer], recipe, [each.tensor for each in teachers], [])

    deletion_seed, shape_seed, *mask_seeds = child_seeds(seed, 4)
    gaps = [_missing_links(template, candidates, teachers, deletion_seed)]
    shapes = shapes_of_gaps(candidates, np.random.default_rng(shape_seed))
    for (name, shape, layers), own_seed in zip(shapes, mask_seeds, strict=False):
        rounds = _masking_rounds(teachers, recipe, shape, layers, own_seed)
        gaps.append(template._replace(pairs=name, rounds=rounds))
    return gaps


def _missing_links(
    template: Gap, candidates: Candidates, teachers: Sequence[LayerPairs], seed: int
) -> Gap:
    """Delete each fold of the edges in turn, so that they hide among the non-edges."""
    is_own = teachers[0] is candidates.pairs
    is_screen = is_own and candidates.is_screened
    usual_folds = n_folds(teachers[0])
    k = _N_SCREEN_FOLDS if is_screen else usual_folds
    rounds: list[Round] = []
    blind: list[Round] = []
    sample = None
    for number, (pairs, own_seed) in enumerate(
        zip(teachers, child_seeds(seed, len(teachers)), strict=True)
    ):
        rng = np.random.default_rng(own_seed)
        n_rounds = _n_rounds(pairs, usual_folds, len(teachers))
        n_blind = 0
        if is_screen and not number:  # the two kinds of round share the cost of a plain fit
            n_blind = max(n_rounds // 2, 1)
            n_rounds = max(n_rounds - n_blind, 1)
        n_rounds = min(n_rounds, k)

        size = n_negatives(pairs.n_edges) // len(teachers)
        negatives = sample_negatives(pairs, size, rng, to_learn=True)
        parts = dealt(negatives, n_rounds + n_blind, size // (n_rounds + n_blind), rng)
        own = deletion_rounds(pairs, template.recipe, k, own_seed, parts[:n_rounds])
        rounds += _of_teacher(own, number, len(teachers), rng)
        if n_blind:
            own = deletion_rounds(pairs, template.recipe, k, own_seed + 1, parts[n_rounds:])
            blind = _of_teacher(own, number, len(teachers), rng)
        if is_own and len(teachers) == 1:
            sample = negatives

    if template.kind.is_of_new_pairs:
        rounds = [favouring_the_periphery(each, template.networks[each.network]) for each in rounds]
    gap = template._replace(rounds=rounds, blind_rounds=blind, deleted_share=1 / k, sample=sample)
    return with_results(gap, {candidates.pairs.layer: candidates}) if is_screen else gap


def deletion_rounds(
    pairs: LayerPairs,
    recipe: Recipe,
    n_folds: int,
    seed: int,
    negatives: Sequence[Negatives] | None = None,
) -> list[Round]:
    """K-fold cross-validation of a layer's edges, with a round for each part of `negatives`."""
    order = np.random.default_rng(seed).permutation(pairs.n_edges)
    edges = np.array(pairs.edges)
    derived = derived_around(pairs.tensor, pairs.layer)
    parts = np.array_split(order, n_folds)
    rounds = []
    for part, own, own_seed in zip(
        parts, negatives or [NO_NEGATIVES] * n_folds, child_seeds(seed, n_folds), strict=False
    ):
        if len(part):
            hide = partial(without_edges, layer=pairs.layer, edges=edges[:, part], derived=derived)
            fold = Fold(pairs.layer, recipe, edges[:, part], own)
            rounds.append(Round(0, hide, [fold], own_seed))
    return rounds


def favouring_the_periphery(round: Round, tensor: Tensor) -> Round:
    """Weigh the hidden edges by a falling power of their ends' degrees, with a mean of 1."""
    folds = []
    for fold in round.folds:
        degree = np.bincount(np.ravel(LayerPairs(tensor, fold.layer).edges)).astype(float)
        weight = (degree[fold.edges[0]] * degree[fold.edges[1]]) ** -_PERIPHERY
        folds.append(fold._replace(edge_weight=weight * len(weight) / (weight.sum() or 1)))
    return round._replace(folds=folds)


def shapes_of_gaps(
    candidates: Candidates, rng: np.random.Generator
) -> Iterator[tuple[str, str, list[int]]]:
    """Yield each kind of unknown pair, with its usual shape and the layers that lack it too."""
    if not candidates.unknown:
        return
    ends = np.array(candidates.unknown.sample(_N_SAMPLED, rng))
    ends = ends[:, ~candidates.impossible.hides(*ends)]
    for name, chosen in pairs_by_kind(candidates, *ends).items():
        if not chosen.any():
            continue
        u, v = ends[:, chosen]
        masks = candidates.pairs.tensor.masks
        hidden_shares = per_layer(lambda mask, u=u, v=v: mask.hides(u, v).mean(), masks)
        layers = np.flatnonzero(np.array(hidden_shares) > 0.5).tolist()
        reverse_share = candidates.unknown.hides(v, u).mean()
        if name == UNKNOWN_PAIR:
            yield name, "both ways" if reverse_share > 0.5 else "pair", layers
        elif reverse_share > 0.9:
            yield name, "node", layers
        else:
            is_silent_source = candidates.are_unknown_nodes(u, v)[0]
            yield name, "source" if is_silent_source.mean() > 0.5 else "target", layers


def pairs_by_kind(candidates: Candidates, u: np.ndarray, v: np.ndarray) -> dict[str, np.ndarray]:
    """Tell of each pair if it was observed, is unknown, or is unknown like all pairs of one end."""
    if not candidates.unknown:
        return {NON_EDGE: np.ones(len(u), bool)}
    is_unknown = candidates.unknown.hides(u, v)
    by_node = is_unknown & candidates.are_unknown_nodes(u, v).any(axis=0)
    return {NON_EDGE: ~is_unknown, UNKNOWN_PAIR: is_unknown & ~by_node, UNKNOWN_NODE: by_node}


def _masking_rounds(
    teachers: Sequence[LayerPairs], recipe: Recipe, shape: str, layers: list[int], seed: int
) -> list[Round]:
    """Each round makes further pairs unobserved, in the shape of the real gap."""
    k = n_folds(teachers[0])
    rounds = []
    for number, (pairs, own_seed) in enumerate(
        zip(teachers, child_seeds(seed, len(teachers)), strict=True)
    ):
        rng = np.random.default_rng(own_seed)
        n_rounds = _n_rounds(pairs, k, len(teachers))
        size = n_negatives(pairs.n_edges) // len(teachers) * (k // n_rounds)
        negatives = sample_negatives(pairs, size, rng, to_learn=True)
        edges = np.array(pairs.edges)
        masks = gap_masks(shape, pairs.tensor.n_nodes, np.arange(1, k + 1) / k, _N_GROUPS, rng)
        own = []
        for mask, round_seed in zip(masks, child_seeds(own_seed, n_rounds), strict=False):
            hides = as_seen_by(mask, pairs.directed).hides
            under = some_of(negatives, hides(negatives.source, negatives.target))
            fold = Fold(pairs.layer, recipe, edges[:, hides(*edges)], under)
            own.append(Round(0, partial(hiding_in, layers=layers, mask=mask), [fold], round_seed))
        rounds += _of_teacher(own, number, len(teachers), rng)
    return rounds


def _n_rounds(pairs: LayerPairs, n_folds: int, n_teachers: int) -> int:
    """Share out the examples among the networks. In a large layer, the first folds are enough."""
    enough = math.floor(MOST_EDGES // n_teachers * n_folds / pairs.n_edges)
    return min(max(enough, 1), n_folds, max(2 * n_folds // n_teachers, 2))


def _of_teacher(
    rounds: Sequence[Round], number: int, n_teachers: int, rng: np.random.Generator
) -> list[Round]:
    folds = (thinned(each.folds[0], MOST_EDGES // n_teachers, rng) for each in rounds)
    return [
        each._replace(network=number, folds=[fold._replace(group=number)])
        for each, fold in zip(rounds, folds, strict=True)
    ]
