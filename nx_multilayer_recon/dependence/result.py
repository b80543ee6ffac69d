"""The outcome of one test, and how it is put into words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._engine import Model
from .._utils.display import ShownAsTable, Table, counted, p_text
from ..nntuck import NNTuckFit
from ..nntuck.result import as_fit
from .nested import NestedModels

_LEVEL = 0.05
_METHOD_NAMES = {"crossfit": "cross-fitted", "chi2": "chi-square", "split": "split"}


@dataclass(frozen=True, eq=False, repr=False)
class DependenceTest(ShownAsTable):
    """The result of `layer_dependence_test`. Printing it gives a sentence.

    "crossfit" does not need the fits to all the data, so it makes them when they are first read.

    Attributes
    ----------
    method : str
    statistic : float
        For "crossfit", the misfit of the null as a multiple of what chance gives. For "chi2", the
        likelihood ratio. For "split", the same on half of the entries, which may be negative.
    pvalue : float
    null_distribution : array or None
        The resampled statistics of "crossfit".
    """

    method: str
    statistic: float
    pvalue: float
    null_distribution: np.ndarray | None
    _models: NestedModels
    _level: float = _LEVEL

    @property
    def null(self) -> str:
        """The name of the null model."""
        return self._models.null.name

    @property
    def n_layer_groups(self) -> int | None:
        """C of a dependent null."""
        return self._models.null.n_layer_groups

    @property
    def df(self) -> int:
        """How many more parameters the alternative has. Only "chi2" relies on it."""
        return self._models.df

    @property
    def likelihood_ratio(self) -> float:
        """Twice the alternative's gain in log-likelihood on all the data. It is never negative."""
        return self._models.likelihood_ratio

    @cached_property
    def null_fit(self) -> NNTuckFit:
        """The null model, fitted to all the data."""
        return as_fit(self._models.tensor, self._models.null, self._models.solutions[0])

    @cached_property
    def alternative_fit(self) -> NNTuckFit:
        """The larger model, fitted to all the data."""
        return as_fit(self._models.tensor, self._models.alternative, self._models.solutions[1])

    def __str__(self) -> str:
        null = self._models.null
        finding = "there is evidence" if self.pvalue <= self._level else "there is no evidence"
        caution = " On real networks this test rejects too often." if self.method == "chi2" else ""
        return (
            f"The {self._title()}, with K={null.n_communities}, gives "
            f"{p_text(self.pvalue)}. At level {self._level:g}, {finding} that {_denial(null)}."
            f"{caution}"
        )

    def __repr__(self) -> str:
        return f"<DependenceTest: {self._title()}, {p_text(self.pvalue)}>"

    def _title(self) -> str:
        null, alternative = self._models.null, self._models.alternative
        return f"{_METHOD_NAMES[self.method]} test of {null} against {alternative}"

    def _summary(self) -> Table:
        return Table.of_facts(str(self), {"statistic": self.statistic, "p": self.pvalue})


def _denial(null: Model) -> str:
    """Say what follows if a null is false."""
    if null.n_layer_groups is None:
        return "the layers differ"
    if null.n_layer_groups == 1:
        return "the layers differ in more than their density"
    return f"the layers need more than {counted(null.n_layer_groups, 'pattern')}"
