import networkx as nx
import numpy as np
import pytest

from nx_multilayer_recon._engine import louvain_count, louvain_membership


@pytest.mark.parametrize(
    "G", [nx.karate_club_graph(), nx.les_miserables_graph(), nx.barabasi_albert_graph(800, 3, 0)]
)
def test_modularity_is_that_of_networkx(G):
    A, nodes = nx.to_scipy_sparse_array(G, dtype=float), np.array(G)

    def ours(seed):
        found = louvain_membership(A, seed)
        return [set(nodes[found == k].tolist()) for k in np.unique(found)]

    mine, theirs = (
        np.mean([nx.community.modularity(G, partition(seed)) for seed in range(5)])
        for partition in (ours, lambda seed: nx.community.louvain_communities(G, seed=seed))
    )
    assert mine >= theirs - 0.01


def test_isolated_nodes_are_no_communities():
    G = nx.disjoint_union(nx.ring_of_cliques(5, 6), nx.empty_graph(7))
    assert louvain_count(nx.to_scipy_sparse_array(G), 0) == 5
