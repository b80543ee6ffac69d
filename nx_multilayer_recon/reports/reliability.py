"""What the reports can tell of each layer's rates: intervals, mere bounds, or nothing."""

from typing import NamedTuple

import numpy as np

from .._utils.arrays import logistic
from .assumption import Dependence
from .information import Information
from .latent_class import Rates, fit_rates, reports_agree, smoothed_share, tempered
from .tally import Tally

_FEWEST_REPORTS = 3  # of one pair: two give three figures for five unknowns, and three just enough
_WIDEST = 0.5  # of the interval of a hit rate that still says something
_ALPHA = 0.05  # of the test of the assumption, which its two parts divide
_HARMLESS_BIAS = 0.5  # in standard errors: a 95% interval then still covers in 92%
# The share of further ties that could hide, up to which one Newton step tells their effect well.
_MOST_HIDDEN = 0.15


class Reliability(NamedTuple):
    rates: Rates
    prior_log_odds: float
    doubt: str  # why the data do not tell the rates, if they do not
    independence: float = 1.0
    pvalue: float | None = None
    n_ties: float | None = None
    figures: np.ndarray | None = None  # for each layer: both rates with their intervals, or NaN
    at_chance: tuple[int, ...] = ()  # the layers whose hit rate is not clearly the higher rate


def reliability_of(tally: Tally, level: float, assume_independent: bool) -> Reliability:
    from scipy.special import logit

    rates = fit_rates(tally)
    unknown = Reliability(rates, rates.prior_log_odds, "")
    n_votes, n_voters = tally.votes()
    most_reports = n_voters[n_votes > 0].max()
    if most_reports < _FEWEST_REPORTS:
        return unknown._replace(doubt="no pair has three reports")
    if not reports_agree(tally, rates):
        return unknown._replace(doubt="the layers agree no more than chance would have them")

    # The intervals that hold if the assumption does.
    information = Information(tally, rates)
    estimates = rates.as_vector()
    errors = information.standard_errors()
    low, high = _intervals(estimates, errors, level)
    hits = slice(1, 1 + tally.n_layers)
    if not np.median((high - low)[hits]) <= _WIDEST:
        return unknown._replace(doubt="the layers agree on too few ties")
    n_yes, n_answers = tally.sum_over_patterns(tally.n_pairs)
    is_at_chance = (low[hits] <= high[hits.stop :]) | (n_yes == 0)
    at_chance = tuple(np.flatnonzero(is_at_chance & (n_answers > 0)).tolist())

    pvalue = None
    doubt = ""
    if most_reports > _FEWEST_REPORTS:
        in_ties, in_others = (Dependence.of(information, among_ties=x) for x in (True, False))
        pvalue = min(2 * min(in_ties.pvalue, in_others.pvalue), 1.0)
        if _contradict(in_ties, in_others, errors):
            doubt = "the layers err alike, or some ties are harder to see than others"
        elif not assume_independent:
            if _share_hidden(in_ties) > _MOST_HIDDEN:
                doubt = "these reports cannot rule out many ties that are harder to see"
            # A test that passes proves nothing. So the intervals also span those of the larger
            # model, in which ties differ in visibility as far as the reports allow.
            unbiased = logistic(logit(estimates) - in_ties.bias * in_ties.estimate)
            larger = _intervals(unbiased, np.hypot(errors, in_ties.bias * in_ties.error), level)
            low, high = np.fmin(low, larger[0]), np.fmax(high, larger[1])
    elif not assume_independent:
        doubt = "three reports of a pair are too few to test whether the layers err independently"
    low, high = _bounds(tally, rates, level) if doubt else (low[1:], high[1:])

    # Layers x (hit rate, low, high, false alarm rate, low, high).
    figures = np.array([estimates[1:], low, high]).reshape(3, 2, -1).T.reshape(tally.n_layers, -1)
    figures[n_answers == 0] = np.nan
    independence, prior_log_odds = 1.0, rates.prior_log_odds
    if pvalue is not None and pvalue <= _ALPHA:
        independence, prior_log_odds = tempered(tally, rates)
    n_ties = float(rates.density * tally.n_pairs.sum())
    return Reliability(
        rates, prior_log_odds, doubt, independence, pvalue, n_ties, figures, at_chance
    )


def _contradict(in_ties: Dependence, in_others: Dependence, errors: np.ndarray) -> bool:
    """Tell whether the assumption fails in a way that matters.

    Ties may differ in visibility, if there are so many reports that even the faint ones show.
    Dependence among the other pairs always matters, since it leaves open whether they are ties.
    """
    is_biased = np.abs(in_ties.bias * in_ties.estimate / errors).max() > _HARMLESS_BIAS
    return in_others.pvalue <= _ALPHA / 2 or (in_ties.pvalue <= _ALPHA / 2 and bool(is_biased))


def _share_hidden(in_ties: Dependence) -> float:
    """Return the upper confidence limit of the ties that the fit misses, over those it finds."""
    from scipy.special import ndtri

    most_variance = in_ties.estimate + ndtri(1 - _ALPHA / 2) * in_ties.error
    return float(abs(in_ties.bias[0]) * most_variance)


def _intervals(rates: np.ndarray, errors: np.ndarray, level: float) -> np.ndarray:
    """Return Clopper and Pearson's, for as many trials as would give the log-odds this error.

    Wald's interval for the log-odds of a rate near 0 would reach nearly to 1.
    """
    from scipy.special import betaincinv

    with np.errstate(divide="ignore"):
        n_yes = 1 / (errors**2 * (1 - rates))
        n_no = 1 / (errors**2 * rates)
    low = betaincinv(n_yes, n_no + 1, (1 - level) / 2)
    high = betaincinv(n_yes + 1, n_no, (1 + level) / 2)
    return np.array([np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=1)])


def _bounds(tally: Tally, rates: Rates, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the limits that need no model, for the hit rates and then the false alarm rates.

    The share of all pairs that a layer reports lies between its two rates. If the layer is better
    than chance, the hit rate is the one above.
    """
    n_yes, n_answers = tally.sum_over_patterns(tally.n_pairs)
    share = smoothed_share(n_yes, n_answers)
    n_independent = (n_answers + 1) / tally.design_effects(np.ones(len(tally.n_pairs)), share)
    low, high = _intervals(share, (n_independent * share * (1 - share)) ** -0.5, level)
    return (
        np.append(np.minimum(low, rates.hits), np.zeros(tally.n_layers)),
        np.append(np.ones(tally.n_layers), np.maximum(high, rates.false_alarms)),
    )
