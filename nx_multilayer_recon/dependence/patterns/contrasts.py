"""The statistic of the cross-fitted test on one fold: how large is the part of S that a null bans?

In the notation of docs/methods.md, x holds a pair's counts by layer, w its weight, f its features,
and z the contrasts between layers. ``S = sum w z f'``. Each function returns, for each null, the
size of the banned part in the data and then in each resample, over the resamples' mean.
"""

from collections.abc import Sequence

import numpy as np

from ..._utils.arrays import divided
from .observations import Observations
from .settings import MARGINS

_RANK_CUTOFF = 1e-9
_RESAMPLES_AT_ONCE = 256


def redundant_sizes(pairs: Observations, features: np.ndarray) -> np.ndarray:
    """The null bans any difference between the rows of S."""
    x = pairs.counts.toarray()
    differs = (x != x[:, :1]).any(axis=1, keepdims=True)  # or rounding would be whitened up
    deviations = (x - x.mean(axis=1, keepdims=True)) * differs
    contrasts = _whitening(deviations)
    contrasts = contrasts - contrasts.sum(axis=0) / x.shape[1]  # a contrast sums to 0
    z = x @ contrasts
    f = features * pairs.weight[:, None]
    return _sizes(pairs, contrasts, f @ _whitening(f, (z**2).sum(axis=1)), [0])


def dependent_sizes(
    pairs: Observations, features: np.ndarray, ranks: Sequence[int], directions: np.ndarray
) -> np.ndarray:
    """The null with C patterns bans all of S that lies beyond its first C singular vectors.

    The columns of `directions` are the layers, or fewer combinations that stand in for them.
    """
    x = pairs.counts
    w = pairs.weight
    # Weights of |z|^2 would depend on which layer an edge is in, and so favour the dense ones.
    sizes = np.bincount(x.indices, minlength=x.shape[1])
    mean_squares = divided(np.bincount(x.indices, x.data**2, len(sizes)), sizes, 1.0)
    n_edges = x**2 @ (1 / mean_squares)

    # Canonical correlation analysis of the layers and the features. It turns both so that S is
    # diagonal, and what a null of rank C bans is the block S[C:, C:]. The weights enter all three
    # moments alike, or a large clique could outrank the pattern that all layers have.
    combined = x @ directions
    whitening = _whitening(combined, w)
    f = features @ _whitening(features, w * n_edges) * w[:, None]
    left, _, right = np.linalg.svd(whitening.T @ (combined.T @ f))
    return _sizes(pairs, directions @ whitening @ left, f @ right.T, ranks)


def crowding(n_clumps: int, n_contrasts: int, n_features: int) -> float:
    """Return the factor by which the data's size is too large, where clumps are few.

    The same clumps gave the moments of the features with each other, and with the layers.
    """
    return 1 + MARGINS.crowding * n_features * (n_features + n_contrasts) / n_clumps**2


def _sizes(
    pairs: Observations, contrasts: np.ndarray, f: np.ndarray, cuts: Sequence[int]
) -> np.ndarray:
    """Measure ``S[cut:, cut:]`` for each cut, by the square of its Schatten 4-norm."""
    from ..._kernels.tables import tail_norms

    found = np.ones((len(cuts), pairs.signs.shape[1]))  # where nothing is banned, nothing varies
    n_contrasts, n_features = contrasts.shape[1], f.shape[1]
    n_cuts = min(max(cuts) + 1, n_contrasts, n_features)
    if n_cuts <= min(cuts):
        return found
    S = pairs.resampled_tables(contrasts, f)
    if n_contrasts > n_features:  # the Gram matrix of the shorter side will do
        S = np.ascontiguousarray(S.transpose(1, 0, 2))
    norms = np.zeros((n_cuts, S.shape[2]), np.float32)
    tail_norms(S, np.zeros((len(S), len(S), _RESAMPLES_AT_ONCE), np.float32), norms)
    sizes = np.sqrt(norms, dtype=float)
    means = sizes[:, 1:].mean(axis=1)
    for own, cut in zip(found, cuts, strict=True):
        if cut < n_cuts and means[cut] > _RANK_CUTOFF:
            own[:] = sizes[cut] / means[cut]
            own[0] /= crowding(pairs.n_clumps, n_contrasts, n_features)
    return found


def _whitening(rows: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Return the matrix that makes the columns' weighted second moments the identity."""
    values, vectors = np.linalg.eigh((rows.T * weights) @ rows)
    kept = values > _RANK_CUTOFF * values.max(initial=0)
    return vectors[:, kept] / np.sqrt(values[kept])
