import pickle

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import nx_multilayer_recon as nxm


def test_measures_are_those_of_scikit_learn(planted):
    seen = []

    def spy(M, ebunch, *, layer):
        seen.extend(nxm.multiplex_adamic_adar_index(M, ebunch, layer=layer))
        assert not any(M.layers[layer].has_edge(*pair) for pair in ebunch)
        return seen

    found = nxm.evaluate_link_prediction(planted, spy, layer=0, n_repeats=1, seed=0)
    G = planted.layers[0]
    truth, scores = np.array([(G.has_edge(u, v), score) for u, v, score in seen]).T
    assert truth.sum() == found.n == round(0.2 * G.number_of_edges())
    assert len(truth) - truth.sum() == len(list(nx.non_edges(G)))
    assert found.auc == pytest.approx(roc_auc_score(truth, scores))
    assert found.average_precision == pytest.approx(average_precision_score(truth, scores))
    assert found.precision_at_n == pytest.approx(truth[np.argsort(-scores)[: found.n]].mean())
    assert np.trapezoid(*found.roc_curve[::-1]) == pytest.approx(found.auc, abs=0.002)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.to_scipy_sparse_array])
def test_hidden_edges_are_gone_from_every_kind_of_layer(kind):
    layer = kind(nx.karate_club_graph())
    if kind is nx.MultiGraph:
        layer.add_edges_from(list(layer.edges()))

    def cheat(M, ebunch, *, layer):
        G = nxm.MultilayerGraph(M).layers[layer]
        return [(u, v, G.has_edge(u, v) - i * 1e-9) for i, (u, v) in enumerate(ebunch)]

    def by_position(M, ebunch, *, layer):
        return [(u, v, -i) for i, (u, v) in enumerate(ebunch)]

    table = nxm.evaluate_link_prediction([layer], [cheat, by_position], layer=0, seed=0)
    assert table["cheat"].auc == table["by_position"].auc < 0.9


def test_several_predictors_give_a_table(planted):
    predictors = [nx.adamic_adar_index, nxm.layer_overlap_index]
    found = nxm.evaluate_link_prediction(planted, predictors, layer=0, seed=0)
    assert list(found.table.to_pandas().predictor) == ["adamic_adar_index", "layer_overlap_index"]
    alone = nxm.evaluate_link_prediction(planted, nx.adamic_adar_index, layer=0, seed=0)
    assert found["adamic_adar_index"].auc == alone.auc
    assert alone.auc_std > 0


def test_sampled_non_edges_give_the_full_figures():
    M = [nx.powerlaw_cluster_graph(600, 4, 0.7, seed=0)]
    full, sampled = (
        nxm.evaluate_link_prediction(
            M, nxm.multiplex_adamic_adar_index, layer=0, n_repeats=1, max_non_edges=most, seed=0
        )
        for most in (10**6, 30_000)
    )
    assert sampled.auc == pytest.approx(full.auc, abs=0.003)
    assert sampled.average_precision == pytest.approx(full.average_precision, rel=0.1)


def test_a_predictor_that_breaks_the_contract_is_named(toy):
    def forgetful(M, ebunch, *, layer):
        return []

    with pytest.raises(nxm.InputError, match="forgetful must yield"):
        nxm.evaluate_link_prediction(toy, forgetful, layer="path")


@pytest.mark.parametrize("as_arrays", [False, True])
@pytest.mark.parametrize("scheme", ["pair", "tube", "node"])
def test_a_foreign_predictor_sees_nothing_of_a_gap_and_is_told_of_it(scheme, as_arrays):
    G = nx.gnp_random_graph(40, 0.3, seed=0, directed=True)
    layers, asked = [nx.to_numpy_array(G) if as_arrays else G] * 2, []

    def spy(M, ebunch, *, layer, missing):
        own, other = nxm.MultilayerGraph(M).layers.values()
        assert not any(own.has_edge(u, v) or own.has_edge(v, u) for u, v in ebunch)
        assert any(other.has_edge(*pair) for pair in ebunch) == (scheme != "tube")
        listed = nxm.top_links(
            M, 10**6, layer=0, missing=missing, predictor=nxm.layer_overlap_index
        )
        assert sorted(link[:2] for link in listed) == ebunch
        asked.extend(ebunch)
        return [(u, v, float(G.has_edge(u, v))) for u, v in ebunch]

    found = nxm.evaluate_link_prediction(layers, spy, layer=0, scheme=scheme, n_repeats=1, seed=0)
    assert len(asked) == (40 * 39 - 32 * 31 if scheme == "node" else 0.2 * 40 * 39)
    assert found.hits == found.expected_hits == found.n == sum(G.has_edge(*pair) for pair in asked)


def test_calibration_sets_scores_beside_what_came_true(planted):
    def half(M, ebunch, *, layer):
        return [(u, v, 0.5) for u, v in ebunch]

    predictors = [half, nx.preferential_attachment]
    flat, degrees = nxm.evaluate_link_prediction(planted, predictors, layer=0, seed=0).values()
    n_pairs = flat.n + len(list(nx.non_edges(planted.layers[0])))
    assert flat.calibration.rows == [("0.4 to 0.6", n_pairs, 0.5, pytest.approx(flat.n / n_pairs))]
    assert (flat.expected_hits, flat.hits) == pytest.approx((flat.n / 2, flat.n**2 / n_pairs))
    assert np.isnan(degrees.expected_hits)
    assert not degrees.calibration


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("scheme", ["edge", "pair", "node"])
def test_the_reciprocal_rank_comes_from_the_one_call_and_survives_pickling(scheme, directed):
    G = nx.gnm_random_graph(30, 90, seed=0, directed=directed)
    score, calls = np.random.default_rng(0).integers(6, size=(30, 30)), []

    def predictor(M, ebunch, *, layer):
        calls.append(ebunch)
        return [(u, v, score[u, v]) for u, v in ebunch]

    found = nxm.evaluate_link_prediction(
        [G], predictor, layer=0, scheme=scheme, n_repeats=1, seed=0
    )
    mrr = pickle.loads(pickle.dumps(found)).mrr
    (asked,) = calls
    ranks = []
    for edge in (pair for pair in asked if G.has_edge(*pair)):
        for end in (0, 1):
            sharing = [p for p in asked if (p[end] == edge[end] if directed else edge[end] in p)]
            rivals = np.array([score[p] for p in sharing if not G.has_edge(*p)])
            ranks.append(1 + np.sum(rivals > score[edge]) + np.sum(rivals == score[edge]) / 2)
    assert mrr == pytest.approx(np.mean(1 / np.array(ranks)))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("n_later", "error"), [(8, 1e-12), (60, 0.01)])
def test_sampled_rivals_give_the_full_reciprocal_rank(n_later, error, directed):
    G = nx.powerlaw_cluster_graph(900, 4, 0.7, seed=0)
    G = nx.DiGraph(list(G.edges)) if directed else G
    later = list(G.edges)[::55][:n_later]
    G.remove_edges_from(later)
    full, sampled = (
        nxm.evaluate_link_prediction(
            [G], nxm.l3_index, layer=0, test=later, n_repeats=1, max_non_edges=most, seed=0
        )
        for most in (10**6, 150_000)
    )
    assert sampled.mrr == pytest.approx(full.mrr, abs=error)
