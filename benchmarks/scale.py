"""Peak memory, and the recall of top links, on large networks."""

import time
from functools import partial

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

from .iterations import K, matrices, per_iteration
from .measuring import in_fresh_process
from .networks import READERS
from .report import duration, header, machine, parser, row


def _table(title: str, jobs: dict[str, tuple]) -> None:
    header(f"{title}, on two threads", "Job", "Time", "Peak memory", "Result")
    for label, job in jobs.items():
        (result, taken), peak = in_fresh_process(*job)
        row(label, duration(taken), f"{peak:.2f} GiB", result)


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


def _top_links(name: str) -> None:
    M = READERS[name]()
    nxm.top_links(M, 100, layer=_largest_layer(M), seed=0, n_jobs=2)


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
    columns = "Peak memory", "Recall on 2,000 nodes"
    header("The top 100 links of the largest layer, on two threads", "Network", *columns)
    for name in ("arXiv", "Drosophila"):
        _, peak = in_fresh_process(_top_links, name)
        row(name, f"{peak:.2f} GiB", f"{_recall(READERS[name]()):.0%}")


PARTS = {
    "layers": layers,
    "top": top,
    "unobserved": unobserved,
}

if __name__ == "__main__":
    parts = parser(__doc__, PARTS).parse_args().parts
    print(machine())
    for part in parts:
        PARTS[part]()
