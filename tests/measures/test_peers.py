import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks import peers
from benchmarks.networks import network

from .test_formulas import values


@pytest.fixture(params=["AUCS", "Krackhardt"])
def M(request, data):
    return peers.simple(network(request.param))


@pytest.mark.parametrize("direction", peers.MODES)
def test_measures_of_nodes_agree_with_uunet(M, direction):
    pytest.importorskip("uunet.multinet")
    theirs = peers.as_uunet(M)
    for measure, ours in {
        "degree": nxm.layer_degrees(M, direction=direction),
        "relevance": nxm.layer_relevance(M, direction=direction),
        "xrelevance": nxm.layer_relevance(M, direction=direction, exclusive=True),
    }.items():
        np.testing.assert_allclose(values(ours).T, peers.by_layer(measure, theirs, M, direction))


def test_descriptions_agree_with_uunet(M):
    summary = pytest.importorskip("uunet.multinet").summary(peers.as_uunet(M))
    ours = nxm.describe_layers(M).to_pandas().rename(index=str).loc[summary["layer"]]
    columns = {"nodes": "n", "edges": "m", "density": "dens", "directed": "dir"}
    if not M.is_directed():  # it follows the arrows for these, and we do not
        columns |= {"components": "nc", "largest component": "slc", "transitivity": "cc"}
    for own, theirs in columns.items():
        assert ours[own].tolist() == pytest.approx(summary[theirs])


def test_the_supra_graph_agrees_with_pymnet(M):
    pytest.importorskip("pymnet")
    theirs, N = peers.as_pymnet(M, 0.5), len(M.nodes)
    matrix, states = theirs.get_supra_adjacency_matrix()
    order = [layer * N + node for node, layer in states]
    ours = nxm.supra_adjacency_matrix(M, coupling=0.5).toarray()
    np.testing.assert_array_equal(ours[np.ix_(order, order)], matrix)
    ranks = nx.pagerank(peers.supra_graph(theirs), tol=1e-13, max_iter=1000)
    expected = np.bincount([node for node, _ in ranks], list(ranks.values()))
    assert list(nxm.multiplex_pagerank(M, coupling=0.5).values()) == pytest.approx(expected)
