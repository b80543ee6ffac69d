"""Flows on given pairs that meet given totals: iterative proportional fitting."""

from dataclasses import dataclass

import numpy as np

from .._utils.arrays import divided
from .._utils.parallel import stop_if_cancelled


@dataclass(frozen=True)
class Transport:
    source: np.ndarray
    target: np.ndarray
    out_totals: np.ndarray
    in_totals: np.ndarray

    def sums(self, flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        N = len(self.out_totals)
        return np.bincount(self.source, flows, N), np.bincount(self.target, flows, N)

    def scaled(self, prior: np.ndarray, n_sweeps: int) -> np.ndarray:
        """Scale rows and columns in turn (Deming and Stephan, 1940). The columns end up exact."""
        flows = prior.copy()
        N = len(self.out_totals)
        for _ in range(n_sweeps):
            stop_if_cancelled()
            flows *= divided(self.out_totals, np.bincount(self.source, flows, N)).take(self.source)
            flows *= divided(self.in_totals, np.bincount(self.target, flows, N)).take(self.target)
        return flows

    def on_pairs(self, kept: np.ndarray) -> "Transport":
        return Transport(self.source[kept], self.target[kept], self.out_totals, self.in_totals)
