"""The linked pairs that the cross-fitted test looks at, and their random signs."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from ..._data.tensor import Tensor
from ..._utils.arrays import distinct, grouped, is_among, numbered
from ..._utils.parallel import stop_if_cancelled

_ROWS_PER_TABLE = 80  # writing a table and reading it again take as long as adding so many rows


@dataclass(frozen=True)
class Observations:
    """A row for each direction of a pair that has an edge in any layer."""

    source: np.ndarray
    target: np.ndarray
    pair: np.ndarray  # the two directions share a number, and are next to each other
    counts: sparse.csr_array
    flips: np.ndarray  # packed bits for each pair: one for each resample, after a 0 for the data
    n_resamples: int
    seed: int = 0  # for the draws that differ from fold to fold

    @classmethod
    def of(
        cls, tensor: Tensor, most_pairs: int, n_resamples: int, rng: np.random.Generator
    ) -> "Observations":
        """List the pairs that all layers observe, or a random `most_pairs`, which is as valid."""
        tensor = tensor.jointly_observed()
        keys = tensor.unordered_pair_keys(tensor.source, tensor.target)
        listed = distinct(keys)
        if len(listed) > most_pairs:
            kept = is_among(keys, np.sort(rng.choice(listed, most_pairs, replace=False)))
            tensor = tensor.keep(kept)
            keys = keys[kept]

        # Number the rows so that the two directions of a pair come together.
        rows, row = numbered(2 * keys + (tensor.source > tensor.target))
        first = np.zeros(len(rows), np.intp)
        first[row] = np.arange(len(row))  # any entry of each row will do
        listed, pair = numbered(keys[first])
        values = tensor.counts / tensor.counts.max(initial=np.finfo(float).tiny)
        counts = sparse.csr_array((values, (row, tensor.layer)), (len(first), tensor.n_layers))

        # The Rademacher signs of the wild bootstrap. The first bit, for the data, flips nothing.
        flips = rng.integers(256, size=(len(listed), n_resamples // 8 + 1), dtype=np.uint8)
        flips[:, 0] &= 0b01111111
        return cls(tensor.source[first], tensor.target[first], pair, counts, flips, n_resamples)

    def fold(self, rows: np.ndarray, seed: int) -> "Observations":
        rows = np.flatnonzero(rows)
        arrays = {
            name: getattr(self, name)[rows] for name in ("source", "target", "pair", "counts")
        }
        return replace(self, seed=seed, **arrays)

    @cached_property
    def ends_by_node(self) -> tuple[np.ndarray, np.ndarray]:
        """Node by node, where its rows begin, and those rows."""
        order, first = grouped(np.append(self.source, self.target))
        return first, order % max(len(self.source), 1)

    @cached_property
    def _signs(self) -> np.ndarray:
        bits = np.unpackbits(self.flips[self.pair], axis=1, count=self.n_resamples + 1)
        return (1 - 2 * bits.view(np.int8)).astype(np.float32)

    @cached_property
    def _by_layer(self) -> sparse.csc_array:
        return self.counts.astype(np.float32).tocsc()

    def resampled_tables(self, contrasts: np.ndarray, f: np.ndarray) -> np.ndarray:
        """Return ``sum +-z f'``, with ``z = counts @ contrasts``, on a last axis of resamples."""
        L, n_contrasts = contrasts.shape
        x = self._by_layer
        f = f.astype(np.float32)
        # Choose the cheaper way. A table for each layer does not pay if the layers are thin.
        is_sparse = x.nnz + L * (n_contrasts + _ROWS_PER_TABLE) < len(f) * n_contrasts
        if is_sparse:  # sum each layer's own rows, and take the contrasts afterwards
            columns = [(x.indices[a:b], x.data[a:b]) for a, b in pairwise(x.indptr.tolist())]
        else:
            columns = [(slice(None), z) for z in (self.counts @ contrasts).T.astype(np.float32)]
        S = np.empty((len(columns), f.shape[1], self.n_resamples + 1), np.float32)
        for table, (rows, values) in zip(S, columns, strict=True):
            stop_if_cancelled()
            np.matmul(f[rows].T * values, self._signs[rows], out=table)
        return np.tensordot(contrasts.astype(np.float32), S, (0, 0)) if is_sparse else S
