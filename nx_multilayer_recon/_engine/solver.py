"""Runs EM from given starts, or from many of which only the leading ones run on."""

import heapq
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

from .._data.tensor import Tensor
from .._kernels.layout import LANES, Progress, padded_width
from .._utils.checks import non_negative, whole_number
from .._utils.parallel import Workers, check_n_jobs, stop_if_cancelled
from .._utils.seeds import child_seeds
from ..exceptions import ConvergenceWarning
from .model import Factors, Model, random_start
from .problem import ExposureTerm, Prepared
from .spectral import Spectral, spectral_embedding, spectral_start

_WORK_PER_CALL = 1e8  # vector operations, about a tenth of a second: Ctrl-C is seen between calls
_USUAL_STARTS = 20
_N_ROUGH_STEPS = 10  # more would mostly fit the noise
_GIVEN_START_FLOOR = 0.01  # more would wash out what a start already knows


@dataclass(frozen=True)
class FitOptions:
    """The keywords that every fitting function takes. Making one checks them."""

    n_init: int | None  # None leaves it to the size of the network
    max_iter: int
    tol: float
    n_jobs: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.n_init is not None:
            whole_number("n_init", self.n_init)
        whole_number("max_iter", self.max_iter)
        non_negative("tol", self.tol)
        check_n_jobs(self.n_jobs)

    @property
    def most_starts(self) -> int:
        return self.n_init or _USUAL_STARTS


@dataclass(frozen=True)
class Solution:
    """Where one start ended."""

    factors: Factors
    log_likelihood: float
    converged: bool = False
    n_iter: int = 0
    floor: float = _GIVEN_START_FLOOR


def solve_each(
    tensor: Tensor,
    model: Model,
    options: FitOptions,
    starts: Sequence[int | Spectral | Factors],
    *,
    exposure: Sequence[ExposureTerm] | None = None,
) -> Iterator[Solution]:
    """Yield the converged fit from each start, which is a seed, `Spectral` or given factors."""
    shared = Prepared.of(tensor, model, exposure), options
    return Workers(shared, options.n_jobs, options.progress).map(run_em, starts, "starts")


def rough_fits(tensor: Tensor, ladder: Sequence[int], seed: int) -> Iterator[Solution]:
    """Yield an independent fit for each K: a few steps from the spectral start."""
    prepared = Prepared.of(tensor, Model(max(ladder)))
    options = FitOptions(1, _N_ROUGH_STEPS, 1e-9)
    embedding = spectral_embedding(prepared.observed, max(ladder), seed)
    for K in ladder:
        at_K = replace(prepared, model=Model(K))
        yield run_em((at_K, options), spectral_start(at_K, embedding, seed))


def best_of(solutions: Iterable[Solution]) -> Solution:
    return max(solutions, key=attrgetter("log_likelihood"))


def warn_if_unconverged(converged: bool, options: FitOptions) -> None:
    if not converged and options.tol > 0:
        warnings.warn(
            f"the fit stopped at max_iter={options.max_iter} before it converged; raise max_iter",
            ConvergenceWarning,
            stacklevel=3,
        )


def run_em(
    shared: tuple[Prepared, FitOptions],
    start: int | Spectral | Factors | Solution,
    most_steps: int | None = None,
) -> Solution:
    """Run EM from a seed, from factors, or on from where a solution stopped."""
    from .._kernels.em import iterate

    prepared, options = shared
    last_step = int(min(options.max_iter, most_steps or options.max_iter))
    if isinstance(start, Spectral):
        embedding = spectral_embedding(prepared.observed, prepared.model.n_communities, start.seed)
        start = spectral_start(prepared, embedding, start.seed)
    start = Solution(start, -math.inf) if isinstance(start, Factors) else start
    if not isinstance(start, Solution):
        progress = Progress(floor=prepared.model.floor)
        factors = random_start(prepared.model, prepared.observed, start)
    elif start.converged or start.n_iter == last_step:
        return start
    else:
        progress = Progress(start.n_iter, floor=start.floor)
        factors = prepared.in_kernel_units(start.factors)
    state = prepared.state(factors, has_momentum=options.tol > 0)
    del factors  # on a large network it would hold much memory for the whole run
    steps_per_call = max(1, int(_WORK_PER_CALL / _work_per_step(prepared)))
    while progress.step < last_step and not progress.converged:
        stop_if_cancelled()
        limits = progress.step + steps_per_call, last_step, float(options.tol)
        progress = Progress(
            *iterate(prepared.problem, state, progress, *limits, prepared.total_count)
        )
    likelihood = prepared.log_likelihood(progress.likelihood)
    return Solution(
        prepared.factors(state.parameters),
        likelihood,
        progress.converged,
        progress.step,
        progress.floor,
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
    n_blocks = len(hidden.block_class) * hidden.class_of.size / (len(hidden.first_block) - 1)
    return (
        (len(edges.target) + len(hidden.pairs.target) + n_blocks + K * n_products)
        * padded_width(K)
        / LANES
    )


@dataclass(frozen=True)
class Racing:
    """Successive halving."""

    rounds: tuple[int, ...] = (10, 20, 40)  # the steps after which starts drop out
    kept_share: float = 0.4
    least_kept: int = 2
    entry_starts: int = 7_000_000  # on larger networks, random starts seldom catch the spectral one


RACING = Racing()
# Quick starts often lead to the second best optimum, and a wide field can afford to wait.
PATIENT = Racing(rounds=(15, 30, 60), kept_share=0.5)
_WIDE_FIELD = 10


def solve(tensor: Tensor, model: Model, options: FitOptions, seed: int, **more: Any) -> Solution:
    """Return the best of the `best_starts`."""
    return best_of(best_starts(tensor, model, options, seed, n_finalists=1, **more))


def best_starts(
    tensor: Tensor,
    model: Model,
    options: FitOptions,
    seed: int,
    *,
    exposure: Sequence[ExposureTerm] | None = None,
    also_from: Sequence[Factors] = (),
    n_finalists: int = RACING.least_kept,
) -> list[Solution]:
    """Return the starts of the last round, of which the leading ones have run to the end.

    The field is `also_from`, the random starts and, unless `n_init` is 1, a spectral start.
    """
    affordable = max(1, RACING.entry_starts // max(len(tensor.counts), 1))
    seeds = child_seeds(seed, options.n_init or min(options.most_starts, affordable))
    field: list[Any] = [*also_from, *seeds]
    if options.n_init != 1 and not model.diagonal:
        field.insert(0, Spectral(seed))
    workers = Workers(
        (Prepared.of(tensor, model, exposure), options), options.n_jobs, options.progress
    )
    # Plain EM takes about four times the steps to show which starts are good.
    pace = 1 if options.tol else 4
    race = PATIENT if len(field) > _WIDE_FIELD else RACING
    for n_steps in race.rounds:
        if len(field) > n_finalists:
            share = 1 if n_steps == race.rounds[-1] else race.kept_share
            n_kept = max(race.least_kept, math.ceil(share * len(field)))
            runs = workers.map(partial(run_em, most_steps=pace * n_steps), field, "starts")
            field = heapq.nlargest(n_kept, runs, key=attrgetter("log_likelihood"))
    finalists = workers.map(run_em, field[:n_finalists], "best starts")
    # The rest only tell how far starts agree. By rounding, one could outscore a converged fit.
    return [*finalists, *(replace(rest, log_likelihood=-math.inf) for rest in field[n_finalists:])]
