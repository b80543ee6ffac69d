"""The parts of `consensus`, beside sums over all pairs and numerical derivatives."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.reports import latent_class, reliability, scope, tally
from nx_multilayer_recon.reports.assumption import Dependence
from nx_multilayer_recon.reports.information import Information
from nx_multilayer_recon.reports.latent_class import Rates
from nx_multilayer_recon.reports.tally import Tally
from tests import dense
from tests.masks import FORMS, unknown

N, L = 42, 5
IS_PAIR = ~np.tri(N, dtype=bool)


def reports(seed=0, lure=0.0):
    """Return the reports with their holes, and each pair's answers and who was asked."""
    rng = np.random.default_rng(seed)
    is_tie = rng.random((N, N)) < 0.25
    log_odds = np.where(is_tie, np.linspace(0.5, 2, L)[:, None, None], -3)
    A = IS_PAIR & (rng.random((L, N, N)) < expit(log_odds + lure * rng.normal(size=(N, N))))
    is_hidden = np.zeros(A.shape, bool)
    is_hidden[0, :4] = is_hidden[0, :, :4] = True
    return (A | A.mT, is_hidden), (A & ~is_hidden)[:, IS_PAIR].T, ~is_hidden[:, IS_PAIR].T


def tally_of(A, is_hidden):
    return Tally.of(to_tensor(A, missing=is_hidden))


def joint(says, is_asked, rates):
    """Return each pair's chance of its reports together with a tie, and with none."""
    return np.array(
        [
            share * (np.where(says, own, 1 - own) ** is_asked).prod(axis=1)
            for share, own in ((rates.density, rates.hits), (1 - rates.density, rates.false_alarms))
        ]
    )


def rates_of(log_odds):
    return Rates(expit(log_odds[0]), *expit(log_odds[1:]).reshape(2, -1))


def derivative(f, at, step=1e-4):
    return np.array([f(at + d) - f(at - d) for d in step * np.eye(len(at))]) / (2 * step)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("directed", [False, True])
def test_a_tally_counts_each_pattern_of_answers(form, directed, monkeypatch):
    monkeypatch.setattr(tally, "_MOST_DENSE", 10**6 * directed)
    missing, is_hidden = unknown(form, 3, 10)
    is_hidden = is_hidden if directed else is_hidden | is_hidden.mT
    A = np.sign(dense.random_counts(3, 10, directed, seed=0, mean=0.2))
    is_pair = ~np.eye(10, dtype=bool) if directed else ~np.tri(10, dtype=bool)
    answers = ((1 + A) * ~is_hidden)[:, is_pair].T  # 0 if not asked, 1 for no, and 2 for yes
    codes, counts = np.unique(answers @ [1, 3, 9], return_counts=True)

    found = Tally.of(to_tensor(A, missing=missing))
    own = found.sum_over_layers(np.array([2.0, 6, 18]), np.array([1.0, 3, 9]))
    assert sorted(zip(own, found.n_pairs, strict=True)) == [
        (code, n) for code, n in zip(codes, counts, strict=True) if code
    ]
    n_yes, n_answers = found.sum_over_patterns(found.n_pairs)
    assert (n_yes.tolist(), n_answers.tolist()) == tuple(
        (answers > k).sum(axis=0).tolist() for k in (1, 0)
    )


def test_the_rates_are_the_most_probable_with_half_an_answer_of_each_kind_added():
    network, *answers = reports()
    rates = latent_class.fit_rates(tally_of(*network))

    def log_posterior(log_odds):
        fit = np.log(joint(*answers, rates_of(log_odds)).sum(axis=0)).sum()
        return fit + stats.beta.logpdf(expit(log_odds), 1.5, 1.5).sum()

    assert np.abs(derivative(log_posterior, logit(rates.as_vector()))).max() < 1e-3
    expected = np.log(joint(*answers, rates).sum(axis=0)).sum()
    assert rates.log_likelihood(tally_of(*network)) == pytest.approx(expected)


def test_the_probabilities_are_bayes_rule_over_the_layers_that_were_asked():
    (A, is_hidden), *answers = reports()
    found = nxm.consensus(A, missing=is_hidden)
    assert found.independence == 1
    hits, alarms = (
        np.array([*found.table.column(x).values()]) for x in ("hit rate", "false alarm rate")
    )
    chances = joint(*answers, Rates(found.n_ties / IS_PAIR.sum(), hits, alarms))
    expected = chances[0] / chances.sum(axis=0)
    pairs = np.argwhere(IS_PAIR)
    assert [p for *_, p in found.predict(pairs.tolist())] == pytest.approx(expected)
    assert list(found.table.column("reports").values()) == answers[0].sum(axis=0).tolist()
    for G, threshold in (found.to_graph(), 0.5), (found.to_graph(0.95), 0.95):
        assert sorted(G.edges) == list(map(tuple, pairs[expected >= threshold].tolist()))


