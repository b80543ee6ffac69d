"""How the time of whole calls grows with edges, layers and isolated nodes, on one thread."""

from collections.abc import Callable
from functools import partial

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

from .measuring import seconds
from .report import duration, header, machine, parser, row

CALLS: dict[str, Callable] = {
    "Fit": nxm.fit_nntuck,
    "Verdict": nxm.layer_dependence,
    "Top links": partial(nxm.top_links, n=100, layer=0),
    "Reconstruction": partial(nxm.reconstruct_layer, layer=0),
    "Similarity": nxm.layer_similarity,
    "Groups": nxm.group_layers,
    "Pairs": nxm.compare_layers,
    "Keep": nxm.layers_to_keep,
}


def named(n: int, degree_spread: float = 0.5) -> list[nx.Graph]:
    """Return five layers with 4 edges per node, and a string of its own at each end of an edge."""
    matrices = nxm.planted_matrices(
        n, 5, 5, mean_degree=4, degree_spread=degree_spread, directed=True, seed=0
    )
    return [
        nx.DiGraph((f"node {u}", f"node {v}") for u, v in np.transpose(A.nonzero()).tolist())
        for A in matrices
    ]


def thin_layers(n_layers: int) -> list[nx.Graph]:
    return list(
        nxm.planted_multilayer_graph(90, n_layers, 3, mean_degree=2 / 3, seed=0).layers.values()
    )


def padded(n: int) -> list[nx.Graph]:
    graphs = list(nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1).layers.values())
    graphs[0].add_nodes_from(range(n))
    return graphs


CASES = {
    "edges": ("80,000 to 800,000 edges, string labels", named, 4000, 40_000),
    "hubs": ("The same, with hubs", partial(named, degree_spread=1.5), 4000, 40_000),
    "layers": ("100 to 1,000 layers of 30 edges", thin_layers, 100, 1000),
    "isolated": ("90 nodes, padded to 20,000", padded, 90, 20_000),
}

if __name__ == "__main__":
    parts = parser(__doc__, CASES).parse_args().parts
    print(machine())
    for call in CALLS.values():
        call(named(1200), seed=0)  # compiles
    header("The larger network's time, and its ratio to the smaller one's", "Case", *CALLS)
    for label, network, *sizes in map(CASES.get, parts):
        small, large = (
            [seconds(partial(call, M, seed=0), 1) for call in CALLS.values()]
            for M in map(network, sizes)
        )
        row(label, *(f"{duration(b)}, {b / a:.1f}" for a, b in zip(small, large, strict=True)))
