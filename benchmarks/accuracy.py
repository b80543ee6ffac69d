"""How well each predictor finds hidden edges, and the experiments of the MAP paper."""

from collections.abc import Hashable, Sequence
from functools import partial

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

from .networks import network
from .report import header, parser, row

PREDICTORS = {
    "`predict_links`": nxm.predict_links,
    "MAP": nxm.map_link_prediction,
    "NNTuck": nxm.nntuck_link_prediction,
    "Multiplex Adamic-Adar": nxm.multiplex_adamic_adar_index,
    "Layer overlap": nxm.layer_overlap_index,
    "Resource allocation": nx.resource_allocation_index,
    "Preferential attachment": nx.preferential_attachment,
}
PRIORS = {"no prior": None, "published": "published", "adaptive": "adaptive"}
MAIN = ("malaria", "FAO, undirected", "gossip, undirected")
LARGE = ("arXiv", "Drosophila")
# name -> how many of its layers are targets
OTHERS = {
    "gossip": 7, "AUCS": 5, "London": 3, "arXiv": 3, "FAO": 5,
    "Star Wars": 6, "airlines": 7, "MULTITENSOR": 4, "Drosophila": 3,
}  # fmt: skip

# What Aguiar, Taylor and Ugander report.
AUTHORS = [
    ("malaria", 5, "entry", "independent", None, 0.874),
    ("malaria", 5, "tube", "independent", None, 0.871),
    ("malaria", 10, "entry", "independent", None, 0.908),
    ("malaria", 10, "tube", "independent", None, 0.906),
    ("Krackhardt", 3, "entry", "redundant", None, 0.775),
    ("Krackhardt", 3, "entry", "dependent", 1, 0.833),
    ("Krackhardt", 3, "entry", "dependent", 3, 0.839),
    ("Krackhardt", 3, "entry", "independent", None, 0.825),
]


def targets(name: str) -> list[Hashable]:
    """Return the first nine layers of a main network, or layers of evenly spaced rank in size."""
    M = network(name)
    if name in MAIN:
        return list(M.layers)[:9]
    usable = sorted((k for k in M.layers if M.number_of_edges(k) >= 20), key=M.number_of_edges)
    return [usable[i] for i in np.unique(np.linspace(0, len(usable) - 1, OTHERS[name]).astype(int))]


def judged(
    M: nxm.MultilayerGraph, predictor, layers: Sequence[Hashable], fraction: float, **options
) -> np.ndarray:
    """Return the mean AUC and average precision. All predictors meet the same splits."""
    found = [
        nxm.evaluate_link_prediction(M, predictor, layer=k, fraction=fraction, seed=i, **options)
        for i, k in enumerate(layers)
    ]
    return np.mean([(e.auc, e.average_precision) for e in found], axis=0)


def short(value: float) -> str:
    return f"{value:.3f}".removeprefix("0")


def _table(cases: Sequence[tuple[str, float]], **options) -> None:
    header("AUC / average precision", "Network", "Hidden", *PREDICTORS)
    for name, fraction in cases:
        splits = {"n_repeats": 1} if name in LARGE else {}
        scores = [
            judged(network(name), predictor, targets(name), fraction, **options | splits)
            for predictor in PREDICTORS.values()
        ]
        row(name, f"{fraction:.0%}", *(" / ".join(map(short, pair)) for pair in scores))


def main_networks(**options) -> None:
    _table([(name, fraction) for name in MAIN for fraction in (0.2, 0.8)], **options)


def other_networks(**options) -> None:
    _table([(name, 0.2) for name in OTHERS], **options)


def leak(**options) -> None:
    header("AUC on independent random layers", *PREDICTORS)
    draws = [
        nxm.MultilayerGraph([nx.gnp_random_graph(300, 0.04, seed=4 * i + k) for k in range(4)])
        for i in range(5)
    ]
    aucs = [[judged(M, f, [0], 0.2, **options)[0] for M in draws] for f in PREDICTORS.values()]
    row(*(f"{short(np.mean(a))} ± {short(np.std(a, ddof=1) / len(a) ** 0.5)}" for a in aucs))

    edits = {"Exact": (0, 0), "2% removed": (0.02, 0), "2% added": (0, 0.02), "Both": (0.02, 0.02)}
    header("AUC of `predict_links` on noise, beside a derived layer", "Derived", "Edges", *edits)
    for kind in ("mirror", "union"):
        for n_edges in (50, 1000):
            cells = []
            for shares in edits.values():
                draws = [noise_with_derived_layer(kind, n_edges, shares, seed) for seed in range(3)]
                found = [judged(M, nxm.predict_links, ["a", "made"], 0.2, **options) for M in draws]
                cells.append(short(np.mean(found, axis=0)[0]))
            row(kind, str(n_edges), *cells)


