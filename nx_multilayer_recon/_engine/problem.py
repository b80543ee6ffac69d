"""From a tensor, a mask and factors to the flat arrays of the kernels, and back."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._kernels.layout import Edges, Hidden, Problem, State, padded, padded_zeros
from .._tensor import Tensor, from_matrices
from .masks import Mask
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
    def of(cls, tensor: Tensor, model: Model, mask: Mask | None) -> "Prepared":
        if mask is None:
            mask = Mask.nothing(tensor.n_nodes)
        else:
            tensor = mask.applied_to(tensor)
        n_pooled = 1
        if model.name == "redundant":
            n_pooled, mask = tensor.n_layers, mask.pooled()
            summed = tensor.weighted_sum(np.ones(n_pooled))
            tensor = from_matrices([summed], tensor.nodes, (0,), (tensor.directed,))
        unit = 2.0 ** (math.frexp(tensor.counts.mean())[1] - 1) if len(tensor.counts) else 1.0
        if unit != 1:
            tensor = replace(tensor, counts=tensor.counts / unit)
        hidden = _hidden(mask)
        hidden_sources = _hidden(mask.transposed()) if mask.blocks.nnz else hidden
        problem = Problem(_edges(tensor), hidden, hidden_sources, tensor.directed)
        return cls(model, tensor, problem, unit, n_pooled, float(tensor.counts.sum()))

    def in_kernel_units(self, factors: Factors) -> Factors:
        Y = factors.Y if self.model.name == "dependent" else None
        return replace(factors, Y=Y, G=factors.G * self.n_pooled / self.unit)

    def state(self, start: Factors) -> State:
        """Lay out a start that is in kernel units."""
        directed, hidden = self.problem.directed, self.problem.hidden_targets
        (N, K), L = start.U.shape, self.observed.n_layers
        U, W, data_U = padded(start.U), padded(start.W), padded_zeros(N, K)
        return State(
            U=U,
            V=padded(start.V) if directed else U,
            Y=np.zeros((L, 0)) if start.Y is None else np.array(start.Y, order="C"),
            G=W if start.Y is None else padded(start.G),
            W=W,
            W_transposed=padded_zeros(L, K, K),
            data_U=data_U,
            data_V=padded_zeros(N, K) if directed else data_U,
            data_W=padded_zeros(L, K, K),
            model_W=padded_zeros(hidden.n_planes, K, K),
            group_sums=padded_zeros(len(hidden.first_member) - 1, K),
            vectors=padded_zeros(5, K),
            matrices=padded_zeros(2, K, K),
        )

    def factors(self, state: State) -> Factors:
        """Read the parameters back, in the user's units."""
        K = self.model.n_communities
        U = state.U[:, :K].copy()
        Y = {"dependent": state.Y, "redundant": np.ones((self.n_pooled, 1))}.get(self.model.name)
        V = state.V[:, :K].copy() if self.problem.directed else U
        return Factors(U, V, Y, state.G[:, :, :K] * self.unit / self.n_pooled)

    def log_likelihood(self, in_kernel_units: float) -> float:
        shift = self.total_count * (math.log(self.unit) - math.log(self.n_pooled))
        return self.unit * (in_kernel_units + shift)


def _edges(tensor: Tensor) -> Edges:
    opens_row = np.ones(len(tensor.counts), bool)
    opens_row[1:] = (np.diff(tensor.source) != 0) | (np.diff(tensor.layer) != 0)
    first = np.flatnonzero(opens_row)
    return Edges(
        layer=_unsigned(tensor.layer[first]),
        source=_unsigned(tensor.source[first]),
        start=np.append(first, len(opens_row)).astype(np.uint64),
        target=_unsigned(tensor.target),
        counts=tensor.counts,
    )


def _hidden(mask: Mask) -> Hidden:
    sizes = np.bincount(mask.group, minlength=mask.blocks.shape[1])
    return Hidden(
        n_planes=mask.n_planes,
        members=_unsigned(np.argsort(mask.group, kind="stable")),
        first_member=_unsigned(np.append(0, np.cumsum(sizes))),
        start=mask.blocks.indptr.astype(np.uint64),
        other=_unsigned(mask.blocks.indices),
        share=mask.blocks.data,
    )


def _unsigned(indices: np.ndarray) -> np.ndarray:
    """Unsigned indices spare the kernels a test for negative ones at every access."""
    return indices.astype(np.int32, copy=False).view(np.uint32)
