"""Score tests of the model's assumption: that the reports of a pair are independent, given it.

If ties differ in how easy they are to see, any two reports of one tie correlate. The fit then
takes the faint ties for false alarms, and finds too few ties that are too well reported. Among the
other pairs, reports correlate if faint ties hide there, or if the layers make the same mistakes.
"""

from typing import NamedTuple

import numpy as np

from .information import Information


class Dependence(NamedTuple):
    """What the reports say of one further parameter, which the fit leaves at 0.

    It is the variance, over the ties or over the other pairs, of a term that is added to the
    log-odds with which every layer reports the pair.
    """

    score: float
    score_variance: float
    bias: np.ndarray  # of the fit's log-odds, for each unit of the parameter

    @classmethod
    def of(cls, information: Information, *, among_ties: bool) -> "Dependence":
        tally, posterior = information.tally, information.posterior
        rates = information.rates.hits if among_ties else information.rates.false_alarms

        # The score of a pair is the sum, over each two layers, of their residuals' product.
        residuals = tally.sum_over_layers(1 - rates, -rates)
        squares = tally.sum_over_layers((1 - rates) ** 2, rates**2)
        products = (residuals**2 - squares) / 2
        scores = products * (posterior if among_ties else 1 - posterior)

        # Neyman's efficient score: take out the part that the fitted rates have absorbed.
        bias = information.bias(products if among_ties else -products)
        if_tie, if_none = information.scores(bias)
        scores -= posterior * if_tie + (1 - posterior) * if_none
        return cls(float(tally.n_pairs @ scores), tally.variance_of_sum(scores), bias)

    @property
    def estimate(self) -> float:
        """The parameter, after one Newton step from 0. A variance is never below that."""
        return max(self.score, 0) * self.error**2

    @property
    def error(self) -> float:
        # One pair that two layers both mistake adds about 1. Layers without any error would
        # otherwise have a score of nearly 0, over a variance that is nearer still.
        return (self.score_variance + 1) ** -0.5

    @property
    def pvalue(self) -> float:
        """One-sided, for reports that agree too much."""
        from scipy.special import ndtr

        return float(ndtr(-self.score * self.error))
