"""The default prior: the other layers as pseudo-counts, at a strength that held-out edges pick."""

from dataclasses import replace

import numpy as np

from .._engine import FitOptions
from .._pairs import Pairs, sample_non_edges
from .._parallel import Workers
from .._ranking import auc
from .._tensor import Tensor
from .posterior import Posterior

# The total of the pseudo-counts, as a multiple of the layer's own total.
_STRENGTHS = (0.0, 0.1, 0.4, 1.5, 6.0, 24.0)
_UNTUNED_STRENGTH = 1.5
_FEWEST_EDGES_TO_TUNE = 10
_MOST_NON_EDGES = 50_000
_TRIAL_STARTS, _TRIAL_STEPS = 4, 100


def adaptive_posterior(tensor: Tensor, layer: int, omega: np.ndarray, strength: float) -> Posterior:
    """Add ``lambda sum_r omega_r A^r`` to the layer, with the beta that keeps its total."""
    A, directed = tensor.matrix(layer), tensor.layer_is_directed[layer]
    n_entries = np.bincount(tensor.layer, minlength=tensor.n_layers)
    if not (strength and omega @ n_entries):
        return Posterior(A, directed)
    totals = np.bincount(tensor.layer, tensor.counts, minlength=tensor.n_layers)
    # Each layer's weights have a unit of their own, so they enter relative to their mean.
    votes = tensor.supporting_sum(omega * n_entries / np.where(totals > 0, totals, 1), layer)
    return Posterior(A + votes * (strength * A.sum() / votes.sum()), directed, 1 + strength)


def tuned_strength(
    tensor: Tensor, layer: int, omega: np.ndarray, K: int, options: FitOptions, seed: int
) -> float:
    """Return the strength that best ranks a held-out fifth of the layer's edges."""
    if not omega.any():
        return 0.0
    rng = np.random.default_rng(seed)
    source, target = tensor.edges(layer)
    non_edges = sample_non_edges(tensor, layer, _MOST_NON_EDGES, rng)[:2]
    if len(source) < _FEWEST_EDGES_TO_TUNE or not len(non_edges[0]):
        return _UNTUNED_STRENGTH
    held = rng.permutation(len(source))[: len(source) // 5]
    held_out = source[held], target[held]
    quick = replace(options, n_init=_TRIAL_STARTS, max_iter=min(options.max_iter, _TRIAL_STEPS))
    trial = tensor.without(layer, *held_out), layer, omega, K, quick, seed, held_out, non_edges
    scores = Workers(trial, options.n_jobs, options.progress).map(_score, _STRENGTHS, "priors")
    return _STRENGTHS[int(np.argmax(list(scores)))]


def _score(
    trial: tuple[Tensor, int, np.ndarray, int, FitOptions, int, Pairs, Pairs], strength: float
) -> float:
    tensor, layer, omega, K, options, seed, held_out, non_edges = trial
    estimate = adaptive_posterior(tensor, layer, omega, strength).average(K, options, seed)
    return auc(estimate.rates(*held_out), estimate.rates(*non_edges))
