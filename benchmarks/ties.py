"""The level, power and speed of `shared_ties`, and `regress_layer` on two-mode layers."""

import random
import time
import tracemalloc
import zlib
from functools import cache, partial

import igraph
import networkx as nx
import numpy as np
from scipy import sparse

import nx_multilayer_recon as nxm

from .calibration import LEVEL, each
from .clumped import cliques, teams, with_holes, with_random_ties
from .networks import network, village_reports
from .null_networks import TWO_MODE_CASES, Case
from .report import duration, header, parser, row

# Two layers of a network, by name or by rank in size. No choice was made on the second set.
DEVELOPED_ON = {
    "malaria": ("HVR_5", "HVR_6"),
    "FAO": ("Wine", "Soybeans"),
    "AUCS": ("work", "lunch"),
    "airlines": (0, 1),
    "village 1": ("visitgo", "borrowmoney"),
    "Krackhardt": (3, 8),
}
HELD_OUT = {
    "arXiv": (6, 9),
    "Drosophila": (1, 2),
    "FAO, undirected": (40, 150),
    "gossip": (0, 3),
    "Star Wars": (0, 1),
    "village 24": ("keroricego", "helpdecision"),
}


@cache
def real_pair(name: str) -> list[sparse.csr_array]:
    """Return two layers as matrices over all nodes of their network, so some are isolated."""
    M = village_reports(int(name.split()[1])) if "village" in name else network(name)
    by_size = sorted(M.layers, key=M.number_of_edges, reverse=True)
    chosen = [by_size[k] if isinstance(k, int) else k for k in (DEVELOPED_ON | HELD_OUT)[name]]
    matrices = nxm.to_scipy_sparse_arrays(nxm.MultilayerGraph(M.select(chosen), nodes=M.nodes))
    matrices = matrices.values() if isinstance(matrices, dict) else matrices
    return [sparse.csr_array(sparse.triu(A, 1) + sparse.tril(A, -1)).sign() for A in matrices]


def is_directed(A: sparse.csr_array) -> bool:
    return bool((A != A.T).nnz)


def edges_of(A: sparse.csr_array) -> np.ndarray:
    return np.column_stack((A if is_directed(A) else sparse.triu(A)).nonzero())


def matrix_of(edges: np.ndarray, like: sparse.csr_array) -> sparse.csr_array:
    A = sparse.csr_array((np.ones(len(edges)), tuple(np.transpose(edges))), shape=like.shape)
    return (A if is_directed(like) else A + A.T).sign()


