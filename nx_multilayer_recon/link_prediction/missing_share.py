"""The missing share of each layer: given, assumed, or estimated from the results of tests."""

import math
import warnings
from collections.abc import Mapping, Sequence

import numpy as np

from .calibration import Share, Tally, estimated_share
from .candidates import Candidates
from .gaps.gap import USUAL_MISSING_SHARE

_SLACK = 0.1  # the bound on the share is an estimate too


def share_without_tests(given: Share | None, bound: float) -> Share:
    """Return the share that the user stated or another layer lends, or else the default."""
    if given is None:
        return Share(min(USUAL_MISSING_SHARE, bound), math.inf, bound)
    is_stated = given.error == 0
    if is_stated and given.value > bound + _SLACK:
        warnings.warn(
            f"with missing_share={given.value:g}, the probabilities may be too high: if links are "
            f"missing at random, the likeliest pairs suggest a share of about {bound:.2f} or "
            "less. More can be missing if they differ from the known ones",
            stacklevel=6,
        )
    return given._replace(bound=bound)


def share_from_tests(screens: Sequence[Sequence[Tally]], guess: float, bound: float) -> Share:
    """Take the middle of two estimates that err in opposite ways, from each screen's two tallies.

    Pairs were tested because of the known edges near them. So with the found edges in the features,
    known edges look likelier than missing links do, and the share comes out too low. Without them,
    the tested pairs were chosen by more than their score shows, and it comes out too high.
    """
    found = np.array([[estimated_share(tally, guess) for tally in tallies] for tallies in screens])
    precision = found[:, :, 1] ** -2
    low, high = np.average(found[:, :, 0], axis=0, weights=precision)
    share = float(low + high) / 2
    sampling_variance = np.mean(1 / precision.sum(axis=0))
    half_gap = (high - low) / 2 / (share * (1 - share))  # in log-odds
    # The truth is taken to lie anywhere between the two, and a uniform error has this variance.
    return Share(share, math.sqrt(sampling_variance + half_gap**2 / 3), max(bound, share))


def lent(common: Share, own_shares: Mapping[int, Share]) -> Share:
    """Return the share for a layer with too few results. It may differ as the others' do."""
    if not own_shares:
        return common
    values = np.array([common.value, *(share.value for share in own_shares.values())])
    centre, *log_odds = np.log(values / (1 - values))
    spread = math.sqrt(np.mean(np.square(np.subtract(log_odds, centre))))
    return common._replace(error=math.hypot(common.error, spread))


def with_room_for_found(share: Share, candidates: Candidates) -> Share:
    """The links that tests have found were missing, so the share is no less than theirs."""
    if not candidates.is_screened:
        return share
    least = candidates.observed_results(are_links=True).shape[1] / candidates.pairs.n_edges
    return share._replace(value=max(share.value, least), bound=max(share.bound, least))
