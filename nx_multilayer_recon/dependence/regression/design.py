"""The variables of a regression over node pairs, as blocks of distinct rows.

No variable is ever an N x N array. A layer is its edges, and an attribute has a value for each
node. Pairs without any edge differ only in the attributes of their ends, so they are counted by
kind and never listed.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._data.mask import Mask
from ..._utils.arrays import common_refinement, numbered, positions_among
from ...exceptions import TooLargeError

VALUES_PER_BLOCK = 2**20
_MOST_VALUES_KEPT = 2**25  # more are made anew for each pass
_MOST_COUNTS = 10**9  # of a node's partners of one kind

_OF_TWO_ENDS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "same": np.equal,
    "difference": lambda source, target: np.abs(source - target),
    "sender": lambda source, target: source,
    "receiver": lambda source, target: target,
}


class Variable(NamedTuple):
    """A sparse "matrix", or values of the nodes: "same", "difference", "sender" or "receiver"."""

    name: Hashable
    form: str
    values: Any


@dataclass(frozen=True)
class Rows:
    """Kinds of dyad. A directed dyad has two ways, out and in, and an undirected one has one."""

    values: np.ndarray  # ways x rows x variables. All are 0 for a way that is unobserved
    count: np.ndarray  # of dyads. Each is met from both of its ends, as a half

    @property
    def response(self) -> np.ndarray:
        return self.values[..., 0]

    @property
    def terms(self) -> np.ndarray:
        return self.values[..., 1:]

    @property
    def is_seen(self) -> np.ndarray:
        """1 or 0, which is the intercept."""
        return self.values[..., 1]


class Block(NamedTuple):
    """The dyads of some nodes."""

    rows: Rows
    holders: sparse.csr_array  # those nodes x rows: how many dyads of each row a node has


@dataclass(frozen=True)
class Design:
    """The variables are the response, the intercept and the other terms."""

    variables: list[Variable]
    mask: Mask
    is_directed: bool

    @property
    def n_nodes(self) -> int:
        return self.mask.n_nodes

    @property
    def names(self) -> list[Hashable]:
        return [variable.name for variable in self.variables]

    def positions_of(self, *forms: str) -> list[int]:
        return [k for k, variable in enumerate(self.variables) if variable.form in forms]

    def at(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Return the variables at some pairs, or 0 where a pair is unobserved."""
        keys, table = self._edges
        values = self._of_attributes(source, target)
        entries = table[positions_among(source * self.n_nodes + target, keys)]
        values[:, self.positions_of("matrix")] = (
            entries.toarray() if sparse.issparse(entries) else entries
        )
        values[self.mask.hides(source, target)] = 0
        return values

    def rows(self) -> Iterator[Rows]:
        """Return the rows of all dyads, for one pass."""
        return (block.rows for block in self.blocks())

    def blocks(self) -> Iterable[Block]:
        """Return the dyads of a few nodes at a time, in the order of the nodes."""
        return self._kept_blocks or self._new_blocks()

    def rows_at(self, node: np.ndarray, partner: np.ndarray) -> Rows:
        """Return a row for each of some dyads."""
        ways = [self.at(*ends) for ends in self._ways(node, partner)]
        return Rows(np.array(ways), np.ones(len(node)))

    def _new_blocks(self) -> Iterator[Block]:
        partners = self._partners
        n_rows = partners.n_sorts + np.diff(self._listed.indptr)
        block = np.cumsum(n_rows) * len(self.variables) // VALUES_PER_BLOCK
        for nodes in np.split(np.arange(self.n_nodes), np.flatnonzero(np.diff(block)) + 1):
            holder, partner = self._listed[nodes].tocoo().coords
            node, partner = nodes[holder], partner.astype(np.int64)
            listed = self.rows_at(node, partner).values

            # The other partners are counted, and one example stands for all of a sort.
            counts = partners.counts(nodes)
            np.subtract.at(counts, (holder, partners.sort_of(node, partner)), 1)
            other_holder, sort = np.nonzero(counts)
            unlisted = self._unlisted(nodes[other_holder], sort)

            yield _merged(
                np.concatenate([listed, unlisted], axis=1),
                np.append(holder, other_holder),
                np.append(np.ones(len(holder)), counts[other_holder, sort]),
            )

    def _ways(self, node: np.ndarray, partner: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(node, partner), (partner, node)] if self.is_directed else [(node, partner)]

    def _unlisted(self, node: np.ndarray, sort: np.ndarray) -> list[np.ndarray]:
        """Return the variables between nodes and partners of some sorts, where no edge is."""
        example, is_shared = self._partners.examples(sort)
        in_blocks = replace(self.mask, pairs=self.mask.pairs[:0])
        ways = []
        for ends in self._ways(node, example):
            values = self._of_attributes(*ends)
            values[:, self._partners.compared] = is_shared
            values[in_blocks.hides(*ends)] = 0
            ways.append(values)
        return ways

    def _of_attributes(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        found = np.zeros((len(source), len(self.variables)))
        for k, (_, form, values) in enumerate(self.variables):
            if form != "matrix":
                found[:, k] = _OF_TWO_ENDS[form](values[source], values[target])
        return found

    @cached_property
    def _edges(self) -> tuple[np.ndarray, Any]:
        """The keys of the pairs with an entry, and a table of those that ends in a row of zeros."""
        matrices = [self.variables[k].values.tocoo() for k in self.positions_of("matrix")]
        keys, pair = numbered(
            np.concatenate([m.row.astype(np.int64) * self.n_nodes + m.col for m in matrices])
        )
        column = np.repeat(np.arange(len(matrices)), [m.nnz for m in matrices])
        entries = np.concatenate([m.data for m in matrices]), (pair, column)
        table = sparse.coo_array(entries, (len(keys) + 1, len(matrices)))
        is_small = table.shape[0] * table.shape[1] <= 4 * table.nnz + VALUES_PER_BLOCK
        return keys, table.toarray() if is_small else table.tocsr()

    @cached_property
    def _listed(self) -> sparse.csr_array:
        """The dyads that have an entry or a single hole, in either direction."""
        ends = np.divmod(np.append(self._edges[0], self.mask.pairs), self.n_nodes)
        one_way = sparse.csr_array((np.ones(len(ends[0]), bool), ends), (self.n_nodes,) * 2)
        return one_way + one_way.T

    @cached_property
    def _partners(self) -> "_Partners":
        return _Partners(self)

    @cached_property
    def _kept_blocks(self) -> list[Block]:
        kept = []
        n_values = 0
        for block in self._new_blocks():
            kept.append(block)
            n_values += block.rows.values.size + block.holders.nnz
            if n_values > _MOST_VALUES_KEPT:
                return []
        return kept


class _Partners:
    """Counts each node's partners by sort: their kind, and the attributes that the two share.

    Nodes of one kind have the same holes and numbers. Bit k of a pattern says that the k-th
    `compared` attribute is shared. That keeps the sorts few, however many values it has.
    """

    def __init__(self, design: Design) -> None:
        N = design.n_nodes
        numbers = [
            np.unique(design.variables[k].values, return_inverse=True)[1]
            for k in design.positions_of("difference", "sender", "receiver")
        ]
        self.compared = design.positions_of("same")[1:]  # after the intercept
        self._codes = [design.variables[k].values for k in self.compared]
        self._kind, self._example = common_refinement([design.mask.node_class, *numbers], N)

        # With many attributes or few nodes, their combinations are fewer than the patterns.
        finer, examples = common_refinement([self._kind, *self._codes], N)
        if len(examples) <= len(self._example) << len(self._codes):
            self._kind, self._example, self.compared, self._codes = finer, examples, [], []

        self._n_patterns = 1 << len(self._codes)
        self.n_sorts = len(self._example) * self._n_patterns
        if N * self.n_sorts > _MOST_COUNTS:
            raise TooLargeError(
                f"the attributes tell {self.n_sorts:,} sorts of partner apart for each of {N:,} "
                f"nodes, and the product may be at most {_MOST_COUNTS:,}. Round the numbers, or "
                "name fewer attributes."
            )
        self._groups = [self._grouped(pattern) for pattern in range(self._n_patterns)]

    def _grouped(self, pattern: int) -> tuple[np.ndarray, sparse.csr_array]:
        """Group the nodes that share a pattern's attributes, and count each group's kinds."""
        shared = (code for k, code in enumerate(self._codes) if pattern >> k & 1)
        group, _ = common_refinement(shared, len(self._kind))
        return group, sparse.csr_array((np.ones(len(group)), (group, self._kind)))

    def counts(self, nodes: np.ndarray) -> np.ndarray:
        """Return nodes x sorts."""
        counts = np.stack([kinds[group[nodes]].toarray() for group, kinds in self._groups], axis=2)

        # Those share at least a pattern's attributes. Inclusion and exclusion leaves exactly those.
        patterns = np.arange(self._n_patterns)
        for k in range(len(self._codes)):
            without = patterns[patterns >> k & 1 == 0]
            counts[..., without] -= counts[..., without + (1 << k)]
        counts = counts.reshape(len(nodes), -1)
        counts[np.arange(len(nodes)), self.sort_of(nodes, nodes)] -= 1
        return counts

    def sort_of(self, node: np.ndarray, partner: np.ndarray) -> np.ndarray:
        pattern = sum((code[node] == code[partner]) << k for k, code in enumerate(self._codes))
        return self._kind[partner] * self._n_patterns + pattern

    def examples(self, sort: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a node of each sort's kind, and which of the compared attributes are shared."""
        kind, pattern = np.divmod(sort, self._n_patterns)
        return self._example[kind], pattern[:, None] >> np.arange(len(self._codes)) & 1


def _merged(values: np.ndarray, holder: np.ndarray, count: np.ndarray) -> Block:
    """Merge equal rows, which a hash of 64 bits finds. Layers without weights leave very few."""
    bits = values.view(np.uint64)
    mixed = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15
    factors = np.random.default_rng(0).integers(2**64, size=values.shape[::2], dtype=np.uint64)
    hashes = np.einsum("wrk,wk->r", mixed ^ mixed >> 29, factors | 1)
    different, row = np.unique(hashes, return_inverse=True)
    example = np.empty(len(different), int)
    example[row] = np.arange(len(row))
    holders = sparse.csr_array((count, (holder, row)))
    return Block(Rows(values.take(example, axis=1), holders.sum(axis=0) / 2), holders)
