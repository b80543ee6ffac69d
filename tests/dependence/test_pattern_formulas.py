"""Each statistic behind the verdict, beside a dense formula, SciPy or a case on paper."""

import itertools
import math
from dataclasses import replace
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import linalg, optimize, special, stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._engine import Factors, FitOptions, Model
from nx_multilayer_recon.dependence.patterns import (
    aspects,
    contrasts,
    counting,
    crossfit,
    design_effect,
    differences,
    held_out,
    nested,
    observations,
    pairwise,
    permutation,
    published,
    settings,
    single,
)
from nx_multilayer_recon.dependence.resampling import Outcome, Resampling
from nx_multilayer_recon.dependence.scaling import bounded_weights
from tests import dense
from tests.dense import rng

QUICK = FitOptions(n_init=1, max_iter=20, tol=0, n_jobs=1, progress=False)


def factors_of(n_nodes, n_layers, K, seed=0):
    U, V = rng(seed).random((2, n_nodes, K))
    return Factors(U, V, None, rng(seed + 1).random((n_layers, K, K)))


def rates_of(factors):
    return dense.rates(factors.U, factors.V, factors.Y, factors.G)


@pytest.mark.parametrize("by_layer", [True, False])
def test_weights_are_the_capped_asinh_of_half_their_ratio_to_the_median(by_layer):
    A = np.zeros((3, 4, 4))
    A[0, 0, 1:] = 1, 4, 1e9
    A[2, 0, 1:] = 2, 6, 10
    parts = [[1 / 8, 1 / 2, np.inf], [1 / 6, 1 / 2, 5 / 6]]
    if not by_layer:  # the median of all six is 5
        parts = [[0.1, 0.4, np.inf, 0.2, 0.6, 1]]
    capped = np.minimum(np.arcsinh(parts), 5)
    expected = capped / capped.mean(axis=1, keepdims=True)
    found = bounded_weights(to_tensor(A), by_layer=by_layer).counts
    assert found == pytest.approx(expected.ravel())


def test_the_statistic_of_the_weights_is_their_sum_of_squares_between_layers():
    tensor = to_tensor(dense.random_counts(3, 10, True, seed=0, mean=1))
    by_layer = [tensor.counts[tensor.layer == layer] for layer in range(3)]
    between = sum(len(own) * (own.mean() - tensor.counts.mean()) ** 2 for own in by_layer)
    assert aspects.Aspects.of(tensor, [2], 0).direct(tensor.layer)[1] == pytest.approx(between)


def test_many_layers_get_pearson_s_chi_square_without_its_leading_part(monkeypatch):
    monkeypatch.setattr(aspects, "_MOST_PRODUCTS", 0)
    A = np.sign(dense.random_counts(4, 12, False, seed=0))
    tensor = to_tensor(A)
    _, _, activity, leading = aspects.Aspects.of(tensor, [2], 0).direct(tensor.layer)
    test = stats.chi2_contingency(A.sum(axis=2))
    assert (activity, leading) == pytest.approx((test.statistic - test.dof, 0))


def test_with_holes_the_density_part_is_the_likelihood_of_a_choice_among_the_observing_layers():
    A = np.sign(dense.random_counts(3, 12, False, seed=0))
    A[2] *= np.sign(dense.random_counts(1, 12, False, seed=1, mean=1))[0]
    tensor = to_tensor(A, missing=nxm.unobserved(touching=[0, 1], layers=0))
    observes = np.ones((len(tensor.counts), 3))
    observes[tensor.source < 2, 0] = 0

    def loss(log_density):
        chosen = log_density[tensor.layer] - np.log(observes @ np.exp(log_density))
        return -chosen.sum()

    best = optimize.minimize(loss, np.zeros(3))
    found = aspects.Aspects.of(tensor, [2], 0).direct(tensor.layer)[0]
    assert found == pytest.approx(-best.fun, abs=1e-3)


