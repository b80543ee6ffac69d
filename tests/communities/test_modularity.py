from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm

N = 14


def random_layer(rng, directed):
    G = nx.gnp_random_graph(N, 0.3, seed=int(rng.integers(1 << 30)), directed=directed)
    nx.set_edge_attributes(G, {edge: rng.uniform(0.1, 9) for edge in G.edges}, "weight")
    return G


def as_sets(labels):
    return [set(np.flatnonzero(labels == k).tolist()) for k in range(3)]


def dense_modularity(graphs, labels, resolution, coupling, coupled):
    """Equation 3 of Mucha et al. 2010, with each edge and each coupling counted once."""
    gain = total = 0
    for name, G in graphs.items():
        A = nx.to_numpy_array(G, range(N)) / (1 if G.is_directed() else 2)
        null = np.outer(A.sum(axis=1), A.sum(axis=0)) / A.sum()
        gain += ((A - resolution * null) * np.equal.outer(labels[name], labels[name])).sum()
        total += A.sum()
    for a, b in coupled:
        gain += coupling * (labels[a] == labels[b]).sum()
        total += coupling * N
    return gain / total


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weight", [None, "weight"])
def test_one_layer_is_networkx(directed, weight):
    rng = np.random.default_rng(0)
    for resolution in 0, 0.6, 1, 2:
        G = random_layer(rng, directed)
        parts = as_sets(rng.integers(3, size=N))
        found = nxm.multilayer_modularity([G], parts, resolution=resolution, weight=weight)
        assert found == pytest.approx(nx.community.modularity(G, parts, weight, resolution))


@pytest.mark.parametrize("seed", range(5))
def test_mixed_layers_match_the_dense_formula(seed):
    rng = np.random.default_rng(seed)
    graphs = {name: random_layer(rng, name in "ac") for name in "abcd"}
    labels = {name: rng.integers(3, size=N) for name in graphs}
    own = {name: as_sets(labels[name]) for name in "dcba"}
    timed = nxm.MultilayerGraph(graphs, times={"a": 3, "b": 1, "c": 9, "d": 2})
    options = {"resolution": 1.3, "coupling": 0.7, "weight": "weight"}
    for M, by, coupled in [
        (graphs, None, combinations("abcd", 2)),
        (graphs, "time", pairwise("abcd")),
        (timed, None, pairwise("bdac")),
        (timed, "layer", combinations("abcd", 2)),
    ]:
        expected = dense_modularity(graphs, labels, 1.3, 0.7, coupled)
        assert nxm.multilayer_modularity(M, own, by=by, **options) == pytest.approx(expected)
    shared = dense_modularity(graphs, dict.fromkeys(graphs, labels["a"]), 1.3, 0, [])
    assert nxm.multilayer_modularity(graphs, own["a"], **options) == pytest.approx(shared)


def test_two_modes_have_barbers_null():
    G = nx.davis_southern_women_graph()
    parts = nx.community.greedy_modularity_communities(G)
    women = set(G.graph["top"])
    m = G.number_of_edges()
    expected = sum(
        G.subgraph(part).number_of_edges() / m
        - nx.volume(G, part & women) * nx.volume(G, part - women) / m**2
        for part in parts
    )
    assert nxm.multilayer_modularity([G], parts) == pytest.approx(expected)
    assert expected != pytest.approx(nx.community.modularity(G, parts))


def test_a_node_that_is_left_out_is_not_coupled():
    M = {1: nx.Graph(["ab", "cd"]), 2: nx.Graph(["ab"]), 3: nx.Graph(["ab", "cd"])}
    own = {1: [{"a", "b"}, {"c", "d"}], 2: [{"a", "b"}], 3: [{"a", "b"}, set(), {"c", "d"}]}
    assert nxm.multilayer_modularity(M, own, by="time") == pytest.approx((2 + 4) / (5 + 4))
    assert nxm.multilayer_modularity(M, own, by="layer") == pytest.approx((2 + 6) / (5 + 8))


def test_edges_in_holes_do_not_count():
    G = nx.Graph(["ab", "cd", "bc"])
    missing = nxm.unobserved(pairs=[("b", "c")])
    found = nxm.multilayer_modularity([G], [{"a", "b"}, {"c", "d"}], missing=missing)
    assert found == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([{"a", "b"}], "'c' has an edge in layer 'x'"),
        ([], "is in no community"),
        ({}, "is in no community"),
        ([{"a", "b"}, {"b", "c"}], "'b' twice"),
        (["a", "b", "c"], "list of sets"),
        ([{"a", "b", "c", "z"}], "'z' is not in the network"),
        ({"y": [{"a", "b", "c"}]}, "no layer 'y'"),
        ({"a": 0, "b": 0, "c": 1}, "list of sets"),
    ],
)
def test_what_is_no_partition_is_refused(parts, message):
    with pytest.raises(nx.NetworkXException, match=message):
        nxm.multilayer_modularity({"x": nx.path_graph("abc")}, parts)


def test_a_result_keeps_its_numbers_where_a_slice_lacks_a_community():
    G = nx.ring_of_cliques(3, 8)
    M = {1: G, 2: G.subgraph(range(8, 24)), 3: G.subgraph(range(16)), 4: G}
    found = nxm.find_communities(M, 3, by="time")
    cliques = [set(range(first, first + 8)) for first in (0, 8, 16)]
    own = {layer: [clique & set(H) for clique in cliques] for layer, H in M.items()}
    expected = nxm.multilayer_modularity(M, own, by="time")
    assert nxm.multilayer_modularity(M, found) == pytest.approx(expected)
