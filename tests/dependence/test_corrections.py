"""Small corrections that the levels rest on, each against a case worked out by hand."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.dependence import margins, pairwise
from nx_multilayer_recon.dependence.resampling import Outcome
from nx_multilayer_recon.nntuck.selection import _sample_non_edges


def test_a_null_falls_with_a_later_one_only_at_a_tenth_of_the_level():
    found = [
        SimpleNamespace(outcome=lambda p=p: Outcome(0.0, p, np.zeros(9))) for p in (0.5, 0.4, 0.02)
    ]
    assert [own.pvalue for own in margins.outcomes_in_turn(found)] == pytest.approx(
        [0.2, 0.2, 0.02]
    )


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
