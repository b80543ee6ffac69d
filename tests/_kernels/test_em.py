from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.folds import Folds
from nx_multilayer_recon._engine import FitOptions, Model, solve, solve_each
from nx_multilayer_recon._engine.model import random_start
from nx_multilayer_recon._engine.problem import Prepared

from .. import dense
from ..masks import FORMS, unknown

MODELS = [
    Model(3),
    Model(3, "dependent", 2),
    Model(3, "redundant"),
    Model(11, "dependent", 1),
    Model(23),
]
MASKS = ["none", *FORMS, "none + entry folds", "none + tube folds", "joined + entry folds"]


def masked(tensor, kind, seed=0):
    """Return the tensor with some pairs hidden, and a dense array of what is seen."""
    rng, N, L = np.random.default_rng(seed), tensor.n_nodes, tensor.n_layers
    hidden = np.zeros((L, N, N), bool)
    form, _, scheme = kind.partition(" + ")
    if form != "none":
        missing, hidden = unknown(form, L, N, seed)
        tensor = to_tensor(tensor, missing=missing)
    if scheme:
        folds = (Folds.of_entries if scheme == "entry folds" else Folds.of_tubes)(tensor, 4, rng)
        tensor, hidden = (
            folds.hiding(tensor, 1),
            hidden | (folds.of(*np.indices(hidden.shape)) == 1),
        )
    return tensor, ~(hidden if tensor.directed else hidden | hidden.mT) * (1 - np.eye(N))


def start_for(model, tensor, seed=0):
    start = random_start(model, tensor, seed)
    if model.name == "redundant":
        return replace(start, Y=np.ones((tensor.n_layers, 1)), G=start.G[:1])
    return start


def after(n_steps, tensor, model, start):
    return next(solve_each(tensor, model, FitOptions(1, n_steps, 0), [start]))


@pytest.mark.parametrize("kind", MASKS)
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_kernel_follows_the_dense_formulas(model, directed, kind):
    A = dense.random_counts(3, 45, directed, seed=1, mean=1.5)
    tensor, seen = masked(to_tensor(A), kind)
    start = start_for(model, tensor)
    # The kernel visits nodes group by group, and without direction that order matters.
    prepared = Prepared.of(tensor, model)
    order = prepared.observed.nodes.labels[prepared.problem.hidden_targets.members]
    A, seen = (array[:, order][:, :, order] for array in (A, seen))
    expected = start.U[order], start.V[order], start.Y, start.G
    for _ in range(25):
        expected = dense.nntuck_step(
            A, seen, *expected, directed=directed, update_Y=model.name == "dependent"
        )
    fit = after(25, tensor, model, start)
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
    tensor = masked(tensor, kind, seed)[0]
    start = start_for(model, tensor, seed)
    path = np.array([after(n, tensor, model, start).log_likelihood for n in range(1, 12)])
    assert np.isfinite(path).all()
    assert (np.diff(path) >= -1e-9 * (1 + np.abs(path[1:]))).all()


def test_symmetric_update_does_not_cycle():
    A = np.zeros((1, 4, 4))
    A[0, [0, 1, 2, 3], [1, 0, 3, 2]] = 1, 1, 9, 9
    tensor = to_tensor(A, missing=A == 0)
    fit = solve(tensor, Model(1), FitOptions(1, 200, 0), 0)
    assert fit.factors.rates(0, np.array([0, 2]), np.array([1, 3])) == pytest.approx([1, 9])


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("model", MODELS[:3], ids=str)
def test_momentum_ends_at_a_fixed_point_of_plain_em_in_fewer_steps(model, directed):
    layers = nxm.planted_matrices(60, 3, 3, directed=directed, seed=0)
    tensor, seen = masked(to_tensor(layers), "none + entry folds")
    start, A = start_for(model, tensor), np.array([layer.toarray() for layer in layers])
    fast = next(solve_each(tensor, model, FitOptions(1, 5000, 1e-10), [start]))
    rates = dense.rates(*vars(fast.factors).values())
    assert fast.converged
    assert fast.log_likelihood == pytest.approx(dense.log_likelihood(A, seen, rates, directed))
    assert after(50, tensor, model, fast.factors).log_likelihood - fast.log_likelihood < 0.01
    early = next(solve_each(tensor, model, FitOptions(1, 25, 1e-10), [start]))
    assert early.log_likelihood > after(40, tensor, model, start).log_likelihood


def test_a_fit_that_starts_at_an_optimum_comes_back_to_it():
    tensor, model = to_tensor(nxm.planted_matrices(300, 3, 4, seed=0)), Model(4)
    best = solve(tensor, model, FitOptions(5, 5000, 1e-8), 0)
    (again,) = solve_each(tensor, model, FitOptions(1, 1000, 1e-5), [best.factors])
    assert again.log_likelihood == pytest.approx(best.log_likelihood, rel=2e-5)
