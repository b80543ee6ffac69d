"""Links not yet seen: all layers at once, other networks, an empty layer, the next slice."""

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import nx_multilayer_recon as nxm

from .test_model import WHOLE, M, sample

N = 120
UPPER = np.triu_indices(N, 1)


def unrelated(n_layers, seed):
    return [nx.gnm_random_graph(N, 500, seed=100 * seed + k) for k in range(n_layers)]


def village(seed):
    """Layer "asked" follows "kin", and has nothing to do with "trade"."""
    kin, trade = unrelated(2, seed)
    return {"kin": kin, "trade": trade, "asked": sample(kin, 0.7, seed)}


def judged(model, truth, measure=roc_auc_score):
    scores = model.matrix(range(N), range(N))[UPPER]
    return measure(nx.to_numpy_array(truth, range(N))[UPPER], scores), scores.sum()


@pytest.fixture(scope="module")
def models():
    return nxm.fit_link_models(M | {"thin": sample(WHOLE, 0.01, 3)}, missing_share=0.4, seed=0)


def test_a_thin_layer_borrows_from_the_others(models):
    assert len(sample(WHOLE, 0.01, 3).edges) < 15
    assert sum(WHOLE.has_edge(u, v) for u, v, _ in models["thin"].top(50)) >= 45
    assert {model.missing_share for model in models.values()} == {0.4}


def test_the_top_of_all_layers_merges_their_own(models):
    merged = [(u, v, name, p) for name, model in models.items() for u, v, p in model.top(30)]
    expected = sorted((link[3] for link in merged), reverse=True)[:30]
    assert [link[3] for link in models.top(30)] == expected
    low, high = models.hits_interval(models.top(30))
    assert low <= models.expected_hits(models.top(30)) <= high


def test_all_models_are_saved_in_one_file(models, tmp_path):
    models.save(tmp_path / "models")
    assert nxm.load_link_model(tmp_path / "models").top(20) == models.top(20)


def test_threads_do_not_change_the_models(models):
    network = M | {"thin": sample(WHOLE, 0.01, 3)}
    assert nxm.fit_link_models(network, missing_share=0.4, seed=0, n_jobs=2).top() == models.top()


def test_the_matrix_holds_the_predictions(models):
    sources, targets = [5, 2, 2, 90], [7, 5, 33]
    expected = [p for *_, p in models["work"].predict((u, v) for u in sources for v in targets)]
    assert models["work"].matrix(sources, targets).ravel() == pytest.approx(expected)


def test_new_pairs_are_in_no_layer_and_among_the_named_nodes():
    links = nxm.fit_link_model(M, "work", seed=0).top(40, new=True, among=range(100))
    assert len(links) == 40
    assert not any(G.has_edge(u, v) for G in M.values() for u, v, _ in links)
    assert max(max(u, v) for u, v, _ in links) < 100
    assert sum(WHOLE.has_edge(u, v) for u, v, _ in links) > 20


def test_a_union_of_other_layers_can_still_miss_links():
    union = nx.compose(*M.values())
    model = nxm.fit_link_model(M | {"any": union}, "any", missing_share=0.2, seed=0)
    links = model.top(200)
    real = sum(WHOLE.has_edge(u, v) for u, v, _ in links)
    assert model.expected_hits(links) == pytest.approx(real, rel=0.3)


def test_other_networks_teach_a_layer_that_was_never_asked(tmp_path):
    target, further = village(0), village(9)
    truth = target.pop("asked")
    model = nxm.fit_link_model(target, "asked", learn_from=[village(1), village(2)], seed=0)
    precision, total = judged(model, truth, average_precision_score)
    assert precision > 0.65
    assert total == pytest.approx(len(truth.edges), rel=0.15)
    truth = further.pop("asked")
    assert judged(model.on(further), truth, average_precision_score)[0] > 0.65
    model.save(tmp_path / "model")
    assert nxm.load_link_model(tmp_path / "model").on(further).top() == model.on(further).top()


def test_a_model_on_its_own_network_is_itself():
    model = nxm.fit_link_model(M, "work", seed=0)
    again = model.on(dict(reversed(M.items())))
    assert np.array(again.top(20)) == pytest.approx(np.array(model.top(20)), rel=1e-4)


