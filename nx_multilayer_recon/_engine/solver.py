"""Runs the EM kernel from many starts."""

import heapq
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from .._checks import non_negative, whole_number
from .._kernels.layout import LANES, padded_width
from .._parallel import Workers, check_n_jobs, stop_if_cancelled
from .._random import child_seeds
from .._tensor import Tensor
from ..exceptions import ConvergenceWarning
from .masks import Mask
from .model import Factors, Model, random_start
from .problem import Prepared

_HEAT_STEPS = 100
_WORK_PER_CALL = 3e7  # vector operations, about a tenth of a second: Ctrl-C is seen between calls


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


def solve(
    tensor: Tensor,
    model: Model,
    options: FitOptions,
    seed: int,
    *,
    mask: Mask | None = None,
    also_from: Sequence[Factors] = (),
) -> Solution:
    """Return the best fit from `options.n_init` random starts and those in `also_from`.

    All starts run a short heat, and only the best fifth go on to converge.
    """
    starts = [*child_seeds(seed, options.n_init), *map(_unstarted, also_from)]
    workers = _workers(tensor, model, options, mask)
    heats = workers.map(partial(_climb, most_steps=_HEAT_STEPS), starts, "starts")
    leaders = heapq.nlargest(max(2, len(starts) // 5), heats, key=_likelihood)
    return best_of(workers.map(_climb, leaders, "best starts"))


def solve_each(
    tensor: Tensor,
    model: Model,
    options: FitOptions,
    starts: Sequence[int | Factors],
    *,
    mask: Mask | None = None,
) -> Iterator[Solution]:
    """Yield the converged fit from each start, which is a seed or given factors."""
    items = [_unstarted(start) if isinstance(start, Factors) else start for start in starts]
    return _workers(tensor, model, options, mask).map(_climb, items, "starts")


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


def _unstarted(factors: Factors) -> Solution:
    return Solution(factors, -math.inf, converged=False, n_iter=0)


def _workers(tensor: Tensor, model: Model, options: FitOptions, mask: Mask | None) -> Workers:
    return Workers((Prepared.of(tensor, model, mask), options), options.n_jobs, options.progress)


def _climb(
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
    return Solution(prepared.factors(state), prepared.log_likelihood(likelihood), converged, step)


def _work_per_step(prepared: Prepared) -> float:
    edges, hidden = prepared.problem.edges, prepared.problem.hidden_targets
    K, observed = prepared.model.n_communities, prepared.observed
    cores = observed.n_layers * K * (prepared.model.n_layer_groups or 1)
    n_products = len(edges.source) + observed.n_nodes + len(hidden.start) + cores
    return (len(edges.target) + len(hidden.other) + K * n_products) * padded_width(K) / LANES