def test_named_layers_keep_their_own_rates_in_the_order_given():
    (A, _), *_ = reports()
    found, plain = nxm.consensus(A, [4, 1, 3, 2, 4]), nxm.consensus(A[1:])
    assert [row[0] for row in found.table.rows] == [4, 1, 3, 2]
    for layer, *figures in found.table.rows:
        assert figures == pytest.approx(plain.table.rows[layer - 1][1:])


@pytest.fixture
def fitted():
    """The information, beside the observed information by numerical derivatives."""
    network, says, is_asked = reports(lure=0.5)
    own = tally_of(*network)
    rates = latent_class.fit_rates(own)
    best = logit(rates.as_vector())

    def by_pair(log_odds):
        return np.log(joint(says, is_asked, rates_of(log_odds)).sum(axis=0))

    def log_posterior(log_odds):
        return by_pair(log_odds).sum() + stats.beta.logpdf(expit(log_odds), 1.5, 1.5).sum()

    hessian = derivative(lambda x: derivative(log_posterior, x, 1e-3), best, 1e-3)
    return SimpleNamespace(
        information=Information(own, rates),
        answers=(says, is_asked),
        best=best,
        scores=derivative(by_pair, best),
        covariance=np.linalg.inv(-hessian),
    )


def test_the_errors_and_the_score_tests_follow_the_derivatives_of_the_likelihood(fitted):
    errors = fitted.information.standard_errors()
    assert errors == pytest.approx(fitted.covariance.diagonal() ** 0.5, rel=1e-4)

    for among_ties in True, False:
        # The log-odds of one class move up or down together, with a small variance.
        shift = np.repeat([0, among_ties, not among_ties], [1, L, L]) * 1e-2

        def score(log_odds, shift=shift):
            """The derivative by that variance, less what a mere change of each rate would give."""

            def likelihood(step):
                return joint(*fitted.answers, rates_of(log_odds + step)).sum(axis=0)

            def curvature(step):
                return (likelihood(step) + likelihood(-step)) / likelihood(0) - 2

            return (curvature(shift) - sum(map(curvature, np.diag(shift)[shift > 0]))) / 2e-4

        own = score(fitted.best)
        slope = derivative(lambda x: score(x).sum(), fitted.best, 1e-3)
        found = Dependence.of(fitted.information, among_ties=among_ties)
        # The product neglects the part of the slope that has a mean of 0.
        assert found.bias == pytest.approx(-fitted.covariance @ slope, abs=0.25)
        efficient = own - found.bias @ fitted.scores
        assert found.score == pytest.approx(efficient.sum(), rel=1e-3)
        assert found.score_variance == pytest.approx(efficient @ efficient, rel=1e-3)


def test_a_further_parameter_is_one_newton_step_and_never_negative():
    found = Dependence(6.0, 8.0, np.array([-0.2]))
    assert (found.estimate, found.error) == pytest.approx((6 / 9, 1 / 3))
    assert found.pvalue == pytest.approx(stats.norm.sf(2))
    assert found._replace(score=-6.0).estimate == 0
    most = stats.norm.ppf(0.975, 6 / 9, 1 / 3)
    assert reliability._share_hidden(found) == pytest.approx(0.2 * most)


@pytest.mark.parametrize(
    ("z_in_ties", "z_in_others", "bias", "fails"),
    [(0, 1.97, 0, True), (0, 1.95, 0, False), (1.97, 0, -0.51, True), (1.97, 0, 0.49, False),
     (1.95, 0, 9, False)],
)  # fmt: skip
def test_the_assumption_fails_at_half_the_level_and_among_ties_only_if_that_biases(
    z_in_ties, z_in_others, bias, fails
):
    in_ties = Dependence(z_in_ties, 0.0, np.array([0, 3 * bias / 1.97]))
    in_others = Dependence(z_in_others, 0.0, np.zeros(2))
    assert reliability._contradict(in_ties, in_others, np.full(2, 3)) == fails


