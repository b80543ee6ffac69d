import functools

import networkx as nx
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data import conversion
from nx_multilayer_recon.cli import main


@pytest.mark.parametrize("predictor", [nxm.layer_overlap_index, nx.jaccard_coefficient])
def test_a_generator_of_layers_is_a_list(toy, predictor):
    def answers(layers):
        evaluation = nxm.evaluate_link_prediction(layers(), predictor, layer=0, seed=0)
        return nxm.top_links(layers(), layer=0, predictor=predictor), evaluation.auc

    assert answers(lambda: (G for G in toy.values())) == answers(lambda: list(toy.values()))


def test_a_predictor_with_kwargs_gets_the_seed_and_the_weight():
    M, given = [nx.karate_club_graph()] * 2, []

    @functools.wraps(nxm.predict_links, assigned=("__module__", "__name__"), updated=())
    def wrapper(M, ebunch, **kwargs):
        given.append((type(M), kwargs))
        return nxm.predict_links(M, ebunch, **kwargs)

    options = {"layer": 0, "seed": 3, "weight": "weight"}
    for predictor in (wrapper, lambda M, ebunch, **kwargs: wrapper(M, ebunch, **kwargs)):
        assert nxm.top_links(M, predictor=predictor, **options) == nxm.top_links(M, **options)
    assert given == [(list, options)] * 2


def test_a_fixed_weight_reaches_our_own_predictor():
    M = [nx.karate_club_graph()] * 2
    weighted = functools.partial(nxm.nntuck_link_prediction, weight="weight", seed=0)
    best = max(weighted(M, layer=0), key=lambda link: link[2])
    assert nxm.top_links(M, 1, layer=0, predictor=weighted) == [best]


def test_a_networkx_predictor_sees_declared_attributes():
    nodes = {node: {"community": node // 2} for node in range(4)}
    M = nxm.MultilayerGraph([nx.path_graph(4)], nodes=nodes)
    assert nxm.top_links(M, 1, layer=0, predictor=nx.cn_soundarajan_hopcroft) == [(0, 2, 1)]


@pytest.mark.parametrize(
    "call",
    [
        lambda M: nxm.top_links(M, layer=0),
        lambda M: nxm.evaluate_link_prediction(M, nxm.layer_overlap_index, layer=0),
        lambda M: main(["--figure", "overview.svg"]),
    ],
)
def test_each_call_converts_once(call, planted, monkeypatch, tmp_path):
    calls, convert = [], conversion.adjacency_matrices
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(conversion, "adjacency_matrices", lambda *a: calls.append(a) or convert(*a))
    call(planted)
    assert len(calls) == 1


def test_a_fixed_missing_joins_the_evaluation_s_own(planted):
    def listed(M, ebunch, *, layer, missing):
        links = nxm.top_links(M, 10**6, layer=0, missing=missing, predictor=nxm.layer_overlap_index)
        assert {link[:2] for link in links} == {*ebunch, (0, 1)}
        return [(u, v, 0.5) for u, v in ebunch]

    predictor = functools.partial(listed, missing=nxm.unobserved([(0, 1)]))
    assert nxm.evaluate_link_prediction(planted, predictor, layer=0, scheme="node").auc == 0.5


@pytest.mark.parametrize("predictor", [nxm.fit_link_model, nxm.top_links])
def test_what_is_no_predictor_points_to_one(toy, predictor):
    with pytest.raises(nxm.InputError, match=r"pass nxm\.predict_links"):
        nxm.evaluate_link_prediction(toy, predictor, layer="path")
