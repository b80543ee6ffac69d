"""Speed beside probinet, the dense formulas, one sparse product, and NetworkX."""

import io
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import nx_multilayer_recon as nxm
from tests import dense

from .iterations import K, matrices, ours
from .measuring import seconds
from .networks import DATA, READERS
from .report import header, machine, parser, row


def sparse_product(layers: list[sparse.csr_array]) -> float:
    stacked = sparse.vstack(layers, format="csr")
    V = np.random.default_rng(0).random((stacked.shape[1], K))
    return seconds(lambda: stacked @ V, repeats=50)


def dense_reference(layers: list[sparse.csr_array]) -> float:
    A = np.array([layer.toarray() for layer in layers])
    (L, N, _), rng = A.shape, np.random.default_rng(0)
    U, G, seen = rng.random((N, K)), np.ones((L, K, K)), np.ones_like(A) - np.eye(N)
    options = {"directed": bool((A.mT != A).any()), "update_Y": False}
    return seconds(lambda: dense.nntuck_step(A, seen, U, U, None, G, **options))


@cache
def probinet(name: str | int) -> float:
    """Return NaN unless PROBINET_PYTHON names the Python of an environment with probinet."""
    if "PROBINET_PYTHON" not in os.environ:
        return np.nan
    A = np.array([layer.toarray() for layer in matrices(name)])
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "tensor.npz")
        entries = {"coordinates": np.nonzero(A), "counts": A[A > 0].astype(int)}
        np.savez(saved, shape=A.shape, directed=name != "malaria", **entries)
        timer = Path(__file__).with_name("probinet_timer.py")
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = [os.environ["PROBINET_PYTHON"], timer, saved]
        return float(subprocess.check_output(command, cwd=folder, env=one_thread).split()[-1])


def iteration() -> None:
    columns = "Ours", "probinet / ours", "Dense / ours", "Ours / sparse product"
    header(f"One iteration at K={K}, on one core", "Network", *columns)
    for name in ("malaria", 2000, 2500, 25_000):
        layers = matrices(name)
        with threadpool_limits(1):
            own, floor = ours(layers), sparse_product(layers)
            peers = (probinet(name), dense_reference(layers)) if name in ("malaria", 2000) else ()
        label = name if name == "malaria" else f"planted, {name:,} nodes"
        ratios = [f"{peer / own:.0f}" for peer in peers] or ["", ""]
        row(label, f"{1000 * own:.2f} ms", *ratios, f"{own / floor:.1f}")


def whole_fit() -> None:
    M = READERS["malaria"]()
    likelihoods = [nxm.fit_nntuck(M, K, seed=s, n_jobs=2).log_likelihood for s in range(50)]
    one, two = (
        np.mean(
            [seconds(lambda n=n, s=s: nxm.fit_nntuck(M, K, seed=s, n_jobs=n)) for s in range(5)]
        )
        for n in (1, 2)
    )
    header("The default fit of malaria at K=5", "Measure", "Value")
    row("Seeds of 50 that reach -89,660", sum(value >= -89_660 for value in likelihoods))
    row("Time on two threads", f"{two:.2f} s")
    row("The same in iterations of probinet", f"{two / probinet('malaria'):.1f}")
    row("One thread / two threads", f"{one / two:.2f}")


def start_up() -> None:
    def timed(before: str, code: str, **environment: str) -> float:
        script = f"import time; {before}; t = time.time(); {code}; print(time.time() - t)"
        command = [sys.executable, "-c", script]
        return float(subprocess.check_output(command, env=os.environ | environment))

    basics, package = "import networkx, numpy, scipy.sparse", "import nx_multilayer_recon as nxm"
    imports = [min(timed(*p) for _ in range(7)) for p in (("pass", basics), (basics, package))]
    fit = f"{basics}; {package}", "nxm.fit_nntuck([networkx.path_graph(4)], 2)"
    with tempfile.TemporaryDirectory() as folder:
        first, later = (timed(*fit, NUMBA_CACHE_DIR=folder) for _ in range(2))
    header("Start-up", "Measure", "Value")
    row("Our import / that of networkx, numpy and scipy.sparse", f"{imports[1] / imports[0]:.2f}")
    row("The first fit ever, which compiles", f"{first:.1f} s")
    row("The first fit of a later process", f"{later:.1f} s")


def reading() -> None:
    path = next((DATA / "fao").glob("*.edges"))
    rows = [line.split() for line in path.read_text().splitlines()]
    header("Reading", "Measure", "Ratio")
    with tempfile.TemporaryDirectory() as folder:

        def saved(name: str, lines: list[str]) -> Path:
            Path(folder, name).write_text("\n".join(lines))
            return Path(folder, name)

        plain = saved("plain", [" ".join(fields[1:]) for fields in rows])
        lines = ["layer,source,target,weight", *map(",".join, rows)]
        table, tenth = saved("table", lines), saved("tenth", lines[: len(lines) // 10])
        weights = [("weight", float)]
        theirs = seconds(lambda: nx.read_edgelist(plain, data=weights, create_using=nx.DiGraph), 5)
        comune = seconds(lambda: nxm.read_comune(path, directed=True), 5)
        whole, part = (
            seconds(lambda file=file: nxm.read_edgelist(file, directed=True), 5)
            for file in (table, tenth)
        )
    row("FAO by `read_comune` / `nx.read_edgelist`", f"{comune / theirs:.2f}")
    row("FAO by `read_edgelist` / `nx.read_edgelist`", f"{whole / theirs:.2f}")
    row("FAO / a tenth of its rows", f"{whole / part:.1f}")


def drawing() -> None:
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    M = READERS["malaria"]()

    def render() -> None:
        plt.savefig(io.BytesIO(), format="png")
        plt.close()

    theirs = seconds(lambda: [(nx.draw(G), render()) for G in M.layers.values()])
    header("Drawing malaria to a PNG", "Kind", "Time", "Ours / `nx.draw` on each layer")
    for kind in ("panels", "stack"):
        own = seconds(lambda kind=kind: (nxm.draw_layers(M, kind=kind), render()))
        row(kind, f"{own:.2f} s", f"{own / theirs:.2f}")


PARTS = {
    "iteration": iteration, "fit": whole_fit,
    "start-up": start_up,
    "reading": reading, "drawing": drawing,
}  # fmt: skip

if __name__ == "__main__":
    parts = parser(__doc__, PARTS).parse_args().parts
    print(machine())
    for part in parts:
        PARTS[part]()
