"""What each kind of gap hides and how its examples are weighed, against counts on paper."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, sparse, special, stats
from sklearn.linear_model import LogisticRegression

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon._utils.ranking import judge_ranking
from nx_multilayer_recon.link_prediction import (
    calibration,
    deletion,
    learner,
    negatives,
    slices,
    training,
)
from nx_multilayer_recon.link_prediction.calibration import ABSENT, FOUND, KNOWN, UNTESTED, Share
from nx_multilayer_recon.link_prediction.candidates import Candidates
from nx_multilayer_recon.link_prediction.evaluation import reciprocal_ranks, scorecards
from nx_multilayer_recon.link_prediction.features import NetworkView
from nx_multilayer_recon.link_prediction.gaps import (
    all_layers,
    fixed_rule,
    gap,
    kinds,
    one_layer,
    tested,
    whole_layers,
)
from nx_multilayer_recon.link_prediction.gaps.gap import folds_of
from nx_multilayer_recon.link_prediction.learner import Examples, Learner
from nx_multilayer_recon.link_prediction.negatives import Negatives
from nx_multilayer_recon.link_prediction.screens import screened_candidates
from nx_multilayer_recon.link_prediction.trees import no_trees
from tests.dense import rng


def as_set(ends):
    return set(map(tuple, np.transpose(ends[:2]).tolist()))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("to_learn", [False, True])
def test_a_negative_weighs_the_inverse_of_its_chance_to_be_drawn(directed, to_learn):
    layers = [nx.gnm_random_graph(70, 100, seed, directed) for seed in (0, 1)]
    pairs = LayerPairs(to_tensor(layers), 0)
    u, v, weight = negatives.sample_negatives(pairs, 100, rng(), to_learn=to_learn)

    A, B = (nx.to_numpy_array(G) for G in layers)
    near, merged = np.sign(A + A.T), np.sign(A + A.T + B + B.T)

    def walk(graph, n_steps):
        """The law of a walk's two ends, if it starts on a random edge."""
        step = graph / np.maximum(graph.sum(axis=1, keepdims=True), 1)
        return graph / graph.sum() @ np.linalg.matrix_power(step, n_steps - 1)

    laws = [walk(merged, 1), walk(merged, 2), walk(near, 2)]
    if to_learn:
        laws += [np.outer(A.sum(1), A.sum(0)) / A.sum() ** 2, walk(merged, 3), walk(near, 3)]
    n = 21 if to_learn else 26  # in each stratum
    n_draws = n * (sum(laws) if directed else sum(laws) + sum(laws).T)
    missed = stats.poisson.pmf(0, n_draws) * (1 - n / pairs.n_non_edges)
    assert weight == pytest.approx(1 / (1 - missed[u, v]), rel=1e-5)
    assert not A[u, v].any()
    assert len(as_set([u, v])) == len(u) > 2 * n


@pytest.mark.parametrize("n_steps", [1, 2, 3, None])
def test_a_stratum_draws_each_pair_as_often_as_it_says(n_steps):
    graph = nx.to_scipy_sparse_array(nx.lollipop_graph(3, 3), dtype=float)
    if n_steps:
        stratum = negatives._random_walks(graph, n_steps, 20_000, rng())
    else:
        stratum = negatives._between_active_nodes(sparse.triu(graph).tocsr(), 20_000, rng())
    drawn = np.bincount(stratum.drawn[0] * 6 + stratum.drawn[1], minlength=36)
    expected = stratum.expected_draws(*np.divmod(np.arange(36), 6))
    assert (np.abs(drawn - expected) <= 4 * np.sqrt(expected)).all()


def screen(n_layers=1):
    """Each layer has 100 known edges, 20 found and 30 absent, of 780 pairs."""
    pairs = [tuple(pair) for pair in rng().permutation(list(nx.complete_graph(40).edges)).tolist()]
    layers = [nx.empty_graph(40) for _ in range(n_layers)]
    for k, G in enumerate(layers):
        G.add_edges_from(pairs[150 * k :][:100])
    results = {
        k: (pairs[150 * k + 100 :][:20], pairs[150 * k + 120 :][:30]) for k in range(n_layers)
    }
    return screened_candidates(to_tensor(layers), results), results


