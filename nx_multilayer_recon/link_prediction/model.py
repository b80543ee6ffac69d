"""A fitted link model, and the questions that it answers."""

import math
import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._data.conversion import to_tensor
from .._data.nodes import Link
from .._data.query import EdgeBunch, Links, Query, Scorer, in_chunks
from .._data.tensor import Tensor
from .._data.two_mode import with_sides
from .._data.unobserved import Missing
from .._utils.arrays import logistic
from .._utils.checks import one_or_many, whole_number
from .._utils.display import ShownAsTable, Table, percent, printable
from .._utils.lazy import lazy
from .._utils.memory import require_memory
from .._utils.parallel import run_here
from ..exceptions import InputError
from .candidates import Candidates
from .features import Features, LayerContext, NetworkView, by_reason
from .features.votes import REVERSED
from .fitted import ASSUMPTIONS, EMPTY, FORECAST, MISSING, Calibrated, Fitted
from .gaps import NON_EDGE, PairKinds
from .intervals import Outcomes, interval_of
from .networks import lined_up
from .slices import history
from .storage import save_fits
from .training.new_pairs import fit_new_pairs
from .training.one_layer import deletion_rounds
from .training.rounds import all_tables, folds_of
from .training.whole_layers import emptied

_N_SUSPECT_FOLDS = 10
_PAIRS_PER_TASK = 1 << 15


