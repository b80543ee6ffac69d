"""Runs the EM kernel from many starts."""

import heapq
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._data.tensor import Tensor
from .._kernels.layout import LANES, padded_width
from .._utils.checks import non_negative, whole_number
from .._utils.parallel import Workers, check_n_jobs, stop_if_cancelled
from .._utils.seeds import child_seeds
from ..exceptions import ConvergenceWarning
from .exposure import ExposureTerm
from .model import Factors, Model, random_start
from .problem import Prepared

_WORK_PER_CALL = 3e7  # vector operations, about a tenth of a second: Ctrl-C is seen between calls


@dataclass(frozen=True)
class Restarts:
    """All restarts take a few steps, and only the best of them run on."""

    first_steps: int = 100
    one_in: int = 5
    least_kept: int = 2


RESTARTS = Restarts()


@dataclass(frozen=True)
class FitOptions:
    """The keywords that every fitting function takes. Making one checks them."""

    n_init: int
    max_iter: int
    tol: float
    n_jobs: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        whole_number("n_init", self.n_init)
        whole_number("max_iter", self.max_iter)
        non_negative("tol", self.tol)
        check_n_jobs(self.n_jobs)


@dataclass(frozen=True)
class Solution:
    """Where one start ended."""

    factors: Factors
    log_likelihood: float
    converged: bool
    n_iter: int


def solve(tensor: Tensor, model: Model, options: FitOptions, seed: int, **more: Any) -> Solution:
    """Return the best of the `best_starts`."""
    return best_of(best_starts(tensor, model, options, seed, **more))


def best_starts(
    tensor: Tensor,
    model: Model,
    options: FitOptions,
    seed: int,
    *,
    exposure: Sequence[ExposureTerm] | None = None,
    also_from: Sequence[Factors] = (),
) -> Iterator[Solution]:
    """Yield the converged fits of the best of `options.n_init` random starts and `also_from`."""
    starts = [*child_seeds(seed, options.n_init), *map(unstarted, also_from)]
    workers = _workers(tensor, model, options, exposure)
    begun = workers.map(partial(run_em, most_steps=RESTARTS.first_steps), starts, "starts")
    n_kept = max(RESTARTS.least_kept, len(starts) // RESTARTS.one_in)
    best = heapq.nlargest(n_kept, begun, key=_likelihood)
    return workers.map(run_em, best, "best starts")


def solve_each(
    tensor: Tensor,
    model: Model,
    options: FitOptions,
    starts: Sequence[int | Factors],
    *,
    exposure: Sequence[ExposureTerm] | None = None,
) -> Iterator[Solution]:
    """Yield the converged fit from each start, which is a seed or given factors."""
    items = [unstarted(start) if isinstance(start, Factors) else start for start in starts]
    return _workers(tensor, model, options, exposure).map(run_em, items, "starts")


def best_of(solutions: Iterable[Solution]) -> Solution:
    return max(solutions, key=_likelihood)


def warn_if_unconverged(converged: bool, options: FitOptions) -> None:
    if not converged and options.tol > 0:
        warnings.warn(
            f"the fit stopped at max_iter={options.max_iter} before it converged; raise max_iter",
            ConvergenceWarning,
            stacklevel=3,
        )


def _likelihood(solution: Solution) -> float:
    return solution.log_likelihood


def unstarted(factors: Factors) -> Solution:
    return Solution(factors, -math.inf, converged=False, n_iter=0)


def _workers(
    tensor: Tensor, model: Model, options: FitOptions, exposure: Sequence[ExposureTerm] | None
) -> Workers:
    return Workers(
        (Prepared.of(tensor, model, exposure), options), options.n_jobs, options.progress
    )


def run_em(
    shared: tuple[Prepared, FitOptions], start: int | Solution, most_steps: int | None = None
) -> Solution:
    """Run EM from a seed, or on from where a solution stopped."""
    from .._kernels.em import iterate

    prepared, options = shared
    last_step = int(min(options.max_iter, most_steps or options.max_iter))
    if not isinstance(start, Solution):
        step, state = 0, prepared.state(random_start(prepared.model, prepared.observed, start))
    elif start.converged or start.n_iter == last_step:
        return start
    else:
        step, state = start.n_iter, prepared.state(prepared.in_kernel_units(start.factors))
    steps_per_call = max(1, int(_WORK_PER_CALL / _work_per_step(prepared)))
    likelihood, converged = -math.inf, False
    while step < last_step and not converged:
        stop_if_cancelled()
        pause_at = min(step + steps_per_call, last_step)
        step, likelihood, converged = iterate(
            prepared.problem, state, step, pause_at, last_step,
            likelihood, float(options.tol), prepared.total_count,
        )  # fmt: skip
    return Solution(
        prepared.factors(state.parameters), prepared.log_likelihood(likelihood), converged, step
    )


def _work_per_step(prepared: Prepared) -> float:
    edges, hidden = prepared.problem.edges, prepared.problem.hidden_targets
    K, observed = prepared.model.n_communities, prepared.observed
    cores = observed.n_layers * K * (prepared.model.n_layer_groups or 1)
    n_products = (
        len(edges.source)
        + observed.n_nodes
        + hidden.class_of.size
        + len(hidden.pairs.source)
        + cores
    )
    n_blocks = np.diff(hidden.first_block)[hidden.class_of].sum()
    return (
        (len(edges.target) + len(hidden.pairs.target) + n_blocks + K * n_products)
        * padded_width(K)
        / LANES
    )
