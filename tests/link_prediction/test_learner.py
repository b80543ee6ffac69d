from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from nx_multilayer_recon.link_prediction import calibration, regression, trees
from nx_multilayer_recon.link_prediction.learner import Examples, train

RNG = np.random.default_rng(0)
X = RNG.random((3, 6000)).astype(np.float32)


def examples(truth, columns=X):
    return Examples(
        columns, truth, np.ones(len(truth)), np.arange(len(truth)), np.zeros(len(truth), int)
    )


@pytest.mark.parametrize("is_signed", [False, True])
def test_the_regression_is_scikit_learn_s_on_the_features_that_it_may_use(is_signed, monkeypatch):
    monkeypatch.setattr(regression, "_TOLERANCE", 1e-12)
    rng = np.random.default_rng(1)
    truth, weight = rng.random(6000) < expit([3, -2, 1] @ X - 1), rng.uniform(0.5, 2, 6000)
    design, signed = np.vstack([np.ones(6000), X]), np.array([False, True, is_signed, True])
    found = regression.logistic_regression(
        design, truth, weight, 0.0, np.array([0, 5, 5, 5]), signed, np.zeros(4)
    )
    used = [0, 2] if is_signed else [0, 1, 2]
    expected = LogisticRegression(C=1 / 5, tol=1e-9).fit(X[used].T, truth, weight)
    assert found[1:][used] == pytest.approx(expected.coef_[0], abs=1e-3)
    assert (found[2] == 0) == is_signed


def test_a_stump_takes_the_newton_step_of_each_side():
    boosting = {"n_trees": 1, "depth": 1, "learning_rate": 0.5, "ridge": 10, "feature_share": 1}
    columns, truth = np.float32([X[0], X[1] > 0.7]), X[1] > 0.7
    loss = partial(trees.newton_terms, is_edge=truth, sample_weight=np.ones(6000, np.float32))
    stump = trees.boosted_trees(
        columns, loss, np.zeros(6000), truth, np.random.default_rng(0), **boosting
    )
    n = truth.sum()
    steps = np.where(truth, 0.5 * n / (0.25 * n + 10), -0.5 * (6000 - n) / (0.25 * (6000 - n) + 10))
    assert trees.tree_scores(stump, columns) == pytest.approx(0.5 * steps)


def test_the_trees_learn_what_no_sum_of_features_can():
    truth = (X[0] > 0.5) ^ (X[1] > 0.5)
    learner, out_of_fold, _ = train(examples(truth), np.zeros(3, bool), 0)
    assert roc_auc_score(truth, out_of_fold) > 0.95
    scores, parts = learner.scores(X[:, :9]), np.array([learner.contributions(x) for x in X.T[:9]])
    assert np.ptp(scores - parts.sum(axis=1)) < 1e-6
    assert np.abs(parts[:, 2]).max() < 0.3 * np.abs(parts).max()


def test_an_example_is_judged_by_a_fit_that_has_not_seen_it():
    noise = np.random.default_rng(2).random((60, 600)).astype(np.float32)
    truth = np.arange(600) < 200
    learner, out_of_fold, _ = train(examples(truth, noise), np.zeros(60, bool), 0)
    assert (
        roc_auc_score(truth, learner.scores(noise)) > 0.8 > 0.58 > roc_auc_score(truth, out_of_fold)
    )


def test_the_curve_and_the_bound_recover_a_known_process():
    rng, missing, hidden = np.random.default_rng(3), 0.4, 0.2
    scores = rng.normal(0, 4, 200_000)
    p, fate = expit(scores - 3), rng.random(200_000)
    is_known = (rng.random(200_000) < p) & (fate > missing)
    is_hidden = is_known & (rng.random(200_000) < hidden)
    shown = is_hidden | ~is_known
    scores, is_hidden, weight = scores[shown], is_hidden[shown], np.ones(shown.sum())
    outcome = np.where(is_hidden, calibration.KNOWN, calibration.UNTESTED)
    curve = calibration.fit_curve(calibration.tallied(scores, outcome, weight, hidden), missing)
    at = np.array([0.0, 2, 4, 6])
    expected = expit(at - 3) * missing / (1 - expit(at - 3) * (1 - missing))
    assert expit(calibration.on_curve(curve, at)) == pytest.approx(expected, rel=0.08)
    bound = calibration.missing_share_bound(scores, is_hidden, weight, hidden)
    assert missing <= bound < missing + 0.05


