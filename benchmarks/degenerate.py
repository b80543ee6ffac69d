"""Tiny and degenerate networks through every public fit and test: none may hang or crash."""

import faulthandler
import time
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

from .calibration import each
from .report import duration, header, parser, row

PATIENCE = 120  # seconds for one network, after which the process prints where it is, and ends

POOLED = (
    nxm.describe_layers,
    nxm.layer_similarity,
    nxm.shared_ties,
    nxm.group_layers,
    nxm.layers_to_keep,
)
CALLS: dict[str, Callable[..., Any]] = {
    "fit_nntuck": nxm.fit_nntuck,
    "cross_validate_nntuck": lambda M, **k: nxm.cross_validate_nntuck(M, n_folds=2, **k),
    "select_nntuck": lambda M, **k: nxm.select_nntuck(M, [1, 2], n_folds=2, n_init=1, **k),
    "reconstruct_layer": lambda M, **k: nxm.reconstruct_layer(M, 0, **k),
    "fit_link_model": lambda M, **k: nxm.fit_link_model(M, 0, **k).top(3),
    "fit_link_model, new pairs": lambda M, **k: nxm.fit_link_model(M, 0, **k).top(3, new=True),
    "fit_link_models": lambda M, **k: nxm.fit_link_models(M, **k).top(3),
    "fit_forecast": lambda M, **k: nxm.fit_forecast(M, **k).top(3),
    "fit_weight_model": lambda M, **k: nxm.fit_weight_model(_weighted(M), 0, **k).surprises(3),
    "consensus": lambda M, **k: nxm.consensus(M, **k).to_graph(),
    "a Study": lambda M, seed, missing: POOLED[seed % len(POOLED)](nxm.Study([M, M[::-1]])),
    "layer_dependence": nxm.layer_dependence,
    "layer_dependence_test": lambda M, seed, **k: nxm.layer_dependence_test(
        M, method=("permutation", "crossfit", "chi2", "split")[seed % 4], seed=seed, **k
    ),
    "compare_layers": nxm.compare_layers,
    "shared_ties": nxm.shared_ties,
    "shared_ties, communities": lambda M, **k: nxm.shared_ties(M, given="communities", **k),
    "regress_layer": lambda M, **k: nxm.regress_layer(M, 0, n_permutations=19, **k),
    "group_layers": nxm.group_layers,
    "group_layers, others": lambda M, seed, **k: nxm.group_layers(
        M, method=("nntuck", "von_neumann", "cosine", "degree")[seed % 4], seed=seed, **k
    ),
    "layers_to_keep": nxm.layers_to_keep,
    "layer_similarity": lambda M, **k: nxm.layer_similarity(M, method="nntuck", **k),
}


def _weighted(layers: list[nx.Graph]) -> list[nx.Graph]:
    copies = [G.copy() for G in layers]
    for G in copies:
        nx.set_edge_attributes(G, {(u, v): 1 + u * v % 3 for u, v in G.edges}, "weight")
    return copies


def tiny_network(seed: int) -> tuple[list[nx.Graph], nxm.Unobserved | None]:
    """Draw up to four layers: empty, complete, stars, copies or sparse, and perhaps a mask."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice([1, 2, 3, 4, 6, 12, 30]))
    share_directed = rng.choice([0, 0.5, 1, 1])
    layers: list[nx.Graph] = []
    for _ in range(rng.choice([1, 2, 2, 3, 4])):
        kind = nx.DiGraph if rng.random() < share_directed else nx.Graph
        n_edges = int(rng.choice([0, 1, 3, n, n, n * n]))
        G = nx.gnm_random_graph(n, n_edges, int(rng.integers(10**6)), kind is nx.DiGraph)
        star = kind([(0, leaf) for leaf in range(n)])
        layers.append([G, G, G, G, star, kind(layers[-1] if layers else G)][rng.integers(6)])
    some = np.flatnonzero(rng.random(n) < 0.4).tolist()
    pairs = rng.integers(n, size=(n, 2)).tolist()
    masks = (
        nxm.unobserved(sources=some, layers=0),
        nxm.unobserved(among=some),
        nxm.unobserved(pairs),
    )
    return layers, masks[rng.integers(3)] if rng.random() < 0.35 else None


def outcomes(seed: int) -> dict[str, tuple[bool, float]]:
    """Return, for each call, whether it was refused and how long it took. Other errors rise."""
    M, missing = tiny_network(seed)
    found = {}
    for name, call in CALLS.items():
        start = time.perf_counter()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                warnings.simplefilter("ignore", nxm.ConvergenceWarning)
                str(call(M, missing=missing, seed=seed))
            is_refused = False
        except nxm.InputError:
            is_refused = True
        except Exception as error:
            error.add_note(f"in {name}, on tiny_network({seed})")
            raise
        found[name] = is_refused, time.perf_counter() - start
    return found


def watched(seed: int) -> dict[str, tuple[bool, float]]:
    faulthandler.dump_traceback_later(PATIENCE, exit=True)  # it works inside compiled code too
    found = outcomes(seed)
    faulthandler.cancel_dump_traceback_later()
    return found


if __name__ == "__main__":
    options = parser(__doc__, [])
    options.add_argument("--runs", type=int, default=1000)
    options.add_argument("--jobs", type=int, default=-1)
    arguments = options.parse_args()
    runs = each(watched, range(arguments.runs), arguments.jobs)
    header(f"Of {len(runs):,} networks", "Call", "Answered", "Refused", "Longest")
    for name in CALLS:
        refused = Counter(run[name][0] for run in runs)
        row(name, refused[False], refused[True], duration(max(run[name][1] for run in runs)))
