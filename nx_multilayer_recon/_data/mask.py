"""The pairs of one layer that are unobserved, in space that does not grow with N squared."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.arrays import common_refinement, distinct, entries_at, is_among, shares
from .._utils.memory import require_memory

PAIRS_AT_ONCE = 1 << 17  # in each step, wherever pairs are listed
_MOST_EXPANDED = 32  # nodes of a small block, which is cheaper as its pairs than as a class


@dataclass(frozen=True, eq=False)
class Mask:
    """A set of ordered node pairs: whole blocks between classes of nodes, and single pairs.

    No single pair is a loop or lies in a block, so the two parts add up. A mask is false if it
    is empty.
    """

    node_class: np.ndarray
    blocks: sparse.csr_array  # classes x classes, with 1 where all pairs are hidden
    pairs: np.ndarray  # sorted keys: source * N + target

    @classmethod
    def empty(cls, n_nodes: int) -> "Mask":
        return cls(np.zeros(n_nodes, np.int32), sparse.csr_array((1, 1)), np.zeros(0, np.int64))

    @classmethod
    def of_pairs(cls, n_nodes: int, source: np.ndarray, target: np.ndarray) -> "Mask":
        keys = (source.astype(np.int64) * n_nodes + target)[source != target]
        return replace(cls.empty(n_nodes), pairs=distinct(keys))

    @classmethod
    def of_blocks(cls, node_class: np.ndarray, hidden: Any) -> "Mask":
        blocks = sparse.csr_array(hidden > 0, dtype=float)
        return cls(node_class, blocks, np.zeros(0, np.int64))

    @classmethod
    def of_nodes(cls, n_nodes: int, nodes: np.ndarray, which: str) -> "Mask":
        """Hide the pairs that are "touching", "among", or with "sources" or "targets" in, nodes."""
        if which == "among" and len(nodes) <= _MOST_EXPANDED:
            return cls.of_pairs(n_nodes, np.repeat(nodes, len(nodes)), np.tile(nodes, len(nodes)))
        if not len(nodes):
            return cls.empty(n_nodes)
        is_named = np.zeros(n_nodes, np.int32)
        is_named[nodes] = 1
        # Class 0 is the other nodes, and class 1 the named ones.
        hidden = [[0, which in ("touching", "targets")], [which in ("touching", "sources"), 1]]
        return cls.of_blocks(is_named, np.array(hidden))

    @classmethod
    def union(cls, masks: Sequence["Mask"]) -> "Mask":
        """Return the pairs that are in any of the masks."""
        filled = [mask for mask in masks if mask]
        if len(filled) < 2:
            return (filled or masks)[0]
        N = masks[0].n_nodes
        with_blocks = [mask for mask in filled if mask.blocks.nnz]
        node_class, member = common_refinement((mask.node_class for mask in with_blocks), N)
        blocks = sparse.csr_array((len(member),) * 2)
        for mask in with_blocks:
            coarse = mask.node_class[member]
            sizes = np.bincount(coarse, minlength=mask.blocks.shape[0])
            request = "This combination of unobserved sets of nodes"
            require_memory(64 * sizes @ mask.blocks @ sizes, request, "Name fewer sets.")
            blocks = blocks + mask.blocks[coarse][:, coarse]
        joined = cls.of_blocks(node_class.astype(np.int32), blocks.sorted_indices())
        keys = distinct(np.concatenate([mask.pairs for mask in filled]))
        return replace(joined, pairs=keys[~joined.hides(*np.divmod(keys, N))])

    @property
    def n_nodes(self) -> int:
        return len(self.node_class)

    def __bool__(self) -> bool:
        return bool(self.blocks.nnz or len(self.pairs))

    def hides(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        hidden = np.zeros(len(source), bool)
        if self.blocks.nnz:
            classes = self.node_class.take(source), self.node_class.take(target)
            hidden |= entries_at(self.blocks, *classes) > 0
        if len(self.pairs):
            hidden |= is_among(source.astype(np.int64) * self.n_nodes + target, self.pairs)
        return hidden

    def transposed(self) -> "Mask":
        source, target = np.divmod(self.pairs, max(self.n_nodes, 1))
        return Mask(self.node_class, self.blocks.T.tocsr(), np.sort(target * self.n_nodes + source))

    def pairs_among(self, nodes: np.ndarray) -> np.ndarray:
        """Tell which single pairs lie among some nodes, which are given in rising order."""
        source, target = np.divmod(self.pairs, max(self.n_nodes, 1))
        return is_among(source, nodes) & is_among(target, nodes)

    def on_nodes(self, nodes: np.ndarray) -> "Mask":
        """Return the mask among those nodes."""
        ends = np.divmod(self.pairs[self.pairs_among(nodes)], max(self.n_nodes, 1))
        source, target = np.searchsorted(nodes, ends)
        return Mask(self.node_class[nodes], self.blocks, source * len(nodes) + target)

    def symmetrised(self) -> "Mask":
        """Hide a pair both ways if it is hidden one way."""
        if not self or not (len(self.pairs) or not self._has_symmetric_blocks):
            return self
        return Mask.union([self, self.transposed()])

    @property
    def _has_symmetric_blocks(self) -> bool:
        n = self.blocks.shape[0]
        column = self.blocks.indices.astype(np.int64)
        row = np.repeat(np.arange(n), np.diff(self.blocks.indptr))
        return np.array_equal(np.sort(row * n + column), np.sort(column * n + row))

    def hidden_sums(self, rows: np.ndarray) -> np.ndarray:
        """Return, for each node i, the sum of ``rows[j]`` over the hidden pairs (i, j)."""
        if not self:
            return np.zeros(rows.shape)
        in_blocks = (self.blocks @ (self._members @ rows))[self.node_class]
        loops = (rows.T * self.blocks.diagonal()[self.node_class]).T
        return in_blocks - loops + self._single_pairs @ rows

    def listed(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the hidden pairs in node order, a few rows at a time."""
        members, single = self._members, self._single_pairs
        n_hidden = self.hidden_sums(np.ones(self.n_nodes))
        nodes = np.flatnonzero(n_hidden)
        for rows in np.split(
            nodes, np.flatnonzero(np.diff(np.cumsum(n_hidden[nodes]) // PAIRS_AT_ONCE)) + 1
        ):
            row, target = (
                (self.blocks[self.node_class[rows]] @ members + single[rows])
                .sorted_indices()
                .tocoo()
                .coords
            )
            yield rows[row][rows[row] != target], target[rows[row] != target]

    def sample(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw about `n` hidden pairs, with replacement."""
        single = rng.choice(self.pairs, rng.binomial(n, len(self.pairs) / self.size))
        members = self._members
        blocks = self.blocks.tocoo()
        sizes = np.diff(members.indptr)
        ends = np.zeros((2, 0), int)
        if len(single) < n:
            block = rng.choice(
                blocks.nnz, n - len(single), p=shares(1.0 * sizes[blocks.row] * sizes[blocks.col])
            )
            classes = np.array(blocks.coords)[:, block]
            ends = members.indices[members.indptr[classes] + rng.integers(sizes[classes])]
        source, target = np.hstack([np.divmod(single, self.n_nodes), ends[:, ends[0] != ends[1]]])
        return source, target

    @cached_property
    def _members(self) -> sparse.csr_array:
        N = self.n_nodes
        where = (self.node_class, np.arange(self.n_nodes))
        return sparse.csr_array((np.ones(N), where), shape=(self.blocks.shape[0], N))

    @cached_property
    def _single_pairs(self) -> sparse.csr_array:
        ends = np.divmod(self.pairs, max(self.n_nodes, 1))
        return sparse.csr_array((np.ones(len(self.pairs)), ends), shape=(self.n_nodes,) * 2)

    def observed_shares(self) -> np.ndarray:
        """Return the share of each node's out-going pairs that is observed."""
        return 1 - self.hidden_sums(np.ones(self.n_nodes)) / max(self.n_nodes - 1, 1)

    @cached_property
    def size(self) -> int:
        """The number of ordered pairs that are hidden."""
        sizes = np.bincount(self.node_class, minlength=self.blocks.shape[0])
        return int(sizes @ self.blocks @ sizes - sizes @ self.blocks.diagonal()) + len(self.pairs)

    @property
    def observed_share(self) -> float:
        return 1 - self.size / max(self.n_nodes * (self.n_nodes - 1), 1)


def per_layer(function: Callable[..., Any], *columns: Iterable[Any]) -> tuple[Any, ...]:
    """Map over the layers, but only once for the same objects, so that equal masks stay shared."""
    rows = list(zip(*columns, strict=True))
    keys = [tuple(map(id, row)) for row in rows]
    found = {key: function(*row) for key, row in dict(zip(keys, rows, strict=True)).items()}
    return tuple(found[key] for key in keys)
