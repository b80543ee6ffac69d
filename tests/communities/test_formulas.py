"""The steps of the search, of the test and of the result, each against a case on paper."""

from dataclasses import replace
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._engine.louvain import leiden
from nx_multilayer_recon.communities import beliefs, coupled, find, result, search, significance
from nx_multilayer_recon.communities.copies import Copies
from nx_multilayer_recon.communities.search import Tried
from nx_multilayer_recon.communities.ties import ties_of

CLIQUES = nx.ring_of_cliques(3, 5)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def ties_in(layers, weight=None):
    return ties_of(to_tensor(layers, weight))[0]


def test_a_layer_s_weight_is_its_smoothed_log_rate_ratio(rng):
    # Of 33 edges 30 are inside, and of 15 edges 12. Degrees predict a third.
    weights, _ = search.learned_weights(ties_in([CLIQUES, nx.cycle_graph(15)]), 1, rng)
    assert weights == pytest.approx([1, np.log(13 / 6 / (4 / 11)) / np.log(31 / 12 / (4 / 23))])


def test_samples_leave_out_each_pair_once_in_all_its_layers(rng):
    ties = ties_in([nx.complete_graph(20)] * 2)
    is_kept = np.array(list(search.subsamples(ties, 12, rng))).reshape(2, 6, 2, -1)
    assert (is_kept.sum(axis=1) == 5).all()
    assert np.array_equal(is_kept[:, :, 0], is_kept[:, :, 1])
    assert not np.array_equal(*is_kept)


def test_merit_is_stability_times_cohesion_averaged_over_near_resolutions():
    figures = [(0, 0.5, 0.4), (1 / 3, 1, 0.6), (1, -0.5, -0.2)]
    near = stats.norm.pdf([[0, 1, 3], [1, 0, 2]])
    expected = near @ [0.2, 0.6, 0] / near.sum(axis=1)
    found = search.merits([Tried(2**power, [], *rest) for power, *rest in figures])
    assert found == pytest.approx([*expected, 0])


def test_resolutions_rise_by_thirds_of_a_doubling_and_are_judged_on_unseen_edges(rng):
    tried = search.resolutions_tried(ties_in([nx.caveman_graph(4, 16)]), np.ones(1), rng, 1, False)
    powers = np.log2([each.resolution for each in tried])
    assert powers[:12] == pytest.approx(np.arange(-5, 7) / 3)
    assert (tried[5].stability, tried[5].cohesion) == pytest.approx((1, 0.75), abs=0.02)
    noise = search.resolutions_tried(
        ties_in([nx.gnm_random_graph(40, 200, 0)]), np.ones(1), rng, 1, False
    )
    assert noise[5].cohesion < 0.05


def test_confidence_is_the_share_of_samples_in_which_a_node_is_with_its_own():
    samples = np.array([[1, 1, 1, 0, 0], [0, 0, 1, 1, 1], [0, 0, 0, 0, 0], [0, 1, 1, 2, 2]])
    assert search.confidence_in(np.array([0, 0, 0, 1, 1]), samples).tolist() == [1, 1, *[0.75] * 3]


def test_a_surplus_community_joins_the_neighbour_with_most_weight_beyond_chance():
    G = nx.disjoint_union_all(map(nx.complete_graph, (9, 4, 2, 2)))
    G.add_edges_from([(13, 0), (13, 1), (14, 9)])
    ties, community = ties_in([G]), np.repeat([2, 0, 1, 3], [9, 4, 2, 2])
    for resolution, joined in (0.1, 0), (1, 1):
        found = search._largest_grown(2, ties.modular(np.ones(1)), resolution, community)
        assert found.tolist() == [0] * 9 + [1] * 4 + [joined] * 2 + [1] * 2


def test_a_lost_community_gets_its_first_members_back():
    found = coupled._with_none_lost(np.array([1, 0, 0, 0]), np.array([2, 1, 0, 0]))
    assert found.tolist() == [2, 1, 0, 0]


