import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from nx_multilayer_recon._utils.ranking import adjusted_rand_index, auc


@given(st.integers(1, 30), st.integers(1, 5), st.integers(0, 10**6))
def test_measures_are_those_of_scikit_learn(n, n_values, seed):
    rng = np.random.default_rng(seed)
    (a, b), weights = rng.integers(n_values, size=(2, n)), rng.random(n)
    assert adjusted_rand_index(a, b) == pytest.approx(metrics.adjusted_rand_score(a, b))
    truth, all_weights = np.arange(2 * n) < n, np.append(np.ones(n), weights)
    expected = metrics.roc_auc_score(truth, np.append(a, b), sample_weight=all_weights)
    assert auc(a, b, weights) == pytest.approx(expected)
