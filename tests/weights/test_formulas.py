"""The steps of the weight model and of the flows, each against SciPy or a case on paper."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.linear_model import Ridge

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.mask import Mask
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon.weights import (
    examples,
    fit,
    flows,
    predictor,
    prior,
    regressor,
    transport,
)
from nx_multilayer_recon.weights.conformal import Errors
from nx_multilayer_recon.weights.likeness import Distances
from nx_multilayer_recon.weights.transport import Transport

ONE = np.zeros(1), np.ones(1)  # a prediction and its spread


def errors_of(truth):
    return Errors(np.asarray(truth), np.zeros(len(truth)), np.ones(len(truth)))


def test_bounds_are_the_errors_of_the_conformal_ranks():
    errors = errors_of(np.arange(-9.0, 30) / 10)  # of 39, the 2nd and 38th hold 36 in 40
    assert errors.bounds(np.ones(1), np.full(1, 2), 0.9).ravel() == pytest.approx([-0.6, 6.6], 1e-4)
    few = errors_of(np.arange(-2.0, 7))  # the two tails share the largest
    assert few.bounds(*ONE, 0.9).ravel() == pytest.approx([-6, 6], 1e-4)
    assert np.isinf(few.bounds(*ONE, 0.91)).all()
    assert errors_of(np.arange(1.0, 40)).bounds(*ONE, 0.5)[0] == pytest.approx(0, abs=1e-4)


def test_each_range_of_predictions_has_its_own_errors():
    predicted = np.repeat([0.0, 10], 299)
    misses = np.tile(np.linspace(-149, 149, 299) / 150, 2) * (1 + predicted / 10)
    errors = Errors(predicted + misses, predicted, np.ones(598))
    bounds = errors.bounds(np.array([0.0, 5, 10]), np.ones(3), 0.8)
    assert bounds == pytest.approx(np.array([[-0.8, 3.8, 8.4], [0.8, 6.2, 11.6]]), abs=1e-4)


@pytest.mark.parametrize(
    ("weights", "are_counts", "has_floor"),
    [
        ([1, 1, 1, 2, 7], True, True),
        ([0.3, 0.3, 0.3, 0.9, 1234.5], True, True),
        ([1, 1, 2, 2, 7], False, False),
        ([1, 1, 1, 2.1, 7], False, True),
    ],
)
def test_counts_are_multiples_of_a_least_weight_that_many_edges_have(
    weights, are_counts, has_floor
):
    errors = errors_of(np.log(weights))
    assert errors.are_counts == are_counts
    floored = errors.within_range(np.array([-9.0, 1]))
    assert floored.tolist() == [errors.truth[0] if has_floor else -9, 1]


@pytest.mark.parametrize("level", [0.6, 0.75, 0.9])
def test_intervals_of_counts_are_whole_and_cover_no_more_than_asked(level):
    rng = np.random.default_rng(0)
    mean = rng.uniform(1, 9, 4000)
    counts = 1 + rng.poisson(mean)
    errors = Errors(np.log(5 * counts), np.log(5 * (1 + mean)), np.ones(4000))
    low, high = np.exp(errors.bounds(errors.predicted, errors.spread, level)) / 5
    assert np.median(np.abs(high - high.round())) < 1e-3
    covered = stats.poisson.cdf(high - 1, mean) - stats.poisson.cdf(low - 1, mean)
    assert covered.mean() == pytest.approx(level, abs=0.025)


@pytest.mark.parametrize("signal", [0, 0.3, 3])
def test_the_ridge_is_the_best_when_each_row_is_left_out(signal):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(25, 4))
    y = signal * X[:, 0] + rng.normal(size=25)
    y -= y.mean()

    def error(ridge, row):
        rest, others = np.delete(X, row, 0), np.delete(y, row)
        return y[row] - X[row] @ np.linalg.solve(rest.T @ rest + ridge * np.eye(4), rest.T @ others)

    sizes = {r: np.mean([abs(error(r, row)) for row in range(25)]) for r in regressor._RIDGES}
    best = min(sizes, key=sizes.get)
    assert regressor._ridge_by_leaving_one_out(X.T, y + 7) == pytest.approx((best, sizes[best]))


def test_the_robust_ridge_minimises_the_pseudo_huber_loss(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    y = 3 + X @ [1, -2] + rng.standard_cauchy(60)

    def loss(b):
        return 4 * np.sqrt(1 + ((y - b[0] - X @ b[1:]) / 2) ** 2).sum() + 5 * b[1:] @ b[1:] / 2

    plain = Ridge(5).fit(X, y)
    for n, expected in (
        (1, [plain.intercept_, *plain.coef_]),
        (40, optimize.minimize(loss, [0] * 3).x),
    ):
        monkeypatch.setattr(regressor, "_N_REWEIGHTINGS", n)
        assert regressor._robust_ridge(X.T, y, 5, 2) == pytest.approx(expected, abs=1e-4)


def test_the_regressor_finds_a_line_stops_at_its_ends_and_judges_groups_unseen():
    rng = np.random.default_rng(0)
    x = np.float32([rng.uniform(10, 14, 600), np.arange(600) // 200])
    y = 3 * x[0] + 0.3 * rng.normal(size=600)
    boosting = {"n_trees": 40, "learning_rate": 0.3}
    learner, out_of_fold = regressor.fit_regressor(x, y, 0, 1, False, **boosting)
    assert np.std(out_of_fold - y) == pytest.approx(0.3, abs=0.05)
    low, *usual, high = learner.scores(np.float32([[-99, 11, 13, 99], [1] * 4]))
    assert usual == pytest.approx([33, 39], abs=0.3)
    assert (low, high) == pytest.approx((30, 42), abs=0.3)
    y += 4 * (x[1] == 1)
    _, out_of_fold = regressor.fit_regressor(x, y, 0, 1, False, x[1].astype(int), **boosting)
    assert np.mean((y - out_of_fold)[200:400]) == pytest.approx(4, abs=0.2)


def test_a_slice_s_growth_is_a_weighted_median():
    changes, weights = np.array([5.0, 1, 2, 9, 8, 7]), np.array([3, 1, 1, 1, 1, 1.0])
    assert predictor._growth_by_slice(changes, weights, np.arange(6) // 3).tolist() == [5, 8]


def test_changes_scale_with_the_root_of_the_time_and_common_shocks_count_as_error():
    rng = np.random.default_rng(0)
    slices = np.arange(900) // 300
    steps, growth = np.array([1, 4, 0.25])[slices], np.array([0.3, 0.1, 0.8])[slices]
    start = rng.normal(size=(1, 900)).astype(np.float32)
    truth = start[0] + growth * steps + 0.1 * np.sqrt(steps) * rng.normal(size=900)
    fitted, errors = predictor.fit_predictor(
        start, truth, [0, 1], 1, False, has_start=True, slices=slices, steps=steps
    )
    assert fitted.trend == pytest.approx(0.4 / 2, abs=0.01)
    misses = (errors.truth - errors.predicted).reshape(3, -1)
    assert misses.mean(axis=1) == pytest.approx([0.1, -0.4, 0.15], abs=0.04)
    spreads = np.median(errors.spread.reshape(3, -1), axis=1)
    assert spreads / spreads[0] == pytest.approx([1, 2, 0.5], rel=0.45)
    assert np.mean(fitted.logs(start)[0] - start[0]) == pytest.approx(0.2, abs=0.03)


def test_layers_are_put_in_units_of_their_geometric_means_and_slices_share_one():
    weights = [1, 4, None], [8], [1, 1, 1, 2**-11], []
    layers = [
        nx.DiGraph((0, v, {"w": w} if w else {}) for v, w in enumerate(x, 1)) for x in weights
    ]
    tensor, log_units = fit._in_common_units(to_tensor(layers, "w", may_lack=True), [1, 2, 3])
    shared = 2 ** (-8 / 5)
    assert np.exp(log_units) == pytest.approx([2, shared, shared, shared])
    assert tensor.counts[:4] == pytest.approx([0.5, 2, np.inf, 8 / shared], rel=1e-5)


def test_the_layers_that_are_followed_are_close_in_any_unit_and_the_closest_is_first():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(12, 12))
    noises = 0, 0.4, 0.1, 0.8, 0.1, 0.2
    A = np.exp([logs + k + noise * rng.normal(size=(12, 12)) for k, noise in enumerate(noises)])
    A[4, 5:] = 0  # which leaves most edges with their plain error
    assert examples._followed_layers(LayerPairs(to_tensor(A), 0)) == (2, 5, 1)


def test_each_slice_is_forecast_from_as_far_back_as_the_forecast_must_look():
    A = np.random.default_rng(0).random((7, 5, 5))
    A[5] = 0
    times = dict(enumerate([0, 1, 2, 3, 4, 6]))  # the last layer is a covariate
    context, rounds = examples.earlier_slices(to_tensor(A), 5, times, 0)
    assert (context.recipe.closest, context.recipe.times) == ((4, 3, 2, 1, 0, 6), (2, 3, 4, 5, 6))
    found = {fold.group: fold.recipe.times for each in rounds for fold in each.folds}
    assert found == {4: (2, 3, 4), 3: (2, 3), 2: (2,), 1: (1,)}


def test_proportional_fitting_keeps_the_odds_ratio():
    pairs = Transport(*np.divmod(np.arange(4), 2), np.array([3.0, 3]), np.array([3.0, 3]))
    assert pairs.scaled(np.array([40.0, 10, 1, 1]), 30) == pytest.approx([2, 1, 1, 2])


def test_each_node_keeps_its_largest_flow_and_then_come_those_that_matter_to_an_end():
    source, target = np.array([[0, 1, 0, 1, 2, 0, 2], [3, 4, 4, 3, 3, 5, 4]])
    sizes = np.array([100, 90, 10, 9, 4, 3.5, 3])
    pairs = Transport(source, target, *Transport(source, target, np.zeros(6), None).sums(sizes))
    kept = [flows._main_flows(pairs, sizes, n).tolist() for n in (0, 5, 6)]
    assert kept == [[0, 1, 4, 5], [0, 1, 4, 5, 6], [0, 1, 2, 4, 5, 6]]


def shares_of_layers(n_layers, n_nodes, seed=0):
    A = np.random.default_rng(seed).lognormal(0, 1, (n_layers, n_nodes, n_nodes))
    A *= 1 - np.eye(n_nodes)
    return A / A.sum(axis=(1, 2), keepdims=True)


def test_the_distance_between_totals_is_bhattacharyya_s():
    truth, *others = shares_of_layers(4, 5)
    totals = truth.sum(axis=1), truth.sum(axis=0)
    distances = Distances(to_tensor([0 * truth, *others]), 0, np.full(4, np.nan), totals)
    expected = [
        -np.log(np.sqrt(totals[0] * A.sum(axis=1)).sum() * np.sqrt(totals[1] * A.sum(axis=0)).sum())
        for A in others
    ]
    assert distances.to(0) == pytest.approx([np.inf, *expected])
    assert np.isinf(distances.to(2)).tolist() == [True, False, True, False]


def test_a_prior_s_features_are_means_of_the_layers_weighted_by_their_distance():
    truth, *others = shares_of_layers(4, 5)
    others[0][0, 1] = others[1][1, 2] = 0
    A = np.array(others) / np.sum(others, axis=(1, 2), keepdims=True)
    tensor = to_tensor([0 * truth, *(7 * A)], missing=[(0, 1, 1)])
    totals = truth.sum(axis=1), truth.sum(axis=0)
    u, v = np.nonzero(truth)
    distances = np.array([0.03, 0.032, 0.06])
    found = prior.FlowPrior(tensor, 0, np.full(4, np.nan), *totals)._features(
        Transport(u, v, *totals), np.append(np.inf, distances)
    )

    is_seen = np.ones(A.shape)
    is_seen[0, 0, 1] = 0
    remoteness, excess = 0.03 / prior._FAR, distances - 0.03
    weights = [np.exp(-sharpness * excess / remoteness) for sharpness in prior._SHARPNESS]
    nearest = np.exp(-prior._NEAREST_SHARPNESS * excess / 0.03) + prior._LEAST_WEIGHT * weights[0]

    def mean(values, weight):
        return np.tensordot(weight, values, 1) / np.tensordot(weight, is_seen, 1)

    out, into = A.sum(axis=2, keepdims=True), A.sum(axis=1, keepdims=True)
    tables = np.sqrt(A), np.sqrt(A / out), np.sqrt(A / into), A > 0
    rows = [mean(tables[0], nearest), *(mean(x, weight) for x in tables for weight in weights)]
    rows.append(np.tensordot(weights[0], tables[0], 1).T)
    for table, ratio in (tables[1], out / totals[0][:, None]), (tables[2], into / totals[1]):
        rows.append(mean(table * np.minimum(ratio, 1 / ratio) ** 0.5, weights[1]))
    rows = np.array(rows)[:, u, v]
    expected = np.log(rows / rows.mean(axis=1, keepdims=True) + prior._FLOOR * remoteness)
    assert found == pytest.approx(expected, abs=1e-4)


def test_the_number_of_flows_follows_the_senders_and_receivers():
    A = np.zeros((4, 6, 6))
    for layer, n_edges in (1, 4), (2, 5), (3, 9):
        A[layer, :3, 3:] = np.isin(range(9), [0, 4, 8, 1, 2, 3, 5, 6, 7][:n_edges]).reshape(3, 3)
    found = prior.FlowPrior(to_tensor(A), 0, np.full(4, np.nan), np.ones(6), np.ones(6)).n_edges()
    assert found == pytest.approx(5 * 36 / 9)


def test_a_large_layer_tries_the_linked_pairs_and_partners_drawn_by_size(monkeypatch):
    monkeypatch.setattr(flows, "_MOST_TO_LIST", 0)
    sent, received = np.ones((2, 200))
    sent[7] = received[8] = 199  # half of each total
    sent[0] = received[1] = 0
    tensor = to_tensor([nx.empty_graph(200, nx.DiGraph), nx.path_graph(200, nx.DiGraph)])
    found = flows._candidates(
        prior.FlowPrior(tensor, 0, np.full(2, np.nan), sent, received), sent, received, {(3, 4)}
    )
    G = nx.DiGraph(zip(found.source.tolist(), found.target.tolist(), strict=True))
    assert [u for u in range(199) if not G.has_edge(u, u + 1)] == [0, 3]
    assert G.out_degree(0) == G.in_degree(1) == nx.number_of_selfloops(G) == 0
    assert [G.out_degree(7), G.in_degree(8)] == pytest.approx([198 * (1 - 0.5**3)] * 2, abs=14)


@pytest.mark.parametrize("unit", [0.01, 100])
def test_what_is_left_goes_to_the_pairs_in_use_before_any_other(unit):
    totals = unit * np.array([2.0, 2, 0, 0]), unit * np.array([0.0, 0, 2, 2])
    pairs = Transport(np.array([0, 1, 0, 1]), np.array([2, 3, 3, 2]), *totals)
    found = transport.completed(pairs, unit * np.array([0, 0, 1, 1]), totals, set(), Mask.empty(4))
    assert found == [(0, 3, 2 * unit), (1, 2, 2 * unit)]


def test_known_flows_add_up_and_those_in_holes_are_estimated_again():
    known = nx.MultiDiGraph([(0, 1, {"kg": 1}), (0, 1, {"kg": 2}), (0, 2, {"kg": 99})])
    G = nxm.reconstruct_flows([known], 0, {0: 7}, {1: 3, 2: 4}, weight="kg", missing=[(0, 2, 0)])
    assert list(G.edges(data=True)) == [(0, 1, {"kg": 3}), (0, 2, {"kg": 4, "estimated": True})]


def test_an_undirected_layer_flows_both_ways_and_guides_both_ways():
    ring = nx.cycle_graph(6)
    nx.set_edge_attributes(ring, {edge: 1 + sum(edge) for edge in ring.edges}, "weight")
    totals = dict(ring.degree(weight="weight"))
    G = nxm.reconstruct_flows([ring.edge_subgraph([(0, 1)]), ring], 0, totals, totals)
    assert nx.to_numpy_array(G, range(6)) == pytest.approx(nx.to_numpy_array(ring), abs=0.01)


def test_a_forecast_of_a_two_mode_layer_keeps_its_sides():
    G = nx.complete_bipartite_graph(2, 3)
    tensor = to_tensor([nx.path_graph(5), G, nx.DiGraph()])
    like = fit._like_the_latest_slice(tensor, 2, [0, 1, 2])
    assert (like.directed, len(like.counts), like.sides[2].tolist()) == (False, 10, [0, 0, 1, 1, 1])
    with pytest.raises(nxm.InputError, match="all be directed"):
        fit._like_the_latest_slice(to_tensor([G, nx.DiGraph(G), nx.Graph()]), 2, [0, 1, 2])


def test_the_floor_under_the_sizes_of_errors_is_a_share_of_their_mean():
    assert np.exp(predictor._log_sizes(np.array([0, 40.0]), 0.1)) == pytest.approx([2, 42])


def test_what_no_listed_pair_can_take_goes_straight_to_those_who_lack_it():
    totals = np.array([1.0, 4, 0, 0]), np.array([0.0, 0, 2, 3])
    pairs = Transport(np.array([1]), np.array([3]), *totals)
    found = transport.completed(pairs, np.ones(1), totals, set(), Mask.empty(4))
    assert found == [(0, 2, 1), (1, 2, 1), (1, 3, 3)]


@pytest.mark.parametrize(
    ("distance", "n_trials", "least_gain"),
    [(0, 1, 0.1), (0, 4, 0.0625), (0.05, 1, 0), (1, 1, -0.1)],
)
def test_fitted_powers_must_beat_a_near_layer_plainly_the_more_so_on_few_trials(
    distance, n_trials, least_gain, monkeypatch
):
    fitted = np.full(4, 0.5)
    monkeypatch.setattr(optimize, "minimize", lambda *_, **__: SimpleNamespace(x=fitted))
    for error in 1 - least_gain - 0.005, 1 - least_gain + 0.005:
        trial = SimpleNamespace(truth=np.zeros(1), features=np.zeros((4, 1)))
        trial.refitted = lambda powers, _, error=error: np.array([error if powers[1] else 1])
        own = SimpleNamespace(_trials=([trial] * n_trials).copy, _to_target=np.array([distance]))
        assert (prior.FlowPrior._powers(own, 4) is fitted) == (error < 1 - least_gain)
