import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import nx_multilayer_recon as nxm
from nx_multilayer_recon.similarity.features import eigenvector_centrality

AWKWARD = {
    "two nodes": nx.path_graph(2),
    "bipartite": nx.complete_bipartite_graph(3, 5),
    "tree": nx.balanced_tree(2, 6),
    "long path": nx.path_graph(400),
    "tied components": nx.disjoint_union(nx.cycle_graph(8), nx.star_graph(4)),
    "large twins": nx.disjoint_union(*[nx.barabasi_albert_graph(80, 2, seed=0)] * 2),
    "acyclic": nx.gn_graph(20, seed=1),
    "8-cycle": nx.cycle_graph(8),
}


def assert_is_projection_of_ones(G):
    A = nx.to_numpy_array(G.to_undirected())
    values, vectors = np.linalg.eigh(A)
    top = vectors[:, values > values[-1] - 1e-9]
    found = eigenvector_centrality(sparse.csr_array(A))
    np.testing.assert_allclose(found, top @ top.sum(axis=0), atol=1e-7)


@pytest.mark.parametrize("name", AWKWARD)
def test_centrality_on_awkward_graphs(name):
    assert_is_projection_of_ones(AWKWARD[name])


@given(st.integers(2, 90), st.integers(1, 90), st.integers(0, 10**6))
def test_centrality_on_random_graphs(n, m, seed):
    assert_is_projection_of_ones(nx.gnm_random_graph(n, m, seed=seed))


@pytest.mark.parametrize("feature", ["eigenvector", "degree", "pagerank", "betweenness"])
@pytest.mark.parametrize("name", AWKWARD)
def test_node_order_does_not_change_a_fingerprint(name, feature):
    G = AWKWARD[name]
    H = type(G)(list(G.edges)[::-1])
    assert nxm.simhash(G, feature=feature) == nxm.simhash(H, feature=feature)


@pytest.mark.parametrize(
    ("feature", "function"),
    [
        ("eigenvector", lambda G: nx.eigenvector_centrality(G, tol=1e-12, max_iter=1000)),
        ("degree", nx.degree_centrality),
        ("pagerank", lambda G: nx.pagerank(G, weight=None, tol=1e-12, max_iter=1000)),
        ("betweenness", nx.betweenness_centrality),
    ],
)
def test_similarity_is_the_angle_between_networkx_features(feature, function):
    G, H = nx.karate_club_graph(), nx.barabasi_albert_graph(34, 2, seed=3)
    x, y = (np.array([function(graph)[node] for node in G]) for graph in (G, H))
    expected = 1 - np.arccos(x @ y / np.linalg.norm(x) / np.linalg.norm(y)) / np.pi
    for chosen in (feature, function):
        assert nxm.simhash_similarity(G, H, feature=chosen, n_bits=None) == pytest.approx(expected)
    assert nxm.simhash_similarity(G, H, feature=feature) == pytest.approx(expected, abs=0.04)


def test_fingerprints_made_apart_compare():
    G, H = nx.path_graph(9), nx.relabel_nodes(nx.star_graph(12), np.int64)
    assert nxm.simhash(G).similarity(nxm.simhash(H)) == nxm.simhash_similarity(G, H)
    with pytest.raises(nxm.InputError, match="same n_bits and seed"):
        nxm.simhash(G).similarity(nxm.simhash(H, seed=1))


def test_an_edgeless_graph_has_no_similarity():
    assert np.isnan(nxm.simhash_similarity(nx.empty_graph(3), nx.path_graph(3)))
