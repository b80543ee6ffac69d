import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nx_multilayer_recon as nxm

from .test_weights import trade


def totals(G):
    return dict(G.out_degree(weight="weight")), dict(G.in_degree(weight="weight"))


@given(st.integers(3, 25), st.sampled_from([0.5, 3, 6]), st.booleans(), st.integers(0, 10**6))
def test_totals_are_met_and_known_edges_stay(n_nodes, spread, has_known, seed):
    rng = np.random.default_rng(seed)
    truth, other = (nx.gnm_random_graph(n_nodes, 2 * n_nodes, rng, directed=True) for _ in "ab")
    for G in (truth, other):
        for u, v in G.edges:
            G[u][v]["weight"] = float(rng.lognormal(0, spread))
    known = nx.DiGraph(list(truth.edges(data=True))[: 2 * has_known])
    found = nxm.reconstruct_flows([known, other], 0, *totals(truth))
    for ours, true in zip(totals(found), totals(truth), strict=True):
        assert {node: ours.get(node, 0) for node in true} == pytest.approx(true, rel=1e-3)
    for u, v, weight in known.edges(data="weight"):
        assert found[u][v]["weight"] == weight
    assert not nx.number_of_selfloops(found)


def test_the_prior_beats_maximum_entropy_and_stays_sparse():
    rye, wheat = trade(0).values()
    truth = nx.DiGraph(edge for edge in rye.edges(data=True) if sum(edge[:2]) % 3 == 0)
    wheat = nx.DiGraph(edge for edge in wheat.edges(data=True) if sum(edge[:2]) % 3 == 0)
    found = nxm.reconstruct_flows([nx.DiGraph(), wheat], 0, *totals(truth))
    A, ours = (nx.to_numpy_array(G, sorted(truth)) for G in (truth, found))
    entropy = np.outer(A.sum(axis=1), A.sum(axis=0)) / A.sum()
    assert np.minimum(A, ours).sum() > 1.8 * np.minimum(A, entropy).sum()
    assert len(found.edges) < 2 * len(truth.edges)


@pytest.mark.parametrize(
    ("sent", "received", "cause"),
    [
        ({"A": 5, "B": 2}, {"C": 5}, "sum to 7.*'B'"),
        ({"A": 5, "B": -1}, {"C": 4}, "'B'.*not negative"),
        ({"A": 1}, {"C": 1}, "'A'"),
        ({"A": 5, "Z": 1}, {"C": 6}, "'Z'"),
        ({"A": 2, "B": 3}, {"C": 2, "B": 3}, "'B' cannot be met"),
    ],
)
def test_totals_that_cannot_be_met_name_the_node(sent, received, cause):
    M = [nx.DiGraph([("A", "C", {"weight": 2})]), nx.DiGraph([("B", "D", {"weight": 4})])]
    with pytest.raises(nx.NetworkXException, match=cause):
        nxm.reconstruct_flows(M, 0, sent, received)
