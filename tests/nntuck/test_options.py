"""Each option of the fits and of their results, against a dense formula."""

import inspect
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.folds import Folds
from nx_multilayer_recon._engine import Factors, Model, Solution, held_out_likelihood
from nx_multilayer_recon.nntuck import result, selection

from .. import dense
from .test_fit import rates

QUICK = {"n_init": 1, "max_iter": 20, "tol": 0, "seed": 3}
A = dense.random_counts(3, 12, True, seed=0)


def test_weights_holes_and_the_model_reach_every_function():
    graphs = [nx.from_numpy_array(a, create_using=nx.DiGraph, edge_attr="w") for a in A]
    graphs[1].add_edge(0, 1, w=99)
    options = QUICK | {"missing": [(0, 1, 1)], "model": "dependent", "n_layer_groups": 2}
    fit = nxm.fit_nntuck(A, 2, **options)
    assert nxm.fit_nntuck(graphs, 2, weight="w", **options).log_likelihood == fit.log_likelihood
    found = nxm.nntuck_link_prediction(graphs, layer=1, n_communities=2, weight="w", **options)
    assert list(found) == list(fit.predict(layer=1))
    judged = nxm.cross_validate_nntuck(graphs, 2, n_folds=3, weight="w", **options)
    assert (len(judged.fold_aucs), judged.converged) == (3, False)
    assert judged.auc == pytest.approx(sum(judged.fold_aucs) / 3)
    chosen = nxm.select_nntuck(A, [3, 2], 2, n_folds=3, missing=[(0, 1, 1)], **QUICK)
    assert chosen.candidates[1] == judged
    assert chosen.table.rows[1][3:5] == pytest.approx((judged.auc, np.std(judged.fold_aucs)))


def test_by_default_a_dependent_model_has_fewer_patterns_than_layers_and_than_its_core_has_room():
    chosen = nxm.select_nntuck(dense.random_counts(5, 5, False, seed=0, mean=1), n_folds=2, **QUICK)
    sizes = [(x.n_communities, x.n_layer_groups) for x in chosen.candidates if x.n_layer_groups]
    assert sizes == [(2, 1), (2, 2), (3, 1), (3, 2), (3, 3), (5, 1), (5, 2), (5, 3)]
    tied = [replace(x, fold_aucs=(0.7 + 1e-13 * k,)) for k, x in enumerate(chosen.candidates)]
    assert nxm.ModelSelection(tuple(tied)).best.model == "redundant"


def test_candidates_rise_in_size_so_that_the_simplest_wins_a_tie():
    chosen = nxm.select_nntuck(A, [8, 2], [], n_folds=2, **QUICK)
    assert [each.n_communities for each in chosen.candidates] == [2, 2, 8, 8]


def test_a_hole_in_one_layer_leaves_expected_degrees_equal_to_the_observed_ones():
    seen = np.tile(1 - np.eye(12), (3, 1, 1))
    seen[1, :5, 8:] = 0
    fit = nxm.fit_nntuck(A, 1, missing=(seen == 0), n_init=1, tol=1e-14, seed=0)
    for others in (0, 1), (0, 2):
        assert (rates(fit) * seen).sum(others) == pytest.approx((A * seen).sum(others), rel=1e-4)


def test_a_fold_s_auc_is_that_of_all_its_entries_also_in_mixed_layers(monkeypatch):
    mixed = np.array([A[0], np.triu(A[1]) + np.triu(A[1]).T])
    rng = np.random.default_rng(0)
    tensor, U = to_tensor(mixed), rng.random((12, 2))
    factors = Factors(U, U, None, np.array([np.eye(2), 3 * np.eye(2)]))
    folds = Folds.of_entries(tensor, 2, rng)
    monkeypatch.setattr(Folds, "of_entries", lambda *_: folds)
    monkeypatch.setattr(selection, "solve", lambda *_: Solution(factors, 0))
    found = nxm.cross_validate_nntuck(mixed, 2, n_folds=2, n_jobs=1)
    fold = np.where(np.eye(12), -1, folds.of(*np.indices(mixed.shape)))
    R = dense.rates(U, U, None, factors.G)
    expected = [roc_auc_score(mixed[fold == k] > 0, R[fold == k]) for k in (0, 1)]
    assert found.fold_aucs == pytest.approx(expected)
    parts = ((folds.hiding(tensor, k), folds.showing(tensor, k)) for k in (0, 1))
    likelihoods = [held_out_likelihood(factors, *part) for part in parts]
    assert found.log_likelihood == pytest.approx(np.mean(likelihoods))


@pytest.mark.parametrize(("direction", "kept"), [("out", "ik"), ("in", "jm")])
def test_memberships_are_shares_of_the_expected_edges(direction, kept):
    fit = nxm.fit_nntuck(A, 3, **QUICK)
    edges = np.einsum(f"ik,lkm,jm->{kept}", fit.out_membership, fit.core, fit.in_membership)
    found = np.array(list(fit.memberships(direction).values()))
    assert found == pytest.approx(edges / edges.sum(axis=1, keepdims=True))
    assert fit.communities(direction) == [
        set(np.flatnonzero(edges.argmax(1) == k)) for k in range(3)
    ]


