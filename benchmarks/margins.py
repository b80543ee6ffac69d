"""Derives the margins of the cross-fitted test: the least cautious that hold every null case.

Its networks are not those of `benchmarks.calibration`, which then checks the result.
"""

import argparse
from itertools import product

import numpy as np
from joblib import Parallel, delayed

from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._engine import FitOptions
from nx_multilayer_recon.dependence.patterns.crossfit import crossfit_evidence
from nx_multilayer_recon.dependence.patterns.margins import (
    MARGINS,
    Margins,
    SplitEvidence,
    outcomes_in_turn,
)
from nx_multilayer_recon.dependence.patterns.single import resampling_for

from .null_networks import NULL_CASES
from .report import header, row

LEVEL = 0.05
GRID = product((0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1), (0, 1, 2, 4))


def evidence(name: str, run: int, series: int = 1) -> list[SplitEvidence]:
    """Weigh a case's true null and all larger ones, as the verdict does once it has got there."""
    case = NULL_CASES[name]
    rng = np.random.default_rng([series, list(NULL_CASES).index(name), run])
    tensor = to_tensor(case.draw(case.null_patterns, rng, unequal=True))
    resampling, options = resampling_for(tensor, "crossfit", case.fitted_k), FitOptions(1, 1, 0)
    nulls = range(case.null_patterns, min(tensor.n_layers, 10))
    return crossfit_evidence(tensor, resampling, nulls, options, run)


def is_rejected(found: list[SplitEvidence], margins: Margins = MARGINS) -> bool:
    return outcomes_in_turn(found, margins=margins)[0].pvalue <= LEVEL


def rejections(found: list[list[list[SplitEvidence]]], margins: Margins) -> np.ndarray:
    return np.mean([[is_rejected(e, margins) for e in runs] for runs in found], axis=1)


def main(n_runs: int, n_jobs: int) -> None:
    with Parallel(n_jobs) as parallel:
        found = [parallel(delayed(evidence)(c, run) for run in range(n_runs)) for c in NULL_CASES]
    rates = {margins: rejections(found, margins) for margins in (Margins(*m) for m in GRID)}
    tolerated = LEVEL + (LEVEL * (1 - LEVEL) / n_runs) ** 0.5  # one standard error above
    holding = sorted(
        (m for m in rates if rates[m].max() <= tolerated), key=lambda m: -rates[m].mean()
    )
    header(f"True nulls rejected, of {n_runs} runs a case", "", "Margins", "Mean", "Worst", "Case")
    shown = [("holds", m) for m in holding[:3]] + [("in use", MARGINS)]
    for position, name in enumerate(vars(MARGINS)):
        without = [m for m in rates if not list(vars(m).values())[position]]
        shown.append((f"best without {name}", min(without, key=lambda m: rates[m].max())))
    for label, margins in shown:
        shares = rejections(found, margins)
        worst = list(NULL_CASES)[shares.argmax()]
        row(label, margins, f"{shares.mean():.1%}", f"{shares.max():.0%}", worst)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--runs", type=int, default=100)
    options.add_argument("--jobs", type=int, default=-1)
    arguments = options.parse_args()
    main(arguments.runs, arguments.jobs)
