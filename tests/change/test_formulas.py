"""The whole contrast beside a plain dense one, which tries every grouping of the layers."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon.change import correlations, shuffles

PAIRS = list(combinations(range(6), 2))
INCIDENCE = np.array([[node in pair for pair in PAIRS] for node in range(6)], float)


def squared_cosines(rows, groupings):
    lengths = np.outer(np.linalg.norm(rows, axis=1), np.linalg.norm(groupings, axis=1))
    return (rows @ groupings.T / lengths) ** 2


def step_down(statistics):
    own = statistics[:, 0]
    raw = np.array([np.mean(statistics[own <= x].max(axis=0) >= x - 1e-9) for x in own])
    return np.array([raw[own >= x].max() for x in own])


def false_discoveries(statistics):
    own = statistics[:, 0]
    rates = np.array([(statistics >= x - 1e-9).sum(0).mean() / (own >= x).sum() for x in own])
    return np.array([rates[own <= x].min() for x in own])


@pytest.mark.parametrize(
    ("control", "adjusted"), [("family", step_down), ("fdr", false_discoveries)]
)
@pytest.mark.parametrize(("n_first", "paired"), [(6, True), (5, False)])
@pytest.mark.parametrize("seed", range(3))
def test_all_figures_are_those_of_a_dense_test(
    seed, n_first, paired, control, adjusted, monkeypatch
):
    monkeypatch.setattr(correlations, "_CELLS_AT_ONCE", 200 + 4000 * (not paired))
    X = np.random.default_rng(seed).normal(9, 1, (len(PAIRS), 12))
    X[:4, n_first:] += 0.7
    layers = [
        nx.Graph((*pair, {"w": x}) for pair, x in zip(PAIRS, own, strict=True)) for own in X.T
    ]
    layers.append(nx.Graph([(0, 9, {"w": 1})]))  # which is in neither group
    X[1, 2] = np.nan
    if paired:
        X[1, 8] = np.nan
        deviations = np.nan_to_num(X[:, 6:] - X[:, :6])
        groupings = np.array(list(product((1, -1), repeat=6)))
    else:
        deviations = np.nan_to_num(X - np.nanmean(X, axis=1, keepdims=True))
        groupings = np.array([5 / 12 - np.isin(range(12), x) for x in combinations(range(12), 5)])
    by_pair = squared_cosines(deviations, groupings)
    by_degree = squared_cosines(INCIDENCE @ deviations, groupings)
    by_node = np.maximum(*stats.zscore([INCIDENCE @ by_pair, by_degree], axis=-1))
    overall = stats.zscore([by_pair.sum(0), by_pair.max(0), by_node.max(0)], axis=1).max(axis=0)

    found = nxm.contrast_layers(
        layers, range(n_first), range(n_first, 12), paired=paired, control=control, alpha=0.95,
        weight="w", missing=[(*PAIRS[1], 2)],
    )  # fmt: skip
    assert found.pvalue == pytest.approx(np.mean(overall >= overall[0] - 1e-9))
    for table, names, statistics in (found.pairs, PAIRS, by_pair), (found.nodes, range(6), by_node):
        expected = {
            name: p for name, p in zip(names, adjusted(statistics), strict=True) if p <= 0.95
        }
        assert table.column("p") == pytest.approx(expected, abs=0.003)
        assert list(table.column("p").values()) == sorted(table.column("p").values())
    first, second = (np.nanmean(part, axis=1) for part in np.hsplit(X, [n_first]))
    for node, *figures, _ in found.nodes.rows:
        a, b, gap = (INCIDENCE[node] @ x for x in (first, second, np.abs(first - second)))
        assert figures == pytest.approx([a, b, gap / (a + b)])
    for u, v, *figures, _ in found.pairs.rows:
        at = PAIRS.index((u, v))
        effect = np.sign(second[at] - first[at]) * by_pair[at, 0] ** 0.5
        assert figures == pytest.approx([first[at], second[at], effect], abs=1e-5)


@pytest.mark.parametrize(
    ("sizes", "paired", "n"), [((6, 6), True, 32), ((4, 4), False, 35), ((3, 4), False, 35)]
)
def test_groupings_are_all_tried_if_the_permutations_would_be_as_many(sizes, paired, n):
    exact, sampled, again = (
        shuffles.shuffled_signs(*sizes, paired, most, np.random.default_rng(seed))
        for most, seed in ((n - 1, 0), (n - 2, 0), (n - 2, 1))
    )
    assert len(np.unique(exact, axis=1).T) == shuffles.n_groupings(*sizes, paired) == n
    assert sampled.shape == (len(exact), n - 1)
    assert sampled[:, 0] == pytest.approx(exact[:, 0])  # the observed one counts too
    assert set(np.abs(sampled.T @ sampled).max(axis=1).round(5)) == {1}
    assert abs(np.sign(sampled[0]).mean()) < 0.6
    assert not np.array_equal(sampled, again)


def test_a_level_that_can_just_be_reached_is_tested_and_reached():
    layers = [nx.path_graph(3)] * 5 + [nx.cycle_graph(3)] * 5
    groups = range(5), range(5, 10)
    found = nxm.contrast_layers(layers, *groups, paired=True, alpha=1 / 16, n_permutations=15)
    assert str(found) == (
        "The groups differ (p = 0.062). Differences show in 2 nodes and 1 pair, each at a "
        "family-wise error rate of 6.2%. This takes the pairs of layers for independent of each "
        "other."
    )
    assert found.pairs.rows == [(0, 2, 0, 1, 1, 1 / 16)]
    untested = nxm.contrast_layers(layers[2:9], range(3), range(3, 7), alpha=0.02)
    assert str(untested).startswith("With 3 and 4 layers, no shuffle test can reach the level 0.02")
    assert (set(untested.nodes.column("p")), list(untested.pairs.column("p"))) == ({0, 2}, [(0, 2)])


def test_the_seed_chooses_the_sampled_groupings():
    A = np.random.default_rng(0).normal(9, 1, (20, 4, 4))
    groups = range(10), range(10, 20)
    found = [nxm.contrast_layers(A, *groups, n_permutations=199, seed=k).pvalue for k in (1, 1, 2)]
    assert found[0] == found[1] != found[2]
    assert 200 * found[0] == pytest.approx(round(200 * found[0]))


def test_slices_without_edges_have_no_jaccard_and_two_are_enough():
    assert nxm.layer_turnover([nx.empty_graph(3)] * 2).rows == [(0, 1, 0, 0, 0, None)]
    with pytest.raises(nxm.InputError, match="at least two"):
        nxm.layer_turnover([nx.path_graph(3)])
    with pytest.raises(nxm.InputError, match="all be directed"):
        nxm.layer_turnover([nx.path_graph(3), nx.DiGraph([(0, 1)])])


def test_a_weight_that_differs_only_by_rounding_has_no_effect():
    layers = [nx.Graph([(0, 1, {"w": weight})]) for weight in [0.3] * 5 + [0.1 + 0.2] * 5]
    found = nxm.contrast_layers(layers, range(5), range(5, 10), weight="w")
    assert (found.pvalue, len(found.pairs), len(found.nodes)) == (1, 0, 0)
