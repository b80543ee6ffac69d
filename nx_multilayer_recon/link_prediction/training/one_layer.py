"""Learning one layer's missing links: parts of it are hidden in turn, and treated as missing."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..._data.pairs import LayerPairs
from ..._data.tensor import as_seen_by
from ..._utils.arrays import numbered
from ..._utils.parallel import run_here, single_threaded_blas
from ..._utils.seeds import child_seeds
from ..calibration import Curve, missing_share_bound, on_final_scale
from ..candidates import Candidates
from ..deletion import derived_around, without_edges
from ..features import Features, LayerContext, NetworkView, Recipe
from ..fitted import Calibrated, Fitted, importance_by_reason
from ..gaps import NON_EDGE, Gap, PairKinds
from ..learner import Examples, train
from ..negatives import Negatives, sample_negatives
from ..features import recipes
from .rounds import NO_NEGATIVES, Fold, Round, all_tables, as_examples, dealt, folds_of

USUAL_MISSING_SHARE = 0.2
_SLACK = 0.1  # the bound is an estimate too


@dataclass(frozen=True)
class Training:
    fewest: int = 10  # edges, and non-edges, that can be learned from
    thin_layer: int = 1500  # edges: with fewer, hiding a fifth changes the features too much
    most_edges: int = 30_000
    least_negatives: int = 40_000
    negatives_per_edge: int = 3
    n_groups: int = 16  # of nodes, between which whole blocks of pairs are hidden
    most_networks: int = 20  # to learn from

    def n_folds(self, pairs: LayerPairs) -> int:
        return 10 if pairs.n_edges < self.thin_layer else 5

    def can_teach(self, pairs: LayerPairs) -> bool:
        return min(pairs.n_edges, pairs.n_non_edges) >= self.fewest

    def n_negatives(self, n_edges: int) -> int:
        return max(self.least_negatives, self.negatives_per_edge * min(n_edges, self.most_edges))


TRAINING = Training()


def fit_one_layer(
    candidates: Candidates,
    others: Sequence[LayerPairs],
    share: float | None,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[Fitted, Features]:
    """Learn from the layer itself, and from the same layer of `others`."""
    pairs = candidates.pairs
    teachers = [each for each in (pairs, *others) if TRAINING.can_teach(each)]
    final_seed, gap_seed, *kind_seeds = child_seeds(seed, 5)
    recipe = recipes.one_layer(pairs.tensor, pairs.layer)
    if others:
        recipe = recipes.with_named_layers(recipe, teachers[0].tensor, pairs.layer)

    # Each kind of pair gets a learner of its own, from gaps of that kind.
    gaps: dict[str, Gap | None] = {NON_EDGE: None}
    gaps |= PairKinds(candidates).gaps(np.random.default_rng(gap_seed))
    n_folds = TRAINING.n_folds(teachers[0])
    sampling = [
        partial(_rounds, teachers, recipe, gap, n_folds, own_seed)
        for gap, own_seed in zip(gaps.values(), kind_seeds, strict=False)
    ]
    rounds = dict(zip(gaps, run_here(sampling, "negative samples", n_jobs, progress), strict=True))
    networks = [each.tensor for each in teachers]
    tables = all_tables(
        networks, [each for own in rounds.values() for each in own], n_jobs, progress
    )
    features = Features(LayerContext(NetworkView(pairs.tensor, final_seed), pairs.layer, recipe))
    is_monotone = [feature.is_monotone for feature in features.listed]

    by_kind = {}
    with single_threaded_blas():
        for (kind, own), own_seed in zip(rounds.items(), kind_seeds, strict=False):
            folds = folds_of(own)
            examples = as_examples(folds, [tables.pop(0) for _ in folds])
            if examples.is_edge.all() or not examples.is_edge.any():
                continue
            learner, scores, importance = train(
                examples, is_monotone, own_seed, n_jobs=n_jobs, progress=progress
            )
            ceiling = None
            if kind == NON_EDGE:
                bound = missing_share_bound(scores, examples, 1 / n_folds)
                share = checked_share(share, bound)
                ceiling = hidden_per_missing(1 / n_folds, share)
                if not others:
                    scores = on_final_scale(
                        scores, examples, learner.scores(final_table(features, folds))
                    )
            by_kind[kind] = Calibrated(
                learner, Curve.fit(scores, examples, ceiling), level_error(examples)
            )
    assert share is not None
    context = replace(features.context, recipe=replace(recipe, names=features.names))
    fitted = Fitted(
        context,
        candidates,
        by_kind,
        share,
        bound,
        importance_by_reason(features.listed, importance),
    )
    return fitted, features


def checked_share(share: float | None, bound: float) -> float:
    if share is not None and share > bound + _SLACK:
        warnings.warn(
            f"with missing_share={share:g}, the probabilities will add up to fewer links: if links "
            f"are missing at random, the likeliest pairs suggest a share of about {bound:.2f} or "
            "less. More can be missing if they differ from the known ones",
            stacklevel=5,
        )
    return share or min(USUAL_MISSING_SHARE, bound)


def hidden_per_missing(hidden_share: float, missing_share: float) -> float:
    """Return how many edges a fold hides for each link that is really missing."""
    return hidden_share * (1 - missing_share) / missing_share


def level_error(examples: Examples) -> float:
    """Return the sampling error of a curve's height, which comes from the number of edges."""
    return float(examples.is_edge.sum() ** -0.5)