def test_a_forecast_finds_lasting_ties_and_their_number():
    lasting = nx.gnm_random_graph(N, 400, seed=0)
    slices = [sample(lasting, 0.5, t) for t in range(7)]
    model = nxm.fit_forecast(slices[:-1], seed=0)
    auc, total = judged(model, slices[-1])
    assert auc > 0.95
    assert total == pytest.approx(len(slices[-1].edges), rel=0.2)
    assert "earlier slice" in model.leading_reason(*model.top(1)[0][:2])


def test_a_forecast_of_waves_uses_the_other_relations():
    meetings = unrelated(5, 0)
    waves = [{"meets": meetings[t], "friend": meetings[t - 1]} for t in range(1, 5)]
    assert judged(nxm.fit_forecast(waves, "friend", seed=0), meetings[4])[0] > 0.99


def test_no_later_slice_reaches_a_forecast():
    slices = unrelated(4, 0)
    found = [
        nxm.evaluate_link_prediction(
            [*slices, later], nxm.predict_links, layer=3, scheme="forecast", n_repeats=1, seed=0
        ).auc
        for later in (slices[3], slices[0])
    ]
    assert found[0] == found[1] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("regime", ["all layers", "other networks", "empty layer", "forecast"])
def test_unrelated_layers_predict_nothing(regime):
    *known, truth = unrelated(5, 0)
    if regime == "all layers":
        half = sample(truth, 0.5, 0)
        scores = nxm.fit_link_models([*known, half], seed=0)[4].matrix(range(N), range(N))
        pairs = list(nx.non_edges(half))
        auc = roc_auc_score([truth.has_edge(*p) for p in pairs], [scores[p] for p in pairs])
    elif regime == "forecast":
        auc, _ = judged(nxm.fit_forecast(known, seed=0), truth)
    else:
        others = [unrelated(5, 1), unrelated(5, 2)] if regime == "other networks" else None
        model = nxm.fit_link_model([*known, nx.Graph()], 4, learn_from=others, seed=0)
        auc, _ = judged(model, truth)
    assert auc == pytest.approx(0.5, abs=0.05)


def test_l3_is_the_normalised_count_of_paths_of_three_steps():
    G = nx.gnm_random_graph(30, 90, seed=0)
    A = nx.to_numpy_array(G)
    root = A.sum(axis=0) ** -0.5
    expected = A @ (root[:, None] * A * root) @ A
    for u, v, score in nxm.l3_index([G], layer=0):
        assert score == pytest.approx(expected[u, v], rel=1e-5)


def test_later_data_are_ranked_with_the_other_true_edges_filtered_out():
    G = nx.gnm_random_graph(25, 60, seed=0, directed=True)
    later = list(nx.non_edges(G))[::40]
    score = np.random.default_rng(0).random((25, 25))

    def predictor(M, ebunch, *, layer):
        return ((u, v, score[u, v]) for u, v in ebunch)

    rivals = set(nx.non_edges(G)) - set(later)
    ranks = [
        1 + sum(rival[end] == edge[end] and score[rival] > score[edge] for rival in rivals)
        for edge in later
        for end in (0, 1)
    ]
    found = nxm.evaluate_link_prediction([G], predictor, layer=0, test=later, n_repeats=1)
    assert found.mrr == pytest.approx(np.mean(1 / np.array(ranks)))
    truth = [True] * len(later) + [False] * len(rivals)
    assert found.auc == pytest.approx(roc_auc_score(truth, [score[p] for p in [*later, *rivals]]))


def test_hiding_the_periphery_takes_away_the_advantage_of_degree():
    G = nx.barabasi_albert_graph(400, 4, seed=0)
    usual, periphery = (
        nxm.evaluate_link_prediction([G], nx.preferential_attachment, layer=0, scheme=s, seed=0).auc
        for s in ("edge", "periphery")
    )
    assert periphery < usual - 0.15


def test_all_layers_keep_to_their_two_sides():
    layers = [nx.bipartite.random_graph(30, 40, 0.15, seed=seed) for seed in (0, 1)]
    links = nxm.fit_link_models(layers, seed=0).top(10_000)
    assert len(links) == sum(30 * 40 - len(G.edges) for G in layers)
    assert all((u < 30) != (v < 30) for u, v, *_ in links)


