import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import nx_multilayer_recon as nxm

from .networks import contents, networks

NETWORKS = networks(st.text("abc", min_size=1))


def edges_only(M):
    nodes, layers = contents(M)
    return nodes, [(name, directed, edges) for name, directed, _, edges in layers]


@given(NETWORKS)
def test_networkx_and_igraph_round_trips(M):
    assert edges_only(nxm.from_networkx(nxm.to_networkx(M))) == edges_only(M)
    assert edges_only(nxm.from_igraph(nxm.to_igraph(M))) == edges_only(M)


@given(NETWORKS)
def test_pandas_round_trip(M):
    with_edges = [layer for layer in edges_only(M)[1] if layer[2]]
    found = edges_only(nxm.from_pandas_edgelist(nxm.to_pandas_edgelist(M)))[1]
    assert found == with_edges


def test_graphml_keeps_mixed_directions_and_empty_layers():
    M = nxm.MultilayerGraph({"a": nx.Graph(["xy"]), "b": nx.DiGraph(["yz"]), "c": nx.Graph()})
    file = io.BytesIO()
    nx.write_graphml(nxm.to_networkx(M), file)
    assert contents(nxm.from_networkx(nx.parse_graphml(file.getvalue()))) == contents(M)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph])
def test_arrays_are_those_of_networkx(kind):
    G = kind(nx.karate_club_graph())
    G.add_edge(1, 0, weight=7)
    G.add_edge(3, 3, weight=2)
    A = nxm.to_numpy_array([G], weight="weight")
    np.testing.assert_array_equal(A[0], nx.to_numpy_array(G))
    np.testing.assert_array_equal(nxm.to_numpy_array(nxm.from_arrays(A), weight="weight"), A)


def test_counts_in_arrays_survive_conversion():
    A = np.array([[[0, 3], [3, 0]]])
    np.testing.assert_array_equal(nxm.to_numpy_array(A), A)
    assert nxm.to_scipy_sparse_arrays([sparse.csr_array(A[0])])[0][0, 1] == 3


def test_a_bad_dataframe_names_the_row():
    frame = pd.DataFrame({"From": ["a", None], "To": ["b", "c"], "Type": ["x", "x"]})
    with pytest.raises(nxm.InputError, match="row 1: the edge has no source"):
        nxm.from_pandas_edgelist(frame)


def test_a_dataframe_is_read_like_a_file_and_left_unchanged():
    frame = pd.DataFrame({"from": "a", " to": [" b", "b"], "type": "x", "tags": [["p"], ["q"]]})
    assert nxm.from_pandas_edgelist(frame).layers["x"]["a"]["b"]["tags"] == [["p"], ["q"]]
    assert list(frame.tags) == [["p"], ["q"]]


def test_splitting_by_another_attribute_forgets_the_old_layers():
    G = nxm.to_networkx({"work": nx.Graph([(0, 1, {"year": 1999})])})
    assert list(nxm.from_networkx(G, layer="year").layers) == [1999]


def test_all_pairs_of_a_million_nodes_are_refused():
    with pytest.raises(nxm.TooLargeError, match=r"7,451 GiB.*to_scipy_sparse_arrays"):
        nxm.to_numpy_array([sparse.csr_array((10**6, 10**6))])
