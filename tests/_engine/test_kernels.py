from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nx_multilayer_recon._engine import FitOptions, Folds, Mask, Model, solve, solve_each
from nx_multilayer_recon._engine.model import random_start
from nx_multilayer_recon._tensor import to_tensor

from .. import dense

MODELS = [Model(3), Model(3, "dependent", 2), Model(3, "redundant"), Model(11, "dependent", 1)]
MASKS = ["none", "entries", "entry folds", "tube folds"]


def masked(tensor, kind, seed=0):
    """Return a mask, and the same as a dense array of what is seen."""
    rng, N, L = np.random.default_rng(seed), tensor.n_nodes, tensor.n_layers
    hidden, mask = np.zeros((L, N, N), bool), None
    if kind == "entries":
        hidden = rng.random(hidden.shape) < 0.15
        mask = Mask.of_entries(tensor, *np.nonzero(hidden))
        hidden = hidden if tensor.directed else hidden | hidden.mT
    elif kind != "none":
        folds = (Folds.of_entries if kind == "entry folds" else Folds.of_tubes)(tensor, 4, rng)
        mask, hidden = folds.hiding(1), folds.of(*np.indices(hidden.shape)) == 1
    return mask, ~hidden * (1 - np.eye(N))


def start_for(model, tensor, seed=0):
    start = random_start(model, tensor, seed)
    if model.name == "redundant":
        return replace(start, Y=np.ones((tensor.n_layers, 1)), G=start.G[:1])
    return start


def after(n_steps, tensor, model, start, mask):
    return next(solve_each(tensor, model, FitOptions(1, n_steps, 0), [start], mask=mask))


@pytest.mark.parametrize("kind", MASKS)
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_kernel_follows_the_dense_formulas(model, directed, kind):
    A = dense.random_counts(3, 45, directed, seed=1, mean=1.5)
    tensor = to_tensor(A)
    mask, seen = masked(tensor, kind)
    start = start_for(model, tensor)
    # The kernel visits nodes group by group, and without direction that order matters.
    order = np.arange(45) if mask is None else np.argsort(mask.group, kind="stable")
    A, seen = (array[:, order][:, :, order] for array in (A, seen))
    expected = start.U[order], start.V[order], start.Y, start.G
    for _ in range(25):
        expected = dense.nntuck_step(
            A, seen, *expected, directed=directed, update_Y=model.name == "dependent"
        )
    fit = after(25, tensor, model, start, mask)
    found = fit.factors.U[order], fit.factors.V[order], fit.factors.Y, fit.factors.G
    np.testing.assert_allclose(dense.rates(*found), dense.rates(*expected), rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-9, atol=1e-12)
    likelihood = dense.log_likelihood(A, seen, dense.rates(*expected), directed)
    assert fit.log_likelihood == pytest.approx(likelihood, rel=1e-9)


@given(
    st.sampled_from(MODELS[:3]), st.booleans(), st.sampled_from(MASKS),
    st.integers(3, 12), st.sampled_from([0.05, 0.5, 20]), st.integers(0, 10**6),
)  # fmt: skip
def test_objective_never_falls(model, directed, kind, n_nodes, mean, seed):
    tensor = to_tensor(dense.random_counts(3, n_nodes, directed, seed, mean))
    mask, start = masked(tensor, kind, seed)[0], start_for(model, tensor, seed)
    path = np.array([after(n, tensor, model, start, mask).log_likelihood for n in range(1, 12)])
    assert np.isfinite(path).all()
    assert (np.diff(path) >= -1e-9 * (1 + np.abs(path[1:]))).all()


def test_symmetric_update_does_not_cycle():
    A = np.zeros((1, 4, 4))
    A[0, [0, 1, 2, 3], [1, 0, 3, 2]] = 1, 1, 9, 9
    tensor = to_tensor(A)
    mask = Mask.of_entries(tensor, *np.nonzero(A == 0))
    fit = solve(tensor, Model(1), FitOptions(1, 200, 0), 0, mask=mask)
    assert fit.factors.rates(0, np.array([0, 2]), np.array([1, 3])) == pytest.approx([1, 9])


@pytest.mark.parametrize("kind", MASKS[1:])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("model", MODELS[:3], ids=str)
def test_masked_entries_change_nothing(model, directed, kind):
    A = dense.random_counts(3, 40, directed, seed=2)
    mask, seen = masked(to_tensor(A), kind)
    options = FitOptions(3, 30, 1e-5)
    first, second = (
        solve(to_tensor(counts), model, options, 5, mask=mask)
        for counts in (A, np.where(seen > 0, A, 50))
    )
    assert first.log_likelihood == second.log_likelihood
    np.testing.assert_array_equal(first.factors.U, second.factors.U)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("draw", [Folds.of_entries, Folds.of_tubes])
def test_held_out_likelihood_is_the_dense_sum(draw, directed):
    A = dense.random_counts(2, 50, directed, seed=3)
    tensor = to_tensor(A)
    folds, factors = draw(tensor, 3, np.random.default_rng(0)), start_for(Model(3), tensor)
    held = (folds.of(*np.indices(A.shape)) == 0) * (1 - np.eye(50))
    density = A[(held == 0) & ~np.eye(50, dtype=bool)].mean()
    rate = 0.999 * dense.rates(factors.U, factors.V, None, factors.G) + 0.001 * density
    expected = dense.log_likelihood(A, held, rate, directed)
    assert folds.held_out_likelihood(tensor, factors, 0) == pytest.approx(expected)
