import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import nx_multilayer_recon as nxm
from benchmarks.null_networks import Case
from benchmarks.ties import holes, rewired, with_copies
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.mask import Mask
from nx_multilayer_recon.dependence.ties.clumps import clumpiness
from nx_multilayer_recon.dependence.ties.degree_model import fit_degree_model
from nx_multilayer_recon.dependence.ties.overlap_test import OverlapTest

from .. import dense
from ..masks import FORMS, unknown


def spread(A, mask, community):
    """Return the degree model as an N x N array, with 0 where a pair is unobserved."""
    nodes = np.arange(len(A))
    model = fit_degree_model(*np.nonzero(A), mask, community)
    P = np.pad(model.probability, (0, 1))[
        np.ix_(model.senders.of(nodes), model.receivers.of(nodes))
    ]
    is_hidden = mask.hides(*np.divmod(np.arange(A.size), len(A))).reshape(A.shape)
    return P * ~is_hidden * ~np.eye(len(A), dtype=bool)


def test_the_model_has_the_degrees_and_the_edges_between_communities():
    A = Case(n=50, degree=4).draw(1, np.random.default_rng(0))[0]
    A[:5] = 0
    group = np.arange(50) % 3
    P = spread(A, Mask.of_nodes(50, np.arange(5), "sources"), np.array([group, group]))
    for total in (
        lambda X: X.sum(0),
        lambda X: X.sum(1),
        lambda X: X[group == 0][:, group == 1].sum(),
    ):
        # Nodes of one class differ a little, in the cell that their absent loop would fall in.
        np.testing.assert_allclose(total(P), total(A), atol=0.3)


def test_a_node_that_is_seldom_observed_still_gets_its_degree():
    A = np.roll(np.eye(40), 1, axis=1) + np.roll(np.eye(40), 2, axis=1)
    is_hidden = np.zeros((1, 40, 40), bool)
    is_hidden[0, 0, 3:30] = True
    (mask,) = to_tensor(A[None], missing=is_hidden).masks
    assert spread(A, mask, np.zeros((2, 40), int))[0].sum() == pytest.approx(2, abs=0.1)


@given(st.sampled_from(FORMS), st.booleans(), st.booleans(), st.integers(1, 3), st.integers(0, 999))
def test_the_sums_by_class_are_those_over_all_pairs(form, directed, reverse, K, seed):
    missing, _ = unknown(form, 3, 14, seed)
    tensor = to_tensor(dense.random_counts(3, 14, directed, seed), missing=missing).unweighted()
    community = np.random.default_rng(seed).integers(K, size=(2, 14))
    A = np.array([tensor.matrix(layer).toarray() for layer in range(3)])
    P = np.array([spread(a, mask, community) for a, mask in zip(A, tensor.masks, strict=True)])
    test = OverlapTest.of(tensor, community, 1, False)
    found = test._moments(1, np.arange(3), reverse, test._scratch())
    for moment, X in zip(found.T, (A - P, P * (1 - P)), strict=True):
        np.testing.assert_allclose(moment, (X[1] * (X.mT if reverse else X)).sum((1, 2)), atol=1e-9)


def test_regular_layers_expect_the_product_of_their_densities():
    G, H = nx.random_regular_graph(6, 100, seed=0), nx.random_regular_graph(10, 100, seed=1)
    found = nxm.shared_ties([G, H])
    n_shared = nx.intersection(G, H).number_of_edges()
    assert found.observed.tolist() == [[300, n_shared], [n_shared, 500]]
    assert found.expected[0, 1] == pytest.approx(300 * 500 / 4950, rel=1e-3)
    law = stats.hypergeom(4950, 300, 500)
    mid_p = law.sf(n_shared) + law.pmf(n_shared) / 2
    assert found.pvalues[0, 1] == pytest.approx(mid_p, abs=0.02)


def with_hubs(directed, rng):
    activity = rng.pareto(1.8, 150) + 0.3
    activity[120:] = 0
    A = rng.random((2, 150, 150)) < np.outer(activity, activity) * 700 / activity.sum() ** 2
    A &= ~np.eye(150, dtype=bool)
    return [sparse.csr_array(1.0 * (a if directed else np.triu(a) | np.triu(a).T)) for a in A]


@pytest.mark.parametrize("kind", ["none", "non-respondents", "hidden pairs"])
@pytest.mark.parametrize("directed", [False, True])
def test_p_values_are_uniform_over_graphs_with_the_same_degrees(directed, kind):
    rng = np.random.default_rng(0)
    layers = with_hubs(directed, rng)
    draws = ([rewired(A, rng) for A in layers] for _ in range(100))
    pvalues = [nxm.shared_ties(M, missing=holes(kind, 150, rng)).pvalues[0, 1] for M in draws]
    assert stats.kstest(np.multiply(pvalues, 0.9 if directed else 1), "uniform").statistic < 0.2
    assert nxm.shared_ties(with_copies(*layers, rng)).pvalues[0, 1] < 0.001


def test_returned_ties_are_not_counted_as_twice_the_evidence():
    G, H = nx.gnm_random_graph(40, 150, seed=0), nx.gnm_random_graph(40, 150, seed=1)
    H.add_edges_from(list(G.edges)[:20])
    plain = nxm.shared_ties([G, H]).pvalues[0, 1]
    assert 1e-6 < plain < 0.1
    both_ways = nxm.shared_ties([G.to_directed(), H.to_directed()])
    assert both_ways.pvalues[0, 1] * 0.9 == pytest.approx(plain, rel=0.02)
    assert nxm.shared_ties([G, H.to_directed()]).pvalues[0, 1] == pytest.approx(plain, rel=0.02)


