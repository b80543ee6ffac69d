"""Weights of hidden edges, their intervals, and surprises.

Without --final it uses the FAO products that choices were made on, and no other network.
"""

from collections.abc import Hashable

import networkx as nx
import numpy as np
from scipy import sparse, stats
from scipy.sparse.linalg import lsqr
from sklearn.metrics import roc_auc_score

import nx_multilayer_recon as nxm

from .measuring import seconds
from .networks import DATA, network
from .report import duration, header, row, run_parts


def products(final: bool, n: int, least: int = 500) -> list[Hashable]:
    """Return products spread over the sizes: those of odd rank were set aside."""
    M = network("FAO")
    by_size = sorted((k for k in M.layers if M.number_of_edges(k) >= least), key=M.number_of_edges)[
        final::2
    ]
    return [by_size[at] for at in np.linspace(0, len(by_size) - 1, n).astype(int)]


def migration() -> nxm.MultilayerGraph:
    years = [f"migration_{year}_total" for year in range(1990, 2016, 5)]
    return nxm.read_network(DATA / "migration", layers=years, directed=True)


def hidden_fifth(M: nxm.MultilayerGraph, layer: Hashable, seed: int) -> np.ndarray:
    """Return each hidden edge's weight, ours with its interval, node effects, and gravity."""
    G = M.layers[layer]
    edges = [edge for edge in G.edges if edge[0] != edge[1]]
    hidden = [
        edges[at] for at in np.random.default_rng(seed).permutation(len(edges))[: len(edges) // 5]
    ]
    seen = nx.restricted_view(G, [], hidden)
    model = nxm.fit_weight_model(
        nxm.MultilayerGraph(dict(M.layers) | {layer: seen}, nodes=M.nodes), layer, seed=seed
    )
    position = {node: at for at, node in enumerate(M.nodes)}

    def design(pairs: list) -> sparse.csr_array:
        ends = np.array(
            [(position[u], position[v] + len(position) * G.is_directed()) for u, v in pairs]
        )
        return sparse.csr_array(
            (np.ones(ends.size), (np.repeat(range(len(ends)), 2), ends.ravel())),
            (len(ends), 2 * len(position)),
        )

    known = [edge for edge in seen.edges if edge[0] != edge[1]]
    weights = np.array([G.edges[edge]["weight"] for edge in known], float)
    effects = lsqr(design(known), np.log(weights) - np.log(weights).mean(), damp=1)[0]
    totals = design(known).T @ weights + weights.min()
    return np.array(
        [
            [G.edges[edge]["weight"] for edge in hidden],
            [weight for *_, weight in model.predict(hidden)],
            *np.transpose([bounds for _, _, *bounds in model.intervals(hidden)]),
            np.exp(design(hidden) @ effects + np.log(weights).mean()),
            np.exp(design(hidden) @ np.log(totals)) / weights.sum(),
        ]
    )


def accuracy(final: bool) -> None:
    cases = {"FAO": (network("FAO"), products(final, 12), 1)}
    if final:
        arxiv = network("arXiv")
        cases["migration"] = (
            migration(),
            [f"migration_{year}_total" for year in (1990, 2005, 2015)],
            1,
        )
        cases["arXiv"] = arxiv, [k for k in arxiv.layers if arxiv.number_of_edges(k) > 1000][::2], 1
        cases["Star Wars"] = network("Star Wars"), list(network("Star Wars").layers), 10
    columns = (
        "Median factor",
        "Spearman",
        "Error of the log",
        "Row and column effects",
        "Gravity",
        "Covered",
        "By third",
    )
    header("A fifth of the edges hidden", "Network", *columns)
    for name, (M, layers, n_seeds) in cases.items():
        runs = [hidden_fifth(M, layer, seed) for layer in layers for seed in range(n_seeds)]

        def factor(at: int, runs: list = runs) -> float:
            return np.mean([np.exp(np.median(np.abs(np.log(run[at] / run[0])))) for run in runs])

        def spearman(at: int, runs: list = runs) -> float:
            return np.nanmean([stats.spearmanr(run[at], run[0])[0] for run in runs])

        ours, effects = (
            np.mean([np.sqrt(np.mean(np.log(run[at] / run[0]) ** 2)) for run in runs])
            for at in (1, 4)
        )
        covered = np.concatenate([(run[2] <= run[0]) & (run[0] <= run[3]) for run in runs])
        third = np.concatenate(
            [3 * stats.rankdata(run[1], "ordinal") // (run.shape[1] + 1) for run in runs]
        )
        row(
            name,
            f"{factor(1):.2f}",
            f"{spearman(1):.3f}",
            f"{ours:.3f}",
            f"{effects:.3f} ({ours / effects - 1:+.0%})",
            f"{factor(5):.1f}, {spearman(5):.2f}",
            f"{covered.mean():.1%}",
            ", ".join(f"{covered[third == k].mean():.0%}" for k in range(3)),
        )


def checks(final: bool) -> None:
    header(
        "Slips of a unit, and shuffled weights",
        "AUC of twenty slips",
        "Least",
        "Spearman if shuffled",
    )
    M = network("FAO")
    aucs = []
    correlations = []
    for seed, layer in enumerate(products(final, 8)):
        rng = np.random.default_rng(seed)
        G = M.layers[layer].copy()
        edges = [edge for edge in G.edges if edge[0] != edge[1]]
        slips = {edges[at] for at in rng.permutation(len(edges))[:20]}
        for edge in slips:
            G.edges[edge]["weight"] *= 1000
        ranked = nxm.fit_weight_model(dict(M.layers) | {layer: G}, layer, seed=seed).surprises(
            len(edges)
        )
        aucs.append(roc_auc_score([edge[:2] in slips for edge in ranked], -np.arange(len(ranked))))
        shuffled = rng.permutation([M.layers[layer].edges[edge]["weight"] for edge in edges])
        nx.set_edge_attributes(G, dict(zip(edges, shuffled, strict=True)), "weight")
        run = hidden_fifth(nxm.MultilayerGraph(dict(M.layers) | {layer: G}), layer, seed)
        correlations.append(stats.spearmanr(run[0], run[1])[0])
    row(
        f"{np.mean(aucs):.3f}",
        f"{min(aucs):.3f}",
        f"{np.mean(correlations):.3f} ± {stats.sem(correlations):.3f}",
    )


def speed(final: bool) -> None:
    header("A fit on one thread", "Network", "Weight model", "Link model")
    for name, M in (
        ("FAO", network("FAO")),
        ("migration", migration()),
        ("arXiv", network("arXiv")),
        ("Star Wars", network("Star Wars")),
    ):
        by_size = sorted(M.layers, key=M.number_of_edges)
        for layer in (by_size[len(by_size) // 2], by_size[-1]):
            times = (
                seconds(lambda f=fit, M=M, k=layer: f(M, k, weight="weight", seed=0), 2)
                for fit in (nxm.fit_weight_model, nxm.fit_link_model)
            )
            row(f"{name}, {M.number_of_edges(layer):,} edges", *map(duration, times))


PARTS = {"accuracy": accuracy, "checks": checks, "speed": speed}

if __name__ == "__main__":
    from . import weights  # other processes must find the functions under the module's own name

    run_parts(__doc__, weights.PARTS)
