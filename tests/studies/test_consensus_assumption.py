"""The intervals, the test and the tempering of `consensus`, beside dense formulas."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, logit

import nx_multilayer_recon as nxm
from benchmarks.studies import chances_of
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.reports.assumption import Dependence
from nx_multilayer_recon.reports.information import Information
from nx_multilayer_recon.reports.latent_class import fit_rates
from nx_multilayer_recon.reports.tally import Tally

IS_PAIR = ~np.eye(120, dtype=bool)
TRUTH = (np.random.default_rng(0).random(IS_PAIR.shape) < 0.08) & IS_PAIR


def drawn(kind, n_reports, seed=0):
    """Return the reports, and each one's true hit rate."""
    rng = np.random.default_rng(seed)
    chances = chances_of(kind, TRUTH, n_reports, rng)
    return 1.0 * (rng.random(chances.shape) < chances), chances[:, TRUTH].mean(axis=1)


def column(found, name):
    return np.array(list(found.reliability.column(name).values()))


def covers(found, hits):
    return (column(found, "hit low") <= hits) & (hits <= column(found, "hit high"))


def dense_log_likelihood(reports):
    """Return it as a function of the log-odds, and of the variance of the ties' visibility."""
    patterns, counts = np.unique(reports[:, IS_PAIR].T, axis=0, return_counts=True)
    nodes, weights = np.polynomial.hermite_e.hermegauss(15)

    def chance(rates):
        return np.where(patterns, rates, 1 - rates).prod(axis=1)

    def log_likelihood(log_odds, variance=0):
        (density,), hits, false_alarms = np.split(log_odds, [1, 1 + len(reports)])
        if_tie = [chance(expit(hits + variance**0.5 * z)) for z in nodes]
        if_tie = np.average(if_tie, axis=0, weights=weights)
        if_none = chance(expit(false_alarms))
        return counts @ np.log(expit(density) * if_tie + expit(-density) * if_none)

    return log_likelihood


@pytest.mark.parametrize("level", [0.95, 0.7])
def test_the_intervals_follow_the_curvature_of_the_likelihood(level):
    reports, _ = drawn("independent", 3)
    found = nxm.consensus(reports, level=level, assume_independent=True)
    hits = column(found, "hit rate")
    best = logit([found.n_ties / IS_PAIR.sum(), *hits, *column(found, "false alarm rate")])
    f = dense_log_likelihood(reports)
    steps = 1e-3 * np.eye(7)
    hessian = [
        [f(best + a + b) - f(best + a - b) - f(best - a + b) + f(best - a - b) for a in steps]
        for b in steps
    ]
    errors = np.sqrt(np.diag(np.linalg.inv(-np.array(hessian) / 4e-6)))[1:4] * hits * (1 - hits)
    widths = column(found, "hit high") - column(found, "hit low")
    assert widths == pytest.approx(2 * stats.norm.ppf((1 + level) / 2) * errors, rel=0.08)
    # Louis's correction matters here: known ties would give far narrower intervals.
    assert (errors / np.sqrt(hits * (1 - hits) / found.n_ties)).max() > 1.3


def test_a_layer_without_false_alarms_gets_the_rule_of_three_and_no_false_doubt():
    found = nxm.consensus(np.array([1.0 * TRUTH] * 5))
    assert found.is_identified
    assert found.pvalue > 0.5
    n_others = np.count_nonzero(IS_PAIR & ~TRUTH)
    none, one = (stats.binomtest(k, n_others).proportion_ci().high for k in (0, 1))
    assert none < found.reliability[0]["false alarm high"] < one


def test_one_step_tells_what_a_fit_with_varying_visibility_finds():
    reports, _ = drawn("visibility, sd 0.5", 5)
    tally = Tally.of(to_tensor(reports))
    rates = fit_rates(tally)
    found = Dependence.of(Information(tally, rates), among_ties=True)
    f = dense_log_likelihood(reports)
    plain = logit(rates.as_vector())
    larger = minimize(lambda x: -f(x[1:], x[0] ** 2), [0.5, *plain], options={"gtol": 0.01})
    assert found.estimate == pytest.approx(larger.x[0] ** 2, rel=0.35)
    assert -found.bias[0] * found.estimate == pytest.approx(larger.x[1] - plain[0], rel=0.3)
    root_of_ratio = np.sqrt(2 * (-larger.fun - f(plain)))
    assert stats.norm.isf(found.pvalue) == pytest.approx(root_of_ratio, rel=0.1)
    # The other pairs are tested too, which doubles the smaller p-value.
    assert nxm.consensus(reports).pvalue / found.pvalue == pytest.approx(2)


