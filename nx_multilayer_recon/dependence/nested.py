"""Two nested NNTuck models: which pairs can be tested, and fits in which the larger never loses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.tensor import Tensor
from .._engine import (
    Factors,
    FitOptions,
    Model,
    Solution,
    best_of,
    core_size,
    n_communities_for,
    solve,
    solve_each,
)
from .._utils.seeds import child_seeds
from ..exceptions import InputError

_LARGEST_RAISED_K = 10
_PROJECTION_STEPS = 200


def n_communities_for_test(tensor: Tensor, given: int | None, seed: int) -> int:
    """Check K, or choose one that leaves ample room for a pattern per layer."""
    if tensor.n_layers < 2:
        raise InputError("layer dependence needs at least two layers")
    K = n_communities_for(tensor, given, seed)
    largest = min(_LARGEST_RAISED_K, tensor.n_nodes) if given is None else K
    while largest > K and core_size(K, tensor.directed) < 2 * tensor.n_layers:
        K += 1
    return K


@dataclass(frozen=True, eq=False)
class NestedModels:
    """A null model inside a larger one. They are fitted when they are first needed."""

    tensor: Tensor
    null: Model
    alternative: Model
    options: FitOptions
    seed: int

    def __post_init__(self) -> None:
        if self.df < 0:
            raise InputError(
                f"the null must be nested in the alternative, but the {self.null} model is larger "
                f"than the {self.alternative} model"
            )
        if self.df == 0 and self.null == self.alternative:
            raise InputError(f"the null and the alternative are the same {self.null} model")
        if self.df == 0:
            raise InputError(
                f"the {self.null} and {self.alternative} models are not distinct: "
                f"{self.tensor.n_layers} layers and {self.null.n_communities} communities allow "
                f"at most {self._most_patterns} patterns. Lower n_layer_groups or raise "
                "n_communities."
            )

    @property
    def df(self) -> int:
        return self._constraints(self.null) - self._constraints(self.alternative)

    @cached_property
    def solutions(self) -> tuple[Solution, Solution]:
        """Fit both. Random starts alone often leave the larger model behind the smaller."""
        null_seed, larger_seed, restart_seed = child_seeds(self.seed, 3)
        rng = np.random.default_rng(restart_seed)

        def improved(fit: Solution, model: Model, other: Solution) -> Solution:
            start = _as_start_for(model, other.factors, rng)
            return best_of([fit, *solve_each(self.tensor, model, self.options, [start])])

        null = solve(self.tensor, self.null, self.options, null_seed)
        larger = solve(self.tensor, self.alternative, self.options, larger_seed)
        null = improved(null, self.null, larger)
        larger = improved(larger, self.alternative, null)
        null = improved(null, self.null, larger)
        embedded = replace(null, factors=_embedded_in(self.alternative, null.factors))
        return null, best_of([larger, embedded])

    @property
    def likelihood_ratio(self) -> float:
        null, alternative = self.solutions
        return 2 * (alternative.log_likelihood - null.log_likelihood)

    @property
    def _most_patterns(self) -> int:
        return min(self.tensor.n_layers, core_size(self.null.n_communities, self.tensor.directed))

    def _constraints(self, model: Model) -> int:
        """Return how many fewer parameters a model has than the independent one."""
        L, q = self.tensor.n_layers, core_size(model.n_communities, self.tensor.directed)
        if model.name == "redundant":
            return (L - 1) * q
        C = min(model.n_layer_groups or L, self._most_patterns)
        return (L - C) * (q - C)


def _embedded_in(larger: Model, factors: Factors) -> Factors:
    """Write the same rates in the form of a larger model."""
    if larger.n_layer_groups is None or factors.Y is None:
        return replace(factors, Y=None, G=factors.W)
    unused = (0, larger.n_layer_groups - len(factors.G))
    Y, G = np.pad(factors.Y, [(0, 0), unused]), np.pad(factors.G, [unused, (0, 0), (0, 0)])
    return replace(factors, Y=Y, G=G)


def _as_start_for(model: Model, factors: Factors, rng: np.random.Generator) -> Factors:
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
