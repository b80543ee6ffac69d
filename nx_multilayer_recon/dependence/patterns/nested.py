"""Two nested NNTuck models: which pairs can be tested, and fits in which the larger never loses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._data.tensor import Tensor
from ..._engine import (
    Factors,
    FitOptions,
    Model,
    Solution,
    Spectral,
    best_of,
    core_size,
    n_communities_for,
    solve,
    solve_each,
)
from ..._utils.parallel import Workers
from ..._utils.seeds import child_seeds
from ...exceptions import InputError
from .settings import BUDGET

_LARGEST_RAISED_K = 10
_PROJECTION_STEPS = 100
_LEAST = 1e-12  # numbers that single precision cannot hold in full are slow


def n_communities_for_test(
    tensor: Tensor, given: int | None, seed: int, n_jobs: int | None, progress: bool | None
) -> int:
    """Check K, or choose one that leaves ample room for a pattern per layer."""
    if tensor.n_layers < 2:
        raise InputError("layer dependence needs at least two layers")
    for name, mask in zip(tensor.layers, tensor.masks, strict=True):
        if not mask.observed_share:
            raise InputError(f"no pair of layer {name!r} is observed, so leave that layer out")
    K = n_communities_for(tensor, given, seed, n_jobs, progress)
    largest = min(_LARGEST_RAISED_K, tensor.n_nodes) if given is None else K
    while largest > K and core_size(K, tensor.directed) < 2 * tensor.n_layers:
        K += 1
    return K


def degrees_of_freedom(null: Model, alternative: Model, tensor: Tensor) -> int:
    """Return how many more parameters the alternative has, if the models can be tested at all."""
    L = tensor.n_layers
    q = core_size(null.n_communities, tensor.directed)

    def n_constraints(model: Model) -> int:
        C = min(model.n_layer_groups or L, L, q)
        return (L - 1) * q if model.name == "redundant" else (L - C) * (q - C)

    df = n_constraints(null) - n_constraints(alternative)
    if df < 0:
        raise InputError(
            f"the null must be nested in the alternative, but the {null} model is larger "
            f"than the {alternative} model"
        )
    if null == alternative:
        raise InputError(f"the null and the alternative are the same {null} model")
    if df == 0:
        raise InputError(
            f"the {null} and {alternative} models are not distinct: {L} layers and "
            f"{null.n_communities} communities allow at most {min(L, q)} patterns. Lower "
            "n_layer_groups or raise n_communities."
        )
    return df


def thorough_fits(
    tensor: Tensor, null: Model, alternative: Model, options: FitOptions, seed: int
) -> tuple[Solution, Solution]:
    """Fit both. Random starts alone often leave the larger model behind the smaller."""
    null_seed, larger_seed, restart_seed = child_seeds(seed, 3)
    rng = np.random.default_rng(restart_seed)

    def improved(fit: Solution, model: Model, other: Solution) -> Solution:
        starts = as_starts_for(model, [other.factors], rng)
        return best_of([fit, *solve_each(tensor, model, options, starts)])

    smaller = solve(tensor, null, options, null_seed)
    larger = solve(tensor, alternative, options, larger_seed)
    smaller = improved(smaller, null, larger)
    larger = improved(larger, alternative, smaller)
    smaller = improved(smaller, null, larger)
    return smaller, _no_worse(larger, alternative, [smaller])


def companion_fits(
    tensor: Tensor, nulls: Sequence[Model], options: FitOptions, seed: int
) -> tuple[list[Solution], Solution]:
    """Fit the independent model, and each null from it, within the `BUDGET`."""
    n_entries = max(len(tensor.counts), 1)
    alternative = Model(nulls[0].n_communities)
    n_steps = min(options.max_iter, max(BUDGET.least_steps, BUDGET.entry_steps // n_entries))
    options = replace(options, max_iter=n_steps)
    seeds = child_seeds(seed, min(options.most_starts, BUDGET.entry_starts // n_entries))
    larger = best_of(solve_each(tensor, alternative, options, [Spectral(seed), *seeds]))
    workers = Workers((tensor, larger.factors, options, seed), options.n_jobs, options.progress)
    smaller = list(workers.map(_fit_from_larger, nulls, "null models"))
    return smaller, _no_worse(larger, alternative, smaller)


def _fit_from_larger(study: tuple[Tensor, Factors, FitOptions, int], null: Model) -> Solution:
    tensor, larger, options, seed = study
    starts = as_starts_for(null, [larger], np.random.default_rng(seed))
    return best_of(solve_each(tensor, null, options, starts))


def _no_worse(larger: Solution, alternative: Model, smaller: Sequence[Solution]) -> Solution:
    best = best_of(smaller)
    return best_of([larger, replace(best, factors=_embedded_in(alternative, best.factors))])


def _embedded_in(larger: Model, factors: Factors) -> Factors:
    """Write the same rates in the form of a larger model."""
    if larger.n_layer_groups is None or factors.Y is None:
        return replace(factors, Y=None, G=factors.W)
    unused = (0, larger.n_layer_groups - len(factors.G))
    Y = np.pad(factors.Y, [(0, 0), unused])
    G = np.pad(factors.G, [unused, (0, 0), (0, 0)])
    return replace(factors, Y=Y, G=G)


def as_starts_for(model: Model, fits: Sequence[Factors], rng: np.random.Generator) -> list[Factors]:
    """Keep the communities of other models' fits, and come as near to their cores as possible."""
    fits = [factors.normalised().smoothed() for factors in fits]
    W = np.array([factors.W for factors in fits])
    mean = W.mean(axis=(1, 2, 3), keepdims=True)
    W = W + 1e-3 * mean + np.finfo(float).tiny  # EM could never leave a zero
    n_fits, L, K, _ = W.shape
    if model.name == "independent":
        return [replace(factors, Y=None, G=own) for factors, own in zip(fits, W, strict=True)]
    if model.n_layer_groups in (None, 1):
        totals = W.sum(axis=(2, 3))[:, :, None]
        Y = np.ones_like(totals) if model.name == "redundant" else totals
        G = W.sum(axis=1, keepdims=True) / Y.sum(axis=1)[:, :, None, None]
    else:  # Poisson matrix factorisation of each fit's stacked cores
        unit = W.mean(axis=(1, 2, 3), keepdims=True)
        rows = (W / unit).reshape(n_fits, L, -1).astype(np.float32)
        Y = rng.random((n_fits, L, model.n_layer_groups), np.float32) + np.float32(0.01)
        G = Y.mT @ rows
        for _ in range(_PROJECTION_STEPS):
            G *= (Y / Y.sum(axis=1, keepdims=True)).mT @ (rows / (Y @ G))
            Y *= rows / (Y @ G) @ (G / G.sum(axis=2, keepdims=True)).mT
            np.maximum(G, _LEAST, out=G)
            np.maximum(Y, _LEAST, out=Y)
        Y = Y.astype(float)
        G = G.reshape(n_fits, -1, K, K) * unit
    return [replace(factors, Y=y, G=g) for factors, y, g in zip(fits, Y, G, strict=True)]
