"""How time grows with the edges, and what large networks take."""

import time
from functools import partial

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor

from .iterations import K, matrices, ours, per_iteration
from .measuring import in_fresh_process, seconds
from .networks import READERS
from .report import header, machine, parser, row


def growth() -> None:
    sizes = 2500, 25_000, 250_000

    def map_iteration(n: int) -> float:
        options = {"n_communities": 10, "prior": None}
        return per_iteration(partial(nxm.reconstruct_layer, matrices(n), 0, **options), 100)

    def conversion(n: int) -> float:
        graphs = [nx.from_scipy_sparse_array(A, create_using=nx.DiGraph) for A in matrices(n)]
        return seconds(lambda: to_tensor(graphs))

    measures = {
        "An NNTuck iteration": lambda n: ours(matrices(n)),
        "A MAP iteration": map_iteration,
        "SimHash": lambda n: seconds(lambda: nxm.simhash(matrices(n)[0]), 2),
        "Conversion from NetworkX": conversion,
    }
    steps = "2,500 to 25,000 nodes", "25,000 to 250,000 nodes"
    header("Time for ten times the nodes and edges, as a ratio", "Work", *steps)
    for name, measure in measures.items():
        times = np.array([measure(n) for n in sizes])
        row(name, *(f"{ratio:.1f}" for ratio in times[1:] / times[:-1]))


def _timed(work, *arguments, **options) -> tuple[object, float]:
    began = time.perf_counter()
    return work(*arguments, seed=0, n_jobs=2, **options), time.perf_counter() - began


def _fit_planted(n: int, degree: int, n_init: int) -> tuple[str, float]:
    layers = nxm.planted_matrices(n, 5, K, mean_degree=degree, directed=True, seed=0)
    fit, taken = _timed(nxm.fit_nntuck, layers, K, n_init=n_init)
    return f"{'converged' if fit.converged else 'stopped'} after {fit.n_iter} steps", taken


def _cross_validation(name: str) -> tuple[str, float]:
    found, taken = _timed(nxm.cross_validate_nntuck, READERS[name](), K)
    return f"AUC {found.auc:.3f}", taken


def _table(title: str, jobs: dict[str, tuple]) -> None:
    header(f"{title}, on two threads", "Job", "Time", "Peak memory", "Result")
    for label, job in jobs.items():
        (result, taken), peak = in_fresh_process(*job)
        row(label, f"{taken:.0f} s", f"{peak:.2f} GiB", result)


def large() -> None:
    jobs = {
        "Fit, 25,000 nodes, 1.25 million edges": (_fit_planted, 25_000, 10, 20),
        "Five-fold cross-validation, arXiv": (_cross_validation, "arXiv"),
    }
    _table("Default settings", jobs)


def _layer_answer(name: str, function: str) -> tuple[str, float]:
    M, began = READERS[name](), time.perf_counter()
    threads = {} if function == "layers_to_keep" else {"n_jobs": 2}
    found = getattr(nxm, function)(M, weight="weight", seed=0, **threads)
    return repr(found).partition(": ")[2][:-1], time.perf_counter() - began


def layers() -> None:
    functions = (
        "layer_dependence",
        "compare_layers",
        "group_layers",
        "layers_to_keep",
        "layer_similarity",
    )
    jobs = {
        f"`{f}`, {name}": (_layer_answer, name, f) for name in ("FAO", "arXiv") for f in functions
    }
    _table("Weighted, with default settings", jobs)


def million() -> None:
    label = "Fit, a million nodes, 20 million edges, `n_init=2`"
    _table("Two starts", {label: (_fit_planted, 10**6, 4, 2)})


def _iteration_with_sources(share: float) -> float:
    layers = matrices(200_000)
    sources = np.random.default_rng(0).permutation(200_000)[: int(share * 200_000)]
    missing = nxm.unobserved(sources=sources) if share else None
    return per_iteration(partial(nxm.fit_nntuck, layers, K, missing=missing), 20)


def unobserved() -> None:
    header("A fit of 200,000 nodes", "Non-respondents", "One iteration", "Peak memory")
    for share in (0, 0.01, 0.5):
        taken, peak = in_fresh_process(_iteration_with_sources, share)
        row(f"{share:.0%}", f"{1000 * taken:.0f} ms", f"{peak:.2f} GiB")


def _largest_layer(M: nxm.MultilayerGraph):
    return max(M.layers, key=M.number_of_edges)


def _top_links(name: str) -> tuple[None, float]:
    M = READERS[name]()
    return None, _timed(nxm.top_links, M, 100, layer=_largest_layer(M))[1]


def _recall(M: nxm.MultilayerGraph, n_nodes: int = 2000) -> float:
    """Compare with a scan of all two or four million pairs of a neighbourhood of the top hub."""
    merged = nx.Graph(M.aggregate())
    hub = max(merged, key=merged.degree)
    part, layer = M.subgraph(list(nx.bfs_tree(merged, hub))[:n_nodes]), _largest_layer(M)
    found = nxm.top_links(part, 100, layer=layer, seed=0, n_jobs=2)
    scores = [score for *_, score in nxm.predict_links(part, layer=layer, seed=0, n_jobs=2)]
    hundredth = np.sort(scores)[-100]
    return np.mean([score >= hundredth - 1e-12 for *_, score in found])


def top() -> None:
    columns = "Time", "Peak memory", "Recall on 2,000 nodes"
    header("The top 100 links of the largest layer, on two threads", "Network", *columns)
    for name in ("arXiv", "Drosophila"):
        (_, taken), peak = in_fresh_process(_top_links, name)
        row(name, f"{taken:.0f} s", f"{peak:.2f} GiB", f"{_recall(READERS[name]()):.0%}")
    small, big = (_timed(nxm.top_links, matrices(n), 100, layer=0)[1] for n in (2500, 25_000))
    row("planted, 2,500 nodes", f"{small:.0f} s", "", "")
    row("planted, 25,000 nodes", f"{big:.0f} s, or {big / small:.1f} times that", "", "")


PARTS = {
    "growth": growth,
    "large": large,
    "layers": layers,
    "million": million,
    "top": top,
    "unobserved": unobserved,
}

if __name__ == "__main__":
    parts = parser(__doc__, PARTS).parse_args().parts
    print(machine())
    for part in parts:
        PARTS[part]()
