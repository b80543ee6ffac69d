import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import nx_multilayer_recon as nxm
from benchmarks.communities import noise_of, ours, planted, with_noise
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._engine import louvain
from nx_multilayer_recon.communities import search
from nx_multilayer_recon.communities.ties import ties_of

N = 400


def layers(K=4, mixing=0.4, n=N, degree=6):
    return [planted(n, K, degree, mixing, seed) for seed in (0, 1)]


def test_faint_groups_are_found_at_a_resolution_below_one():
    found = nxm.find_communities(layers(3, 0.45, 900, 5))
    numbers = [k or 0 for k in found.table.column("community").values()]
    assert (found.n_communities, found.resolution < 1) == (3, True)
    assert adjusted_rand_score(np.arange(900) % 3, numbers) > 0.75


def test_small_groups_are_found_beyond_the_resolution_limit():
    found = nxm.find_communities([nx.ring_of_cliques(200, 5)])
    assert found.n_communities == 200
    assert nxm.find_communities([nx.ring_of_cliques(200, 5)], resolution=1).n_communities < 100


def test_layers_of_noise_get_no_weight_and_do_no_harm():
    noisy = with_noise(layers())
    found = nxm.find_communities(noisy)
    assert list(found.layer_table.column("carries").values()) == [True] * 2 + [False] * 4
    assert max(list(found.layer_weights.values())[2:]) < 0.1
    learned, alike = (
        adjusted_rand_score(np.arange(N) % 4, ours(noisy, resolution=1, layer_weights=given))
        for given in (None, {})
    )
    assert learned > alike + 0.2


def test_a_dense_layer_of_noise_does_not_carry_what_the_others_show():
    pvalues = []
    for seed in range(8):
        M = [nx.planted_partition_graph(4, 30, 0.25, 0.02, 2 * seed + k) for k in range(2)]
        found = nxm.find_communities([*M, nx.gnm_random_graph(120, 1500, seed)], resolution=1)
        pvalues.append(found.layer_table.row(2)["p"])
    assert np.median(pvalues) > 0.2


def test_a_huge_network_goes_down_through_the_resolutions(monkeypatch):
    monkeypatch.setattr(search, "_EDGES_OF_HUGE", 0)
    ties, nodes = ties_of(to_tensor(layers(mixing=0.2)))
    tried = search.resolutions_tried(ties, np.ones(2), np.random.default_rng(0), 1, False)
    assert np.all(np.diff([each.resolution for each in tried]) > 0)
    assert adjusted_rand_score(nodes % 4, tried[search.merits(tried).argmax()].samples[0]) > 0.9


def test_a_layer_counts_by_its_log_rate_inside_over_outside():
    two = [planted(2000, 4, 20, mixing, 0) for mixing in (0.2, 0.6)]
    # A share m of the edges is spread over all pairs, and the rest over the quarter inside.
    sharp, faint = (np.log(1 + 4 * (1 - mixing) / mixing) for mixing in (0.2, 0.6))
    weights = nxm.find_communities(two, resolution=1).layer_weights
    assert weights[1] / weights[0] == pytest.approx(faint / sharp, abs=0.03)


@pytest.mark.parametrize(
    "kind", ["plain", "hubs", "two modes", "overlapping layers", "weights", "holes"]
)
def test_noise_gets_no_communities(kind):
    for seed in (2, 3, 6):
        found = nxm.find_communities(noise_of(kind, seed))
        assert (found.n_communities, len(found.communities())) == (0, 1)
    assert str(found).startswith("No communities")


def test_the_same_gaps_are_communities_if_they_were_observed():
    assert nxm.find_communities(noise_of("holes", 2).filled(0)).n_communities == 2


def test_weights_alone_can_carry_communities():
    rng = np.random.default_rng(0)
    is_inside = np.equal.outer(np.arange(40) % 2, np.arange(40) % 2)
    flows = rng.lognormal(is_inside * 1.0, 0.5, (1, 40, 40))
    assert nxm.find_communities(flows).communities()[0] in ({*range(0, 40, 2)}, {*range(1, 40, 2)})
    assert nxm.find_communities(flows > 0).n_communities == 0


@pytest.mark.parametrize("K", [1, 2, 4, 9, 34])
def test_the_number_can_be_fixed(K):
    found = nxm.find_communities([nx.karate_club_graph()], K)
    assert len(found.communities()) == K
    assert nx.community.is_partition(nx.karate_club_graph(), found.communities())


@pytest.mark.parametrize("K", [2, 3, 5])
def test_a_fixed_number_of_communities_are_connected(K):
    for G in nx.random_labeled_tree(300, seed=K), nx.path_graph(300):
        found = nxm.find_communities([G], K).communities()
        assert [nx.is_connected(G.subgraph(nodes)) for nodes in found] == [True] * K


