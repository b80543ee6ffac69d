"""Entries that a fit does not see, described in space that does not grow with N squared."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._pairs import entries_at
from .._tensor import Tensor
from .model import Factors

_N_GROUPS = 32  # a masked step costs their square
_SMOOTHING = 1e-3


@dataclass(frozen=True)
class Mask:
    """The hidden share of each block of pairs between two groups of nodes.

    A plane is one layer or, when there is a single plane, all layers alike. `blocks` has the row
    ``group * n_planes + plane`` and a column for each group. An undirected mask is symmetric.
    """

    group: np.ndarray
    n_planes: int
    blocks: sparse.csr_array

    @classmethod
    def nothing(cls, n_nodes: int) -> "Mask":
        return cls(np.zeros(n_nodes, np.int32), 1, sparse.csr_array((1, 1)))

    @classmethod
    def of_entries(
        cls, tensor: Tensor, layer: np.ndarray, source: np.ndarray, target: np.ndarray
    ) -> "Mask":
        """Hide single entries, and their mirror images in undirected layers."""
        mirror = ~np.array(tensor.layer_is_directed)[layer]
        layer, source, target = (
            np.concatenate([given, mirrored[mirror]])
            for given, mirrored in ((layer, layer), (source, target), (target, source))
        )
        # Each node that an entry touches is a group, and the others share one.
        touched, L = np.union1d(source, target), tensor.n_layers
        group, n = np.full(tensor.n_nodes, len(touched)), len(touched) + 1
        group[touched] = np.arange(len(touched))
        where = group[source] * L + layer, group[target]
        return cls(group, L, sparse.csr_array((np.ones(len(layer)), where), (n * L, n)).sign())

    def applied_to(self, tensor: Tensor) -> Tensor:
        """Return the tensor without the entries that are wholly hidden."""
        plane = tensor.layer % self.n_planes
        row = self.group[tensor.source].astype(np.int64) * self.n_planes + plane
        return tensor.keep(entries_at(self.blocks, row, self.group[tensor.target]) < 1)

    def transposed(self) -> "Mask":
        entries = self.blocks.tocoo()
        group, plane = np.divmod(entries.row, self.n_planes)
        where = entries.col.astype(np.int64) * self.n_planes + plane, group
        blocks = sparse.csr_array((entries.data, where), shape=self.blocks.shape)
        return Mask(self.group, self.n_planes, blocks)

    def pooled(self) -> "Mask":
        """Return the mask of the summed layers: the mean over the planes."""
        entries, n_groups = self.blocks.tocoo(), self.blocks.shape[1]
        where = entries.row // self.n_planes, entries.col
        blocks = sparse.csr_array((entries.data, where), shape=(n_groups, n_groups))
        blocks.data /= self.n_planes
        return Mask(self.group, 1, blocks)


@dataclass(frozen=True)
class Folds:
    """A random split of all entries: nodes fall into groups, and pairs of groups into folds."""

    group: np.ndarray
    fold: np.ndarray  # (planes, groups, groups)

    @classmethod
    def _draw(
        cls, n_nodes: int, n_folds: int, symmetric: list[bool], rng: np.random.Generator
    ) -> "Folds":
        """Draw folds of equal size for each plane. A symmetric one keeps (u, v) with (v, u)."""
        n_groups = min(n_nodes, _N_GROUPS)
        fold = np.zeros((len(symmetric), n_groups, n_groups), np.int32)
        for plane, is_symmetric in zip(fold, symmetric, strict=True):
            cells = np.ones_like(plane, bool)
            if n_groups == n_nodes:  # a group of one node has no pair inside it
                np.fill_diagonal(cells, False)
            row, column = np.nonzero(np.triu(cells) if is_symmetric else cells)
            plane[row, column] = (rng.permutation(len(row)) + rng.integers(n_folds)) % n_folds
            if is_symmetric:
                plane[column, row] = plane[row, column]
        return cls(rng.permutation(n_nodes) % n_groups, fold)

    @classmethod
    def of_entries(cls, tensor: Tensor, n_folds: int, rng: np.random.Generator) -> "Folds":
        """Draw folds for each layer apart."""
        return cls._draw(tensor.n_nodes, n_folds, [not d for d in tensor.layer_is_directed], rng)

    @classmethod
    def of_tubes(cls, tensor: Tensor, n_folds: int, rng: np.random.Generator) -> "Folds":
        """Draw folds that keep a pair's layers together."""
        return cls._draw(tensor.n_nodes, n_folds, [not all(tensor.layer_is_directed)], rng)

    @classmethod
    def of_pairs(cls, tensor: Tensor, n_folds: int, rng: np.random.Generator) -> "Folds":
        """Draw folds that keep a pair's layers and both of its directions together."""
        return cls._draw(tensor.n_nodes, n_folds, [True], rng)

    def of(self, layer: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Return the fold of each entry."""
        return self.fold[layer % len(self.fold), self.group[source], self.group[target]]

    def hiding(self, fold: int) -> Mask:
        return self._mask(self.fold == fold)

    def showing(self, fold: int) -> Mask:
        return self._mask(self.fold != fold)

    def held_out_likelihood(self, tensor: Tensor, factors: Factors, fold: int) -> float:
        """Return the log-likelihood of one fold under factors that were fitted without it.

        A little of the training density is mixed in, or one edge of rate 0 would decide it.
        """
        is_held = self.of(tensor.layer, tensor.source, tensor.target) == fold
        held = tensor.keep(is_held)
        sizes = np.bincount(self.group)
        n_pairs = (np.outer(sizes, sizes) - np.diag(sizes)) * (1 if tensor.directed else 0.5)
        planes = (self.fold == fold)[np.arange(tensor.n_layers) % len(self.fold)]
        n_held, n_seen = (planes * n_pairs).sum(), (~planes * n_pairs).sum()
        density = max(tensor.counts[~is_held].sum() / max(n_seen, 1), np.finfo(float).tiny)

        members = [self.group == g for g in range(len(sizes))]
        U, V = (np.array([rows[m].sum(axis=0) for m in members]) for rows in (factors.U, factors.V))
        loops = np.array([factors.U[m].T @ factors.V[m] for m in members])
        total = sum(
            (U @ W @ V.T - np.diag((loops * W).sum(axis=(1, 2))))[plane].sum()
            for W, plane in zip(factors.W, planes, strict=True)
        ) * (1 if tensor.directed else 0.5)
        rates = (1 - _SMOOTHING) * factors.rates_of_entries(held) + _SMOOTHING * density
        expected = (1 - _SMOOTHING) * total + _SMOOTHING * density * n_held
        return float(held.counts @ np.log(rates) - expected)

    def _mask(self, hidden: np.ndarray) -> Mask:
        rows = hidden.transpose(1, 0, 2).reshape(-1, hidden.shape[2])
        return Mask(self.group, len(hidden), sparse.csr_array(rows.astype(float)))