def final_table(features: Features, folds: Sequence[Fold]) -> np.ndarray:
    """Return the whole network's features of the folds' negative samples, each computed once."""
    tensor = features.context.tensor
    keys, pair = numbered(tensor.pair_keys(*np.hstack([fold.negatives[:2] for fold in folds])))
    return features.table(*np.divmod(keys, tensor.n_nodes)).take(pair, 1)


def _rounds(
    teachers: Sequence[LayerPairs], recipe: Recipe, gap: Gap | None, n_folds: int, seed: int
) -> list[Round]:
    """Share out the examples among the networks. In a large layer, the first folds are enough."""
    rounds = []
    most_edges = TRAINING.most_edges // len(teachers)
    for number, (pairs, own_seed) in enumerate(
        zip(teachers, child_seeds(seed, len(teachers)), strict=True)
    ):
        rng = np.random.default_rng(own_seed)
        n_used = int(np.clip(most_edges * n_folds // pairs.n_edges, 1, n_folds))
        n_used = min(n_used, max(2 * n_folds // len(teachers), 2))
        size = TRAINING.n_negatives(pairs.n_edges) // len(teachers)
        if gap is None:
            parts = dealt(
                sample_negatives(pairs, size, rng, to_learn=True), n_used, size // n_used, rng
            )
            own = deletion_rounds(pairs, recipe, n_folds, own_seed, parts)
        else:
            negatives = sample_negatives(pairs, size * (n_folds // n_used), rng, to_learn=True)
            own = _masking_rounds(pairs, recipe, gap, n_folds, own_seed, negatives)
        for each in own[:n_used]:
            fold = each.folds[0].with_at_most(most_edges, rng)._replace(group=number)
            rounds.append(each._replace(network=number, folds=[fold]))
    return rounds


def deletion_rounds(
    pairs: LayerPairs,
    recipe: Recipe,
    n_folds: int,
    seed: int,
    negatives: Sequence[Negatives] | None = None,
) -> list[Round]:
    """K-fold cross-validation of a layer's edges: each round deletes one fold."""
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
            rounds.append(
                Round(0, hide, [Fold(pairs.layer, recipe, edges[:, part], own)], own_seed)
            )
    return rounds


def _masking_rounds(
    pairs: LayerPairs, recipe: Recipe, gap: Gap, n_folds: int, seed: int, negatives: Negatives
) -> list[Round]:
    """Each round makes further pairs unobserved, in the shape of the real gap."""
    edges = np.array(pairs.edges)
    cuts = np.arange(1, n_folds + 1) / n_folds
    masks = gap.masks(pairs.tensor.n_nodes, cuts, TRAINING.n_groups, np.random.default_rng(seed))
    rounds = []
    for mask, own_seed in zip(masks, child_seeds(seed, n_folds), strict=True):
        hides = as_seen_by(mask, pairs.directed).hides
        is_under = hides(negatives.source, negatives.target)
        under = Negatives(*(values[is_under] for values in negatives))
        fold = Fold(pairs.layer, recipe, edges[:, hides(*edges)], under)
        rounds.append(Round(0, partial(gap.hiding, mask=mask), [fold], own_seed))
    return rounds