def test_the_likelihood_is_that_of_a_dense_block_model():
    M = [nx.gnm_random_graph(12, 40, k, directed=k == 1) for k in range(3)]
    A = nxm.to_numpy_array(M)
    members = np.eye(3)[np.arange(12) % 3]
    blocks = [members.T @ a @ members for a in (A[0] / 2, A[1])]
    expected = sum(np.sum(m * np.log(m / np.outer(m.sum(1), m.sum(0)))) for m in blocks)
    ties, nodes = ties_of(to_tensor(M))
    assert search._log_likelihood(ties, np.array([1, 0.5, 0]), nodes % 3) == pytest.approx(expected)


def test_the_modularity_is_that_of_the_weights_as_given():
    M = [nx.karate_club_graph(), nx.gnm_random_graph(34, 90, 0, directed=True)]
    nx.set_edge_attributes(M[1], 7, "weight")
    found = nxm.find_communities(M, resolution=1, weight="weight")
    assert found.modularity == pytest.approx(nxm.multilayer_modularity(M, found, weight="weight"))


def test_a_node_between_two_groups_has_less_confidence():
    G = nx.disjoint_union(nx.complete_graph(8), nx.complete_graph(8))
    G.add_edges_from(("between", v) for v in (0, 1, 8, 9))
    G.add_node("alone")
    table = nxm.find_communities([G]).table
    assert table.row("between")["confidence"] < 0.9 < table.row(5)["confidence"]
    assert table.row("alone") == {"node": "alone", "community": None, "confidence": None}


def test_groups_within_groups_are_named_as_another_resolution():
    same = [np.equal.outer(np.arange(240) % K, np.arange(240) % K) for K in (3, 6)]
    chance = 0.002 + 0.12 * same[0] + 0.4 * same[1]
    found = nxm.find_communities(
        [nx.Graph(np.triu(np.random.default_rng(0).random(chance.shape) < chance, 1))]
    )
    assert {found.n_communities, *found.other_resolutions.column("communities").values()} >= {3, 6}


def test_communities_are_counted_by_an_attribute():
    M = [nx.karate_club_graph()]
    table = nxm.find_communities(M, 2).community_table(M, "club")
    assert sum(max(row[1:]) for row in table.rows) >= 32


@given(st.integers(2, 40), st.integers(1, 80), st.integers(0, 99), st.sampled_from([0.5, 1, 3]))
def test_communities_are_connected_and_hold_the_nodes_with_edges(n, m, seed, resolution):
    M = [nx.gnm_random_graph(n, m, seed + k, directed=bool(k)) for k in range(2)]
    merged = nx.compose(*map(nx.Graph, M))
    found = nxm.find_communities(M, resolution=resolution).communities()
    assert all(nx.is_connected(merged.subgraph(nodes)) for nodes in found)
    assert set().union(*found) == set(merged) - set(nx.isolates(merged))


@pytest.mark.parametrize("dense_per_entry", [0, 100])
def test_no_single_move_gains_by_a_dense_formula(dense_per_entry, monkeypatch):
    """The totals are in a hash table or a plain one, for all three kinds of layer."""
    monkeypatch.setattr(louvain, "_DENSE_PER_ENTRY", dense_per_entry)
    M = [
        nx.gnm_random_graph(30, 70, 0),
        nx.gnm_random_graph(30, 50, 1, directed=True),
        nx.bipartite.gnmk_random_graph(12, 18, 40, 2),
    ]
    A = nxm.to_numpy_array(M)
    A[0] /= 2
    A[2] = np.triu(A[2])
    weights = np.array([1, 0.5, 0.8])
    B = sum(
        b * (a - 1.3 * np.outer(a.sum(1), a.sum(0)) / a.sum())
        for b, a in zip(weights, A, strict=True)
    )
    ties, _ = ties_of(to_tensor(M))
    rng = np.random.default_rng(0)
    community = np.arange(30)
    for _ in range(5):
        community = louvain.moved(ties.modular(weights), 1.3, rng, community)
    B = B + B.T
    assert search.modularity(ties, weights, community, 1.3) == pytest.approx(
        B[np.equal.outer(community, community)].sum() / 2 / (weights @ A.sum(axis=(1, 2)))
    )
    np.fill_diagonal(B, 0)
    gains = B @ np.eye(30)[community]
    assert gains[np.arange(30), community] == pytest.approx(gains.max(axis=1), abs=1e-6)


def test_requests_that_cannot_be_met_are_refused():
    for M, options, cause in [
        ([nx.path_graph(3)], {"n_communities": 4}, "more than the 3 nodes"),
        ([nx.path_graph(3)], {"n_communities": 2, "resolution": 1}, "each settles the other"),
        ([nx.path_graph(3)], {"layer_weights": {0: 0}}, "above 0"),
        ([nx.empty_graph(3)], {}, "no edges"),
    ]:
        with pytest.raises(nxm.InputError, match=cause):
            nxm.find_communities(M, **options)


def test_faint_communities_are_found_among_layers_of_noise():
    for run in range(2):
        faint = [planted(600, 3, 6, 0.5, [100 + run, layer]) for layer in range(3)]
        assert adjusted_rand_score(np.arange(600) % 3, ours(with_noise(faint, run), 0)) > 0.9
