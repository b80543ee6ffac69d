import numpy as np
import pytest
from scipy import sparse

from nx_multilayer_recon._utils import paths

from .. import dense

N = 30
SOURCE, TARGET = np.random.default_rng(0).integers(N, size=(2, 200))
A, B = dense.random_counts(2, N, True, seed=0, mean=0.1)


@pytest.mark.parametrize("exact_work", [0, 1e8])
def test_path_sums_are_entries_of_matrix_products(monkeypatch, exact_work):
    monkeypatch.setattr(paths, "_EXACT_WORK", exact_work)
    step = B / np.maximum(B.sum(axis=1, keepdims=True), 1)
    sums = paths.path_sums([sparse.csr_array(m) for m in (A, step, step)], SOURCE, TARGET)
    expected = np.array([A, A @ step, A @ step @ step])[:, SOURCE, TARGET]
    np.testing.assert_allclose(sums, expected)


@pytest.mark.parametrize("lookup_cost", [0, 1000])
def test_common_neighbours_by_product_and_by_lookup(monkeypatch, lookup_cost):
    monkeypatch.setattr(paths, "_LOOKUP_COST", lookup_cost)
    found = paths.common_neighbours(sparse.csr_array(A), sparse.csr_array(B), SOURCE, TARGET)
    np.testing.assert_allclose(found, (A @ B.T)[SOURCE, TARGET])
