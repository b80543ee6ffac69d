"""Flows from totals: among products, through the years, and under a simulated drift.

Without --final it uses the products, years and seeds that choices were made on.
"""

import time
from collections.abc import Hashable

import networkx as nx
import numpy as np
from scipy import sparse

import nx_multilayer_recon as nxm

from .measuring import in_fresh_process, seconds
from .networks import DATA, network
from .report import duration, header, row, run_parts
from .weights import migration, products


def scaled(prior: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Scale a matrix to the truth's totals, with a trace on every pair so that it can meet them."""
    prior = prior / prior.sum() + 1e-15 * (1 - np.eye(len(truth)))
    sent, received = truth.sum(axis=1), truth.sum(axis=0)
    columns = np.ones(len(truth))
    for _ in range(500):
        rows = sent / (prior @ columns)
        columns = received / (rows @ prior)
    return rows[:, None] * prior * columns


def share_right(estimate: np.ndarray, truth: np.ndarray) -> float:
    return np.minimum(estimate, truth).sum() / truth.sum()


def after(past: np.ndarray, truth: np.ndarray, timed: bool) -> list[float]:
    """Return the share that is right for us, the latest layer, and the best one in hindsight."""
    names: list[Hashable] = list(range(2000, 2001 + len(past)))
    if not timed:
        names = [f"{chr(97 + k % 26)}{chr(97 + k // 26)}" for k in range(len(names))]
    layers = dict(zip(names, [*past, np.zeros_like(truth)], strict=True))
    totals = [dict(enumerate(truth.sum(axis))) for axis in (1, 0)]
    G = nxm.reconstruct_flows(layers, names[-1], *totals)
    single = [share_right(scaled(layer, truth), truth) for layer in past]
    return [share_right(nx.to_numpy_array(G, range(len(truth))), truth), single[-1], max(single)]


def compare(name: str, cases: list[tuple[np.ndarray, np.ndarray]]) -> None:
    timed, untimed = (np.array([after(*case, flag) for case in cases]) for flag in (True, False))
    means = timed[:, 0].mean(), *untimed.mean(axis=0)
    leads = (100 * (table[:, 0] - table[:, 2]).min() for table in (timed, untimed))
    row(name, *(f"{x:.2%}" for x in means), ", ".join(f"{lead:+.2f}" for lead in leads))


COLUMNS = "Timed", "Untimed", "The latest", "The best in hindsight", "Least lead, in points"


def in_order(M: nxm.MultilayerGraph) -> np.ndarray:
    A = nxm.to_numpy_array(M, weight="weight") * (1 - np.eye(M.number_of_nodes()))
    return A[np.argsort(list(M.layers))]


def years(final: bool) -> None:
    header("The share of the volume on the right pair", "Past layers", *COLUMNS)
    A = in_order(nxm.read_network(DATA / "trade_years" / "trade.csv.gz", **TRADE))
    targets = (8, 9, 10) if final else (5, 6, 7)
    for n in range(1, 11) if final else (1, 2, 3, 5, 7):
        compare(f"Trade, {n}", [(A[t - n : t], A[t]) for t in targets if t >= n])
    A = in_order(migration())
    targets = (4, 5) if final else (2, 3)
    for n in range(1, targets[-1] + 1):
        compare(f"Migration, {n}", [(A[t - n : t], A[t]) for t in targets if t >= n])


def drifting(n_past: int, noise: float, swing: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Let log flows walk at random. Each layer adds noise to its pairs and swings to its nodes."""
    rng = np.random.default_rng(seed)
    N = 60
    size = rng.normal(size=N)
    shape = n_past + 1, N, N
    logs = size[:, None] + size + rng.normal(size=(N, N))
    logs = logs + np.cumsum(rng.normal(0, 0.08, shape), axis=0) + rng.normal(0, noise, shape)
    logs += rng.normal(0, swing, (n_past + 1, N, 1)) + rng.normal(0, swing, (n_past + 1, 1, N))
    A = np.exp(logs) * (rng.random((N, N)) < 0.4) * (1 - np.eye(N))
    return A[:-1], A[-1]


def drift(final: bool) -> None:
    header("The share of the volume on the right pair", "Past layers", *COLUMNS)
    seeds = range(10, 15) if final else range(2)
    kinds = {"Drift": (0, 0), "Drift and noise": (0.15, 0), "Drift and swings": (0, 0.2)}
    for name, kind in kinds.items():
        for n in (1, 20, 50):
            compare(f"{name}, {n}", [drifting(n, *kind, seed) for seed in seeds])


TRADE = {
    "source": "exporter",
    "target": "importer",
    "layer": "year",
    "weight": "trade",
    "directed": True,
}


def among_products(final: bool) -> None:
    M = network("FAO")
    A = nxm.to_numpy_array(M, weight="weight") * (1 - np.eye(M.number_of_nodes()))
    found = []
    for layer in products(final, 20):
        truth = A[list(M.layers).index(layer)]
        totals = [dict(zip(M.nodes, truth.sum(axis), strict=True)) for axis in (1, 0)]
        began = time.perf_counter()
        G = nxm.reconstruct_flows(
            nxm.MultilayerGraph(dict(M.layers) | {layer: nx.DiGraph()}, nodes=M.nodes),
            layer,
            *totals,
        )
        taken = time.perf_counter() - began
        estimates = [nx.to_numpy_array(G, M.nodes)]
        for prior in (
            1 - np.eye(len(truth)),
            A.sum(axis=0) - truth + 1e-9 * (1 - np.eye(len(truth))),
        ):
            for axis in (1, 0) * 200:
                prior = (
                    prior
                    * truth.sum(axis, keepdims=True)
                    / np.maximum(prior.sum(axis, keepdims=True), 1e-300)
                )
            estimates.append(prior)
        errors = [
            np.abs(estimates[0].sum(axis) - truth.sum(axis)) / np.maximum(truth.sum(axis), 1e-9)
            for axis in (1, 0)
        ]
        overlaps = [np.minimum(estimate, truth).sum() / truth.sum() for estimate in estimates]
        found.append(
            [*overlaps, np.max(errors), G.number_of_edges() / np.count_nonzero(truth), taken]
        )
    table = np.array(found)
    columns = (
        "Ours",
        "Maximum entropy",
        "The other products' sum",
        "Worst total",
        "Edges / true edges",
        "Time",
    )
    header("The share of the volume on the right pair, over 20 products", *columns)
    row(
        *(f"{x:.1%}" for x in table[:, :3].mean(axis=0)),
        f"{table[:, 3].max():.0e}",
        f"{table[:, 4].min():.2f} to {table[:, 4].max():.2f}",
        duration(table[:, 5].mean()),
    )


def large_flows(n_nodes: int) -> float:
    rng = np.random.default_rng(0)
    ends = rng.integers(n_nodes, size=(2, 10 * n_nodes))
    layers = [
        sparse.csr_array(
            (
                rng.lognormal(size=ends.shape[1])
                * (rng.random(ends.shape[1]) < 0.5)
                * (ends[0] != ends[1]),
                tuple(ends),
            ),
            (n_nodes,) * 2,
        )
        for _ in range(4)
    ]
    totals = [dict(enumerate(layers[0].sum(axis))) for axis in (1, 0)]
    layers[0] = sparse.csr_array((n_nodes, n_nodes))
    return seconds(lambda: nxm.reconstruct_flows(layers, 0, *totals), 1)


def speed(final: bool) -> None:
    taken, peak = in_fresh_process(large_flows, 20_000)
    print(f"\nFlows on 20,000 nodes take {duration(taken)} and {peak:.2f} GiB.")


PARTS = {"products": among_products, "years": years, "drift": drift, "speed": speed}

if __name__ == "__main__":
    from . import flows  # other processes must find the functions under the module's own name

    run_parts(__doc__, flows.PARTS)
