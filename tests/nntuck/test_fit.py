import pickle

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks.networks import network

from .. import dense

MODELS = [{}, {"model": "redundant"}, {"model": "dependent", "n_layer_groups": 2}]


def rates(fit):
    return dense.rates(fit.out_membership, fit.in_membership, fit.layer_membership, fit.core)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("model", MODELS)
def test_reported_factors_give_the_likelihood_and_the_predictions(model, directed):
    A = dense.random_counts(3, 15, directed, seed=0)
    fit = nxm.fit_nntuck(A, 3, seed=0, **model)
    expected = dense.log_likelihood(A, 1 - np.eye(15), rates(fit), directed)
    assert fit.log_likelihood == pytest.approx(expected)
    assert [s for *_, s in fit.predict([(4, 2)], layer=1)] == [pytest.approx(rates(fit)[1, 4, 2])]
    assert pickle.loads(pickle.dumps(fit)).log_likelihood == fit.log_likelihood


def test_missing_entries_are_unknown_rather_than_zero():
    G = nx.complete_graph(6)
    G.remove_edge(0, 1)
    as_array = np.zeros((1, 6, 6), bool)
    as_array[0, 0, 1] = True
    for missing in ([(1, 0, 0)], as_array):
        fit = nxm.fit_nntuck([G], 1, missing=missing, tol=1e-12, seed=0)
        assert rates(fit)[0, 0, 1] == pytest.approx(1, abs=1e-4)
    assert rates(nxm.fit_nntuck([G], 1, seed=0))[0, 0, 1] < 0.7


def test_planted_communities_and_patterns_are_found(planted):
    fit = nxm.fit_nntuck(planted, 3, model="dependent", n_layer_groups=2, seed=0)
    communities = fit.communities()
    assert nx.community.is_partition(planted.aggregate(), communities)
    assert sum(np.bincount(np.array(list(c)) % 3).max() for c in communities) >= 86
    assert fit.memberships()[0].sum() == pytest.approx(1)
    assert {layer % 2 for layer in fit.representative_layers()} == {0, 1}
    assert fit.layer_cosines()[0][2] > 0.95 > 0.5 > fit.layer_cosines()[0][1]
    assert sum(fit.layer_shares().rows[0][1:]) == pytest.approx(1)
    assert fit.layer_coordinates([0, 1]).rows[3][1:] == pytest.approx((0, 1), abs=0.2)
    with pytest.raises(nxm.InputError, match="mix the patterns differently"):
        fit.layer_coordinates([0, 0])


@pytest.mark.parametrize("directed", [True, False])
def test_samples_have_the_fitted_rates(directed):
    fit = nxm.fit_nntuck(dense.random_counts(2, 6, directed, seed=0), 2, seed=0)
    draws = [nxm.to_numpy_array(fit.sample(seed), weight="weight") for seed in range(100)]
    expected = rates(fit) * (1 - np.eye(6))
    assert (np.abs(np.mean(draws, axis=0) - expected) <= 4.5 * np.sqrt(expected / 100) + 0.01).all()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "M",
    [
        [nx.empty_graph(3)] * 2,
        [nx.path_graph(3), nx.Graph()],
        [nx.DiGraph([(0, 1)]), nx.Graph([(2, 2)])],
        np.ones((2, 3, 3)) * 1e-200,
        np.ones((2, 3, 3)) * 1e90,
    ],
)
def test_degenerate_networks_give_finite_fits(M, model):
    fit = nxm.fit_nntuck(M, 2, seed=0, **model)
    assert np.isfinite(rates(fit)).all()
    assert np.isfinite(fit.log_likelihood)
    assert fit.converged
    assert sum(map(len, fit.communities())) == 3


