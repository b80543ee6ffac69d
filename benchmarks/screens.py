"""A screen that learns from its results: its promises, and what it finds.

Half or four fifths of a layer are hidden, and five lists are tested in turn, each a fifth as long
as the number hidden. Without --final it uses the layers that choices were made on.
"""

import time
import warnings
from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

from .networks import network
from .report import header, parser, row

# Each layer is named by its rank in size.
DEVELOPED_ON = (
    ("malaria", 3), ("malaria", 7), ("FAO, undirected", 5), ("gossip, undirected", 0),
    ("airlines", 0), ("village 1", 0), ("Drosophila", 2), ("AUCS", 0),
)  # fmt: skip
HELD_OUT = (
    ("FAO", 30), ("arXiv", 9), ("MULTITENSOR", 0), ("village 10", 1),
    ("gossip", 2), ("London", 0), ("Drosophila", 3), ("malaria", 8),
)  # fmt: skip
SHARES = 0.5, 0.8
N_ROUNDS = 5


def thinned(name: str, rank: int, share: float, seed: int) -> tuple[Any, Hashable, nx.Graph, int]:
    """Return the network less a part of a layer, its name, its whole, and the number hidden."""
    M = network(name)
    layer = sorted(M.layers, key=M.number_of_edges, reverse=True)[rank]
    whole = M.layers[layer]
    edges = [(u, v) for u, v in whole.edges if u != v]
    order = np.random.default_rng([seed, rank]).permutation(len(edges))
    hidden = [edges[at] for at in order[: round(share * len(edges))]]
    seen = whole.copy()
    seen.remove_edges_from(hidden)
    return nxm.MultilayerGraph(M.layers | {layer: seen}, nodes=M.nodes), layer, whole, len(hidden)


def screen(name: str, rank: int, share: float, seed: int) -> list[dict[str, float]]:
    """Return a record for each round. A release without found= is told the share that is left."""
    M, layer, whole, n_hidden = thinned(name, rank, share, seed)
    learns = hasattr(nxm.LinkModel, "links_left")
    n = n_hidden // N_ROUNDS
    found: list[Any] = []
    absent: list[Any] = []
    records = []
    for number in range(N_ROUNDS):
        n_left = n_hidden - len(found)
        options = {"found": found} if learns else {"missing_share": n_left / (n_hidden / share)}
        began = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            model = nxm.fit_link_model(M, layer, absent=absent, seed=seed + number, **options)
        links = model.top(n)
        record = {"seconds": time.process_time() - began, "left": n_left}
        hits = [(u, v) for u, v, _ in links if whole.has_edge(u, v)]
        record |= {"hits": len(hits), "expected": model.expected_hits(links), "n": n}
        record |= dict(zip(("low", "high"), model.hits_interval(links), strict=True))
        record["share error"] = model.missing_share - share
        if learns:
            names = "expected left", "least left", "most left"
            record |= dict(zip(names, model.links_left(), strict=True))
        if not number:
            record["one list"] = sum(whole.has_edge(u, v) for u, v, _ in model.top(N_ROUNDS * n))
        records.append(record)
        found += hits
        absent += [(u, v) for u, v, _ in links if not whole.has_edge(u, v)]
        M.layers[layer].add_edges_from(hits)
    return records


def screens(cases: Any, seeds: range) -> list[list[dict[str, float]]]:
    return [screen(*case, share, seed) for case in cases for share in SHARES for seed in seeds]


def figures(runs: list[list[dict[str, float]]]) -> list[str]:
    def later(name: str) -> np.ndarray:
        return np.array([record.get(name, np.nan) for run in runs for record in run[1:]])

    hits, left = later("hits"), later("left")
    found = [sum(record["hits"] for record in run) / run[0]["left"] for run in runs]
    first = np.repeat([run[0]["seconds"] for run in runs], N_ROUNDS - 1)
    ratio = later("expected") / np.maximum(hits, 1)
    by_round = np.median(np.abs(ratio - 1).reshape(len(runs), -1), axis=0)
    return [
        f"{np.median(np.abs(ratio - 1)):.1%}",
        ", ".join(f"{error:.0%}" for error in by_round),
        f"{np.median(ratio):.2f}",
        f"{np.mean((later('low') <= hits) & (hits <= later('high'))):.0%}",
        f"{np.mean((later('high') - later('low')) / later('n')):.3f}",
        f"{np.mean(np.abs(later('share error')) <= 0.08):.0%}",
        f"{np.median(np.abs(later('expected left') / np.maximum(left, 1) - 1)):.0%}",
        f"{np.mean((later('least left') <= left) & (left <= later('most left'))):.0%}",
        f"{np.mean(found):.3f}",
        f"{np.mean([run[0]['one list'] / run[0]['left'] for run in runs]):.3f}",
        f"{np.median(later('seconds') / first):.2f}",
    ]


COLUMNS = (
    "Error of the hits", "By round", "Expected / real hits",
    "90% intervals cover", "Width over the list", "Share within .08",
    "Error of the links left", "Their intervals cover", "Share found", "By one list",
    "Time over round 1",
)  # fmt: skip

if __name__ == "__main__":
    from . import screens as module  # another process must find the functions under this name
    from .released import released_python, under

    options = parser(__doc__, ["ours", "released"])
    options.add_argument("--final", action="store_true", help="use the layers that were set aside")
    options.add_argument("--seeds", type=int, default=2)
    arguments = options.parse_args()
    work = HELD_OUT if arguments.final else DEVELOPED_ON, range(arguments.seeds)
    header("Rounds 2 to 5", "Model", *COLUMNS)
    if "ours" in arguments.parts:
        row("Never told the share", *figures(screens(*work)))
    if "released" in arguments.parts:
        row("0.3.0, told it", *figures(under(released_python(), module.screens, *work)))
