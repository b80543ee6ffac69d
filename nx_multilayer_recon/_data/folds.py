"""Random splits of all pairs into folds, or into gaps of a given shape, that are cheap to hide."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np

from .mask import Mask
from .tensor import Tensor

# Of nodes, between which blocks of pairs are hidden. A masked step costs their square.
N_GROUPS = 32

_OF_NODES = {"source": "sources", "target": "targets", "node": "touching"}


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


def gap_masks(
    shape: str, n_nodes: int, cuts: Any, n_groups: int, rng: np.random.Generator
) -> list[Mask]:
    """Put nodes, or blocks between random groups, in a random order, and cut that at shares.

    A shape is a "pair" one way or "both ways", or all pairs of a "source", "target" or "node".
    """
    if shape in _OF_NODES:
        bounds = np.ceil(np.array(cuts) * n_nodes - 1e-9).astype(int)
        parts = np.split(rng.permutation(n_nodes), bounds)[: len(cuts)]
        return [Mask.of_nodes(n_nodes, part, _OF_NODES[shape]) for part in parts]
    n = min(n_groups, n_nodes)
    group = (rng.permutation(n_nodes) % n).astype(np.int32)
    cells = np.ones((n, n), bool)
    np.fill_diagonal(cells, n < n_nodes)  # a group of one node has no pair inside it
    cells = np.triu(cells) if shape == "both ways" else cells
    turn = np.full((n, n), np.inf)
    turn[cells] = rng.permutation(cells.sum()) / cells.sum()
    turn = np.minimum(turn, turn.T) if shape == "both ways" else turn
    part = np.searchsorted(cuts, turn, side="right")
    return [Mask.of_blocks(group, part == number) for number in range(len(cuts))]


def hiding_in(tensor: Tensor, layers: Container[int], mask: Mask) -> Tensor:
    nothing = Mask.empty(tensor.n_nodes)
    return tensor.hiding([mask if k in layers else nothing for k in range(tensor.n_layers)])