@pytest.mark.parametrize("seed", range(10))
def test_a_step_is_the_best_within_the_signs_on_correlated_features(seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(20, 4)) @ rng.normal(size=(4, 200)) + 0.1 * rng.normal(size=(20, 200))
    at, gradient, hessian = rng.random(20), 10 * rng.normal(size=20), design @ design.T
    step = regression._feasible_step(at, gradient, hessian, np.ones(20, bool))
    hessian += 1e-5 * np.diag(hessian.diagonal())  # its guard against rounding
    slope, is_inside = gradient + hessian @ step, at + step > 1e-9
    assert (at + step).min() > -1e-9
    assert np.abs(slope[is_inside]).max() < 1e-6
    assert slope[~is_inside].min() > -1e-6


def test_a_feature_that_hardly_varies_cannot_run_away():
    rng, truth = np.random.default_rng(0), np.arange(4000) < 400
    columns = np.array(
        [rng.exponential(1 + truth), 1 + 1e-3 * (rng.random(4000) + truth)], np.float32
    )
    learner = train(examples(truth, columns), np.ones(2, bool), seed=0)[0]
    usual, absurd = learner.scores(np.array([[1, 1], [1.002, 1e12]], np.float32))
    assert absurd - usual < 1


def test_a_correction_learns_what_its_base_lacks_and_keeps_the_rest():
    rng = np.random.default_rng(1)
    first, second = (rng.random(6000) < expit(slopes @ X - 5) for slopes in ([6, 0, 0], [4, 4, 0]))
    base = train(examples(first), np.zeros(3, bool), 0)
    corrected, _, importance = train(examples(second), np.zeros(3, bool), 0, base=base)
    assert importance[1] > 3 * importance[2] > 0
    before, after = (roc_auc_score(second, x.scores(X)) for x in (base[0], corrected))
    assert after > before + 0.05
    assert expit(corrected.scores(X)).mean() == pytest.approx(second.mean(), rel=0.15)


def test_a_strong_ridge_pulls_a_start_back_although_the_likelihood_falls():
    truth = X[0] > 0.5
    design = np.vstack([np.ones(6000), X[0] - 0.5])

    def fit(start):
        ridge, is_signed = np.array([0, 500.0]), np.zeros(2, bool)
        return regression.logistic_regression(
            design, truth, np.ones(6000), 0.0, ridge, is_signed, np.array(start)
        )

    assert fit([0.0, 20]) == pytest.approx(fit([0.0, 0]), abs=0.05)


@pytest.mark.parametrize("telling", range(8))
def test_a_tree_splits_on_the_telling_feature_with_newton_s_steps(telling):
    from nx_multilayer_recon._kernels.trees import grow

    bins = np.random.default_rng(0).integers(2, size=(8, 100), dtype=np.uint8)
    is_right = bins[telling] == 1
    derivatives = np.complex64(np.where(is_right, -1, 1) + 1j)
    feature, cut, value = np.zeros(1, np.uint32), np.zeros(1, np.uint8), np.zeros(3)
    histogram, node = np.zeros((1, 8, 2), np.complex64), np.zeros(100, np.uint32)
    grow(bins, np.arange(8)[None], derivatives, 1.0, histogram, node, feature, cut, value)
    assert (feature[0], node.tolist()) == (telling, is_right.tolist())
    n_left, n_right = np.bincount(is_right)
    assert value[1:] == pytest.approx([-n_left / (n_left + 1), n_right / (n_right + 1)])
