"""Which pairs a predictor scores, and that nothing leaks into the scores."""

import math
from collections.abc import Iterator
from functools import partial

import networkx as nx
import pytest

import nx_multilayer_recon as nxm

PREDICTORS = {
    "link model": partial(nxm.predict_links, seed=0),
    "map": partial(nxm.map_link_prediction, seed=0, n_init=2),
    "published": partial(nxm.map_link_prediction, seed=0, n_init=2, prior="published"),
    "nntuck": partial(nxm.nntuck_link_prediction, seed=0, n_init=2),
    "adamic-adar": nxm.multiplex_adamic_adar_index,
    "overlap": nxm.layer_overlap_index,
}


def graph(kind, seed, n=12):
    return kind(nx.gnp_random_graph(n, 0.3, seed=seed, directed=kind().is_directed()))


NETWORKS = {
    "toy": [nx.path_graph(4), nx.cycle_graph(4)],
    "undirected": [graph(nx.Graph, 0), graph(nx.Graph, 1)],
    "directed": [graph(nx.DiGraph, 0), graph(nx.DiGraph, 1)],
    "mixed": [graph(nx.Graph, 0), graph(nx.DiGraph, 1)],
    "multigraph": [nx.MultiGraph([(0, 1), (0, 1), (1, 2), (2, 2)]), nx.MultiGraph([(0, 3)])],
    "odd labels": [nx.Graph([("a", (1, 2)), ("a", 3.5)]), nx.Graph([(frozenset("x"), "a")])],
    "edgeless target": [nx.Graph(), nx.path_graph(5)],
    "no edges at all": [nx.empty_graph(3), nx.empty_graph(3)],
    "edgeless support": [graph(nx.Graph, 0), nx.Graph()],
    "one layer": [graph(nx.Graph, 0)],
    "complete target": [nx.complete_graph(6), nx.path_graph(6)],
}

pytestmark = pytest.mark.parametrize("predictor", PREDICTORS.values(), ids=PREDICTORS)


@pytest.mark.parametrize("layers", NETWORKS.values(), ids=NETWORKS)
def test_default_scores_every_non_edge(predictor, layers):
    target = layers[0].copy()
    target.add_nodes_from(nxm.MultilayerGraph(layers).nodes)
    links = predictor(layers, layer=0)
    assert isinstance(links, Iterator)
    links = list(links)
    key = tuple if target.is_directed() else frozenset
    assert {key(link[:2]) for link in links} == set(map(key, nx.non_edges(target)))
    assert len(links) == len(list(nx.non_edges(target)))
    assert all(type(score) is float and 0 <= score < math.inf for *_, score in links)


@pytest.mark.parametrize("name", ["undirected", "directed", "mixed"])
def test_ebunch_keeps_its_order_orientation_and_repeats(predictor, name):
    layers = NETWORKS[name]
    default = list(predictor(layers, layer=0))
    u, v, score = default[5]
    ebunch = [(v, u), (u, v), next(iter(layers[0].edges)), (u, v), (u, u)]
    links = list(predictor(layers, iter(ebunch), layer=0))
    assert [link[:2] for link in links] == ebunch
    assert [links[i][2] for i in (1, 3, 4)] == pytest.approx([score, score, 0])
    assert links[0][2] == links[1][2] or name == "directed"


def test_an_empty_ebunch_scores_nothing(predictor, toy):
    assert list(predictor(toy, [], layer="path")) == []


def test_errors_come_at_the_call(predictor, toy):
    with pytest.raises(nx.NodeNotFound, match="99"):
        predictor(toy, [(0, 99)], layer="path")
    with pytest.raises(nxm.LayerNotFound, match="did you mean 'path'"):
        predictor(toy, layer="pth")
    with pytest.raises(nxm.InputError, match="pairs of nodes"):
        predictor(toy, [(0, 1, 2)], layer="path")


@pytest.mark.parametrize("scheme", ["edge", "pair", "tube", "node"])
def test_nothing_leaks_from_what_is_hidden(predictor, scheme):
    """Each network repeats its edges in just the places that the scheme must hide too."""
    layers = [nx.gnp_random_graph(150, 0.07, seed=seed) for seed in range(2)]
    if scheme != "edge":
        layers = [G.to_directed() for G in layers]
    if scheme == "tube":
        layers[1] = layers[0]
    found = nxm.evaluate_link_prediction(
        layers, predictor, layer=0, fraction=0.5, scheme=scheme, n_repeats=1, seed=0
    )
    assert found.auc == pytest.approx(0.5, abs=0.05)  # the standard error is about 0.015