def test_a_refit_gets_each_layer_in_its_own_unit_and_loses_its_density_part(monkeypatch):
    A = np.zeros((2, 4, 4))
    A[0, 0, 1:] = 10, 20, 30
    A[1, 1, 2:] = 1, 3
    fitted = []

    def fits(tensor, ladder, seed):
        fitted.append(tensor.counts)
        return [SimpleNamespace(log_likelihood=-7.0)]

    monkeypatch.setattr(aspects, "rough_fits", fits)
    tensor = to_tensor(A)
    found = aspects.Aspects.of(tensor, [2], 0).refitted(tensor.layer)
    assert fitted[0] == pytest.approx([0.5, 1, 1.5, 0.5, 1.5])
    assert found == pytest.approx([-7 - 3 * np.log(3) - 2 * np.log(2)])


def test_a_large_network_is_judged_by_how_fits_to_other_pairs_share_its_edges(monkeypatch):
    tensor = to_tensor(np.sign(dense.random_counts(3, 14, True, seed=0)))
    fits = [factors_of(14, 3, K, seed=K) for K in (2, 3)]
    trained = []

    def given(training, ladder, seed):
        trained.append(training)
        return [SimpleNamespace(factors=factors) for factors in fits]

    monkeypatch.setattr(aspects, "rough_fits", given)
    monkeypatch.setattr(aspects, "SAMPLING", settings.Sampling(most_refitted=0))
    found = aspects.Aspects.of(tensor, [2, 3], 0)
    sample = found.shuffler.tensor
    assert len(sample.counts) + len(trained[0].counts) == len(tensor.counts)
    assert trained[0].masks[0].hides(sample.source, sample.target).all()

    expected = []
    for factors in fits:
        rates = rates_of(factors)
        rates /= rates.sum(axis=(1, 2), keepdims=True)  # each layer at the same density
        rates += rates.mean(axis=0) / 10
        shares = rates / rates.sum(axis=0)
        expected.append(np.log(shares[sample.layer, sample.source, sample.target]).sum())
    assert found.direct(sample.layer)[4:] == pytest.approx(expected, rel=1e-4)

    monkeypatch.setattr(aspects, "SAMPLING", settings.Sampling(0, most_permuted=20))
    assert 20 < len(aspects.Aspects.of(tensor, [2, 3], 0).shuffler.tensor.counts) < 40


def test_the_rank_statistic_is_what_lies_beyond_the_leading_canonical_correlations():
    tensor = to_tensor(dense.random_counts(4, 12, True, seed=0, mean=0.3))
    pairs = observations.Observations.of(tensor, 19, rng())
    x, w = pairs.counts.toarray(), pairs.weight
    features = rng().random((len(x), 5))
    n_edges = (x**2 / ((x**2).sum(axis=0) / (x > 0).sum(axis=0))).sum(axis=1)
    white_x = x @ linalg.inv(linalg.sqrtm(x.T * w @ x))
    white_f = features @ linalg.inv(linalg.sqrtm(features.T * (w * n_edges) @ features))
    left, _, right = linalg.svd(white_x.T * w @ white_f)

    found = contrasts.dependent_sizes(pairs, features, [1, 2, 4], np.eye(4))
    for C in 1, 2:
        sizes = []
        for signs in pairs.signs[pairs.sign_row].T:
            banned = left[:, C:].T @ (white_x.T * (w * signs) @ white_f) @ right[C:].T
            sizes.append(np.sum(linalg.svdvals(banned) ** 4) ** 0.5)
        sizes[0] /= 1 + 2 * 5 * (5 + 4) / len(set(pairs.clump)) ** 2
        assert found[C - 1] == pytest.approx(sizes / np.mean(sizes[1:]), rel=1e-3)
    assert (found[2] == 1).all()  # four patterns of four layers ban nothing


@pytest.mark.parametrize("rows_per_table", [-(10**6), 10**6])
def test_both_ways_to_resample_a_table_give_the_signed_sum(rows_per_table, monkeypatch):
    monkeypatch.setattr(observations, "_ROWS_PER_TABLE", rows_per_table)
    tensor = to_tensor(dense.random_counts(3, 10, True, seed=0))
    pairs = observations.Observations.of(tensor, 5, rng())
    pairs = pairs.fold(np.arange(pairs.clump.max() + 1) % 3 > 0)
    between, f = rng().normal(size=(3, 2)), rng().random((len(pairs.source), 4))
    z = pairs.counts.toarray() @ between
    expected = np.einsum("pc,pf,pr->cfr", z, f, pairs.signs[pairs.sign_row])
    np.testing.assert_allclose(pairs.resampled_tables(between, f), expected, atol=1e-4)
    assert set(pairs.signs.ravel().tolist()) == {-1, 1}


