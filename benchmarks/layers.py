"""Regrouping parts of real layers, the questions of a survey, and SimHash under cliques."""

import zlib
from collections.abc import Hashable
from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
from sklearn.metrics import adjusted_rand_score

import nx_multilayer_recon as nxm

from .calibration import each
from .clumped import drifting, sampled, teams, with_holes, with_random_ties
from .networks import VILLAGES, network, village_reports
from .null_networks import edge_sample
from .report import header, parser, row
from .ties import DEVELOPED_ON, HELD_OUT, real_pair, rewired

PART_SHARES = (0.55, 0.30, 0.15)
SOURCES = "malaria", "FAO, largest", "FAO, random", "airlines", "arXiv"
# Each relation was asked from both ends.
RELATION_OF = {
    "borrowmoney": "money", "receivemoney": "money",
    "helpdecision": "advice", "receiveadvice": "advice",
    "keroricego": "kerosene and rice", "keroricecome": "kerosene and rice",
    "visitgo": "visits", "visitcome": "visits",
}  # fmt: skip


def parts_of(name: str, overlapping: bool, rng: np.random.Generator) -> dict[tuple, nx.Graph]:
    """Sample or deal each layer's edges into three. Random products have 500 edges or more."""
    M = network(name.partition(",")[0])
    names = sorted(M.layers, key=M.number_of_edges, reverse=True)[: 9 if name == "malaria" else 8]
    if name == "FAO, random":
        large = [k for k in M.layers if M.number_of_edges(k) >= 500]
        names = [large[i] for i in rng.permutation(len(large))[:8]]
    parts = {}
    for k in names:
        G = M.layers[k]
        dealt = rng.choice(3, G.number_of_edges(), p=PART_SHARES)
        for p, share in enumerate(PART_SHARES):
            is_taken = rng.random(len(dealt)) < share if overlapping else dealt == p
            parts[k, p] = type(G)([e for e, taken in zip(G.edges, is_taken, strict=True) if taken])
    return parts


def labels(found: nxm.LayerGroups) -> list[int]:
    number: dict[Hashable, int] = found.table.column("group")
    return [number[name] for name in found.layers]


def regrouped(name: str, method: str, seed: int, overlapping: bool = False) -> float:
    parts = parts_of(name, overlapping, np.random.default_rng(seed))
    found = nxm.group_layers(parts, method=method, seed=seed)
    return adjusted_rand_score([str(k) for k, _ in parts], labels(found))


def groups() -> None:
    cases = {
        "Overlapping, ties (100)": ("ties", True, 100),
        "Overlapping, nntuck (10)": ("nntuck", True, 10),
        "Disjoint, nntuck (10)": ("nntuck", False, 10),
        "Disjoint, von Neumann (4)": ("von_neumann", False, 4),
    }
    header("Mean adjusted Rand index of parts of real layers (runs)", "Layers", *cases)
    for name in SOURCES:
        found = [
            each(lambda s, n=name, m=method, o=overlaps: regrouped(n, m, s, o), range(n_runs), -1)
            for method, overlaps, n_runs in cases.values()
        ]
        row(name, *(f"{indices.mean():.2f}" for indices in found))


def village_index(number: int, method: str) -> tuple[float, float]:
    found = nxm.group_layers(village_reports(number), method=method, seed=0)
    true = [RELATION_OF[name] for name in found.layers]
    return adjusted_rand_score(true, labels(found)), found.stability


def villages() -> None:
    columns = "Villages", "Method", "Mean index", "Exactly right", "Stability"
    header("The four pairs of questions", *columns)
    for name, numbers in {"up to 18": VILLAGES[:13], "held out": VILLAGES[13:]}.items():
        for method in ("ties", "cosine", "nntuck"):
            index, stability = np.transpose([village_index(k, method) for k in numbers])
            right = f"{np.sum(index == 1)} of {len(index)}"
            row(name, method, f"{index.mean():.2f}", right, f"{stability.mean():.2f}")


def n_unrelated_groups(name: str, run: int) -> int:
    """Group eight layers: real ones that were rewired in even runs, or else relabelled."""
    rng = np.random.default_rng(run)
    layers = []
    for A in real_pair(name) * 4:
        order = rng.permutation(A.shape[0])
        layers.append(A[order][:, order] if run % 2 else rewired(A, rng))
    return len(nxm.group_layers(layers).groups)


def unrelated() -> None:
    header("Runs without any group, of 100 with eight unrelated layers", "Layers", "No group")
    for name in DEVELOPED_ON | HELD_OUT:
        found = each(lambda run, name=name: n_unrelated_groups(name, run), range(100), -1)
        row(name, np.sum(found == 8))


