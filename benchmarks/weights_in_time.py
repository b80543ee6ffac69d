"""Weights of yearly flows beside the rule "last year's", and intervals from few known edges.

Without --final it uses the early years that choices were made on.
"""

import csv
import gzip
from collections import defaultdict

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

from .networks import DATA, network
from .report import header, row, run_parts
from .weights import migration, products


def trade() -> dict[int, nx.DiGraph]:
    years: dict[int, nx.DiGraph] = defaultdict(nx.DiGraph)
    with gzip.open(DATA / "trade_years" / "trade.csv.gz", "rt") as file:
        for u, v, year, flow in list(csv.reader(file))[1:]:
            if u != v and float(flow) > 0:
                years[int(year)].add_edge(u, v, weight=float(flow))
    return dict(sorted(years.items()))


def cases(final: bool) -> list[tuple[str, dict[int, nx.DiGraph], int]]:
    stocks = dict(zip(range(1990, 2016, 5), migration().layers.values(), strict=True))
    flows = trade()
    return [
        *(("trade", flows, year) for year in ((1994, 1995, 1996) if final else range(1990, 1994))),
        *(("migration", stocks, year) for year in ((2010, 2015) if final else (2000, 2005))),
    ]


def weights_of(G: nx.DiGraph, pairs: list) -> np.ndarray:
    return np.array([G.edges[pair]["weight"] if G.has_edge(*pair) else 0 for pair in pairs], float)


def beside_the_rule(years: dict[int, nx.DiGraph], year: int, share: float, seed: int) -> np.ndarray:
    """Hide a share of a year's edges, and all later years. Return the table's figures."""
    G = years[year]
    edges = [(u, v) for u, v, weight in G.edges(data="weight") if u != v and weight > 0]
    edges = [edges[at] for at in np.random.default_rng(seed).permutation(len(edges))]
    n_hidden = int(share * len(edges))
    hidden, known = edges[:n_hidden], edges[n_hidden:]
    earlier = {other: layer for other, layer in years.items() if other < year}
    M = nxm.MultilayerGraph(earlier | {year: nx.DiGraph(G.edge_subgraph(known))})
    model = nxm.fit_weight_model(M, year, seed=seed)

    truth = weights_of(G, hidden)
    ours = np.array([weight for *_, weight in model.predict(hidden)])
    low, high = np.transpose([bounds for _, _, *bounds in model.intervals(hidden)])
    last = earlier[max(earlier)]
    rule = weights_of(last, hidden)
    if known:
        rule *= weights_of(G, known).sum() / weights_of(last, known).sum()
    # The rule has no logarithm for a new pair, so those errors are of the other pairs.
    is_old = rule > 0
    is_covered = (low <= truth) & (truth <= high)
    return np.array(
        [
            *(np.abs(guess - truth).sum() / truth.sum() for guess in (ours, rule)),
            *(np.sqrt(np.mean(np.log((guess / truth)[is_old]) ** 2)) for guess in (ours, rule)),
            is_covered.mean(),
            is_covered[truth >= np.quantile(truth, 0.95)].mean(),
        ]
    )


def _table(title: str, final: bool, share: float, n_seeds: int) -> None:
    columns = "Volume misplaced", "By the rule", "Error", "Of the rule", "Covered", "Of the largest"
    header(title, "Year", *columns)
    for name, years, year in cases(final):
        runs = [beside_the_rule(years, year, share, seed) for seed in range(n_seeds)]
        volume, rule_volume, error, rule_error, covered, largest = np.mean(runs, axis=0)
        row(
            f"{name} {year}",
            f"{volume:.1%}",
            f"{rule_volume:.1%}",
            f"{error:.3f} ({error / rule_error - 1:+.1%})",
            f"{rule_error:.3f}",
            f"{covered:.1%}",
            f"{largest:.0%}",
        )


def missing(final: bool) -> None:
    _table("A fifth of the weights missing", final, 0.2, 5 if final else 2)


def forecast(final: bool) -> None:
    _table("Next year's weights", final, 1.0, 1)


def few(final: bool) -> None:
    """Keep a few edges of a layer, and see how many of the others the intervals hold."""
    levels = 0.5, 0.8, 0.9, 0.95, 0.99
    header("Coverage with few known edges", "Network", "Known", *(f"{x:.0%}" for x in levels))
    fao = network("FAO")
    flows = trade()
    networks = {
        "trade": {year: flows[year + 5 * final] for year in (1989, 1990)},
        "FAO": {name: fao.layers[name] for name in products(final, 3)},
        "Les Miserables": {0: nx.les_miserables_graph()},
    }
    for name, layers in networks.items():
        layer, G = list(layers.items())[-1]
        edges = [edge for edge in G.edges if edge[0] != edge[1]]
        for n_known in (10, 15, 30):
            covered = []
            for seed in range(20):
                order = np.random.default_rng([seed, final]).permutation(len(edges))
                known, hidden = (
                    [edges[at] for at in part[:300]] for part in np.split(order, [n_known])
                )
                M = nxm.MultilayerGraph(layers | {layer: G.edge_subgraph(known)}, nodes=G.nodes)
                model = nxm.fit_weight_model(M, layer, seed=seed)
                truth = weights_of(G, hidden)
                covered.append([_share_covered(model, hidden, truth, level) for level in levels])
            shares = np.mean(covered, axis=0)
            row(name, str(n_known), *("unbounded" if np.isnan(x) else f"{x:.1%}" for x in shares))


def _share_covered(model: nxm.WeightModel, pairs: list, truth: np.ndarray, level: float) -> float:
    low, high = np.transpose([bounds for _, _, *bounds in model.intervals(pairs, level)])
    return np.nan if np.isinf(high).all() else np.mean((low <= truth) & (truth <= high))


PARTS = {"missing": missing, "forecast": forecast, "few": few}

if __name__ == "__main__":
    run_parts(__doc__, PARTS)