def test_a_thin_layer_s_rates_borrow_from_the_average():
    inside, outside = beliefs._rates(np.array([2, 77.5]), np.array([1, 28.5]), np.array([2, 97]))
    found, by_chance = np.array([[2 + 8, 77.5 + 8], [1 + 3, 28.5 + 3]]) / [12, 107]
    assert inside == pytest.approx(found / by_chance)
    assert outside == pytest.approx((1 - found) / (1 - by_chance))


def test_the_share_that_stays_is_the_likeliest_with_one_stay_and_one_change_added():
    odds, gap = np.array([3, 3, 3, 0, 2.5, 0.5, 3]), np.array([1, 1, 2, 3, 1, 1, 0.5])
    grid = np.linspace(0.001, 0.999, 999)[:, None]
    likelihood = np.prod(grid**gap * odds + 1 - grid**gap, axis=1) * (grid * (1 - grid)).ravel()
    expected = grid[likelihood.argmax(), 0]
    assert beliefs._likeliest_staying(odds, gap) == pytest.approx(expected, abs=0.01)
    # Copies that surely agree, or surely do not, are counted beside ten usual ones.
    kept = beliefs._kept_between_layers(
        np.array([1e9, 1e9, 0]), np.full(3, 0.4), np.array([0, 0, 1])
    )
    assert kept == pytest.approx([6 / 12, 6 / 12, 4 / 11])