def test_one_step_tells_that_shared_mistakes_add_ties():
    tally = Tally.of(to_tensor(drawn("tempting pairs", 5)[0]))
    rates = fit_rates(tally)
    found = Dependence.of(Information(tally, rates), among_ties=False)
    fitted, true = logit([rates.density, TRUTH[IS_PAIR].mean()])
    assert abs(fitted - found.bias[0] * found.estimate - true) < (fitted - true) / 2


def test_the_intervals_allow_for_visibility_that_the_test_misses():
    covered = []
    for seed in range(16):
        reports, hits = drawn("visibility, sd 0.5", 4, seed)
        found = nxm.consensus(reports)
        if found.is_identified:
            trusting = nxm.consensus(reports, assume_independent=True)
            covered.append([covers(found, hits).mean(), covers(trusting, hits).mean()])
    by_default, on_trust = np.mean(covered, axis=0)
    assert by_default > 0.85 > on_trust


@pytest.mark.parametrize(
    ("kind", "n_reports", "cause"),
    [
        ("visibility, beta", 3, "too few to test"),
        ("visibility, beta", 4, "cannot rule out"),
        ("independent", 4, "cannot rule out"),  # poor reports, which by chance agree too little
        ("visibility, sd 2", 4, "harder to see than others"),
        ("tempting pairs", 12, "err alike"),
    ],
)
def test_where_the_data_cannot_tell_it_says_so_and_gives_bounds(kind, n_reports, cause):
    reports, hits = drawn(kind, n_reports)
    found = nxm.consensus(reports, level=0.9)
    assert not found.is_identified
    assert "cannot tell" in str(found)
    assert cause in str(found)
    assert covers(found, hits).all()
    share = stats.binomtest(int(reports[0].sum()), int(IS_PAIR.sum())).proportion_ci(0.9)
    row = found.reliability[0]
    assert (row["hit low"], row["false alarm high"]) == pytest.approx(tuple(share), rel=2e-3)
    # Trust does not outweigh the test.
    trusting = nxm.consensus(reports, assume_independent=True)
    assert trusting.is_identified == (cause in ("too few to test", "cannot rule out"))


def test_visibility_does_no_harm_if_even_the_faint_ties_show():
    reports, hits = drawn("visibility, sd 0.5", 15)
    found = nxm.consensus(reports)
    assert found.pvalue < 0.001
    assert found.is_identified
    assert covers(found, hits).mean() > 0.85


def test_tempering_makes_the_probabilities_truer_where_layers_err_alike():
    reports, _ = drawn("tempting pairs", 12)
    lures = np.random.default_rng(1).random(TRUTH.shape) < 0.03
    reports[:, lures & IS_PAIR] = reports[:, lures & IS_PAIR].max(axis=0) * (
        np.random.default_rng(2).random((12, np.count_nonzero(lures & IS_PAIR))) < 0.35
    )
    found = nxm.consensus(reports)
    assert found.independence < 1

    hits, false_alarms = (column(found, name)[:, None] for name in ("hit rate", "false alarm rate"))
    says = reports[:, IS_PAIR] > 0
    evidence = np.log(np.where(says, hits / false_alarms, (1 - hits) / (1 - false_alarms))).sum(0)
    by_bayes = expit(logit(found.n_ties / IS_PAIR.sum()) + evidence)
    tempered = np.array([p for *_, p in found.predict(np.argwhere(IS_PAIR).tolist())])
    assert tempered.sum() == pytest.approx(found.n_ties)

    def log_loss(p):
        return -np.log(np.where(TRUTH[IS_PAIR], p, 1 - p)).mean()

    assert log_loss(tempered) < 0.9 * log_loss(by_bayes)
    assert nxm.consensus(drawn("independent", 12)[0]).independence == 1
