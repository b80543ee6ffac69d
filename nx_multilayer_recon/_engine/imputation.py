"""Memberships and cores that the likelihood leaves open, because their pairs are unobserved."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from .._data.mask import Mask, per_layer
from .._utils.arrays import divided
from .._utils.quadratic import constrained_minimum
from .model import Factors

_MEAN_SHARE = 0.05  # of the average node in an imputed one, so that no rate is exactly 0


def imputed(factors: Factors, masks: Sequence[Mask], *, keep_likelihood: bool = False) -> Factors:
    """Fill in the nodes that have unobserved pairs and no edge, and wholly unobserved layers.

    A non-respondent sends like the respondents who receive alike. That guess shrinks as far as
    the node's observed pairs should have shown edges. With `keep_likelihood`, only nodes without
    any observed pair are filled in, which changes no observed rate.
    """
    if not any(masks):
        return factors
    factors = _with_unobserved_layers(factors, np.array([m.observed_share > 0 for m in masks]))
    out = per_layer(Mask.observed_shares, masks)
    into = per_layer(lambda mask: mask.transposed().observed_shares(), masks)
    U = V = _filled(factors.U, factors.V, factors.W, out, into, keep_likelihood)
    if factors.V is not factors.U:
        V = _filled(factors.V, factors.U, factors.W.mT, into, out, keep_likelihood)
    return replace(factors, U=U, V=V)


def _with_unobserved_layers(factors: Factors, is_observed: np.ndarray) -> Factors:
    """Give a layer that nobody looked at the mean of the others."""
    if is_observed.all() or not is_observed.any():
        return factors
    name = "G" if factors.Y is None else "Y"
    values = getattr(factors, name).copy()
    values[~is_observed] = values[is_observed].mean(axis=0)
    return replace(factors, **{name: values})


def _filled(
    U: np.ndarray,
    V: np.ndarray,
    W: np.ndarray,
    observed: Sequence[np.ndarray],
    observed_back: Sequence[np.ndarray],
    keep_likelihood: bool,
) -> np.ndarray:
    seen = reduce(np.add, observed) / len(observed)
    # Where V is no observation either, nothing at all is known of a node.
    never_seen = (reduce(np.add, observed_back) == 0) | (V is U)
    is_open = ~U.any(axis=1) & (seen == 0 if keep_likelihood else seen < 1)
    is_known = (seen > 0) & ~is_open
    if not (is_open.any() and is_known.any()):
        return U
    guess = _regression(U[is_known], V[is_known], V[is_open], never_seen[is_open])
    degrees = W @ V.sum(axis=0)
    expected = sum(share[is_open] * (guess @ d) for share, d in zip(observed, degrees, strict=True))
    U = U.copy()
    U[is_open] = guess / (1 + np.reshape(expected, (-1, 1)))  # the mean of an exponential prior
    return U


def _regression(
    U: np.ndarray, V: np.ndarray, asked: np.ndarray, never_seen: np.ndarray
) -> np.ndarray:
    """Predict rows of U from rows of V and a constant, by non-negative least squares."""
    mean = np.tile(U.mean(axis=0), (len(asked), 1))
    if never_seen.all():
        return mean
    scale = np.sqrt((V**2).mean(axis=0))
    X, new = (np.c_[divided(rows, scale), np.ones(len(rows))] for rows in (V, asked))
    hessian = X.T @ X + np.diag(np.append(np.ones(len(scale)), 1e-9))  # a ridge
    slopes = np.array([constrained_minimum(hessian, linear) for linear in U.T @ X])
    guess = (1 - _MEAN_SHARE) * new @ slopes.T + _MEAN_SHARE * mean
    return np.where(never_seen[:, None], mean, guess)