def rewired(A: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """Draw a graph with the same degrees, by igraph's edge swaps."""
    random.seed(int(rng.integers(2**32)))
    graph = igraph.Graph(A.shape[0], edges_of(A).tolist(), directed=is_directed(A))
    graph.rewire(50 * graph.ecount())
    return matrix_of(np.array(graph.get_edgelist()), A)


def with_copies(A: sparse.csr_array, B: sparse.csr_array, rng: np.random.Generator) -> list:
    """Replace a fifth of the smaller layer's edges by edges of the larger."""
    small, large = sorted(map(edges_of, (A, B)), key=len)
    n = len(small) // 5
    mixed = np.vstack([rng.permutation(small)[n:], rng.permutation(large)[:n]])
    return [matrix_of(mixed, A), matrix_of(large, A)]


def holes(kind: str, n: int, rng: np.random.Generator) -> nxm.Unobserved | None:
    if kind == "non-respondents":
        first, second = (np.flatnonzero(rng.random(n) < 0.2).tolist() for _ in range(2))
        return nxm.unobserved(sources=first, layers=0) | nxm.unobserved(sources=second, layers=1)
    if kind == "hidden pairs":
        pairs = rng.integers(n, size=(min(n * n // 8, 20_000), 2)).tolist()
        return nxm.unobserved(pairs[::2]) | nxm.unobserved(pairs[1::2], layers=1)
    return None


DEGREE_CASES = "both rewired", "one rewired", "non-respondents", "hidden pairs", "a fifth copied"


def degree_pvalue(name: str, case: str, run: int) -> float:
    rng = np.random.default_rng([zlib.crc32(f"{name} {case}".encode()), run])
    A, B = real_pair(name)[:: 1 if run % 2 else -1]
    layers = [A if case == "one rewired" else rewired(A, rng), rewired(B, rng)]
    if case == "a fifth copied":
        layers = with_copies(*layers, rng)
    return nxm.shared_ties(layers, missing=holes(case, A.shape[0], rng)).pvalues[0, 1]


def rejection_table(title: str, pvalue, names, cases, n_runs: int) -> None:
    header(f"{title}: rejected at level {LEVEL}, of {n_runs} runs", "Layers", *cases)
    shares = []
    for name in names:
        found = [
            each(lambda run, n=name, c=case: pvalue(n, c, run), range(n_runs), -1) for case in cases
        ]
        shares.append(np.mean(np.array(found) <= LEVEL, axis=1))
        row(name, *(f"{share:.1%}" for share in shares[-1]))
    row("all", *(f"{share:.1%}" for share in np.mean(shares, axis=0)))


def degrees(names: list[str], n_runs: int) -> None:
    rejection_table("Given degrees", degree_pvalue, names, DEGREE_CASES, n_runs)


@cache
def louvain_blocks(name: str) -> np.ndarray:
    A, B = real_pair(name)
    merged = nx.from_scipy_sparse_array(A + B + (A + B).T)
    block = np.zeros(A.shape[0], int)
    for number, members in enumerate(nx.community.louvain_communities(merged, seed=0)):
        block[list(members)] = number
    return block


def within_blocks(A: sparse.csr_array, block: np.ndarray, rng: np.random.Generator):
    """Draw from the degree-corrected block model: deal the edges' ends anew within each block."""
    ends = edges_of(A)
    for part in (ends[:, 0], ends[:, 1]) if is_directed(A) else (ends.reshape(-1),):
        places = np.argsort(block[part], kind="stable")
        part[places] = part[np.lexsort((rng.random(len(part)), block[part]))]
    return matrix_of(ends[ends[:, 0] != ends[:, 1]], A)


@cache
def nntuck_fit(name: str) -> nxm.NNTuckFit:
    return nxm.fit_nntuck(real_pair(name), 5, n_init=4, tol=1e-4, seed=0)


COMMUNITY_CASES = "Louvain blocks", "NNTuck draws", "a fifth copied"
PLANTED = {
    "planted, sparse": Case(n=150, n_layers=2, degree=3, directed=False),
    "planted, dense": Case(n=90, n_layers=2, degree=12, true_k=5, directed=False),
    "planted, directed": Case(n=200, n_layers=2, degree=5, true_k=8),
    "planted, faint and large": Case(n=900, n_layers=2, degree=3, true_k=6, directed=False),
}


def community_pvalue(name: str, case: str, run: int) -> float:
    rng = np.random.default_rng([zlib.crc32(f"{name} {case}".encode()), run])
    if name in PLANTED:
        layers = list(map(sparse.csr_array, PLANTED[name].draw(1, rng)))
    elif case == "NNTuck draws":
        layers = list(nntuck_fit(name).sample(rng).layers.values())
    else:
        layers = [within_blocks(A, louvain_blocks(name), rng) for A in real_pair(name)]
    if case == "a fifth copied":
        layers = with_copies(*layers, rng)
    return nxm.shared_ties(layers, given="communities", seed=run).pvalues[0, 1]


def communities(names: list[str], n_runs: int) -> None:
    rejection_table("Given communities", community_pvalue, names, COMMUNITY_CASES, n_runs)
    cases = "drawn apart", "a fifth copied"
    rejection_table("Given communities", community_pvalue, PLANTED, cases, n_runs)


def many_pvalue(name: str, case: str, run: int) -> float:
    """Return the least p-value in the table of twelve unrelated layers."""
    rng = np.random.default_rng([zlib.crc32(f"{name} {case}".encode()), run])
    layers = []
    for A in real_pair(name) * 6:
        order = rng.permutation(A.shape[0])
        layers.append(rewired(A, rng) if case == "rewired" else A[order][:, order])
    return min(nxm.shared_ties(layers).table.column("p").values())


def many(names: list[str], n_runs: int) -> None:
    title = "Any pair of twelve unrelated layers"
    rejection_table(title, many_pvalue, names, ("rewired", "relabelled"), n_runs)


CLUMPED = {
    "two cliques": cliques,
    "two cliques, twenty layers": partial(cliques, n=60, n_layers=20),
    "two cliques on half of the nodes": partial(cliques, share=0.5),
    "five cliques": partial(cliques, n_cliques=5),
    "two bicliques": partial(cliques, two_mode=True),
    "teams": partial(teams, n_teams=300, n_tags=1),
}
# These played no part in any choice.
CLUMPED_HELD_OUT = {
    "three cliques, with holes": lambda rng: with_holes(cliques(rng, 3), rng),
    "two cliques, with holes": lambda rng: with_holes(cliques(rng), rng),
    "two cliques, with random ties": lambda rng: with_random_ties(cliques(rng), rng, 0.1),
    "overlapping teams of 40": partial(teams, n_teams=18, size=40, n_tags=1),
    "teams of 20, with hubs": partial(teams, n_teams=30, size=20, n_tags=1, spread=1),
    "directed bicliques": partial(
        teams, n_teams=18, size=60, n_tags=1, two_mode=True, directed=True
    ),
}


def clumped_pvalue(name: str, case: str, run: int) -> float:
    """Return the least p-value among unrelated layers, or that of two with a part in common."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), run])
    A = (CLUMPED | CLUMPED_HELD_OUT)[name](rng)
    if case == "any pair":
        return min(nxm.shared_ties(A).table.column("p").values())
    n_copied = A.shape[1] // (3 if "third" in case else 5)
    A[1, :n_copied, :n_copied] = A[0, :n_copied, :n_copied]
    return nxm.shared_ties(A[:2]).pvalues[0, 1]


def clumps(names: list[str], n_runs: int) -> None:
    cases = "any pair", "two agree on a third of the nodes", "on a fifth"
    rejection_table("Layers of cliques", clumped_pvalue, CLUMPED | CLUMPED_HELD_OUT, cases, n_runs)


SIDES_CASES = "declared", "undeclared", "declared, a tenth copied", "undeclared, a tenth copied"


def two_mode_layers(name: str, case: str, run: int, same_hubs: bool) -> list[nx.Graph]:
    rng = np.random.default_rng([zlib.crc32(f"{name} {case}".encode()), run])
    copied = 0.1 if "copied" in case else 0
    return TWO_MODE_CASES[name].draw(rng, case.startswith("declared"), same_hubs, copied)


def two_mode_pvalue(name: str, case: str, run: int) -> float:
    return nxm.shared_ties(two_mode_layers(name, case, run, same_hubs=True)).pvalues[0, 1]


def two_mode_regression_pvalue(name: str, case: str, run: int) -> float:
    """To a regression the same hubs are a relation, so here each layer has its own."""
    layers = two_mode_layers(name, case, run, same_hubs=False)
    return nxm.regress_layer(layers, 0, method="qap", n_permutations=99, seed=run).pvalues[1]


def sides(names: list[str], n_runs: int) -> None:
    tests = {"shared_ties": two_mode_pvalue, "regress_layer": two_mode_regression_pvalue}
    for test, pvalue in tests.items():
        rejection_table(f"Two-mode layers, {test}", pvalue, TWO_MODE_CASES, SIDES_CASES, n_runs)


def speed(names: list[str], n_runs: int) -> None:
    header("Time on one thread, and the most memory held", "Network", "degrees", "communities")
    nxm.shared_ties(network("Krackhardt"), given="communities")
    for name in ("AUCS", "malaria", "FAO", "arXiv"):
        M = network(name)
        cells = []
        for given in ("degrees", "communities"):
            start = time.perf_counter()
            nxm.shared_ties(M, given=given, seed=0)
            seconds = time.perf_counter() - start
            tracemalloc.start()
            nxm.shared_ties(M, given=given, seed=0)
            cells.append(f"{duration(seconds)}, {tracemalloc.get_traced_memory()[1] >> 20} MiB")
            tracemalloc.stop()
        row(name, *cells)


PARTS = {
    "degrees": degrees,
    "communities": communities,
    "many": many,
    "clumps": clumps,
    "sides": sides,
    "speed": speed,
}

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--runs", type=int, default=300)
    options.add_argument("--held-out", action="store_true", help="use the second set of layers")
    arguments = options.parse_args()
    from . import ties  # workers must find the functions under the module's own name

    for part in arguments.parts:
        ties.PARTS[part](list(HELD_OUT if arguments.held_out else DEVELOPED_ON), arguments.runs)
