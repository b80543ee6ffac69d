"""The test of shared ties and its table, beside SciPy's laws and dense formulas."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.mask import Mask
from nx_multilayer_recon.dependence.ties import degree_model, overlap_test, shared
from nx_multilayer_recon.dependence.ties.clumps import clumpiness
from nx_multilayer_recon.dependence.ties.overlap_test import OverlapTest
from tests import dense

from .test_shared import spread


def mid_p(law, count):
    return law.sf(count) + law.pmf(count) / 2


def test_the_tail_is_poisson_s_without_clumps_and_a_negative_binomial_with_them():
    found = overlap_test._upper_tail(np.array([4.0, 5]), np.array([3.0, 18]), np.array([0, 2 / 9]))
    # With a variance of 18, twice the mean, the skewness is the root of 2 / 9 above Poisson's.
    clumped = stats.nbinom(9, 0.5)
    assert (clumped.var(), clumped.stats("s")) == pytest.approx((18, 18**-0.5 + (2 / 9) ** 0.5))
    assert found == pytest.approx([mid_p(stats.poisson(3), 7), mid_p(clumped, 14)], rel=1e-4)


@pytest.mark.parametrize("reverse", [False, True])
def test_returned_ties_and_clumps_enter_the_tail_as_the_dense_formula_has_them(
    reverse, monkeypatch
):
    A = np.sign(dense.random_counts(2, 20, True, seed=0, mean=0.1))
    A = np.sign(A + np.sign(dense.random_counts(2, 20, False, seed=1, mean=0.1)))
    A[:, :7, :7] = 1 - np.eye(7)
    tensor, community = to_tensor(A), np.zeros((2, 20), int)
    P = np.array([spread(a, Mask.empty(20), community) for a in A])
    R, V = A - P, P * (1 - P)
    lump = 1 + np.prod([np.sum(r * r.T) / np.sum(r * r) for r in R])
    turned = np.transpose if reverse else np.asarray
    excess, variance = (np.sum(X[0] * turned(X[1])) for X in (R, V))
    kurtosis = 12 * np.prod([clumpiness(*np.nonzero(a)) for a in A])
    assert lump > 1.1
    assert kurtosis > 0

    monkeypatch.setattr(overlap_test, "_upper_tail", lambda *moments: np.array(moments))
    found = OverlapTest.of(tensor, community, 1, False).overlap(0, np.array([1]), reverse)
    assert found.pvalues.ravel() == pytest.approx([excess / lump, variance / lump, kurtosis])
    assert found.expected == pytest.approx(np.sum(A[0] * turned(A[1])) - excess)


def test_the_degree_model_is_the_logit_with_a_term_for_each_row_column_and_block():
    rng = np.random.default_rng(0)
    n_pairs = rng.integers(500, 900, (4, 5))
    n_edges = rng.binomial(n_pairs, rng.uniform(0.1, 0.6, (4, 5)))
    row_group, column_group = np.array([0, 0, 1, 1]), np.array([0, 1, 1, 2, 2])
    n_edges[2:, 0] = 0
    found = degree_model._fitted_probabilities(n_edges, n_pairs, row_group, column_group)
    assert not found[2:, 0].any()
    rows, columns = np.eye(2)[row_group], np.eye(3)[column_group]
    left = n_edges - found * n_pairs
    for margin in left.sum(axis=0), left.sum(axis=1), rows.T @ left @ columns:
        assert np.abs(margin).max() < 0.5
    log_odds = stats.logistic.ppf(found[:2, 1:3])
    assert np.diff(np.diff(log_odds).ravel()) == pytest.approx(0, abs=1e-9)


def test_small_degrees_are_classes_of_their_own_and_large_ones_share_by_twentieths():
    degrees = [19, 20, 21, 22, 200, 209, 210]  # 20 e^2.3 is 199.5, and 20 e^2.35 is 209.7
    ends = np.repeat(range(7), degrees)
    found = degree_model._node_classes(ends, ends[:0], Mask.empty(7), np.zeros(7, int))
    assert found.number.tolist() == [0, 1, 1, 2, 3, 3, 4]


def test_reversed_pairs_get_a_tenth_of_the_level():
    is_tested = np.array([np.triu(np.ones((3, 3), bool), 1)] * 2)
    is_tested[1, :, 2] = False
    pvalues = np.zeros((2, 3, 3))
    pvalues[is_tested] = 0.009, 0.09, 0.99, 0.002
    found = shared.adjusted_pvalues(pvalues, is_tested)
    assert found[is_tested] == pytest.approx([0.03, 0.2, 1, 0.02])
    np.testing.assert_array_equal(found, found.mT)


def test_the_table_puts_significant_pairs_first_and_then_goes_by_excess():
    G = nx.gnm_random_graph(40, 200, seed=0, directed=True)
    edges = list(G.edges)
    M = {"a": G, "part": nx.DiGraph(edges[::3]), "back": nx.DiGraph(edges[1::3]).reverse()}
    M["part"].add_edges_from(nx.gnm_random_graph(40, 30, seed=1, directed=True).edges)
    M["one"] = nx.DiGraph(edges[2:3])  # all of it is in "a", which may be chance
    found = nxm.shared_ties(M)
    assert [row[:3] for row in found.table.rows[:2]] == [("a", "back", True), ("a", "part", False)]
    keys = [(row["p"] > 0.05, -round(row["excess"], 9)) for row in found.table]
    assert keys == sorted(keys)
    row = found.table.row(("a", "part", False))
    n, expected = nx.intersection(G, M["part"]).size(), found.expected[0, 1]
    assert (row["observed"], row["ratio"]) == pytest.approx((n, n / expected))
    assert row["excess"] == pytest.approx((n - expected) / (M["part"].size() - expected))
    assert found.summary.startswith(
        "2 of 6 pairs of layers share more ties than their degrees explain (level 0.05, allowing "
        "for their number). For 1, that shows only with one layer reversed."
    )
    strict = nxm.shared_ties(M, alpha=1e-300)
    assert strict.summary.startswith("There is no evidence")


def test_an_overlap_must_exceed_what_either_partition_explains(monkeypatch):
    M = [nx.random_partition_graph([15] * 2, 0.5, 0.05, seed=k) for k in range(2)]
    true, false = (np.tile(x, (2, 1)) for x in (np.arange(30) // 15, np.arange(30) % 2))
    alone = OverlapTest.of(to_tensor(M), true, 1, False).overlap(0, np.array([1]))
    for first, second in (true, false), (false, true):
        monkeypatch.setattr(shared, "_by_nntuck", lambda *_, own=first: own)
        monkeypatch.setattr(shared, "_by_louvain", lambda *_, own=second: own)
        found = nxm.shared_ties(M, given="communities")
        assert (found.expected[0, 1], found.pvalues[0, 1]) == pytest.approx(np.ravel(alone[1:]))
    assert "up to 7 communities" in found.summary  # one for every four nodes
    assert nxm.shared_ties(M, given="communities", n_communities=3).n_communities == 3


def test_the_smallest_louvain_communities_are_pooled():
    tensor = to_tensor([nx.disjoint_union_all(map(nx.complete_graph, (4, 6, 3, 5)))])
    found = shared._by_louvain(tensor, 3, 0)
    assert found.tolist() == [np.repeat([2, 0, 2, 1], (4, 6, 3, 5)).tolist()] * 2


def test_a_two_mode_layer_s_sides_are_no_clump():
    G = nx.bipartite.gnmk_random_graph(20, 25, 150, seed=0)
    found = OverlapTest.of(to_tensor([G]), np.zeros((2, 45), int), 1, False)
    assert found.clumpiness == pytest.approx([clumpiness(*np.sort(G.edges).T)])
    assert clumpiness(*np.nonzero(nx.to_numpy_array(G))) > 2 * found.clumpiness[0]


def test_the_degree_model_keeps_the_edges_between_a_sender_s_and_a_receiver_s_community():
    rng = np.random.default_rng(0)
    community = np.array([np.arange(40) // 20, np.arange(40) % 2])
    is_alike = community[0][:, None] == community[1]
    A = (rng.random((40, 40)) < np.where(is_alike, 0.5, 0.1)) & ~np.eye(40, dtype=bool)
    P = spread(A, Mask.empty(40), community)
    assert P[is_alike].sum() == pytest.approx(A[is_alike].sum(), rel=0.01)


def test_a_layer_is_at_no_distance_from_itself_in_the_groups():
    layers = [nx.gnm_random_graph(40, 90, seed=seed) for seed in (0, 0, 1)]
    assert nxm.group_layers(layers).distances.diagonal().tolist() == [0, 0, 0]
