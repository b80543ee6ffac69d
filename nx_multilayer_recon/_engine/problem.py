"""From a tensor, its exposure and factors to the flat arrays of the kernels, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.mask import Mask, per_layer
from .._data.tensor import Tensor, from_matrices
from .._kernels.layout import (
    Exposure,
    Hidden,
    Parameters,
    Problem,
    State,
    Sums,
    Terms,
    as_rows,
    padded_together,
    padded_zeros,
    unsigned,
)
from .._utils.arrays import common_refinement
from .model import Factors, Model


class ExposureTerm(NamedTuple):
    """The pairs outside `mask` count `weight` times in a layer. A layer's terms add up."""

    layer: int
    mask: Mask
    weight: float = 1.0
    hidden_shares: np.ndarray | None = None  # of the mask's single pairs, if not all 1


def on_nodes(terms: Sequence[ExposureTerm], nodes: np.ndarray) -> list[ExposureTerm]:
    """Return the terms among some nodes, whose positions are given in rising order."""
    masks = per_layer(lambda mask: mask.on_nodes(nodes), [term.mask for term in terms])
    found = []
    for (layer, whole, weight, shares), mask in zip(terms, masks, strict=True):
        shares = None if shares is None else shares[whole.pairs_among(nodes)]
        found.append(ExposureTerm(layer, mask, weight, shares))
    return found


def exposure_arrays(
    terms: Sequence[ExposureTerm], directed: bool
) -> tuple[Exposure, Hidden, Hidden]:
    """Return the terms, their distinct masks, and those masks transposed."""
    by_mask = {id(term.mask): term for term in terms}
    number = {key: position for position, key in enumerate(by_mask)}
    exposure = Exposure(
        layer=np.array([term.layer for term in terms], np.uint32),
        mask=np.array([number[id(term.mask)] for term in terms], np.uint32),
        weight=np.array([term.weight for term in terms], float),
    )
    masks = [term.mask for term in by_mask.values()]
    N = terms[0].mask.n_nodes

    # Nodes that every mask puts in one class form a group, and share their sums.
    partitions = {id(mask.node_class): mask.node_class for mask in masks}
    group, member = common_refinement(partitions.values(), N)
    members = unsigned(np.argsort(group, kind="stable"))
    first_member = unsigned(np.append(0, np.cumsum(np.bincount(group))))

    # Number the classes of all masks in one series, and list the hidden blocks between them.
    first_class = np.cumsum([0, *(mask.blocks.shape[0] for mask in masks)])
    class_of = np.column_stack([mask.node_class[member] for mask in masks]) + first_class[:-1]
    first_block = np.cumsum(np.concatenate([[0], *(np.diff(mask.blocks.indptr) for mask in masks)]))
    block_class = np.concatenate(
        [mask.blocks.indices + n for mask, n in zip(masks, first_class, strict=False)]
    )
    blocks = sparse.csr_array(
        (np.ones(len(block_class)), block_class, first_block), (first_class[-1],) * 2
    )

    # List the pairs that are hidden singly, each with the mask that hides it.
    owner = np.repeat(np.arange(len(masks)), [len(mask.pairs) for mask in masks])
    ends = np.divmod(np.concatenate([mask.pairs for mask in masks]), N)
    hidden_shares = np.concatenate(
        [
            np.ones(len(term.mask.pairs)) if term.hidden_shares is None else term.hidden_shares
            for term in by_mask.values()
        ]
    )

    def hidden(blocks: sparse.csr_array, source: np.ndarray, target: np.ndarray) -> Hidden:
        order = np.argsort(source, kind="stable")
        pairs = as_rows(owner[order], source[order], target[order], hidden_shares[order])
        first_row = unsigned(np.searchsorted(pairs.source, np.arange(N + 1)))
        by_class = unsigned(class_of), blocks.indptr.astype(np.uint64), unsigned(blocks.indices)
        return Hidden(members, first_member, *by_class, first_row, pairs)

    targets = hidden(blocks, *ends)
    is_needed = directed and any(masks)
    return exposure, targets, hidden(blocks.T.tocsr(), *ends[::-1]) if is_needed else targets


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