def test_a_sample_of_the_pairs_keeps_all_layers_of_each(monkeypatch):
    monkeypatch.setattr(observations, "_MOST_PAIRS", 20)
    A = dense.random_counts(3, 12, False, seed=0)
    pairs = observations.Observations.of(to_tensor(A), 5, rng())
    own = A[:, pairs.source, pairs.target].T
    assert len(own) == 20
    np.testing.assert_allclose(pairs.counts.toarray(), own / own.max())


def test_many_layers_are_combined_along_the_axes_of_correspondence_analysis():
    factors = factors_of(8, 6, 3)
    table = factors.normalised().G.reshape(6, -1)
    between_layers = table / table.sum(axis=1, keepdims=True) @ (table / table.sum(axis=0)).T
    largest = np.sort(linalg.eigvals(between_layers).real)[::-1][:2]
    axes = crossfit._leading_directions(factors, 2)
    np.testing.assert_allclose(between_layers @ axes, axes * largest)
    np.testing.assert_allclose(axes.T * table.sum(axis=1) @ axes, np.eye(2), atol=1e-12)


def test_each_split_holds_out_each_clump_once_and_its_folds_are_averaged(monkeypatch):
    tensor = to_tensor(np.sign(dense.random_counts(2, 14, False, seed=0, mean=0.2)))
    n_trained, n_tested = [], []

    def fits(training, ladder, seed):
        n_trained.append(len(training.counts))
        return [SimpleNamespace(factors=factors_of(tensor.n_nodes, 2, 2))]

    def sizes(pairs, features):
        n_tested.append(pairs.counts.nnz)
        return np.array([[pairs.counts.nnz, 0.5, 1.5]])

    monkeypatch.setattr(crossfit, "rough_fits", fits)
    monkeypatch.setattr(crossfit, "redundant_sizes", sizes)
    (outcome,) = crossfit.crossfit_test(tensor, Resampling(2, 2), [crossfit.REDUNDANT], QUICK, 0)
    n = len(tensor.counts)
    assert set(np.add(n_trained, n_tested).tolist()) == {n}
    assert np.reshape(n_tested, (6, 4)).sum(axis=1).tolist() == [n] * 6
    assert outcome.statistic == pytest.approx((n / 4 - 1) / 0.5)


def excess_of_wedges(A):
    """Sum over all wedges of undirected layers, as Rao and Scott's correction is described."""
    degree, n_ties = A.sum(axis=2), A.sum(axis=(1, 2)) / 2
    share = n_ties / n_ties.sum()
    rows = []
    for layer, centre in np.ndindex(degree.shape):
        for u, v in itertools.permutations(np.flatnonzero(A[layer, centre]), 2):
            odds = share[layer] / (1 - share[layer])
            elsewhere = (A[:, u, v].sum() - A[layer, u, v]) * odds
            by_hubs = (degree[layer, u] - 1) * (degree[layer, v] - 1) / (2 * n_ties[layer])
            weight = 1 / odds / degree[:, centre].sum()
            other = 1 - layer
            expected = degree[other, u] * degree[other, v] / (2 * n_ties[other])
            rows.append((weight, share[layer], A[other, u, v], expected))
            rows[-1] += (A[layer, u, v], elsewhere, by_hubs)
    weight, own_share, linked, expected, *chances = np.transpose(rows)
    in_chi_square = weight / (1 - own_share)
    lift = max(in_chi_square @ linked / (in_chi_square @ expected), 1)
    chances[2] = np.minimum(chances[2] * lift, 1)
    closed, *by_chance = np.average(chances, axis=1, weights=weight)
    return weight.sum() * (closed - max(by_chance)) / (1 - max(by_chance))


