"""How many of a list of links may prove real, allowing for errors that they have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._utils.checks import proportion


@dataclass(frozen=True)
class SharedErrors:
    """``python -m benchmarks.links intervals`` checks the coverage that these give."""

    at_a_node: float = 0.02  # the correlation of two pairs' outcomes, if they meet at a node
    at_an_unknown_node: float = 0.3  # and if nothing of that node was observed in the layer
    level: float = 0.35  # the standard deviation of the error in the log-odds of a list's hit rate


SHARED_ERRORS = SharedErrors()


class Outcomes(NamedTuple):
    """Distinct pairs of one layer, each of which may prove to be a link."""

    probability: np.ndarray
    ends: np.ndarray  # 2 x n
    is_unknown_end: np.ndarray  # 2 x n
    level_error: np.ndarray  # of each pair's learner


def interval_of(by_layer: Sequence[Outcomes], level: float) -> tuple[int, int]:
    """Return the interval for the number of links. The layers' errors are taken as independent."""
    level = proportion("level", level)
    probability = np.concatenate([np.zeros(0), *(each.probability for each in by_layer)])
    n_sure = int(np.count_nonzero(probability == 1))
    is_open = (probability > 0) & (probability < 1)
    variance = sum(_variance(*each) for each in by_layer)
    low, high = _count_interval(int(is_open.sum()), probability[is_open].sum(), variance, level)
    return n_sure + low, n_sure + high


def _variance(
    probability: np.ndarray, ends: np.ndarray, is_unknown_end: np.ndarray, level_error: np.ndarray
) -> float:
    """Add to the variance of independent pairs what they share at each node, and all together."""
    variance = probability * (1 - probability)
    deviation = np.broadcast_to(np.sqrt(variance), ends.shape)
    total = variance.sum()
    for chosen, correlation in (
        (~is_unknown_end, SHARED_ERRORS.at_a_node),
        (is_unknown_end, SHARED_ERRORS.at_an_unknown_node),
    ):
        by_node = np.bincount(ends[chosen], deviation[chosen])
        total += correlation * (by_node @ by_node - deviation[chosen] @ deviation[chosen])
    # A small shift in log-odds moves each probability by the shift times its variance.
    total += (variance @ level_error) ** 2
    # The folds that taught the model had fewer edges to go by, so even pairs that look sure, or
    # hopeless, can be misjudged together. That error is taken on the list's hit rate as a whole.
    n_open = np.count_nonzero(variance)
    hit_rate = probability[variance > 0].sum() / max(n_open, 1)
    total += (n_open * hit_rate * (1 - hit_rate) * SHARED_ERRORS.level) ** 2
    return float(total)


def _count_interval(n: int, mean: float, variance: float, level: float) -> tuple[int, int]:
    """Return the central interval of a count from 0 to `n` with this mean and variance.

    The count is taken to be beta-binomial, on as many trials as that variance calls for.
    """
    from scipy import stats

    if not 0 < mean < n:
        return round(mean), round(mean)
    share = mean / n
    inflation = variance / (mean * (1 - share))
    tails = (1 - level) / 2, (1 + level) / 2
    if inflation <= 1 or n == 1:  # some pairs are sure, so a normal curve will do
        low, high = np.clip(
            np.round(stats.norm.ppf(tails, mean, max(variance, 1e-12) ** 0.5)), 0, n
        )
    else:
        correlation = min((inflation - 1) / (n - 1), 0.99)
        concentration = 1 / correlation - 1
        masses = stats.betabinom.pmf(
            np.arange(n + 1), n, share * concentration, (1 - share) * concentration
        )
        low, high = np.minimum(np.searchsorted(np.cumsum(masses), tails), n)
    return int(low), int(high)
