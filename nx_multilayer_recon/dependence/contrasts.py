"""The statistic of the cross-fitted test on one fold: how large is the part of S that a null bans?

In the notation of docs/dependence.md, x holds a pair's counts by layer, f its features, and z the
contrasts between layers. ``S = sum z f'``.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from .._data.tensor import Tensor
from .._utils.arrays import distinct, divided, is_among
from .._utils.parallel import stop_if_cancelled

_RANK_CUTOFF = 1e-9
_CHUNK = 1 << 22
_N_CLUSTERING_RESAMPLES = 2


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
    signs: np.ndarray = field(default_factory=lambda: np.zeros(0))  # a fold's flips, unpacked
    directions: np.ndarray | None = None  # combinations of many layers that stand in for them

    @classmethod
    def of(
        cls, tensor: Tensor, most_pairs: int, n_resamples: int, rng: np.random.Generator
    ) -> "Observations":
        """List the pairs that all layers observe, or a random `most_pairs`, which is as valid."""
        tensor = tensor.jointly_observed()
        low, high = np.sort([tensor.source, tensor.target], axis=0)
        keys = tensor.pair_keys(low, high)
        listed = distinct(keys)
        if len(listed) > most_pairs:
            kept = is_among(keys, np.sort(rng.choice(listed, most_pairs, replace=False)))
            tensor, keys = tensor.keep(kept), keys[kept]
        directed_keys = 2 * keys + (tensor.source > tensor.target)
        _, first, row = np.unique(directed_keys, return_index=True, return_inverse=True)
        listed, pair = np.unique(keys[first], return_inverse=True)
        values = tensor.counts / tensor.counts.max(initial=np.finfo(float).tiny)
        counts = sparse.csr_array((values, (row, tensor.layer)), (len(first), tensor.n_layers))
        flips = rng.integers(256, size=(len(listed), n_resamples // 8 + 1), dtype=np.uint8)
        flips[:, 0] &= 0b01111111
        return cls(tensor.source[first], tensor.target[first], pair, counts, flips, n_resamples)

    def fold(self, rows: np.ndarray, seed: int) -> "Observations":
        arrays = {
            name: getattr(self, name)[rows] for name in ("source", "target", "pair", "counts")
        }
        bits = np.unpackbits(self.flips[arrays["pair"]], axis=1, count=self.n_resamples + 1)
        return replace(self, seed=seed, signs=1 - 2 * bits.view(np.int8), **arrays)

    @property
    def values(self) -> np.ndarray:
        return self.counts.toarray() if self.directions is None else self.counts @ self.directions


@dataclass(frozen=True)
class Evidence:
    """The banned part's size in the data and then in each resample, over the resamples' mean."""

    sizes: np.ndarray
    clustering: float  # the variance that edges meeting at a node add, as a share of the rest
    crowding: float = 0.0  # estimated moments over the square of the number of pairs

    @classmethod
    def none(cls, pairs: Observations) -> "Evidence":
        return cls(np.ones(pairs.n_resamples + 1), 0.0)


def redundant_evidence(pairs: Observations, features: np.ndarray, weights: np.ndarray) -> Evidence:
    """The null bans any difference between the rows of S."""
    x = pairs.counts.toarray()
    differs = (x != x[:, :1]).any(axis=1, keepdims=True)  # or rounding would be whitened up
    z = _whitened((x - x.mean(axis=1, keepdims=True)) * differs)
    f = _whitened(features * weights[:, None], (z**2).sum(axis=1))
    return _evidence(pairs, z, f, features, [0])[0]


def dependent_evidence(
    pairs: Observations, features: np.ndarray, weights: np.ndarray, ranks: Sequence[int]
) -> dict[int, Evidence]:
    """The null with C patterns bans all of S that lies beyond its first C singular vectors."""
    x = pairs.counts
    squares = x.data**2
    # Weights of |z|^2 would depend on which layer an edge is in, and so favour the dense ones.
    sizes = np.bincount(x.indices, minlength=x.shape[1])
    typical = divided(np.bincount(x.indices, squares, len(sizes)), sizes, 1.0)
    f = _whitened(features * weights[:, None], x**2 @ (1 / typical))
    z = _whitened(pairs.values)
    left, _, right = np.linalg.svd(z.T @ f)
    return _evidence(pairs, z @ left, f @ right.T, features, ranks)


def _evidence(
    pairs: Observations, z: np.ndarray, f: np.ndarray, features: np.ndarray, cuts: Sequence[int]
) -> dict[int, Evidence]:
    """Measure ``S[cut:, cut:]`` for each cut, by the root of its singular values' fourth powers."""
    found = {cut: Evidence.none(pairs) for cut in cuts}
    possible = sorted((cut for cut in cuts if cut < min(z.shape[1], f.shape[1])), reverse=True)
    if not possible:
        return found
    S = _resampled_tables(pairs, z, f)
    clustering = _clustering(pairs, z, f, features)
    # These same pairs gave the moments of the features with each other, and with the layers.
    crowding = f.shape[1] * (f.shape[1] + z.shape[1]) / len(f) ** 2
    S = S if z.shape[1] > f.shape[1] else S.mT  # the Gram matrix of the shorter side will do
    gram, summed_from = np.zeros((len(S), S.shape[2], S.shape[2]), np.float32), S.shape[1]
    for cut in possible:
        stop_if_cancelled()
        rows, summed_from = S[:, cut:summed_from], cut
        gram += rows.transpose(0, 2, 1) @ rows
        block = gram[:, cut:, cut:]
        sizes = np.sqrt(np.einsum("bkm,bkm->b", block, block), dtype=float)
        if sizes[1:].mean() > _RANK_CUTOFF:
            found[cut] = Evidence(sizes / sizes[1:].mean(), float(clustering[cut, cut]), crowding)
    return found