@pytest.mark.parametrize("n_in_both", [0, 2, 6])
def test_the_design_effect_of_triangles_is_a_sum_over_all_wedges(n_in_both):
    A = np.zeros((2, 24, 24))
    for k, layers in enumerate([[0]] * 8 + [[1]] * 4 + [[0, 1]] * n_in_both):
        team = rng(k).choice(24, 4, replace=False)
        A[np.ix_(layers, team, team)] = 1 - np.eye(4)
    tensor = to_tensor(A)
    found = design_effect.chi_square_from_triangles(tensor, tensor, rng())
    assert found == pytest.approx(excess_of_wedges(A), rel=0.06)


def test_wedges_with_an_unobserved_third_side_count_as_the_others_do():
    triangles = [nx.complete_graph(range(3 * k, 3 * k + 3)) for k in range(100)]
    layers = [nx.union_all(triangles[:50]), nx.union_all(triangles[50:])]
    holes = nxm.unobserved([(3 * k, 3 * k + 1) for k in range(0, 100, 2)])
    tensor = to_tensor(layers, missing=holes)
    # 150 nodes of whole triangles and 50 of broken ones have a wedge, and each adds 1.
    found = design_effect.chi_square_from_triangles(tensor, tensor, rng())
    assert found == pytest.approx(200, rel=0.02)


@pytest.mark.parametrize(("from_triangles", "leading"), [(10.0, 30.0), (40.0, 50.0)])
def test_aspects_are_deflated_then_judged_by_the_largest_of_their_scores(
    from_triangles, leading, monkeypatch
):
    resampled = rng().normal([5, 20, 8], [1, 4, 2], (99, 3))
    observed = np.array([9.0, 30.0, leading])
    shuffler = SimpleNamespace(
        tensor=SimpleNamespace(layer=observed), layers_of_same_sizes=lambda n, _: resampled[:n]
    )
    given = SimpleNamespace(shuffler=shuffler, given_sizes=list)
    monkeypatch.setattr(differences, "chi_square_from_triangles", lambda *_: from_triangles)
    found, effect = differences.given_density(given, None, 99, 0)

    assert effect == pytest.approx(1 + from_triangles / resampled[:, 1].mean())
    deflated = np.minimum(observed / effect, [np.inf, np.inf, leading - from_triangles])
    weights, *activity = stats.zmap(deflated[None], resampled)[0]
    largest = stats.zscore(resampled).max(axis=1)
    for name, score in ("weights", weights), ("node activity", max(activity)):
        pvalue = (1 + np.sum(largest >= score)) / 100
        assert found[name] == pytest.approx((score, min(2 * pvalue, 1)))


@pytest.mark.parametrize(
    ("of_activity", "of_one_pattern", "expected"),
    [(0.05, 0.05, 0.3), (0.06, 0.05, 0.1), (None, 0.01, 0.1), (0.01, 0.06, 0.06)],
)
def test_patterns_must_also_interact_and_allow_for_cliques_where_activity_differs(
    of_activity, of_one_pattern, expected, monkeypatch
):
    monkeypatch.setattr(differences, "interaction_pvalue", lambda _, effect, seed: effect / 10)
    known = {} if of_activity is None else {"node activity": (4.0, of_activity)}
    outcome = Outcome(5.0, 0.01, aspects=known, design_effect=3.0)
    found = differences.with_patterns(outcome, Outcome(2.0, of_one_pattern), [], 0.05, 0)
    assert found.aspects == known | {"community patterns": (2.0, expected)}


def deviance_without_interaction(table):
    """Fit the log-linear model with all two-way terms by Newton's method."""
    cells = np.indices(table.shape).reshape(3, -1)
    terms = [cells[a] * 10 + cells[b] for a, b in itertools.combinations(range(3), 2)]
    X = linalg.orth(np.hstack([term[:, None] == np.unique(term) for term in terms]) * 1.0)
    y = table.ravel()
    beta = X.T @ np.log(y + 1)
    for _ in range(6):
        mean = np.exp(X @ beta)
        beta += np.linalg.solve(X.T * mean @ X, X.T @ (y - mean))
    mean = np.exp(X @ beta)
    return 2 * special.xlogy(y, y / mean).sum(), mean.reshape(table.shape)