@pytest.mark.parametrize("n_layers", [1, 2])
def test_the_rounds_of_a_screen_use_each_result_once_and_keep_the_odds(n_layers):
    candidates, results = screen(n_layers)
    tensor = candidates[0].pairs.tensor
    if n_layers == 1:
        (own,) = one_layer.gaps_of_layer(candidates[0], [], kinds.MISSING_LINKS, 0)
    else:
        view = NetworkView(tensor, 0)
        (own,) = all_layers.gaps_of_layers(view, candidates, [0, 1], kinds.MISSING_LINKS, 0)
    share, sizes = (0.2, [5, 5]) if n_layers == 1 else (0.1, [4, 2])
    assert (own.deleted_share, [len(own.rounds), len(own.blind_rounds)]) == (share, sizes)

    for rounds in own.rounds, own.blind_rounds:
        folds = folds_of(rounds)
        weight = np.hstack(
            [[*np.full(x.edges.shape[1], x.edge_weight), *x.negatives.sample_weight] for x in folds]
        )
        outcome = tested.outcomes_of(rounds, candidates)
        totals = np.bincount(outcome, weight) / len(folds)
        assert np.count_nonzero(outcome == ABSENT) == 30 * n_layers
        assert totals[[ABSENT, UNTESTED]] == pytest.approx([30, 630])
        if rounds is own.rounds:
            assert totals[KNOWN] + totals[FOUND] == pytest.approx(120 * share)
        else:
            assert np.count_nonzero(outcome == FOUND) == 20 * n_layers
            assert totals[FOUND] == pytest.approx(20 * share)
        for each in rounds:
            seen = as_set(LayerPairs(each.hide(tensor), 0).edges)
            assert seen.isdisjoint(results[0][0]) == (rounds is own.blind_rounds)


def test_examples_carry_their_weights_groups_and_one_key_for_a_pair(monkeypatch):
    monkeypatch.setattr(gap, "all_tables", lambda *_: [np.zeros((1, 3))] * 2)
    non_edges = Negatives(np.array([0, 1]), np.array([3, 0]), np.array([5.0, 7]))
    folds = [
        gap.Fold(0, None, np.array([[k], [2]]), non_edges, group=4 + k, edge_weight=2.0 + k)
        for k in range(2)
    ]
    found = gap.examples_of([], [gap.Round(0, None, folds, 0)], 1, False)
    assert found.is_edge.tolist() == [True, False, False] * 2
    assert found.sample_weight.tolist() == [2, 5, 7, 3, 5, 7]
    assert found.group.tolist() == [4, 4, 4, 5, 5, 5]
    assert np.unique(found.key, return_inverse=True)[1].tolist() == [0, 1, 2, 3, 1, 2]


@pytest.mark.parametrize(
    ("n_edges", "n_teachers", "n_folds", "n_rounds"),
    [(1499, 1, 10, 10), (1500, 1, 5, 5), (60_000, 1, 5, 2), (10**6, 1, 5, 1), (100, 4, 10, 5),
     (100, 20, 10, 2), (20_000, 2, 5, 3)],
)  # fmt: skip
def test_the_rounds_hide_no_more_edges_than_are_needed(n_edges, n_teachers, n_folds, n_rounds):
    pairs = SimpleNamespace(n_edges=n_edges)
    assert gap.n_folds(pairs) == n_folds
    assert one_layer._n_rounds(pairs, n_folds, n_teachers) == n_rounds


def test_other_networks_share_the_rounds_and_each_stands_for_its_own_non_edges():
    own, *others = (
        Candidates.of(to_tensor([nx.gnm_random_graph(30 + k, 100, k)]), 0) for k in range(4)
    )
    (found,) = one_layer.gaps_of_layer(own, [x.pairs for x in others], kinds.MISSING_LINKS, 0)
    assert [each.network for each in found.rounds] == np.repeat(range(4), 5).tolist()
    assert found.sample is None
    for each in found.rounds:
        (fold,) = each.folds
        assert (fold.group, fold.edges.shape[1]) == (each.network, 10)
        n_pairs = special.comb(30 + each.network, 2)
        assert fold.negatives.sample_weight.sum() == pytest.approx(n_pairs - 100)


