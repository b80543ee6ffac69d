"""From a tensor and factors to the flat arrays of the kernels, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._data.tensor import Tensor, from_matrices
from .._kernels.layout import (
    Parameters,
    Problem,
    State,
    Sums,
    Terms,
    as_rows,
    padded_together,
    padded_zeros,
)
from .exposure import ExposureTerm, exposure_arrays, on_nodes
from .model import Factors, Model


@dataclass(frozen=True)
class Prepared:
    """The data of one fit, shared by all of its starts.

    Counts are in units of `unit`, so that tiny and huge weights behave like ordinary ones.
    Isolated nodes are left out, since their memberships are 0. The redundant model sees the sum
    of its `n_pooled` layers as one layer.
    """

    model: Model
    n_nodes: int
    observed: Tensor  # whose labels are the positions of the linked nodes
    problem: Problem
    unit: float
    n_pooled: int
    total_count: float

    @classmethod
    def of(
        cls, tensor: Tensor, model: Model, exposure: Sequence[ExposureTerm] | None = None
    ) -> "Prepared":
        """Lay out a tensor. By default each pair outside its masks counts once."""
        exposure = exposure or [ExposureTerm(*term) for term in enumerate(tensor.masks)]
        N = tensor.n_nodes
        n_pooled = 1
        tensor = tensor.without_isolated(keep_one=True)
        if tensor.n_nodes < N:
            exposure = on_nodes(exposure, np.asarray(tensor.nodes.labels))
        if model.name == "redundant":
            n_pooled = tensor.n_layers
            exposure = [term._replace(layer=0, weight=term.weight / n_pooled) for term in exposure]
            summed = tensor.weighted_sum(np.ones(n_pooled))
            tensor = from_matrices([summed], tensor.nodes, (0,), (tensor.directed,))
        unit = 2.0 ** (math.frexp(tensor.counts.mean())[1] - 1) if len(tensor.counts) else 1.0
        if unit != 1:
            tensor = replace(tensor, counts=tensor.counts / unit)
        edges = as_rows(tensor.layer, tensor.source, tensor.target, tensor.counts)
        problem = Problem(edges, *exposure_arrays(exposure, tensor.directed), tensor.directed)
        return cls(model, N, tensor, problem, unit, n_pooled, float(tensor.counts.sum()))

    @property
    def _linked(self) -> np.ndarray:
        return np.asarray(self.observed.nodes.labels)

    def in_kernel_units(self, factors: Factors) -> Factors:
        Y = factors.Y if self.model.name == "dependent" else None
        U, V = (rows[self._linked] for rows in (factors.U, factors.V))
        return Factors(U, V, Y, factors.G * self.n_pooled / self.unit)

    def state(self, start: Factors, has_momentum: bool) -> State:
        """Lay out a start that is in kernel units."""
        directed, hidden = self.problem.directed, self.problem.hidden_targets
        (N, K), L = start.U.shape, self.observed.n_layers
        n_groups, n_masks = hidden.class_of.shape
        n_classes = len(hidden.first_block) - 1
        G = start.G.diagonal(axis1=1, axis2=2)[:, None] if self.model.diagonal else start.G
        Y = np.zeros((L, 0)) if start.Y is None else start.Y
        n_rows = G.shape[1]
        free, (U, V, G, Y) = padded_together(start.U, start.V[: N * directed], G, Y)
        W = G if start.Y is None else padded_zeros(L, n_rows, K)
        previous = free.copy() if has_momentum else free[:0]
        numerator_U = padded_zeros(N, K)
        terms = Terms(
            numerator_U,
            padded_zeros(N, K) if directed else numerator_U,
            np.zeros(N),
            *padded_zeros(3, L, n_rows, K),
            *padded_zeros(2, n_rows, K),
            *padded_zeros(3, K),
        )
        sums = Sums(
            padded_zeros(n_groups, K),
            padded_zeros(n_classes, K),
            padded_zeros(n_masks, n_rows, K),
            *padded_zeros(2, n_rows, K),
            *padded_zeros(7, K),
        )
        return State(Parameters(U, V if directed else U, Y, G, W, free, previous), terms, sums)

    def factors(self, found: Parameters) -> Factors:
        """Read the parameters back."""
        K = self.model.n_communities
        G = found.G[:, :, :K] * np.eye(K) if self.model.diagonal else found.G[:, :, :K]
        V = found.V if self.problem.directed else found.U
        return self.in_users_units(found.U, V, found.Y[:, : len(G)].copy(), G)

    def in_users_units(
        self, U: np.ndarray, V: np.ndarray, Y: np.ndarray | None, G: np.ndarray
    ) -> Factors:
        out = self._with_isolated(U)
        Y = {"dependent": Y, "redundant": np.ones((self.n_pooled, 1))}.get(self.model.name)
        into = out if V is U else self._with_isolated(V)
        return Factors(out, into, Y, G * self.unit / self.n_pooled)

    def _with_isolated(self, rows: np.ndarray) -> np.ndarray:
        whole = np.zeros((self.n_nodes, self.model.n_communities))
        whole[self._linked] = rows[:, : whole.shape[1]]
        return whole

    def log_likelihood(self, in_kernel_units: float) -> float:
        shift = self.total_count * (math.log(self.unit) - math.log(self.n_pooled))
        return self.unit * (in_kernel_units + shift)
