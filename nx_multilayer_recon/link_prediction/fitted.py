"""What a fit leaves behind: learners, and the layer of a network that they are applied to."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.arrays import shares
from .calibration import Curve
from .candidates import Candidates
from .features import Feature, LayerContext, by_reason
from .learner import Learner

# The regimes: what the links in question are, and what their probabilities assume.
MISSING = "missing links"
EMPTY = "empty layer"
FORECAST = "forecast"
ASSUMPTIONS = {
    MISSING: "if links are missing at random",
    EMPTY: "if the layer is like those that it was learned from",
    FORECAST: "if the next slice follows as the earlier ones did",
}


@dataclass(frozen=True)
class Calibrated:
    """The learner for one kind of pair, with the curve from its scores to log-odds."""

    learner: Learner
    curve: Curve
    level_error: float = 0.0  # the standard deviation of an error in log-odds that all pairs share

    def log_odds(self, columns: np.ndarray) -> np.ndarray:
        return self.curve.log_odds(self.learner.scores(columns))


@dataclass(frozen=True, eq=False)
class Fitted:
    context: LayerContext  # whose recipe names the learners' features
    candidates: Candidates
    by_kind: Mapping[str, Calibrated]
    missing_share: float
    missing_share_bound: float
    importance: dict[str, float]  # by reason; empty if nothing was learned
    regime: str = MISSING
    weight: Hashable = None  # the edge attribute that was used, for another network


def importance_by_reason(features: Sequence[Feature], importance: np.ndarray) -> dict[str, float]:
    found = by_reason(list(features), shares(importance))
    return dict(sorted(found.items(), key=lambda item: -item[1]))
