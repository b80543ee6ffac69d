"""Ways in which pairs go unobserved, and how to hide more of them in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.mask import Mask, per_layer
from .._data.tensor import Tensor
from .candidates import Candidates

NON_EDGE, UNKNOWN_PAIR, UNKNOWN_NODE = "non-edge", "unknown pair", "unknown node"

_N_SAMPLED = 2000
_SILENT = 0.05  # the observed share of a node's pairs below which it counts as not looked at


@dataclass(frozen=True)
class Gap:
    """A "pair" one way, a pair "both ways", or all pairs of a "source", "target" or "node"."""

    shape: str
    layers: Sequence[int]

    def masks(self, n_nodes: int, cuts: Any, n_groups: int, rng: np.random.Generator) -> list[Mask]:
        """Put nodes, or blocks between random groups, in a random order, and cut that at shares."""
        if self.shape in ("source", "target", "node"):
            bounds = np.ceil(np.array(cuts) * n_nodes - 1e-9).astype(int)
            parts = np.split(rng.permutation(n_nodes), bounds)[: len(cuts)]
            masks = [
                Mask.of_nodes(n_nodes, part, "touching" if self.shape == "node" else "sources")
                for part in parts
            ]
            return [mask.transposed() if self.shape == "target" else mask for mask in masks]
        n = min(n_groups, n_nodes)
        group, cells = (rng.permutation(n_nodes) % n).astype(np.int32), np.ones((n, n), bool)
        np.fill_diagonal(cells, n < n_nodes)  # a group of one node has no pair inside it
        cells = np.triu(cells) if self.shape == "both ways" else cells
        turn = np.full((n, n), np.inf)
        turn[cells] = rng.permutation(cells.sum()) / cells.sum()
        turn = np.minimum(turn, turn.T) if self.shape == "both ways" else turn
        part = np.searchsorted(cuts, turn, side="right")
        return [Mask.of_blocks(group, part == number) for number in range(len(cuts))]

    def hiding(self, tensor: Tensor, mask: Mask) -> Tensor:
        nothing = Mask.empty(tensor.n_nodes)
        return tensor.hiding(
            [mask if r in self.layers else nothing for r in range(tensor.n_layers)]
        )


class Kinds:
    """Tells of a pair if it was observed, is unknown, or is unknown like all pairs of one end."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates, mask, impossible = (
            candidates,
            candidates.pairs.mask,
            candidates.impossible,
        )
        self._is_silent = [
            own.observed_shares() <= _SILENT * possible.observed_shares()
            if candidates.unknown
            else np.zeros(0)
            for own, possible in ((mask, impossible), (mask.transposed(), impossible.transposed()))
        ]

    def of(self, source: np.ndarray, target: np.ndarray) -> dict[str, np.ndarray]:
        """Return which pairs are of each kind."""
        if not self._candidates.unknown:
            return {NON_EDGE: np.ones(len(source), bool)}
        is_unknown = self._candidates.unknown.hides(source, target)
        by_node = is_unknown & (self._is_silent[0][source] | self._is_silent[1][target])
        return {NON_EDGE: ~is_unknown, UNKNOWN_PAIR: is_unknown & ~by_node, UNKNOWN_NODE: by_node}

    def gaps(self, rng: np.random.Generator) -> dict[str, Gap]:
        """Return, for each kind of unknown pair that there is, the gap that most are like."""
        candidates, found = self._candidates, {}
        if not candidates.unknown:
            return {}
        ends = np.array(candidates.unknown.sample(_N_SAMPLED, rng))
        ends, masks = ends[:, ~candidates.impossible.hides(*ends)], candidates.pairs.tensor.masks
        for kind, chosen in self.of(*ends).items():
            if chosen.any():
                u, v = ends[:, chosen]
                layers = np.flatnonzero(
                    per_layer(lambda m, u=u, v=v: m.hides(u, v).mean() > 0.5, masks)
                ).tolist()
                both_ways = candidates.unknown.hides(v, u).mean() > (
                    0.5 if kind == UNKNOWN_PAIR else 0.9
                )
                if kind == UNKNOWN_PAIR:
                    found[kind] = Gap("both ways" if both_ways else "pair", layers)
                else:
                    way = "source" if self._is_silent[0][u].mean() > 0.5 else "target"
                    found[kind] = Gap("node" if both_ways else way, layers)
        return found