def test_the_interaction_is_a_deviance_against_satterthwaite_s_chi_square(monkeypatch):
    tables = rng().poisson(30, (2, 3, 2, 2)) + 15.0 * np.eye(3)[0, :, None, None] * np.eye(2)
    monkeypatch.setattr(held_out, "_community_table", lambda table: table)
    draws = rng(5)
    observed, resampled = 0, 0
    for table in tables:
        deviance, mean = deviance_without_interaction(table)
        redrawn = draws.poisson(mean, (held_out._N_BOOTSTRAPS, 3, 2, 2))
        observed += deviance
        resampled += np.array([deviance_without_interaction(own)[0] for own in redrawn])
    mean, variance = resampled.mean(), 2 * resampled.var(ddof=1)
    law = stats.gamma(mean**2 / variance, scale=variance / mean)
    found = held_out.interaction_pvalue(list(tables), 1.5, seed=5)
    assert found == pytest.approx(law.sf(observed / 1.5), rel=1e-4)
    assert held_out.interaction_pvalue([np.zeros((3, 2, 2))], 1.5, seed=5) == 1


@pytest.mark.parametrize("directed", [False, True])
def test_the_table_of_communities_counts_ties_from_senders_to_receivers(directed):
    sends = np.arange(12) % 3
    receives = np.arange(12) // 4 if directed else sends
    A = np.triu(np.sign(dense.random_counts(2, 12, True, seed=0)))
    tensor = to_tensor(A if directed else A + A.mT)
    factors = Factors(np.eye(3)[sends], np.eye(3)[receives], None, np.ones((2, 3, 3)))
    found = held_out._community_table(held_out.HeldOutFit(tensor, tensor, None, factors))
    expected = factors.U.T @ A @ factors.V
    if not directed:
        found, expected = found + found.mT, expected + expected.mT
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("gains", "least", "expected"),
    [
        ({None: 10, 1: 5, 2: 4, 3: 9, 4: 10}, 1, {1: 0.5, 2: 0.5, 3: 0.9}),
        ({None: 10, 1: -3, 2: 20, 3: 15, 4: 30}, 3, {1: 0, 2: 1, 3: 1}),
        ({None: 10, 1: 1, 2: 2, 3: 3, 4: 4}, 1, {1: 0.1, 2: 0.2, 3: 0.3, 4: 0.4}),
        ({None: 1, 1: 0.1, 2: 0.5, 3: 8}, 2, {1: math.nan, 2: math.nan}),
    ],
)
def test_patterns_are_added_until_they_reach_nine_tenths_of_the_best_gain(
    gains, least, expected, monkeypatch
):
    def scoring(likelihood):
        return SimpleNamespace(smoothed=lambda: likelihood, softened=lambda _: likelihood)

    def starts(model, fits, _):
        return [scoring(-50 + gains[model.n_layer_groups] / 2)] * len(fits)

    monkeypatch.setattr(held_out, "as_starts_for", starts)
    monkeypatch.setattr(held_out, "held_out_likelihood", lambda likelihood, *_: likelihood)
    fits = [held_out.HeldOutFit(None, None, scoring(-50), factors_of(3, 4, 2))] * 2
    assert held_out.explained_shares(fits, least, 4, 0) == pytest.approx(expected, nan_ok=True)


def test_each_entry_is_held_out_of_one_fit():
    tensor = to_tensor(np.sign(dense.random_counts(2, 12, False, seed=0)))
    fits = held_out.held_out_fits(tensor, 3, QUICK, 0)
    n = len(tensor.counts)
    assert sum(len(fit.held_out.counts) for fit in fits) == n
    assert [len(fit.held_out.counts) + len(fit.training.counts) for fit in fits] == [n] * 4
    assert (fits[0].degrees_only.U.shape, fits[0].independent.U.shape) == ((12, 1), (12, 3))