@pytest.mark.parametrize("level", [0.7, 0.95])
def test_a_count_s_own_error_gives_clopper_and_pearson_s_interval(level):
    found = reliability._intervals(np.array([3 / 20]), np.sqrt([1 / 3 + 1 / 17]), level)
    assert found.ravel() == pytest.approx(stats.binomtest(3, 20).proportion_ci(level))
    assert reliability._intervals(np.array([0.2]), np.array([np.inf]), level).tolist() == [[0], [1]]


def test_the_intervals_span_those_with_and_without_varying_visibility(monkeypatch):
    further = Dependence(10.0, 99.0, np.linspace(-0.1, 1, 1 + 2 * L))  # 0.1, with an error of 0.1
    monkeypatch.setattr(Dependence, "of", lambda *_, **__: further)
    own = tally_of(*reports()[0])
    found = reliability.reliability_of(own, 0.8, assume_independent=False)
    assert (found.doubt, found.pvalue) == ("", pytest.approx(2 * stats.norm.sf(1)))

    def interval(log_odds, variance):
        n_yes, n_no = 1 / expit(-log_odds) / variance, 1 / expit(log_odds) / variance
        return stats.beta.ppf(0.1, n_yes, n_no + 1), stats.beta.ppf(0.9, n_yes + 1, n_no)

    log_odds = logit(found.rates.as_vector())
    variance = Information(own, found.rates).standard_errors() ** 2
    moved = further.bias / 10
    bounds = np.vstack(
        [interval(log_odds, variance), interval(log_odds - moved, variance + moved**2)]
    )
    assert found.figures[:, [1, 4]].T.ravel() == pytest.approx(bounds.min(axis=0)[1:])
    assert found.figures[:, [2, 5]].T.ravel() == pytest.approx(bounds.max(axis=0)[1:])


@pytest.mark.parametrize(("gain", "agree"), [(11.9, False), (12.1, True)])
def test_two_classes_must_gain_twice_their_further_parameters(gain, agree):
    network, says, is_asked = reports()
    share = (says.sum(axis=0) + 0.5) / (is_asked.sum(axis=0) + 1)
    of_one_class = (stats.bernoulli.logpmf(says, share) * is_asked).sum()
    rates = SimpleNamespace(log_likelihood=lambda _: of_one_class + gain)
    assert latent_class.reports_agree(tally_of(*network), rates) == agree


def test_the_weight_of_a_report_is_the_one_that_best_predicts_each_layer_left_out(monkeypatch):
    monkeypatch.setattr(latent_class, "_LEAST_GAIN", 0)
    network, says, is_asked = reports(lure=2.5)
    own = tally_of(*network)
    rates = latent_class.fit_rates(own)
    chances = stats.bernoulli.logpmf(says, [[rates.hits], [rates.false_alarms]])
    evidence = (chances[0] - chances[1]) * is_asked
    total = evidence.sum(axis=1, keepdims=True)

    def prior(weight):
        return optimize.brentq(lambda x: expit(x + weight * total).mean() - rates.density, -9, 9)

    def fit(weight):
        tie = expit(prior(weight) + weight * (total - evidence))

        def loss(log_odds):
            hits, alarms = expit(log_odds).reshape(2, -1)
            chance = tie * hits + (1 - tie) * alarms
            return -np.sum(np.log(np.where(says, chance, 1 - chance)) * is_asked)

        return -optimize.minimize(loss, logit(rates.as_vector()[1:]), tol=0.1).fun

    weight, log_odds = latent_class.tempered(own, rates)
    at = latent_class._TEMPERATURES.index(weight)
    stronger, best, weaker = map(fit, latent_class._TEMPERATURES[at - 1 : at + 2])
    assert best > max(stronger, weaker)
    assert log_odds == pytest.approx(prior(weight))


def test_where_only_its_two_ends_report_a_pair_one_vote_makes_it_a_little_likelier_than_not():
    layers = {0: nx.star_graph([0, 1, 2, 3]), 1: nx.star_graph([1, 0, 4, 5])}
    layers |= {v: nx.star_graph([v, (v + 1) % 6, (v + 2) % 6]) for v in range(2, 6)}
    both, one, none = (p for *_, p in nxm.consensus(layers).predict([(0, 1), (0, 3), (2, 5)]))
    assert both > 0.95 > 0.6 > one > 0.5 > 0.05 > none
    assert logit(one) == pytest.approx((logit(both) + logit(none)) / 2)


