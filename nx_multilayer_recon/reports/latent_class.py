"""A tie exists or not, and each layer reports it with its own rates of hits and false alarms.

This is the latent class model of Dawid and Skene (Appl. Stat. 28, 1979), which Butts (Soc. Networks
25, 2003) and Newman (Nat. Phys. 14, 2018) apply to networks.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils.arrays import logistic
from .._utils.memory import require_memory
from .._utils.parallel import stop_if_cancelled
from .tally import Tally

PSEUDO_COUNT = 0.5  # of each answer, which keeps a rate off 0 and 1
_MOST_STEPS = 2000
_TOLERANCE = 1e-7
_TEMPERATURES = 1.0, 0.8, 0.65, 0.5, 0.4, 0.3, 0.22, 0.15, 0.1, 0.06, 0.03
_LEAST_GAIN = 10.0  # in log-likelihood, for reports to count as dependent
_MOST_LEFT_OUT = 30
_BYTES_PER_LEFT_OUT_REPORT = 80


@dataclass(frozen=True)
class Rates:
    density: float
    hits: np.ndarray
    false_alarms: np.ndarray

    @property
    def prior_log_odds(self) -> float:
        return float(np.log(self.density / (1 - self.density)))

    def as_vector(self) -> np.ndarray:
        """Return the density, then the hit rates, then the false alarm rates."""
        return np.concatenate([[self.density], self.hits, self.false_alarms])

    def evidence(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each layer's log likelihood ratio for a tie if it says yes, and if it says no."""
        if_yes = np.log(self.hits / self.false_alarms)
        if_no = np.log((1 - self.hits) / (1 - self.false_alarms))
        return if_yes, if_no

    def log_likelihoods(self, tally: Tally) -> tuple[np.ndarray, np.ndarray]:
        """Return each pattern's joint log probability with a tie, and with none."""
        tie, no_tie = (
            np.log(share) + tally.sum_over_layers(np.log(rates), np.log1p(-rates))
            for share, rates in ((self.density, self.hits), (1 - self.density, self.false_alarms))
        )
        return tie, no_tie

    def log_likelihood(self, tally: Tally) -> float:
        return float(tally.n_pairs @ np.logaddexp(*self.log_likelihoods(tally)))

    def posterior(self, tally: Tally) -> np.ndarray:
        return logistic(self.prior_log_odds + tally.sum_over_layers(*self.evidence()))


def fit_rates(tally: Tally) -> Rates:
    """Run EM from several thresholds on the votes, and return the best."""
    require_memory(
        _BYTES_PER_LEFT_OUT_REPORT * len(tally.n_pairs) * min(tally.n_layers, _MOST_LEFT_OUT),
        f"A consensus of {len(tally.n_pairs):,} different patterns of reports",
        "Select fewer layers, or fewer nodes.",
    )
    n_votes, n_voters = tally.votes()
    share = n_votes / n_voters
    starts = 0.9 * (n_votes > 0), 0.9 * (n_votes > 1) + 0.3 * (n_votes == 1), share
    best = max(
        (_em(tally, start) for start in starts), key=lambda rates: rates.log_likelihood(tally)
    )
    if best.hits.sum() < best.false_alarms.sum():  # the two classes may have traded names
        return Rates(1 - best.density, best.false_alarms, best.hits)
    return best


def _em(tally: Tally, posterior: np.ndarray) -> Rates:
    all_yes, all_answers = tally.sum_over_patterns(tally.n_pairs)
    for _ in range(_MOST_STEPS):
        stop_if_cancelled()
        ties = tally.n_pairs * posterior
        n_yes, n_answers = tally.sum_over_patterns(ties)
        rates = Rates(
            smoothed_share(ties.sum(), tally.n_pairs.sum()),
            smoothed_share(n_yes, n_answers),
            smoothed_share(all_yes - n_yes, all_answers - n_answers),
        )
        earlier = posterior
        posterior = rates.posterior(tally)
        if tally.n_pairs @ np.abs(posterior - earlier) < _TOLERANCE * ties.sum():
            break
    return rates


def smoothed_share(n_yes: Any, n_answers: Any) -> Any:
    return (n_yes + PSEUDO_COUNT) / (n_answers + 2 * PSEUDO_COUNT)


def reports_agree(tally: Tally, rates: Rates) -> bool:
    """Tell by Akaike's criterion, doubled, whether two classes of pairs explain more than one."""
    overall = smoothed_share(*tally.sum_over_patterns(tally.n_pairs))
    gain = rates.log_likelihood(tally) - Rates(0.5, overall, overall).log_likelihood(tally)
    return gain > 2 * (len(overall) + 1)


def tempered(tally: Tally, rates: Rates) -> tuple[float, float]:
    """Return the weight of a report's evidence, and the prior log-odds that go with it.

    People who err alike are not independent witnesses, and would make a tie look too sure. The
    weight is the one under which the other layers best predict each layer's reports.
    """
    from scipy.optimize import brentq

    if_yes, if_no = rates.evidence()
    total = tally.sum_over_layers(if_yes, if_no)
    # Layers of every strength are left out in turn, whatever their order.
    ranks = np.unique(np.linspace(0, tally.n_layers - 1, _MOST_LEFT_OUT).astype(int))
    left_out = np.argsort(if_yes)[ranks]
    says_yes, is_observed = tally.answers_of(left_out)
    evidence = np.where(says_yes, if_yes[left_out], if_no[left_out]) * is_observed
    weights = tally.n_pairs[:, None] * is_observed

    def prior(weight: float) -> float:
        """Keep the expected number of ties."""
        n_ties = rates.density * tally.n_pairs.sum()
        reach = np.abs(total).max() + 50
        return brentq(
            lambda shift: tally.n_pairs @ logistic(shift + weight * total) - n_ties, -reach, reach
        )

    def predictive_likelihood(weight: float) -> float:
        posterior = logistic(prior(weight) + weight * (total[:, None] - evidence))
        hits = rates.hits[left_out]
        false_alarms = rates.false_alarms[left_out]
        for _ in range(15):  # EM for the left-out layer's own two rates
            with_tie = posterior * np.where(says_yes, hits, 1 - hits)
            likelihood = with_tie + (1 - posterior) * np.where(
                says_yes, false_alarms, 1 - false_alarms
            )
            ties = weights * with_tie / likelihood
            hits, false_alarms = (
                smoothed_share((own * says_yes).sum(axis=0), own.sum(axis=0))
                for own in (ties, weights - ties)
            )
        return float((weights * np.log(likelihood)).sum())

    scores = np.array([predictive_likelihood(weight) for weight in _TEMPERATURES])
    if scores.max() < scores[0] + _LEAST_GAIN:
        return 1.0, rates.prior_log_odds
    weight = _TEMPERATURES[int(scores.argmax())]
    return weight, prior(weight)
