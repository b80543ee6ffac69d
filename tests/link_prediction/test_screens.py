"""A screen that learns from its results."""

import pickle

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm

from .test_model import sample

WHOLE = nx.random_geometric_graph(200, 0.14, seed=0)
M = {"work": sample(WHOLE, 0.4, 1), "lunch": sample(WHOLE, 0.3, 2)}
N_MISSING = len(WHOLE.edges) - len(M["work"].edges)


def results_of(links):
    return {
        "found": [link for link in links if WHOLE.has_edge(*link[:2])],
        "absent": [link for link in links if not WHOLE.has_edge(*link[:2])],
    }


@pytest.fixture(scope="module")
def results():
    return results_of(nxm.fit_link_model(M, "work", seed=0).top(300))


@pytest.fixture(scope="module")
def model(results):
    return nxm.fit_link_model(M, "work", **results, seed=0)


def test_results_tell_the_share_and_the_links_left(model, results):
    assert model.missing_share == pytest.approx(N_MISSING / len(WHOLE.edges), abs=0.06)
    assert model.missing_share_bound >= model.missing_share
    expected, low, high = model.links_left()
    assert low <= N_MISSING - len(results["found"]) <= high < 2 * expected
    _, narrow_low, narrow_high = model.links_left(0.5)
    assert low < narrow_low < narrow_high < high
    assert "by 300 tests" in repr(model)


def test_found_edges_in_the_features_do_not_pull_the_share_down():
    """With as many found edges as known ones, the rounds that see them say about 0.7."""
    thin = {"work": sample(WHOLE, 0.2, 1), "noise": nx.gnm_random_graph(200, 300, 1)}
    tested = results_of(nxm.fit_link_model(thin, "work", seed=0).top(400))
    share = nxm.fit_link_model(thin, "work", **tested, seed=0).missing_share
    assert share == pytest.approx(1 - len(thin["work"].edges) / len(WHOLE.edges), abs=0.06)


def test_the_next_list_keeps_its_promise(model):
    links = model.top(200)
    assert model.expected_hits(links) == pytest.approx(len(results_of(links)["found"]), rel=0.15)


def test_tested_pairs_are_settled(model, results):
    tested = {link[:2] for links in results.values() for link in links}
    assert tested.isdisjoint(link[:2] for link in model.predict())
    assert model.expected_hits(results["absent"]) == 0
    assert model.expected_hits(results["found"]) == len(results["found"])


def test_found_edges_may_be_in_the_network(model, results):
    added = M | {"work": nx.compose(M["work"], nx.Graph(link[:2] for link in results["found"]))}
    assert nxm.fit_link_model(added, "work", **results, seed=0).top(30) == model.top(30)


def test_a_stated_share_gives_way_to_results(model, results):
    told = nxm.fit_link_model(M, "work", **results, missing_share=0.05, seed=0)
    assert told.missing_share == pytest.approx(model.missing_share, abs=0.02)