@pytest.mark.parametrize(("n_ties", "ego"), [(3, scope.ANYONE), (4, 0)])
def test_ties_that_meet_at_one_node_are_its_own_if_chance_would_seldom_do_that(n_ties, ego):
    # The chances are (3 / 23) ** 2 = 0.017 and (4 / 24) ** 3 = 0.0046, beside 0.01 / 2.
    tensor = to_tensor([nx.star_graph(n_ties), nx.cycle_graph(range(1, 21))])
    assert scope.egos(tensor).tolist() == [ego, scope.ANYONE]


def test_among_self_reports_a_single_tie_belongs_to_the_node_that_names_its_layer():
    layers = {0: nx.star_graph(3), 1: nx.Graph([(0, 1)]), 2: nx.Graph([(0, 3)]), 3: nx.Graph()}
    tensor = to_tensor(layers)
    ego = scope.egos(tensor)
    assert ego.tolist() == [0, 1, scope.UNCLEAR, scope.UNCLEAR]
    masks = scope.within_own_ties(tensor, ego).masks
    u, v = np.triu_indices(4, 1)
    assert [np.flatnonzero(~mask.hides(u, v)).tolist() for mask in masks] == [
        [0, 1, 2], [0, 3, 4], [2], [],
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("edges", "is_seen"),
    [([(0, 1), (0, 2)], [1, 0, 0]), ([(1, 0), (2, 0)], [0, 1, 0]), ([(0, 1), (2, 0)], [1, 1, 0])],
)
def test_a_self_report_observes_only_the_directions_that_egos_list(edges, is_seen):
    tensor = to_tensor([nx.compose(nx.empty_graph(3, nx.DiGraph), nx.DiGraph(edges))])
    (mask,) = scope.within_own_ties(tensor, np.zeros(1, int)).masks
    assert (~mask.hides(np.array([0, 1, 1]), np.array([1, 0, 2]))).tolist() == is_seen


def drawn_reports(hits, false_alarms, n_nodes=60):
    rng = np.random.default_rng(0)
    truth = rng.random((n_nodes, n_nodes)) < 0.1
    chances = np.where(truth, *np.array([hits, false_alarms])[:, :, None, None])
    reports = np.triu(rng.random(chances.shape) < chances, 1)
    return 1.0 * (reports | reports.mT)


def test_mutual_reports_tell_no_more_than_undirected_ones():
    reports = drawn_reports([0.8, 0.7, 0.6, 0.8, 0.7, 0.9], [0.02] * 6)
    once, twice = (
        nxm.consensus([nx.from_numpy_array(A, create_using=kind) for A in reports])
        for kind in (nx.Graph, nx.DiGraph)
    )
    figures = [[row[2:] for row in found.reliability.rows] for found in (once, twice)]
    np.testing.assert_allclose(*figures, rtol=0.04)
    assert twice.pvalue == pytest.approx(once.pvalue, abs=0.05)


def test_a_layer_at_chance_is_named():
    found = nxm.consensus(drawn_reports([0.8, 0.7, 0.1, 0.8, 0.7], [0.02, 0.02, 0.1, 0.02, 0.02]))
    assert found.at_chance == (2,)
    assert "For 2, the data do not show" in found.reliability.caption
    assert nxm.consensus(drawn_reports([0.8] * 5, [0.02] * 5)).at_chance == ()


def test_a_gain_within_chance_leaves_a_report_its_full_weight(monkeypatch):
    own = tally_of(*reports(lure=2.5)[0])
    rates = latent_class.fit_rates(own)
    tempered = latent_class.tempered(own, rates)
    assert tempered[0] < 0.8
    # The gain is over the full weight, also where the next in line is the best.
    monkeypatch.setattr(latent_class, "_TEMPERATURES", (1.0, tempered[0]))
    monkeypatch.setattr(latent_class, "_LEAST_GAIN", 0.01)
    assert latent_class.tempered(own, rates) == tempered
    monkeypatch.setattr(latent_class, "_LEAST_GAIN", 1e6)
    assert latent_class.tempered(own, rates) == (1, rates.prior_log_odds)


def test_the_weakest_and_the_strongest_layer_are_among_those_left_out(monkeypatch):
    own = tally_of(*reports()[0])
    rates = latent_class.fit_rates(own)
    asked, answers_of = [], type(own).answers_of
    monkeypatch.setattr(latent_class, "_MOST_LEFT_OUT", 2)
    monkeypatch.setattr(type(own), "answers_of", lambda *x: asked.extend(x[1]) or answers_of(*x))
    latent_class.tempered(own, rates)
    strength = rates.hits / rates.false_alarms
    assert asked == [strength.argmin(), strength.argmax()]