def test_a_fit_lines_up_senders_with_receivers_and_compares_its_starts():
    groups = np.arange(12) % 3, np.arange(12) % 3 * (np.arange(12) > 3), np.arange(12) // 4
    U, *others = (np.eye(3)[group] for group in groups)
    Y, G = np.array([[1.0, 0], [0, 1], [1, 1]]), np.array([np.eye(3), 4 * np.eye(3)])
    best = Solution(Factors(U, U[:, [1, 2, 0]], Y, G[:, :, [1, 2, 0]]), 0)
    rest = [Solution(Factors(own, own, Y, G), -1) for own in others]
    fit = result.as_fit(to_tensor(A), Model(3, "dependent", 2), [*rest, best])
    assert fit.in_membership == pytest.approx(fit.out_membership)
    assert rates(fit) == pytest.approx(dense.rates(U, U, Y, G))
    assert fit.agreement == pytest.approx(
        np.mean([adjusted_rand_score(groups[0], x) for x in groups[1:]])
    )
    assert fit.layer_shares().rows[2] == pytest.approx((2, 0.2, 0.8))
    assert fit.layer_coordinates([2, 0]).rows[1] == pytest.approx((1, 1, -1))


def test_representatives_differ_in_pattern_unless_the_starts_disagree():
    M = [nx.complete_graph(range(k, k + n)) for k, n in ((0, 6), (6, 5), (11, 4))]
    fit = nxm.fit_nntuck(M, 2, model="dependent", n_layer_groups=2, **QUICK)
    fit = replace(fit, _factors=replace(fit._factors, Y=np.array([[1, 0], [1, 0.2], [1, 2]])))
    found = [replace(fit, agreement=x).representative_layers() for x in (np.nan, 0.5, 0.4)]
    assert found == [[0, 2], [0, 2], [0, 1]]


@pytest.mark.parametrize(
    "call",
    [
        lambda **options: nxm.nntuck_link_prediction(A, layer=0, **options),
        lambda **options: nxm.reconstruct_layer(A, 0, **options),
        lambda **options: nxm.map_link_prediction(A, layer=0, **options),
    ],
)
def test_every_fit_that_stops_early_warns_its_caller(call):
    with pytest.warns(nxm.ConvergenceWarning, match="max_iter=2") as caught:
        call(n_communities=2, n_init=1, max_iter=2, tol=1e-12, seed=0)
    assert caught[0].filename == __file__


def test_results_say_what_was_fitted_and_whether_it_converged():
    fit = replace(nxm.fit_nntuck(A, 2, **QUICK), log_likelihood=-1234.56)
    assert repr(replace(fit, converged=True, agreement=0.5)) == (
        "<NNTuckFit: independent, K=2, C=3, log-likelihood -1,234.6, converged in 20 steps, "
        "starts agree at 0.50>"
    )
    assert repr(fit).endswith("not converged: stopped at max_iter after 20 steps>")
    judged = nxm.CrossValidation(2, "dependent", 3, (0.5, 0.75), -1.0, True)
    assert repr(judged) == "<CrossValidation: dependent (C=3), K=2, AUC 0.625>"
    assert repr(replace(judged, converged=False)).endswith("a fit stopped at max_iter>")


@pytest.mark.parametrize(
    ("function", "twin", "own"),
    [
        (nxm.fit_nntuck, nxm.nntuck_link_prediction, set()),
        (nxm.fit_nntuck, nxm.cross_validate_nntuck, {"tol"}),
        (nxm.cross_validate_nntuck, nxm.select_nntuck, {"n_init"}),
        (nxm.reconstruct_layer, nxm.map_link_prediction, set()),
        (nxm.simhash, nxm.simhash_similarity, set()),
        (nxm.simhash, nxm.layer_similarity, {"feature"}),
    ],
)
def test_two_ways_to_one_model_have_the_same_defaults(function, twin, own):
    first, second = (inspect.signature(each).parameters for each in (function, twin))
    shared = first.keys() & second.keys()
    assert {name for name in shared if first[name].default != second[name].default} == own


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nxm.select_nntuck(A, []), "no value to try"),
        (lambda: nxm.cross_validate_nntuck(A[:1], 2, n_folds=999), "lower n_folds"),
        (lambda: nxm.cross_validate_nntuck(A, 2, n_folds=1), "n_folds"),
        (lambda: nxm.cross_validate_nntuck(A, 2, scheme="node"), "scheme"),
        (lambda: nxm.fit_nntuck(A, 2, model="dependent", n_layer_groups=4), "number of layers, 3"),
        (lambda: nxm.fit_nntuck([nx.empty_graph(1001)], 1001), "limit of 1000"),
        (lambda: nxm.fit_nntuck(A, 2, **QUICK).communities(1), "layer=1"),
        (lambda: nxm.fit_nntuck(A, 2, **QUICK).memberships("up"), "direction"),
        (lambda: nxm.fit_nntuck(A, 2, n_init=0), "n_init"),
        (lambda: nxm.fit_nntuck(A, 2, max_iter=0), "max_iter"),
        (lambda: nxm.fit_nntuck(A, 2, tol=-1), "tol"),
        (lambda: nxm.reconstruct_layer(A, 0, unsupported_beta=2e9), r"at most 1e\+09"),
        (lambda: nxm.reconstruct_layer(A, 0, n_support=0), "n_support"),
        (lambda: nxm.reconstruct_layer(A, 0, prior="flat"), "prior"),
    ],
)
def test_each_option_is_checked(call, cause):
    with pytest.raises(nxm.MultilayerError, match=cause):
        call()