def test_a_fit_that_stops_early_says_so(planted):
    with pytest.warns(nxm.ConvergenceWarning, match="max_iter=5"):
        fit = nxm.fit_nntuck(planted, 3, max_iter=5)
    assert not fit.converged
    assert "not converged" in repr(fit)
    assert nxm.fit_nntuck(planted, 3, max_iter=137, tol=0, n_init=2).n_iter == 137


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_communities": 5}, "number of nodes, 4"),
        ({"n_communities": 2.5}, "whole number"),
        ({"model": "dependent"}, "needs n_layer_groups"),
        ({"n_layer_groups": 2}, "belongs to the dependent"),
        ({"model": "tucker"}, "must be one of"),
        ({"missing": [(0, 1)]}, r"\(u, v, layer\)"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_arguments_name_the_cause(toy, options, cause):
    with pytest.raises(nxm.InputError, match=cause):
        nxm.fit_nntuck(toy, **options)


def test_an_absurd_size_is_refused_with_the_estimate():
    with pytest.raises(nxm.TooLargeError, match=r"GiB.*Lower n_communities"):
        nxm.fit_nntuck(nxm.planted_matrices(10**6, 1, 1, mean_degree=0.01), 500_000)


def test_malaria_reaches_the_best_known_likelihood(malaria):
    fits = [nxm.fit_nntuck(malaria, 5, seed=seed, n_jobs=2) for seed in range(20)]
    assert sum(fit.log_likelihood >= -89_660 for fit in fits) >= 18


def test_agreement_is_high_only_where_the_data_settle_the_communities(planted):
    noise = [nx.gnp_random_graph(90, 0.05, seed=seed) for seed in range(3)]
    assert nxm.fit_nntuck(planted, 3, seed=0).agreement > 0.95
    assert nxm.fit_nntuck(noise, 6, seed=0).agreement < 0.3
    assert np.isnan(nxm.fit_nntuck(planted, 3, n_init=1, seed=0).agreement)


def test_a_near_empty_layer_represents_nothing(planted):
    M = {"one edge": nx.Graph([(0, 1)])} | dict(planted.layers)
    for model in ({}, {"model": "dependent", "n_layer_groups": 3}):
        assert nxm.fit_nntuck(M, 3, seed=0, **model).representative_layers(5)[-1] == "one edge"


def test_the_representatives_of_a_village_do_not_hang_on_the_seed(data):
    options = {"model": "dependent", "n_layer_groups": 3}
    fits = [nxm.fit_nntuck(network("village 10"), seed=seed, **options) for seed in range(5)]
    assert len({tuple(fit.representative_layers()) for fit in fits}) == 1


def test_the_communities_of_a_layer_are_a_partition_of_its_graph(planted):
    part = planted.layers[0].subgraph(range(40)).copy()
    part.add_node("alone")
    M = {"part": part, "whole": planted.layers[0], "matrix": np.ones((5, 5))}
    fit = nxm.fit_nntuck(M, 3, seed=0)
    assert nx.community.modularity(part, fit.communities(layer="part")) > 0.1
    assert all(
        any(c <= whole for whole in fit.communities()) for c in fit.communities(layer="part")
    )
    assert set().union(*fit.communities(layer="matrix")) == set(range(5))
    with pytest.raises(nxm.LayerNotFound):
        fit.communities(layer="prat")


def test_communities_are_counted_by_attribute():
    G = nx.disjoint_union(nx.complete_graph(4), nx.complete_graph(3))
    G.add_node(7, team="b")
    nx.set_node_attributes(G, dict(enumerate(["a", "a", "a", np.nan, "b", "b", "b"])), "team")
    table = nxm.fit_nntuck([G], 2, seed=0).community_table([G], "team")
    assert table.columns == ("community", "b", "a", "no value")
    assert sorted(row[1:] for row in table.rows[:2]) == [(0, 3, 1), (3, 0, 0)]
    assert table.rows[2] == ("no edges", 1, 0, 0)
    assert table.caption.endswith("1.00")


def test_isolated_nodes_change_no_fit(planted):
    padded = nxm.MultilayerGraph(planted, nodes=range(5000))
    for function, keywords in (
        (nxm.fit_nntuck, {}),
        (nxm.reconstruct_layer, {"layer": 0, "prior": None}),
    ):
        plain, more = (vars(function(M, seed=0, **keywords)) for M in (planted, padded))
        name = "log_likelihood" if "core" in plain else "log_posterior"
        assert more[name] == pytest.approx(plain[name], rel=1e-3 if keywords else 1e-12)


@pytest.mark.parametrize(("planted_k", "found"), [(3, 3), (6, 6), (40, 10)])
def test_a_gap_in_the_spectrum_counts_the_communities_of_a_large_network(planted_k, found):
    layers = nxm.planted_matrices(11_000, 3, planted_k, mean_degree=8, directed=True, seed=1)
    assert nxm.fit_nntuck(layers, n_init=1, max_iter=1, tol=0).n_communities == found


@pytest.mark.parametrize("model", MODELS[:2])
def test_tiny_networks_whose_optimum_lies_at_infinity_converge(model):
    networks = (dense.random_counts(4, 12, False, seed, mean=0.04) for seed in range(40))
    assert all(nxm.fit_nntuck(A, 3, n_init=1, seed=0, **model).converged for A in networks)
