"""How precisely the reports tell the rates, given that nobody knows which pairs are ties.

The parameters are the log-odds of the density, of each hit rate and of each false alarm rate.
"""

import numpy as np

from .latent_class import PSEUDO_COUNT, Rates
from .tally import Tally

_MOST_EXACT = 101  # parameters, which are those of 50 layers
_N_LEADING = 12  # directions of missing information that are treated exactly beyond that


class Information:
    """The complete information less what not knowing the ties costs (Louis, 1982).

    The complete one is diagonal. The missing one is the variance of the score over whether a pair
    is a tie, and is only ever multiplied with, so that the cost follows the reports.
    """

    def __init__(self, tally: Tally, rates: Rates) -> None:
        self.tally = tally
        self.rates = rates
        self.posterior = rates.posterior(tally)
        ties = tally.n_pairs * self.posterior
        self._doubts = ties * (1 - self.posterior)
        _, n_ties = tally.sum_over_patterns(ties)
        _, n_others = tally.sum_over_patterns(tally.n_pairs - ties)
        n_trials = np.concatenate([[tally.n_pairs.sum()], n_ties, n_others])
        values = rates.as_vector()
        # The standard errors if the ties were known, which are the units of the products below.
        self._scale = ((n_trials + 2 * PSEUDO_COUNT) * values * (1 - values)) ** -0.5

    def scores(self, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each pattern's score along a direction if it is a tie, and if it is none."""
        rates = self.rates
        of_density, of_hits, of_alarms = np.split(direction, [1, 1 + len(rates.hits)])
        if_tie, if_none = (
            self.tally.sum_over_layers(step * (1 - own), -step * own)
            for step, own in ((of_hits, rates.hits), (of_alarms, rates.false_alarms))
        )
        return if_tie + of_density * (1 - rates.density), if_none - of_density * rates.density

    def standard_errors(self) -> np.ndarray:
        """Return those of the parameters, or infinities. Both ways of a pair may err together."""
        tally, rates, posterior = self.tally, self.rates, self.posterior
        of_density = posterior - rates.density
        effects = [
            np.array([tally.variance_of_sum(of_density) / (tally.n_pairs @ of_density**2)]),
            tally.design_effects(posterior, rates.hits),
            tally.design_effects(1 - posterior, rates.false_alarms),
        ]
        return self._independent_errors() * np.sqrt(np.concatenate(effects))

    def _independent_errors(self) -> np.ndarray:
        """Return the standard errors if all ordered pairs are independent.

        Many layers are coupled in few directions, such as how many ties there are. So a large
        missing information is taken for its leading eigenvectors plus a diagonal.
        """
        from scipy.sparse.linalg import LinearOperator, eigsh

        yes, answers = self.tally.sum_over_patterns(self._doubts)
        of_rates = (
            yes * (1 - own) ** 2 + (answers - yes) * own**2
            for own in (self.rates.hits, self.rates.false_alarms)
        )
        diagonal = self._scale**2 * np.concatenate([[self._doubts.sum()], *of_rates])
        n = len(diagonal)
        if n <= _MOST_EXACT:
            shares, vectors = np.linalg.eigh([self._missing(unit) for unit in np.eye(n)])
        elif diagonal.sum() < 0.01:  # hardly any pair is in doubt
            shares, vectors = np.zeros(1), np.zeros((n, 1))
        else:
            # Adding I spares Lanczos' method the eigenvalues of 0, which it cannot settle.
            shifted = LinearOperator((n, n), lambda x: x.ravel() + self._missing(x), dtype=float)
            shares, vectors = eigsh(shifted, _N_LEADING, v0=np.ones(n), tol=1e-4)
            shares -= 1
        if shares.max() >= 1 - 1e-9:
            return np.full(n, np.inf)
        rest = diagonal - vectors**2 @ shares
        return self._scale * np.sqrt(1 / (1 - rest) + vectors**2 @ (shares / (1 - shares)))

    def bias(self, gaps: np.ndarray) -> np.ndarray:
        """Return how far the fit moves for each unit of a further parameter that it leaves at 0.

        `gaps` is that parameter's score if a pattern is a tie, less its score if it is none. It
        must be uncorrelated with the rates' scores where the ties are known.
        """
        from scipy.sparse.linalg import LinearOperator, cg

        n = len(self._scale)
        observed = LinearOperator((n, n), lambda x: x.ravel() - self._missing(x), dtype=float)
        solution, _ = cg(observed, self._covariances(gaps), rtol=1e-8, maxiter=200)
        return -self._scale * solution

    def _missing(self, direction: np.ndarray) -> np.ndarray:
        """Multiply by the missing information, in units of the complete one."""
        if_tie, if_none = self.scores(self._scale * direction.ravel())
        return self._covariances(if_tie - if_none)

    def _covariances(self, gaps: np.ndarray) -> np.ndarray:
        """Return the covariance of each parameter's score with another, over what is in doubt."""
        weights = self._doubts * gaps
        yes, answers = self.tally.sum_over_patterns(weights)
        of_hits = yes - answers * self.rates.hits
        of_alarms = answers * self.rates.false_alarms - yes
        return self._scale * np.concatenate([[weights.sum()], of_hits, of_alarms])