@pytest.mark.parametrize(
    "hole", [{"sources": range(4)}, {"pairs": [(k, k + 1) for k in range(30)]}]
)
def test_the_rounds_of_a_hole_hide_each_observed_pair_once(hole):
    G = nx.gnm_random_graph(40, 300, 0, directed=True)
    own = Candidates.of(to_tensor([G], missing=nxm.unobserved(**hole)), 0)
    _, found = one_layer.gaps_of_layer(own, [], kinds.MISSING_LINKS, 0)
    assert (found.pairs, found.deleted_share) == (
        gap.UNKNOWN_NODE if "sources" in hole else gap.UNKNOWN_PAIR,
        None,
    )
    folds = folds_of(found.rounds)
    assert sum(fold.edges.shape[1] for fold in folds) == own.pairs.n_edges
    assert sum(fold.negatives.sample_weight.sum() for fold in folds) == own.pairs.n_non_edges
    for each, fold in zip(found.rounds, folds, strict=True):
        assert each.hide(own.pairs.tensor).masks[0].hides(*gap.ends_of(fold)).all()


def test_large_layers_are_thinned_together_with_their_negatives(monkeypatch):
    monkeypatch.setattr(all_layers, "_MOST_EDGES", 200)
    tensor = to_tensor([nx.gnm_random_graph(100, 4000, seed=0), nx.path_graph(100)])
    own = {layer: Candidates.of(tensor, layer) for layer in range(2)}
    (found,) = all_layers.gaps_of_layers(NetworkView(tensor, 0), own, [0], kinds.MISSING_LINKS, 0)
    (fold,) = folds_of(found.rounds)  # one round, without the layer that was not asked for
    assert fold.edges.shape[1] == 200  # of the 400 that are hidden
    assert fold.negatives.sample_weight.sum() == pytest.approx(950 / 2)


def test_stand_ins_are_evenly_spaced_by_size_and_hidden_a_tenth_at_a_time(monkeypatch):
    monkeypatch.setattr(whole_layers, "_MOST_STAND_INS", 5)
    layers = [nx.gnm_random_graph(30, 40 - k, seed=k) for k in range(20)]
    tensor = to_tensor([nx.Graph(), *layers, nx.path_graph(10)])  # the last is too thin to teach
    target = LayerPairs(tensor, 0)
    stand_ins = whole_layers.stand_ins_for(target)
    assert [pairs.n_edges for pairs in stand_ins] == [23, 27, 31, 35, 39]
    rounds = whole_layers.gap_in_stand_ins(target, stand_ins, 0).rounds
    assert [[fold.group for fold in each.folds] for each in rounds] == [[0, 3], [1, 4], [2]]
    for each in rounds:
        n_hidden = sum(fold.edges.shape[1] for fold in each.folds)
        assert len(each.hide(tensor).counts) == len(tensor.counts) - n_hidden


def test_each_slice_is_learned_from_those_before_and_the_total_from_as_deep_a_history():
    M = nxm.MultilayerGraph(
        [nx.gnm_random_graph(12, 20 + k, seed=k) for k in range(4)], times=[0, 1, 2, 3]
    )
    tensor, recipe, nodes_at = slices.history(M, None, None, None)
    found = whole_layers.gap_in_time(LayerPairs(tensor, 4), recipe, nodes_at, 0)
    for wave, each in enumerate(found.rounds, 1):
        (fold,) = each.folds
        assert (fold.layer, fold.edges.shape[1]) == (wave, 20 + wave)
        assert fold.recipe.times == tuple(range(wave + 1))
        assert each.hide(tensor).layer_sizes().tolist() == [*range(20, 20 + wave), 0]
    assert found.as_learned.hide(tensor).layer_sizes().tolist() == [21, 22, 23, 0]
    assert found.as_learned.folds[0][:1] == (3,)
    assert found.as_learned.folds[0].recipe.times == (1, 2, 3, 4)