class LinkModel(ShownAsTable):
    """The result of `fit_link_model` or `fit_forecast`.

    Its queries fit nothing, apart from `suspect_links` and the first ``top(new=True)``.

    Attributes
    ----------
    layer : name
    assumption : str
        What the probabilities rest on, such as "if links are missing at random".
    missing_share : float
        The share of the layer's links that is taken to be missing among its non-edges. Their
        probabilities rest on it; their order, and the probabilities of unknown pairs, do not.
    missing_share_bound : float
        The largest share that the likeliest pairs suggest, if links are missing at random. It is
        no estimate, and no limit: far more can be missing between nodes that were little studied.
    features : dict
        Each group of features' share of the regression's standardised coefficients, largest
        first. It is empty if there were too few edges to learn from.
    """

    def __init__(
        self,
        fitted: Fitted,
        features: Features | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._fitted = fitted
        self._candidates = fitted.candidates
        self._tensor: Tensor = fitted.candidates.pairs.tensor
        self._n_jobs = n_jobs
        self._progress = progress
        self._of_new_pairs: dict[bytes | None, Calibrated | None] = {}  # by the nodes of `among`
        if features is not None:
            self.__dict__["_features"] = features
        self.layer = self._tensor.layers[fitted.context.layer]
        self.assumption = ASSUMPTIONS[fitted.regime]
        self.missing_share = fitted.missing_share
        self.missing_share_bound = fitted.missing_share_bound
        self.features = dict(fitted.importance)

    @property
    def layers(self) -> dict[Hashable, float]:
        """Each other layer's share in the vote and in the walks across layers, largest first."""
        context = self._fitted.context
        weights = context.views.layer_weights
        order = np.argsort(-weights, kind="stable")
        return {self._tensor.layers[k]: float(weights[k]) for k in order if k != context.layer}

    def predict(self, ebunch: EdgeBunch = None) -> Iterator[Link]:
        """Yield (u, v, probability) for `ebunch`.

        By default it lists the unknown pairs if the layer has any, and else the non-edges.
        """
        query = Query.of(self._tensor, self.layer, ebunch)
        return Links(query, self._probabilities, self._candidates.listed())

    def matrix(
        self, sources: Iterable[Hashable] | None = None, targets: Iterable[Hashable] | None = None
    ) -> np.ndarray:
        """Return the probabilities of `predict` as an array, ordered as the nodes are given.

        By default both are all nodes, in the order of `MultilayerGraph.nodes`.
        """
        nodes = self._tensor.nodes
        rows, columns = (
            np.arange(len(nodes)) if given is None else nodes.positions(one_or_many(given, nodes))
            for given in (sources, targets)
        )
        require_memory(
            8 * len(rows) * len(columns),
            f"A matrix of {len(rows):,} x {len(columns):,}",
            "Name fewer sources.",
        )
        found = np.zeros((len(rows), len(columns)))
        n_rows = max(1, 16 * _PAIRS_PER_TASK // max(len(columns), 1))
        for first in range(0, len(rows), n_rows):
            some = rows[first : first + n_rows]
            scores = self._scorer()(np.repeat(some, len(columns)), np.tile(columns, len(some)))
            found[first : first + n_rows] = scores.reshape(len(some), len(columns))
        return found

    def top(
        self,
        n: int = 10,
        *,
        nodes: Iterable[Hashable] | None = None,
        among: Iterable[Hashable] | None = None,
        new: bool = False,
    ) -> list[Link]:
        """Return the `n` likeliest of `predict`, best first.

        `nodes` keeps to links with an end there, and `among` to those with both. `new` keeps to
        pairs that no layer links. Those are ranked by a learner of their own, which trains on edges
        hidden in all layers and between nodes of low degree, since later finds are like that.
        """
        among_nodes = None if among is None else self._tensor.nodes.select(among)
        candidates = self._candidates.limited(
            among_nodes, self._fitted.context.network if new else None
        )
        calibrated = self._new_pair_learner(among_nodes) if new else None
        return candidates.best(n, nodes, self._scorer(calibrated), self._n_jobs, self._progress)

    def expected_hits(self, links: Iterable[Sequence[Any]]) -> float:
        """Return how many of these pairs, or links, should prove real, under `assumption`.

        Each counts once, and a known edge counts 1.
        """
        return float(self._outcomes(links).probability.sum())

    def hits_interval(self, links: Iterable[Sequence[Any]], level: float = 0.9) -> tuple[int, int]:
        """Return the least and the most hits to expect of these pairs, or links, at this `level`.

        It allows for chance, for errors that pairs share at a node, and for the fit's own error.
        It does not allow for a wrong `missing_share`, or for a false `assumption`.
        """
        return interval_of([self._outcomes(links)], level)

    def explain(self, u: Hashable, v: Hashable) -> Table:
        """Return the reasons for a pair's probability, whose contributions add up to its log-odds.

        The last row is where a typical pair stands. Reasons that go together share their credit.
        """
        ends = self._candidates.pairs.oriented(*self._tensor.nodes.pair_positions([(u, v)], "u, v"))
        if self._candidates.absent.hides(*ends):
            rows = [("tested, and absent", -math.inf)]
        elif ends[0] == ends[1] or self._candidates.are_ruled_out(*ends):
            rows = [("no possible pair", -math.inf)]
        else:
            words = self._features.words(*self._tensor.nodes.positions([u, v]).tolist())
            baseline, parts = self._contributions(*ends)
            rows = [(words.get(reason, reason), part) for reason, part in parts.items()]
            rows.sort(key=lambda row: -row[1])
            rows.append(("a typical pair", baseline))
        probability = logistic(sum(part for _, part in rows))
        caption = f"({u!r}, {v!r}): probability {probability:.3g}, {self.assumption}"
        return Table(("reason", "contribution"), rows, printable(caption), index=1)

    def leading_reason(self, u: Hashable, v: Hashable) -> str:
        """Return the first reason of `explain`, unless the pair is a known edge reversed."""
        pairs = self._candidates.pairs
        reasons = self.explain(u, v).column("contribution")
        reverse = self._tensor.nodes.pair_positions([(v, u)], "u, v")
        if pairs.directed and pairs.is_edge(*reverse) and reasons.get(REVERSED, 0) > 0:
            return REVERSED
        return next(iter(reasons))

    def suspect_links(self, n: int = 10, *, n_jobs: int | None = None) -> list[Link]:
        """Return the `n` known edges with the least support, as (u, v, probability), least first.

        Each tenth of the edges is judged without itself, which takes about as long as the fit.
        The probability is the one that the pair would have if it were no known edge.
        """
        n = whole_number("n", n, least=0)
        context = self._fitted.context
        rounds = deletion_rounds(
            self._candidates.pairs, context.recipe, _N_SUSPECT_FOLDS, context.network.seed
        )
        if not rounds:
            return []
        tables = all_tables([self._tensor], rounds, n_jobs or self._n_jobs, self._progress)
        log_odds = self._fitted.by_kind[NON_EDGE].log_odds(np.hstack(tables))
        least = np.argsort(log_odds, kind="stable")[:n]
        source, target = np.hstack([fold.edges for fold in folds_of(rounds)])[:, least]
        return list(self._tensor.nodes.links(source, target, logistic(log_odds[least])))

    def on(self, other: Any, *, missing: Missing = None, between: Any = None) -> "LinkModel":
        """Apply what the model has learned to another network with the same layer names.

        Nothing is learned from `other`. A model of an empty layer ignores that layer's edges
        there, and a forecast takes other slices or waves.
        """
        fitted = self._fitted
        recipe = fitted.context.recipe
        attributes = list(self._tensor.nodes.attributes) or None
        if fitted.regime == FORECAST:
            first_wave: Any = self._tensor.layers[: recipe.n_relations]
            is_of_waves = isinstance(first_wave[0], tuple) and first_wave[recipe.relation] == (
                0,
                self.layer,
            )
            relations = [name for _, name in first_wave] if is_of_waves else None
            tensor, own_recipe, _ = history(
                other,
                self.layer if is_of_waves else None,
                missing,
                attributes,
                relations,
            )
            recipe = replace(recipe, times=own_recipe.times)
            layer = tensor.n_layers - 1
            if tensor.layer_is_directed[layer] != fitted.context.directed:
                raise InputError("the other slices must have the same direction as the model's")
        else:
            tensor = lined_up(
                to_tensor(other, fitted.weight, missing, attributes, layer=self.layer),
                self._tensor,
                self.layer,
                "the other network",
            )
            layer = fitted.context.layer
        if fitted.regime == EMPTY:
            tensor = emptied(tensor, [layer])
        candidates = Candidates.of(with_sides(tensor, tensor.layers[layer], between), layer)
        if (
            fitted.regime == MISSING
            and self._candidates.pairs.n_edges
            and not candidates.pairs.n_edges
        ):
            raise InputError(
                f"the model needs known edges of layer {self.layer!r}, and the other network has "
                "none; use nxm.fit_link_model(other, layer, learn_from=[network]) instead"
            )
        context = LayerContext(
            NetworkView(candidates.pairs.tensor, fitted.context.network.seed), layer, recipe
        )
        applied = replace(fitted, context=context, candidates=candidates)
        return LinkModel(applied, Features(context), self._n_jobs, self._progress)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file for `load_link_model`. A failed write leaves the old one.

        The file holds the known edges of all layers, and the attributes that the model uses.
        """
        save_fits([self._fitted], [self._probe()], path, is_collection=False)

    def __repr__(self) -> str:
        if self._fitted.regime != MISSING:
            subject = (
                "the next slice"
                if self._fitted.regime == FORECAST
                else f"the empty layer {self.layer!r}"
            )
            return f"<LinkModel of {subject}: its probabilities hold {self.assumption}>"
        return (
            f"<LinkModel of layer {self.layer!r}: {percent(self.missing_share)} of its links "
            f"taken as missing; its probabilities hold {self.assumption}>"
        )

    def _summary(self) -> Table:
        return Table(("features", "share"), list(self.features.items()), repr(self)[1:-1])

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        fitted = replace(self._fitted, context=self._fitted.context.fresh())
        return type(self), (fitted, None, self._n_jobs, self._progress)

    @lazy
    def _features(self) -> Features:
        return Features(self._fitted.context.fresh())

    @lazy
    def _kinds(self) -> PairKinds:
        return PairKinds(self._candidates)

    def _is_new(self, u: Hashable, v: Hashable) -> bool:
        """Tell whether no layer links the pair."""
        ends = self._tensor.nodes.pair_positions([(u, v)], "u, v")
        return bool(self._candidates.limited(None, self._fitted.context.network).are_new(*ends)[0])

    def _probe(self) -> tuple[np.ndarray, np.ndarray]:
        """Return some pairs and their probabilities, by which a loaded model can check itself."""
        ends = self._candidates.probe_pairs()
        return ends, self._scorer()(*ends)

    def _scorer(self, calibrated: Calibrated | None = None) -> Scorer:
        """Return a function of pairs either way round, which gives self pairs 0."""
        return Links(
            Query(self._candidates.pairs, None), partial(self._probabilities, calibrated=calibrated)
        )._scores

    def _new_pair_learner(self, among: np.ndarray | None) -> Calibrated | None:
        """Unknown pairs and whole layers were learned from gaps of their own kind already."""
        if self._fitted.regime != MISSING or self._candidates.unknown or not self.features:
            return None
        key = None if among is None else among.tobytes()
        if key not in self._of_new_pairs:
            self._of_new_pairs[key] = fit_new_pairs(
                self._fitted, self._features, among, self._n_jobs, self._progress
            )
        return self._of_new_pairs[key]

    def _outcomes(self, links: Iterable[Sequence[Any]]) -> Outcomes:
        pairs = self._candidates.pairs
        listed = list(links) if isinstance(links, Iterable) else links
        u, v = pairs.oriented(*self._tensor.nodes.pair_positions(listed, "links"))
        probability = self._scorer()(u, v)
        level_error = np.zeros(len(u))
        for calibrated, chosen in self._learners(u, v):
            level_error[chosen] = calibrated.level_error
        # A link from top(new=True) keeps the probability that its own learner gave it.
        for of_new in filter(None, self._of_new_pairs.values()):
            stated = np.array([link[2] if len(link) == 3 else -1 for link in listed], object)
            own = self._scorer(of_new)(u, v)
            probability = np.where(stated == own, own, probability)
        probability[pairs.is_edge(u, v)] = 1
        _, first = np.unique(self._tensor.pair_keys(u, v), return_index=True)
        ends = np.array([u, v])[:, first]
        return Outcomes(
            probability[first], ends, self._kinds.are_unknown_nodes(*ends), level_error[first]
        )

    def _learners(self, u: np.ndarray, v: np.ndarray) -> Iterator[tuple[Calibrated, np.ndarray]]:
        """Yield each learner with its pairs. A kind too rare to have one takes the nearest."""
        by_kind = self._fitted.by_kind
        nearest = list(by_kind.values())[-1]
        for kind, chosen in self._kinds.of(u, v).items():
            if chosen.any():
                yield by_kind.get(kind, nearest), chosen

    def _probabilities(
        self, u: np.ndarray, v: np.ndarray, calibrated: Calibrated | None = None
    ) -> np.ndarray:
        score = partial(self._of_chunk, self._features, calibrated)
        if len(u) <= _PAIRS_PER_TASK:
            return score(u, v)
        tasks = [partial(score, *ends) for ends in in_chunks(u, v, _PAIRS_PER_TASK)]
        return np.concatenate(run_here(tasks, "scoring", self._n_jobs, self._progress))

    def _of_chunk(
        self, features: Features, only: Calibrated | None, u: np.ndarray, v: np.ndarray
    ) -> np.ndarray:
        columns = features.table(u, v)
        found = np.zeros(len(u))
        for calibrated, chosen in self._learners(u, v):
            own = columns if chosen.all() else columns[:, chosen]
            found[chosen] = logistic((only or calibrated).log_odds(own))
        return found * ~self._candidates.are_ruled_out(u, v)

    def _contributions(self, u: np.ndarray, v: np.ndarray) -> tuple[float, dict[str, float]]:
        """Split the score by reason, and stretch the parts as the curve stretches their sum."""
        ((calibrated, _),) = self._learners(u, v)
        column = self._features.table(u, v)
        parts = calibrated.learner.contributions(column[:, 0])
        (score,) = calibrated.learner.scores(column)
        total, baseline = calibrated.curve.log_odds(np.array([score, score - parts.sum()]))
        stretch = (total - baseline) / parts.sum() if parts.sum() else 1
        return float(baseline), by_reason(self._features.listed, parts * stretch)
