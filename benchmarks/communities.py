"""Communities beside leidenalg, Infomap and igraph, which only this benchmark needs.

The seven labelled networks were used to develop the method. The part `fresh` was held out,
except for its faint groups among noise.
"""

from itertools import combinations

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

import nx_multilayer_recon as nxm

from .accuracy import short
from .labelled import NAMES, labelled, plain
from .measuring import in_fresh_process, timed
from .networks import village_survey
from .report import header, parser, row


def ours(layers, seed: int = 0, **options) -> np.ndarray:
    table = nxm.find_communities(layers, seed=seed, **options).table
    return np.array([-1 if k is None else k for k in table.column("community").values()])


def as_igraph(matrix):
    import igraph

    upper = sparse.triu(matrix, 1).tocoo()
    edges = np.column_stack(upper.coords).tolist()
    return igraph.Graph(matrix.shape[0], edges, edge_attrs={"weight": upper.data.tolist()})


def by_igraph(layers) -> list[int]:
    return as_igraph(sum(layers)).community_leiden("modularity", weights="weight").membership


def by_leidenalg(graphs, seed: int = 0) -> list[int]:
    import leidenalg

    kind = leidenalg.ModularityVertexPartition
    return leidenalg.find_partition_multiplex(graphs, kind, seed=seed)[0]


def by_infomap(layers) -> np.ndarray:
    """Give each node the module in which it has the most flow."""
    from infomap import Infomap

    infomap = Infomap(silent=True, two_level=True, seed=1)
    for number, layer in enumerate(layers):
        for u, v in np.column_stack(sparse.triu(layer, 1).tocoo().coords).tolist():
            infomap.add_multilayer_intra_link(number, u, v)
    nodes = infomap.run().nodes(states=True)
    states = np.array([(x.node_id, x.module_id, x.flow) for x in nodes])
    node, module = states[:, :2].T.astype(int)
    shape = layers[0].shape[0], module.max() + 1
    return sparse.csr_array((states[:, 2], (node, module)), shape=shape).argmax(axis=1)


def planted(n: int, K: int, degree: float, mixing: float, seed: int, exponent: float = 0.0):
    """Return one layer whose edges lie in the groups i mod K, apart from a share `mixing`."""
    rng = np.random.default_rng(seed)
    activity = rng.pareto(exponent - 1, n) + 1 if exponent else np.ones(n)
    u, v = rng.choice(n, (2, round(n * degree / 2)), p=activity / activity.sum())
    v = np.where(rng.random(len(u)) < mixing, v, (v - v % K + u % K) % n)
    return plain(sparse.csr_array((np.ones(len(u)), (u, v)), shape=(n, n)))


def with_noise(layers, seed: int = 0):
    """Add two random layers for each real one, with as many edges."""
    n = layers[0].shape[0]
    return layers + [planted(n, 1, A.nnz / n, 1, [seed, k]) for k, A in enumerate(layers * 2)]


def table_of_accuracy(cases: dict, peers: bool) -> None:
    def mean_of_seeds(layers, groups, **options) -> float:
        return np.mean([adjusted_rand_score(groups, ours(layers, s, **options)) for s in range(3)])

    def between_seeds(layers, _) -> float:
        found = [ours(layers, seed) for seed in range(3)]
        return np.mean([adjusted_rand_score(*two) for two in combinations(found, 2)])

    methods = {
        "`find_communities`": mean_of_seeds,
        "Given their number": lambda A, y: mean_of_seeds(A, y, n_communities=len(set(y))),
        "With twice as many layers of noise": lambda A, y: mean_of_seeds(with_noise(A), y),
        "Between seeds": between_seeds,
    }
    if peers:
        for name, peer in {
            "igraph's Leiden, merged layers": by_igraph,
            "leidenalg, multiplex": lambda A: by_leidenalg(list(map(as_igraph, A))),
            "Infomap, multilayer": by_infomap,
        }.items():
            methods[name] = lambda A, y, peer=peer: adjusted_rand_score(y, peer(A))
    header("Adjusted Rand index", "", *cases, "Mean")
    for name, method in methods.items():
        found = [method(*case) for case in cases.values()]
        row(name, *(f"{x:.2f}" for x in found), short(np.mean(found)))


def accuracy(peers: bool) -> None:
    table_of_accuracy({name: labelled(name) for name in NAMES}, peers)


def fresh(peers: bool) -> None:
    cases = {}
    for name, n, K, degree, mixing, exponent in (
        ("3 faint", 900, 3, 6, 0.55, 0),
        ("12 with hubs", 1200, 12, 8, 0.5, 2.5),
        ("150 small", 3000, 150, 5, 0.3, 0),
    ):
        layers = [planted(n, K, degree, mixing, [7, k], exponent) for k in range(3)]
        cases[name] = layers, np.arange(n) % K
    for number in (19, 21):
        M = village_survey(number)
        caste = {v: own.get("caste") for v, own in M.node_attributes().items()}
        nodes = [v for v in M.nodes if caste[v] is not None]
        graphs = (nx.compose(G, nx.empty_graph(nodes, nx.DiGraph)) for G in M.layers.values())
        layers = [plain(nx.to_scipy_sparse_array(G, nodes)) for G in graphs]
        groups = np.unique([str(caste[v]) for v in nodes], return_inverse=True)[1]
        cases[f"castes of village {number}"] = layers, groups
    table_of_accuracy(cases, peers)