@pytest.mark.parametrize(("share", "total"), [(None, 1.5), (0.4, 4)])
def test_without_examples_the_share_and_the_density_set_the_totals(share, total):
    G = nx.union(nx.empty_graph(2), nx.cycle_graph(range(2, 8)))
    own = Candidates.of(to_tensor([G], missing=nxm.unobserved(touching=[0])), 0)
    seen, unknown = fixed_rule.gaps_without_examples(own, kinds.MISSING_LINKS, share, 0)
    assert seen.total == pytest.approx(total)
    assert unknown.total / unknown.sample.sample_weight.sum() == pytest.approx(6 / 21)


@pytest.mark.parametrize(
    ("n", "surplus", "n_hidden", "chosen"),
    [(20, 0, 50, []), (20, 0.01, 50, [2, 7, 12, 17]), (30, 1e-4, 50, [5, 15, 25]),
     (20, 1e-4, 20, [5, 15]), (2, 0.5, 50, [0, 1])],
)  # fmt: skip
def test_eight_times_a_mirror_s_surplus_is_hidden_in_one_layer_alone(n, surplus, n_hidden, chosen):
    assert deletion._few_of(n, surplus, n_hidden).tolist() == chosen


def test_peripheral_edges_are_drawn_by_the_inverse_of_their_degrees():
    tensor = to_tensor([nx.Graph([*nx.star_graph(4).edges, (5, 6)])])
    edges, draws = np.array([tensor.source, tensor.target]), rng()
    drawn = [deletion.peripheral_edges(tensor, edges, 1, 1.0, draws)[0] for _ in range(800)]
    assert stats.chisquare(np.bincount(drawn), [100] * 4 + [400]).pvalue > 0.01


def test_the_curve_and_the_share_maximise_the_penalised_likelihood_of_the_four_outcomes():
    scores, knots = np.linspace(-4, 4, 9), np.array([-1.0, 1])
    g, s, is_tested = special.expit(np.interp(scores, [-4, 0, 4], [-5, -2, 3])), 0.4, scores > 1
    chances = [(1 - s) * g, s * g * is_tested, (1 - g) * is_tested, (1 - (1 - s) * g) * ~is_tested]
    tally = calibration.Tally(scores, rng().poisson(60 * np.array(chances)) * 1.0, knots)

    def log_odds(height, *slopes):
        rises = np.cumsum([0, *np.multiply(slopes, [3, 2, 3])])
        return np.interp(scores, [-4, -1, 1, 4], height + rises - rises[1])

    def loss(curve, of_share):
        g, s = special.expit(log_odds(*curve)), special.expit(of_share)
        fit = np.sum(tally.counts * np.log([(1 - s) * g, s * g, 1 - g, 1 - (1 - s) * g]))
        prior = stats.norm.logpdf(of_share, special.logit(0.2), 2)
        return 5 * np.sum(np.diff(curve[1:]) ** 2) / 2 - fit - prior

    def profile(of_share):
        return optimize.minimize(loss, [0, 1, 1, 1], args=(of_share,))

    found = calibration.on_curve(calibration.fit_curve(tally, 0.3), scores)
    best = profile(special.logit(0.3)).x
    assert found == pytest.approx(log_odds(*best) + np.log(0.3), abs=2e-3)

    share, error = calibration.estimated_share(tally, 0.2)
    below, at, above = (profile(special.logit(share) + step).fun for step in (-0.05, 0, 0.05))
    assert above == pytest.approx(below, abs=1e-3)
    assert error == pytest.approx(0.05 / np.sqrt(below + above - 2 * at), rel=1e-2)


def test_a_tally_has_narrow_bins_and_its_knots_at_the_hidden_edges_quantiles():
    scores, outcome = rng().normal(size=400), np.arange(400) % 4
    tally = calibration.tallied(scores, outcome, np.ones(400), None)
    means = tally.counts @ tally.scores / 100
    assert means == pytest.approx(scores.reshape(-1, 4).mean(axis=0), abs=2e-3)
    of_edges = scores[np.isin(outcome, [KNOWN, FOUND])]
    assert tally.knots == pytest.approx(np.percentile(of_edges, [10, 40, 70, 90]))


