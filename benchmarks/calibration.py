"""How often each test of the layers rejects a true null, and how often a false one."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable

import networkx as nx
import numpy as np
from joblib import Parallel, delayed

import nx_multilayer_recon as nxm

from .networks import READERS, network
from .null_networks import (
    HELD_OUT_NULLS,
    INTERCHANGEABLE,
    NULL_CASES,
    POWER_CASES,
    interchangeable,
    paper_network,
)
from .report import header, parser, row

LEVEL, LEVELS = 0.05, (0.01, 0.05, 0.2)
# The fits that come with a resampling test play no part in its p-value.
NO_FITS = {"n_init": 1, "max_iter": 1}


def each(function: Callable, runs: Iterable, n_jobs: int) -> np.ndarray:
    return np.array(Parallel(n_jobs)(map(delayed(function), runs)))


def rejections(
    case, n_patterns: int, C: int | None, runs: range, method: str | None = None, n_jobs: int = 1
) -> float:
    """Return the share of rejections of the null with C patterns, or of the redundant one."""

    def pvalue(run: int) -> float:
        rng = np.random.default_rng([zlib.crc32(repr(case).encode()), n_patterns, C or 0, run])
        options = {"null": "dependent", "n_layer_groups": C} if C else {}
        options |= {} if method in ("chi2", "split") else NO_FITS
        M = case.draw(n_patterns, rng, unequal=C is not None)
        return nxm.layer_dependence_test(
            M, case.fitted_k, method=method, seed=run, **options
        ).pvalue

    return np.mean(each(pvalue, runs, n_jobs) <= LEVEL)


def exact_pvalues(kind: str, run: int) -> tuple[float, float]:
    """Return that of the permutation test, and the least of `compare_layers`."""
    rng = np.random.default_rng([INTERCHANGEABLE.index(kind), run])
    (M, missing), (unequal, its_missing) = (interchangeable(kind, rng, u) for u in (False, True))
    return (
        nxm.layer_dependence_test(M, missing=missing, seed=run, **NO_FITS).pvalue,
        nxm.compare_layers(unequal, missing=its_missing, seed=run).pvalues.min(),
    )


def exact(n_runs: int, n_jobs: int) -> None:
    columns = "Networks", "Permutation test", "`compare_layers`, unequal densities"
    header(f"True nulls rejected at the levels {LEVELS}", "Kind", *columns)
    found = {
        kind: each(lambda run, kind=kind: exact_pvalues(kind, run), range(3 * n_runs // 4), n_jobs)
        for kind in INTERCHANGEABLE
    }
    for kind, pvalues in (found | {"all": np.vstack(list(found.values()))}).items():
        shares = (" / ".join(f"{np.mean(p <= level):.1%}" for level in LEVELS) for p in pvalues.T)
        row(kind, len(pvalues), *shares)


def level(n_runs: int, n_jobs: int) -> None:
    header(f"A further pattern found at level {LEVEL}, of {n_runs} runs", "Case", "Spurious")
    for name, case in (NULL_CASES | HELD_OUT_NULLS).items():
        C = case.null_patterns
        row(name, f"{rejections(case, C, C, range(n_runs), n_jobs=n_jobs):.1%}")


def others(n_runs: int, n_jobs: int) -> None:
    methods, runs = ("crossfit", "chi2", "split"), range(n_runs // 4)
    header(
        f"The redundant null rejected by the other methods, of {len(runs)} runs", "Case", *methods
    )
    cases = {
        name: (NULL_CASES[name], 1)
        for name in ("0/1, sparse", "overdispersed weights", "triadic closure, K from the data")
    }
    for name, (case, n) in (
        cases | {"two patterns, N=90": POWER_CASES["two patterns, N=90"]}
    ).items():
        row(name, *(f"{rejections(case, n, None, runs, m, n_jobs):.0%}" for m in methods))


def power(n_runs: int, n_jobs: int) -> None:
    runs = range(n_runs)
    columns = "Case", "Redundant null, in a quarter of them", "One pattern fewer"
    header(f"False nulls rejected at level {LEVEL}, of {len(runs)} runs", *columns)
    for name, (case, n) in POWER_CASES.items():
        first = f"{rejections(case, n, None, runs[::4], n_jobs=n_jobs):.0%}" if n == 2 else ""
        row(name, first, f"{rejections(case, n, n - 1, runs, n_jobs=n_jobs):.0%}")


def n_patterns(verdict: nxm.DependenceVerdict) -> int:
    return 0 if verdict.model == "redundant" else len(verdict.patterns)


def paper(n_runs: int, n_jobs: int) -> None:
    header("The paper's synthetic network", "Draws", "Two patterns")

    def count(run: int) -> int:
        A = paper_network(np.random.default_rng(run))
        return n_patterns(nxm.layer_dependence(A, seed=run, **NO_FITS))

    row(n_runs // 5, np.sum(each(count, range(n_runs // 5), n_jobs) == 2))


def reordered(M: nxm.MultilayerGraph, seed: int) -> dict:
    nodes = [M.nodes[i] for i in np.random.default_rng(seed).permutation(len(M.nodes))]
    return {
        name: nx.compose(nx.empty_graph(nodes, type(G)), G) if position == 0 else G
        for position, (name, G) in enumerate(M.layers.items())
    }


def real(n_runs: int, n_jobs: int) -> None:
    header(
        "Verdicts, with the nodes in another order for each seed",
        "Network",
        "Layers",
        "Patterns (seeds)",
    )
    for name in [
        *(name for name in READERS if name != "Amazon" and "undirected" not in name),
        "soybeans and camels",
    ]:

        def count(seed: int, name: str = name) -> int:
            M = network("FAO").select(["Soybeans", "Camels"]) if "camels" in name else network(name)
            weight = "weight" if "camels" in name else None
            return n_patterns(
                nxm.layer_dependence(reordered(M, seed), weight=weight, seed=seed, **NO_FITS)
            )

        found = Counter(
            each(count, range(20 if "village" in name or "camels" in name else 10), n_jobs)
        )
        L = 2 if "camels" in name else network(name).number_of_layers()
        row(
            name,
            L,
            ", ".join(f"{n or 'redundant'} ({times})" for n, times in sorted(found.items())),
        )


PARTS = {
    "exact": exact,
    "level": level,
    "power": power,
    "others": others,
    "paper": paper,
    "real": real,
}

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--runs", type=int, default=200)
    options.add_argument("--jobs", type=int, default=-1)
    arguments = options.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.runs, arguments.jobs)
