"""The result of a regression, and how it is printed."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..._utils.display import HasTable, Table, counted, in_words, printable


@dataclass(frozen=True, eq=False, repr=False)
class LayerRegression(HasTable):
    """The result of `regress_layer`. Printing it gives its table.

    Attributes
    ----------
    layer : hashable
    coefficients : dict
        By term: "intercept", each layer of `on`, "NAME reversed", "same NAME", "difference NAME",
        "sender NAME", "receiver NAME" and each covariate. A coefficient is what one unit of the
        term adds to the mean ("linear"), the log odds ("logit") or the log mean ("poisson").
    pvalues : dict
        Two-sided, for each term by itself. They are not adjusted for their number.
    intervals : dict
        Each coefficient's (low, high), which holds the values that its test does not reject. An end
        is infinite where too few pairs carry the term. It is empty for "qap".
    r_squared : float
        The share of the variance that is explained or, for "logit" and "poisson", of the deviance.
    n_pairs : int
        The pairs that entered. They are ordered unless all layers of the model are undirected.
    family, method : str
    n_permutations : int
        0 for "robust".
    alpha, level : float
    left_out : tuple
        The layers that the default of `on` passed over, since they link other kinds of node.
    """

    layer: Hashable
    coefficients: dict[Hashable, float]
    pvalues: dict[Hashable, float]
    intervals: dict[Hashable, tuple[float, float]]
    r_squared: float
    n_pairs: int
    family: str
    method: str
    n_permutations: int
    alpha: float
    level: float
    left_out: tuple[Hashable, ...]
    _is_two_mode: bool
    _biases: np.ndarray  # of the coefficients. They are small beside one network's error

    @property
    def table(self) -> Table:
        """A row for each term."""
        rows = [
            (term, self.coefficients[term], p, p <= self.alpha, *self.intervals.get(term, ()))
            for term, p in self.pvalues.items()
        ]
        pairs = counted(self.n_pairs, "pair") + (" between the sides" if self._is_two_mode else "")
        caption = f"Layer {self.layer} on {pairs}: {self._fit_in_words}. "
        if self.method == "qap":
            caption += (
                f"Each p is from {counted(self.n_permutations, 'permutation')} of the nodes. That "
                "assumes that the residuals of the layer and of the term are not large on the same "
                "pairs, so p is too small if both follow another term."
            )
        else:
            caption += (
                f"Each p and {100 * self.level:g}% interval allows for dependence between pairs "
                "that share a node, and assumes that other pairs are independent."
            )
        caption += " The same hubs count as a relation."
        if self.left_out:
            caption += f" Left out for linking other kinds of node: {in_words(self.left_out)}."
        columns = (
            "term",
            "coefficient",
            "p",
            "significant",
            *(("low", "high") if self.intervals else ()),
        )
        return Table(columns, rows, printable(caption), index=1)

    @property
    def _fit_in_words(self) -> str:
        if self.family == "linear":
            return f"R-squared {self.r_squared:.3f}"
        unit = "log odds" if self.family == "logit" else "log means"
        return f"pseudo R-squared {self.r_squared:.3f}, with coefficients in {unit}"

    def __repr__(self) -> str:
        terms = counted(len(self.coefficients), "term")
        return f"<LayerRegression: {self.layer!r} on {terms}, {self._fit_in_words}>"

    def __str__(self) -> str:
        return str(self.table)