@pytest.mark.parametrize(("total", "reached"), [(3.0, 3), (500.0, 9.9), (0.0, 0)])
def test_a_shift_makes_the_probabilities_add_up_as_far_as_they_can(total, reached):
    log_odds, weight = np.array([-3.0, 0, 2]), np.array([6.0, 3, 1])
    shift = calibration.shift_to_total(log_odds, weight, total)
    assert weight @ special.expit(log_odds + shift) == pytest.approx(reached, abs=1e-9)


def test_results_move_a_curve_as_a_ridge_logistic_regression_does():
    scores = np.linspace(-2, 3, 30)
    is_link = rng().random(30) < special.expit(0.6 * scores - 1)
    curve, error = calibration.after_results(calibration.STRAIGHT, scores, is_link, 0.5)
    X = np.c_[np.ones(30), np.maximum(scores, 0)]

    def loss(change):
        fit = stats.bernoulli.logpmf(is_link, special.expit(scores + X @ change))
        return -fit.sum() - stats.norm.logpdf(change, scale=0.5).sum()

    expected = scores + X @ optimize.minimize(loss, [0, 0]).x
    assert calibration.on_curve(curve, scores) == pytest.approx(expected, abs=1e-3)
    information = X.T * stats.logistic.pdf(expected) @ X + 4 * np.eye(2)
    assert error == pytest.approx(np.linalg.inv(information)[0, 0] ** 0.5, rel=1e-3)


def test_sampled_non_edges_widen_the_bound_on_the_share_by_what_each_stands_for():
    # At the top, 9 sampled non-edges and an added one stand for 20 each, beside 100 hidden edges.
    scores, is_known = np.repeat([1.0, 1, 0], [100, 9, 900]), np.arange(1009) < 100
    odds = 200 / 500 * np.exp(stats.norm.ppf(0.95) * np.sqrt(1 / 10 + 1 / 100))
    found = calibration.missing_share_bound(scores, is_known, np.where(is_known, 1, 20), 0.2)
    assert found == pytest.approx(odds / (1 + odds), rel=1e-3)
    few = slice(81, None)
    assert calibration.missing_share_bound(scores[few], is_known[few], np.ones(928), 0.2) == 1


def test_a_stated_share_far_above_the_bound_gets_a_warning(recwarn):
    assert training._share_without_tests(Share(0.39, 0, 1), 0.3) == (0.39, 0, 0.3)
    assert training._share_without_tests(Share(0.9, 0.2, 1), 0.3) == (0.9, 0.2, 0.3)  # it was lent
    assert not recwarn
    with pytest.warns(UserWarning, match="about 0.30 or less"):
        training._share_without_tests(Share(0.41, 0, 1), 0.3)


@pytest.fixture
def bags_without_trees(monkeypatch):
    monkeypatch.setattr(learner, "boosted_trees", lambda *_, **__: no_trees(1))
    monkeypatch.setattr("nx_multilayer_recon.link_prediction.regression._TOLERANCE", 1e-12)


@pytest.mark.parametrize("n_edges", [60, 300])
def test_the_learner_s_slopes_are_a_case_control_ridge_regression_on_standardised_logs(
    n_edges, bags_without_trees
):
    is_edge = np.arange(900) < n_edges
    columns = rng().lognormal(np.outer([1, -0.5], is_edge)).astype(np.float32)
    weight = rng(1).uniform(1, 3, 900) * np.where(is_edge, 1, 50)
    examples = Examples(columns, is_edge, weight, np.arange(900), np.zeros(900, int))
    found, out_of_fold, importance = learner.train(examples, [False] * 2, 0)

    unit = 0.3 * np.sort(columns[:, is_edge])[:, [int(0.3 * n_edges)]]
    logs = np.log1p(columns / unit)
    balanced = np.where(is_edge, 1 / n_edges, 1 / (900 - n_edges))
    X = logs.T - np.average(logs, axis=1, weights=balanced)
    X /= np.sqrt(np.average(X**2, axis=0, weights=balanced))
    of_edges = 1 / weight[is_edge].mean()
    of_others = min(1, 8 * n_edges / (900 - n_edges)) / np.median(weight[~is_edge])
    weight = weight * np.where(is_edge, of_edges, of_others)
    plain = LogisticRegression(C=1 / 20, tol=1e-9).fit(X, is_edge, weight)
    assert importance == pytest.approx(np.abs(plain.coef_[0]), abs=2e-3)

    # The regression has 70% of the score, around the odds of all pairs.
    base = np.log(n_edges / weight[~is_edge].sum())
    expected = base + 0.7 * (plain.decision_function(X) - base) - np.log(of_edges / of_others)
    assert found.scores(columns) == pytest.approx(expected, abs=0.01)
    assert np.abs(out_of_fold - expected).mean() < 0.08
    assert found.typical == pytest.approx(np.average(logs, 1, weight * ~is_edge), rel=1e-4)


