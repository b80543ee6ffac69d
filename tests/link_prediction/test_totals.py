"""What a model's probabilities are made to add up to, and what its queries add up from them."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon._utils.ranking import judge_ranking
from nx_multilayer_recon.link_prediction import calibration, training
from nx_multilayer_recon.link_prediction.calibration import FOUND, KNOWN, UNTESTED, Share
from nx_multilayer_recon.link_prediction.gaps import gap, kinds
from nx_multilayer_recon.link_prediction.negatives import Negatives
from nx_multilayer_recon.link_prediction.screens import screened_candidates

SCORES = np.array([-3.0, -1, 0, 5])
AS_THEY_ARE = SimpleNamespace(scores=lambda columns: columns)


@pytest.mark.parametrize(
    ("options", "total", "slope"),
    [
        ({}, 20 / 3, 1.05),  # a quarter of the links is missing beside 20 edges
        ({"total": 12.0}, 12, 1),
        ({"total": 500.0}, 30, 1),  # but no more than half of the open pairs
        ({"as_learned": "round"}, [30, 20, 10] @ expit(SCORES[:3] - 1), 1),
        ({"blind_rounds": ["round"]}, (50 * expit(-2) + 8 / 2) * 20 / 10, 1),
    ],
)
def test_the_final_probabilities_add_up_to_what_the_kind_of_gap_implies(
    options, total, slope, monkeypatch
):
    monkeypatch.setattr(training, "round_tables", lambda *_: [SCORES - 1])
    tensor = to_tensor([nx.cycle_graph(20)])
    (candidates,) = screened_candidates(tensor, {0: ([], [(0, 5)])}).values()
    sample = Negatives(np.zeros(4, int), np.arange(2, 6), np.array([30.0, 20, 10, 99]))
    counts = np.array([[1, 5], [1, 3], [7, 7], [50, 8]])
    own = training._Learned(
        gap.Gap(kinds.MISSING_LINKS, [0], None, [], [], sample=sample, **options),
        SimpleNamespace(table=lambda *_: SCORES),
        {},
        tallies=[calibration.Tally(np.array([-2.0, 0]), counts, None)],
    )
    given = calibration.Calibrated(AS_THEY_ARE, calibration.STRAIGHT, 0)
    found = training._on_final_features(own, given, candidates, Share(0.25, 0, 1))
    log_odds = calibration.log_odds_of(found, SCORES)
    assert [30, 20, 10] @ expit(log_odds[:3]) == pytest.approx(total)
    assert np.diff(log_odds) == pytest.approx(slope * np.diff(SCORES))


def test_a_found_edge_counts_against_the_bound_as_a_non_edge_in_every_round():
    outcome = np.repeat([KNOWN, FOUND, UNTESTED], [50, 4, 25])
    own = training._Learned(
        SimpleNamespace(deleted_share=0.2),
        None,
        {},
        SimpleNamespace(sample_weight=np.ones(79)),
        np.ones(79),
        outcome,
    )
    # 4 * 5 + 25 non-edges and 5 added ones, beside 50 hidden edges that stand for 250.
    odds = 50 / 250 * np.exp(1.645 * np.sqrt(5 / 50 + 1 / 50))
    assert training._share_bound(own) == pytest.approx(odds / (1 + odds))


def test_a_layer_without_edges_takes_all_of_its_links_as_missing():
    own = SimpleNamespace(gap=SimpleNamespace(kind=kinds.EMPTY_LAYER))
    assert training._settled_shares([own], None) == ((1, 0, 1), {})


def test_hits_count_each_pair_once_and_a_known_edge_as_sure():
    model = nxm.fit_link_model([nx.path_graph(6), nx.cycle_graph(6)], 0, seed=0)
    ((*_, p),) = model.predict([(0, 5)])
    assert model.expected_hits([(0, 5), (5, 0), (1, 2), (3, 3)]) == pytest.approx(1 + p)
    assert model.hits_interval([(1, 2), (2, 3)]) == (2, 2)
    assert np.array_equal(model.matrix([5, 0], [0, 5]), [[p, 0], [0, p]])
    assert model.layers == {1: 1}


def test_a_found_link_weighs_as_a_usual_edge_or_else_1():
    tensor = to_tensor(
        [nx.DiGraph([(0, 1, {"weight": 7})]), nx.empty_graph(3, nx.DiGraph)], "weight"
    )
    for layer, counts in (0, [7, 7]), (1, [7, 1]):
        grown = LayerPairs(tensor, layer).with_edges(np.array([1]), np.array([2]))
        assert grown.counts.tolist() == counts


def test_scores_below_0_are_no_probabilities_and_promise_no_hits():
    assert np.isnan(judge_ranking(np.array([0.5]), np.array([-0.5]), np.ones(1), 1).expected_hits)


def test_one_wave_with_a_layer_to_forecast_is_refused_for_that_reason():
    with pytest.raises(nxm.InputError, match="must be a list of waves"):
        nxm.fit_forecast([{"a": nx.path_graph(9), "b": nx.cycle_graph(9)}], layer="a")


@pytest.mark.parametrize("between", ["ab", 5])
def test_between_is_no_text_and_no_number(between):
    with pytest.raises(nxm.InputError, match="between must be two sets"):
        nxm.fit_link_model([nx.Graph(["ab", "cd"])], 0, between=between)
