import networkx as nx
import numpy as np
import pytest
from scipy import stats

import nx_multilayer_recon as nxm

METHODS = [
    "robust_simhash",
    "von_neumann",
    "simhash",
    "jaccard",
    "cosine",
    "coverage",
    "degree",
    "nntuck",
]


@pytest.mark.parametrize(
    ("method", "pair", "expected"),
    [
        ("jaccard", ("path", "star"), 1 / 5),
        ("cosine", ("path", "cycle"), 3 / 12**0.5),
        ("coverage", ("path", "cycle"), 1),
        ("coverage", ("cycle", "path"), 3 / 4),
        ("degree", ("path", "star"), -(3**-0.5)),
    ],
)
def test_values_worked_out_on_paper(toy, method, pair, expected):
    assert nxm.layer_similarity(toy, method=method)[pair] == pytest.approx(expected)


@pytest.mark.parametrize("method", METHODS)
def test_planted_twins_are_closest_and_above_chance(planted, method):
    similarity = nxm.layer_similarity(planted, method=method)
    assert [similarity.most_similar(k, 1)[0][0] for k in range(4)] == [2, 3, 0, 1]
    assert similarity[0, 2] > similarity.chance(3)[0, 2] + (
        0.01 if method == "von_neumann" else 0.05
    )


@pytest.mark.parametrize("method", METHODS)
def test_an_edgeless_layer_is_left_out_of_rankings(toy, method):
    similarity = nxm.layer_similarity(toy | {"empty": nx.Graph()}, method=method)
    assert similarity.most_similar("empty") == [] or method == "jaccard"
    assert not np.isnan([value for *_, value in similarity.closest_pairs()]).any()


def test_chance_coverage_is_the_density():
    M = [nx.gnm_random_graph(60, m, seed=m) for m in (200, 354)]
    chance = nxm.layer_similarity(M, method="coverage").chance(50)
    assert chance[0, 1] == pytest.approx(354 / 1770, abs=0.015)
    assert chance.spread[0, 1] == pytest.approx(stats.hypergeom.std(1770, 354, 200) / 200, rel=0.25)


def test_dataframe_is_labelled(toy):
    assert nxm.layer_similarity(toy, method="jaccard").to_pandas().loc["path", "cycle"] == 0.75


def test_malaria_layers_7_and_9_are_closest(malaria):
    similarity = nxm.layer_similarity(malaria, method="simhash")
    assert similarity.closest_pairs(1) == [("HVR_7", "HVR_9", pytest.approx(0.79, abs=0.02))]
    late, early = similarity.matrix[4:, 4:], similarity.matrix[:4, :4]
    assert late[np.triu_indices(5, 1)].min() > early[np.triu_indices(4, 1)].max()


@pytest.mark.parametrize("which", ["touching", "sources"])
@pytest.mark.parametrize("method", ["robust_simhash", "jaccard", "degree", "von_neumann"])
def test_a_shared_hole_does_not_make_layers_look_related(method, which):
    M = [nx.gnp_random_graph(100, 0.15, seed, directed=which == "sources") for seed in (1, 2)]
    found = nxm.layer_similarity(M, method=method, missing=nxm.unobserved(**{which: range(30)}))
    chance = found.chance(20)
    assert abs(found[0, 1] - chance[0, 1]) < 3 * chance.spread[0, 1]
    assert method != "degree" or abs(found[0, 1]) < 0.3


def test_what_nobody_looked_at_has_no_similarity(toy):
    missing = nxm.unobserved(touching=range(4), layers="star")
    assert np.isnan(nxm.layer_similarity(toy, method="jaccard", missing=missing)["star", "path"])
    apart = nxm.unobserved(touching=[0, 1], layers="path") | nxm.unobserved(
        touching=[2, 3], layers="star"
    )
    for function in (nxm.layer_similarity, nxm.layer_dependence, nxm.group_layers):
        with pytest.raises(nxm.InputError, match="no linked pair is observed in all"):
            function(toy, missing=apart)


def test_nodes_without_any_edge_do_not_lower_what_chance_gives():
    layers = [nx.gnm_random_graph(40, 200, seed=seed) for seed in range(2)]
    padded = nxm.layer_similarity(nxm.MultilayerGraph(layers, nodes=range(400)), method="cosine")
    assert padded.chance(50)[0, 1] == pytest.approx(200 / 780, abs=0.015)


@pytest.mark.parametrize("method", ["jaccard", "degree"])
def test_unrelated_two_mode_layers_are_as_similar_as_chance(method):
    M = [nx.bipartite.random_graph(20, 80, 0.3, seed=seed) for seed in range(2)]
    found = nxm.layer_similarity(M, method=method)
    chance = found.chance(30)
    assert abs(found[0, 1] - chance[0, 1]) < 3 * chance.spread[0, 1]