def test_a_correction_adds_its_score_to_that_of_its_base():
    highest = np.full(2, np.inf, np.float32)
    first, second = (
        Learner(None, None, highest, *rng(k).normal(size=(2, 2)), no_trees(1), k) for k in (1, 2)
    )
    columns = rng().random((2, 5))
    expected = sum(x.intercept + x.slopes @ (columns - x.typical[:, None]) for x in (first, second))
    assert first.plus(second).scores(columns) == pytest.approx(expected, abs=1e-5)


def test_a_layer_gets_a_correction_and_then_trees_as_its_edges_allow(monkeypatch):
    n_trees = {}

    def train(examples, *_, base=None, **options):
        if base:
            n_trees[int(examples.group[0])] = options["n_trees"]
        shared = SimpleNamespace(scores=lambda columns: np.zeros(columns.shape[1]))
        return shared, np.full(len(examples.key), bool(base)), None

    monkeypatch.setattr(learner, "train", train)
    sizes = [29, 30, 399, 400, 9000]
    group = np.repeat(range(5), np.multiply(sizes, 2))
    rows = np.arange(len(group))
    examples = Examples(np.zeros((1, len(rows))), rows % 2 == 0, rows, rows, group)
    _, scores = learner.partially_pooled(examples, [True], range(5), 0, 1, False)
    assert n_trees == {1: 0, 2: 0, 3: 13, 4: 120}
    assert np.array_equal(scores, group > 0)


def test_repeats_are_summarised_by_their_mean_and_sample_standard_deviation():
    scores = [([0.9, 0.5], [0.7, 0.1]), ([0.9, 0.85], [0.7, 0.1]), ([0.5, 0.5], [0.7, 0.1])]
    rankings = [judge_ranking(np.array(a), np.array(b), np.ones(2), 2) for a, b in scores]
    found = scorecards.summarised("x", 2, rankings, [0.1, 0.2, 0.6])
    assert (found.auc, found.auc_std, found.mrr) == pytest.approx((0.75, 0.25, 0.3))
    assert (found.hits, found.expected_hits) == pytest.approx((4 / 3, (1.6 + 1.75 + 1.2) / 3))
    assert found.calibration.row("0.8 to 1")["pairs"] == 1
    assert scorecards.summarised("x", 2, rankings[:1], [0.1]).auc_std == 0


def test_near_rivals_are_found_by_the_visits_of_a_walk_and_drawn_one_from_each_stratum():
    A = nx.to_numpy_array(nx.lollipop_graph(4, 4))
    step = A / A.sum(axis=1, keepdims=True)
    visits = reciprocal_ranks._walk_from(np.array([5, 0]), sparse.csr_array(A), A.sum(axis=1))
    np.testing.assert_allclose(visits.toarray(), (step + step @ step + step @ step @ step)[[5, 0]])
    starts = reciprocal_ranks._strata(20, 2.0)
    assert starts.tolist() == [0, 1, 3, 7, 15]
    draws = rng()
    drawn = [reciprocal_ranks._one_of_each(np.arange(10), starts, draws) for _ in range(40)]
    assert drawn[0][1].tolist() == [1, 2, 4, 3]
    assert [set(own) for own in np.transpose([nodes for nodes, _ in drawn]).tolist()] == [
        {0}, {1, 2}, {3, 4, 5, 6}, {7, 8, 9},
    ]  # fmt: skip
