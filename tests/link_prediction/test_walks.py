import numpy as np
import pytest
from scipy import sparse

from nx_multilayer_recon.link_prediction import walks

from .. import dense

N = 30
SOURCE, TARGET = np.random.default_rng(0).integers(N, size=(2, 200))
A, B = dense.random_counts(2, N, True, seed=0, mean=0.15)
STEP = B / np.maximum(B.sum(axis=1, keepdims=True), 1)
STEPS = [sparse.csr_array(matrix) for matrix in (A, B)]
STEPS.append(STEPS[1])


@pytest.mark.parametrize("largest_dense", [0, N])
def test_sums_are_entries_of_matrix_products(largest_dense):
    walk = walks.Walk(STEPS, walks.Pruning(largest_dense))
    expected = np.array([A, A @ STEP, A @ STEP @ STEP])[:, SOURCE, TARGET]
    np.testing.assert_allclose(walk.sums(SOURCE, TARGET), expected, rtol=1e-5)


def test_a_pruned_walk_drops_what_is_too_faint_for_its_degree():
    pruning = walks.Pruning(largest_dense=0, exact_work=0, work=0, least_reach=7.3)
    faintest = dense.ratio(A.sum(axis=1), 7.3 * (A > 0).sum(axis=1))[:, None] * (B > 0).sum(axis=1)
    expected = A
    for _ in range(2):
        expected = np.where(expected >= faintest, expected, 0) @ STEP
    assert 0.1 < expected.sum() / (A @ STEP @ STEP).sum() < 0.9
    np.testing.assert_allclose(
        walks.Walk(STEPS, pruning).sums(SOURCE, TARGET)[2], expected[SOURCE, TARGET], rtol=1e-5
    )


def test_the_strongest_pairs_are_the_largest_wanted_entries():
    product, found = A @ STEP @ STEP, walks.Walk(STEPS).strongest(np.arange(N), 5, np.less)
    assert sorted(product[tuple(found)]) == pytest.approx(np.sort(np.triu(product, 1), None)[-5:])


@pytest.mark.parametrize("chunk", [7, 1000])
def test_common_neighbours_are_entries_of_a_product(monkeypatch, chunk):
    monkeypatch.setattr(walks, "_CHUNK", chunk)
    found = walks.common_neighbours(sparse.csr_array(A), sparse.csr_array(B), SOURCE, TARGET)
    np.testing.assert_allclose(found, (A @ B.T)[SOURCE, TARGET])


def test_by_default_no_path_of_a_middling_graph_is_dropped():
    rng = np.random.default_rng(0)
    G = sparse.random_array((1000, 1000), density=0.05, format="csr", random_state=rng).sign()
    step = G.toarray() / G.sum(axis=1)[:, None]
    found = walks.Walk([G] * 4).sums(SOURCE, TARGET)[3]
    np.testing.assert_allclose(found, (G @ step @ step @ step)[SOURCE, TARGET], rtol=1e-4)
