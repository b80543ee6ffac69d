import json
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon.change import correlations
from nx_multilayer_recon.cli import main


@given(st.integers(0, 999), st.booleans())
def test_turnover_is_that_of_sets_among_pairs_seen_both_times(seed, directed):
    waves = {f"wave{t}": nx.gnm_random_graph(8, 12, seed + t, directed) for t in (10, 2, 3)}
    holes = nxm.unobserved(touching=[0], layers="wave3")
    table = nxm.layer_turnover(waves, missing=holes)
    assert [row[:2] for row in table.rows] == [("wave2", "wave3"), ("wave3", "wave10")]
    for before, after, *found in table.rows:
        a, b = ({e for e in waves[name].edges if 0 not in e} for name in (before, after))
        assert found == [len(b - a), len(a & b), len(a - b), len(a & b) / len(a | b)]


def test_the_command_shows_turnover_only_for_timed_layers(tmp_path, capsys):
    for heading, is_shown in ("year", True), ("type", False):
        path = tmp_path / "ties.csv"
        path.write_text(f"from,to,{heading}\na,b,2020\nb,c,2020\na,b,2021\nc,d,2021\n")
        assert main([str(path), "--json", "--columns", f"layer={heading}"]) == 0
        assert ("turnover" in json.loads(capsys.readouterr().out)) == is_shown
    assert main([str(path), "--only", "turnover"]) == 0
    assert "50% of the ties last" in capsys.readouterr().out


def subjects(n_layers, effect, seed=0):
    """Directed weights among five nodes. In the second half, three pairs are heavier."""
    A = np.random.default_rng(seed).normal(20, 1, (n_layers, 5, 5))
    A[n_layers // 2 :, 0, 1:4] += effect * np.array([1, 0.7, 0.4])
    return A


@pytest.mark.parametrize("cells", [300, 10**6])
def test_the_pairs_get_westfall_and_young_s_step_down_p_values(cells, monkeypatch):
    monkeypatch.setattr(correlations, "_CELLS_AT_ONCE", cells)
    A = subjects(9, 5)
    X = A[:, ~np.eye(5, dtype=bool)]
    pairs = [tuple(pair) for pair in np.argwhere(~np.eye(5, dtype=bool)).tolist()]
    groups = [np.isin(range(9), own) for own in combinations(range(9), 4)]
    t = np.array([np.abs(stats.ttest_ind(X[own], X[~own]).statistic) for own in groups])
    expected = {}
    p = 0
    for at in np.argsort(-t[0]):
        p = max(p, np.mean(t[:, t[0] <= t[0, at]].max(axis=1) >= t[0, at]))
        expected[pairs[at]] = p
    found = nxm.contrast_layers(A, range(4), range(4, 9), alpha=0.9)
    assert found.pairs.column("p") == pytest.approx({k: p for k, p in expected.items() if p <= 0.9})
    row = found.pairs.row((0, 1))
    assert row["effect"] == pytest.approx(
        np.corrcoef(A[:, 0, 1], np.arange(9) >= 4)[0, 1], abs=1e-5
    )
    assert (row["first"], row["second"]) == pytest.approx((A[:4, 0, 1].mean(), A[4:, 0, 1].mean()))


def test_the_false_discovery_rate_is_near_benjamini_and_hochberg_s():
    A = subjects(40, 1.3)
    X = A[:, ~np.eye(5, dtype=bool)]
    expected = np.sort(stats.false_discovery_control(stats.ttest_ind(X[:20], X[20:]).pvalue))
    found = nxm.contrast_layers(A, range(20), range(20, 40), control="fdr", alpha=0.6)
    assert list(found.pairs.column("p").values()) == pytest.approx(
        expected[expected <= 0.6], abs=0.03
    )


def test_pairing_removes_what_subjects_have_of_their_own():
    A = subjects(16, 3) + np.tile(np.random.default_rng(1).normal(0, 4, (8, 5, 5)), (2, 1, 1))
    groups = range(8), range(8, 16)
    assert nxm.contrast_layers(A, *groups).pvalue > 0.05
    found = nxm.contrast_layers(A, *groups, paired=True)
    assert found.pvalue <= 0.05
    assert found.pairs[0]["effect"] > 0.9
    assert "pairs of layers for independent" in str(found)


def test_a_node_with_other_partners_is_found_though_its_degree_stays():
    layers = [nx.gnp_random_graph(30, 0.2, seed) for seed in range(16)]
    for k, G in enumerate(layers):
        G.add_edges_from(("mover", v + 10 * (k >= 8)) for v in range(6))
    found = nxm.contrast_layers(layers, range(8), range(8, 16))
    assert found.nodes.rows[0][:4] == ("mover", 6, 6, 1)
    assert found.pvalue <= 0.005


def test_a_node_is_found_by_many_small_changes_of_its_degree():
    A = np.random.default_rng(0).normal(20, 1, (20, 60, 60))
    A[10:, 7] += 0.55
    found = nxm.contrast_layers(A, range(10), range(10, 20))
    assert (list(found.nodes.column("p")), len(found.pairs)) == ([7], 0)


def test_a_pair_that_one_group_never_saw_is_no_difference():
    layers = [nx.cycle_graph(5)] * 6 + [nx.path_graph(5)] * 6
    groups = range(6), range(6, 12)
    assert len(nxm.contrast_layers(layers, *groups).pairs) == 1
    found = nxm.contrast_layers(layers, *groups, missing=nxm.unobserved([(0, 4)], layers=groups[1]))
    assert (found.pvalue, len(found.pairs), len(found.nodes)) == (1, 0, 0)


def test_the_level_is_exact_over_all_groupings():
    A = subjects(8, 0)
    halves = [((0, *own), {*range(1, 8)} - {*own}) for own in combinations(range(1, 8), 3)]
    pvalues = sorted(nxm.contrast_layers(A, *half).pvalue for half in halves)
    assert pvalues == pytest.approx(np.arange(1, 36) / 35)


def test_too_few_layers_give_a_ranking_and_no_p_values():
    found = nxm.contrast_layers(subjects(6, 30), range(3), range(3, 6))
    assert found.pvalue is None
    assert found.pairs.rows[0][:2] == (0, 1)
    assert set(found.pairs.column("p").values()) == {None}
    assert "not tested" in nxm.draw_contrast(found).axes[0].child_axes[0].get_title()


def test_groups_that_cannot_be_compared_are_refused():
    for first, second, options, cause in [
        ([0, 1], [1, 2], {}, "named twice"),
        ([], [1], {}, "each name a layer"),
        ([0], [1, 2], {"paired": True}, "of one size"),
        (range(4), range(4, 8), {"n_permutations": 9}, "cannot reach"),
    ]:
        with pytest.raises(nxm.InputError, match=cause):
            nxm.contrast_layers(subjects(8, 0), first, second, **options)
