"""Flows on given pairs that meet given totals: iterative proportional fitting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._utils.arrays import divided
from .._utils.parallel import stop_if_cancelled


@dataclass(frozen=True)
class Transport:
    source: np.ndarray
    target: np.ndarray
    out_totals: np.ndarray
    in_totals: np.ndarray

    @cached_property
    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The ends in NumPy's own index type, to which it would convert them in each sweep."""
        return self.source.astype(np.intp, copy=False), self.target.astype(np.intp, copy=False)

    def sums(self, flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        N = len(self.out_totals)
        return np.bincount(self.source, flows, N), np.bincount(self.target, flows, N)

    def scaled(self, prior: np.ndarray, n_sweeps: int) -> np.ndarray:
        """Scale rows and columns in turn (Deming and Stephan, 1940). The columns end up exact."""
        flows = prior.copy()
        N = len(self.out_totals)
        source, target = self._ends
        for _ in range(n_sweeps):
            stop_if_cancelled()
            flows *= divided(self.out_totals, np.bincount(source, flows, N)).take(source)
            flows *= divided(self.in_totals, np.bincount(target, flows, N)).take(target)
        return flows

    def on_pairs(self, kept: np.ndarray) -> "Transport":
        return Transport(self.source[kept], self.target[kept], self.out_totals, self.in_totals)
