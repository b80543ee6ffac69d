"""The steps from scores to stated uncertainty, each against a case worked out on paper."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon.link_prediction import intervals
from nx_multilayer_recon.link_prediction.training import one_layer


def test_the_curve_is_fitted_on_the_scale_of_the_final_features(monkeypatch):
    """If the folds' scores are all moved up, a final score must count for less."""
    M = [nx.random_geometric_graph(80, radius, seed=0) for radius in (0.18, 0.22)]

    def total_probability():
        return sum(p for *_, p in nxm.predict_links(M, layer=0, missing_share=0.05, seed=0))

    usual = total_probability()
    moved = one_layer.on_final_scale
    monkeypatch.setattr(one_layer, "on_final_scale", lambda *arguments: moved(*arguments) + 3)
    assert total_probability() < 0.7 * usual


def test_the_variance_of_the_hits_is_the_sum_of_a_dense_covariance():
    p = np.array([0.2, 0.5, 0.7, 0.4])
    ends = np.array([[0, 0, 1, 4], [1, 2, 3, 5]])  # node 1 is unknown
    level_error = np.full(4, 0.1)
    errors = intervals.SHARED_ERRORS
    correlation = np.eye(4)
    correlation[0, 1] = correlation[1, 0] = errors.at_a_node
    correlation[0, 2] = correlation[2, 0] = errors.at_an_unknown_node
    own = p * (1 - p)
    expected = np.sqrt(own) @ correlation @ np.sqrt(own)
    expected += (0.1 * own.sum()) ** 2 + (4 * 0.45 * 0.55 * errors.level) ** 2
    assert intervals._variance(p, ends, ends == 1, level_error) == pytest.approx(expected)


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
@pytest.mark.parametrize(("n", "a", "b"), [(200, 3, 9), (8, 1.5, 1), (30, 0.7, 0.7), (3, 0.4, 0.5)])
def test_a_beta_binomial_count_gets_its_own_central_interval(n, a, b, level):
    count = stats.betabinom(n, a, b)
    assert intervals._count_interval(n, count.mean(), count.var(), level) == count.interval(level)


def test_the_negative_samples_grow_with_the_edges_between_two_limits():
    sizes = [one_layer.TRAINING.n_negatives(n_edges) for n_edges in (100, 20_000, 10**6)]
    assert sizes == [40_000, 60_000, 90_000]