def test_a_screen_is_saved_whole(model, tmp_path):
    model.save(tmp_path / "model")
    for again in (nxm.load_link_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert (again.links_left(), again.n_tested) == (model.links_left(), 300)
        assert again.top(20) == model.top(20)


def test_a_round_without_a_hit_lowers_the_share():
    complete = {"work": WHOLE, "lunch": M["lunch"]}
    first = nxm.fit_link_model(complete, "work", found=[], absent=[], seed=0)
    second = nxm.fit_link_model(complete, "work", found=[], absent=first.top(100), seed=0)
    assert first.links_left()[1] == 0
    assert second.links_left()[0] < 10 < first.links_left()[0]


def test_results_that_cannot_hold_are_refused(results):
    with pytest.raises(nxm.InputError, match="absent= needs found="):
        nxm.top_links(M, layer="work", absent=results["absent"])
    with pytest.raises(nxm.InputError, match="is an edge of the layer"):
        nxm.fit_link_model(M, "work", found=[], absent=M["work"].edges)
    with pytest.raises(nxm.InputError, match="both name"):
        nxm.fit_link_model(M, "work", found=[(0, 199)], absent=[(199, 0)])


def test_results_among_unknown_pairs_correct_their_level():
    """The nodes that nobody looked at have a third of the links that others have."""
    rng = np.random.default_rng(0)
    whole = nx.Graph(e for e in WHOLE.edges if min(e) >= 40 or rng.random() < 1 / 3)
    network = nxm.MultilayerGraph(
        {"work": whole, "lunch": WHOLE},
        unobserved=nxm.unobserved(touching=range(40), layers="work"),
    )
    first = nxm.fit_link_model(network, "work", seed=0)
    tested = [link[:2] for link in first.top(150)]
    found = [pair for pair in tested if whole.has_edge(*pair)]
    absent = [pair for pair in tested if not whole.has_edge(*pair)]
    second = nxm.fit_link_model(network, "work", found=found, absent=absent, seed=0)
    links = second.top(100)
    assert set(tested).isdisjoint(link[:2] for link in links)
    real = sum(whole.has_edge(u, v) for u, v, _ in links)
    assert second.expected_hits(links) == pytest.approx(real, rel=0.4)
    assert first.expected_hits(links) > 2 * real


def test_all_layers_learn_from_their_results():
    both = {"work": M["work"], "lunch": sample(WHOLE, 0.4, 2)}
    tested = results_of(nxm.fit_link_models(both, seed=0).top(600))
    models = nxm.fit_link_models(both, **tested, seed=0)
    assert models.n_tested == 600
    assert models.missing_share == pytest.approx(0.6, abs=0.08)
    n_left = sum(len(WHOLE.edges) - len(G.edges) for G in both.values()) - len(tested["found"])
    assert models.links_left()[0] == pytest.approx(n_left, rel=0.4)


def test_the_links_left_among_many_unknown_pairs_are_their_sum(monkeypatch):
    from nx_multilayer_recon.link_prediction import candidates

    model = nxm.fit_link_model(M, "work", missing=nxm.unobserved(touching=range(60)), seed=0)
    exact = sum(p for *_, p in model.predict())
    assert model.links_left()[0] == pytest.approx(exact)
    monkeypatch.setattr(candidates, "_MOST_TO_SCAN", 100)
    monkeypatch.setattr(candidates, "_N_LIKELIEST", 10)
    monkeypatch.setattr(candidates, "_LEAST_LISTED", 2000)
    assert model.links_left()[0] == pytest.approx(exact, rel=0.1)


def test_the_probabilities_add_up_to_the_links_that_are_missing():
    model = nxm.fit_link_model(M, "work", missing_share=0.6, seed=0)
    total = sum(p for *_, p in model.predict())
    assert total == pytest.approx(1.5 * len(M["work"].edges), rel=1e-3)
    assert model.links_left()[0] == pytest.approx(total, rel=1e-3)


def test_a_node_without_edges_gets_a_word_on_what_was_assumed():
    network = nxm.MultilayerGraph(M, nodes=["new drug"])
    model = nxm.fit_link_model(network, "work", seed=0)
    for ask in (
        lambda: model.top(3, nodes=["new drug"]),
        lambda: model.matrix(["new drug"]),
        lambda: model.predict([("new drug", 0), (1, "new drug")]),
    ):
        with pytest.warns(UserWarning, match=r"no edge at 'new drug'.*unobserved\(touching="):
            ask()
    assert "touching=" in model.explain("new drug", 0).caption


def test_a_layer_with_results_enough_gets_a_share_of_its_own():
    complete = nx.random_geometric_graph(200, 0.14, seed=1)
    network = {"work": M["work"], "complete": complete, "untested": M["lunch"]}
    first = nxm.fit_link_models(network, seed=0)
    work = results_of([(u, v, "work") for u, v, _ in first["work"].top(150)])
    misses = [(u, v, "complete") for u, v, _ in first["complete"].top(150)]
    models = nxm.fit_link_models(
        network, found=work["found"], absent=work["absent"] + misses, seed=0
    )
    assert models["work"].missing_share == pytest.approx(0.6, abs=0.1)
    assert models["complete"].missing_share < 0.03
    assert 0.1 < models.missing_share < 0.5
    links = models["work"].top(100)
    real = len(results_of(links)["found"])
    assert models["work"].expected_hits(links) == pytest.approx(real, rel=0.2)
    # The third layer may be like either of the two.
    _, _, most = models["untested"].links_left()
    assert most > len(WHOLE.edges) - len(M["lunch"].edges)


def test_other_networks_do_not_water_down_the_results():
    thin = M | {"work": nx.Graph(list(WHOLE.edges)[::100])}
    options = {"learn_from": [M], "seed": 0}
    tested = results_of(nxm.fit_link_model(thin, "work", **options).top(80))
    model = nxm.fit_link_model(thin, "work", **tested, **options)
    assert model.missing_share == pytest.approx(0.99, abs=0.04)


def test_a_default_share_stays_a_default_in_a_layer_that_borrows_it():
    models = nxm.fit_link_models(M, learn_from=[dict(M)], seed=0)
    assert [model.links_left()[1] for model in models.values()] == [0, 0]


def test_the_share_is_no_less_than_that_of_the_found_links():
    edges = list(nx.complete_graph(9).edges)
    model = nxm.fit_link_model({"work": nx.Graph(edges[:18])}, "work", found=edges[18:], seed=0)
    assert model.missing_share == 0.5
