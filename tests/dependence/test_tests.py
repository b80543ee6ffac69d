import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import nx_multilayer_recon as nxm
from benchmarks.calibration import rejections
from benchmarks.null_networks import NULL_CASES, POWER_CASES
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.dependence.patterns.contrasts import crowding, redundant_sizes
from nx_multilayer_recon.dependence.patterns.observations import Observations

from .. import dense

NESTED = {
    "redundant": ({}, 3 * 6),
    "dependent": ({"null": "dependent", "n_layer_groups": 2}, 2 * 4),
    "redundant in dependent": ({"alternative": "dependent", "n_layer_groups": 2}, 18 - 8),
    "two dependent": (
        {"null": "dependent", "alternative": "dependent", "n_layer_groups": (1, 2)}, 15 - 8
    ),
}  # fmt: skip


@pytest.mark.parametrize(("models", "df"), NESTED.values(), ids=NESTED)
def test_chi_square_is_twice_the_gain_against_its_distribution(planted, models, df):
    test = nxm.layer_dependence_test(planted, 3, method="chi2", seed=0, **models)
    gain = test.alternative_fit.log_likelihood - test.null_fit.log_likelihood
    assert test.null_fit.converged
    assert test.df == df
    assert test.statistic == test.likelihood_ratio == 2 * gain
    assert test.pvalue == pytest.approx(stats.chi2.sf(2 * gain, df))
    assert "rejects too often" in str(test)


def test_one_community_gives_the_g_test_of_the_layer_totals():
    G = nx.complete_graph(6)
    test = nxm.layer_dependence_test([G, nx.cycle_graph(6)], 1, method="chi2", tol=1e-12, seed=0)
    expected = stats.power_divergence([15, 6], lambda_="log-likelihood")
    assert (test.statistic, test.pvalue) == pytest.approx(expected)


@given(st.sampled_from(list(NESTED)), st.booleans(), st.integers(0, 10**6))
def test_no_likelihood_ratio_is_negative(name, directed, seed):
    A = dense.random_counts(4, 12, directed, seed, mean=0.05)
    quick = {"n_init": 1, "max_iter": 20, "tol": 0, "seed": seed}
    test = nxm.layer_dependence_test(A, 3, method="chi2", **quick, **NESTED[name][0])
    assert test.likelihood_ratio >= 0


@pytest.mark.parametrize("name", ["redundant", "redundant in dependent", "two dependent"])
def test_split_rejects_only_strong_differences(name):
    def pvalue(model):
        M = nxm.planted_matrices(60, 4, 3, model=model, mean_degree=60, seed=0)
        return nxm.layer_dependence_test(M, 3, method="split", seed=0, **NESTED[name][0]).pvalue

    assert pvalue("dependent") < 1e-6
    assert pvalue("redundant") == 1


@pytest.mark.parametrize(("n_layers", "mean"), [(3, 0.4), (3, 5), (7, 0.2)])
def test_crossfit_statistic_is_that_of_the_plain_formula(n_layers, mean):
    tensor, rng = (
        to_tensor(dense.random_counts(n_layers, 12, True, 0, mean)),
        np.random.default_rng(0),
    )
    pairs = Observations.of(tensor, 19, rng)
    unweighted, x = rng.random((len(pairs.source), 4)), pairs.counts.toarray()
    features = unweighted * pairs.weight[:, None]
    z = x - x.mean(axis=1, keepdims=True)
    between_layers = np.linalg.pinv(z.T @ z, rcond=1e-9)
    leverage = np.einsum("pl,lm,pm->p", z, between_layers, z)
    between_features = np.linalg.inv(features.T * leverage @ features)
    sizes = []
    for signs in pairs.signs[pairs.sign_row].T:
        S = z.T * signs @ features
        square = between_layers @ S @ between_features @ S.T
        sizes.append(np.trace(square @ square) ** 0.5)
    sizes[0] /= crowding(len(set(pairs.clump)), n_layers - 1, 4)
    (found,) = redundant_sizes(pairs, unweighted)
    np.testing.assert_allclose(found, sizes / np.mean(sizes[1:]), rtol=1e-4)


@pytest.mark.parametrize(
    "name", ["reciprocal", "closure of a fixed number", "cliques, one pattern", "teams with hubs"]
)
def test_a_further_pattern_is_seldom_spurious(name):
    case = NULL_CASES[name]
    assert rejections(case, case.null_patterns, case.null_patterns, range(10)) <= 1 / 10


