from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks.networks import network
from benchmarks.null_networks import Case, Teams, paper_network
from nx_multilayer_recon._kernels import em
from nx_multilayer_recon.dependence.patterns import crossfit


@pytest.mark.parametrize("G", [nx.path_graph(4), nx.empty_graph(4), nx.karate_club_graph()])
def test_equal_layers_give_no_evidence(G):
    verdict = nxm.layer_dependence([G, G, G], seed=0)
    assert (verdict.model, verdict.tests[0].pvalue) == ("redundant", 1)
    assert str(verdict).startswith("No evidence that the layers differ")


def test_too_few_communities_are_named_as_the_limit():
    M = nxm.planted_matrices(150, 5, 2, mean_degree=30, seed=0)
    verdict = nxm.layer_dependence(M, 2, seed=0)
    assert (verdict.model, verdict.n_layer_groups) == ("dependent", 3)
    assert "allow more communities" in str(verdict)


def test_the_synthetic_network_of_the_paper_has_two_patterns():
    verdict = nxm.layer_dependence(paper_network(np.random.default_rng(0)), 2, seed=0, n_jobs=2)
    assert (verdict.model, verdict.n_layer_groups) == ("dependent", 2)
    assert verdict.tests[0].likelihood_ratio > verdict.tests[-1].likelihood_ratio >= 0


def test_large_cliques_of_one_process_give_a_count_that_is_not_firm():
    verdict = nxm.layer_dependence(Teams().draw(1, np.random.default_rng(0)), seed=0)
    assert verdict.n_layer_groups == 1 < verdict.perhaps
    assert verdict.summary == f"The layers need 1 pattern of links, perhaps {verdict.perhaps}."
    assert "a clique counts as one observation" in str(verdict)


def test_splits_that_disagree_give_one_more_pattern_as_possible(planted, monkeypatch):
    clear = nxm.layer_dependence(planted, seed=0)
    assert (clear.n_layer_groups, clear.perhaps) == (2, None)
    assert "between communities, with no firm evidence of more" in clear.summary
    assert "matter little" not in str(clear)
    judge = crossfit.outcome_of_splits
    monkeypatch.setattr(
        crossfit, "outcome_of_splits", lambda sizes: replace(judge(sizes), pvalue_of_a_half=0.05)
    )
    doubtful = nxm.layer_dependence(planted, seed=0)
    assert (doubtful.n_layer_groups, doubtful.perhaps) == (2, 3)
    assert "perhaps 3 (level 0.05). Some of the test's random splits" in str(doubtful)


def test_layers_with_their_own_hubs_are_not_said_to_have_communities():
    rng = np.random.default_rng(0)
    activity = rng.lognormal(0, 1, (2, 150))[[0, 1, 0, 1]]
    A = np.triu(rng.random((4, 150, 150)) < activity[:, :, None] * activity[:, None] / 60, 1)
    verdict = nxm.layer_dependence(A + A.mT, seed=0)
    assert verdict.n_layer_groups == 2
    assert "communit" not in str(verdict)


def test_a_real_but_faint_pattern_is_said_to_matter_little():
    A = Case(n=300, degree=30, contrast=0.08).draw(2, np.random.default_rng(0))
    verdict = nxm.layer_dependence(A, seed=0)
    assert verdict.n_layer_groups == 2
    assert verdict.effect < 0.1
    assert "real but matter little" in str(verdict)


def carriers(verdict):
    return sorted(sorted(pattern["layers"]) for pattern in verdict.patterns)


def test_units_and_huge_weights_do_not_change_the_patterns(planted):
    A = nxm.to_numpy_array(planted, weight="weight")
    plain = nxm.layer_dependence(A, seed=0)
    A[1] *= 1000
    scaled = nxm.layer_dependence(A, seed=0)
    assert scaled.tests[1].statistic == pytest.approx(plain.tests[1].statistic, rel=1e-3)
    assert "weights" in scaled.differences
    A[0, [0, 1], [1, 0]] = A[2, [5, 7], [7, 5]] = 1e12
    for verdict in (plain, scaled, nxm.layer_dependence(A, seed=0)):
        assert carriers(verdict) == [[0, 2], [1, 3]]
        assert [pattern["size"] for pattern in verdict.patterns] == pytest.approx(
            [0.5] * 2, abs=0.05
        )


def test_non_respondents_in_one_layer_are_no_difference():
    A = nxm.to_numpy_array(nxm.planted_matrices(90, 3, 3, model="redundant", directed=True, seed=0))
    A[0, :40] = 0
    assert "node activity" in nxm.layer_dependence(A, seed=0).differences
    missing = nxm.unobserved(sources=range(40), layers=0)
    assert nxm.layer_dependence(A, missing=missing, seed=0).model == "redundant"
    A[1] *= np.random.default_rng(0).random(A[1].shape) < 0.5
    verdict = nxm.layer_dependence(np.sign(A), missing=missing, seed=0)
    assert (verdict.differences, verdict.n_layer_groups) == (("density",), 1)
    assert "whose pairs all layers observe" in str(verdict)


def test_reading_a_verdict_starts_no_fit(planted, monkeypatch):
    verdict = nxm.layer_dependence(planted, seed=0)
    monkeypatch.delattr(em, "iterate")
    assert [test.null_fit.n_layer_groups for test in verdict.tests] == [1, 1, 2]
    assert verdict.tests[0].likelihood_ratio > 100
    assert verdict.to_pandas().loc["redundant", "test"] == "permutation"
    assert list(verdict.to_pandas().rejected) == [True, True, False]


def test_many_layers_are_combined_without_losing_a_pattern():
    M = nxm.planted_matrices(80, 30, 4, model="dependent", n_layer_groups=3, mean_degree=4, seed=0)
    assert carriers(nxm.layer_dependence(M, seed=0)) == [[*range(c, 30, 3)] for c in range(3)]


@pytest.mark.parametrize("seed", range(3))
def test_the_questions_of_a_village_differ(data, seed):
    assert "node activity" in nxm.layer_dependence(network("village 10"), seed=seed).differences
