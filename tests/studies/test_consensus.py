import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks.studies import reports_of

TRUTH = nx.to_numpy_array(nx.gnm_random_graph(90, 800, seed=0, directed=True)) > 0
HITS = np.array([0.9, 0.7, 0.5, 0.4, 0.8])
FALSE_ALARMS = np.array([0.002, 0.01, 0.08, 0.01, 0.03])
REPORTS = reports_of(TRUTH, HITS, FALSE_ALARMS, np.random.default_rng(0))


def column(found, name):
    return np.array([row[name] for row in found.reliability])


def test_planted_rates_are_recovered_with_binomial_precision():
    found = nxm.consensus(REPORTS)
    assert column(found, "hit rate") == pytest.approx(HITS, abs=0.05)
    assert column(found, "false alarm rate") == pytest.approx(FALSE_ALARMS, abs=0.007)
    assert found.n_ties == pytest.approx(800, rel=0.03)
    widths = column(found, "hit high") - column(found, "hit low")
    assert widths == pytest.approx(3.92 * np.sqrt(HITS * (1 - HITS) / 800), rel=0.25)


def test_the_probabilities_follow_bayes_rule():
    found = nxm.consensus(REPORTS)
    hits, false_alarms = column(found, "hit rate"), column(found, "false alarm rate")
    prior = found.n_ties / (90 * 89)
    for u, v, p in list(found.predict())[::50]:
        says = REPORTS[:, u, v] > 0
        tie = prior * np.where(says, hits, 1 - hits).prod()
        none = (1 - prior) * np.where(says, false_alarms, 1 - false_alarms).prod()
        assert p == pytest.approx(tie / (tie + none), abs=0.03)


def test_an_unobserved_pair_is_no_miss():
    missing = nxm.unobserved(sources=range(45), layers=0)
    half = REPORTS.copy()
    half[0, :45] = 0
    assert column(nxm.consensus(half, missing=missing), "hit rate") == pytest.approx(HITS, abs=0.05)
    assert column(nxm.consensus(half), "hit rate")[0] < 0.6


@pytest.mark.parametrize(
    "layers", [REPORTS[:2], [nx.gnm_random_graph(90, 300, seed=seed) for seed in range(5)]]
)
def test_rates_that_are_not_identified_are_not_given(layers):
    found = nxm.consensus(layers)
    assert not found.is_identified
    assert set(column(found, "hit rate")) == {None}
    assert "not identified" in str(found)
