import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks.null_networks import interchangeable
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.dependence.patterns import pairwise
from nx_multilayer_recon.dependence.resampling import holm

from .. import dense
from ..masks import unknown


def test_the_sums_by_sender_are_those_of_the_dense_formula():
    A, (missing, hidden) = dense.random_counts(3, 14, True, seed=0), unknown("by layer", 3, 14)
    found = pairwise._sums_of_row(pairwise._laid_out(to_tensor(A, missing=missing), 2, 0), 0)[2, 1]
    a, b = A[[0, 2]] * ~(hidden[0] | hidden[2])
    d = a - (a + b) * a.sum() / (a + b).sum()
    products = d[:, :, None] * d[:, None, :] * (1 - np.eye(14))
    mass = (a + b).sum(axis=1)
    assert found[0] == pytest.approx(dense.ratio(products.sum(axis=(1, 2)), mass).sum())
    assert found[1] == pytest.approx(dense.ratio((products**2).sum(axis=(1, 2)), mass**2).sum())
    assert found[3:] == pytest.approx([(d**2).sum(), (d * d.T).sum(), a.sum(), b.sum()])


def test_holm_s_adjustment_worked_out_on_paper():
    adjusted = holm(np.array([0.04, 0.01, 0.03, 0.6]))
    assert adjusted == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_only_layers_of_different_patterns_differ(planted):
    found = nxm.compare_layers(planted, seed=0)
    differ = np.add.outer(range(4), range(4)) % 2 == 1
    np.testing.assert_array_equal(found.pvalues <= 0.05, differ)
    assert found.effects[differ].min() > 0.2 > found.effects[~differ].max()
    assert found.to_pandas().loc[(0, 1), "most clearly in"] == "community patterns"


def test_unequal_densities_alone_are_seldom_a_difference():
    least = []
    for run, kind in enumerate(["0/1", "counts", "heavy-tailed", "reciprocal", "masked"] * 30):
        M, missing = interchangeable(kind, np.random.default_rng(run), unequal=True)
        least.append(nxm.compare_layers(M, missing=missing, seed=run).pvalues.min())
    assert np.mean(np.array(least) <= 0.05) <= 0.06
    assert 0.02 < np.mean(np.array(least) <= 0.2) <= 0.2


def test_opposite_flows_differ_and_copies_do_not():
    G = nx.DiGraph(nx.complete_bipartite_graph(10, 10).edges)
    found = nxm.compare_layers([G, G.reverse(), G, nx.DiGraph()], seed=0)
    assert found.pvalues[0, 1] < 1e-9
    assert found.effects[0, 1] > 0.9
    assert (found.pvalues[0, 2], found.effects[0, 2], found.pvalues[0, 3]) == (1, 0, 1)
    assert np.isnan(found.effects[0, 3])


def test_weights_differ_by_their_place_and_not_by_their_unit():
    A = np.random.default_rng(0).lognormal(size=(3, 30, 30))
    A[1] *= 1000
    A[2, :15] *= 5
    assert list(nxm.compare_layers(A, seed=0).pvalues[0] <= 0.05) == [False, False, True]
