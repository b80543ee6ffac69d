"""From the evidence of the folds to a p-value, with margins for what the wild bootstrap lacks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._utils.arrays import divided
from ..resampling import Outcome, resampled_pvalue
from .contrasts import Evidence


@dataclass(frozen=True)
class Margins:
    """``python -m benchmarks.margins`` derives these."""

    clustering: float = 0.8  # for each fold: edges that meet at a node may be correlated
    crowding: float = 1.0  # few pairs for each layer and feature bias a dependent null


MARGINS = Margins()
_LATER_NULLS = 10  # a Bonferroni factor


@dataclass(frozen=True)
class SplitEvidence:
    """The `Evidence` against one null, with axes for the splits and for the values of K.

    A resample flips a pair alike in all folds and for all K, so their overlap counts.
    """

    sizes: np.ndarray
    clustering: np.ndarray
    crowding: np.ndarray
    n_folds: int

    @classmethod
    def of(cls, by_fold: Sequence[Sequence[Evidence]], n_folds: int) -> "SplitEvidence":
        def by_split(name: str) -> np.ndarray:
            values = np.array([[getattr(at_K, name) for at_K in fold] for fold in by_fold])
            return values.reshape(-1, n_folds, *values.shape[1:]).mean(axis=1)

        return cls(by_split("sizes"), by_split("clustering"), by_split("crowding"), n_folds)

    def outcome(self, margins: Margins = MARGINS, splits: Any = slice(None)) -> Outcome:
        """Take the K at which the data stand out most, and do the same in each resample.

        The data's side can be limited to some `splits`, to see how far it hangs on them.
        """
        sizes = self.sizes.mean(axis=0)
        sizes[:, 0], clustering, crowding = (
            values[splits].mean(axis=0)
            for values in (self.sizes[:, :, 0], self.clustering, self.crowding)
        )
        spread = sizes[:, 1:].std(axis=1)
        if not spread.any():
            return Outcome(0.0, 1.0, np.zeros(sizes.shape[1] - 1))
        # Many communities absorb the correlation that they are misled by, and few leave it in view.
        clustering = np.maximum(clustering, max(clustering[spread > 0].mean(), 0))
        sizes[:, 0] /= 1 + margins.clustering * self.n_folds * clustering
        sizes[:, 0] /= 1 + margins.crowding * crowding
        # The max-T adjustment over K (Westfall and Young, 1993).
        standardised = divided(sizes - 1, spread[:, None], -np.inf).max(axis=0)
        observed = standardised[0]
        resampled = standardised[1:]
        return Outcome(float(observed), resampled_pvalue(resampled, observed), resampled)


def outcomes_in_turn(found: Sequence[SplitEvidence], **options: Any) -> list[Outcome]:
    """Judge a rising series of nulls. Each lies within the later ones, and falls with them."""
    n_tests = max(_LATER_NULLS, len(found))
    outcomes = []
    least_later = 1.0
    for evidence in reversed(found):
        own = evidence.outcome(**options)
        by_a_later_null = n_tests * least_later  # Bonferroni
        outcomes.append(replace(own, pvalue=min(own.pvalue, by_a_later_null)))
        least_later = min(least_later, own.pvalue)
    return outcomes[::-1]