WITHOUT_GROUPS = {
    "50 teams, tagged at random": partial(teams, n_teams=50, chance=0.5),
    "150 teams, tagged at random": teams,
    "300 teams with two tags each": partial(teams, n_teams=300, n_tags=2),
    "30 teams with two tags each": partial(teams, n_teams=30, n_tags=2),
    "300 teams with one tag each": partial(teams, n_teams=300, n_tags=1),
    "20 teams of 15": partial(teams, n_teams=20, size=15),
    "teams among random ties": lambda rng: with_random_ties(teams(rng), rng),
    "few teams among random ties": lambda rng: with_random_ties(
        teams(rng, 5, size=15, n_tags=2), rng
    ),
    "samples of a graph with hubs": sampled,
    "slow drift": drifting,
    "fast drift": partial(drifting, turnover=0.35),
    "drift and growth": partial(drifting, n=200, growth=3, lasting=0.4, seen=0.8, directed=True),
}
# These played no part in any choice.
WITHOUT_GROUPS_HELD_OUT = {
    "teams of up to 50": partial(teams, n=300, largest=50),
    "teams with hubs": partial(teams, spread=1),
    "teams that are seen in part": partial(teams, seen=0.7),
    "two-mode teams": partial(teams, n_teams=60, size=12, two_mode=True),
    "teams with holes": lambda rng: with_holes(teams(rng), rng),
    "teams in four layers": partial(teams, n_layers=4, chance=0.4),
    "teams in twelve layers": partial(teams, n_layers=12, chance=0.2),
    "drift in twelve layers, with holes": lambda rng: with_holes(drifting(rng, n_layers=12), rng),
    "drift in uneven steps": lambda rng: drifting(rng, rng.uniform(0.1, 0.2, 8), seen=0.8),
}
# name -> (recipe, each layer's true group)
WITH_GROUPS = {
    "samples of two graphs": (partial(sampled, n_groups=2), [0, 1] * 3),
    "samples of three graphs": (partial(sampled, n_groups=3), [0, 1, 2] * 2),
    "samples of two that overlap": (partial(sampled, n_groups=2, common=0.4), [0, 1] * 3),
    "three eras": (partial(drifting, turnover=(0.5, 0.05) * 3, n_layers=6), [0, 0, 1, 1, 2, 2]),
    "two kinds of team": (partial(teams, chance=0.7, n_groups=2), [0, 1] * 3),
    "three kinds of team": (partial(teams, chance=0.7, n_groups=3), [0, 1, 2] * 2),
}


def drawn_groups(name: str, method: str, run: int) -> tuple[bool, bool]:
    """Tell whether several groups are called clear, and whether the groups are the true ones."""
    recipe, true = WITH_GROUPS.get(name) or ((WITHOUT_GROUPS | WITHOUT_GROUPS_HELD_OUT)[name], None)
    rng = np.random.default_rng([zlib.crc32(name.encode()), run])
    found = nxm.group_layers(recipe(rng), method=method, seed=run)
    is_right = true is not None and adjusted_rand_score(true, labels(found)) == 1
    return found.is_clear and len(found.groups) > 1, is_right


def clear() -> None:
    methods = dict.fromkeys(["ties", "jaccard", "degree", "robust_simhash", "von_neumann"], 200)
    methods["nntuck"] = 27  # a run takes a second
    columns = (f"{method}, {n_runs} runs" for method, n_runs in methods.items())
    header("Clear groups (and the true groups, clear or not)", "Layers", *columns)
    for name in WITHOUT_GROUPS | WITHOUT_GROUPS_HELD_OUT | WITH_GROUPS:
        cells = []
        for method, n_runs in methods.items():
            is_clear, is_right = each(partial(drawn_groups, name, method), range(n_runs), -1).T
            if name in WITH_GROUPS:
                cells.append(f"{np.mean(is_clear & is_right):.1%} ({is_right.mean():.1%})")
            else:
                cells.append(f"{is_clear.mean():.1%}")
        row(name, *cells)


def seeds() -> None:
    header('"nntuck" between seeds', "Network", "Seeds", "Mean index", "Groups")
    for name, n_seeds in {"Krackhardt": 100, "FAO": 20, "malaria": 20, "gossip": 20}.items():

        def grouped(seed: int, name: str = name) -> list[int]:
            return labels(nxm.group_layers(network(name), method="nntuck", seed=seed))

        found = each(grouped, range(100, 100 + n_seeds), -1)
        index = np.mean([adjusted_rand_score(a, b) for a, b in combinations(found, 2)])
        row(name, n_seeds, f"{index:.2f}", sorted(set(found.max(axis=1).tolist())))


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


PARTS = {
    "groups": groups,
    "villages": villages,
    "unrelated": unrelated,
    "clear": clear,
    "seeds": seeds,
    "simhash": simhash,
}

if __name__ == "__main__":
    for part in parser(__doc__, PARTS).parse_args().parts:
        PARTS[part]()
