"""A fitted link model, and the questions that it answers."""

import math
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._data.nodes import Link
from .._data.query import EdgeBunch, Links, Query, Scorer, in_chunks
from .._data.tensor import Tensor
from .._utils.arrays import logistic
from .._utils.checks import whole_number
from .._utils.display import ShownAsTable, Table, percent, printable
from .._utils.parallel import Workers, run_here
from .calibration import Curve
from .candidates import Candidates
from .features.families import Features
from .features.family import Feature
from .features.votes import REVERSED
from .gaps import NON_EDGE, Kinds
from .learner import Learner
from .training import edge_folds, fold_table

_N_SUSPECT_FOLDS = 10
_PAIRS_PER_TASK = 1 << 14


@dataclass(frozen=True)
class Calibrated:
    """The learner for one kind of pair, with the curve from its scores to log-odds."""

    learner: Learner
    curve: Curve

    def log_odds(self, columns: np.ndarray) -> np.ndarray:
        return self.curve.log_odds(self.learner.scores(columns))


@dataclass(frozen=True, eq=False, repr=False)
class LinkModel(ShownAsTable):
    """The result of `fit_link_model`. Its queries fit nothing, apart from `suspect_links`.

    Attributes
    ----------
    layer : name
    missing_share : float
        The share of the layer's links that is taken to be missing among its non-edges. Their
        probabilities rest on it; their order, and the probabilities of unknown pairs, do not.
    missing_share_bound : float
        The largest share that the data allow. Where no pair looks sure it is near 1, so it is
        no estimate.
    features : dict
        Each group of features' share of the regression's standardised coefficients, largest
        first. It is empty if there were too few edges to learn from.
    """

    layer: Hashable
    missing_share: float
    missing_share_bound: float
    features: dict[str, float]
    _candidates: Candidates
    _kinds: Kinds
    _features: Features
    _by_kind: Mapping[str, Calibrated]
    _n_jobs: int | None = None
    _progress: bool | None = None

    @property
    def layers(self) -> dict[Hashable, float]:
        """Each other layer's share in the vote and in the walks across layers, largest first."""
        setting = self._features.setting
        weights, names = setting.views.layer_weights, setting.tensor.layers
        return {names[r]: float(weights[r]) for r in np.argsort(-weights, kind="stable")[:-1]}

    def predict(self, ebunch: EdgeBunch = None) -> Iterator[Link]:
        """Yield (u, v, probability) for `ebunch`.

        By default it lists the unknown pairs if `missing` named any, and else the non-edges.
        """
        query = Query.of(self._tensor, self.layer, ebunch)
        return Links(query, self._probabilities, self._candidates.listed())

    def top(self, n: int = 10, *, nodes: Iterable[Hashable] | None = None) -> list[Link]:
        """Return the `n` likeliest of `predict`, best first, or of those with an end in `nodes`."""
        return self._candidates.best(n, nodes, self._scorer(), self._n_jobs, self._progress)

    def expected_hits(self, links: Iterable[Sequence[Any]]) -> float:
        """Return how many of these pairs, or links, should prove real. Each counts once."""
        ends = self._tensor.nodes.pair_positions((_pair_of(link) for link in links), "links")
        source, target = self._candidates.pairs.distinct(*ends)
        is_known = self._candidates.pairs.is_edge(source, target)
        return float(np.where(is_known, 1, self._scorer()(source, target)).sum())

    def explain(self, u: Hashable, v: Hashable) -> Table:
        """Return the reasons for a pair's probability, whose contributions add up to its log-odds.

        The last row is where a typical pair stands. Reasons that go together share their credit.
        """
        ends = self._candidates.pairs.oriented(*self._tensor.nodes.pair_positions([(u, v)], "u, v"))
        if ends[0] == ends[1] or self._candidates.are_ruled_out(*ends):
            why = (
                "tested, and absent" if self._candidates.absent.hides(*ends) else "no possible pair"
            )
            rows = [(why, -math.inf)]
        else:
            words = self._features.words(int(ends[0][0]), int(ends[1][0]))
            baseline, parts = self._contributions(*ends)
            rows = sorted(((words.get(k, k), x) for k, x in parts.items()), key=lambda row: -row[1])
            rows.append(("a typical pair", baseline))
        caption = f"({u!r}, {v!r}): probability {logistic(sum(x for _, x in rows)):.3g}"
        return Table(("reason", "contribution"), rows, printable(caption), index=1)

    def leading_reason(self, u: Hashable, v: Hashable) -> str:
        """Return the first reason of `explain`, unless the pair is a known edge reversed."""
        ends = self._tensor.nodes.pair_positions([(v, u)], "u, v")
        pairs, reasons = self._candidates.pairs, {row[0]: row[1] for row in self.explain(u, v).rows}
        is_reversed = pairs.directed and pairs.is_edge(*ends) and reasons.get(REVERSED, 0) > 0
        return REVERSED if is_reversed else next(iter(reasons))

    def suspect_links(self, n: int = 10, *, n_jobs: int | None = None) -> list[Link]:
        """Return the `n` known edges with the least support, as (u, v, probability), least first.

        Each tenth of the edges is judged without itself, which takes about as long as the fit.
        The probability is the one that the pair would have if it were no known edge.
        """
        n, setting = whole_number("n", n, least=0), self._features.setting
        folds = edge_folds(self._candidates.pairs, _N_SUSPECT_FOLDS, setting.seed)
        judge = partial(fold_table, learns=bool(self.features))
        tables = Workers(setting, n_jobs or self._n_jobs, self._progress).map(judge, folds, "folds")
        log_odds = np.concatenate([np.zeros(0), *map(self._by_kind[NON_EDGE].log_odds, tables)])
        least = np.argsort(log_odds, kind="stable")[:n]
        source, target = np.hstack([np.zeros((2, 0), int), *(fold.edges for fold in folds)])[
            :, least
        ]
        return list(self._tensor.nodes.links(source, target, logistic(log_odds[least])))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file for `load_link_model`. A failed write leaves the old one.

        The file holds the known edges of all layers, and the attributes that the model uses.
        """
        from .storage import save_link_model

        save_link_model(self, path)

    def __repr__(self) -> str:
        return (
            f"<LinkModel of layer {self.layer!r}: {percent(self.missing_share)} of its links "
            f"taken as missing, and at most {percent(self.missing_share_bound)} possible>"
        )

    def _summary(self) -> Table:
        return Table(("features", "share"), list(self.features.items()), repr(self)[1:-1])

    @property
    def _tensor(self) -> Tensor:
        return self._candidates.pairs.tensor

    def _scorer(self) -> Scorer:
        return Links(Query(self._candidates.pairs, None), self._probabilities)._scores

    def _learners(self, u: np.ndarray, v: np.ndarray) -> Iterator[tuple[Calibrated, np.ndarray]]:
        """Yield each learner with its pairs. A kind too rare to have one takes the nearest."""
        nearest = list(self._by_kind.values())[-1]
        for kind, chosen in self._kinds.of(u, v).items():
            if chosen.any():
                yield self._by_kind.get(kind, nearest), chosen

    def _probabilities(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        parts = [partial(self._of_chunk, *ends) for ends in in_chunks(u, v, _PAIRS_PER_TASK)]
        if len(parts) < 2:
            return self._of_chunk(u, v)
        return np.concatenate(run_here(parts, "scoring", self._n_jobs, self._progress))

    def _of_chunk(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        columns, found = self._features.table(u, v), np.zeros(len(u))
        for calibrated, chosen in self._learners(u, v):
            found[chosen] = logistic(
                calibrated.log_odds(columns if chosen.all() else columns[:, chosen])
            )
        return found * ~self._candidates.are_ruled_out(u, v)

    def _contributions(self, u: np.ndarray, v: np.ndarray) -> tuple[float, dict[str, float]]:
        """Split the score by reason, and stretch the parts as the curve stretches their sum."""
        ((calibrated, _),) = self._learners(u, v)
        features = self._features.of(u, v)
        column = np.array([feature.values for feature in features], np.float32)
        parts, (score,) = (
            calibrated.learner.contributions(column[:, 0]),
            calibrated.learner.scores(column),
        )
        total, baseline = calibrated.curve.log_odds(np.array([score, score - parts.sum()]))
        stretch = (total - baseline) / parts.sum() if parts.sum() else 1
        return float(baseline), by_reason(features, parts * stretch)


def by_reason(features: Sequence[Feature], values: np.ndarray) -> dict[str, float]:
    totals: dict[str, float] = {}
    for feature, value in zip(features, values.tolist(), strict=True):
        totals[feature.reason] = totals.get(feature.reason, 0) + value
    return totals


def _pair_of(link: Any) -> Any:
    return link[:2] if isinstance(link, tuple | list) and len(link) == 3 else link
