"""Communities through time and by layer: accuracy, false moves, confidence, speed and memory."""

import time
import tracemalloc
from collections.abc import Iterator
from typing import NamedTuple

import igraph
import networkx as nx
import numpy as np
from scipy import sparse

import nx_multilayer_recon as nxm

from .labelled import contacts_by_day
from .report import duration, header, parser, row


class Case(NamedTuple):
    layers: list[sparse.csr_array]
    truth: np.ndarray  # layers x nodes
    times: np.ndarray | None = None
    by: str = "time"


def drifting(n: int, n_groups: int, times: np.ndarray, staying: float, rng) -> np.ndarray:
    """In each unit of time a share of the nodes stays, and the others draw a group anew."""
    truth = [rng.integers(n_groups, size=n)]
    for gap in np.diff(times):
        stays = rng.random(n) < staying**gap
        truth.append(np.where(stays, truth[-1], rng.integers(n_groups, size=n)))
    return np.array(truth)


def planted_layer(group: np.ndarray, degree: float, noise: float, rng, kind: str = ""):
    """Draw edges within groups, except for a share that is placed at random."""
    n = len(group)
    senders, receivers = np.arange(n), np.arange(n)
    if kind == "two-mode":
        senders, receivers = senders[: n // 2], receivers[n // 2 :]
    activity = rng.pareto(2, n) + 1 if kind == "hubs" else np.ones(n)

    def draw(nodes: np.ndarray, size: int) -> np.ndarray:
        return rng.choice(nodes, size, p=activity[nodes] / activity[nodes].sum())

    source = draw(senders, int(n * degree / 2))
    target = draw(receivers, len(source))
    is_planted = rng.random(len(source)) >= noise
    for number in np.unique(group[receivers]):
        own = is_planted & (group[source] == number)
        target[own] = draw(receivers[group[receivers] == number], own.sum())
    A = sparse.csr_array(((source != target) * 1.0, (source, target)), shape=(n, n))
    A.eliminate_zeros()
    return (A if kind == "directed" else A + A.T).sign()


def planted(noise, staying, rng, n=500, n_groups=5, n_slices=12, degree=8, kind="") -> Case:
    truth = drifting(n, n_groups, np.arange(n_slices), staying, rng)
    return Case([planted_layer(group, degree, noise, rng, kind) for group in truth], truth)


def contacts(swapping: float, rng) -> Case:
    """The pupils' contacts by day, in which a share of them swap places halfway."""
    layers, classes = contacts_by_day()
    place = np.arange(len(classes))
    chosen = rng.choice(len(place), int(swapping * len(place)), replace=False)
    place[chosen] = rng.permutation(chosen)
    places = [np.arange(len(place))] * (len(layers) // 2) + [place] * ((len(layers) + 1) // 2)
    layers = [A[order][:, order] for A, order in zip(layers, places, strict=True)]
    return Case(layers, classes[np.array(places)])


def ten_cases(rng, **size) -> Iterator[tuple[str, Case]]:
    for noise in (0.3, 0.5, 0.65):
        for staying in (0.8, 0.95):
            yield f"{noise:.0%} random, {staying:.0%} stay", planted(noise, staying, rng, **size)
    for run in range(4):
        yield f"contacts, a fifth swap ({run + 1})", contacts(0.2, rng)


def still_cases(rng, **size) -> Iterator[tuple[str, Case]]:
    for noise in (0.3, 0.5, 0.65, 0.8):
        yield f"{noise:.0%} random", planted(noise, 1, rng, **size)
    yield "50% random, hubs", planted(0.5, 1, rng, kind="hubs", **size)
    yield "contacts", contacts(0, rng)


def other_cases(rng, n=500, n_groups=5, n_slices=12) -> Iterator[tuple[str, Case]]:
    def drawn(truth, noise=0.4, **design) -> Case:
        layers = [planted_layer(group, 8, noise, rng) for group in truth]
        return Case(layers, np.array(truth), **design)

    for kind in ("directed", "two-mode", "hubs"):
        yield kind, planted(0.5, 0.9, rng, n, n_groups, n_slices, kind=kind)
    yield "half stay", planted(0.3, 0.5, rng, n, n_groups, n_slices)
    yield "30 groups", planted(0.4, 0.9, rng, 3 * n, 30, n_slices)
    yield "mean degree 2", planted(0.2, 0.95, rng, n, n_groups, n_slices, degree=2)
    yield "60 slices", planted(0.4, 0.9, rng, n, n_groups, 60)
    times = np.cumsum(rng.choice([1, 1, 1, 10], n_slices))
    yield "uneven gaps", drawn(drifting(n, n_groups, times, 0.95, rng), 0.5, times=times)
    case = planted(0.5, 0.9, rng, n, n_groups, n_slices)
    for empty in (0, 4, 5):
        case.layers[empty] = sparse.csr_array((n, n))
    yield "three empty slices", case
    first, second = rng.integers(n_groups, size=(2, n))
    born = np.where(rng.random(n) < 0.15, n_groups, first)
    yield "a group is born and dies", drawn([first] * 4 + [born] * 4 + [first] * 4)
    yield "two groups merge", drawn([first] * 6 + [np.maximum(first, 1)] * 6)
    yield "all change halfway", drawn([first] * 6 + [second] * 6)
    yield "nobody stays", planted(0.3, 0, rng, n, n_groups, n_slices)
    yield "thin and still", planted(0.5, 1, rng, n, n_groups, 40, degree=1)
    case = drawn([first] * 6, by="layer")
    case.layers[3:] = [planted_layer(first, 8, 1, rng) for _ in range(3)]
    yield "by layer, half are noise", case
    yield "by layer, one partition", drawn([first] * 6, 0.65, by="layer")
    yield "by layer, two partitions", drawn([first, second] * 3, by="layer")
    yield "by layer, two partitions in 20", drawn([first, second] * 10, by="layer")
    variants = [np.where(rng.random(n) < 0.8, first, rng.permutation(first)) for _ in range(8)]
    yield "by layer, a fifth differ", drawn(variants, 0.5, by="layer")


class Found(NamedTuple):
    membership: np.ndarray  # layers x nodes, and -1 for a node without an edge
    confidence: np.ndarray
    coupling: float
    resolution: float
    seconds: float


def network_of(case: Case) -> nxm.MultilayerGraph:
    times = range(len(case.layers)) if case.times is None else case.times.tolist()
    layers = dict(enumerate(map(graph_of, case.layers)))
    return nxm.MultilayerGraph(layers, times=dict(enumerate(times)))


def ours(case: Case, **options) -> Found:
    M = network_of(case)
    start = time.process_time()
    found = nxm.find_communities(M, by=case.by, **options)
    seconds = time.process_time() - start
    membership, confidence = np.full(case.truth.shape, -1), np.zeros(case.truth.shape)
    for node, layer, community, sureness in found.table.rows:
        membership[layer, node] = community or 0  # None where the test found no communities
        confidence[layer, node] = np.nan if sureness is None else sureness
    return Found(membership, confidence, found.coupling or 0, found.resolution, seconds)


def graph_of(A: sparse.csr_array) -> nx.Graph:
    return nx.from_scipy_sparse_array(A, create_using=nx.DiGraph if (A != A.T).nnz else nx.Graph)


def leidenalg_temporal(case: Case, coupling: float = 1.0) -> tuple[np.ndarray, float]:
    import leidenalg

    graphs = []
    for A in case.layers:
        is_directed = bool((A != A.T).nnz)
        edges = np.column_stack((A if is_directed else sparse.triu(A)).nonzero())
        graphs.append(igraph.Graph(A.shape[0], edges.tolist(), directed=is_directed))
        graphs[-1].vs["id"] = range(A.shape[0])
    start = time.process_time()
    membership, _ = leidenalg.find_partition_temporal(
        graphs, leidenalg.ModularityVertexPartition, interslice_weight=coupling, seed=0
    )
    return np.array(membership), time.process_time() - start


def rand_index(case: Case, membership: np.ndarray) -> float:
    """Return the mean adjusted Rand index of the slices, over the nodes that have an edge."""
    indices = []
    for A, truth, found in zip(case.layers, case.truth, membership, strict=True):
        has_edge = A.sum(axis=0) + A.sum(axis=1) > 0
        if has_edge.any():
            pair = (np.unique(x[has_edge], return_inverse=True)[1].tolist() for x in (truth, found))
            indices.append(igraph.compare_communities(*pair, method="adjusted_rand"))
    return float(np.mean(indices))


def placed_rightly(case: Case, membership: np.ndarray) -> float:
    """Return the share in their true group, under the best one-to-one match in each slice."""
    from scipy.optimize import linear_sum_assignment

    n_right = 0
    for truth, found in zip(case.truth, membership, strict=True):
        if (found >= 0).any():
            pairs = truth[found >= 0], found[found >= 0]
            table = sparse.coo_array((np.ones(len(pairs[0])), pairs)).toarray()
            n_right += table[linear_sum_assignment(table, maximize=True)].sum()
    return n_right / np.sum(membership >= 0)


def moving(membership: np.ndarray, is_present: np.ndarray) -> float:
    is_in_both = is_present[1:] & is_present[:-1]
    return float(np.mean((membership[1:] != membership[:-1])[is_in_both]))


def table(title: str, cases, has_peer: bool) -> None:
    columns = "Index", "leidenalg", "Confidence", "Right", "Move", "Truly", "leidenalg's move"
    header(title, "Case", *columns, "Communities", "Coupling", "Resolution", "Seconds")
    rows = []
    for name, case in cases:
        found = ours(case)
        is_present = found.membership >= 0
        peer = [np.nan, np.nan]
        if has_peer and case.by == "time" and len(case.layers) < 50:
            membership, _ = leidenalg_temporal(case)
            peer = [rand_index(case, membership), moving(membership, is_present)]
        rows.append(
            [
                rand_index(case, found.membership),
                peer[0],
                found.confidence[is_present].mean(),
                placed_rightly(case, found.membership),
                moving(found.membership, is_present),
                moving(case.truth, is_present),
                peer[1],
            ]
        )
        settings = (f"{x:.2f}" for x in (found.coupling, found.resolution, found.seconds))
        row(name, *(f"{x:.3f}" for x in rows[-1]), found.membership.max() + 1, *settings)
    row("Mean", *(f"{x:.3f}" for x in np.mean(rows, axis=0)), *[""] * 4)


def modularity(case: Case, membership: np.ndarray, coupling: float) -> float:
    """Return Mucha's modularity, where a node's copies with an edge are coupled in turn."""
    inside = total = 0.0
    last = np.full(membership.shape[1], -1)
    for A, group in zip(case.layers, membership, strict=True):
        source, target = A.nonzero()
        totals = np.bincount(group[source])
        inside += np.sum(group[source] == group[target]) - totals @ totals / A.nnz
        present = np.unique(source)
        inside += 2 * coupling * np.sum(last[present] == group[present])
        total += A.nnz + 2 * coupling * np.sum(last[present] >= 0)
        last[present] = group[present]
    return inside / total


def speed(rng, size: dict, has_peer: bool) -> None:
    columns = "Ours", "leidenalg", "Ratio", "Our modularity", "leidenalg's"
    header("At resolution 1 and the coupling that we learn", "Nodes x slices", *columns)
    ours(planted(0.3, 0.9, rng, 100), resolution=1)
    for n, n_slices in ((500, 12), (250, 20)):
        case = planted(0.5, 0.9, rng, n, size["n_groups"], n_slices)
        found = ours(case, resolution=1)
        membership, seconds = leidenalg_temporal(case, found.coupling)
        scores = (modularity(case, m, found.coupling) for m in (found.membership, membership))
        times = duration(found.seconds), duration(seconds), f"{seconds / found.seconds:.0f}"
        row(f"{n} x {n_slices}", *times, *(f"{score:.4f}" for score in scores))


def memory(rng, size: dict, has_peer: bool) -> None:
    header("The most memory held", "Slices", "by", "Edges", "Bytes per edge")
    ours(planted(0.3, 0.9, rng, 100), resolution=1)  # to load the kernels
    for n_slices in (20, 500):
        for by, staying in (("time", 0.98), ("layer", 1)):
            case = planted(0.3, staying, rng, 100, size["n_groups"], n_slices)._replace(by=by)
            n_edges = sum(A.nnz for A in case.layers) // 2
            M = network_of(case)
            tracemalloc.start()
            nxm.find_communities(M, by=by, resolution=1)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            row(n_slices, by, n_edges, peak // n_edges)


PARTS = {
    "accuracy": lambda rng, size, peer: table("With change", ten_cases(rng, **size), peer),
    "still": lambda rng, size, peer: table("Without change", still_cases(rng, **size), peer),
    "kinds": lambda rng, size, peer: table("Other designs", other_cases(rng, **size), peer),
    "speed": speed,
    "memory": memory,
}

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--final", action="store_true", help="use the seed and sizes set aside")
    options.add_argument("--alone", action="store_true", help="leave leidenalg out of the tables")
    arguments = options.parse_args()
    size = {"n": 400, "n_groups": 4, "n_slices": 10}
    if arguments.final:
        size = {"n": 500, "n_groups": 5, "n_slices": 12}
    for part in arguments.parts:
        PARTS[part](np.random.default_rng(int(arguments.final)), size, not arguments.alone)