def test_the_cross_fitted_test_of_redundancy_bears_triangles():
    assert rejections(NULL_CASES["triadic closure"], 1, None, range(8), "crossfit") <= 1 / 8
    assert rejections(*POWER_CASES["two patterns, N=90"], None, range(3), "crossfit") == 1


def test_closure_weights_count_common_neighbours_within_one_layer():
    A = dense.random_counts(3, 15, True, seed=0, mean=0.2)
    tensor, linked = to_tensor(A), np.sign(A + A.mT)
    pairs = Observations.of(tensor, 19, np.random.default_rng(0))
    expected = (1 + (linked @ linked).max(axis=0)[pairs.source, pairs.target] / 3) ** -2
    np.testing.assert_allclose(pairs.weight, expected)


def clumps_of(layers):
    tensor = to_tensor(layers)
    pairs = Observations.of(tensor, 19, np.random.default_rng(0))
    found = {}
    for u, v, clump in zip(pairs.source, pairs.target, pairs.clump, strict=True):
        found.setdefault(clump, set()).add(frozenset(tensor.nodes.labels[k] for k in (u, v)))
    return list(found.values())


def test_a_pair_belongs_to_the_largest_clique_that_any_layer_has_around_it():
    teams = nx.compose(nx.complete_graph("abcde"), nx.complete_graph("efg"))
    others = nx.Graph(["ab", "ah", "bh", "hi"])
    assert sorted(map(len, clumps_of([teams, others]))) == [1, 2, 3, 10]


def test_an_almost_complete_layer_is_covered_by_few_cliques():
    G = nx.gnp_random_graph(120, 0.98, seed=0)
    assert len(clumps_of([G, G])) < 120


def test_a_team_that_lacks_some_edges_is_one_clump():
    team = nx.complete_graph(12)
    team.remove_edges_from(nx.cycle_graph(12).edges)
    assert max(map(len, clumps_of([team, nx.path_graph(range(12, 60))]))) == 66 - 12
    # Among few nodes, the same group is a community.
    assert max(map(len, clumps_of([team, nx.path_graph(range(12, 20))]))) < 66 - 12


@given(st.integers(0, 10**6))
def test_the_clumps_of_a_sparse_network_do_not_depend_on_the_layers(seed):
    triangles = nx.disjoint_union_all([nx.complete_graph(3)] * 20)
    layers = [nx.empty_graph(60) for _ in range(3)]
    for edge, layer in zip(
        triangles.edges, np.random.default_rng(seed).integers(3, size=60), strict=True
    ):
        layers[layer].add_edge(*edge)
    assert list(map(len, clumps_of(layers))) == [3] * 20


@pytest.mark.parametrize(
    "name", ["patterns that cancel, N=90", "three patterns, sparse, N=60", "teams, N=150"]
)
def test_the_default_finds_clear_differences(name):
    case, n_patterns = POWER_CASES[name]
    assert rejections(case, n_patterns, n_patterns - 1, range(3)) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"null": "independent"}, "the same independent model"),
        ({"null": "independent", "alternative": "redundant"}, "must be nested"),
        ({"null": "dependent", "n_layer_groups": 4}, "not distinct"),
        ({"null": "dependent", "n_layer_groups": 3, "n_communities": 2}, "at most 3 patterns"),
        ({"null": "dependent", "alternative": "dependent", "n_layer_groups": 2}, "distinct only"),
        ({"alternative": "dependent", "n_layer_groups": 2}, "only the independent alternative"),
        ({"null": "dependent", "n_layer_groups": 2, "method": "permutation"}, "only the redundant"),
        ({"missing": nxm.unobserved(sources=range(90), layers=1)}, "no pair of layer 1"),
        ({"method": "bootstrap"}, "must be one of"),
    ],
)
def test_impossible_tests_are_refused_with_the_reason(planted, options, cause):
    with pytest.raises(nxm.InputError, match=cause):
        nxm.layer_dependence_test(planted, **{"n_communities": 3} | options)


@pytest.mark.parametrize("method", ["chi2", "split"])
def test_the_published_tests_need_whole_counts(method):
    with pytest.raises(nxm.InputError, match="whole numbers"):
        nxm.layer_dependence_test(np.full((2, 3, 3), 0.5), 1, method=method)


def test_krackhardt(krackhardt):
    test = nxm.layer_dependence_test(krackhardt, 3, method="chi2", seed=0)
    assert test.df == 180
    assert test.statistic == pytest.approx(818, rel=0.1)  # the authors count the diagonal too
    verdict = nxm.layer_dependence(krackhardt, 3, seed=0)
    assert verdict.model == "dependent"
    assert (verdict.perhaps or verdict.n_layer_groups) >= 3  # 21 nodes have too few clumps to tell
