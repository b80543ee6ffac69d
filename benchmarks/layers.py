"""Regrouping real layers that were dealt into parts, and SimHash under cliques and thinning."""

import networkx as nx
import numpy as np
from sklearn.metrics import adjusted_rand_score

import nx_multilayer_recon as nxm

from .networks import network
from .null_networks import edge_sample
from .report import header, parser, row

PART_SHARES = (0.55, 0.30, 0.15)


def dealt(name: str, rng: np.random.Generator) -> dict[tuple, nx.Graph]:
    """Deal each layer's edges into three. "FAO" is 8 random products with 500 edges or more."""
    M = network(name.partition(",")[0])
    names = sorted(M.layers, key=M.number_of_edges, reverse=True)[: 9 if name == "malaria" else 8]
    if name == "FAO, random":
        large = [k for k in M.layers if M.number_of_edges(k) >= 500]
        names = [large[i] for i in rng.permutation(len(large))[:8]]
    parts = {}
    for k in names:
        G = M.layers[k]
        part = rng.choice(3, G.number_of_edges(), p=PART_SHARES)
        for p in range(3):
            parts[k, p] = type(G)([edge for edge, q in zip(G.edges, part, strict=True) if q == p])
    return parts


def regrouped(name: str, method: str, seed: int) -> tuple[float, int]:
    parts = dealt(name, np.random.default_rng(seed))
    groups = nxm.group_layers(parts, method=method, seed=seed, n_jobs=-1).groups
    found, true = zip(
        *((g, str(k)) for g, names in enumerate(groups) for k, _ in names), strict=True
    )
    return adjusted_rand_score(true, found), len(groups)


def groups(n_seeds: int = 10) -> None:
    methods = "nntuck", "von_neumann"
    header(f"Adjusted Rand index: mean and least of {n_seeds} deals (groups)", "Layers", *methods)
    for name in ("malaria", "airlines", "FAO, largest", "FAO, random"):
        found = [np.array([regrouped(name, m, s) for s in range(n_seeds)]).T for m in methods]
        row(name, *(f"{ari.mean():.2f}, {ari.min():.2f} ({np.median(n):g})" for ari, n in found))


def cliques(method: str, seed: int) -> list[float]:
    """Return a graph's similarity to itself with a separate or attached clique, and to another."""
    G, other = (nx.gnm_random_graph(1000, 2000, seed=2 * seed + i) for i in range(2))
    added = [nx.compose(G, nx.complete_graph(nodes)) for nodes in (range(1000, 1007), range(12))]
    return list(nxm.layer_similarity([G, *added, other], method=method).matrix[0, 1:])


def thinned(G: nx.Graph, method: str, rng: np.random.Generator) -> float:
    rest = edge_sample(G, round(0.95 * G.number_of_edges()), rng)
    return nxm.layer_similarity([G, rest], method=method)[0, 1]


def simhash(n_seeds: int = 5) -> None:
    columns = (
        "Separate 7-clique",
        "Attached 12-clique",
        "Unrelated",
        "Least margin",
        "arXiv less 5%",
    )
    header(f"Similarity: means of {n_seeds} graphs, and the worst arXiv layer", "Method", *columns)
    for method in ("simhash", "robust_simhash"):
        found, rng = (
            np.array([cliques(method, s) for s in range(n_seeds)]),
            np.random.default_rng(0),
        )
        worst = min(thinned(G, method, rng) for G in [*network("arXiv").layers.values()] * n_seeds)
        margin = (found[:, :2] - found[:, 2:]).min()
        row(method, *(f"{value:.2f}" for value in (*found.mean(axis=0), margin, worst)))


PARTS = {"groups": groups, "simhash": simhash}

if __name__ == "__main__":
    for part in parser(__doc__, PARTS).parse_args().parts:
        PARTS[part]()