def test_a_start_for_a_smaller_model_is_the_nearest_in_poisson_likelihood():
    mixed = replace(factors_of(8, 4, 3), Y=rng().random((4, 2)), G=rng(1).random((2, 3, 3)) ** 3)
    rates = rates_of(mixed)
    totals = rates.sum(axis=(1, 2), keepdims=True)
    nearest = {
        Model(3): rates,
        Model(3, "dependent", 2): rates,
        Model(3, "dependent", 1): rates.sum(axis=0) * totals / totals.sum(),
        Model(3, "redundant"): np.broadcast_to(rates.mean(axis=0), rates.shape),
    }
    for model, expected in nearest.items():
        (start,) = nested.as_starts_for(model, [mixed], rng())
        np.testing.assert_allclose(rates_of(start), expected, atol=0.01 * rates.mean())
    for larger in Model(3), Model(3, "dependent", 3):
        embedded = nested._embedded_in(larger, mixed)
        np.testing.assert_allclose(rates_of(embedded), rates)
        assert len(embedded.G) == (larger.n_layer_groups or 4)


@pytest.mark.parametrize(
    ("n_layers", "n_nodes", "kind", "K"),
    [(3, 20, nx.Graph, 3), (4, 20, nx.Graph, 4), (8, 20, nx.DiGraph, 4), (40, 20, nx.Graph, 10),
     (40, 6, nx.Graph, 6)],
)  # fmt: skip
def test_k_is_raised_until_a_core_has_two_entries_for_each_layer(
    n_layers, n_nodes, kind, K, monkeypatch
):
    monkeypatch.setattr(nested, "n_communities_for", lambda _, given, *__: given or 2)
    tensor = to_tensor([nx.path_graph(n_nodes, kind)] * n_layers)
    assert nested.n_communities_for_test(tensor, None, 0, 1, False) == K
    assert nested.n_communities_for_test(tensor, 2, 0, 1, False) == 2


@pytest.mark.parametrize(("gain", "pvalue"), [(3.0, math.exp(-3)), (-2.0, 1)])
def test_the_split_test_is_markov_s_bound_on_a_held_out_likelihood_ratio(gain, pvalue, monkeypatch):
    tensor = to_tensor(dense.random_counts(2, 8, True, seed=0))
    fit = SimpleNamespace(factors=factors_of(8, 2, 2), log_likelihood=-40.0)
    sizes = {}

    def solve(half, model, *_, also_from=()):
        sizes[model.name] = len(half.counts)
        assert len(also_from) == (model.name == "redundant")
        return fit

    monkeypatch.setattr(published, "solve", solve)
    monkeypatch.setattr(published, "held_out_likelihood", lambda *_: gain - 40)
    found = published.split_test(tensor, Model(2, "redundant"), Model(2), fit, QUICK, 0)
    assert (found.statistic, found.pvalue) == pytest.approx((2 * gain, pvalue))
    assert sum(sizes.values()) == len(tensor.counts)


@pytest.mark.parametrize(
    ("method", "n_nodes", "level", "expected"),
    [("permutation", 20, 0.05, 199), ("crossfit", 20, 0.05, 999), ("crossfit", 101, 0.05, 199),
     ("permutation", 20, 0.01, 999), ("crossfit", 20, 0.001, 9999)],
)  # fmt: skip
def test_ten_resamples_can_lie_beyond_the_level(method, n_nodes, level, expected):
    tensor = to_tensor(np.ones((1, n_nodes, n_nodes)))
    assert single.resampling_for(tensor, method, None, level=level) == Resampling(
        expected, 8, level
    )


@pytest.mark.parametrize(("level", "n_to_stop"), [(0.05, 10), (0.2, 20)])
def test_the_permutations_stop_as_besag_and_clifford_s_do(level, n_to_stop, monkeypatch):
    """The refitted statistic is given: -1 or 1 in the pilot, and every third shuffle exceeds."""
    values = itertools.chain([5.0], [-1.0, 1.0] * 10, itertools.cycle([0.0, 0.0, 6.0]))
    monkeypatch.setattr(permutation, "_refitted", lambda *_: [next(values)])
    tensor = to_tensor([nx.gnm_random_graph(20, 40 + 3 * k, seed=k) for k in range(2)])
    found = permutation.permutation_test(tensor, Resampling(99, 2, level), QUICK, 0)
    assert (found.statistic, found.pvalue) == pytest.approx((5, 1 / 3))
    assert found.aspects["community patterns"] == pytest.approx((5, 1 / 3))
    assert 3 * n_to_stop <= len(found.resampled) < 3 * n_to_stop + 20


