"""What the fits make of layers that run between two sides."""

import networkx as nx
import pytest

import nx_multilayer_recon as nxm


def unrelated(n_layers):
    return [nx.bipartite.random_graph(30, 30, 0.2, seed=seed) for seed in range(n_layers)]


def test_cross_validation_gets_no_credit_for_knowing_the_sides():
    found = nxm.cross_validate_nntuck(unrelated(3), 2, n_init=4, seed=0)
    assert found.auc == pytest.approx(0.5, abs=0.06)


def test_by_default_each_side_of_a_group_is_a_community():
    G = nx.disjoint_union_all([nx.complete_bipartite_graph(6, 8)] * 3)
    found = nxm.fit_nntuck([G], seed=0).communities()
    assert sorted(map(len, found)) == [6, 6, 6, 8, 8, 8]


def test_a_sample_keeps_to_the_sides_even_if_the_model_cannot_tell_them():
    sample = nxm.fit_nntuck(unrelated(2), 1, seed=0).sample(0)
    for G in sample.layers.values():
        side = dict(G.nodes(data="bipartite"))
        assert side == {node: int(node >= 30) for node in range(60)}
        assert {side[u] + side[v] for u, v in G.edges} == {1}
