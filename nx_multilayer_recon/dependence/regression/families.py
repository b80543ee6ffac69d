"""The three families of generalised linear model, each with its canonical link."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import logistic

_MOST_LOG = 150.0  # so that the square of a mean is finite


class Family(NamedTuple):
    """Functions of the linear predictor eta, apart from `link`, which gives it for a mean."""

    name: str
    link: Callable[[np.ndarray], np.ndarray]
    mean: Callable[[np.ndarray], np.ndarray]
    variance: Callable[[np.ndarray], np.ndarray]
    skew: Callable[[np.ndarray], np.ndarray]  # the slope of the variance
    deviance: Callable[[np.ndarray, np.ndarray], np.ndarray]  # of a response, at eta

    def __reduce__(self) -> tuple[Callable[[str], "Family"], tuple[str]]:
        return family_named, (self.name,)


def _exp(eta: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(eta, _MOST_LOG))


def _poisson_deviance(y: np.ndarray, eta: np.ndarray) -> np.ndarray:
    log_y = np.log(np.where(y > 0, y, 1))
    return 2 * (y * (log_y - eta) - y + _exp(eta))


FAMILIES = {
    "linear": Family(
        "linear",
        link=lambda mean: mean,
        mean=lambda eta: eta,
        variance=np.ones_like,
        skew=np.zeros_like,
        deviance=lambda y, eta: (y - eta) ** 2,
    ),
    "logit": Family(
        "logit",
        link=lambda mean: np.log(mean / (1 - mean)),
        mean=logistic,
        variance=lambda eta: logistic(eta) * logistic(-eta),
        skew=lambda eta: logistic(eta) * logistic(-eta) * (1 - 2 * logistic(eta)),
        deviance=lambda y, eta: 2 * np.logaddexp(0, (1 - 2 * y) * eta),
    ),
    "poisson": Family(
        "poisson", link=np.log, mean=_exp, variance=_exp, skew=_exp, deviance=_poisson_deviance
    ),
}


def family_named(name: str) -> Family:
    return FAMILIES[name]
