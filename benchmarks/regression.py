"""`regress_layer` beside netlm of R's package sna, in one run. RSCRIPT names R's Rscript."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import nx_multilayer_recon as nxm

from .networks import network
from .report import duration, header, parser, row

NETLM = """
suppressMessages(library(sna))
given <- commandArgs(TRUE)
size <- as.integer(given[2:4])
A <- aperm(array(readBin(given[1], "double", size[1]^2 * size[2]), size[c(1, 1, 2)]), 3:1)
set.seed(0)
seconds <- system.time(
  fit <- netlm(A[1, , ], A[-1, , ], mode = given[5], nullhyp = "qapspp", reps = size[3])
)[["elapsed"]]
cat(sprintf("%.17g", c(seconds, fit$coefficients, fit$pgreqabs)))
"""


def netlm(A: np.ndarray, n_permutations: int) -> tuple[float, np.ndarray, np.ndarray]:
    """Return R's time, coefficients and p-values for the first layer on the others."""
    mode = "graph" if np.array_equal(A, A.mT, equal_nan=True) else "digraph"
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "netlm.R"), Path(folder, "layers")
        script.write_text(NETLM)
        A.astype(float).tofile(data)
        sizes = map(str, (A.shape[1], len(A), n_permutations))
        command = [os.environ.get("RSCRIPT", "Rscript"), script, data, *sizes, mode]
        seconds, *figures = map(float, subprocess.check_output(command).split())
    return seconds, *np.reshape(figures, (2, -1))


def cases() -> dict[str, tuple[np.ndarray, int]]:
    """Return arrays, with NaN for an unobserved pair, and the permutations that R can afford."""
    observers = nxm.to_numpy_array(network("Krackhardt"))[:5]
    with_holes = observers.copy()
    with_holes[0, :4] = with_holes[2, 7, 10:] = np.nan
    trade = network("FAO").select(["Wine", "Soybeans", "Tea", "Pastry"])
    return {
        "malaria": (nxm.to_numpy_array(network("malaria")), 20),
        "FAO, four weighted products": (nxm.to_numpy_array(trade, weight="weight"), 20),
        "Krackhardt, five observers": (observers, 999),
        "the same with holes": (with_holes, 999),
    }


if __name__ == "__main__":
    parser(__doc__, []).parse_args()
    columns = "Coefficients differ by", "p differs by", "999 permutations", "Times as fast"
    header("Beside netlm, on one thread", "Network", *columns)
    nxm.regress_layer(network("AUCS"), "work", method="qap", n_permutations=1)
    for name, (A, n_permutations) in cases().items():
        their_seconds, coefficients, pvalues = netlm(A, n_permutations)
        start = time.perf_counter()
        found = nxm.regress_layer(np.ma.masked_invalid(A), 0, method="qap", seed=0)
        seconds = time.perf_counter() - start
        gap = np.abs(list(found.coefficients.values()) / coefficients - 1).max()
        p_gap = np.abs(list(found.pvalues.values()) - pvalues).max()
        ratio = their_seconds / n_permutations / (seconds / found.n_permutations)
        p_cell = f"{p_gap:.3f}" if n_permutations == found.n_permutations else ""
        row(name, f"{gap:.0e}", p_cell, duration(seconds), f"{ratio:,.0f}")
