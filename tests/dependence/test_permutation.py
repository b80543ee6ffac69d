import itertools
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import nx_multilayer_recon as nxm
from benchmarks.calibration import NO_FITS, rejections
from benchmarks.null_networks import POWER_CASES, interchangeable
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.dependence.patterns import aspects, settings
from nx_multilayer_recon.dependence.patterns.shuffling import Shuffler

from .. import dense
from ..masks import FORMS, unknown


def as_array(tensor):
    return np.array([tensor.matrix(layer).toarray() for layer in range(tensor.n_layers)])


@given(st.sampled_from(FORMS), st.booleans(), st.integers(0, 10**6))
def test_a_shuffle_keeps_each_pair_s_ties_and_stays_observed(form, directed, seed):
    missing, hidden = unknown(form, 4, 9, seed)
    tensor = to_tensor(dense.random_counts(4, 9, directed, seed, mean=1), missing=missing)
    shuffler = Shuffler.of(tensor)
    before, after = as_array(tensor), as_array(shuffler.with_layers(shuffler.layers(seed)))
    assert not after[hidden].any()
    np.testing.assert_array_equal(*(np.sort(A + 1j * A.mT, axis=0) for A in (before, after)))


def test_all_permutations_are_equally_likely():
    A = np.zeros((4, 2, 2))
    A[:, 0, 1] = 1, 2, 0, 0
    shuffler = Shuffler.of(to_tensor(A, missing=[(0, 1, 3)]))
    seen = Counter(tuple(shuffler.layers(seed)) for seed in range(1200))
    assert set(seen) == set(itertools.permutations(range(3), 2))
    assert stats.chisquare(list(seen.values())).pvalue > 0.01
    assert shuffler.distinct_pools()[0].toarray().tolist() == [[1, 1, 1, 0]]


def test_the_direct_statistics_are_those_of_scipy():
    A = np.sign(dense.random_counts(3, 12, True, seed=0))
    tensor = to_tensor(A)
    density, _, activity, leading = aspects.Aspects.of(tensor, [2], 0).direct(tensor.layer)
    degrees = np.hstack([A.sum(axis=2), A.sum(axis=1)])
    assert 2 * (density - A.sum() * np.log(A.sum() / 3)) == pytest.approx(
        stats.power_divergence(A.sum(axis=(1, 2)), lambda_=0)[0]
    )
    assert activity + 23 * 2 == pytest.approx(stats.chi2_contingency(degrees)[0])
    expected = stats.contingency.expected_freq(degrees)
    assert leading == pytest.approx(np.linalg.norm((degrees - expected) / expected**0.5, 2) ** 2)


@pytest.mark.parametrize("most_refitted", [0, 10**6])
def test_p_values_of_interchangeable_layers_are_uniform(monkeypatch, most_refitted):
    monkeypatch.setattr(aspects, "SAMPLING", settings.Sampling(most_refitted))
    pvalues = []
    for run, kind in enumerate(["0/1", "counts", "heavy-tailed", "reciprocal", "masked"] * 10):
        M, missing = interchangeable(kind, np.random.default_rng(run), unequal=False)
        test = nxm.layer_dependence_test(M, 2, missing=missing, n_resamples=19, seed=run, **NO_FITS)
        pvalues.append(test.pvalue)
    assert np.mean(np.array(pvalues) <= 0.2) <= 0.32
    assert 0.42 < np.mean(pvalues) < 0.68


@pytest.mark.parametrize("name", ["two patterns, sparse, N=40", "patterns that cancel, N=90"])
def test_it_finds_patterns_in_thin_networks(name):
    assert rejections(*POWER_CASES[name], None, range(3)) == 1


def test_it_tells_samples_of_two_malaria_layers_apart(data):
    assert rejections(*POWER_CASES["malaria 5 and 6, 150 edges each"], None, range(3)) == 1


def test_a_large_network_shows_patterns_on_held_out_pairs():
    M = nxm.planted_matrices(3000, 4, 4, model="dependent", mean_degree=6, seed=0)
    assert nxm.layer_dependence_test(M, seed=0).differences[0] == "community patterns"


@pytest.mark.parametrize("aspect", ["density", "weights", "node activity"])
def test_it_names_what_differs(aspect):
    rng = np.random.default_rng(0)
    rates = np.full((3, 60, 60), 0.1)
    rates[0] *= {"density": 2, "node activity": rng.permutation([0.2, 1.8] * 30)[:, None]}.get(
        aspect, 1
    )
    A = (rng.random(rates.shape) < rates) * 1.0
    A[0] *= 3 if aspect == "weights" else 1
    test = nxm.layer_dependence_test(A, seed=0)
    assert test.differences == (aspect,)
    assert f"the layers differ in {aspect}" in str(test)


def test_it_needs_no_pair_that_all_layers_observe():
    rng = np.random.default_rng(0)
    A = rng.random((3, 30, 30)) < np.array([0.1, 0.1, 0.5])[:, None, None]
    hidden = np.zeros_like(A)
    for layer in range(3):
        hidden[layer, layer::3] = True
    assert nxm.layer_dependence_test(A, missing=hidden, seed=0).pvalue == 0.005


@given(st.sampled_from(FORMS), st.booleans(), st.integers(0, 10**6))
def test_swaps_keep_each_layer_s_size_too(form, directed, seed):
    missing, hidden = unknown(form, 4, 9, seed)
    tensor = to_tensor(dense.random_counts(4, 9, directed, seed, mean=0.5), missing=missing)
    shuffler, before = Shuffler.of(tensor), as_array(tensor)
    for layer in shuffler.layers_of_same_sizes(3, np.random.default_rng(seed)):
        after = as_array(shuffler.with_layers(layer))
        assert not after[hidden].any()
        np.testing.assert_array_equal(*((A > 0).sum(axis=(1, 2)) for A in (before, after)))
        np.testing.assert_array_equal(*(np.sort(A + 1j * A.mT, axis=0) for A in (before, after)))


def test_swaps_reach_all_arrangements_of_those_sizes_equally_often():
    shuffler = Shuffler.of(to_tensor([nx.path_graph(3), nx.path_graph(range(2, 6))]))
    draws = shuffler.layers_of_same_sizes(3000, np.random.default_rng(0))
    seen = Counter(tuple(layer) for layer in draws)
    assert set(seen) == set(itertools.permutations([0, 0, 1, 1, 1]))
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_many_layers_of_one_fixed_size_do_not_differ():
    """Shuffles that let the sizes vary reject most of these."""
    pvalues = []
    for run in range(5):
        M = [nx.gnm_random_graph(20, 2, 1000 * run + k, directed=True) for k in range(200)]
        pvalues.append(nxm.layer_dependence_test(M, 2, n_resamples=39, seed=run).pvalue)
    assert np.median(pvalues) > 0.2


def test_layers_of_one_fixed_size_can_still_differ():
    M = [nx.gnm_random_graph(30, 10, seed) for seed in range(40)]
    M[20:] = [nx.relabel_nodes(G, lambda node: node + 15) for G in M[20:]]
    assert "node activity" in nxm.layer_dependence_test(M, seed=0).differences
