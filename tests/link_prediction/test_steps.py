"""Steps of a fit that only large or unusual networks take, and what a model says of itself."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon.link_prediction import (
    calibration,
    candidates,
    intervals,
    negatives,
    training,
)
from nx_multilayer_recon.link_prediction.candidates import Candidates
from nx_multilayer_recon.link_prediction.features import NetworkView, kriging, recipes, weights
from nx_multilayer_recon.link_prediction.gaps import all_layers, kinds, one_layer, whole_layers
from nx_multilayer_recon.link_prediction.gaps.gap import folds_of
from nx_multilayer_recon.link_prediction.learner import Examples
from nx_multilayer_recon.link_prediction.ranker import train_ranker


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_kriging_is_the_mean_of_a_gaussian_process(rng):
    u, v = rng.integers(6, size=(2, 40))
    profiles, logs = rng.random((40, 3)).astype(np.float32), rng.normal(size=30)
    x = (profiles - profiles[:30].mean(axis=0)) / np.sqrt(profiles[:30].var(axis=0).sum())
    n_shared_ends = 1.0 * np.equal.outer(u, u) + np.equal.outer(v, v)
    covariance = 2 * x @ x.T + n_shared_ends * (1 + x @ x.T)
    expected = covariance[:, :30] @ np.linalg.solve(covariance[:30, :30] + np.eye(30), logs)
    found = kriging.Kriging(u[:30], v[:30], logs, profiles[:30], 6).predict(u, v, profiles)
    assert found == pytest.approx(expected, abs=0.03)


def test_row_and_column_effects_are_a_weighted_ridge_regression(rng):
    row, column = rng.integers(5, size=(2, 30))
    values, weight = rng.normal(size=30), rng.random(30)
    X = np.hstack([np.eye(5)[row], np.eye(5)[column]])
    expected = np.linalg.solve(X.T * weight @ X + 2 * np.eye(10), X.T * weight @ values)
    found = weights.row_and_column_effects(row, column, values, 5, 2, weights=weight)
    assert np.hstack(found) == pytest.approx(expected, abs=1e-3)


def test_the_ranker_leads_with_the_best_feature_and_turns_only_those_that_may_harm(rng):
    columns = rng.lognormal(size=(4, 1500)).astype(np.float32)
    is_edge = rng.random(1500) < expit([3, -1.5, -1.5, 0] @ np.log(columns) - 3)
    examples = Examples(columns, is_edge, np.ones(1500), np.arange(1500), np.arange(1500) % 2)
    learner, _, importance = train_ranker(examples, [True, False, True, False])
    assert learner.slopes.tolist() == [2, -0.8, 0.01, 0]
    assert np.argsort(importance).tolist() == [3, 2, 1, 0]


def test_a_count_of_nearly_sure_links_gets_a_normal_interval_beside_the_sure_ones():
    assert intervals._count_interval(100, 50, 16, 0.9) == tuple(
        np.round(stats.norm.interval(0.9, 50, 4))
    )
    ends = np.arange(6).reshape(2, 3)
    sure = intervals.Outcomes(np.array([1.0, 0, 1]), ends, ends < 0, np.zeros(3))
    assert intervals.interval_of([sure, sure], 0.9) == (4, 4)


@pytest.mark.parametrize("kind", [kinds.MISSING_LINKS, kinds.NEXT_SLICE])
def test_a_curve_s_height_errs_by_its_few_edges_and_by_the_sizes_of_whole_layers(kind):
    is_edge = np.isin(np.arange(20), [0, 1, 2, 3, 4, 10])  # 5 and 1, where 2 and 2 are expected
    examples = Examples(None, is_edge, np.ones(20), None, np.arange(20) // 10)
    gap = SimpleNamespace(kind=kind, is_pooled=False)
    own = training._Learned(gap, None, {}, examples, np.full(20, logit(0.2)))
    of_sizes = (np.log(6 / 3) ** 2 + np.log(2 / 3) ** 2 + 0.3**2) / 2
    variance = 1 / (6 + 4) + (0 if kind.has_share else of_sizes)
    assert training._level_error(own, calibration.STRAIGHT, 0) == pytest.approx(variance**0.5)


def test_the_largest_hubs_are_left_out_until_the_paths_can_be_counted(monkeypatch):
    monkeypatch.setattr(negatives, "_LEAST_PATHS", 0)
    monkeypatch.setattr(negatives, "_PATHS_PER_ENTRY", 10)
    A = nx.to_scipy_sparse_array(nx.wheel_graph(30), dtype=float)
    rim = nx.to_numpy_array(nx.cycle_graph(29))
    assert np.array_equal(negatives._without_hubs(A).toarray(), np.pad(rim, (1, 0)))
    assert A.nnz == 4 * 29


def test_a_short_list_holds_the_pairs_of_hubs_and_of_equal_values():
    hubs = candidates._between_hubs(np.array([1, 9, 5, 7]), np.array([0, 1, 2]), 32)
    assert hubs.T.tolist() == [[1, 1], [1, 3], [1, 2], [1, 0], [2, 1], [2, 3], [0, 1]]
    alike = candidates._with_equal_values(list("abacbaaa"), np.array([0, 1]), 0)
    assert alike[:, alike[0] != alike[1]].T.tolist() == [[0, 2], [0, 5], [1, 4]]


def test_a_total_over_too_many_pairs_adds_a_sample_of_the_rest(monkeypatch):
    for name, size in {"_MOST_TO_SCAN": 0, "_N_LIKELIEST": 5, "_LEAST_LISTED": 300}.items():
        monkeypatch.setattr(candidates, name, size)
    own = Candidates.of(to_tensor([nx.cycle_graph(200)]), 0)
    assert own.total(lambda u, v: np.full(len(u), 0.5), 1, False) == pytest.approx(19_700 / 2, 0.03)


@pytest.mark.parametrize(
    ("limit", "size", "left_out"),
    [
        ("_MOST_NODES_FOR_PROFILES", 9, {"profiles"}),
        ("_MOST_STEP_TYPES", 18, {"profiles", "typed paths"}),
        ("_MOST_ENTRIES_FOR_PATHS", 16, {"profiles", "typed paths"}),
    ],
)
def test_costly_families_are_left_out_past_their_limits(limit, size, left_out, monkeypatch):
    tensor = to_tensor([nx.path_graph(9)] * 2)
    for value, expected in (size, set()), (size - 1, left_out):
        monkeypatch.setattr(recipes, limit, value)
        assert set(recipes.ALL_LAYERS) - set(recipes.all_layers(tensor).families) == expected


def test_each_edge_is_deleted_once_and_each_round_stands_for_all_non_edges():
    G = nx.gnm_random_graph(30, 95, 0)
    own = Candidates.of(to_tensor([G]), 0)
    (gap,) = one_layer.gaps_of_layer(own, [], kinds.MISSING_LINKS, 0)
    folds = folds_of(gap.rounds)
    assert sorted(map(tuple, np.hstack([fold.edges for fold in folds]).T)) == sorted(G.edges)
    assert gap.deleted_share == 1 / len(folds) == 0.1
    for each, fold in zip(gap.rounds, folds, strict=True):
        assert len(each.hide(own.pairs.tensor).counts) == 95 - fold.edges.shape[1]
        assert fold.negatives.sample_weight.sum() == pytest.approx(435 - 95)


def test_other_layers_help_to_teach_a_wanted_one_and_all_lose_a_tenth():
    tensor = to_tensor([nx.gnm_random_graph(30, 100, seed) for seed in range(3)])
    own = {layer: Candidates.of(tensor, layer) for layer in range(3)}
    (gap,) = all_layers.gaps_of_layers(NetworkView(tensor, 0), own, [1], kinds.MISSING_LINKS, 0)
    assert (gap.layers, len(gap.rounds), gap.deleted_share) == ([1], 6, 0.1)
    for each in gap.rounds:
        assert {fold.layer: fold.edges.shape[1] for fold in each.folds} == {0: 10, 1: 10, 2: 10}
        assert each.hide(tensor).layer_sizes().tolist() == [90] * 3


def test_many_small_layers_still_get_two_rounds():
    tensor = to_tensor([nx.gnm_random_graph(8, 10, seed) for seed in range(45)])
    own = {layer: Candidates.of(tensor, layer).pairs for layer in range(45)}
    recipe = recipes.all_layers(tensor)
    assert len(all_layers._rounds(NetworkView(tensor, 0), own, range(45), recipe, 1, 0)) == 2


def test_the_share_of_all_layers_is_that_of_their_links_together_and_leaves_empty_ones_aside():
    models = {
        share: SimpleNamespace(missing_share=share, _candidates=SimpleNamespace(n_known=n_known))
        for share, n_known in ((0.5, 50), (0.1, 270), (1.0, 0))
    }
    assert nxm.LinkModels(models).missing_share == pytest.approx((50 + 30) / (100 + 300))


def test_undirected_stand_ins_teach_a_directed_layer_no_direction():
    tensor = to_tensor([nx.DiGraph(), *(nx.gnm_random_graph(30, 200, seed) for seed in (0, 1))])
    target = LayerPairs(tensor, 0)
    gap = whole_layers.gap_in_stand_ins(target, whole_layers.stand_ins_for(target), 0)
    for fold in folds_of(gap.rounds):
        for u, v in fold.edges, fold.negatives[:2]:
            assert np.mean(u < v) == pytest.approx(0.5, abs=0.1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("kind", "total"), [(nx.Graph, 4), (nx.DiGraph, 8)])
def test_without_examples_an_empty_layer_expects_the_size_of_the_mean_one(kind, total):
    model = nxm.fit_link_model([kind(), nx.DiGraph(nx.path_graph(5)), nx.star_graph(4)], 0, seed=0)
    assert sum(p for *_, p in model.predict()) == pytest.approx(total)


@pytest.mark.parametrize(
    ("predictor", "options", "cause"),
    [
        (lambda M, ebunch, *, layer: [(*pair, np.nan) for pair in ebunch], {}, "gave NaN"),
        (nx.jaccard_coefficient, {"test": [(0, 2)], "fraction": 0.5}, "nothing is hidden"),
        (nx.jaccard_coefficient, {"test": [(1, 0)]}, "no edge that layer 0 lacks"),
        ([nx.jaccard_coefficient] * 2, {}, "share a name"),
        ([], {}, "no predictor"),
    ],
)
def test_an_evaluation_that_cannot_be_made_names_the_cause(predictor, options, cause):
    with pytest.raises(nxm.InputError, match=cause):
        nxm.evaluate_link_prediction([nx.cycle_graph(9)], predictor, layer=0, **options)


@pytest.mark.parametrize(("fraction", "share"), [(0.3, 1 / 3), (1, None)])
def test_a_predictor_is_told_the_share_that_was_really_hidden(fraction, share):
    told = []

    def spy(M, ebunch, *, layer, missing_share=None):
        told.append(missing_share)
        return [(*pair, 0) for pair in ebunch]

    nxm.evaluate_link_prediction([nx.cycle_graph(9)], spy, layer=0, fraction=fraction, n_repeats=1)
    assert told == [share]
