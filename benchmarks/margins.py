"""What each correction of the verdict buys: how often it errs without it."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm
from nx_multilayer_recon._utils.arrays import numbered
from nx_multilayer_recon.dependence.patterns import (
    contrasts,
    differences,
    held_out,
    observations,
    permutation,
)
from nx_multilayer_recon.dependence.patterns.settings import MARGINS

from .calibration import LEVEL, NO_FITS, rejections
from .differences import ALTERNATIVES, NULLS
from .null_networks import NULL_CASES
from .report import header, parser, row


def _with(module, **margins):
    return lambda: patch.object(module, "MARGINS", replace(MARGINS, **margins))


def _pairs_apart(tensor, neighbours, tested):
    return numbered(tensor.unordered_pair_keys(tensor.source, tensor.target))[1]


def _pvalue_of_equal_sizes(run: int) -> float:
    M = [nx.gnm_random_graph(20, 2, 1000 * run + k, directed=True) for k in range(200)]
    return nxm.layer_dependence_test(M, 2, n_resamples=39, seed=run, **NO_FITS).pvalue


def spurious(name: str, runs: range) -> float:
    case = NULL_CASES[name]
    return rejections(case, case.null_patterns, case.null_patterns, runs)


def verdicts(draw: Callable, is_wrong: Callable, runs: range) -> float:
    draws = (draw(np.random.default_rng([5, run])) for run in runs)
    return np.mean([is_wrong(nxm.layer_dependence(M, seed=0, **NO_FITS)) for M in draws])


def names(aspect: str, draw: Callable) -> Callable:
    return partial(verdicts, draw, lambda verdict: aspect in verdict.differences)


# For each correction: how to remove it, the error that it prevents, and the share of runs with it.
ABLATIONS = {
    "clumps": (
        lambda: patch.object(observations, "clumps", _pairs_apart),
        "A spurious pattern among teams",
        partial(spurious, "teams"),
    ),
    "weights": (
        _with(observations, closure=np.inf),
        "A spurious pattern among teams with hubs",
        partial(spurious, "teams with hubs"),
    ),
    "crowding": (
        _with(contrasts, crowding=0),
        "A spurious pattern among cliques",
        partial(spurious, "cliques, one pattern"),
    ),
    "design-effect": (
        lambda: patch.object(differences, "chi_square_from_triangles", lambda *_: 0.0),
        "Node activity named among cliques",
        names("node activity", NULLS["100 papers of three authors, twice"]),
    ),
    "interaction": (
        lambda: patch.object(differences, "interaction_pvalue", lambda *_: 0.0),
        "Community patterns named where only the active nodes differ",
        names("community patterns", ALTERNATIVES["other active nodes only"]),
    ),
    "too-even": (
        _with(permutation, too_even=-np.inf),
        "200 layers of two edges said to differ",
        lambda runs: np.mean([_pvalue_of_equal_sizes(run) <= LEVEL for run in runs]),
    ),
    "softening": (
        _with(held_out, softening=0),
        "No size of effect, though there are two patterns",
        partial(
            verdicts,
            partial(NULL_CASES["0/1, sparse"].draw, 2),
            lambda verdict: np.isnan(verdict.effect),
        ),
    ),
}

if __name__ == "__main__":
    options = parser(__doc__, ABLATIONS)
    options.add_argument("--runs", type=int, default=50)
    arguments = options.parse_args()
    header(f"Errors in {arguments.runs} runs", "Correction", "Error", "With it", "Without")
    for name in arguments.parts:
        removed, error, share = ABLATIONS[name]
        shares = []
        for context in (nullcontext, removed):
            with context():
                shares.append(f"{share(range(arguments.runs)):.0%}")
        row(name, error, *shares)
