"""A fitted link model, and the questions that it answers."""

import math
import os
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .._data.nodes import Link
from .._data.query import EdgeBunch, Links, Query, in_chunks
from .._data.tensor import Tensor
from .._data.two_mode import with_sides
from .._data.unobserved import Missing
from .._utils.arrays import logistic
from .._utils.checks import one_or_many, proportion, whole_number
from .._utils.display import RowList, ShownAsTable, Table, counted, in_words, percent, printable
from .._utils.lazy import lazy
from .._utils.memory import require_memory
from .._utils.parallel import run_here
from .calibration import Calibrated, Share, log_odds_of, on_curve
from .candidates import Candidates
from .features import Features, LayerContext, NetworkView, by_reason
from .features.votes import REVERSED
from .gaps import NON_EDGE
from .gaps.gap import all_tables, folds_of
from .gaps.kinds import Kind
from .gaps.one_layer import deletion_rounds, pairs_by_kind
from .intervals import Outcomes, interval_of, left_of_share, left_of_total
from .storage import save_models

_N_SUSPECT_FOLDS = 10
_PAIRS_PER_TASK = 1 << 15
_FOR_NEW_NODES = (
    "is taken to have been looked at, with only a few links missed. If nobody has looked, say so "
    "with missing=nxm.unobserved(touching=nodes, layers=[layer]), which may expect far more"
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinkModel(ShownAsTable):
    """The result of `fit_link_model` or `fit_forecast`.

    It never changes, and a pair has one probability however it is asked for. Its queries fit
    nothing, apart from `suspect_links`.
    """

    _context: LayerContext  # whose recipe names the learners' features
    _candidates: Candidates
    _kind: Kind
    _by_pairs: Mapping[str, Calibrated]  # for the non-edges, and for each kind of unknown pair
    _share: Share
    _importance: Mapping[str, float]  # by reason
    _weight: Hashable = None  # the edge attribute that was used, for another network
    _n_jobs: int | None = None
    _progress: bool | None = None

    @property
    def layer(self) -> Hashable:
        """The layer whose links are in question."""
        return self._tensor.layers[self._context.layer]

    @property
    def assumption(self) -> str:
        """What the probabilities rest on, such as "if links are missing at random"."""
        return self._kind.assumption

    @property
    def missing_share(self) -> float:
        """The share of the layer's links that was missing among its non-edges before any test.

        It is estimated if there are results of tests, and else stated or assumed. The non-edges'
        probabilities rest on it; their order, and the probabilities of unknown pairs, do not.
        """
        return self._share.value

    @property
    def missing_share_bound(self) -> float:
        """The largest share that the likeliest pairs suggest, if links are missing at random.

        It is no estimate, and no limit: far more can be missing between little studied nodes.
        """
        return self._share.bound

    @property
    def n_tested(self) -> int:
        """The number of pairs whose results the model was given."""
        return sum(self._candidates.results(are_links).shape[1] for are_links in (True, False))

    @property
    def features(self) -> dict[str, float]:
        """Each group of features' share of the standardised coefficients, largest first.

        It is empty if there were too few edges to learn from.
        """
        return dict(self._importance)

    @property
    def layers(self) -> dict[Hashable, float]:
        """Each other layer's share in the vote and in the walks across layers, largest first."""
        context = self._context
        weights = context.layer_weights
        order = np.argsort(-weights, kind="stable")
        return {self._tensor.layers[k]: float(weights[k]) for k in order if k != context.layer}

    def predict(self, ebunch: EdgeBunch = None) -> Iterator[Link]:
        """Yield (u, v, probability) for `ebunch`.

        Parameters
        ----------
        ebunch : iterable of node pairs, optional
            By default the unknown pairs if the layer has any, and else the untested non-edges.
        """
        query = Query.of(self._tensor, self.layer, ebunch)
        if query.given is not None and len(query.given[0]) > 1:
            is_edgeless = self._are_edgeless[np.array(query.given)]
            if is_edgeless.any(axis=0).all():
                self._warn_of(np.array(query.given)[is_edgeless])
        return Links(query, self._probabilities, self._candidates.listed())

    def matrix(
        self, sources: Iterable[Hashable] | None = None, targets: Iterable[Hashable] | None = None
    ) -> np.ndarray:
        """Return the probabilities of `predict` as an array, ordered as the nodes are given.

        Parameters
        ----------
        sources, targets : iterable of nodes, optional
            The rows and the columns. By default all nodes, in the order of `MultilayerGraph.nodes`.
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
        for ends in (rows, columns):
            if self._are_edgeless[ends].all():
                self._warn_of(ends)
        found = np.zeros((len(rows), len(columns)))
        n_rows = max(1, 16 * _PAIRS_PER_TASK // max(len(columns), 1))
        for first in range(0, len(rows), n_rows):
            some = rows[first : first + n_rows]
            scores = self._probabilities(np.repeat(some, len(columns)), np.tile(columns, len(some)))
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
        """Return the `n` likeliest of `predict` as (u, v, probability), best first.

        Parameters
        ----------
        n : int
            How many links to return.
        nodes : iterable, optional
            List only links that have an end among these nodes.
        among : iterable, optional
            List only links that have both ends among these nodes.
        new : bool
            List only pairs that no layer links. To plan a later screen, also fit with ``new=True``.
        """
        if nodes is not None:
            nodes = one_or_many(nodes, self._tensor.nodes)
            self._warn_of(self._tensor.nodes.select(nodes))
        return RowList(self._top(n, nodes, among, new), ("source", "target", "probability"))

    def expected_hits(self, links: Iterable[Sequence[Any]]) -> float:
        """Return how many of these pairs, or links, should prove real, under `assumption`.

        Parameters
        ----------
        links : iterable of (u, v) or (u, v, probability)
            Each pair counts once, and a known edge counts 1.
        """
        return float(self._chances(*self._distinct(links)).sum())

    def hits_interval(self, links: Iterable[Sequence[Any]], level: float = 0.9) -> tuple[int, int]:
        """Return the least and the most hits to expect of these pairs, or links, at this `level`.

        It allows for chance, for errors that pairs share at a node, and for the fit's own error.
        It does not allow for a false `assumption` or, before any test, for a wrong `missing_share`.
        It promises no more hits than `links_left` allows.

        Parameters
        ----------
        links : iterable of (u, v) or (u, v, probability)
            Each pair counts once, and a known edge counts 1.
        level : float
            The chance that the interval holds the real number.
        """
        return interval_of([self._outcomes(links, level)], level)

    def links_left(self, level: float = 0.9) -> tuple[float, int, int]:
        """Return how many links are still to be found, as (expected, low, high).

        They are among the unknown pairs if the layer has any, and else among its untested
        non-edges. Before any test, their number follows from `missing_share`. If you did not state
        that, the data cannot tell it, and the interval runs from 0 to `missing_share_bound`.

        Parameters
        ----------
        level : float
            The chance that the interval holds the real number.
        """
        level = proportion("level", level)
        if by_share := self._left_by_share(level):
            return by_share
        total = self._candidates.total(self._probabilities, self._n_jobs, self._progress)
        level_error = list(self._by_pairs.values())[-1].level_error
        return left_of_total(total, level_error, self._n_open, level)

    def explain(self, u: Hashable, v: Hashable) -> Table:
        """Return the reasons for a pair's probability, whose contributions add up to its log-odds.

        The last row is where a typical pair stands. Reasons that go together share their credit.

        Parameters
        ----------
        u, v : nodes
            The pair.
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
        for node in (u, v):
            if self._are_edgeless[self._tensor.nodes.positions([node])]:
                caption += f". {node!r} has no edge in the layer, and {_FOR_NEW_NODES}"
                break
        return Table(("reason", "contribution"), rows, printable(caption), index=1)

    def leading_reason(self, u: Hashable, v: Hashable) -> str:
        """Return the first reason of `explain`, unless the pair is a known edge reversed.

        Parameters
        ----------
        u, v : nodes
            The pair.
        """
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

        Parameters
        ----------
        n : int
            How many edges to return.
        n_jobs : int, optional
            The number of threads, or -1 for all cores. By default that of the fit.
        """
        n = whole_number("n", n, least=0)
        context = self._context
        rounds = deletion_rounds(
            self._candidates.pairs, context.recipe, _N_SUSPECT_FOLDS, context.network.seed
        )
        if not rounds:
            return []
        tables = all_tables([self._tensor], rounds, n_jobs or self._n_jobs, self._progress)
        log_odds = log_odds_of(self._by_pairs[NON_EDGE], np.hstack(tables))
        least = np.argsort(log_odds, kind="stable")[:n]
        source, target = np.hstack([fold.edges for fold in folds_of(rounds)])[:, least]
        links = self._tensor.nodes.links(source, target, logistic(log_odds[least]))
        return RowList(links, ("source", "target", "probability"))

    def on(self, other: Any, *, missing: Missing = None, between: Any = None) -> "LinkModel":
        """Apply what the model has learned to another network with the same layer names.

        Nothing is learned from `other`. A model of an empty layer ignores that layer's edges
        there, and a forecast takes other slices or waves.

        Parameters
        ----------
        other : multilayer network
            It needs every layer in which the model's network has edges.
        missing : Unobserved, optional
            Pairs of `other` that nobody looked at: see `unobserved`.
        between : two collections of nodes, optional
            The sides of its layer, if it is two-mode and does not know them.
        """
        tensor, layer, recipe = self._kind.arrange(self._context, other, self._weight, missing)
        candidates = Candidates.of(with_sides(tensor, tensor.layers[layer], between), layer)
        network = NetworkView(candidates.pairs.tensor, self._context.network.seed)
        return replace(self, _context=LayerContext(network, layer, recipe), _candidates=candidates)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file for `load_link_model`. A failed write leaves the old one.

        Parameters
        ----------
        path : path
            The file. It holds the known edges of all layers, and the attributes that are used.
        """
        save_models([self], path, is_collection=False)

    def __repr__(self) -> str:
        subject = self._kind.subject.format(self.layer)
        return f"<LinkModel of {subject}: {self._basis}its probabilities hold {self.assumption}>"

    def _summary(self) -> Table:
        return Table(("features", "share"), list(self.features.items()), repr(self)[1:-1])

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what was computed for speed."""
        return vars(replace(self, _context=self._context.fresh()))

    @property
    def _basis(self) -> str:
        if not self._kind.has_share:
            return ""
        if self._candidates.is_screened:
            tests = counted(self.n_tested, "test")
            return f"{percent(self.missing_share)} of its links were missing, by {tests}; "
        return f"{percent(self.missing_share)} of its links taken as missing; "

    @property
    def _tensor(self) -> Tensor:
        return self._candidates.pairs.tensor

    @lazy
    def _features(self) -> Features:
        return Features(self._context.fresh())

    @lazy
    def _are_edgeless(self) -> np.ndarray:
        """Which nodes have no edge in a layer that has some, although their pairs were observed."""
        candidates = self._candidates
        N = self._tensor.n_nodes
        degree = np.bincount(np.ravel(candidates.pairs.edges), minlength=N)
        is_unknown = candidates.are_unknown_nodes(np.arange(N), np.arange(N)).any(axis=0)
        return (degree == 0) & ~is_unknown & degree.any()

    def _warn_of(self, nodes: np.ndarray) -> None:
        edgeless = np.unique(nodes[self._are_edgeless[nodes]])
        if len(edgeless):
            names = in_words([repr(self._tensor.nodes.labels[node]) for node in edgeless], most=3)
            warnings.warn(
                f"layer {self.layer!r} has no edge at {names}. Such a node {_FOR_NEW_NODES}",
                stacklevel=3,
            )

    def _top(self, n: int, nodes: Any, among: Any, new: bool) -> list[Link]:
        candidates = self._candidates.limited(
            self._context.network,
            None if among is None else self._tensor.nodes.select(among),
            new or self._kind.is_of_new_pairs,
        )
        return candidates.best(n, nodes, self._probabilities, self._n_jobs, self._progress)

    def _is_new(self, u: Hashable, v: Hashable) -> bool:
        """Tell whether no layer links the pair."""
        ends = self._tensor.nodes.pair_positions([(u, v)], "u, v")
        return bool(self._candidates.limited(self._context.network, new=True).are_new(*ends)[0])

    def _left_by_share(self, level: float) -> tuple[float, int, int] | None:
        """Return the links left, if the missing share tells them."""
        candidates = self._candidates
        is_told = self._kind.has_share and (self._importance or not self.n_tested)
        n_found = candidates.results(are_links=True).shape[1]
        n_known = candidates.pairs.n_edges - n_found
        if not is_told or candidates.unknown or not n_known:
            return None
        return left_of_share(self._share, n_known, n_found, self._n_open, level)

    @property
    def _n_open(self) -> int:
        return self._candidates.most - self._candidates.results(are_links=False).shape[1]

    def _distinct(self, links: Iterable[Sequence[Any]]) -> tuple[np.ndarray, np.ndarray]:
        return self._candidates.pairs.distinct(*self._tensor.nodes.pair_positions(links, "links"))

    def _chances(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Return the probabilities, with 1 for a link that is known or was found."""
        is_known = self._candidates.pairs.is_edge(u, v) | self._candidates.found.hides(u, v)
        return np.where(is_known, 1.0, self._probabilities(u, v))

    def _outcomes(self, links: Iterable[Sequence[Any]], level: float) -> Outcomes:
        u, v = self._distinct(links)
        left = self._left_by_share(proportion("level", level))
        most_left = left[2] if left else math.inf
        level_error = np.zeros(len(u))
        for calibrated, chosen in self._learners(u, v):
            level_error[chosen] = calibrated.level_error
        is_unknown_end = self._candidates.are_unknown_nodes(u, v)
        return Outcomes(
            self._chances(u, v), np.array([u, v]), is_unknown_end, level_error, most_left
        )

    def _learners(self, u: np.ndarray, v: np.ndarray) -> Iterator[tuple[Calibrated, np.ndarray]]:
        """Yield each learner with its pairs. A kind too rare to have one takes the nearest."""
        nearest = list(self._by_pairs.values())[-1]
        for kind, chosen in pairs_by_kind(self._candidates, u, v).items():
            if chosen.any():
                yield self._by_pairs.get(kind, nearest), chosen

    def _probabilities(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Score pairs that are given either way round. One that cannot be a link gets 0."""
        u, v = self._candidates.pairs.oriented(u, v)
        score = partial(self._of_chunk, self._features)
        if len(u) <= _PAIRS_PER_TASK:
            return score(u, v)
        tasks = [partial(score, *ends) for ends in in_chunks(u, v, _PAIRS_PER_TASK)]
        return np.concatenate(run_here(tasks, "scoring", self._n_jobs, self._progress))

    def _of_chunk(self, features: Features, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        columns = features.table(u, v)
        found = np.zeros(len(u))
        for calibrated, chosen in self._learners(u, v):
            own = columns if chosen.all() else columns[:, chosen]
            found[chosen] = logistic(log_odds_of(calibrated, own))
        return found * ((u != v) & ~self._candidates.are_ruled_out(u, v))

    def _contributions(self, u: np.ndarray, v: np.ndarray) -> tuple[float, dict[str, float]]:
        """Split the score by reason, and stretch the parts as the curve stretches their sum."""
        ((calibrated, _),) = self._learners(u, v)
        column = self._features.table(u, v)
        parts = calibrated.learner.contributions(column[:, 0])
        (score,) = calibrated.learner.scores(column)
        total, baseline = on_curve(calibrated.curve, np.array([score, score - parts.sum()]))
        stretch = (total - baseline) / parts.sum() if parts.sum() else 1
        return float(baseline), by_reason(self._features.listed, parts * stretch)
