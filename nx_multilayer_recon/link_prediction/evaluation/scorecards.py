"""The results of an evaluation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..._utils.display import HasTable, ShownAsTable, Table
from ..._utils.ranking import BANDS, Ranking

if TYPE_CHECKING:
    import pandas as pd

_MEASURES = ("auc", "average_precision", "precision_at_n")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(ShownAsTable):
    """How well one predictor found hidden edges.

    Attributes
    ----------
    name : str
    auc, average_precision, precision_at_n : float
        Means over the repeats.
    auc_std, average_precision_std, precision_at_n_std : float
        Standard deviations over the repeats.
    n : int
        The length of the list whose precision is measured.
    hits, expected_hits : float
        The hidden edges among the top `n`, and the sum of those pairs' scores. For a predictor of
        probabilities the two should agree. It is NaN if any score lies outside 0 to 1.
    mrr : float
        The filtered mean reciprocal rank of a hidden edge among the non-edges that share its
        source, and among those that share its target. It is exact if the layer has at most
        `max_non_edges` non-edges, or very few hidden edges. Otherwise it is an estimate. Each
        repeat then asks for about `max_non_edges` / 1250 random ends of hidden edges, and ranks
        each among a stratified sample of rivals that has all of the nearest and the best linked.
        With the defaults, its standard error is at most about 0.015.
    calibration : Table
        For bands of probability: the pairs, their mean score, and the share that were hidden
        edges. It is empty if any score lies outside 0 to 1.
    repeats : Table
        The measures in each repeat.
    roc_curve : (array, array)
        The false and the true positive rates of the mean ROC curve.
    """

    name: str
    auc: float
    auc_std: float
    average_precision: float
    average_precision_std: float
    precision_at_n: float
    precision_at_n_std: float
    n: int
    hits: float
    expected_hits: float
    mrr: float
    calibration: Table
    repeats: Table
    roc_curve: tuple[np.ndarray, np.ndarray]

    def to_pandas(self) -> "pd.DataFrame":
        """Return `repeats` as a DataFrame."""
        return self.repeats.to_pandas()

    def __repr__(self) -> str:
        return (
            f"<Evaluation of {self.name}: AUC {self.auc:.3f} (sd {self.auc_std:.3f}), "
            f"average precision {self.average_precision:.3f}, "
            f"precision at {self.n} {self.precision_at_n:.3f}>"
        )

    def _summary(self) -> Table:
        return Comparison({self.name: self}).table


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(HasTable, Mapping[str, Evaluation]):
    """Several predictors judged on the same hidden edges. ``comparison[name]`` gives one.

    Attributes
    ----------
    evaluations : dict of name to Evaluation
    """

    evaluations: dict[str, Evaluation]

    def __getitem__(self, name: str) -> Evaluation:
        return self.evaluations[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.evaluations)

    def __len__(self) -> int:
        return len(self.evaluations)

    @property
    def table(self) -> Table:
        """A row for each predictor."""
        columns = [measure + suffix for measure in _MEASURES for suffix in ("", "_std")]
        columns += ["hits", "expected_hits"]
        rows = [(e.name, *(getattr(e, c) for c in columns)) for e in self.evaluations.values()]
        return Table(("predictor", *columns), rows)

    def __repr__(self) -> str:
        return str(self.table)


def summarised(name: str, n: int, rankings: Sequence[Ranking], mrrs: Sequence[float]) -> Evaluation:
    rows = [[getattr(ranking, measure) for measure in _MEASURES] for ranking in rankings]
    figures = {}
    for measure, values in zip(_MEASURES, np.transpose(rows), strict=True):
        figures[measure] = float(values.mean())
        figures[f"{measure}_std"] = float(values.std(ddof=min(1, len(values) - 1)))
    false_rate, true_rate = np.mean([ranking.roc_curve for ranking in rankings], axis=0)
    hits = np.array([(ranking.hits, ranking.expected_hits) for ranking in rankings])
    figures["hits"], figures["expected_hits"] = hits.mean(axis=0).tolist()
    table = Table((*_MEASURES, "hits", "expected_hits"), np.c_[rows, hits].tolist())
    bands = [
        (f"{low:g} to {high:g}", pairs / len(rankings), scores / pairs, edges / pairs)
        for low, high, (pairs, scores, edges) in zip(
            BANDS, BANDS[1:], np.sum([r.bands for r in rankings], axis=0).tolist(), strict=False
        )
        if pairs > 0
    ]
    calibration = Table(("probability", "pairs", "predicted", "observed"), bands, index=1)
    return Evaluation(
        name=name,
        n=n,
        calibration=calibration,
        repeats=table,
        roc_curve=(false_rate, true_rate),
        mrr=float(np.mean(mrrs)),
        **figures,
    )
