"""From a tensor and factors to the flat arrays of the kernels, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._data.tensor import Tensor, from_matrices
from .._kernels.layout import Parameters, Problem, State, Sums, Terms, as_rows, padded, padded_zeros
from .exposure import ExposureTerm, exposure_arrays
from .model import Factors, Model


@dataclass(frozen=True)
class Prepared:
    """The data of one fit, shared by all of its starts.

    Counts are in units of `unit`, so that tiny and huge weights behave like ordinary ones.
    The redundant model sees the sum of its `n_pooled` layers as one layer.
    """

    model: Model
    observed: Tensor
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
        n_pooled = 1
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
        return cls(model, tensor, problem, unit, n_pooled, float(tensor.counts.sum()))

    def in_kernel_units(self, factors: Factors) -> Factors:
        Y = factors.Y if self.model.name == "dependent" else None
        return replace(factors, Y=Y, G=factors.G * self.n_pooled / self.unit)

    def state(self, start: Factors) -> State:
        """Lay out a start that is in kernel units."""
        directed, hidden = self.problem.directed, self.problem.hidden_targets
        (N, K), L = start.U.shape, self.observed.n_layers
        (n_groups, n_masks), n_classes = hidden.class_of.shape, len(hidden.first_block) - 1
        U, W, numerator_U = padded(start.U), padded(start.W), padded_zeros(N, K)
        parameters = Parameters(
            U=U,
            V=padded(start.V) if directed else U,
            Y=np.zeros((L, 0)) if start.Y is None else np.array(start.Y, order="C"),
            G=W if start.Y is None else padded(start.G),
            W=W,
        )
        terms = Terms(
            numerator_U,
            padded_zeros(N, K) if directed else numerator_U,
            *padded_zeros(3, L, K, K),
            *padded_zeros(2, K, K),
            *padded_zeros(3, K),
        )
        sums = Sums(
            padded_zeros(n_groups, K),
            padded_zeros(n_classes, K),
            padded_zeros(n_masks, K, K),
            *padded_zeros(2, K, K),
            *padded_zeros(7, K),
        )
        return State(parameters, terms, sums)

    def factors(self, found: Parameters) -> Factors:
        """Read the parameters back, in the user's units."""
        K = self.model.n_communities
        U = found.U[:, :K].copy()
        Y = {"dependent": found.Y, "redundant": np.ones((self.n_pooled, 1))}.get(self.model.name)
        V = found.V[:, :K].copy() if self.problem.directed else U
        return Factors(U, V, Y, found.G[:, :, :K] * self.unit / self.n_pooled)

    def log_likelihood(self, in_kernel_units: float) -> float:
        shift = self.total_count * (math.log(self.unit) - math.log(self.n_pooled))
        return self.unit * (in_kernel_units + shift)
