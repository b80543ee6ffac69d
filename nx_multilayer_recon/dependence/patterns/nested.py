"""Two nested NNTuck models: which pairs can be tested, and fits in which the larger never loses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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

_LARGEST_RAISED_K = 10
_PROJECTION_STEPS = 100


@dataclass(frozen=True)
class Budget:
    """For the fits that come with a resampling test. No p-value rests on them."""

    entry_starts: int = 5000  # random starts times entries, besides the spectral start
    entry_steps: int = 300_000
    least_steps: int = 8


BUDGET = Budget()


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
        start = as_start_for(model, other.factors, rng)
        return best_of([fit, *solve_each(tensor, model, options, [start])])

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
    start = as_start_for(null, larger, np.random.default_rng(seed))
    return best_of(solve_each(tensor, null, options, [start]))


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


def as_start_for(model: Model, factors: Factors, rng: np.random.Generator) -> Factors:
    """Keep the communities of another model's fit, and come as near to its cores as possible."""
    factors = factors.normalised().smoothed()
    W = factors.W
    W = W + 1e-3 * W.mean() + np.finfo(float).tiny  # EM could never leave a zero
    if model.name == "independent":
        return replace(factors, Y=None, G=W)
    if model.n_layer_groups is None:
        return replace(factors, Y=np.ones((len(W), 1)), G=W.mean(axis=0, keepdims=True))
    rows = W.reshape(len(W), -1) / W.mean()
    Y = rng.random((len(W), model.n_layer_groups)) + 0.01
    G = Y.T @ rows
    for _ in range(_PROJECTION_STEPS):  # Poisson matrix factorisation of the stacked cores
        G *= Y.T @ (rows / (Y @ G)) / Y.sum(axis=0)[:, None]
        Y *= rows / (Y @ G) @ G.T / G.sum(axis=1)
    return replace(factors, Y=Y, G=G.reshape(-1, *W.shape[1:]) * W.mean())