def _resampled_tables(pairs: Observations, z: np.ndarray, f: np.ndarray) -> np.ndarray:
    """Return ``sum +-z f'`` for the data and for each resample."""
    z, f = z.astype(np.float32), f.astype(np.float32)
    S = np.zeros((pairs.n_resamples + 1, z.shape[1] * f.shape[1]), np.float32)
    step = max(256, _CHUNK // max(S.shape))
    for first in range(0, len(z), step):
        stop_if_cancelled()
        rows = slice(first, first + step)
        terms = z[rows, :, None] * f[rows, None, :]
        S += pairs.signs[rows].astype(np.float32).T @ terms.reshape(len(terms), -1)
    return S.reshape(len(S), z.shape[1], f.shape[1])


def _clustering(
    pairs: Observations, z: np.ndarray, f: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """Return, for each block ``S[a:, b:]``, how far summing by node raises its variance.

    Only what the communities leave unexplained counts. The same ratio after flipping signs, which
    removes all correlation, is the baseline.
    """
    f = f.astype(np.float32)
    basis, rng = _whitened(features), np.random.default_rng(pairs.seed)
    _, node = np.unique([pairs.source, pairs.target], return_inverse=True)
    row = np.tile(np.arange(len(z)), 2)
    at_node = sparse.csr_array((np.ones(len(row), np.float32), (node.ravel(), row)))
    forth = np.flatnonzero(np.diff(pairs.pair) == 0)  # its reverse is in the next row

    def unexplained(values: np.ndarray) -> np.ndarray:
        return (values - basis @ (basis.T @ values)).astype(np.float32)

    def ratio(residuals: np.ndarray) -> np.ndarray:
        stop_if_cancelled()
        by_node = np.array([((at_node @ (r[:, None] * f)) ** 2).sum(axis=0) for r in residuals.T])
        reciprocal = (residuals[forth] * residuals[forth + 1]).T @ (f[forth] * f[forth + 1])
        by_pair = (residuals**2).T @ f**2 + 2 * reciprocal
        return _tail_sums(by_node) / np.maximum(_tail_sums(by_pair), _RANK_CUTOFF)

    residuals = unexplained(z)
    signs = rng.choice([-1.0, 1.0], (_N_CLUSTERING_RESAMPLES, len(pairs.flips)))[:, pairs.pair]
    baseline = np.mean([ratio(unexplained(residuals * s[:, None])) for s in signs], axis=0)
    return ratio(residuals) - baseline


def _tail_sums(cells: np.ndarray) -> np.ndarray:
    return cells[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1]


def _whitened(rows: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Rotate and scale the columns so that their weighted second moments are the identity."""
    values, vectors = np.linalg.eigh((rows.T * weights) @ rows)
    kept = values > _RANK_CUTOFF * values.max(initial=0)
    return rows @ (vectors[:, kept] / np.sqrt(values[kept]))
