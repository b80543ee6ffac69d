"""A tie exists or not, and each layer reports it with its own rates of hits and false alarms.

This is the latent class model of Dawid and Skene (Appl. Stat. 28, 1979), which Butts (Soc. Networks
25, 2003) and Newman (Nat. Phys. 14, 2018) apply to networks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils.arrays import logistic
from .._utils.memory import require_memory
from .._utils.parallel import stop_if_cancelled
from .tally import Tally

_PSEUDO_COUNT = 0.5  # of each answer, which keeps a rate off 0 and 1
_MOST_STEPS = 2000
_TOLERANCE = 1e-7
_TEMPERATURES = 1.0, 0.8, 0.65, 0.5, 0.4, 0.3, 0.22, 0.15, 0.1, 0.06, 0.03
_LEAST_GAIN = 10.0  # in log-likelihood, for reports to count as dependent
_MOST_LEFT_OUT = 30
_BYTES_PER_LEFT_OUT_REPORT = 80
_MOST_EXACT = 101  # parameters, which are those of 50 layers
_N_LEADING = 12  # directions of missing information that are treated exactly beyond that


@dataclass(frozen=True)
class Rates:
    density: float
    hits: np.ndarray
    false_alarms: np.ndarray

    @property
    def prior_log_odds(self) -> float:
        return float(np.log(self.density / (1 - self.density)))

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
            _share(ties.sum(), tally.n_pairs.sum()),
            _share(n_yes, n_answers),
            _share(all_yes - n_yes, all_answers - n_answers),
        )
        earlier = posterior
        posterior = rates.posterior(tally)
        if tally.n_pairs @ np.abs(posterior - earlier) < _TOLERANCE * ties.sum():
            break
    return rates


def _share(n_yes: Any, n_answers: Any) -> Any:
    return (n_yes + _PSEUDO_COUNT) / (n_answers + 2 * _PSEUDO_COUNT)


def standard_errors(tally: Tally, rates: Rates) -> np.ndarray:
    """Return those of the log-odds of the density, the hits and the false alarms, or infinities.

    The observed information is the complete one less what not knowing the ties costs (Louis, 1982).
    """
    posterior = rates.posterior(tally)
    ties = tally.n_pairs * posterior
    doubts = ties * (1 - posterior)
    hits, false_alarms = rates.hits, rates.false_alarms
    values = np.concatenate([[rates.density], hits, false_alarms])
    n_trials = np.concatenate(
        [
            [tally.n_pairs.sum()],
            tally.sum_over_patterns(ties)[1],
            tally.sum_over_patterns(tally.n_pairs - ties)[1],
        ]
    )
    scale = ((n_trials + 2 * _PSEUDO_COUNT) * values * (1 - values)) ** -0.5

    def missing_information(direction: np.ndarray) -> np.ndarray:
        """Multiply by the variance of the score, in units of the complete information."""
        of_density, of_hits, of_alarms = np.split(scale * direction.ravel(), [1, 1 + len(hits)])
        if_no = of_alarms * false_alarms - of_hits * hits
        score_gaps = of_density + tally.sum_over_layers(if_no + of_hits - of_alarms, if_no)
        weights = doubts * score_gaps
        yes, answers = tally.sum_over_patterns(weights)
        parts = [weights.sum()], yes - answers * hits, answers * false_alarms - yes
        return scale * np.concatenate(parts)

    yes, answers = tally.sum_over_patterns(doubts)
    of_rates = (yes * (1 - own) ** 2 + (answers - yes) * own**2 for own in (hits, false_alarms))
    diagonal = scale**2 * np.concatenate([[doubts.sum()], *of_rates])
    return scale * np.sqrt(_inflation(missing_information, diagonal))


def _inflation(multiply: Callable[[np.ndarray], np.ndarray], diagonal: np.ndarray) -> np.ndarray:
    """Return the diagonal of the inverse of I - A, given products with A and its diagonal.

    Many layers are coupled in few directions, such as how many ties there are. So a large A is
    taken for its leading eigenvectors plus a diagonal, at a cost that follows the reports.
    """
    from scipy.sparse.linalg import LinearOperator, eigsh

    n = len(diagonal)
    if n <= _MOST_EXACT:
        shares, vectors = np.linalg.eigh([multiply(unit) for unit in np.eye(n)])
    elif diagonal.sum() < 0.01:  # hardly any pair is in doubt
        shares, vectors = np.zeros(1), np.zeros((n, 1))
    else:
        # Adding I spares Lanczos' method the eigenvalues of 0, which it cannot settle.
        shifted = LinearOperator((n, n), lambda x: x.ravel() + multiply(x), dtype=float)
        shares, vectors = eigsh(shifted, _N_LEADING, v0=np.ones(n), tol=1e-4)
        shares -= 1
    if shares.max() >= 1 - 1e-9:
        return np.full(n, np.inf)
    rest = diagonal - vectors**2 @ shares
    return 1 / (1 - rest) + vectors**2 @ (shares / (1 - shares))


def reports_agree(tally: Tally, rates: Rates) -> bool:
    """Tell by Akaike's criterion, doubled, whether two classes of pairs explain more than one."""
    overall = _share(*tally.sum_over_patterns(tally.n_pairs))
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
                _share((own * says_yes).sum(axis=0), own.sum(axis=0))
                for own in (ties, weights - ties)
            )
        return float((weights * np.log(likelihood)).sum())

    scores = np.array([predictive_likelihood(weight) for weight in _TEMPERATURES])
    if scores.max() < scores[0] + _LEAST_GAIN:
        return 1.0, rates.prior_log_odds
    weight = _TEMPERATURES[int(scores.argmax())]
    return weight, prior(weight)