def noise_of(kind: str, seed: int):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([30, 100, 400, 1500]))
    if kind == "two modes":
        return [nx.bipartite.gnmk_random_graph(n, n // 2, 3 * n, 3 * seed + k) for k in range(2)]
    if kind == "hubs":
        first = nx.Graph(planted(n, 1, 8, 1, seed, 2.1))
        second = first.copy()
        nx.double_edge_swap(second, len(first.edges), 200 * len(first.edges), seed=seed)
        return [first, second]
    if kind == "overlapping layers":
        edges = list(nx.gnm_random_graph(n, 4 * n, seed).edges)
        return [nx.Graph(e for e in edges if rng.random() < 0.8) for _ in range(4)]
    if kind == "weights":
        n = min(n, 100)
        size = rng.lognormal(size=(2, n))
        return np.outer(*size) * rng.lognormal(size=(2, n, n))
    layers = [nx.gnm_random_graph(n, 5 * n, 3 * seed + k, kind == "holes") for k in range(3)]
    if kind == "holes":  # two sites, each of which was asked only about itself
        across = [(u, v) for G in layers for u, v in G.edges if (u - v) % 2]
        for G in layers:
            G.remove_edges_from(across)
        is_across = np.add.outer(np.arange(n), np.arange(n)) % 2 == 1
        return np.ma.masked_array(nxm.to_numpy_array(layers), [is_across] * 3)
    return layers


def noise(peers: bool, n_runs: int = 100) -> None:
    kinds = "plain", "hubs", "two modes", "overlapping layers", "weights", "holes"
    header("Noise in which communities are found", *kinds)
    found = [
        [nxm.find_communities(noise_of(kind, k), seed=k).n_communities > 0 for k in range(n_runs)]
        for kind in kinds
    ]
    row(*(f"{share:.0%}" for share in np.mean(found, axis=1)))


def confidence(peers: bool) -> None:
    header("Planted groups", "Groups", "Mixing", "Placed rightly", "Mean confidence")
    for K in (3, 10):
        for mixing in (0.2, 0.4, 0.48, 0.55):
            found = []
            for seed in range(4):
                layers = [planted(1000, K, 5, mixing + K / 200, [seed, k]) for k in range(2)]
                rows = [
                    x for x in nxm.find_communities(layers).table if x["confidence"] is not None
                ]
                if rows:
                    node, community, sure = np.array([list(x.values()) for x in rows]).T
                    counts = np.histogram2d(community, node % K, (len(set(community)), K))[0]
                    matched = linear_sum_assignment(counts, maximize=True)
                    found.append((counts[matched].sum() / len(rows), sure.mean()))
            if found:
                row(K, round(mixing + K / 200, 3), *(f"{x:.2f}" for x in np.mean(found, axis=0)))


def large(n: int):
    return [planted(n, 20, 8, 0.4, k) for k in range(3)]


def seconds_for(n: int) -> float:
    nxm.find_communities(large(500))  # which loads the kernels
    layers = large(n)
    return timed(lambda: nxm.find_communities(layers))[1]


def speed(peers: bool) -> None:
    columns = "Times as fast as leidenalg", "Modularity", "leidenalg's", "With learned weights"
    header("At a resolution of 1", "Network", *columns, "The default, in runs of igraph")
    nxm.find_communities(large(500))
    cases = {name: labelled(name)[0] for name in ("dkpol", "UCI", "cora", "aminer")}
    for name, layers in (cases | {"50,000 planted": large(50_000)}).items():
        graphs = list(map(as_igraph, layers))
        theirs, their_seconds = timed(lambda graphs=graphs: by_leidenalg(graphs))
        parts = [set(np.flatnonzero(np.equal(theirs, k)).tolist()) for k in set(theirs)]

        # leidenalg adds up modularities, so a layer's edges count by 1 over their number.
        weights = {k: 1 / A.nnz for k, A in enumerate(layers)}

        def mean_modularity(partition, layers=layers) -> str:
            return short(np.mean([nxm.multilayer_modularity([A], partition) for A in layers]))

        def fixed(layers=layers, **options):
            return timed(lambda: nxm.find_communities(layers, resolution=1, **options))

        learned, seconds = fixed()
        alike, _ = fixed(layer_weights=weights)
        merged = as_igraph(sum(layers))
        _, of_igraph = timed(lambda G=merged: G.community_leiden("modularity", weights="weight"))
        _, of_default = timed(lambda layers=layers: nxm.find_communities(layers))
        partitions = alike.communities(), parts, learned.communities()
        ratios = f"{their_seconds / seconds:.1f}", f"{of_default / of_igraph:.1f}"
        row(name, ratios[0], *map(mean_modularity, partitions), ratios[1])


def million(peers: bool) -> None:
    header("A million nodes and 12 million edges, on one thread", "Seconds of CPU", "GiB")
    row(*(f"{x:.1f}" for x in in_fresh_process(seconds_for, 1_000_000)))


PARTS = {part.__name__: part for part in (accuracy, fresh, noise, confidence, speed, million)}

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--no-peers", action="store_true")
    arguments = options.parse_args()
    for part in arguments.parts:
        PARTS[part](not arguments.no_peers)
