"""The steps from scores to stated uncertainty, each against a case worked out on paper."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.link_prediction import calibration, intervals, training
from nx_multilayer_recon.link_prediction.calibration import ABSENT, FOUND, KNOWN, UNTESTED, Share
from nx_multilayer_recon.link_prediction.gaps import gap
from nx_multilayer_recon.link_prediction.gaps.gap import n_negatives
from nx_multilayer_recon.link_prediction.gaps.one_layer import favouring_the_periphery
from nx_multilayer_recon.link_prediction.negatives import Negatives


def screened(share, n_tested, seed, n=60_000):
    """Pairs are links with the chance expit(score), and the likeliest non-edges are tested."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(-4, 2, n)
    is_link = rng.random(n) < expit(scores)
    outcome = np.where(is_link & (rng.random(n) > share), KNOWN, UNTESTED)
    tested = np.argsort(np.where(outcome == KNOWN, np.inf, -scores))[:n_tested]
    outcome[tested] = np.where(is_link[tested], FOUND, ABSENT)
    return calibration.tallied(scores, outcome, np.ones(n), None)


def test_the_curve_gives_the_chance_that_an_untested_pair_is_a_link():
    curve = calibration.fit_curve(screened(0.4, 500, 0), 0.4)
    g = expit(np.array([-4.0, -2, 0]))
    expected = 0.4 * g / (1 - 0.6 * g)
    assert expit(calibration.on_curve(curve, logit(g))) == pytest.approx(expected, rel=0.12)


@pytest.mark.parametrize("share", [0.1, 0.7])
def test_the_share_is_estimated_with_its_error(share):
    found = np.array([calibration.estimated_share(screened(share, 400, k), 0.2) for k in range(25)])
    z = (logit(found[:, 0]) - logit(share)) / found[:, 1]
    assert abs(z.mean()) < 0.6
    assert 0.6 < z.std() < 1.4


def test_a_round_counts_for_its_share_of_the_non_edges():
    tally = calibration.tallied(np.arange(4.0), np.arange(4), np.array([1, 1, 5, 50]), 0.2)
    assert tally.counts.sum(axis=1) == pytest.approx([1, 1, 1, 10])


@pytest.mark.parametrize("knot", [-3.0, 2.0])
def test_results_set_the_height_and_the_slope_above_even_odds(knot):
    rng = np.random.default_rng(0)
    curve = calibration.Curve(np.array([knot]), np.ones(2), np.array([knot]))
    scores = rng.uniform(-4, 6, 20_000)
    truth = np.array([-4.0, 0, 6]), np.array([-5.0, -1, 2])
    is_link = rng.random(len(scores)) < expit(np.interp(scores, *truth))
    fitted, error = calibration.after_results(curve, scores, is_link, prior_error=1)
    assert calibration.on_curve(fitted, truth[0]) == pytest.approx(truth[1], abs=0.12)
    assert 0.02 < error < 0.05


def test_results_count_only_down_to_where_most_pairs_were_tested():
    counts = np.array([[9, 9, 9], [2, 5, 20], [3, 5, 10], [900, 25, 0]], float)
    tally = calibration.where_most_were_tested(calibration.Tally(np.arange(3), counts, np.ones(1)))
    assert tally.counts.tolist() == [[9, 9, 9], [0, 5, 20], [0, 5, 10], [905, 25, 0]]


def test_the_links_left_are_those_missing_less_those_found():
    # 300 known edges at a share of 0.25 have 100 missing, and exp(1.645 * 0.1) is 1.179.
    left = intervals.left_of_share(Share(0.25, 0.1, 0.5), 300, 40, 10_000, 0.9)
    assert left == (pytest.approx(60), 44, 78)
    assert intervals.left_of_share(Share(0.2, np.inf, 0.5), 300, 0, 10_000, 0.9) == (75, 0, 300)


def test_the_variance_of_the_hits_is_the_sum_of_a_dense_covariance():
    p = np.array([0.2, 0.5, 0.7, 0.4])
    ends = np.array([[0, 0, 1, 4], [1, 2, 3, 5]])  # node 1 is unknown
    level_error = np.full(4, 0.1)
    correlation = np.eye(4)
    correlation[0, 1] = correlation[1, 0] = intervals.AT_A_NODE
    correlation[0, 2] = correlation[2, 0] = intervals.AT_AN_UNKNOWN_NODE
    own = p * (1 - p)
    expected = np.sqrt(own) @ correlation @ np.sqrt(own)
    expected += (0.1 * own.sum()) ** 2 + (4 * 0.45 * 0.55 * intervals.OF_A_LIST) ** 2
    outcomes = intervals.Outcomes(p, ends, ends == 1, level_error)
    assert intervals._variance(outcomes) == pytest.approx(expected)


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
@pytest.mark.parametrize(("n", "a", "b"), [(200, 3, 9), (8, 1.5, 1), (30, 0.7, 0.7), (3, 0.4, 0.5)])
def test_a_beta_binomial_count_gets_its_own_central_interval(n, a, b, level):
    count = stats.betabinom(n, a, b)
    assert intervals._count_interval(n, count.mean(), count.var(), level) == count.interval(level)


