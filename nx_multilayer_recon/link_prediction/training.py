"""Examples to learn from: parts of the layer are hidden in turn, and treated as missing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._data.mask import Mask
from .._data.pairs import LayerPairs
from .._data.tensor import as_seen_by
from .._utils.arrays import numbered
from .._utils.parallel import Workers
from .._utils.seeds import child_seeds
from ..similarity.overlap import overlap_weights
from .features.families import Features
from .features.family import Setting
from .gaps import Gap
from .learner import Examples
from .negatives import sample_negatives


@dataclass(frozen=True)
class Training:
    fewest: int = 10  # edges, and non-edges, below which a fixed rule takes over
    thin_layer: int = 1500  # edges: with fewer, hiding a fifth changes the features too much
    most_edges: int = 30_000
    least_negatives: int = 40_000
    negatives_per_edge: int = 3
    n_closest_layers: int = 10
    most_entries_side_by_side: int = 8_000_000
    n_groups: int = 16  # of nodes, between which whole blocks of pairs are hidden

    def n_folds(self, pairs: LayerPairs) -> int:
        return 10 if pairs.n_edges < self.thin_layer else 5


TRAINING = Training()


class Fold(NamedTuple):
    """Without a `gap` its edges are deleted. With one, the pairs of its `mask` are unobserved."""

    edges: np.ndarray  # 2 x n
    negatives: np.ndarray
    stands_for: np.ndarray
    seed: int
    gap: Gap | None = None
    mask: Mask | None = None


def setting_of(pairs: LayerPairs, seed: int) -> Setting:
    tensor = pairs.tensor
    weights = overlap_weights(tensor, pairs.layer) + 1.0 * (
        np.arange(tensor.n_layers) != pairs.layer
    )
    closest = np.argsort(-weights, kind="stable")[
        : min(tensor.n_layers - 1, TRAINING.n_closest_layers)
    ]
    return Setting(tensor, pairs.layer, closest.tolist(), tensor.is_weighted, seed)


def edge_folds(pairs: LayerPairs, n_folds: int, seed: int) -> list[Fold]:
    """Deal all edges into folds, which have no negative samples yet."""
    order = np.random.default_rng(seed).permutation(pairs.n_edges)
    parts = zip(np.array_split(order, n_folds), child_seeds(seed, n_folds), strict=True)
    edges, none = np.array(pairs.edges), np.zeros((2, 0), int)
    return [Fold(edges[:, part], none, np.zeros(0), own) for part, own in parts if len(part)]


def training_folds(pairs: LayerPairs, gap: Gap | None, seed: int) -> list[Fold]:
    rng, n_folds = np.random.default_rng(seed), TRAINING.n_folds(pairs)
    # In a large layer the first folds are enough to learn from.
    n_used = min(n_folds, max(1, TRAINING.most_edges * n_folds // pairs.n_edges))
    size = max(
        TRAINING.least_negatives,
        TRAINING.negatives_per_edge * min(pairs.n_edges, TRAINING.most_edges),
    )
    *ends, weights = sample_negatives(
        pairs, size * (1 if gap is None else n_folds // n_used), rng, to_learn=True
    )
    negatives, n, folds = np.array(ends), len(weights), []
    if gap is None:
        order, n_each = rng.permutation(n), min(n, size // n_used)
        for number, fold in enumerate(edge_folds(pairs, n_folds, seed)[:n_used]):
            chosen = np.sort(order.take(np.arange(n_each) + number * n // n_used, mode="wrap"))
            folds.append(
                fold._replace(
                    edges=fold.edges[:, : TRAINING.most_edges],
                    negatives=negatives[:, chosen],
                    stands_for=weights[chosen] * n / n_each,
                )
            )
        return folds
    edges = np.array(pairs.edges)
    masks = gap.masks(
        pairs.tensor.n_nodes, np.arange(1, n_folds + 1) / n_folds, TRAINING.n_groups, rng
    )
    for mask, own_seed in zip(masks[:n_used], child_seeds(seed, n_used), strict=True):
        hidden, chosen = (as_seen_by(mask, pairs.directed).hides(*x) for x in (edges, negatives))
        share = min(
            1, TRAINING.most_edges / max(hidden.sum(), 1)
        )  # of both kinds, to keep the odds
        hidden &= rng.random(len(hidden)) < share
        stands_for = share * weights[chosen]
        folds.append(Fold(edges[:, hidden], negatives[:, chosen], stands_for, own_seed, gap, mask))
    return folds


def fold_table(setting: Setting, fold: Fold, learns: bool = True) -> np.ndarray:
    """Return the features of a fold's edges and then of its negative samples, as if unseen."""
    if fold.gap and fold.mask is not None:
        seen = fold.gap.hiding(setting.weighted, fold.mask)
    else:
        seen = LayerPairs(setting.weighted, setting.layer).without(*fold.edges)
    features = Features(replace(setting, weighted=seen, seed=fold.seed), learns=learns)
    return features.table(*np.hstack([fold.edges, fold.negatives]))


def examples_of(setting: Setting, folds: Sequence[Fold], tables: Iterable[np.ndarray]) -> Examples:
    sizes = [(fold.edges.shape[1], len(fold.stands_for)) for fold in folds]
    ends = np.hstack([np.hstack([fold.edges, fold.negatives]) for fold in folds])
    return Examples(
        columns=np.hstack(list(tables)),
        truth=np.repeat([True, False] * len(folds), np.ravel(sizes)),
        stands_for=np.concatenate(
            [np.append(np.ones(f.edges.shape[1]), f.stands_for) for f in folds]
        ),
        key=setting.weighted.pair_keys(*ends),
    )


def all_features(
    setting: Setting,
    folds: Sequence[Fold],
    gap_folds: Sequence[Sequence[Fold]],
    n_jobs: int | None,
    progress: bool | None,
) -> tuple[list[np.ndarray], Features, np.ndarray]:
    """Return each fold's table, the whole network's features, and theirs on `folds`' non-edges."""
    workers = Workers(setting, n_jobs, progress)
    jobs: list[Any] = [partial(fold_table, fold=fold) for fold in chain(folds, *gap_folds)]
    final_job: Any = partial(_final_features, folds=folds)
    if len(setting.weighted.counts) > TRAINING.most_entries_side_by_side:  # for memory's sake
        in_turn = (workers.map(_called, [job], "features") for job in (*jobs, final_job))
        *tables, (features, columns) = chain.from_iterable(in_turn)
    else:
        (features, columns), *tables = workers.map(_called, [final_job, *jobs], "folds")
    return tables, features, columns


def _called(setting: Setting, job: Callable[[Setting], Any]) -> Any:
    return job(setting)


def _final_features(setting: Setting, folds: Sequence[Fold]) -> tuple[Features, np.ndarray]:
    features, ends = Features(setting), np.hstack([fold.negatives for fold in folds])
    keys, pair = numbered(setting.weighted.pair_keys(*ends))
    return features, features.table(*np.divmod(keys, setting.weighted.n_nodes)).take(pair, 1)
