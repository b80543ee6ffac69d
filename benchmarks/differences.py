"""How often the verdict names a difference that is not there, and one that is."""

import zlib
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

from .calibration import NO_FITS, each
from .networks import network, village_reports
from .null_networks import POWER_CASES, Case, Dealt, Teams, edge_sample
from .report import header, parser, row

ASPECTS = "density", "node activity", "community patterns"
Draw = Callable[[np.random.Generator], Any]


def unequal_samples(name: str, layer: Any, rng: np.random.Generator) -> list[nx.Graph]:
    """Sample 70% and 30% of one layer, independently. A number is a layer's rank by size."""
    M = network(name)
    by_size = sorted(M.layers, key=M.number_of_edges, reverse=True)
    G = M.layers[by_size[layer] if isinstance(layer, int) else layer]
    return [edge_sample(G, round(share * G.number_of_edges()), rng) for share in (0.7, 0.3)]


def papers(n_papers: list[int], sizes: range, skew: float, rng: np.random.Generator) -> list:
    """Link all authors of each paper. The 200 authors are as productive in every layer."""
    output = rng.lognormal(0, skew, 200)
    layers = [nx.Graph() for _ in n_papers]
    for G, n in zip(layers, n_papers, strict=True):
        for size in rng.choice(sizes, n):
            authors = rng.choice(200, size, replace=False, p=output / output.sum())
            G.add_edges_from(combinations(authors.tolist(), 2))
    return layers


def other_activity(contrast: float, rng: np.random.Generator, degree: float = 6) -> np.ndarray:
    """Draw three layers on the same communities, each with its own active nodes."""
    group = np.arange(120) % 3
    activity = rng.lognormal(0, 0.6, (3, 120))
    blocks = np.eye(3) + 0.15
    other = (1 - contrast) * blocks + contrast * np.roll(blocks, 1, axis=0)
    rates = np.array([blocks, blocks, other])[:, group][:, :, group]
    rates = rates * activity[:, :, None] * activity[:, None, :]
    rates *= degree * 120 / rates.sum(axis=(1, 2), keepdims=True)
    return (rng.random(rates.shape) < rates) * ~np.eye(120, dtype=bool)


NULLS: dict[str, Draw] = {
    "FAO's wine, 70% and 30%": partial(unequal_samples, "FAO", "Wine"),
    "malaria 7, 70% and 30%": partial(unequal_samples, "malaria", "HVR_7"),
    "100 papers of three authors, twice": partial(papers, [100, 100], range(3, 4), 0),
    "papers of two to six, unequal authors": partial(papers, [150, 100, 50], range(2, 7), 0.7),
    "cliques of four within communities": partial(Case(cliques=4, directed=False, n=120).draw, 1),
    "teams of up to twenty": partial(Teams().draw, 1),
    "triadic closure": partial(Case(closed=0.3, directed=False).draw, 1, unequal=True),
}
# No choice was made on these.
HELD_OUT: dict[str, Draw] = {
    "gossip, 70% and 30%": partial(unequal_samples, "gossip", 0),
    "the largest airline, 70% and 30%": partial(unequal_samples, "airlines", 0),
    "a layer of Drosophila, 70% and 30%": partial(unequal_samples, "Drosophila", 2),
    "a layer of arXiv, 70% and 30%": partial(unequal_samples, "arXiv", 9),
    "the cliques of an arXiv layer, dealt in two": partial(Dealt("arXiv", "nlin.AO", 2).draw, 1),
}
ALTERNATIVES: dict[str, Draw] = {
    "other active nodes only": partial(other_activity, 0),
    "other active nodes, dense": partial(other_activity, 0, degree=25),
    "other active nodes and patterns": partial(other_activity, 0.7),
    "other patterns only": partial(POWER_CASES["two patterns, N=90"][0].draw, 2),
    "village 1": lambda _: network("village 1"),
    "village 10, from the respondents": lambda _: village_reports(10),
}


def named(draw: Draw, seed: list[int]) -> list[bool]:
    verdict = nxm.layer_dependence(draw(np.random.default_rng(seed)), seed=seed[-1], **NO_FITS)
    found = [aspect in verdict.differences for aspect in ASPECTS]
    return [verdict.model != "redundant", *found, any(found[1:])]


def table(cases: dict[str, Draw], n_runs: int, n_jobs: int) -> None:
    columns = "Not interchangeable", *ASPECTS, "Activity or patterns"
    header(f"Named at level 0.05, of {n_runs} runs", "Layers", *columns)
    for name, draw in cases.items():
        seeds = [[zlib.crc32(name.encode()), run] for run in range(n_runs)]
        found = each(partial(named, draw), seeds, n_jobs)
        row(name, *(f"{share:.0%}" for share in found.mean(axis=0)))


PARTS = {"nulls": NULLS, "held-out": HELD_OUT, "alternatives": ALTERNATIVES}

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--runs", type=int, default=100)
    options.add_argument("--jobs", type=int, default=-1)
    arguments = options.parse_args()
    for part in arguments.parts:
        table(PARTS[part], arguments.runs, arguments.jobs)
