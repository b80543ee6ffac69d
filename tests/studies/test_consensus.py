import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import nx_multilayer_recon as nxm
from benchmarks.networks import network
from benchmarks.studies import many_reports, reports_of, self_reports
from nx_multilayer_recon._utils import memory
from nx_multilayer_recon.reports import information

TRUTH = nx.to_numpy_array(nx.gnm_random_graph(90, 800, seed=0, directed=True)) > 0
HITS = np.array([0.9, 0.7, 0.5, 0.4, 0.8])
FALSE_ALARMS = np.array([0.002, 0.01, 0.08, 0.01, 0.03])
REPORTS = reports_of(TRUTH, HITS, FALSE_ALARMS, np.random.default_rng(0))


def column(found, name):
    return np.array([row[name] for row in found.reliability])


def test_planted_rates_are_recovered_with_binomial_precision():
    found = nxm.consensus(REPORTS, assume_independent=True)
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


def figures(found):
    return np.array([row[2:] for row in found.reliability.rows], float)


def test_isolated_nodes_change_nothing():
    padded = np.pad(REPORTS, [(0, 0), (0, 40), (0, 40)])
    found, expected = nxm.consensus(padded), nxm.consensus(REPORTS)
    assert figures(found) == pytest.approx(figures(expected))
    assert found.n_ties == pytest.approx(expected.n_ties)


def test_isolated_nodes_do_not_double_krackhardts_ties(data):
    found = nxm.consensus(nxm.MultilayerGraph(network("Krackhardt"), nodes=range(100, 110)))
    assert (round(found.n_ties), found.to_graph().size()) == (132, 113)


def test_no_observer_of_krackhardts_can_have_more_false_alarms_than_reports(data):
    found = nxm.consensus(network("Krackhardt"))
    assert not found.is_identified
    assert found.reliability.row("krack_16")["false alarm high"] < 49 / (420 - found.n_ties)


@pytest.mark.parametrize("container", [dict, lambda layers: list(layers.values())])
def test_self_reports_are_not_identified_and_put_the_ties_in_order(container):
    layers = self_reports(60)
    found = nxm.consensus(container(layers))
    assert not found.is_identified
    assert "own ties" in str(found)
    by_votes = {1: [], 2: []}
    for u, v, p in found.predict():
        by_votes[layers[u].has_edge(u, v) + layers[v].has_edge(u, v)].append(p)
    assert min(by_votes[2]) > max(by_votes[1])


@pytest.mark.parametrize("n_observers", [0, 3])
def test_self_reports_are_identified_by_a_second_round_or_by_observers(n_observers):
    rng = np.random.default_rng(1)
    rounds = 1 if n_observers else 2
    own = reports_of(TRUTH, np.full(90 * rounds, 0.7), np.full(90 * rounds, 0.01), rng)
    for k, report in enumerate(own):
        is_other = np.arange(90) != k % 90
        report[np.ix_(is_other, is_other)] = 0
    found = nxm.consensus(np.concatenate([own, REPORTS[:n_observers]]))
    assert column(found, "hit rate")[: len(own)].mean() == pytest.approx(0.7, abs=0.04)
    assert found.n_ties == pytest.approx(800, rel=0.08)


def test_pairs_within_a_side_are_no_correct_rejections():
    rng = np.random.default_rng(0)
    truth = rng.random((30, 20)) < 0.2
    layers = [nx.Graph()]
    for _ in range(5):
        seen = rng.random(truth.shape) < np.where(truth, 0.8, 0.1)
        layers.append(nx.bipartite.from_biadjacency_matrix(sparse.csr_array(seen)))
    found = nxm.consensus(layers)
    assert column(found, "false alarm rate")[1:] == pytest.approx(0.1, abs=0.04)
    assert [p for *_, p in found.predict([(0, 1), (30, 31)])] == [0, 0]
    assert found.to_graph().nodes[30]["bipartite"] == 1


def test_the_intervals_of_many_layers_are_nearly_the_exact_ones(monkeypatch):
    reports = many_reports(70, 40, 0.05)
    found = figures(nxm.consensus(reports))
    assert figures(nxm.consensus(reports[::-1]))[::-1] == pytest.approx(found, rel=1e-3)
    monkeypatch.setattr(information, "_MOST_EXACT", 1000)
    assert found == pytest.approx(figures(nxm.consensus(reports)), rel=0.02, abs=2e-5)


def test_memory_follows_the_reports_and_too_many_kinds_of_hole_are_refused(monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 2 * 10**7)
    reports = many_reports(600, 100, 0.03)
    assert nxm.consensus(reports).n_ties == pytest.approx(300, rel=0.03)
    missing = nxm.unobserved()
    for k in range(600):
        missing |= nxm.unobserved(targets=[k % 97], layers=[k])
    with pytest.raises(nxm.TooLargeError, match="600 different ways"):
        nxm.consensus(reports, missing=missing)


def test_reports_that_agree_throughout_have_a_hit_rate_near_one():
    G = nx.gnm_random_graph(40, 200, seed=0)
    lowest = nxm.consensus([G] * 4).reliability.column("hit low").values()
    assert all(0.9 < low < 0.025 ** (1 / 201) + 0.005 for low in lowest)  # 200 of 200 gives 0.982
