"""Whole public calls and the command, written so that they run under any version."""

import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import networkx as nx

import nx_multilayer_recon as nxm

from .measuring import peak_memory
from .networks import DATA, READERS

_LONG = 2  # seconds: a shorter job is timed with several seeds
_N_SEEDS = 3


class Job(NamedTuple):
    function: str
    network: str | int  # a real one, or the number of nodes of a planted one
    arguments: Callable[[Any], dict[str, Any]] = lambda M: {}


def _largest(M: Any) -> dict[str, Any]:
    return {"layer": max(M.layers, key=M.number_of_edges)}


def _top(network: str) -> Job:
    return Job("top_links", network, lambda M: {"n": 100, **_largest(M)})


JOBS = {
    **{f"Top links, {name}": _top(name) for name in ("AUCS", "malaria", "Drosophila", "Amazon")},
    "Evaluation, gossip": Job(
        "evaluate_link_prediction",
        "gossip",
        lambda M: {"predictor": nxm.predict_links, **_largest(M)},
    ),
    "Reconstruction, malaria": Job("reconstruct_layer", "malaria", _largest),
    **{
        f"Verdict, {name}": Job("layer_dependence", name)
        for name in ("village 1", "malaria", "airlines", "FAO")
    },
    "Model selection, gossip": Job("select_nntuck", "gossip"),
    "Fit, malaria": Job("fit_nntuck", "malaria"),
    "Fit, 25,000 planted nodes": Job("fit_nntuck", 25_000),
}
_FURTHER: dict[str, Callable[[Any], dict[str, Any]]] = {
    "compare_layers": lambda M: {},
    "group_layers": lambda M: {},
    "layers_to_keep": lambda M: {},
    "shared_ties": lambda M: {},
    "regress_layer": lambda M: {"layer": next(iter(M.layers)), "on": list(M.layers)[1:4]},
    "consensus": lambda M: {},
    "fit_link_models": lambda M: {},
    "fit_forecast": lambda M: {},
}
NEW_JOBS = {
    f"`{function}`, {name}": Job(function, name, arguments)
    for function, arguments in _FURTHER.items()
    for name in ("village 1", "malaria", "FAO", "arXiv")
}
FAO = str(DATA / "fao" / "fao_trade_multiplex.edges")
COMMANDS = {
    "The command, generated network": [],
    "The command, FAO": [FAO, "--directed"],
}


def compile_all() -> None:
    """A toy does not reach the kernels for large networks."""
    nxm.top_links(nxm.planted_matrices(1200, 2, 2, mean_degree=2, seed=0), layer=0)


def prepared(job: Job, n_jobs: int) -> Callable[[int], Any]:
    """Read the network, and load the compiled code on a toy. Return the call, given a seed."""
    function, threads = getattr(nxm, job.function), {"n_jobs": n_jobs}
    threads = {} if job.function in ("layers_to_keep", "consensus") else threads
    toy = nxm.planted_multilayer_graph(30, 3, 2, seed=0)
    function(toy, **job.arguments(toy), seed=0, **threads)
    if isinstance(job.network, str):
        M = READERS[job.network]()
    else:
        M = nxm.planted_matrices(job.network, 5, 5, directed=True, seed=0)
    if job.function == "fit_forecast":  # any order of the layers takes as long
        M = M.select(list(M.layers))
    arguments = job.arguments(M)
    return lambda seed: function(M, **arguments, seed=seed, **threads)


def seconds_of_call(name: str, n_jobs: int) -> float:
    """Return the mean time over the seeds 0, 1, ..."""
    with warnings.catch_warnings(action="ignore"):
        call, times = prepared((JOBS | NEW_JOBS)[name], n_jobs), []
        while len(times) < _N_SEEDS and max(times, default=0) < _LONG:
            began = time.perf_counter()
            call(len(times))
            times.append(time.perf_counter() - began)
    return sum(times) / len(times)


def seconds_of_thin_layers(n_layers: int, n_nodes: int) -> float:
    """Return the verdict's mean time on five draws of unrelated layers, each of ten edges."""
    times = []
    for draw in range(6):  # the first loads the kernels
        layers = [nx.gnm_random_graph(n_nodes, 10, 1000 * draw + k) for k in range(n_layers)]
        began = time.perf_counter()
        nxm.layer_dependence(layers, seed=draw)
        times.append(time.perf_counter() - began)
    return sum(times[1:]) / 5


def seconds_of_command(arguments: list[str], n_cores: int) -> float:
    """Time the whole process, imports and reading included, after a first run has compiled."""
    import psutil

    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:n_cores])
    for more in ([], arguments):
        began = time.perf_counter()
        command = [sys.executable, "-P", "-m", "nx_multilayer_recon", *more]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def on_a_million_nodes(function: str, keywords: dict[str, Any]) -> tuple[str, float, float]:
    """Return the result in words, the time, and the peak memory. There are 20 million edges."""
    layers = nxm.planted_matrices(10**6, 5, 5, mean_degree=4, directed=True, seed=0)
    began = time.perf_counter()
    found = getattr(nxm, function)(layers, **keywords, seed=0, n_jobs=2)
    return (
        repr(found[0] if isinstance(found, list) else found),
        time.perf_counter() - began,
        peak_memory(),
    )