def test_the_evidence_of_a_sure_partition_is_its_fit_and_its_chance(rng):
    ties = ties_in([nx.caveman_graph(3, 8)] * 2)
    found = beliefs.beliefs_from(Copies.of(ties, np.arange(2), rng), ties.slot_node // 8, 1, None)
    inside, by_chance = (84 + 10 * 168.5 / 169) / 94, (28 + 10 * 56.5 / 169) / 94
    weight = np.log(inside / (1 - inside) * (1 - by_chance) / by_chance)
    assert found.layer_weights == pytest.approx([weight] * 2, rel=1e-3)
    kept = np.expm1(found.coupling) / (3 + np.expm1(found.coupling))
    assert kept > 0.9
    # Each node draws one of three communities, and is all but sure to stay.
    expected = 168 * np.log(inside / by_chance) + 24 * np.log(1 / 3)
    assert found.evidence == pytest.approx(expected - 0.5, abs=0.5)


def test_a_copy_s_couplings_go_to_the_layers_that_are_like_its_own(rng):
    copies = Copies.of(ties_in([nx.path_graph(2)] * 3), None, rng)
    assert copies.shares_given(np.full(6, 0.4)) == pytest.approx(2 / 3)
    is_alike = copies.layer_pair == 0
    assert copies.shares_given(0.4 * is_alike) == pytest.approx(1.0 * is_alike)


def test_the_copies_have_mucha_s_modularity(rng):
    M = [nx.cycle_graph(4, nx.DiGraph), nx.DiGraph([(0, 1), (0, 2), (3, 0)])]
    copies = Copies.of(ties_in(M), np.arange(2), rng)
    graph, null, _ = copies.modular(np.array([1, 0.5]), np.array([0.3]))
    A = nxm.to_numpy_array(M) * [[[1]], [[0.5]]]
    edges = sum(np.kron(a + a.T, np.diag(layer)) for a, layer in zip(A, np.eye(2), strict=True))
    expected = edges + np.kron(np.eye(4), 0.3 * (1 - np.eye(2)))
    assert graph.value == pytest.approx(expected[expected > 0])
    degrees = (A.sum(axis=2) + 1j * A.sum(axis=1)).T / np.sqrt(A.sum(axis=(1, 2)))
    assert null.value == pytest.approx(degrees.ravel())


def test_the_switches_of_one_pair_vary_together_also_across_layers():
    ties = ties_in([nx.complete_graph(4)] * 2)
    layer = np.array([0, 0, 1])
    u, v = 2 * np.array([[0, 2, 0, 2], [1, 3, 3, 1]])[:, :, None] + layer
    signs = np.outer([1, 1, -1, -1], [1, 0.5, -1])
    z = significance._standardised(
        ties, np.array([1, 0.5]), ties.slot_node // 2, layer, u, v, signs
    )
    assert z == pytest.approx([2, 2, -2])  # the same four pairs say no more for being drawn again
    signs[:, 2] *= -1
    z = significance._standardised(
        ties, np.array([1, 0.5]), ties.slot_node // 2, layer, u, v, signs
    )
    assert z == pytest.approx([2, 2, 2])


@pytest.mark.parametrize(
    ("by", "z", "n_tests"), [(None, 1.8, 1), ("layer", 1.9, 2), ("time", 1.9, 2)]
)
def test_the_p_value_is_one_sided_and_pays_for_a_second_test(by, z, n_tests, monkeypatch):
    scores = iter([(1.8, np.array([2.0, 1])), (1.9, np.array([2.0, 1]))])
    monkeypatch.setattr(find, "z_scores", lambda *_, **__: next(scores))
    found = nxm.find_communities([CLIQUES] * 2, by=by, resolution=1)
    assert found.pvalue == pytest.approx(n_tests * stats.norm.sf(z))
    assert list(found.layer_table.column("p").values()) == pytest.approx(stats.norm.sf([2, 1]))
    assert list(found.layer_table.column("carries").values()) == [by is None, False]
    assert ("3 communities, as asked, but" in str(found)) == (by is not None)
    assert ("not evident in 1 alone" in str(found)) == (by is None)


@pytest.fixture(scope="module")
def in_time():
    """Node 0 changes cliques in 2003. The slices are given out of order, beside another layer."""
    early = nx.disjoint_union(nx.complete_graph(9), nx.complete_graph(7))
    late = nx.union(nx.complete_graph(range(1, 9)), nx.complete_graph([0, *range(9, 16)]))
    layers = {2003: late, "kin": nx.path_graph(16), 2001: early, 2002: early}
    M = nxm.MultilayerGraph(layers, times={year: year for year in (2001, 2002, 2003)})
    return M, nxm.find_communities(M, by="time", resolution=1, layer_weights={2002: 2})


def test_moves_are_from_the_slice_before_or_from_the_usual_community(in_time):
    M, found = in_time
    assert found.layer_weights == {2001: 0.5, 2002: 1, 2003: 0.5}
    assert found.moves.rows == replace(found, by="layer").moves.rows == [(0, 2003, 0, 1)]
    assert found.communities() == found.communities(2001) == [{*range(9)}, {*range(9, 16)}]
    assert found.communities(2003)[1] == {0, *range(9, 16)}
    assert str(found).endswith("1 node changed community.")
    slices = M.select(found.layers)
    expected = nxm.multilayer_modularity(slices, found, coupling=found.coupling)
    assert found.modularity == pytest.approx(expected)


def test_another_resolution_is_named_if_it_is_about_as_good_and_differs():
    two, four, five = ([np.arange(40) * K // 40] * 2 for K in (2, 4, 5))
    tried = [(1, two, 1.0), (16, four, 0.95), (256, four, 0.92), (4096, five, 0.85)]
    found = result.other_resolutions([Tried(*each, 0.5) for each in tried])
    assert found.rows == [(16, 4, 0.95)]
    assert found.column("communities") == {16: 4}


def test_of_two_communities_of_one_size_the_one_with_more_edges_comes_first():
    G = nx.disjoint_union_all([nx.path_graph(2), nx.star_graph(3), nx.complete_graph(4)])
    found = nxm.find_communities(
        [G, nx.empty_graph(10), nx.Graph([(6, 7)]), nx.Graph()], resolution=0.5
    )
    assert found.communities() == [{6, 7, 8, 9}, {2, 3, 4, 5}, {0, 1}]
    assert (found.communities(1), found.communities(2)) == ([], [{6, 7}])


@pytest.mark.parametrize(
    ("n_edges", "effort"),
    [
        (4999, (12, 2, 1 / 3, 8)),
        (5000, (6, 2, 1 / 3, 3)),
        (150_000, (2, 1, 2 / 3, 1)),
        (2 * 10**6, (2, 1, 4 / 3, 1)),
    ],
)
def test_the_effort_falls_as_a_network_grows(n_edges, effort):
    assert search.effort_for(SimpleNamespace(layer=range(n_edges))) == effort


@pytest.mark.parametrize(
    ("n_edges", "n_tests", "gain"), [(1999, 8, 2), (2000, 4, 2), (20_000, 1, 1)]
)
def test_the_folds_of_a_test_count_as_half_as_many_independent_ones(
    n_edges, n_tests, gain, rng, monkeypatch
):
    scores = iter(range(1, 99))
    monkeypatch.setattr(significance, "_one_fold", lambda *_: np.full(2, next(scores)))
    tensor = to_tensor([sparse.eye_array(n_edges + 1, k=1)])
    ties, nodes = ties_of(tensor)
    z, _ = significance.z_scores(ties, tensor, nodes, None, rng, 1)
    assert z == pytest.approx((n_tests + 1) / 2 * gain**0.5)


def test_a_switch_does_not_end_in_a_hole_of_a_two_mode_layer_whichever_way_it_runs():
    G = nx.DiGraph(nx.complete_bipartite_graph(2, 2))
    tensor = to_tensor([G, nx.complete_graph(4, nx.DiGraph)], missing=nxm.unobserved([(3, 0)]))
    lookup = SimpleNamespace(is_ordered=[False, True])
    layer, u, v = np.array([[0, 0, 0, 1, 1], [0, 3, 1, 0, 3], [3, 0, 3, 3, 0]])
    assert significance._are_hidden(tensor, lookup, layer, u, v).tolist() == [1, 1, 0, 0, 1]


def test_a_switch_keeps_every_degree_and_sets_edges_against_non_edges(rng, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        significance, "_standardised", lambda *x: drawn.append(x[-3:]) or np.ones(2)
    )
    G = nx.gnm_random_graph(30, 100, 0)
    ties, nodes = ties_of(to_tensor([G]))
    significance.z_scores(ties, to_tensor([G]), nodes, lambda *_: (None, None), rng, 1)
    u, v, signs = np.concatenate(drawn, axis=2)
    assert np.array_equal(np.sort([*u[:2], *v[:2]], axis=0), np.sort([*u[2:], *v[2:]], axis=0))
    assert np.array_equal(nx.to_numpy_array(G)[u.astype(int), v.astype(int)], signs > 0)


def test_the_search_for_k_ends_a_doubling_after_the_large_communities_are_too_many(
    rng, monkeypatch
):
    tried = set()

    def recorded(network, resolution, *rest, **options):
        tried.add(resolution)
        return leiden(network, resolution, *rest, **options)

    monkeypatch.setattr(search, "leiden", recorded)
    search.with_so_many(ties_in([nx.caveman_graph(6, 4)]), np.ones(1), 2, rng)
    assert np.log2(sorted(tried)) == pytest.approx([-5 / 3, -4 / 3, -1])


def test_a_start_with_fewer_communities_than_asked_is_passed_over():
    ties = ties_in([CLIQUES] * 2)
    shared = np.repeat(range(4), [5, 5, 3, 2])
    found = coupled.coupled_partitions(ties, shared, np.ones(2), 1.0, None, True, 4, 0)
    assert len(set(found.membership)) == 4


def test_the_bootstrap_gives_each_pair_an_exponential_weight(rng, monkeypatch):
    samples = []
    monkeypatch.setattr(find, "moved", lambda network, *_: samples.append(network.graph.value))
    ties = ties_in([nx.complete_graph(30)])
    find._partition(ties, np.ones(1), np.zeros(30, int), None, 1.0, rng, 1, False)
    assert len(samples) == 12
    assert stats.kstest(np.ravel(samples), "expon").statistic < 0.03


def test_communities_that_are_withheld_have_no_modularity():
    found = nxm.find_communities([nx.complete_graph(6)])
    assert (found.n_communities, found.resolution, found.modularity) == (0, 1, 0)
