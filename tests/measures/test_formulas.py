"""The measures against dense formulas and NetworkX, on any mix of layers."""

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import nx_multilayer_recon as nxm
from nx_multilayer_recon.measures import layers

from .. import dense

MEASURES = [getattr(nxm, name) for name in nxm.measures.__all__]


@st.composite
def networks(draw):
    """Return weighted graphs, and their dense array."""
    directed, n = draw(st.lists(st.booleans(), min_size=1, max_size=4)), draw(st.integers(1, 9))
    mean, seed = draw(st.sampled_from([0.1, 0.6, 3])), draw(st.integers(0, 10**6))
    A = np.vstack(
        [dense.random_counts(1, n, d, seed + k, mean) / 2 for k, d in enumerate(directed)]
    )
    kinds = [nx.DiGraph if d else nx.Graph for d in directed]
    return [nx.from_numpy_array(a, create_using=kind) for a, kind in zip(A, kinds, strict=True)], A


def values(table):
    return np.array([row[1:] for row in table.rows]).T


@given(networks(), st.sampled_from(["both", "out", "in"]), st.sampled_from([None, "weight"]))
def test_measures_of_nodes(network, direction, weight):
    M, A = network
    A, options = A if weight else np.sign(A), {"direction": direction, "weight": weight}
    view = {"both": "degree", "out": "out_degree", "in": "in_degree"}[direction]
    degrees = np.array([[d for _, d in getattr(G, view, G.degree)(weight=weight)] for G in M])
    np.testing.assert_allclose(values(nxm.layer_degrees(M, **options)), degrees)

    shares, L = dense.ratio(degrees * 1.0, degrees.sum(axis=0)), len(M)
    expected = L / max(L - 1, 1) * (1 - (shares**2).sum(axis=0)) * degrees.any(axis=0)
    assert list(nxm.participation_coefficient(M, **options).values()) == pytest.approx(expected)

    ties = {"both": np.maximum(A, A.mT), "out": A, "in": A.mT}[direction]
    worth, reaches = ties.max(axis=0), ties > 0
    for exclusive, counted in ((False, reaches), (True, reaches & (reaches.sum(axis=0) == 1))):
        found = values(nxm.layer_relevance(M, exclusive=exclusive, **options))
        np.testing.assert_allclose(found, dense.ratio((counted * worth).sum(2), worth.sum(1)))


@given(networks(), st.sampled_from([0, 0.3, 1]), st.sampled_from([0.5, 0.85]))
def test_supra_matrix_and_pagerank(network, coupling, alpha):
    M, A = network
    (L, N, _), options = A.shape, {"coupling": coupling, "weight": "weight"}
    supra = sparse.block_diag(list(A)).toarray() + coupling * np.kron(1 - np.eye(L), np.eye(N))
    np.testing.assert_array_equal(nxm.supra_adjacency_matrix(M, **options).toarray(), supra)
    step = dense.ratio(supra, supra.sum(axis=1, keepdims=True))
    step[~supra.any(axis=1)] = 1 / (L * N)
    rank = np.linalg.solve(np.eye(L * N) - alpha * step.T, np.full(L * N, (1 - alpha) / (L * N)))
    found = nxm.multiplex_pagerank(M, alpha=alpha, **options)
    assert list(found.values()) == pytest.approx(rank.reshape(L, N).sum(axis=0))


@given(networks())
def test_layers_are_described_as_networkx_does(network):
    for row, whole in zip(
        nxm.describe_layers(network[0], weight="weight"), network[0], strict=True
    ):
        G = whole.edge_subgraph(whole.edges)
        assert (row["nodes"], row["edges"], row["weight"]) == (len(G), G.size(), G.size("weight"))
        if len(G):
            sizes = list(map(len, nx.connected_components(nx.Graph(G))))
            assert (row["components"], row["largest component"]) == (len(sizes), max(sizes))
            assert row["density"] == pytest.approx(nx.density(G))
            assert row["mean degree"] == pytest.approx(row["density"] * (len(G) - 1))
            assert row["transitivity"] == pytest.approx(nx.transitivity(nx.Graph(G)))
            assert row["reciprocity"] == (
                pytest.approx(nx.reciprocity(G)) if G.is_directed() else None
            )


