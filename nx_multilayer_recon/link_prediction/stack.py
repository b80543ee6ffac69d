"""The recommended predictor, which learns from the network in hand what predicts its links."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .._data.conversion import to_tensor
from .._data.pairs import LayerPairs, Pairs
from .._data.query import EdgeBunch, Links, Query, Scorer
from .._data.tensor import Tensor
from .._utils.arrays import shares
from .._utils.display import ShownAsTable, Table
from .._utils.parallel import Workers, check_n_jobs, single_threaded_blas
from .._utils.seeds import Seed, child_seeds, root_seed
from ..graph import Network
from .features import FeatureMaker, PairFeature, untrained_scores
from .learner import Learner
from .negatives import sample_negatives
from .views import LayerViews


@dataclass(frozen=True)
class Training:
    """How the examples to learn from are made."""

    fewest: int = 10  # edges, and non-edges
    thin_layer: int = 1500  # edges: with fewer, hiding a fifth changes the features too much
    most_edges: int = 30_000
    least_negatives: int = 15_000
    negatives_per_edge: int = 3
    n_closest_layers: int = 10


TRAINING = Training()


class LinkScores(ShownAsTable, Links):
    """The iterator of (u, v, score) that `predict_links` returns. It also says what it leaned on.

    Attributes
    ----------
    layers : dict
        Each other layer's share in the vote and in the walks across layers, largest first.
    features : dict
        Each family of features' share of the regression's standardised coefficients, largest
        first. It is empty if there were too few edges to learn from.
    """

    def __init__(
        self,
        query: Query,
        scorer: Scorer,
        layers: dict[Hashable, float],
        features: dict[str, float],
    ) -> None:
        super().__init__(query, scorer)
        self.layers, self.features = layers, features

    def __repr__(self) -> str:
        basis = f"led by {next(iter(self.features))}" if self.features else "from a fixed rule"
        return f"<LinkScores: an iterator of (u, v, score), {basis}>"

    def _summary(self) -> Table:
        return Table(("feature", "share"), list(self.features.items()), repr(self)[1:-1])


def predict_links(
    M: Network,
    ebunch: EdgeBunch = None,
    *,
    layer: Hashable,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LinkScores:
    """Score node pairs by how likely they are to be missing links of a layer.

    It hides parts of the layer in turn, and learns which mix of MAP, NNTuck, neighbourhood, path
    and cross-layer features finds them again. With fewer than ten edges it uses a random walk
    over all layers instead.

    Parameters
    ----------
    M : multilayer network
    ebunch : iterable of node pairs, optional
        The pairs to score, which keep their order, orientation and repeats. By default all
        non-edges of `layer` over all nodes of `M`, as ordered pairs if `layer` is directed.
    layer : name
    weight : str, optional
        The edge attribute that holds weights. The other layers' weights then become a feature.
    seed, n_jobs, progress
        As in `fit_nntuck`.

    Returns
    -------
    LinkScores
        An iterator of (u, v, score). Scores lie in 0..1 and rank pairs; they are not
        probabilities. A self pair scores 0.

    Raises
    ------
    NodeNotFound, LayerNotFound
        At the call, before any fitting.

    Examples
    --------
    >>> M = {"seen": nx.path_graph(4), "other": nx.cycle_graph(4)}
    >>> max(nxm.predict_links(M, layer="seen"), key=lambda link: link[2])[:2]
    (0, 3)
    """
    check_n_jobs(n_jobs)
    query, root = Query.of(to_tensor(M, weight), layer, ebunch), root_seed(seed)
    tensor, position = query.tensor, query.layer
    views = LayerViews.of(tensor.unweighted(), position)
    by_weight = np.argsort(-views.layer_weights, kind="stable")[: tensor.n_layers - 1].tolist()
    layers = {tensor.layers[r]: float(views.layer_weights[r]) for r in by_weight}
    if min(query.pairs.n_edges, query.pairs.n_non_edges) < TRAINING.fewest:
        return LinkScores(query, partial(untrained_scores, views), layers, {})

    closest = by_weight[: TRAINING.n_closest_layers]
    training_seed, final_seed = child_seeds(root, 2)
    workers = Workers((tensor, position, closest), n_jobs, progress)
    learner, families = _train(workers, query.pairs.edges, training_seed)
    with single_threaded_blas():
        features = FeatureMaker(tensor, position, closest, final_seed)
    used = _family_shares(families, learner.coefficients)
    return LinkScores(query, lambda u, v: learner.scores(_as_rows(features.of(u, v))), layers, used)


def _train(workers: Workers, edges: Pairs, seed: int) -> tuple[Learner, list[str]]:
    source, target = edges
    n_folds = 10 if len(source) < TRAINING.thin_layer else 5
    order_seed, learner_seed, *fold_seeds = child_seeds(seed, 2 + n_folds)
    folds = np.array_split(np.random.default_rng(order_seed).permutation(len(source)), n_folds)
    # In a large layer the first folds are enough to learn from.
    folds = [
        fold[: TRAINING.most_edges]
        for fold in folds[: max(1, TRAINING.most_edges // len(folds[0]))]
    ]
    n_negatives = max(
        TRAINING.least_negatives, TRAINING.negatives_per_edge * sum(map(len, folds))
    ) // len(folds)
    tasks = [
        ((source[fold], target[fold]), n_negatives, fold_seed)
        for fold, fold_seed in zip(folds, fold_seeds, strict=False)
    ]
    found = list(workers.map(_examples, tasks, "folds"))
    tables = [(_as_rows(features), len(weights)) for features, weights in found]
    learner = Learner(
        edges=np.vstack([rows[: len(rows) - n] for rows, n in tables]),
        non_edges=np.vstack([rows[len(rows) - n :] for rows, n in tables]),
        stands_for=np.concatenate([weights for _, weights in found]),
        only_helps=np.array([feature.only_helps for feature in found[0][0]]),
        seed=learner_seed,
    )
    return learner, [feature.family for feature in found[0][0]]


def _examples(
    study: tuple[Tensor, int, Sequence[int]], task: tuple[Pairs, int, int]
) -> tuple[list[PairFeature], np.ndarray]:
    """Return the features of hidden edges and then of non-edges, and the non-edges' weights."""
    (tensor, layer, closest), (hidden, n_negatives, seed) = study, task
    pairs = LayerPairs(tensor, layer)
    *negatives, weights = sample_negatives(pairs, n_negatives, np.random.default_rng(seed))
    features = FeatureMaker(pairs.without(*hidden), layer, closest, seed)
    return features.of(*map(np.append, hidden, negatives)), weights


def _as_rows(features: list[PairFeature]) -> np.ndarray:
    return np.column_stack([feature.values for feature in features])


def _family_shares(families: list[str], coefficients: np.ndarray) -> dict[str, float]:
    names, family = np.unique(families, return_inverse=True)
    totals = shares(np.bincount(family, np.abs(coefficients)))
    return {str(names[i]): float(totals[i]) for i in np.argsort(-totals, kind="stable")}
