"""The verdict names what differs, and nothing else."""

import math

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks.differences import ALTERNATIVES, NULLS, named
from benchmarks.networks import network
from benchmarks.null_networks import edge_sample
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.dependence.patterns.design_effect import chi_square_from_triangles
from nx_multilayer_recon.dependence.patterns.held_out import _without_interaction


def shares_named(draw, n_runs):
    keys = "any", "density", "activity", "patterns", "either"
    found = np.mean([named(draw, [7, run]) for run in range(n_runs)], axis=0)
    return dict(zip(keys, found, strict=True))


def test_unequal_samples_of_one_graph_differ_only_in_density():
    G = nx.powerlaw_cluster_graph(200, 6, 0.5, seed=0)
    found = shares_named(lambda rng: [edge_sample(G, n, rng) for n in (800, 350)], 8)
    assert found["density"] == 1
    assert found["either"] <= 1 / 8


def test_cliques_of_one_process_differ_in_no_aspect():
    found = shares_named(NULLS["100 papers of three authors, twice"], 8)
    assert found["either"] <= 1 / 8
    verdict = nxm.layer_dependence(NULLS["100 papers of three authors, twice"](rng()), seed=0)
    assert "no one aspect clearly differs" in str(verdict)
    assert "not interchangeable pair by pair" in str(verdict.tests[0])


def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("case", "activity", "patterns"),
    [
        ("other active nodes only", 1, 0),
        ("other patterns only", 0, 1),
        ("other active nodes and patterns", 1, 1),
    ],
)
def test_each_aspect_is_named_where_it_differs(case, activity, patterns):
    found = shares_named(ALTERNATIVES[case], 3)
    assert (found["activity"], found["patterns"]) == (activity, patterns)


def test_dense_layers_with_other_active_nodes_differ_in_those_alone():
    """Their hubs and communities close many triangles, which must not pass for cliques."""
    found = shares_named(ALTERNATIVES["other active nodes, dense"], 1)
    assert (found["activity"], found["patterns"]) == (1, 0)


def test_separate_triangles_add_what_can_be_worked_out_by_hand():
    # Each of 300 nodes has both of its edges in one of two equal layers: a chi-square of 2, where
    # independent edges would give 1.
    triangles = [nx.complete_graph(range(3 * k, 3 * k + 3)) for k in range(100)]
    tensor = to_tensor([nx.union_all(triangles[:50]), nx.union_all(triangles[50:])])
    assert chi_square_from_triangles(tensor, tensor, rng()) == pytest.approx(300)
    copies = to_tensor([nx.union_all(triangles)] * 2)
    assert chi_square_from_triangles(copies, copies, rng()) == 0


def test_real_verdicts_do_not_contradict_themselves(malaria):
    aucs = nxm.layer_dependence(network("AUCS"), seed=0)
    assert (aucs.n_layer_groups, "community patterns" in aucs.differences) == (1, False)
    verdict = nxm.layer_dependence(malaria, seed=0)
    assert "community patterns" in verdict.differences
    assert aucs.effect < 0.1 < 0.3 < verdict.effect


def test_the_effect_grows_with_the_difference(planted):
    same = nxm.planted_multilayer_graph(90, 4, 3, model="redundant", seed=1)
    assert nxm.layer_dependence(same, seed=0).effect < 0.05
    verdict = nxm.layer_dependence(planted, seed=0)
    assert verdict.explained[1] < 0.6 < 0.95 < verdict.explained[2]
    assert f"one pattern reached {verdict.explained[1]:.0%}" in str(verdict)
    noise = [nx.gnm_random_graph(100, 300, seed=k) for k in range(3)]
    assert math.isnan(nxm.layer_dependence(noise, seed=0).effect)


def test_the_sentence_tells_patterns_from_shared_ties():
    first, second = (nx.random_partition_graph([40] * 3, 0.25, 0.02, seed=k) for k in (1, 2))
    verdict = nxm.layer_dependence([first, second], seed=0)
    shared = nx.intersection(first, second).number_of_edges() / first.number_of_edges()
    assert (verdict.model, verdict.shared[0]) == ("redundant", pytest.approx(shared))
    assert f"{shared:.0%}" in str(verdict).partition("nothing about shared ties")[2]

    altered = edge_sample(first, 4 * first.number_of_edges() // 5, rng())
    altered.add_edges_from(nx.gnm_random_graph(120, first.number_of_edges() // 5, seed=0).edges)
    verdict = nxm.layer_dependence([first, altered], seed=0)
    assert "are independent" not in str(verdict)
    assert min(verdict.shared.values()) > 0.79


def test_the_table_without_interaction_keeps_all_margins_and_has_equal_odds_ratios():
    tables = np.random.default_rng(0).poisson(20, (2, 4, 3, 3)).astype(float)
    fitted = _without_interaction(tables)
    for axis in (1, 2, 3):
        np.testing.assert_allclose(fitted.sum(axis), tables.sum(axis), rtol=1e-9)
    three_way = np.diff(np.diff(np.diff(np.log(fitted), axis=1), axis=2), axis=3)
    np.testing.assert_allclose(three_way, 0, atol=1e-9)


def test_one_large_team_is_no_difference_in_node_activity():
    assert shares_named(NULLS["teams of up to twenty"], 4)["activity"] == 0