def test_the_negative_samples_grow_with_the_edges_between_two_limits():
    sizes = [n_negatives(n_edges) for n_edges in (100, 20_000, 10**6)]
    assert sizes == [40_000, 60_000, 90_000]


def test_a_total_errs_by_chance_by_its_level_and_as_any_list_does():
    factor = np.exp(stats.norm.ppf(0.9) * np.sqrt(0.3**2 + intervals.OF_A_LIST**2 + 1 / 50))
    assert intervals.left_of_total(50, 0.3, 999, 0.8) == (50, 50 // factor, -(-50 * factor // 1))
    assert intervals.left_of_total(50, 0.3, 60, 0.8)[2] == 60
    # Under a stated share, the 300 known and the 100 missing are two Poisson counts.
    assert intervals.left_of_share(Share(0.25, 0, 1), 300, 0, 999, 0.9)[1:] == (82, 121)


def test_the_share_lies_between_two_estimates_that_are_each_pooled_by_precision(monkeypatch):
    monkeypatch.setattr(training, "estimated_share", lambda tally, guess: tally)
    screens = [[(0.1, 0.1), (0.4, 0.2)], [(0.6, 0.2), (0.4, 0.2)]]
    variance = (1 / 125 + 1 / 50) / 2 + stats.uniform(scale=0.2 / (0.3 * 0.7)).var()
    assert training._share_from_tests(screens, 0.2, 0.25) == pytest.approx(
        (0.3, variance**0.5, 0.3)
    )


def test_a_share_that_is_lent_may_differ_as_the_layers_own_do():
    own = {layer: Share(expit(x), 0.1, 1) for layer, x in enumerate([-2.0, 6])}
    assert training._lent(Share(expit(-1), 12, 1), own).error == pytest.approx(13)


def test_thinned_and_dealt_samples_keep_the_odds():
    rng = np.random.default_rng(0)
    negatives = Negatives(np.arange(12), np.arange(12), np.full(12, 5.0))
    fold = gap.thinned(gap.Fold(0, None, np.arange(80).reshape(2, -1), negatives), 10, rng)
    assert (len(set(fold.edges[0])), fold.negatives.sample_weight.sum()) == (10, 15)
    for n_each in 4, 6, 99:
        parts = gap.dealt(negatives, 3, n_each, rng)
        assert {len(part.source) for part in parts} == {min(n_each, 12)}
        assert [part.sample_weight.sum() for part in parts] == pytest.approx([60] * 3)
        assert np.ptp(np.bincount(np.hstack([part.source for part in parts]), minlength=12)) <= 1


def test_edges_between_less_studied_nodes_weigh_more():
    tensor = to_tensor([nx.Graph([*nx.star_graph(16).edges, (17, 18)])])
    fold = gap.Fold(0, None, np.array([[0, 17], [1, 18]]), gap.NO_NEGATIVES)
    (found,) = favouring_the_periphery(gap.Round(0, None, [fold], 0), tensor).folds
    assert found.edge_weight == pytest.approx([2 / 3, 4 / 3])  # 16 ** -0.25 against 1


def test_the_bound_on_the_share_is_a_one_sided_limit_of_the_odds():
    # At the top, 50 hidden edges of a fifth stand for 250, beside 45 non-edges and 5 added.
    scores, is_known = np.repeat([1.0, 1, 0], [50, 45, 900]), np.arange(995) < 50
    odds = 50 / 250 * np.exp(stats.norm.ppf(0.95) * np.sqrt(5 / 50 + 1 / 50))
    found = calibration.missing_share_bound(scores, is_known, np.ones(995), 0.2)
    assert found == pytest.approx(odds / (1 + odds), rel=1e-3)


def test_no_list_is_promised_more_hits_than_there_are_links_left():
    M = nxm.planted_multilayer_graph(60, 2, 2, seed=0)
    model = nxm.fit_link_model(M, 0, missing_share=0.5, seed=0)
    every_pair = list(nx.non_edges(M.layers[0]))
    # Beside n known edges, n are missing, with a variance of 2 / n in the logarithm.
    n = M.number_of_edges(0)
    most = np.ceil(n * np.exp(stats.norm.ppf(0.9) * np.sqrt(2 / n)))
    assert model.hits_interval(every_pair, 0.8)[1] == model.links_left(0.8)[2] == most
    assert model.hits_interval([*every_pair, *M.layers[0].edges], 0.8)[1] == most + n
