import itertools
import math

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon.link_prediction import candidates
from nx_multilayer_recon.link_prediction.negatives import sample_negatives


def auc(M, predictor, layer=0):
    return nxm.evaluate_link_prediction(M, predictor, layer=layer, n_repeats=1, seed=0).auc


def test_adamic_adar_of_one_layer_is_that_of_networkx():
    G = nx.karate_club_graph()
    pairs, mean_degree = list(nx.non_edges(G)), 2 * 78 / 34
    ours = [s * mean_degree for *_, s in nxm.multiplex_adamic_adar_index([G], pairs, layer=0)]
    assert ours == pytest.approx([s for *_, s in nx.adamic_adar_index(G, pairs)])


def test_adamic_adar_is_the_sum_over_pairs_of_layers():
    layers = [nx.gnp_random_graph(10, p, seed=1) for p in (0.2, 0.5)] + [nx.star_graph(9)]
    eta = {0: 0.2, 1: 0.5, 2: 0.3}

    def half(a, w):
        G = layers[a]
        return eta[a] / math.sqrt(2 * G.number_of_edges() / 10 * math.log(max(G.degree[w], 2)))

    for u, v, score in nxm.multiplex_adamic_adar_index(layers, layer=0, layer_weights=eta):
        terms = (
            half(a, w) * half(b, w)
            for a, b in itertools.product(eta, eta)
            for w in set(layers[a][u]) & set(layers[b][v])
        )
        assert score == pytest.approx(sum(terms))


def test_overlap_weighs_layers_by_squared_cosine(toy):
    scores = [score for *_, score in nxm.layer_overlap_index(toy, layer="path")]
    assert scores == pytest.approx([1 / 9, 3 / 4 + 1 / 9, 0])


def test_the_model_finds_the_layer_that_matters():
    G, noise = (nx.gnp_random_graph(80, 0.08, seed=seed) for seed in (0, 1))
    M = {"target": G, "noise": noise, "copy": G}
    assert auc(M, nxm.predict_links, "target") > 0.99
    links = nxm.predict_links(M, layer="target", seed=0)
    assert list(links.layers) == ["copy", "noise"]
    assert sum(links.features.values()) == pytest.approx(1)


def test_the_model_learns_from_the_reverse_edge():
    assert auc([nx.gnp_random_graph(80, 0.06, seed=0).to_directed()], nxm.predict_links) > 0.85


def test_the_model_learns_direction():
    G = nx.gnp_random_graph(60, 0.4, seed=0, directed=True)
    G.remove_edges_from([(u, v) for u, v in G.edges if not u < 30 <= v])
    (*_, forth), (*_, back) = nxm.predict_links([G], [(0, 59), (59, 0)], layer=0, seed=0)
    assert forth > 5 * back


def test_the_model_without_edges_follows_the_other_layers():
    G = nx.gnp_random_graph(30, 0.1, seed=0, directed=True)
    best = nxm.top_links([nx.DiGraph(), G, G], G.number_of_edges(), layer=0)
    assert sum(G.has_edge(u, v) for u, v, _ in best) >= 0.9 * len(best)


@pytest.mark.parametrize("directed", [True, False])
def test_top_links_of_a_small_network_are_exact(directed):
    M = nxm.planted_multilayer_graph(40, 2, 2, directed=directed, seed=0)
    ranked = sorted(nxm.predict_links(M, layer=0, seed=1), key=lambda link: -link[2])
    assert nxm.top_links(M, 7, layer=0, seed=1) == ranked[:7]
    of_nodes = [link for link in ranked if {3, 4} & set(link[:2])]
    assert nxm.top_links(M, 10**6, layer=0, nodes=[3, 4], seed=1) == of_nodes


def test_candidates_hold_the_top_of_an_exact_scan(monkeypatch):
    M = [nx.powerlaw_cluster_graph(500, 3, 0.6, seed=seed) for seed in (0, 1)]
    options = {"layer": 0, "predictor": nxm.multiplex_adamic_adar_index}
    exact = nxm.top_links(M, 50, **options)
    monkeypatch.setattr(candidates, "_MOST_TO_SCAN", 0)
    monkeypatch.setattr(candidates, "_LEAST_LISTED", 3000)
    assert len({x[:2] for x in exact} & {x[:2] for x in nxm.top_links(M, 50, **options)}) >= 48


def test_top_links_takes_networkx_predictors(toy):
    assert nxm.top_links(toy, 1, layer="star", predictor=nx.jaccard_coefficient) == [(1, 2, 1.0)]


@pytest.mark.parametrize("directed", [True, False])
def test_sampled_non_edges_stand_for_all(directed):
    M = nxm.planted_multilayer_graph(400, 2, 4, mean_degree=4, directed=directed, seed=0)
    source, target, weights = sample_negatives(
        LayerPairs(to_tensor(M), 0), 20_000, np.random.default_rng(0)
    )
    A = nxm.to_numpy_array(M)
    is_non_edge = (A[0] == 0) & (
        ~np.eye(400, dtype=bool) if directed else np.tri(400).T - np.eye(400) > 0
    )
    for values in (np.ones_like(A[0]), A[0] @ A[0], A[1]):
        assert weights @ values[source, target] == pytest.approx(
            values[is_non_edge].sum(), rel=0.05
        )


def test_the_model_beats_the_single_predictors_on_malaria(malaria):
    singles = nx.resource_allocation_index, nxm.layer_overlap_index
    assert auc(malaria, nxm.predict_links, "HVR_2") > max(auc(malaria, f, "HVR_2") for f in singles)
