"""A tie exists or not, and each layer reports it with its own rates of hits and false alarms.

This is the latent class model of Dawid and Skene (Appl. Stat. 28, 1979), which Butts (Soc. Networks
25, 2003) and Newman (Nat. Phys. 14, 2018) apply to networks.
"""

from dataclasses import dataclass

import numpy as np

from .._utils.arrays import logistic
from .._utils.parallel import stop_if_cancelled
from .tally import Tally

_PSEUDO_COUNT = 0.5  # of each answer, which keeps a rate off 0 and 1
_MOST_STEPS = 2000
_TOLERANCE = 1e-7
_TEMPERATURES = 1.0, 0.8, 0.65, 0.5, 0.4, 0.3, 0.22, 0.15, 0.1, 0.06, 0.03
_LEAST_GAIN = 10.0  # in log-likelihood, for reports to count as dependent
_MOST_LEFT_OUT = 30


@dataclass(frozen=True)
class Rates:
    density: float
    hits: np.ndarray
    false_alarms: np.ndarray

    @property
    def prior_log_odds(self) -> float:
        return float(np.log(self.density / (1 - self.density)))

    def evidence(self, says_yes: np.ndarray, says_no: np.ndarray) -> np.ndarray:
        """Return each report's log likelihood ratio for a tie."""
        return says_yes * np.log(self.hits / self.false_alarms) + says_no * np.log(
            (1 - self.hits) / (1 - self.false_alarms)
        )

    def log_likelihoods(self, tally: Tally) -> tuple[np.ndarray, np.ndarray]:
        """Return each pattern's joint log probability with a tie, and with none."""
        tie, no_tie = (
            np.log(share) + tally.says_yes @ np.log(rates) + tally.says_no @ np.log1p(-rates)
            for share, rates in ((self.density, self.hits), (1 - self.density, self.false_alarms))
        )
        return tie, no_tie

    def log_likelihood(self, tally: Tally) -> float:
        return float(tally.n_pairs @ np.logaddexp(*self.log_likelihoods(tally)))

    def posterior(self, tally: Tally) -> np.ndarray:
        tie, no_tie = self.log_likelihoods(tally)
        return logistic(tie - no_tie)


def fit_rates(tally: Tally) -> Rates:
    """Run EM from several thresholds on the votes, and return the best."""
    n_votes = tally.says_yes.sum(axis=1)
    share = n_votes / (n_votes + tally.says_no.sum(axis=1))
    starts = 0.9 * (n_votes > 0), 0.9 * (n_votes > 1) + 0.3 * (n_votes == 1), share
    best = max(
        (_em(tally, start) for start in starts), key=lambda rates: rates.log_likelihood(tally)
    )
    if best.hits.sum() < best.false_alarms.sum():  # the two classes may have traded names
        return Rates(1 - best.density, best.false_alarms, best.hits)
    return best


def _em(tally: Tally, posterior: np.ndarray) -> Rates:
    for _ in range(_MOST_STEPS):
        stop_if_cancelled()
        ties = tally.n_pairs * posterior
        density = (ties.sum() + _PSEUDO_COUNT) / (tally.n_pairs.sum() + 2 * _PSEUDO_COUNT)
        rates = Rates(
            density, _share_of_yes(tally, ties), _share_of_yes(tally, tally.n_pairs - ties)
        )
        earlier = posterior
        posterior = rates.posterior(tally)
        if tally.n_pairs @ np.abs(posterior - earlier) < _TOLERANCE * ties.sum():
            break
    return rates


def _share_of_yes(tally: Tally, weights: np.ndarray) -> np.ndarray:
    n_yes = weights @ tally.says_yes + _PSEUDO_COUNT
    return n_yes / (n_yes + weights @ tally.says_no + _PSEUDO_COUNT)


def standard_errors(tally: Tally, rates: Rates) -> np.ndarray:
    """Return those of the log-odds of the density, the hits and the false alarms, or infinities.

    The observed information is the complete one less what not knowing the ties costs (Louis, 1982).
    """
    posterior = rates.posterior(tally)
    ties = tally.n_pairs * posterior
    is_observed = tally.says_yes + tally.says_no
    values = np.concatenate([[rates.density], rates.hits, rates.false_alarms])
    n_trials = np.concatenate(
        [[tally.n_pairs.sum()], ties @ is_observed, (tally.n_pairs - ties) @ is_observed]
    )
    complete = np.diag((n_trials + 2 * _PSEUDO_COUNT) * values * (1 - values))
    score_gaps = np.column_stack(
        [
            np.ones(len(ties)),
            tally.says_yes - is_observed * rates.hits,
            is_observed * rates.false_alarms - tally.says_yes,
        ]
    )
    information = complete - (score_gaps.T * (ties * (1 - posterior))) @ score_gaps
    scale = complete.diagonal() ** -0.5
    eigenvalues, vectors = np.linalg.eigh(information * np.outer(scale, scale))
    if eigenvalues[0] <= 1e-9:
        return np.full(len(values), np.inf)
    return scale * np.sqrt(vectors**2 @ (1 / eigenvalues))


def reports_agree(tally: Tally, rates: Rates) -> bool:
    """Tell by Akaike's criterion, doubled, whether two classes of pairs explain more than one."""
    overall = _share_of_yes(tally, tally.n_pairs)
    gain = rates.log_likelihood(tally) - Rates(0.5, overall, overall).log_likelihood(tally)
    return gain > 2 * (len(overall) + 1)


def tempered(tally: Tally, rates: Rates) -> tuple[float, float]:
    """Return the weight of a report's evidence, and the prior log-odds that go with it.

    People who err alike are not independent witnesses, and would make a tie look too sure. The
    weight is the one under which the other layers best predict each layer's reports.
    """
    from scipy.optimize import brentq

    evidence = rates.evidence(tally.says_yes, tally.says_no)
    total = evidence.sum(axis=1)
    n_layers = evidence.shape[1]
    left_out = np.unique(np.linspace(0, n_layers - 1, _MOST_LEFT_OUT).astype(int))
    says_yes = tally.says_yes[:, left_out]
    weights = tally.n_pairs[:, None] * (says_yes + tally.says_no[:, left_out])

    def prior(weight: float) -> float:
        """Keep the expected number of ties."""
        n_ties = rates.density * tally.n_pairs.sum()
        reach = np.abs(total).max() + 50
        return brentq(
            lambda shift: tally.n_pairs @ logistic(shift + weight * total) - n_ties, -reach, reach
        )

    def predictive_likelihood(weight: float) -> float:
        posterior = logistic(prior(weight) + weight * (total[:, None] - evidence[:, left_out]))
        hits = rates.hits[left_out]
        false_alarms = rates.false_alarms[left_out]
        for _ in range(15):  # EM for the left-out layer's own two rates
            with_tie = posterior * np.where(says_yes, hits, 1 - hits)
            likelihood = with_tie + (1 - posterior) * np.where(
                says_yes, false_alarms, 1 - false_alarms
            )
            ties = weights * with_tie / likelihood
            hits, false_alarms = (
                ((own * says_yes).sum(axis=0) + _PSEUDO_COUNT)
                / (own.sum(axis=0) + 2 * _PSEUDO_COUNT)
                for own in (ties, weights - ties)
            )
        return float((weights * np.log(likelihood)).sum())

    scores = np.array([predictive_likelihood(weight) for weight in _TEMPERATURES])
    if scores.max() < scores[0] + _LEAST_GAIN:
        return 1.0, rates.prior_log_odds
    weight = _TEMPERATURES[int(scores.argmax())]
    return weight, prior(weight)
