"""What the two resampling tests share: their settings, and the form of their outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from .._data.tensor import Tensor
from .._utils.arrays import divided

LARGEST_DEFAULT_K = 8

TIE = 1e-6
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Resampling:
    n_resamples: int
    largest_k: int
    level: float = 0.05

    def rungs(self, tensor: Tensor) -> list[int]:
        """Return the ladder of K: 2, 4, 8, ... and the largest. No answer hangs on one of them."""
        top = min(self.largest_k, tensor.n_nodes)
        return [2**power for power in range(1, (top - 1).bit_length())] + [top]


@dataclass(frozen=True)
class Outcome:
    """A statistic, with its values under the null if those were resampled."""

    statistic: float
    pvalue: float
    resampled: np.ndarray | None = None
    aspects: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # statistic and p
    design_effect: float = 1.0  # of the layers' own triangles
    pvalue_of_a_half: float = 1.0  # the lower one of the two halves of the cross-fitted splits


def n_as_large(resampled: np.ndarray, observed: float) -> int:
    return int(np.count_nonzero(resampled >= observed - TIE))


def resampled_pvalue(resampled: np.ndarray, observed: float) -> float:
    return (1 + n_as_large(resampled, observed)) / (1 + len(resampled))


def standardised(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Measure in the reference's standard deviations. What never varies can tell nothing."""
    centre = reference.mean(axis=0)
    spread = reference.std(axis=0)
    varies = spread > _ROUNDING * (1 + np.abs(centre))
    return divided(values - centre, spread * varies, -np.inf)


def holm(pvalues: np.ndarray) -> np.ndarray:
    """Adjust p-values for their number (Holm, Scand. J. Statist. 6, 1979)."""
    order = np.argsort(pvalues)
    adjusted = np.empty(len(pvalues))
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(pvalues), 0, -1))
    return np.minimum(adjusted, 1)
