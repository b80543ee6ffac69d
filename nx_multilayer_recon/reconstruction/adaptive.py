"""The default prior: the other layers as pseudo-counts, at a strength that held-out edges pick."""

from dataclasses import dataclass, replace

import numpy as np

from .._data.mask import Mask, per_layer
from .._data.pairs import LayerPairs, Pairs
from .._data.tensor import Tensor
from .._data.two_mode import on_possible_pairs
from .._engine import ExposureTerm, FitOptions
from .._utils.arrays import divided, shares
from .._utils.parallel import Workers
from .._utils.ranking import auc
from .posterior import Posterior

_MOST_NON_EDGES = 50_000


@dataclass(frozen=True)
class Tuning:
    """A strength is the total of the pseudo-counts, as a multiple of the layer's own total."""

    strengths: tuple[float, ...] = (0.0, 0.1, 0.4, 1.5, 6.0, 24.0)
    untuned: float = 1.5
    fewest_edges: int = 10
    n_starts: int = 4
    n_steps: int = 40


TUNING = Tuning()


def adaptive_posterior(tensor: Tensor, layer: int, omega: np.ndarray, strength: float) -> Posterior:
    """Add ``lambda sum_r omega_r A^r`` to the layer, with the beta that keeps its total.

    A supporting layer adds to beta only on the pairs that it observes.
    """
    A = tensor.matrix(layer)
    directed = tensor.layer_is_directed[layer]
    mask = tensor.masks[layer]
    n_entries = tensor.layer_sizes()
    if not (strength and A.nnz and omega @ n_entries):
        return Posterior(A, directed, mask)
    totals = np.bincount(tensor.layer, tensor.counts, minlength=tensor.n_layers)
    # Each layer's weights have a unit of their own, so they enter relative to their mean.
    votes = tensor.supporting_sum(divided(omega * n_entries, totals), layer)
    observed = np.array([other.observed_share for other in tensor.masks])
    parts = shares(divided(omega * n_entries, observed))
    prior = [ExposureTerm(0, tensor.masks[r], strength * parts[r]) for r in np.flatnonzero(parts)]
    if tensor.directed and not directed:  # the votes were averaged with their transpose
        back = per_layer(Mask.transposed, [term.mask for term in prior])
        prior += [term._replace(mask=other) for term, other in zip(prior, back, strict=True)]
        prior = [term._replace(weight=term.weight / 2) for term in prior]
    total = strength * A.sum() * (parts @ observed) / observed[layer]
    return Posterior(A + votes * (total / votes.sum()), directed, mask, prior)


def tuned_strength(
    tensor: Tensor, layer: int, omega: np.ndarray, K: int, options: FitOptions, seed: int
) -> float:
    """Return the strength that best ranks a held-out fifth of the layer's edges."""
    if not omega.any():
        return 0.0
    rng = np.random.default_rng(seed)
    pairs = LayerPairs(tensor, layer)
    source, target = pairs.edges
    possible = LayerPairs(on_possible_pairs(tensor), layer)
    non_edges = possible.sample_non_edges(_MOST_NON_EDGES, rng)[:2]
    if len(source) < TUNING.fewest_edges or not len(non_edges[0]):
        return TUNING.untuned
    held = rng.permutation(len(source))[: len(source) // 5]
    held_out = source[held], target[held]
    quick = replace(options, n_init=TUNING.n_starts, max_iter=min(options.max_iter, TUNING.n_steps))
    trial = pairs.without(*held_out), layer, omega, K, quick, seed, held_out, non_edges
    # Without a prior, nothing would tell of nodes that only the other layers observe.
    strengths = [strength for strength in TUNING.strengths if strength or not pairs.mask]
    scores = Workers(trial, options.n_jobs, options.progress).map(_score, strengths, "priors")
    return strengths[int(np.argmax(list(scores)))]


def _score(
    trial: tuple[Tensor, int, np.ndarray, int, FitOptions, int, Pairs, Pairs], strength: float
) -> float:
    tensor, layer, omega, K, options, seed, held_out, non_edges = trial
    estimate = adaptive_posterior(tensor, layer, omega, strength).average(K, options, seed)
    return auc(estimate.rates(*held_out), estimate.rates(*non_edges))
