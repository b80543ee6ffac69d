"""What version 0.1.0 wrote must always open whole."""

import pickle

import networkx as nx
import pytest

import nx_multilayer_recon as nxm


@pytest.fixture
def released(data):
    if not (data.parent / "released").is_dir():
        pytest.skip("the files of the released versions are absent")
    return data.parent / "released"


def sizes(M):
    return M.number_of_nodes(), M.number_of_layers(), M.number_of_edges()


def test_edge_table(released):
    M = nxm.read_network(released / "edges_v1.csv")
    assert sizes(M) == (12, 4, 8)
    assert {"Ann", "ann", "2", "2.0", "NA", "#N/A", "Total", "Alone"} <= set(M.nodes)


def test_mpx(released):
    M = nxm.read_network(released / "network_v1.mpx")
    assert sizes(M) == (3, 3, 4)
    assert M.layers["asks"].is_directed()
    assert "team" in M.node_attributes()["Cy"]


def test_fingerprint(released):
    stored = pickle.loads((released / "karate_fingerprint_v1.pickle").read_bytes())
    assert stored == nxm.simhash(nx.karate_club_graph())
    assert stored.similarity(nxm.simhash(nx.karate_club_graph())) == 1
