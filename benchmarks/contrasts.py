"""The level and power of `contrast_layers`, and its speed beside bctpy, which only this needs."""

import contextlib
import csv
import io
import time
from itertools import combinations

import networkx as nx
import numpy as np
from scipy import stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon.dependence.resampling import holm

from .networks import DATA
from .report import header, parser, row


def mice() -> tuple[np.ndarray, np.ndarray]:
    """Return the connectomes, and whether each is of the first strain."""
    with (DATA / "mice" / "participants.csv").open() as file:
        rows = list(csv.DictReader(file))
    A = np.zeros((len(rows), 332, 332))
    for matrix, own in zip(A, rows, strict=True):
        u, v, weight = np.loadtxt(DATA / "mice" / f"{own['participant_id']}.txt.gz").T
        matrix[u.astype(int), v.astype(int)] = weight
    return np.maximum(A, A.mT), np.array([own["genotype"] == rows[0]["genotype"] for own in rows])


def cliques(n_layers: int, rng: np.random.Generator) -> list[nx.Graph]:
    layers = [nx.empty_graph(80) for _ in range(n_layers)]
    for G in layers:
        for size in np.minimum(1 + rng.zipf(2.2, 25), 20):
            G.add_edges_from(combinations(rng.choice(80, size, replace=False).tolist(), 2))
    return layers


def level(n_runs: int) -> None:
    header("True nulls rejected at 0.05", "Layers", "Runs", "Overall", "Any node", "Any pair")

    def report(name: str, found: list[nxm.LayerContrast]) -> None:
        shares = np.mean([(x.pvalue <= 0.05, len(x.nodes) > 0, len(x.pairs) > 0) for x in found], 0)
        row(name, len(found), *(f"{share:.1%}" for share in shares))

    A, is_first = mice()
    halves = [((0, *own), {*range(1, 8)} - {*own}) for own in combinations(range(1, 8), 3)]
    strains = [nxm.MultilayerGraph(A[own]) for own in (is_first, ~is_first)]
    report(
        "Every half of each strain", [nxm.contrast_layers(M, *x) for M in strains for x in halves]
    )
    rng = np.random.default_rng(0)
    for name, options in (
        ("Cliques", {}),
        ("Cliques, paired", {"paired": True}),
        ("Cliques, false discovery rate", {"control": "fdr"}),
    ):
        groups = range(8), range(8, 16)
        runs = (cliques(16, rng) for _ in range(n_runs))
        report(name, [nxm.contrast_layers(M, *groups, seed=rng, **options) for M in runs])


def power(n_runs: int) -> None:
    """Each group has four mice of each strain, and 50 pairs rise in the second."""
    methods = "`contrast_layers`", "Holm's t-tests", 'With `control="fdr"`'
    header("Planted pairs found; false ones", "Standard deviations", *methods)
    A, is_first = mice()
    u, v = np.nonzero(np.triu(A.any(axis=0), 1))
    rng = np.random.default_rng(0)
    for effect in (3, 4, 5):
        found = []
        for _ in range(max(n_runs // 40, 1)):
            by_strain = [rng.permutation(np.flatnonzero(own)) for own in (is_first, ~is_first)]
            first, second = np.hstack([np.reshape(own, (2, 4)) for own in by_strain])
            planted = rng.choice(len(u), 50, replace=False)
            X = A[:, u, v]
            X[np.ix_(second, planted)] += effect * X[:, planted].std(axis=0, ddof=1)
            B = np.zeros_like(A)
            B[:, u, v] = B[:, v, u] = X
            truth = set(zip(u[planted].tolist(), v[planted].tolist(), strict=True))
            by_holm = (
                holm(np.nan_to_num(stats.ttest_ind(X[first], X[second]).pvalue, nan=1)) <= 0.05
            )
            family, fdr = (
                set(nxm.contrast_layers(B, first, second, control=control).pairs.column("p"))
                for control in ("family", "fdr")
            )
            lists = family, set(zip(u[by_holm].tolist(), v[by_holm].tolist(), strict=True)), fdr
            found.append([(len(own & truth), len(own - truth)) for own in lists])
        row(effect, *(f"{true:.1f}; {false:.1f}" for true, false in np.mean(found, axis=0)))


def speed(n_runs: int) -> None:
    import bct

    header("The two strains of mice", "999 shuffles", "`nbs_bct`, for each", "Times as fast")
    A, is_first = mice()
    began = time.process_time()
    print(nxm.contrast_layers(A, np.flatnonzero(is_first), np.flatnonzero(~is_first)))
    ours = time.process_time() - began
    began = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        bct.nbs_bct(A[is_first].T, A[~is_first].T, thresh=3, k=2, seed=0)
    theirs = (time.process_time() - began) / 3  # it also judges the observed grouping
    row(f"{ours:.2f} s", f"{theirs:.1f} s", f"{1000 * theirs / ours:,.0f}")


PARTS = {"level": level, "power": power, "speed": speed}

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--runs", type=int, default=200)
    arguments = options.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.runs)