def noise_with_derived_layer(
    kind: str, n_edges: int, shares: tuple[float, float], seed: int, directed: bool = True
) -> dict[str, nx.Graph]:
    """Return the random layers "a" and "b", and a "copy", "mirror" or "union" that was edited."""
    a, b = (nx.gnm_random_graph(100, n_edges, 2 * seed + k, directed) for k in range(2))
    if kind == "union":
        made = nx.compose(a, b)
    elif kind == "mirror":
        made = a.reverse()
    else:
        made = a
    return {"a": a, "b": b, "made": edited(made, *shares, seed)}


def edited(G: nx.Graph, removed: float, added: float, seed: int = 0) -> nx.Graph:
    """Return a copy with these shares of edges removed and added at random, rounded up."""
    rng = np.random.default_rng(seed)
    edges = list(G.edges)
    non_edges = sorted(nx.non_edges(G))
    n_removed, n_added = np.ceil(len(edges) * np.array([removed, added])).astype(int)
    H = G.copy()
    H.remove_edges_from(edges[i] for i in rng.permutation(len(edges))[:n_removed])
    H.add_edges_from(non_edges[i] for i in rng.permutation(len(non_edges))[:n_added])
    return H


def _map_auc(name: str, layers: Sequence[Hashable], fraction: float, n_jobs: int, **model) -> float:
    predictor = partial(nxm.map_link_prediction, n_jobs=n_jobs, **model)
    return judged(network(name), predictor, layers, fraction, n_repeats=1)[0]


def removal(n_jobs: int, n_repeats: int) -> None:
    fractions = (0.2, 0.4, 0.6, 0.8, 1.0)
    header("MAP: AUC by share removed", "Network", "Prior", *(f"{f:.0%}" for f in fractions))
    for name in MAIN[:2]:
        for label, prior in PRIORS.items():
            aucs = [_map_auc(name, targets(name)[::2], f, n_jobs, prior=prior) for f in fractions]
            row(name, label, *map(short, aucs))


def support(n_jobs: int, n_repeats: int) -> None:
    name, sizes, ranks = MAIN[1], (5, 10, 20, 30), {"high": 0, "middle": 176, "low": 353}
    similarity, layers = nxm.layer_similarity(network(name), method="simhash"), targets(name)[:3]
    columns = [f"{n} layers" for n in sizes] + [f"10 of {label} similarity" for label in ranks]
    header("MAP on FAO with 80% removed: AUC by supporting layers", "Prior", *columns)
    for prior in ("published", "adaptive"):
        auc = partial(_map_auc, name, fraction=0.8, n_jobs=n_jobs, prior=prior)
        aucs = [auc(layers, n_support=n) for n in sizes]
        ranked = {k: [other for other, _ in similarity.most_similar(k, 363)] for k in layers}
        for first in ranks.values():
            aucs.append(np.mean([auc([k], support=ranked[k][first : first + 10]) for k in layers]))
        row(prior, *map(short, aucs))


def simhash(n_jobs: int, n_repeats: int) -> None:
    fractions, rng = (0.2, 0.4, 0.6, 0.8), np.random.default_rng(0)
    header("SimHash similarity of a thinned layer", "To", *(f"{f:.0%} removed" for f in fractions))

    def thinned(G: nx.Graph, fraction: float) -> nx.Graph:
        return nx.Graph([edge for edge in G.edges if rng.random() >= fraction])

    for name in MAIN[:2]:
        graphs = [network(name).layers[k] for k in targets(name)] * n_repeats
        for label, others in (("itself", graphs), ("the next layer", graphs[1:] + graphs[:1])):
            pairs = list(zip(graphs, others, strict=True))
            means = (
                np.mean([nxm.simhash_similarity(thinned(G, f), H) for G, H in pairs])
                for f in fractions
            )
            row(f"{name}: {label}", *map(short, means))


def nntuck(n_jobs: int, n_repeats: int) -> None:
    header("Five-fold AUC of NNTuck", "Network", "Model", "K", "Folds", "Ours", "Authors'")
    for name, K, scheme, model, C, authors in AUTHORS:
        options = {"model": model, "n_layer_groups": C, "scheme": scheme, "n_jobs": n_jobs}
        found = nxm.cross_validate_nntuck(network(name), K, seed=0, **options)
        row(name, f"{model}, C={C}" if C else model, K, scheme, short(found.auc), short(authors))


PARTS = {
    "main": main_networks, "others": other_networks, "leak": leak,
    "removal": removal, "support": support, "simhash": simhash, "nntuck": nntuck,
}  # fmt: skip

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--splits", type=int, default=3)
    options.add_argument("--jobs", type=int, default=-1)
    options.add_argument("--only", nargs="+", choices=PREDICTORS, default=PREDICTORS)
    arguments = options.parse_args()
    PREDICTORS = {name: PREDICTORS[name] for name in arguments.only}
    for part in arguments.parts:
        PARTS[part](n_jobs=arguments.jobs, n_repeats=arguments.splits)
