"""Ways in which pairs go unobserved, and how to hide more of them in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.mask import Mask, per_layer
from .._data.tensor import Tensor
from .candidates import Candidates

NON_EDGE = "non-edge"
UNKNOWN_PAIR = "unknown pair"
UNKNOWN_NODE = "unknown node"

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
            which = {"source": "sources", "target": "targets", "node": "touching"}[self.shape]
            return [Mask.of_nodes(n_nodes, part, which) for part in parts]
        n = min(n_groups, n_nodes)
        group = (rng.permutation(n_nodes) % n).astype(np.int32)
        cells = np.ones((n, n), bool)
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


class PairKinds:
    """Tells of a pair if it was observed, is unknown, or is unknown like all pairs of one end."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        N = candidates.pairs.tensor.n_nodes
        self._is_silent_source = self._is_silent_target = np.zeros(N, bool)
        if candidates.unknown:
            mask = candidates.pairs.mask
            impossible = candidates.impossible
            self._is_silent_source = _are_silent(mask, impossible)
            self._is_silent_target = _are_silent(mask.transposed(), impossible.transposed())

    def are_unknown_nodes(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Tell, as 2 x n, which ends have had hardly any of their pairs observed."""
        return np.array([self._is_silent_source[source], self._is_silent_target[target]])

    def of(self, source: np.ndarray, target: np.ndarray) -> dict[str, np.ndarray]:
        """Return which pairs are of each kind."""
        if not self._candidates.unknown:
            return {NON_EDGE: np.ones(len(source), bool)}
        is_unknown = self._candidates.unknown.hides(source, target)
        by_node = is_unknown & self.are_unknown_nodes(source, target).any(axis=0)
        return {NON_EDGE: ~is_unknown, UNKNOWN_PAIR: is_unknown & ~by_node, UNKNOWN_NODE: by_node}

    def gaps(self, rng: np.random.Generator) -> dict[str, Gap]:
        """Return, for each kind of unknown pair that there is, the gap that most are like."""
        candidates = self._candidates
        if not candidates.unknown:
            return {}
        ends = np.array(candidates.unknown.sample(_N_SAMPLED, rng))
        ends = ends[:, ~candidates.impossible.hides(*ends)]
        return {
            kind: self._gap_like(kind, *ends[:, chosen])
            for kind, chosen in self.of(*ends).items()
            if chosen.any()
        }

    def _gap_like(self, kind: str, u: np.ndarray, v: np.ndarray) -> Gap:
        masks = self._candidates.pairs.tensor.masks
        layers = np.flatnonzero(
            per_layer(lambda mask: mask.hides(u, v).mean() > 0.5, masks)
        ).tolist()
        reverse_share = self._candidates.unknown.hides(v, u).mean()
        if kind == UNKNOWN_PAIR:
            return Gap("both ways" if reverse_share > 0.5 else "pair", layers)
        if reverse_share > 0.9:
            return Gap("node", layers)
        return Gap("source" if self._is_silent_source[u].mean() > 0.5 else "target", layers)


def _are_silent(mask: Mask, impossible: Mask) -> np.ndarray:
    return mask.observed_shares() <= _SILENT * impossible.observed_shares()