def test_two_layers_are_compared_by_a_u_statistic_and_the_least_p_of_three_partitions(monkeypatch):
    sends, receives = np.arange(14) % 2, np.arange(14) // 7
    monkeypatch.setattr(pairwise, "_communities", lambda *_: (sends, receives))
    A = np.sign(dense.random_counts(2, 14, True, seed=1, mean=0.8))
    A[1, :5] = 0
    found = nxm.compare_layers(A, 2, seed=0)

    u, v = np.nonzero(A.any(axis=0))
    a, b = A[:, u, v]
    D = A[0] - A.sum(axis=0) * a.sum() / A.sum()
    d, mass = D[u, v], a + b
    block, back = 2 * sends[u] + receives[v], 2 * sends[v] + receives[u]
    pvalues, effects = [], []
    for cell in block + 4 * ((u > v) & (block == back)), u, v:
        is_together = (cell[:, None] == cell) & ~np.eye(len(d), dtype=bool)
        in_cell = np.bincount(cell, mass)[cell]
        products = np.outer(d / in_cell, d) * is_together
        n_cells = (np.outer(mass / in_cell**2, mass) * is_together).sum()
        variance = 2 * max((products**2).sum(), (d @ d / mass.sum()) ** 2 * n_cells)
        variance *= 1 + ((D * D.T).sum() / (d @ d)) ** 2
        z = products.sum() / variance**0.5
        pvalues.append(stats.chi2.sf(n_cells + z * (2 * n_cells) ** 0.5, n_cells))
        effects.append(max(products.sum() * (1 / a.sum() + 1 / b.sum()), 0) ** 0.5)
    (row,) = found.table
    assert (row["p"], row["effect"]) == pytest.approx((3 * min(pvalues), max(effects)))
    assert row["most clearly in"] == "node activity"
    assert (row["edges"], row["other edges"]) == (a.sum(), b.sum())
    assert found.pvalues.diagonal().tolist() == [1, 1]
    assert found.effects.diagonal().tolist() == [0, 0]


def test_a_thin_layer_s_variance_is_at_least_what_its_dispersion_implies():
    # Products, their variance, cells, squares, reciprocal products and the two totals.
    sums = np.array([[6.0, 0.1, 8, 50, 25, 40, 60], [6.0, 0.1, 0, 50, 0, 40, 60]])
    z = 6 / np.sqrt(2 * 0.5**2 * 8 * 1.25)
    pvalues, effects = pairwise._judged(sums)
    assert pvalues == pytest.approx([stats.chi2.sf(8 + 4 * z, 8), 1])
    assert effects == pytest.approx(0.5)


def test_nodes_of_one_degree_are_ranked_by_their_longer_walks():
    G = nx.barabasi_albert_graph(30, 1, seed=0)
    A = nx.to_numpy_array(G)
    walks = [tuple(np.linalg.matrix_power(A, k)[v].sum() for k in (1, 2, 3)) for v in G]
    rank = pairwise._rank_by_degree(*np.transpose(G.edges), 30, seed=0)
    assert [walks[v] for v in np.argsort(rank)] == sorted(walks)


def test_a_pattern_has_the_edges_that_follow_it_and_names_the_layers_that_mostly_do():
    tensor = to_tensor(
        {name: nx.path_graph(n + 1) for name, n in [("a", 10), ("b", 20), ("c", 10)]}
    )
    model = Model(2, "dependent", 3)
    fit = SimpleNamespace(layer_membership=np.array([[0, 1.0, 0], [2, 6, 2], [7, 0, 3]]))
    found = counting._patterns(tensor, model, {model: fit}, QUICK, 0)
    assert found.rows == [
        (1, pytest.approx(22 / 40), ["b", "a"]),
        (2, pytest.approx(11 / 40), ["c"]),
        (3, pytest.approx(7 / 40), ["c"]),
    ]
