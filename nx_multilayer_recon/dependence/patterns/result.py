"""The outcome of one test, and how it is put into words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..._engine import Model
from ..._utils.display import HasTable, Table, counted, in_words, p_text
from ...nntuck import NNTuckFit
from ..resampling import Outcome

METHOD_NAMES = {
    "permutation": "permutation",
    "crossfit": "cross-fitted",
    "chi2": "chi-square",
    "split": "split",
}


@dataclass(frozen=True, eq=False, repr=False)
class DependenceTest(HasTable):
    """The result of `layer_dependence_test`. Printing it gives a sentence.

    Attributes
    ----------
    method : str
    statistic : float
        For "permutation" and "crossfit", how many standard deviations the data lie above what the
        null gives. For "chi2", the likelihood ratio. For "split", the same on half of the
        entries, which may be negative.
    pvalue : float
    null_distribution : array or None
        The resampled statistics of "permutation" and "crossfit".
    differences : tuple of str
        What "permutation" finds to differ, strongest first: "density", "weights", "node activity"
        or "community patterns". Each is tested given those before it in this list, so it can be
        empty although the null is rejected.
    df : int
        How many more parameters the alternative has. Only "chi2" relies on it.
    null_fit, alternative_fit : NNTuckFit
        Both models on all the data. Only "chi2" and "split" rest on them. The other tests spend
        a bounded effort on them, so on a large network they may not have converged.
    """

    method: str
    statistic: float
    pvalue: float
    null_distribution: np.ndarray | None
    differences: tuple[str, ...]
    df: int
    null_fit: NNTuckFit
    alternative_fit: NNTuckFit
    _aspects: Mapping[str, tuple[float, float]]
    _models: tuple[Model, Model]
    _level: float

    @property
    def null(self) -> str:
        """The name of the null model."""
        return self._models[0].name

    @property
    def n_layer_groups(self) -> int | None:
        """C of a dependent null."""
        return self._models[0].n_layer_groups

    @property
    def likelihood_ratio(self) -> float:
        """Twice the alternative's gain in log-likelihood on all the data. It is never negative."""
        return 2 * (self.alternative_fit.log_likelihood - self.null_fit.log_likelihood)

    @property
    def table(self) -> Table:
        """The test, and then each aspect of "permutation"."""
        rows = [(str(self._models[0]), self.statistic, self.pvalue)]
        rows += [(f"same {name}", *found) for name, found in self._aspects.items()]
        judged = [(*row, row[2] <= self._level) for row in rows]
        return Table(
            ("null model", "statistic", "p", "rejected"),
            judged,
            str(self),
            index=1,
            has_pvalues=True,
        )

    def __str__(self) -> str:
        null = self._models[0]
        finding = "there is evidence" if self.pvalue <= self._level else "there is no evidence"
        size = f", with K={null.n_communities}," * (self.null_distribution is None)
        what = f" in {in_words(self.differences)}" if self.differences else ""
        is_unexplained = self.method == "permutation" and self.pvalue <= self._level and not what
        denial = (
            "the layers are not interchangeable pair by pair" if is_unexplained else _denial(null)
        )
        caution = " On real networks this test rejects too often." if self.method == "chi2" else ""
        return (
            f"The {self._title()}{size} gives {p_text(self.pvalue)}. "
            f"At level {self._level:g}, {finding} that {denial}{what}.{caution}"
        )

    def __repr__(self) -> str:
        return f"<DependenceTest: {self._title()}, {p_text(self.pvalue)}>"

    def _title(self) -> str:
        return f"{METHOD_NAMES[self.method]} test of {self._models[0]} against {self._models[1]}"


def as_test(
    method: str,
    outcome: Outcome,
    models: tuple[Model, Model],
    fits: tuple[NNTuckFit, NNTuckFit],
    df: int,
    level: float,
) -> DependenceTest:
    aspects = dict(sorted(outcome.aspects.items(), key=lambda item: -item[1][0]))
    differences = tuple(name for name, (_, pvalue) in aspects.items() if pvalue <= level)
    return DependenceTest(
        method, outcome.statistic, outcome.pvalue, outcome.resampled, differences, df,
        *fits, aspects, models, level,
    )  # fmt: skip


def _denial(null: Model) -> str:
    """Say what follows if a null is false."""
    if null.n_layer_groups is None:
        return "the layers differ"
    if null.n_layer_groups == 1:
        return "the layers differ in more than their density"
    return f"the layers need more than {counted(null.n_layer_groups, 'pattern')}"