def test_triangles_are_counted_in_parts(monkeypatch):
    monkeypatch.setattr(layers, "_PATHS_AT_ONCE", 5)
    G = nx.karate_club_graph()
    assert nxm.describe_layers([G])[0]["transitivity"] == pytest.approx(nx.transitivity(G))


def test_density_is_that_of_the_observed_pairs():
    missing = nxm.unobserved([(0, 2), (0, 3)])
    assert nxm.describe_layers([nx.path_graph(4)], missing=missing)[0]["density"] == 3 / 4


@pytest.mark.parametrize("measure", MEASURES)
def test_every_form_of_a_network_gives_the_same(measure):
    A = np.sign(dense.random_counts(3, 8, True, seed=0))
    graphs = [nx.from_numpy_array(a, create_using=nx.DiGraph) for a in A]
    looped = [nx.DiGraph([*G.edges, (0, 0)]) for G in graphs]
    forms = [
        graphs, list(map(sparse.csr_array, A)), nxm.MultilayerGraph(graphs), iter(graphs),
        list(map(igraph.Graph.from_networkx, graphs)), list(map(nx.compose, graphs, looped)),
    ]  # fmt: skip
    assert {str(measure(M)) for M in forms} == {str(measure(A))}
    measure([nx.Graph()])


def test_tables_go_to_pandas_even_with_a_layer_named_node():
    frame = nxm.layer_degrees({"node": nx.path_graph("abc"), (1, 2): nx.Graph(["ab"])}).to_pandas()
    assert frame.loc["b"].to_dict() == {"node": 2, (1, 2): 1}


def test_bad_arguments_and_sizes_name_the_cause(toy):
    with pytest.raises(nxm.InputError, match="direction must be one of"):
        nxm.layer_degrees(toy, direction="all")
    with pytest.raises(nxm.InputError, match="coupling"):
        nxm.supra_adjacency_matrix(toy, coupling=-1)
    with pytest.raises(nx.PowerIterationFailedConvergence):
        nxm.multiplex_pagerank(toy, max_iter=2)
    with pytest.raises(nxm.TooLargeError, match="Select fewer layers"):
        nxm.supra_adjacency_matrix([nx.empty_graph(10**5), *[nx.Graph()] * 1000])


def test_a_tie_to_a_non_respondent_is_not_unreturned():
    G = nx.DiGraph([(0, 1), (1, 0), (1, 2), (0, 3), (1, 3), (2, 3)])
    assert nxm.describe_layers([G])[0]["reciprocity"] == 2 / 6
    assert nxm.describe_layers([G], missing=nxm.unobserved(sources=[3]))[0]["reciprocity"] == 2 / 3
    silent = nxm.unobserved(sources=[0, 1, 3])
    assert nxm.describe_layers([G], missing=silent)[0]["reciprocity"] is None


@pytest.mark.parametrize("n_layers", [1, 3])
def test_personalized_pagerank_is_that_of_networkx_on_the_supra_graph(n_layers):
    M = [nx.gnm_random_graph(12, 15, seed=seed, directed=True) for seed in range(n_layers)]
    wishes = {0: 3, 5: 1}
    supra = nx.from_scipy_sparse_array(nxm.supra_adjacency_matrix(M), create_using=nx.DiGraph)
    for_copies = {copy: wishes.get(copy % 12, 0) for copy in supra}
    expected = nx.pagerank(supra, personalization=for_copies, tol=1e-13, max_iter=1000)
    by_node = np.reshape(list(expected.values()), (n_layers, 12)).sum(axis=0)
    found = nxm.multiplex_pagerank(M, personalization=wishes)
    np.testing.assert_allclose(list(found.values()), by_node, atol=1e-8)


@pytest.mark.parametrize(
    ("wishes", "cause"),
    [({0: 0}, "above 0"), ({0: -1}, "of 0 must be"), ([0], "must be a dict"), ({9: 1}, "Node 9")],
)
def test_a_personalization_that_cannot_be_used_is_refused(wishes, cause):
    with pytest.raises(nx.NetworkXException, match=cause):
        nxm.multiplex_pagerank([nx.path_graph(3)], personalization=wishes)


def test_a_hole_at_every_node_leaves_each_a_whole_respondent():
    holes = nxm.unobserved([(k, k + 3) for k in range(3)])
    (row,) = nxm.describe_layers([nx.cycle_graph(6)], missing=holes)
    assert row["mean degree"] == pytest.approx(2)
