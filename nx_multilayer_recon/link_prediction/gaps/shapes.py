"""Masks in the shapes in which pairs go unobserved."""

from collections.abc import Container
from typing import Any

import numpy as np

from ..._data.mask import Mask
from ..._data.tensor import Tensor

_OF_NODES = {"source": "sources", "target": "targets", "node": "touching"}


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