@pytest.mark.parametrize("density", [0.03, 0.5])  # the sparse count of cycles, and the dense one
def test_clumpiness_is_a_sum_over_four_cycles(density):
    A = np.random.default_rng(0).random((40, 50)) < density
    A[:5, :6] = A[-6:, -5:] = A[20] = True
    R = A - np.outer(A.sum(axis=1), A.sum(axis=0)) / A.sum()
    products = R[:, None] * R  # by two senders and a receiver
    cycles = products.sum(axis=2) ** 2 - (products**2).sum(axis=2)
    expected = (cycles.sum() - cycles.trace()) / (R**2).sum() ** 2
    assert expected > 0
    assert clumpiness(*np.nonzero(A)) == pytest.approx(expected)


def halves(n, n_moved):
    """Mark half of n nodes, and another half that has all but `n_moved` of the first."""
    first = np.arange(n) < n // 2
    return first, np.roll(first, n_moved)


@pytest.mark.parametrize("n_moved", [20, 18, 16, 14])
def test_two_cliques_against_two_are_judged_as_by_fishers_exact_test(n_moved):
    M = [(half[:, None] == half) & ~np.eye(100, dtype=bool) for half in halves(100, n_moved)]
    law = stats.hypergeom(100, 50, 50)
    mid_p = 2 * law.cdf(n_moved) - law.pmf(n_moved)
    assert 0.8 * mid_p < nxm.shared_ties(M).pvalues[0, 1] < 10 * mid_p


def test_two_bicliques_against_two_are_judged_no_more_boldly_than_by_their_exact_law():
    M = []
    for half in halves(60, 10):
        M.append(nx.bipartite.from_biadjacency_matrix(sparse.csr_array(half[:, None] == half)))
    # The overlap is the product of the two sides' agreements.
    agreement = np.arange(31) - 15
    chance = stats.hypergeom(60, 30, 30).pmf(np.arange(31))
    exact = np.outer(chance, chance)[np.outer(agreement, agreement) >= 5 * 5].sum()
    assert exact < nxm.shared_ties(M).pvalues[0, 1] < 0.02


def test_communities_explain_what_degrees_do_not():
    rng = np.random.default_rng(0)
    M = [nx.random_partition_graph([40] * 4, 0.25, 0.01, seed=k) for k in range(2)]
    assert nxm.shared_ties(M).pvalues[0, 1] < 1e-6
    assert nxm.shared_ties(M, given="communities", seed=0).pvalues[0, 1] > 0.05
    copied = with_copies(*(nx.to_scipy_sparse_array(G, range(160)) for G in M), rng)
    assert nxm.shared_ties(copied, given="communities", seed=0).pvalues[0, 1] < 0.001


def test_two_mode_layers_are_judged_on_the_pairs_that_can_exist():
    M = [nx.bipartite.gnmk_random_graph(60, 60, 700, seed=k) for k in range(2)]
    assert nxm.shared_ties(M).expected[0, 1] == pytest.approx(700**2 / 3600, rel=0.05)


def test_p_values_allow_for_the_number_of_pairs():
    M = [nx.gnm_random_graph(60, 200, seed=k) for k in range(5)]
    M[1].add_edges_from(list(M[0].edges)[:30])
    alone, among = (nxm.shared_ties(M[:n]).pvalues[0, 1] for n in (2, 5))
    assert among == pytest.approx(10 * alone)


def test_copies_mirrors_and_unions_are_named():
    a, b = (nx.gnm_random_graph(50, 120, seed=k, directed=True) for k in range(2))
    almost = nx.compose(a, b)
    almost.add_edge(0, "new")
    M = {"a": a, "b": b, "copy": a.copy(), "back": b.reverse(), "either": nx.Graph(a)}
    found = nxm.shared_ties(M | {"any": nx.compose(a, b)})
    assert [tuple(row.values()) for row in found.derived] == [
        ("copy", "copy", ["a"]),
        ("back", "mirror", ["b"]),
        ("either", "union", ["a", "a reversed"]),
        ("any", "union", ["a", "b"]),
    ]
    assert "Layer any is the union of a and b." in str(found)
    assert found.table.row(("b", "back", True))["excess"] == 1
    assert found.table.row(("b", "back", False))["p"] > 0.05
    assert ("a", "either", True) not in found.table.column("p")
    assert not nxm.shared_ties([a, b, almost]).derived


def test_a_copy_is_known_on_the_pairs_that_both_observe():
    G = nx.gnm_random_graph(50, 200, seed=0, directed=True)
    few, most = (nxm.unobserved(sources=range(n), layers=1) for n in (10, 45))
    assert nxm.shared_ties([G, G], missing=few).derived.column("is") == {1: "copy"}
    assert not nxm.shared_ties([G, G], missing=most).derived


@pytest.mark.parametrize(
    ("n_layers", "options", "cause"),
    [(1, {}, "two layers"), (2, {"given": "x"}, "one of"), (2, {"n_communities": 2}, "only with")],
)
def test_bad_arguments_are_refused(n_layers, options, cause):
    with pytest.raises(nxm.InputError, match=cause):
        nxm.shared_ties([nx.path_graph(4)] * n_layers, **options)
