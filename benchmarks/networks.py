"""The real networks of the benchmarks and tests, from the folder that NXM_DATA names.

docs/contributing.md lists the files. They are other people's data, and no part of this project.
"""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

DATA = Path(os.environ.get("NXM_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


def undirected(M: nxm.MultilayerGraph) -> nxm.MultilayerGraph:
    return nxm.MultilayerGraph({name: nx.Graph(G) for name, G in M.layers.items()}, nodes=M.nodes)


def _comune(folder: str, directed: bool) -> Callable[[], nxm.MultilayerGraph]:
    return lambda: nxm.read_comune(next((DATA / folder).glob("*.edges")), directed=directed)


def _village(number: int) -> Callable[[], nxm.MultilayerGraph]:
    path = DATA / "villages" / f"vil{number}_edges.csv"
    return lambda: nxm.read_edgelist(path, source="i", target="j", layer="type", directed=True)


VILLAGES = 1, 3, 5, 6, 7, 8, 9, 10, 14, 15, 16, 17, 18, 19, 20, 21, 23, 24, 25, 26


@cache
def village_reports(number: int) -> nxm.MultilayerGraph:
    """Read a village with each edge from the respondent to the person who was named."""
    return nxm.read_network(DATA / "villages" / f"vil{number}_edges.csv", reporter="respondent")


@cache
def village_survey(number: int) -> nxm.MultilayerGraph:
    """Read a village with its census, so that the pairs from non-respondents are unobserved."""
    edges, census = (DATA / "villages" / f"vil{number}_{part}.csv" for part in ("edges", "meta"))
    return nxm.read_network(edges, nodes=census, reporter="respondent", respondents="didsurv")


def _amazon() -> nxm.MultilayerGraph:
    rows = np.loadtxt(DATA / "amazon" / "train.txt", int)
    return nxm.MultilayerGraph({k: nx.Graph(rows[rows[:, 0] == k, 1:].tolist()) for k in (1, 2)})


READERS: dict[str, Callable[[], nxm.MultilayerGraph]] = {
    "malaria": lambda: nxm.read_layer_files(DATA / "malaria" / "HVR_?.txt"),
    "FAO, undirected": lambda: undirected(READERS["FAO"]()),
    "gossip, undirected": lambda: undirected(READERS["gossip"]()),
    "gossip": lambda: nxm.from_arrays(np.load(DATA / "gossip" / "gossip_48.npy")),
    "AUCS": lambda: nxm.read_mpx(DATA / "mpx" / "aucs.mpx"),
    "London": _comune("london", directed=False),
    "arXiv": _comune("arxiv", directed=False),
    "FAO": _comune("fao", directed=True),
    "Star Wars": lambda: nxm.read_muxviz(DATA / "muxviz" / "StarWars" / "StarWars_config.txt"),
    "airlines": lambda: nxm.read_edgelist(DATA / "netzschleuder" / "eu_airlines_edges.csv"),
    "MULTITENSOR": lambda: nxm.read_multitensor(
        DATA / "multitensor" / "with_prefix.dat", directed=True
    ),
    "Drosophila": _comune("drosophila", directed=True),
    "Krackhardt": lambda: nxm.read_layer_files(DATA / "krackhardt" / "*.csv", matrix=True),
    "Amazon": _amazon,
    "village 1": _village(1),
    "village 10": _village(10),
    "village 24": _village(24),
    "tailor shop": lambda: nxm.read_mpx(DATA / "mpx" / "tailorshop.mpx"),
}


@cache
def network(name: str) -> nxm.MultilayerGraph:
    return READERS[name]()
