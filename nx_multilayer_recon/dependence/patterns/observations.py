"""The linked pairs that the cross-fitted test looks at, with their weights and random signs."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from ..._data.tensor import Tensor
from ..._utils.arrays import distinct, is_among, numbered
from ..._utils.parallel import stop_if_cancelled
from .clumps import Neighbours, clumps
from .settings import MARGINS

_MOST_PAIRS = 50_000
_ROWS_PER_TABLE = 80  # writing a table and reading it again take as long as adding so many rows


@dataclass(frozen=True)
class Observations:
    """A row for each direction of a pair that has an edge in any layer."""

    source: np.ndarray
    target: np.ndarray
    counts: sparse.csr_array
    weight: np.ndarray
    clump: np.ndarray
    clump_of_entry: np.ndarray  # for all of the network, since its clumps are held out too
    signs: np.ndarray  # (clumps of the rows, 1 + resamples): the data's own come first, and are 1
    sign_row: np.ndarray

    @classmethod
    def of(cls, tensor: Tensor, n_resamples: int, rng: np.random.Generator) -> "Observations":
        """List the pairs that all layers observe, or a random sample of them, which is as valid."""
        pair_keys = tensor.unordered_pair_keys(tensor.source, tensor.target)
        is_tested = tensor.is_jointly_observed()
        tested = distinct(pair_keys[is_tested])
        if len(tested) > _MOST_PAIRS:
            tested = np.sort(rng.choice(tested, _MOST_PAIRS, replace=False))
            is_tested &= is_among(pair_keys, tested)
        entries = tensor.keep(is_tested)
        keys, row = numbered(entries.pair_keys(entries.source, entries.target))
        source, target = np.divmod(keys, tensor.n_nodes)
        values = entries.counts / entries.counts.max(initial=np.finfo(float).tiny)
        counts = sparse.csr_array((values, (row, entries.layer)), (len(keys), tensor.n_layers))

        # The weight falls with the square of the common neighbours, so that a clique of any size
        # weighs as much as a few single edges. It rests on other pairs, and so favours no layer.
        neighbours = Neighbours.of(tensor.n_nodes, tensor.layer, tensor.source, tensor.target)
        n_common = neighbours.most_in_common(source, target)
        weight = (1 + n_common / MARGINS.closure) ** -2

        # The Rademacher signs of the wild cluster bootstrap.
        clump_of_entry = clumps(tensor, neighbours, tested)
        clump = np.zeros(len(keys), np.intp)
        clump[row] = clump_of_entry[is_tested]
        signed, sign_row = numbered(clump)
        signs = 1 - 2 * rng.integers(2, size=(len(signed), 1 + n_resamples), dtype=np.int8)
        signs[:, 0] = 1
        return cls(source, target, counts, weight, clump, clump_of_entry, signs, sign_row)

    @cached_property
    def n_clumps(self) -> int:
        return len(distinct(self.clump))

    def fold(self, is_held_out: np.ndarray) -> "Observations":
        """Return the rows of the clumps that are marked."""
        rows = np.flatnonzero(is_held_out[self.clump])
        by_row = "source", "target", "counts", "weight", "clump", "sign_row"
        return replace(self, **{name: getattr(self, name)[rows] for name in by_row})

    @cached_property
    def _signs_by_row(self) -> np.ndarray:
        return self.signs[self.sign_row].astype(np.float32)

    @cached_property
    def _by_layer(self) -> tuple[sparse.csr_array, np.ndarray, list[int]]:
        """The counts with a row for each layer's clump, their signs, and where the layers begin."""
        x = self.counts.tocoo()
        n_signs = len(self.signs)
        keys, cell = numbered(x.col.astype(np.int64) * n_signs + self.sign_row[x.row])
        sums = sparse.csr_array((x.data.astype(np.float32), (cell, x.row)), (len(keys), x.shape[0]))
        first = np.searchsorted(keys, np.arange(x.shape[1] + 1) * n_signs)
        return sums, keys % n_signs, first.tolist()

    def resampled_tables(self, contrasts: np.ndarray, f: np.ndarray) -> np.ndarray:
        """Return ``sum +-z f'``, with ``z = counts @ contrasts``, on a last axis of resamples."""
        L, n_contrasts = contrasts.shape
        f = f.astype(np.float32)
        sums, sign_row, first = self._by_layer
        # Choose the cheaper way. A table for each layer does not pay if the layers are thin.
        if len(sign_row) + L * (n_contrasts + _ROWS_PER_TABLE) > len(f) * n_contrasts:
            z = (self.counts @ contrasts).T.astype(np.float32)
            S = np.empty((n_contrasts, f.shape[1], self.signs.shape[1]), np.float32)
            for table, values in zip(S, z, strict=True):
                stop_if_cancelled()
                np.matmul(f.T * values, self._signs_by_row, out=table)
            return S
        by_clump = sums @ f
        S = np.empty((L, f.shape[1], self.signs.shape[1]), np.float32)
        for table, (start, end) in zip(S, pairwise(first), strict=True):
            stop_if_cancelled()
            signs = self.signs[sign_row[start:end]].astype(np.float32)
            np.matmul(by_clump[start:end].T, signs, out=table)
        return np.tensordot(contrasts.astype(np.float32), S, (0, 0))
