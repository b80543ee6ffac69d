"""Two questions for communities that were fitted without the pairs on which they are judged.

How much do further patterns add, and do the layers differ in more than which nodes are active?
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..._data.folds import Folds
from ..._data.tensor import Tensor
from ..._data.two_mode import on_possible_pairs
from ..._engine import Factors, FitOptions, Model, held_out_likelihood, rough_fits
from ..._utils.arrays import divided
from ..._utils.parallel import Workers
from ..scaling import bounded_weights
from .nested import as_starts_for
from .settings import MARGINS

_N_FOLDS = 4
_MOST_ENTRIES = 200_000  # over all folds: a large network needs only one of them
_LEAST_GAIN = 1.0  # in log-likelihood
_N_BOOTSTRAPS = 40
_N_SCALING_STEPS = 15


@dataclass(frozen=True)
class HeldOutFit:
    training: Tensor
    held_out: Tensor
    degrees_only: Factors
    independent: Factors


def held_out_fits(tensor: Tensor, K: int, options: FitOptions, seed: int) -> list[HeldOutFit]:
    tensor = bounded_weights(tensor.without_isolated())
    if not len(tensor.counts):
        return []
    sides = [tensor.sides.get(name) for name in tensor.layers]
    if all(side is sides[0] for side in sides):
        # Sides that all layers have are known beforehand, and no finding of the communities.
        tensor = on_possible_pairs(tensor)
    folds = Folds.of_pairs(tensor, _N_FOLDS, np.random.default_rng(seed))
    n_used = min(max(_MOST_ENTRIES // len(tensor.counts), 1), _N_FOLDS)
    workers = Workers((tensor, folds, K, seed), options.n_jobs, options.progress)
    return list(workers.map(_fit_without_fold, range(n_used), "held-out fits"))


def _fit_without_fold(shared: tuple[Tensor, Folds, int, int], fold: int) -> HeldOutFit:
    tensor, folds, K, seed = shared
    training = folds.hiding(tensor, fold)
    one, several = rough_fits(training, [1, min(K, tensor.n_nodes)], seed)
    return HeldOutFit(training, folds.showing(tensor, fold), one.factors, several.factors)


def explained_shares(fits: list[HeldOutFit], least: int, most: int, seed: int) -> dict[int, float]:
    """Return how much of the best gain in held-out likelihood each number of patterns reaches.

    The gain is over a model of degrees alone. All models have the independent fit's communities.
    Patterns are added up to `least`, and then up to `most` until they reach enough.
    """
    if not fits:
        return dict.fromkeys(range(1, least + 1), math.nan)
    rng = np.random.default_rng(seed)
    independent = [fit.independent for fit in fits]
    K = independent[0].U.shape[1]

    def likelihood(by_fold: Iterable[Factors]) -> float:
        both = zip(by_fold, fits, strict=True)
        return sum(held_out_likelihood(own, fit.training, fit.held_out) for own, fit in both)

    baseline = likelihood(fit.degrees_only.smoothed() for fit in fits)

    def gain(model: Model) -> float:
        projected = as_starts_for(model, independent, rng)
        return likelihood(factors.softened(MARGINS.softening) for factors in projected) - baseline

    best = gain(Model(K))
    gains = [0.0]
    for C in range(1, most + 1):
        gains.append(max(gains[-1], gain(Model(K, "dependent", C))))  # more can do what fewer do
        best = max(best, gains[C])
        if least <= C and (gains[C] >= MARGINS.enough * best or best <= _LEAST_GAIN):
            break
    if best <= _LEAST_GAIN:  # communities predict no better than degrees do
        return dict.fromkeys(range(1, least + 1), math.nan)
    return {C: gains[C] / best for C in range(1, len(gains))}


def interaction_pvalue(fits: list[HeldOutFit], design_effect: float, seed: int) -> float:
    """Test whether the layers link communities differently, given each one's activity in each.

    In the table of held-out edges by layer, sending community and receiving community, that is
    the three-way interaction. A parametric bootstrap gives the scale of its G statistic.
    """
    from scipy.special import chdtrc

    rng = np.random.default_rng(seed)
    observed = 0.0
    resampled = np.zeros(_N_BOOTSTRAPS)
    for fit in fits:
        table = _community_table(fit)
        expected = _without_interaction(table)
        observed += _g_statistic(table, expected)
        redrawn = rng.poisson(expected, (_N_BOOTSTRAPS, *table.shape)).astype(float)
        resampled += _g_statistic(redrawn, _without_interaction(redrawn))
    if not resampled.std() > 0:
        return 1.0
    # Match a scaled chi-square to the bootstrap's mean and variance (Satterthwaite). The variance
    # is doubled, since each fold also trains the others.
    scale = resampled.var(ddof=1) / resampled.mean()
    return float(chdtrc(resampled.mean() / scale, observed / design_effect / scale))


def _community_table(fit: HeldOutFit) -> np.ndarray:
    """Count each tie once. A mutual or undirected one runs a way that the layers cannot affect."""
    tensor = fit.held_out
    sends, receives = (fit.independent.expected_edges(way).argmax(axis=1) for way in ("out", "in"))
    source, target = tensor.source, tensor.target
    keys = tensor.unordered_pair_keys(source, target) * tensor.n_layers + tensor.layer
    _, tie, n_entries = np.unique(keys, return_inverse=True, return_counts=True)
    is_upright = (source < target) ^ ((source + target) % 2 == 0)
    if tensor.directed:
        is_counted = is_upright | (n_entries[tie] == 1)
    else:
        source, target = np.where(is_upright, [source, target], [target, source])
        is_counted = np.ones(len(source), bool)
    K = fit.independent.U.shape[1]
    table = np.zeros((tensor.n_layers, K, K))
    np.add.at(table, (tensor.layer, sends[source], receives[target]), is_counted)
    return table


def _without_interaction(tables: np.ndarray) -> np.ndarray:
    """Fit all two-way margins of the last three axes by iterative proportional fitting."""
    between = tables.sum(axis=-3)
    received = tables.sum(axis=-2)
    sent = tables.sum(axis=-1)
    # The fit is sends[l, k] * receives[l, m] * affinity[k, m], and each factor meets one margin.
    sends = np.ones(sent.shape)
    receives = np.ones(received.shape)
    for _ in range(_N_SCALING_STEPS):
        affinity = divided(between, sends.swapaxes(-1, -2) @ receives)
        receives = divided(received, sends @ affinity)
        sends = divided(sent, receives @ affinity.swapaxes(-1, -2))
    return sends[..., :, :, None] * receives[..., :, None, :] * affinity[..., None, :, :]


def _g_statistic(tables: np.ndarray, expected: np.ndarray) -> np.ndarray:
    from scipy.special import xlogy

    return 2 * xlogy(tables, divided(tables, expected, 1.0)).sum(axis=(-3, -2, -1))
