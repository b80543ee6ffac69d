"""Random splits of all pairs into folds, which a fit can hide at little cost."""

from dataclasses import dataclass

import numpy as np

from .mask import Mask
from .tensor import Tensor

N_GROUPS = (
    32  # of nodes, between which blocks of pairs are hidden: a masked step costs their square
)


@dataclass(frozen=True)
class Folds:
    """A random split of all entries: nodes fall into groups, and pairs of groups into folds."""

    group: np.ndarray
    fold: np.ndarray  # (layers, groups, groups), with one layer if all are split alike

    @classmethod
    def _draw(
        cls, n_nodes: int, n_folds: int, symmetric: list[bool], rng: np.random.Generator
    ) -> "Folds":
        """Draw folds of equal size for each layer. A symmetric one keeps (u, v) with (v, u)."""
        n_groups = min(n_nodes, N_GROUPS)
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
        n = self.fold.shape[1]
        plane = layer.astype(np.intp) * n * n if len(self.fold) > 1 else 0
        return self.fold.take(plane + self.group.take(source) * n + self.group.take(target))

    def hiding(self, tensor: Tensor, fold: int) -> Tensor:
        """Return the tensor in which one fold is unobserved."""
        return self._hiding(tensor, self.fold == fold)

    def showing(self, tensor: Tensor, fold: int) -> Tensor:
        """Return the tensor in which only one fold is observed."""
        return self._hiding(tensor, self.fold != fold)

    def _hiding(self, tensor: Tensor, hidden: np.ndarray) -> Tensor:
        masks = [Mask.of_blocks(self.group, plane) for plane in hidden]
        return tensor.hiding(masks * (tensor.n_layers // len(masks)))
