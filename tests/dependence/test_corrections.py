"""Small corrections that the levels rest on, each against a case worked out by hand."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._engine import rough_fits
from nx_multilayer_recon.dependence.patterns import (
    contrasts,
    crossfit,
    design_effect,
    held_out,
    pairwise,
)
from nx_multilayer_recon.dependence.resampling import Resampling, standardised
from nx_multilayer_recon.nntuck.selection import _sample_non_edges


def test_crowding_is_twice_the_number_of_moments_over_the_square_of_the_clumps():
    assert contrasts.crowding(n_clumps=10, n_contrasts=2, n_features=3) == pytest.approx(1.3)


def test_full_reciprocity_doubles_the_variance_of_a_comparison():
    products, variance, n_cells, squares, total = 60.0, 50.0, 50.0, 200.0, 100.0
    for reciprocal, factor in ((0.0, 1), (squares, 2)):
        sums = np.array([products, variance, n_cells, squares, reciprocal, total, total])
        z = products / np.sqrt(2 * variance * factor)
        assert pairwise._judged(sums)[0] == pytest.approx(stats.chi2.sf(50 + 10 * z, 50))


def test_beside_a_directed_layer_an_undirected_non_edge_counts_both_ways():
    tensor = to_tensor([nx.path_graph(6), nx.path_graph(6, nx.DiGraph)])
    non_edges = _sample_non_edges(tensor, np.random.default_rng(0))
    assert np.bincount(non_edges.layer, non_edges.counts).tolist() == [30 - 10, 30 - 5]


def test_alpha_decides_what_is_called_a_difference(planted):
    assert "4 of 6" in repr(nxm.compare_layers(planted, seed=0))
    assert "0 of 6" in repr(nxm.compare_layers(planted, alpha=1e-300, seed=0))
    for alpha, finding in ((0.1, "is evidence"), (0.01, "is no evidence")):
        test = nxm.layer_dependence_test(planted, 3, n_resamples=19, alpha=alpha, seed=0)
        assert finding in str(test)


def test_the_statistic_is_the_largest_excess_over_the_values_of_k():
    sizes = np.array([[[1.6, 0.8, 1.2], [2.0, 0.5, 1.5]]])  # one split, two K, two resamples
    outcome = crossfit.outcome_of_splits(sizes)
    assert outcome.statistic == pytest.approx(0.6 / 0.2)
    assert outcome.resampled == pytest.approx([-1, 1])
    constant = crossfit.outcome_of_splits(np.ones_like(sizes))
    assert (constant.pvalue, len(constant.resampled)) == (1, 2)


def test_each_half_of_the_splits_is_judged_by_itself_too():
    resampled = np.linspace(0.5, 1.5, 19)
    sizes = np.array([[[own, *resampled]] for own in (1.6, 1.6, 0.42, 0.42)])
    outcome = crossfit.outcome_of_splits(sizes)
    assert (outcome.pvalue, outcome.pvalue_of_a_half) == (10 / 20, 1 / 20)


@pytest.mark.parametrize(("K", "ladder"), [(2, [2]), (5, [2, 4, 5]), (8, [2, 4, 8])])
def test_the_ladder_has_each_k_once(K, ladder):
    assert Resampling(19, K).rungs(to_tensor([nx.path_graph(20)])) == ladder


def test_rounding_is_no_variation():
    reference = np.array([[1e9, 1.0], [1e9 + 1e-6, 3.0]])
    assert standardised(np.array([1e9 + 1, 4.0]), reference).tolist() == [-np.inf, 2]


def test_a_sampled_wedge_has_two_distinct_edges_of_one_node():
    stars = to_tensor([nx.disjoint_union_all([nx.star_graph(n) for n in (3, 4, 6)])])
    _, u, v, weight = design_effect._sampled_wedges(stars, np.random.default_rng(0))
    drawn = set(zip(u[weight > 0].tolist(), v[weight > 0].tolist(), strict=True))
    leaves = range(1, 4), range(5, 9), range(10, 16)
    assert drawn == {(a, b) for own in leaves for a in own for b in own if a != b}


def test_a_mutual_tie_counts_once_in_the_table_of_communities():
    rng = np.random.default_rng(0)
    A = (rng.random((3, 12, 12)) < 0.4) * (1 - np.eye(12))
    tensor = to_tensor(A)
    (fit,) = rough_fits(tensor, [2], 0)
    table = held_out._community_table(held_out.HeldOutFit(tensor, tensor, None, fit.factors))
    assert table.sum(axis=(1, 2)).tolist() == (np.maximum(A, A.mT).sum(axis=(1, 2)) / 2).tolist()


@pytest.mark.parametrize("directed", [False, True])
def test_each_pair_of_communities_has_a_cell_of_its_own(directed, monkeypatch):
    community = np.arange(9) % 3
    monkeypatch.setattr(pairwise, "_communities", lambda *_: (community, community))
    tensor = to_tensor([nx.complete_graph(9, nx.DiGraph if directed else nx.Graph)])
    cells = pairwise._laid_out(tensor, 3, 0).cell[0]
    # Six unordered pairs of communities; or nine ordered ones, and three for the ways back.
    assert len(set(cells.tolist())) == (12 if directed else 6)


def test_the_layers_share_the_sample_of_non_edges(monkeypatch):
    monkeypatch.setattr("nx_multilayer_recon.nntuck.selection._MOST_NON_EDGES", 200)
    tensor = to_tensor([nx.path_graph(100)] * 4)
    assert len(_sample_non_edges(tensor, np.random.default_rng(0)).counts) == 200
