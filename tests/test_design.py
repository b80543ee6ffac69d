"""Holes and attributes travel with a network."""

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks.networks import village_survey
from nx_multilayer_recon._data.conversion import to_tensor


@pytest.fixture
def survey():
    """Cy did not answer. The edge from her is a leftover."""
    asks = nx.DiGraph([("Ann", "Bo"), ("Bo", "Ann"), ("Ann", "Cy"), ("Cy", "Bo")])
    return nxm.MultilayerGraph({"asks": asks}, unobserved=nxm.unobserved(sources=["Cy"]))


def test_edges_in_holes_count_nowhere(survey):
    assert survey.number_of_edges() == 3
    assert not survey.aggregate().has_edge("Cy", "Bo")
    assert nx.density(survey.aggregate()) == 0.5
    assert nx.in_degree_centrality(survey, layer="asks")["Bo"] == 0.5
    assert survey.layers["asks"].has_edge("Cy", "Bo")


def test_the_networks_own_holes_warn_of_hidden_ties(survey):
    with pytest.warns(nxm.HiddenTiesWarning, match="1 tie"):
        nxm.describe_layers(survey)


def test_a_later_layer_keeps_its_edges(survey):
    survey.add_layer(nx.Graph([("Cy", "Ann"), ("Bo", "Cy")]), "records")
    survey.add_layer(nx.DiGraph([("Ann", "Cy")]), "helps")
    assert nxm.describe_layers(survey).column("edges") == {"asks": 3, "records": 2, "helps": 1}


def test_a_later_question_of_the_survey_has_its_holes(survey):
    survey.add_layer(nx.DiGraph([("Ann", "Cy")]), "helps")
    assert nxm.layer_degrees(survey, direction="out").row("Cy")["helps"] is None


def test_a_non_respondent_has_no_out_degree(survey):
    assert nxm.layer_degrees(survey, direction="out").column("asks") == {
        "Ann": 2, "Bo": 1, "Cy": None
    }  # fmt: skip
    assert nxm.layer_degrees(survey, direction="in").column("asks")["Cy"] == 1
    assert nxm.layer_relevance(survey).row("Cy")["asks"] is None
    assert np.isnan(nxm.participation_coefficient(survey)["Cy"])
    assert nxm.describe_layers(survey).column("mean degree") == {"asks": 1.5}


def test_participation_is_over_the_layers_that_asked():
    M = nxm.MultilayerGraph(
        [nx.DiGraph(["ab"]), nx.DiGraph(["ac"]), nx.DiGraph(["bc"])],
        unobserved=nxm.unobserved(sources=["a"], layers=[2]),
    )
    assert nxm.participation_coefficient(M, direction="out")["a"] == 1


def test_a_villages_mean_degree_is_what_respondents_name(data):
    M = village_survey(1)
    answered = {node for node, own in M.node_attributes().items() if own.get("didsurv")}
    for row in nxm.describe_layers(M):
        G = nx.DiGraph((u, v) for u, v in M.layers[row["layer"]].edges if u != v)
        assert row["mean degree"] == pytest.approx(len(G.edges) / len(answered & set(G)))


def waves():
    first, second, third = (nx.path_graph(3) for _ in range(3))
    nx.set_node_attributes(first, {0: "A", 1: "A", 2: "B"}, "team")
    nx.set_node_attributes(second, {0: "A", 1: "B", 2: None}, "team")
    return {"first": first, "second": second, "third": third}


@pytest.mark.parametrize("step", [1, -1])
def test_attributes_are_those_of_the_layer(step):
    M = nxm.MultilayerGraph(dict(list(waves().items())[::step]), nodes={0: {"age": 30}})
    assert M.node_attributes() == {0: {"team": "A", "age": 30}, 1: {}, 2: {"team": "B"}}
    assert M.node_attributes("first")[1] == {"team": "A"}
    assert to_tensor(M, attributes="team", layer="second").nodes.attributes == {
        "team": ["A", "B", None]
    }
    with pytest.raises(nxm.InputError, match="'team' of node 1 differs between the layers"):
        to_tensor(M, attributes="team", layer="third")
    M.times = {"first": 1, "second": 2, "third": 3}
    assert M.node_attributes("third")[1] == {"team": "B"}


def test_networkx_sees_the_layers_own_attributes():
    M = nxm.MultilayerGraph(waves())
    assert nx.get_node_attributes(M, "team", layer="second")[1] == "B"
