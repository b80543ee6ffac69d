import pickle
from collections.abc import Iterable

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import nx_multilayer_recon as nxm


def test_nodes_are_the_union_in_first_seen_order():
    M = nxm.MultilayerGraph([nx.Graph([("b", 1)]), nx.DiGraph([((0, 0), "b")])], nodes=["z"])
    assert M.nodes == ("b", 1, (0, 0), "z")
    assert (M.number_of_layers(), M.number_of_edges(), M.number_of_edges(1)) == (2, 2, 1)
    assert M.is_directed()
    assert not M.is_multigraph()


def test_layers_are_held_by_reference_and_copies_are_not(toy):
    M = nxm.MultilayerGraph(toy)
    copy = M.copy()
    toy["path"].add_edge(3, 9)
    assert M.layers["path"] is toy["path"]
    assert 9 in M.nodes
    assert 9 not in copy.nodes


def test_adding_removing_and_selecting(toy):
    M = nxm.MultilayerGraph(list(toy.values()))
    M.remove_layer(1)
    M.add_layer(nx.Graph())
    assert list(M.layers) == [0, 2, 3]
    assert list(M.select([3, 0]).layers) == [3, 0]
    with pytest.raises(nxm.InputError, match="already"):
        M.add_layer(nx.Graph(), 0)


def test_subgraph_keeps_the_edges_among_its_nodes(toy):
    part = nxm.MultilayerGraph(toy).subgraph([0, 3])
    assert [G.number_of_edges() for G in part.layers.values()] == [0, 1, 1]
    with pytest.raises(nx.NodeNotFound):
        part.subgraph([1])


def test_aggregate_runs_undirected_edges_both_ways():
    M = nxm.MultilayerGraph([nx.Graph([(0, 1, {"w": 2})]), nx.DiGraph([(0, 1, {"w": 3})])])
    assert sorted(M.aggregate().edges(data="weight")) == [(0, 1, 2), (1, 0, 1)]
    assert sorted(M.aggregate("w").edges(data="weight")) == [(0, 1, 5), (1, 0, 2)]


def test_the_container_cannot_pass_for_a_graph(toy):
    M = nxm.MultilayerGraph(toy)
    assert not isinstance(M, nx.Graph)
    assert not isinstance(M, Iterable)
    assert not hasattr(M, "edges")
    assert M


@pytest.mark.parametrize(
    ("use", "way"),
    [
        (lambda M: M["path"], r"M\.layers\[name\]"),
        (list, r"M\.layers\.values\(\)"),
        (lambda M: 0 in M, r"M\.nodes"),
        (len, r"M\.number_of_nodes\(\)"),
        (lambda M: M.edges, r"M\.layers\[name\]\.edges.*M\.aggregate\(\)\.edges"),
    ],
)
def test_using_the_container_as_a_graph_shows_the_way(toy, use, way):
    with pytest.raises(nxm.NotAGraphError, match=way) as caught:
        use(nxm.MultilayerGraph(toy))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_layers_are_a_read_only_view_that_pickles(toy):
    M = nxm.MultilayerGraph(toy)
    assert list(pickle.loads(pickle.dumps(M.layers))) == list(toy)
    assert M.layers | {"x": 1} == toy | {"x": 1}
    with pytest.raises(TypeError):
        M.layers["x"] = nx.Graph()


def test_declaring_a_node_again_keeps_its_attributes(toy):
    M = nxm.MultilayerGraph(toy, nodes={0: {"age": 3}})
    assert nxm.MultilayerGraph(M, nodes=[0]).node_attributes()[0] == {"age": 3}
    assert nxm.MultilayerGraph(M, nodes={0: {"x": 1}}).node_attributes()[0] == {"age": 3, "x": 1}
    assert M.node_attributes()[0] == {"age": 3}


def test_a_misspelt_layer_suggests_the_nearest(toy):
    with pytest.raises(nxm.LayerNotFound, match="did you mean 'cycle'") as caught:
        nxm.MultilayerGraph(toy).select(["Cylce"])
    assert isinstance(caught.value, nx.NetworkXException)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(
    "convert",
    [
        lambda graphs: dict(enumerate(graphs)),
        nxm.MultilayerGraph,
        lambda graphs: [igraph.Graph.from_networkx(G) for G in graphs],
        lambda graphs: [nx.to_scipy_sparse_array(G) for G in graphs],
        lambda graphs: [sparse.coo_matrix(nx.to_numpy_array(G)) for G in graphs],
        lambda graphs: np.array([nx.to_numpy_array(G, dtype=bool) for G in graphs]),
        lambda graphs: [graphs[0], nx.to_numpy_array(graphs[1])],
    ],
)
def test_every_form_of_network_gives_the_same_fit(convert, directed):
    graphs = [nx.gnp_random_graph(12, 0.4, seed=seed, directed=directed) for seed in (1, 2)]
    expected, found = (nxm.fit_nntuck(M, 2, n_init=2, seed=0) for M in (graphs, convert(graphs)))
    np.testing.assert_array_equal(found.core, expected.core)


def test_parallel_edges_are_counts_and_loops_are_ignored():
    multi, weighted = nx.MultiGraph([(0, 1), (0, 1), (1, 2), (2, 2)]), nx.path_graph(3)
    nx.set_edge_attributes(weighted, {(0, 1): 2, (1, 2): 1}, "w")
    fits = nxm.fit_nntuck([multi], 1, seed=0), nxm.fit_nntuck([weighted], 1, weight="w", seed=0)
    assert fits[0].log_likelihood == fits[1].log_likelihood


@pytest.mark.parametrize(
    ("M", "cause"),
    [
        ([], "no layers"),
        ([nx.Graph()], "no nodes"),
        (nx.path_graph(3), "one graph"),
        ("edges.csv", "use a reader"),
        ([[(0, 1)]], "must be a NetworkX graph"),
        (np.ones((2, 3, 4)), "not square"),
        (np.ones((5, 5, 2)), r"np\.moveaxis\(A, -1, 0\)"),
        (-np.ones((1, 2, 2)), "not negative"),
        (np.full((1, 2, 2), np.nan), "finite"),
    ],
)
def test_unusable_networks_name_the_cause(M, cause):
    with pytest.raises(nxm.InputError, match=cause):
        nxm.fit_nntuck(M, 1)


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "3", None])
def test_bad_weights_name_the_edge(value):
    with pytest.raises(nxm.InputError, match=r"edge \('a', 'b'\) of layer 0"):
        nxm.fit_nntuck([nx.Graph([("a", "b", {"w": value})])], 1, weight="w")


def test_a_misspelt_weight_is_no_silent_default():
    with pytest.raises(nxm.InputError, match="did you mean 'weight'"):
        nxm.layer_similarity([nx.karate_club_graph()], weight="wieght")


def test_notebook_tables_escape_labels():
    label = "<script>&"
    M = nxm.MultilayerGraph({label: nx.path_graph(4), "b": nx.cycle_graph(4)})
    for result in (M, nxm.layer_similarity(M), nxm.reconstruct_layer(M, "b", seed=0)):
        assert "<script>" not in result._repr_html_()
        assert "&lt;script&gt;&amp;" in result._repr_html_()
