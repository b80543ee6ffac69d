"""The statistic of the cross-fitted test on one fold: how large is the part of S that a null bans?

In the notation of docs/methods.md, x holds a pair's counts by layer, f its features, and z the
contrasts between layers. ``S = sum z f'``.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._kernels.layout import padded_zeros
from ..._utils.arrays import divided
from ..._utils.parallel import stop_if_cancelled
from .observations import Observations

_RANK_CUTOFF = 1e-9
_RESAMPLES_AT_ONCE = 256
_N_CLUSTERING_RESAMPLES = 2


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
    deviations = (x - x.mean(axis=1, keepdims=True)) * differs
    contrasts = _whitening(deviations)
    contrasts = contrasts - contrasts.sum(axis=0) / x.shape[1]  # a contrast sums to 0
    z = x @ contrasts
    f = _whitened(features * weights[:, None], (z**2).sum(axis=1))
    return _evidence(pairs, contrasts, f, features, [0])[0]


def dependent_evidence(
    pairs: Observations,
    features: np.ndarray,
    weights: np.ndarray,
    ranks: Sequence[int],
    directions: np.ndarray,
) -> dict[int, Evidence]:
    """The null with C patterns bans all of S that lies beyond its first C singular vectors.

    The columns of `directions` are the layers, or fewer combinations that stand in for them.
    """
    x = pairs.counts
    # Weights of |z|^2 would depend on which layer an edge is in, and so favour the dense ones.
    sizes = np.bincount(x.indices, minlength=x.shape[1])
    mean_squares = divided(np.bincount(x.indices, x.data**2, len(sizes)), sizes, 1.0)
    f = _whitened(features * weights[:, None], x**2 @ (1 / mean_squares))

    # Canonical correlation analysis of the layers and the features. It turns both so that S is
    # diagonal, and what a null of rank C bans is the block S[C:, C:].
    combined = x @ directions
    whitening = _whitening(combined)
    left, _, right = np.linalg.svd(whitening.T @ (combined.T @ f))
    return _evidence(pairs, directions @ whitening @ left, f @ right.T, features, ranks)


def _evidence(
    pairs: Observations,
    contrasts: np.ndarray,
    f: np.ndarray,
    features: np.ndarray,
    cuts: Sequence[int],
) -> dict[int, Evidence]:
    """Measure ``S[cut:, cut:]`` for each cut, by the square of its Schatten 4-norm."""
    from ..._kernels.tables import tail_norms

    found = dict.fromkeys(cuts, Evidence.none(pairs))
    z = pairs.counts @ contrasts
    possible = [cut for cut in cuts if cut < min(z.shape[1], f.shape[1])]
    if not possible:
        return found
    S = pairs.resampled_tables(contrasts, f)
    clustering = _clustering(pairs, z, f, features)
    # These same pairs gave the moments of the features with each other, and with the layers.
    crowding = f.shape[1] * (f.shape[1] + z.shape[1]) / len(f) ** 2
    if z.shape[1] > f.shape[1]:  # the Gram matrix of the shorter side will do
        S = np.ascontiguousarray(S.transpose(1, 0, 2))
    norms = np.zeros((max(possible) + 1, S.shape[2]), np.float32)
    tail_norms(S, np.zeros((len(S), len(S), _RESAMPLES_AT_ONCE), np.float32), norms)
    for cut in possible:
        sizes = np.sqrt(norms[cut], dtype=float)
        if sizes[1:].mean() > _RANK_CUTOFF:
            found[cut] = Evidence(sizes / sizes[1:].mean(), float(clustering[cut, cut]), crowding)
    return found


def _clustering(
    pairs: Observations, z: np.ndarray, f: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """Return, for each block ``S[a:, b:]``, how far summing by node raises its variance.

    Only what the communities leave unexplained counts. The same ratio after flipping signs, which
    removes all correlation, is the baseline.
    """
    from ..._kernels.tables import add_squares_by_node

    n_rows, n_contrasts = z.shape
    if f.shape[1] == 1:  # the kernel would take one row for a diagonal
        f = np.column_stack([f, np.zeros(n_rows)])
    f = np.ascontiguousarray(f)
    basis = _whitened(features)
    forth = np.flatnonzero(np.diff(pairs.pair) == 0)  # the rows whose reverse is in the next row
    f_squares = f**2
    f_reciprocal = 2 * f[forth] * f[forth + 1]
    padded = padded_zeros(n_rows, n_contrasts)

    def unexplained(values: np.ndarray) -> np.ndarray:
        return values - basis @ (basis.T @ values)

    def variance_ratio(residuals: np.ndarray) -> np.ndarray:
        """Divide the sandwich variance that is clustered by node by that clustered by pair."""
        stop_if_cancelled()
        padded[:, :n_contrasts] = residuals
        scratch, by_node = padded_zeros(2, f.shape[1], n_contrasts)
        add_squares_by_node(*pairs.ends_by_node, f, padded, scratch, by_node)
        reciprocal = (residuals[forth] * residuals[forth + 1]).T @ f_reciprocal
        by_pair = (residuals**2).T @ f_squares + reciprocal
        return _tail_sums(by_node.T[:n_contrasts]) / np.maximum(_tail_sums(by_pair), _RANK_CUTOFF)

    residuals = unexplained(z)
    rng = np.random.default_rng(pairs.seed)
    signs = rng.choice([-1.0, 1.0], (_N_CLUSTERING_RESAMPLES, len(pairs.flips)))[:, pairs.pair]
    flipped = [variance_ratio(unexplained(residuals * sign[:, None])) for sign in signs]
    return variance_ratio(residuals) - np.mean(flipped, axis=0)


def _tail_sums(cells: np.ndarray) -> np.ndarray:
    """Return the sum of ``cells[a:, b:]`` at each (a, b)."""
    return cells[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1]


def _whitened(rows: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    return rows @ _whitening(rows, weights)


def _whitening(rows: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Return the matrix that makes the columns' weighted second moments the identity."""
    values, vectors = np.linalg.eigh((rows.T * weights) @ rows)
    kept = values > _RANK_CUTOFF * values.max(initial=0)
    return vectors[:, kept] / np.sqrt(values[kept])
