"""Many starts, of which only the leading ones run on (successive halving)."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

from .._data.tensor import Tensor
from .._utils.parallel import Workers
from .._utils.seeds import child_seeds
from .exposure import ExposureTerm
from .model import Factors, Model
from .problem import Prepared
from .solver import FitOptions, Solution, best_of, run_em
from .spectral import Spectral


@dataclass(frozen=True)
class Racing:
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
