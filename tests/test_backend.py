import networkx as nx
import pytest

import nx_multilayer_recon as nxm


@pytest.fixture
def M():
    return nxm.MultilayerGraph({"club": nx.karate_club_graph(), "path": nx.path_graph(5)})


@pytest.mark.parametrize(
    "function",
    [
        nx.adamic_adar_index, nx.jaccard_coefficient, nx.resource_allocation_index,
        nx.preferential_attachment, nx.common_neighbor_centrality,
    ],
)  # fmt: skip
def test_link_predictors_run_on_a_layer(M, function):
    assert list(function(M, layer="club")) == list(function(M.layers["club"]))
    assert list(function(M, [(0, 4)], layer="path")) == list(function(M.layers["path"], [(0, 4)]))


@pytest.mark.parametrize(
    "function",
    [nx.degree_centrality, nx.pagerank, nx.betweenness_centrality, nx.eigenvector_centrality],
)
def test_centralities_run_on_a_layer(M, function):
    assert function(M, layer="club") == function(M.layers["club"])


@pytest.mark.parametrize("priority", [[], ["multilayer"]])
@pytest.mark.parametrize("fallback", [True, False])
def test_nothing_is_flattened_and_plain_graphs_are_declined(M, priority, fallback):
    with nx.config(fallback_to_nx=fallback), nx.config.backend_priority(algos=priority):
        with pytest.raises(nx.NetworkXError, match=r"layer=.*M\.aggregate\(\)"):
            nx.pagerank(M)
        assert nx.degree_centrality(nx.path_graph(2)) == {0: 1, 1: 1}


def test_an_unknown_layer_is_named(M):
    with pytest.raises(nxm.LayerNotFound, match="did you mean 'club'"):
        nx.pagerank(M, layer="clubs")


def test_declared_attributes_reach_the_layer_without_changing_it():
    club = nx.karate_club_graph()
    M = nxm.MultilayerGraph([nx.Graph(club.edges)], nodes=dict(club.nodes(data=True)))
    expected = nx.attribute_assortativity_coefficient(club, "club")
    assert nx.attribute_assortativity_coefficient(M, "club", layer=0) == pytest.approx(expected)
    assert M.layers[0].nodes[0] == {}
    nx.set_node_attributes(M, 1, "seen", layer=0)
    assert M.layers[0].nodes[0] == {"seen": 1}
