import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from nx_multilayer_recon._utils.arrays import numbered, positions_among, stable_order
from nx_multilayer_recon._utils.quadratic import constrained_minimum


@given(
    st.sampled_from([0, 1, 50, 6000]), st.sampled_from([3, 10**4, 10**9, 2**62]), st.integers(0, 99)
)
def test_sorting_and_searching_agree_with_numpy(n, limit, seed):
    keys, others = np.random.default_rng(seed).integers(limit, size=(2, n))
    np.testing.assert_array_equal(stable_order(keys), np.argsort(keys, kind="stable"))
    for found, expected in zip(numbered(keys), np.unique(keys, return_inverse=True), strict=True):
        np.testing.assert_array_equal(found, expected)
    ordered = np.unique(np.append(keys[::3], others))
    place = {key: position for position, key in enumerate(ordered)}
    assert positions_among(keys, ordered).tolist() == [place.get(key, len(place)) for key in keys]


@given(st.integers(1, 40), st.sampled_from([0, 3, 30]), st.integers(0, 10**6))
def test_least_squares_with_signs_agrees_with_scipy(n, correlation, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + 5, n)) + correlation * rng.normal(size=(n + 5, 1))
    y, is_signed = rng.normal(size=n + 5), rng.random(n) < 0.8
    expected = lsq_linear(X, y, (np.where(is_signed, 0, -np.inf), np.inf), "bvls", tol=1e-14).x
    assert constrained_minimum(X.T @ X, X.T @ y, is_signed) == pytest.approx(expected, abs=1e-6)