def test_each_large_layer_corrects_the_shared_learner():
    """One layer links equal colours and the other unequal ones."""
    rng = np.random.default_rng(0)
    is_same = np.equal.outer(*[np.arange(N) % 2] * 2)
    layers = [
        nx.from_numpy_array(np.triu(is_wanted & (rng.random((N, N)) < 0.03), 1))
        for is_wanted in (is_same, ~is_same)
    ]
    network = nxm.MultilayerGraph(layers, nodes={v: {"colour": f"c{v % 2}"} for v in range(N)})
    for G in layers:
        G.graph["two_mode"] = False
    models = nxm.fit_link_models(network, attributes=["colour"], seed=0)
    first, second = (model._by_pairs["non-edge"].learner.slopes for model in models.values())
    same_value = models[0]._features.names.index("'colour': same value")
    assert first[same_value] > second[same_value]


def test_a_model_for_new_pairs_favours_less_studied_nodes(tmp_path):
    hubs = {"first": nx.barabasi_albert_graph(300, 4, seed=0), "second": unrelated(1, 0)[0]}
    usual, later = (nxm.fit_link_model(hubs, "first", new=new, seed=0) for new in (False, True))
    links = later.top(300)
    assert not any(hubs["second"].has_edge(u, v) for u, v, _ in links)

    def spread(model):
        """How much likelier a pair of hubs is than a pair of late arrivals."""
        early = model.matrix(range(10), range(10, 20))
        late = model.matrix(range(280, 290), range(290, 300))
        return early.mean() / late.mean()

    assert spread(later) < 0.6 * spread(usual)
    together = [nxm.fit_link_models(hubs, new=new, seed=0)["first"] for new in (False, True)]
    assert spread(together[1]) < 0.6 * spread(together[0])
    later.save(tmp_path / "model")
    assert nxm.load_link_model(tmp_path / "model").top(300) == links


@pytest.mark.parametrize("is_for_new", [False, True])
def test_a_pair_has_one_probability_however_it_is_asked_for(is_for_new):
    model = nxm.fit_link_model(M, "work", new=is_for_new, seed=0)
    links = model.top(20, new=True, among=range(100))
    pairs = [link[:2] for link in links]
    assert list(model.predict(pairs)) == links
    assert model.expected_hits(pairs) == pytest.approx(sum(p for *_, p in links))
    log_odds = sum(model.explain(*pairs[0]).column("contribution").values())
    assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(links[0][2])
    with pytest.raises(AttributeError):
        model.missing_share = 0.5


def test_another_network_needs_every_layer_under_its_own_name():
    first = village(0) | {"visitcome": unrelated(1, 3)[0]}
    model = nxm.fit_link_model(first, "asked", seed=0)
    second = village(1) | {"visit_come": unrelated(1, 4)[0]}
    with pytest.raises(nxm.LayerNotFound, match="did you mean 'visit_come'"):
        model.on(second)
    with pytest.raises(nxm.LayerNotFound, match="no layer 'visitcome'"):
        model.on(village(1))
    with pytest.raises(nxm.LayerNotFound, match="did you mean 'visit_come'"):
        nxm.fit_link_model(first, "asked", learn_from=[second])


def test_all_layers_take_what_one_does(models):
    again = models.on(dict(reversed(M.items())) | {"thin": sample(WHOLE, 0.01, 3)})
    assert [link[:3] for link in again.top(5)] == [link[:3] for link in models.top(5)]
    target = village(0)
    truth = target.pop("asked")
    learned = nxm.fit_link_models(target, ["kin", "asked"], learn_from=[village(1)], seed=0)
    assert judged(learned["asked"], truth, average_precision_score)[0] > 0.65
    few = [
        nx.Graph((u, v) for u in range(4) for v in range(4, 14) if (u + v + k) % 3) for k in (0, 1)
    ]
    links = nxm.fit_link_models(few, between=(range(4), range(4, 14)), seed=0).top(1000)
    assert all((u < 4) != (v < 4) for u, v, *_ in links)
