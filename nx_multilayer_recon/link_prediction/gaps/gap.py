"""What every kind of gap gives to training: rounds that hide things, and their examples."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor
from ..._utils.parallel import Workers, run_here
from ..features import Features, LayerContext, NetworkView, Recipe
from ..learner import Examples, train
from ..negatives import Negatives
from .kinds import Kind

# The pairs of a layer that one learner serves.
NON_EDGE = "non-edge"
UNKNOWN_PAIR = "unknown pair"
UNKNOWN_NODE = "unknown node"

USUAL_MISSING_SHARE = 0.2
FEWEST_EDGES = 10  # and non-edges, that can be learned from
MOST_EDGES = 30_000  # that are hidden over all rounds
THIN_LAYER = 1500  # edges: with fewer, hiding a fifth changes the features too much
NEGATIVES_PER_EDGE = 3
LEAST_NEGATIVES = 40_000

_MOST_ENTRIES_SIDE_BY_SIDE = 8_000_000
NO_EDGES = np.zeros((2, 0), int)
NO_NEGATIVES = Negatives(np.zeros(0, int), np.zeros(0, int), np.zeros(0))


class Fold(NamedTuple):
    """Pairs of one layer whose answer the features do not see."""

    layer: int
    recipe: Recipe
    edges: np.ndarray  # 2 x n
    negatives: Negatives
    group: int = 0  # the layer, network or time slice that it came from
    edge_weight: np.ndarray | float = 1.0


class Round(NamedTuple):
    """One way of hiding things in one network, which may make gaps in several of its layers."""

    network: int
    hide: Callable[[Tensor], Tensor]
    folds: Sequence[Fold]
    seed: int
    shared: Mapping[Any, Any] | None = None  # parts of features that hiding does not change


def ends_of(fold: Fold) -> np.ndarray:
    """Return a fold's pairs as 2 x n: its edges, and then its negative samples."""
    return np.hstack([fold.edges, fold.negatives[:2]])


def folds_of(rounds: Sequence[Round]) -> list[Fold]:
    return [fold for each in rounds for fold in each.folds]


def thinned(fold: Fold, n_edges: int, rng: np.random.Generator) -> Fold:
    """Keep a sample of the edges. The non-edges lose weight alike, which keeps the odds."""
    share = n_edges / max(fold.edges.shape[1], 1)
    if share >= 1:
        return fold
    kept = np.sort(rng.choice(fold.edges.shape[1], n_edges, replace=False))
    negatives = fold.negatives._replace(sample_weight=share * fold.negatives.sample_weight)
    return fold._replace(edges=fold.edges[:, kept], negatives=negatives)


def some_of(negatives: Negatives, chosen: np.ndarray) -> Negatives:
    return Negatives(*(values[chosen] for values in negatives))


def dealt(
    negatives: Negatives, n_parts: int, n_each: int, rng: np.random.Generator
) -> list[Negatives]:
    """Deal a sample into parts, each of which stands for all. They overlap if it is small."""
    n = len(negatives.source)
    if not n:
        return [negatives] * n_parts
    n_each = min(n, n_each)
    order = rng.permutation(n)
    parts = []
    for number in range(n_parts):
        chosen = order.take(np.arange(n_each) + number * n // n_parts, mode="wrap")
        source, target, weight = some_of(negatives, np.sort(chosen))
        parts.append(Negatives(source, target, weight * n / max(n_each, 1)))
    return parts


def round_tables(networks: Sequence[Tensor], round: Round) -> list[np.ndarray]:
    """Return each fold's features x pairs, in the order of `ends_of`."""
    view = NetworkView(round.hide(networks[round.network]), round.seed, shared=round.shared)

    def table(fold: Fold) -> np.ndarray:
        return Features(LayerContext(view, fold.layer, fold.recipe)).table(*ends_of(fold))

    # The first layer computes what all share, and the others can then run side by side.
    first = table(round.folds[0])
    return [first, *run_here([partial(table, fold) for fold in round.folds[1:]], "layers")]


def all_tables(
    networks: Sequence[Tensor], rounds: Sequence[Round], n_jobs: int | None, progress: bool | None
) -> list[np.ndarray]:
    workers = Workers(networks, n_jobs, progress)
    is_huge = max(len(tensor.counts) for tensor in networks) > _MOST_ENTRIES_SIDE_BY_SIDE
    batches = [[each] for each in rounds] if is_huge else [list(rounds)]  # for memory's sake
    by_round = chain.from_iterable(workers.map(round_tables, batch, "folds") for batch in batches)
    return list(chain.from_iterable(by_round))


def examples_of(
    networks: Sequence[Tensor], rounds: Sequence[Round], n_jobs: int | None, progress: bool | None
) -> Examples:
    folds = folds_of(rounds)
    is_edge = []
    weights = []
    for fold in folds:
        n_edges = fold.edges.shape[1]
        is_edge.append(np.arange(n_edges + len(fold.negatives.source)) < n_edges)
        weights.append(np.append(np.full(n_edges, fold.edge_weight), fold.negatives.sample_weight))
    source, target = np.hstack([ends_of(fold) for fold in folds]).astype(np.int64)
    return Examples(
        columns=np.hstack(all_tables(networks, rounds, n_jobs, progress)),
        is_edge=np.concatenate(is_edge),
        sample_weight=np.concatenate(weights),
        key=source * (target.max(initial=0) + 1) + target,
        group=np.repeat([fold.group for fold in folds], list(map(len, is_edge))),
    )


class Gap(NamedTuple):
    kind: Kind
    layers: Sequence[int]  # whose links are in question
    recipe: Recipe
    networks: Sequence[Tensor]  # in which the rounds hide things
    rounds: Sequence[Round]  # without any, the recipe's only feature is the score
    pairs: str = NON_EDGE
    learn: Callable[..., Any] = train
    is_pooled: bool = False  # whether each layer gets a correction to the learner of all
    # The share of the edges that a round deletes, so that they pass for non-edges. It is None if
    # the rounds make whole pairs unobserved, as the pairs in question are.
    deleted_share: float | None = None
    blind_rounds: Sequence[Round] = ()  # which also hide all that a screen has found
    # The final features may see more than any round's. Over this `sample` of the open pairs, their
    # probabilities are then made to add up to `total`, or to what the round `as_learned` gives.
    sample: Negatives | None = None
    total: float | None = None
    as_learned: Round | None = None


def n_folds(pairs: LayerPairs) -> int:
    return 10 if pairs.n_edges < THIN_LAYER else 5


def can_teach(pairs: LayerPairs) -> bool:
    return min(pairs.n_edges, pairs.n_non_edges) >= FEWEST_EDGES


def n_negatives(n_edges: int) -> int:
    return max(LEAST_NEGATIVES, NEGATIVES_PER_EDGE * min(n_edges, MOST_EDGES))
