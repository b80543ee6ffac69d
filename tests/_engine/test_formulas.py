"""The parts of the factorisation around its kernel, against dense formulas and SciPy."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import linalg, optimize, sparse

from nx_multilayer_recon import _engine as engine
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.mask import Mask
from nx_multilayer_recon._engine import (
    Factors,
    FitOptions,
    Model,
    imputation,
    louvain,
    spectral,
)
from nx_multilayer_recon._engine.model import random_start
from nx_multilayer_recon._engine.problem import Prepared
from nx_multilayer_recon.communities.ties import ties_of

from .. import dense

N, K = 7, 3


@pytest.fixture
def factors():
    rng = np.random.default_rng(0)
    return Factors(*map(rng.random, [(N, K), (N, K), (4, 2), (2, K, K)]))


def rates(factors):
    return dense.rates(factors.U, factors.V, factors.Y, factors.G)


def test_rescaled_factors_keep_their_rates(factors):
    normalised = factors.with_unit_cores().normalised()
    assert rates(normalised) == pytest.approx(rates(factors))
    for sums in normalised.U.sum(axis=0), normalised.V.sum(axis=0), normalised.G.sum(axis=(1, 2)):
        assert sums == pytest.approx(1)


def test_smoothing_mixes_in_the_mean_node_and_softening_the_node_s_mean_share(factors):
    assert pytest.approx(0.999 * factors.V + factors.V.mean(axis=0) / 1000) == factors.smoothed().V
    U = np.array([[1.0, 0, 0], [3, 2, 0]])  # with 1/8 and 7/8 of the communities that exist
    softened = replace(factors, U=U).softened(0.5)
    assert pytest.approx((U + np.outer([1 / 8, 7 / 8], [4, 2, 0])) / 2) == softened.U


def test_edges_and_pairs_are_split_among_the_communities(factors):
    parts = np.einsum("ik,lkm,jm->ijkm", factors.U, factors.W, factors.V)
    out, into = parts.sum(axis=(1, 3)), parts.sum(axis=(0, 2))
    for direction, expected in {"out": out, "in": into, "both": out + into}.items():
        assert factors.expected_edges(direction) == pytest.approx(expected)
    pair, product = (np.array([2]), np.array([5])), np.outer(factors.U[2], factors.V[5])
    assert factors.community_pairs(*pair, True)[0] == pytest.approx(product.ravel() / product.sum())
    either = (product + product.T)[np.triu_indices(K)]
    assert factors.community_pairs(*pair, False)[0] == pytest.approx(either / either.sum())
    assert [engine.core_size(4, directed) for directed in (True, False)] == [16, 10]


def test_an_undirected_layer_of_a_directed_network_has_the_mean_of_both_ways(factors):
    tensor = to_tensor([nx.path_graph(N, kind) for kind in (nx.DiGraph, nx.Graph) * 2])
    R, ends = rates(factors), (np.array([1]), np.array([4]))
    found = [factors.layer_rates(tensor, layer, *ends)[0] for layer in (0, 1)]
    assert found == pytest.approx([R[0, 1, 4], (R[1, 1, 4] + R[1, 4, 1]) / 2])
    assert factors.rates_of_entries(tensor) == pytest.approx(
        R[tensor.layer, tensor.source, tensor.target]
    )


@pytest.mark.parametrize("directed", [True, False])
def test_starts_add_up_to_the_data_and_most_expect_links_within_communities(directed):
    A = dense.random_counts(2, N, directed, seed=0)
    starts = [random_start(Model(K), to_tensor(A), seed) for seed in range(30)]
    assert [rates(start).sum() for start in starts] == pytest.approx([A.sum()] * 30)
    assert all(start.G.min() > 0 < start.U.min() for start in starts)
    is_within = np.array([np.trace(start.G.sum(axis=0)) > 0.8 * start.G.sum() for start in starts])
    assert 0.5 < is_within.mean() < 0.9
    is_symmetric = np.array([np.allclose(rates(start), rates(start).mT) for start in starts])
    assert is_symmetric.all() != directed
    assert any(start.V is not start.U for start in starts) == directed


@pytest.mark.parametrize("scale", [0.3, 100])
@pytest.mark.parametrize("directed", [True, False])
def test_light_and_heavy_layers_are_drawn_with_their_rates(factors, directed, scale):
    layers = replace(factors, Y=np.tile(scale * factors.Y[0], (100, 1)))
    drawn = engine.sample_layers(layers, [directed] * 100, np.random.default_rng(0))
    R = rates(layers)[0] * (1 - np.eye(N))
    expected = 100 * (R if directed else (R + R.T) / 2)
    assert (np.abs(sum(drawn).toarray() - expected) <= 4 * np.sqrt(expected)).all()


def test_a_silent_node_is_predicted_from_its_other_role_by_a_non_negative_ridge(factors):
    U, V, asked = factors.U, factors.V, np.array([[0.9, 0.1, 0.5]] * 2)
    scale = np.sqrt((V**2).mean(axis=0))
    design = np.block([[V / scale, np.ones((N, 1))], [np.eye(K), np.zeros((K, 1))]])
    slopes = np.array([optimize.nnls(design, np.append(u, np.zeros(K)))[0] for u in U.T])
    guess, mean = slopes @ np.append(asked[0] / scale, 1), U.mean(axis=0)
    found = imputation._regression(U, V, asked, np.array([False, True]))
    assert found == pytest.approx(np.array([0.95 * guess + 0.05 * mean, mean]), abs=1e-6)


def test_a_node_that_was_partly_seen_without_an_edge_is_shrunk_by_what_was_expected(factors):
    U = factors.U.copy()
    U[:2] = 0  # node 1 was seen whole, but for its pair with node 0
    blind = Factors(U, U, None, factors.G)
    hole, nothing = Mask.of_nodes(N, np.array([0]), "touching"), Mask.empty(N)
    mean = U[2:].mean(axis=0)
    n_expected = mean @ factors.G @ U.sum(axis=0)
    found = engine.imputed(blind, [hole, nothing]).U
    assert found[0] == pytest.approx(mean / (1 + n_expected[1]))
    assert found[1] == pytest.approx(mean / (1 + n_expected @ [5 / 6, 1]))
    kept = engine.imputed(blind, [hole, hole], keep_likelihood=True).U
    assert kept == pytest.approx(np.vstack([U[1:].mean(axis=0), U[1:]]))


def test_receivers_are_imputed_as_senders_are_in_the_reversed_network(factors):
    factors.V[0] = 0
    hole = Mask.of_nodes(N, np.array([0]), "targets")
    turned = Factors(factors.V, factors.U, factors.Y, factors.G.mT)
    found, expected = (
        engine.imputed(factors, [hole] * 4),
        engine.imputed(turned, [hole.transposed()] * 4),
    )
    assert found.V[0].all()
    assert rates(found) == pytest.approx(rates(expected).mT)


def test_a_layer_that_nobody_saw_is_the_mean_of_the_others(factors):
    masks = [Mask.of_nodes(N, np.arange(N), "touching"), *[Mask.empty(N)] * 3]
    assert rates(engine.imputed(factors, masks))[0] == pytest.approx(rates(factors)[1:].mean(0))


@pytest.mark.parametrize(
    ("n_init", "tol", "rounds"),
    [
        (None, 1e-9, {15: 21, 30: 11, 60: 6, None: 2}),
        (9, 1e-9, {10: 10, 20: 4, None: 2}),
        (2, 0, {40: 3, None: 2}),
        (1, 1e-9, {None: 1}),
    ],
)
def test_only_the_leading_starts_run_on(n_init, tol, rounds, monkeypatch):
    runs = {}
    run_em = engine.solver.run_em

    def recorded(shared, start, most_steps=None):
        runs.setdefault(most_steps, []).append(run_em(shared, start, most_steps))
        return runs[most_steps][-1]

    monkeypatch.setattr(engine.solver, "run_em", recorded)
    tensor = to_tensor(dense.random_counts(2, 15, True, seed=0))
    found = engine.best_starts(tensor, Model(4), FitOptions(n_init, 99, tol, 1), 0)
    assert {steps: len(own) for steps, own in runs.items()} == rounds
    assert all(run.n_iter <= (steps or 99) for steps, own in runs.items() for run in own)
    best = max(run.log_likelihood for own in runs.values() for run in own)
    assert engine.best_of(found).log_likelihood == pytest.approx(best)


@pytest.mark.parametrize("model", [Model(K), Model(K, "redundant"), Model(K, "dependent", 2)])
def test_a_fit_that_is_paused_goes_on_as_if_it_were_not(model):
    A = 8 * dense.random_counts(3, N, True, seed=0)
    A[:, 0] = A[:, :, 0] = 0
    shared = Prepared.of(to_tensor(A), model), FitOptions(1, 12, 0)
    whole = engine.solver.run_em(shared, 0)
    resumed = engine.solver.run_em(shared, engine.solver.run_em(shared, 0, most_steps=5))
    assert rates(resumed.factors) == pytest.approx(rates(whole.factors))
    expected = dense.log_likelihood(A, 1 - np.eye(N), rates(whole.factors), True)
    assert (resumed.log_likelihood, resumed.n_iter) == (pytest.approx(expected), 12)


def test_the_typical_nodes_are_the_pivots_of_a_qr_factorisation():
    vectors = np.random.default_rng(0).normal(size=(40, 6))
    assert spectral._typical_rows(vectors) == linalg.qr(vectors.T, pivoting=True)[2][:6].tolist()


def test_the_spectral_start_undoes_a_rotation_of_plain_groups():
    members = np.repeat(np.eye(3), 4, axis=0)
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))
    prepared = Prepared.of(to_tensor([nx.cycle_graph(12, nx.DiGraph)] * 2), Model(3))
    start = spectral.spectral_start(prepared, members @ rotation, 0)
    soft = members + spectral._SOFTENING
    assert start.U[:, start.U[::4].argmax(axis=1)] == pytest.approx(soft / soft.sum(axis=0))
    assert rates(start).sum() == pytest.approx(24)


def test_the_number_of_communities_is_that_of_the_cliques_within_bounds():
    networks = (to_tensor([nx.caveman_graph(n, 4), nx.empty_graph(99)]) for n in (1, 4, 12))
    assert [engine.n_communities_for(tensor, None, 0) for tensor in networks] == [2, 4, 10]


def test_two_cliques_merge_just_where_modularity_gains():
    """Triangles with w between them, beside an edge of 4, gain if w > (6 + w)^2 / (20 + 2w)."""
    for w, n_communities in (3.2, 3), (3.3, 2):
        A = linalg.block_diag(np.full((6, 6), w / 9), [[0, 4], [4, 0]])
        A[:3, :3] = A[3:6, 3:6] = 1 - np.eye(3)
        assert engine.louvain_count(sparse.csr_array(np.triu(A)), 0) == n_communities


def test_a_node_that_loses_by_its_community_founds_one_of_its_own():
    ties, _ = ties_of(to_tensor([nx.complete_graph(5)]))
    given = ties.modular(np.ones(1)), 2.0, np.random.default_rng(0), np.zeros(5, int)
    assert sorted(louvain.moved(*given)) == [0, 1, 2, 3, 4]
    assert not louvain.moved(*given, may_found=False).any()


def test_the_size_of_a_step_between_two_looks_at_ctrl_c_changes_nothing(monkeypatch):
    A = dense.random_counts(2, 20, True, seed=0)
    tensor, factors = to_tensor(A), Factors(A[0, :, :2], A[1, :, :2], None, np.full((1, 2, 2), 99))

    def results():
        fit = engine.solve(tensor, Model(2), FitOptions(2, 20, 1e-9, 1), 0)
        (drawn,) = engine.sample_layers(factors, [True], np.random.default_rng(0))
        membership = engine.louvain_membership(tensor.matrix(0), 0)
        spectrum, _ = spectral.leading_spectrum(tensor, 2, 0)
        return np.hstack([rates(fit.factors).ravel(), drawn.data, membership, spectrum])

    whole = results()
    for name, size in {
        "solver._WORK_PER_CALL": 1, "spectral._ROWS_PER_CALL": 7, "model._CHUNK": 70,
        "spectral._ENTRIES_FOR_THREADS": 0, "louvain._ENTRIES_PER_CALL": 30,
    }.items():  # fmt: skip
        monkeypatch.setattr(f"{engine.__name__}.{name}", size)
    assert results() == pytest.approx(whole)
