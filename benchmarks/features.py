"""Screens, communities and change through time, in Python and by the command.

The input is a log of contacts over eight months. Times are those of the CPU, on one thread.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import nx_multilayer_recon as nxm

from .measuring import timed
from .released import released_python
from .report import duration, header, parser, row

_N_MONTHS = 8
_SIZES = 300, 10_000
_BY_MONTH = "--time", "date", "--every", "month", "--undirected"


def contacts(n_nodes: int) -> pd.DataFrame:
    """Draw three ties a node and month in five communities, each with two contacts on average."""
    rng = np.random.default_rng(n_nodes)
    months = nxm.planted_matrices(n_nodes, _N_MONTHS, 5, model="redundant", mean_degree=6, seed=rng)
    tables = []
    for month, matrix in enumerate(months, 1):
        source, target = matrix.nonzero()
        n_contacts = rng.geometric(0.5, len(source)) * (source < target)
        ends = {"source": np.repeat(source, n_contacts), "target": np.repeat(target, n_contacts)}
        tables.append(pd.DataFrame(ends | {"date": f"2025-{month:02}-15"}))
    return pd.concat(tables)


def jobs(n_nodes: int, folder: Path) -> dict[str, tuple[Callable[[], object], list[str] | None]]:
    """Return each job's call, and its arguments for the command if that has the job."""
    log, table, tested = (str(folder / name) for name in ("log.csv", "log.parquet", "tested.csv"))
    events = contacts(n_nodes)
    events.to_csv(log, index=False)
    events.to_parquet(table, index=False)

    def read(path: str) -> nxm.MultilayerGraph:
        return nxm.read_edgelist(path, time="date", every="month", directed=False)

    M = read(log)
    names = list(M.layers)
    last = names[-1]
    ages = {node: int(node) % 60 for node in M.nodes}
    nx.set_node_attributes(M.layers[last], ages, "age")
    pairs = [(u, v) for u, v, _ in nxm.top_links(M, 100, layer=last, seed=0)]
    results = pd.DataFrame(pairs, columns=["source", "target"]).assign(result=["yes", "no"] * 50)
    results.to_csv(tested, index=False)
    communities = nxm.find_communities(M, resolution=1, seed=0)
    ahead = nxm.MultilayerGraph(dict(enumerate([*M.layers.values(), nx.Graph()])))

    def screen() -> object:
        model = nxm.fit_link_model(M, last, found=pairs[::2], absent=pairs[1::2], seed=0)
        return model.top(100), model.links_left()

    def only(question: str, *more: str) -> list[str]:
        return [log, *_BY_MONTH, "--only", question, *more]

    return {
        "Reading by month, and `layer_turnover`": (
            lambda: nxm.layer_turnover(read(log)),
            only("turnover"),
        ),
        "The same from Parquet": (
            lambda: nxm.layer_turnover(read(table)),
            [table, *_BY_MONTH, "--only", "turnover"],
        ),
        "`find_communities`": (lambda: nxm.find_communities(M, seed=0), None),
        "The same through time": (
            lambda: nxm.find_communities(M, by="time", seed=0),
            only("communities", "--members", str(folder / "members.csv")),
        ),
        "`multilayer_modularity`": (lambda: nxm.multilayer_modularity(M, communities), None),
        "`draw_communities`": (
            lambda: nxm.draw_communities(communities).savefig(folder / "communities.png"),
            None,
        ),
        "A screen's round, with the links left": (
            screen,
            only("links", "--layer", str(last), "--tested", tested, "--top", "100"),
        ),
        "The next month's links": (
            lambda: nxm.fit_forecast(M, seed=0).top(10),
            only("links", "--forecast"),
        ),
        "The next month's weights": (
            lambda: list(nxm.fit_weight_model(ahead, _N_MONTHS, seed=0).predict()),
            None,
        ),
        "`contrast_layers`": (lambda: nxm.contrast_layers(M, names[:4], names[4:], seed=0), None),
        "`regress_layer`, linear": (lambda: nxm.regress_layer(M, last, names[:3]), None),
        "The same as a logit, with the difference in age": (
            lambda: nxm.regress_layer(M, last, names[:3], difference="age", family="logit"),
            None,
        ),
    }


def _seconds_of_command(python: str, arguments: list[str], **environment: str) -> float:
    command = [python, "-P", "-m", "nx_multilayer_recon", *arguments, "--jobs", "1"]
    before = os.times()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])  # the children's user and system time


def features() -> None:
    cells: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for call, _ in jobs(100, Path(folder)).values():  # this loads the kernels
            call()
        for n_nodes in _SIZES:
            for name, (call, arguments) in jobs(n_nodes, Path(folder)).items():
                command = arguments and duration(_seconds_of_command(sys.executable, arguments))
                cells.setdefault(name, []).extend([duration(timed(call)[1]), command or ""])
    columns = [column for n in _SIZES for column in (f"{n:,} nodes", "By the command")]
    header("CPU time", "Job", *columns)
    for name, found in cells.items():
        row(name, *found)


def first_run() -> None:
    header("The command's default report, in CPU time", "Version", "The first run", "The second")
    for version, python in (("0.3.0", released_python()), ("today", sys.executable)):
        with tempfile.TemporaryDirectory() as cache:
            times = [_seconds_of_command(python, [], NUMBA_CACHE_DIR=cache) for _ in range(2)]
        row(version, *map(duration, times))


PARTS = {"features": features, "first-run": first_run}

if __name__ == "__main__":
    for part in parser(__doc__, PARTS).parse_args().parts:
        PARTS[part]()
