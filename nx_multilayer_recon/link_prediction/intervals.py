"""How many of a list of links may prove real, allowing for errors that they have in common."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .._utils.checks import proportion
from .calibration import Share

# ``python -m benchmarks.links intervals`` checks the coverage that these give.
AT_A_NODE = 0.02  # the correlation of two pairs' outcomes, if they meet at a node
AT_AN_UNKNOWN_NODE = 0.3  # and if nothing of that node was observed in the layer
OF_A_LIST = 0.27  # the standard deviation, beyond chance, of the log-odds of a list's hit rate


class Outcomes(NamedTuple):
    """Distinct pairs of one layer, each of which may prove to be a link."""

    probability: np.ndarray
    ends: np.ndarray  # 2 x n
    is_unknown_end: np.ndarray  # 2 x n
    level_error: np.ndarray  # of each pair's learner
    most_left: float = math.inf  # the upper end of the interval for all of the layer's open links


def interval_of(by_layer: Sequence[Outcomes], level: float) -> tuple[int, int]:
    """Return the interval for the number of links. The layers' errors are taken as independent."""
    level = proportion("level", level)
    probability = np.concatenate([np.zeros(0), *(each.probability for each in by_layer)])
    n_sure = int(np.count_nonzero(probability == 1))
    is_open = (probability > 0) & (probability < 1)
    expected = probability[is_open].sum()
    variance = sum(map(_variance, by_layer))
    low, high = _count_interval(int(is_open.sum()), expected, variance, level)
    # No list has more hits than there are links left. A long one is known best from that.
    most_left = sum(each.most_left for each in by_layer)
    high = int(min(high, max(most_left, math.ceil(expected))))
    return n_sure + low, n_sure + high


def left_of_share(
    share: Share, n_known: int, n_found: int, n_open: int, level: float
) -> tuple[float, int, int]:
    """Return the links that are missing beside the known ones, less those that were found."""
    n_missing = n_known * share.value / (1 - share.value)
    if math.isinf(share.error):  # the share is a mere default
        most = n_known * share.bound / (1 - share.bound) if share.bound < 1 else n_open
        return min(n_missing, n_open), 0, round(min(most, n_open))
    # Even under a stated share, chance decides how many links go missing beside the known ones.
    error = share.error or math.sqrt(1 / n_known + 1 / n_missing)
    factor = math.exp(NormalDist().inv_cdf((1 + level) / 2) * error)
    low, expected, high = np.clip(n_missing * factor ** np.arange(-1.0, 2) - n_found, 0, n_open)
    return float(expected), math.floor(low), math.ceil(high)


def left_of_total(
    total: float, level_error: float, n_open: int, level: float
) -> tuple[float, int, int]:
    """Return a sum of many small probabilities, which errs by chance and as all of them do."""
    error = math.sqrt(level_error**2 + OF_A_LIST**2 + 1 / max(total, 1))
    factor = math.exp(NormalDist().inv_cdf((1 + level) / 2) * error)
    return total, math.floor(total / factor), min(math.ceil(total * factor), n_open)


def _variance(outcomes: Outcomes) -> float:
    """Add to the variance of independent pairs what they share at each node, and all together."""
    probability, ends, is_unknown_end, level_error, _ = outcomes
    variance = probability * (1 - probability)
    deviation = np.broadcast_to(np.sqrt(variance), ends.shape)
    total = variance.sum()
    for chosen, correlation in (
        (~is_unknown_end, AT_A_NODE),
        (is_unknown_end, AT_AN_UNKNOWN_NODE),
    ):
        by_node = np.bincount(ends[chosen], deviation[chosen])
        total += correlation * (by_node @ by_node - deviation[chosen] @ deviation[chosen])
    # A small shift in log-odds moves each probability by the shift times its variance.
    total += (variance @ level_error) ** 2
    # A list is a narrow stretch of the curve, which may be too high or too low just there.
    n_open = np.count_nonzero(variance)
    hit_rate = probability[variance > 0].sum() / max(n_open, 1)
    total += (n_open * hit_rate * (1 - hit_rate) * OF_A_LIST) ** 2
    return float(total)


def _count_interval(n: int, mean: float, variance: float, level: float) -> tuple[int, int]:
    """Return the central interval of a count from 0 to `n` with this mean and variance.

    The count is taken to be beta-binomial, on as many trials as that variance calls for.
    """
    from scipy.special import betaln  # scipy.stats would add a fifth to the command's time

    if not 0 < mean < n:
        return round(mean), round(mean)
    share = mean / n
    inflation = variance / (mean * (1 - share))
    tails = (1 - level) / 2, (1 + level) / 2
    if inflation <= 1 or n == 1:  # some pairs are sure, so a normal curve will do
        curve = NormalDist(mean, max(variance, 1e-12) ** 0.5)
        low, high = np.clip([round(curve.inv_cdf(tail)) for tail in tails], 0, n)
    else:
        correlation = min((inflation - 1) / (n - 1), 0.99)
        concentration = 1 / correlation - 1
        a, b = share * concentration, (1 - share) * concentration
        k = np.arange(n + 1)
        masses = np.exp(betaln(k + a, n - k + b) - betaln(a, b) - betaln(k + 1, n - k + 1)) / (
            n + 1
        )
        low, high = np.minimum(np.searchsorted(np.cumsum(masses), tails), n)
    return int(low), int(high)
