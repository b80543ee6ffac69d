"""Each pooled figure beside SciPy's, or beside its formula on paper."""

import inspect
import pickle
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import nx_multilayer_recon as nxm
from benchmarks.studies import school
from nx_multilayer_recon.studies import verdict
from nx_multilayer_recon.studies.pooling import lower_median, pooled_mean, pvalues_in_any

STUDY = nxm.Study([school(25 + 5 * k, k) for k in range(5)])
LEVELS = pytest.mark.parametrize("level", [0.95, 0.6])


def random(seed):
    return nx.gnm_random_graph(40, 100, seed)


def student(values, level):
    return pytest.approx(
        (np.mean(values), *stats.ttest_1samp(values, 0).confidence_interval(level))
    )


def wilson(k, n, level):
    z = stats.norm.ppf((1 + level) / 2)
    margin = z * np.sqrt(k * (n - k) / n + z**2 / 4)
    bounds = ((k + z**2 / 2 + sign * margin) / (n + z**2) for sign in (-1, 1))
    return pytest.approx((k / n, *bounds))


def jackknife(statistic, rows):
    """Return the statistic of the columns' sums, and its standard error."""
    without = [statistic(*np.delete(rows, k, axis=0).sum(axis=0)) for k in range(len(rows))]
    return statistic(*np.sum(rows, axis=0)), np.sqrt((len(rows) - 1) * np.var(without))


def bounded(row, estimate):
    return row[estimate], row["low"], row["high"]


@LEVELS
def test_descriptions_and_similarities_have_student_s_interval(level):
    found = nxm.describe_layers(STUDY, level=level)
    own = [table.row("lunch") for table in found.by_network.values()]
    degrees, densities = ([row[name] for row in own] for name in ("mean degree", "density"))
    assert bounded(found.row("lunch"), "mean degree") == student(degrees, level)
    assert bounded(found.intervals.row(("lunch", "density")), "mean") == student(densities, level)
    assert f"{100 * level:.0f}% intervals" in str(found)

    found = nxm.layer_similarity(STUDY, method="jaccard", level=level)
    row = found.table[0]
    assert (row["layer"], row["other"], row["agree"]) == ("work", "lunch", 5)
    values = [own["work", "lunch"] for own in found.by_network.values()]
    assert bounded(row, "similarity") == student(values, level)


def test_chance_over_a_study_is_a_mean_of_the_networks_that_have_both_layers():
    found = nxm.layer_similarity(
        nxm.Study([STUDY[0], STUDY[1], STUDY[2].select(["work", "sport"])]), method="jaccard"
    )
    own = [found.by_network[k].chance(4, seed=1) for k in (0, 1)]
    chance = found.chance(4, seed=1)
    assert chance["work", "lunch"] == pytest.approx(np.mean([x["work", "lunch"] for x in own]))
    assert chance.spread[0, 1] == pytest.approx(np.hypot(*(x.spread[0, 1] for x in own)) / 2)


@LEVELS
def test_the_coverage_of_kept_layers_has_the_jackknife_s_interval(level):
    found = nxm.layers_to_keep(STUDY, 1, keep=["work"], level=level)
    counts = [(M.layers["work"].size(), M.aggregate().size()) for M in STUDY.values()]
    share, error = jackknife(np.divide, counts)
    expected = share, *stats.t.interval(level, 4, share, error)
    assert bounded(found.table[0], "coverage") == pytest.approx(expected)

    usual, asked = (
        x.recovered.row("lunch") for x in (nxm.layers_to_keep(STUDY, 1, keep=["work"]), found)
    )
    ratio = (asked["recovered"] - asked["low"]) / (usual["recovered"] - usual["low"])
    assert ratio == pytest.approx(stats.t.ppf((1 + level) / 2, 4) / stats.t.ppf(0.975, 4))


@LEVELS
def test_the_share_that_groups_two_layers_has_wilson_s_interval(level):
    networks = [{"a": random(k), "b": random(k), "c": random(k + 10)} for k in range(3)]
    networks.append({"a": random(3), "b": random(13), "c": random(3)})
    row = nxm.group_layers(nxm.Study(networks), 2, method="jaccard", level=level).table.row("a")
    assert (row["nearest"], row["agree"]) == ("b", 3)
    assert bounded(row, "together") == wilson(3, 4, level)


def test_level_is_checked_and_shown_and_the_functions_pickle():
    with pytest.raises(nxm.InputError, match="level"):
        nxm.describe_layers(STUDY, level=95)
    assert inspect.signature(nxm.group_layers).parameters["level"].default == 0.95
    assert pickle.loads(pickle.dumps(nxm.shared_ties)) is nxm.shared_ties


def test_the_test_of_a_mean_is_two_sided_and_omits_unknown_values():
    values = np.array([[1.0, -2, 0], [2, np.nan, 0], [4, -1, 0], [0.5, -4, 0]])
    expected = stats.ttest_1samp(values[:, :2], 0, nan_policy="omit").pvalue
    assert pooled_mean(values, 0.95).pvalues == pytest.approx([*expected, 1])


def test_a_pooled_coefficient_has_the_t_test_over_networks():
    found = nxm.regress_layer(STUDY, "lunch")
    values = [own.coefficients["sport"] for own in found.by_network.values()]
    assert (found.coefficients["sport"], *found.intervals["sport"]) == student(values, 0.95)
    assert found.pvalues["sport"] == pytest.approx(stats.ttest_1samp(values, 0).pvalue)


def test_fisher_s_method_has_two_degrees_of_freedom_for_each_network_that_can_tell():
    pvalues = np.array([[0.1, 0.3, np.nan], [0.5, np.nan, np.nan]])
    product = 0.1 * 0.5
    expected = product * (1 - np.log(product)), 0.3, np.nan
    assert pvalues_in_any(pvalues) == pytest.approx(expected, nan_ok=True)


def test_the_median_s_interval_is_that_of_the_sign_test():
    # Of ten values, the 2nd to 9th cover with 97.9%, and the 3rd to 8th with 89.1%.
    assert lower_median(np.arange(1, 11), 0.95) == (5, 2, 9)
    assert lower_median(np.arange(1, 11), 0.85) == (5, 3, 8)
    assert np.isnan(lower_median(np.arange(5), 0.95)[1:]).all()


@LEVELS
def test_the_p_value_of_shared_ties_is_that_of_their_interval(level):
    found = nxm.shared_ties(STUDY.select(["work", "lunch"]), alpha=1 - level)
    counts = [(own.observed[0, 1], own.expected[0, 1]) for own in found.by_network.values()]
    log_ratio, error = jackknife(lambda observed, expected: np.log(observed / expected), counts)
    (row,) = found.table
    expected = np.exp([log_ratio, *stats.t.interval(level, 4, log_ratio, error)])
    assert bounded(row, "ratio") == pytest.approx(expected)
    assert row["p"] == pytest.approx(2 * stats.t.sf(log_ratio / error, 4))
    assert "1 of 1 pair of layers shares more ties" in found.summary


def test_the_p_values_of_shared_ties_allow_for_their_number():
    alone, among_three = (
        nxm.shared_ties(x).table[0] for x in (STUDY.select(["work", "lunch"]), STUDY)
    )
    for name in "p", "p any":
        assert among_three[name] / alone[name] == pytest.approx(3)


def test_ties_that_one_network_in_five_shares_are_not_claimed_for_all():
    found = nxm.shared_ties(nxm.Study([{"a": random(k), "b": random(10 * k)} for k in range(5)]))
    (row,) = found.table
    assert row["low"] < 1 < row["ratio"]
    assert row["p"] > 0.05 > 1e-20 > row["p any"]
    own = [x.pvalues[0, 1] for x in found.by_network.values()]
    assert np.log(row["p any"]) == pytest.approx(stats.chi2.logsf(-2 * np.log(own).sum(), 10))
    assert "no evidence" in found.summary
    assert "a and b in 1 of 5 networks" in found.summary


def test_ties_that_some_networks_share_are_claimed_with_their_count():
    networks = [{"a": random(k), "b": random(k if k % 3 else k + 20)} for k in range(9)]
    found = nxm.shared_ties(nxm.Study(networks))
    assert found.pvalues[0, 1] < 0.05
    assert "Not every network shows it by itself: a and b in 6 of 9 networks" in found.summary


def test_networks_that_agree_on_a_chance_excess_or_on_too_few_ties_show_no_sharing():
    G = random(0)
    avoids = nx.difference(random(1), G)
    avoids.add_edge(*next(iter(G.edges)))
    chance = nx.compose(avoids, nx.Graph(list(G.edges)[::7]))
    for other, is_above in (avoids, False), (chance, True):
        (row,) = nxm.shared_ties(nxm.Study([{"a": G, "b": other}] * 2)).table
        assert (row["low"] > 1) == is_above
        assert row["p"] > 0.05


def test_layers_that_avoid_each_other_on_the_whole_do_not_share():
    networks = [{"a": random(k), "b": nx.difference(random(k + 50), random(k))} for k in range(12)]
    for network in networks:
        network["b"].add_edge(*next(iter(network["a"].edges)))
    networks.append({"a": nx.cycle_graph(40), "b": nx.path_graph(25)})
    (row,) = nxm.shared_ties(nxm.Study(networks * 2)).table
    assert row["high"] < 1
    assert row["p any"] < 0.05 < row["p"]


def test_layers_that_were_never_observed_together_are_no_tested_pair():
    study = nxm.Study([{"a": random(k), "bc"[k % 2]: random(k)} for k in range(6)])
    found = nxm.shared_ties(study)
    assert set(found.table.column("networks").items()) == {(("a", x, False), 3) for x in "bc"}
    assert np.isnan(found.pvalues[1, 2])
    assert "2 of 2 pairs" in found.summary
    assert "1 pair of layers could not be tested" in found.summary

    groups = nxm.group_layers(study)
    assert groups.groups == [["a", "b", "c"]]
    assert np.isnan(groups.distances[1, 2])
    assert "For 1 pair of layers, no network has both" in groups.summary


def test_layers_that_observe_other_pairs_of_one_network_are_no_tested_pair():
    a, b = nx.gnm_random_graph(20, 60, 0, directed=True), nx.gnm_random_graph(20, 60, 1, True)
    a.remove_edges_from(list(a.out_edges(range(10))))
    b.remove_edges_from(list(b.out_edges(range(10, 20))))
    holes = nxm.unobserved(sources=range(10), layers="a")
    holes |= nxm.unobserved(sources=range(10, 20), layers="b")
    M = nxm.MultilayerGraph({"a": a, "b": b}, unobserved=holes)
    assert [row["reversed"] for row in nxm.shared_ties(nxm.Study([M, M])).table] == [True]


@LEVELS
def test_a_split_verdict_is_told(level, monkeypatch):
    """The networks' own verdicts are given, since only their pooling is tested."""

    def given(tensor, **_):
        if tensor.n_nodes < 40:
            return SimpleNamespace(
                model="redundant", n_layer_groups=None, effect=0.3, differences=()
            )
        return SimpleNamespace(
            model="dependent", n_layer_groups=2, effect=0.5, differences=("density",)
        )

    monkeypatch.setattr(verdict, "layer_dependence", given)
    found = nxm.layer_dependence(STUDY, alpha=1 - level)
    assert (found.model, found.n_agreeing, found.differences) == ("redundant", 3, ())
    assert str(found).startswith("The verdicts differ: in 3 of 5 networks, there is no evidence")
    assert "in 2 of 5 networks, the layers differ and need at least 2 patterns" in str(found)
    table = found.table
    assert bounded(table.row("need 2 patterns"), "estimate") == wilson(2, 5, level)
    assert bounded(table.row("differ in density"), "estimate") == wilson(2, 5, level)
    assert bounded(table.row("effect"), "estimate") == student([0.3] * 3 + [0.5] * 2, level)
    assert (table.row("patterns")["high"] == 2) == (level < 0.9)  # five are too few for 95%


@pytest.mark.parametrize(
    ("function", "options"),
    [(nxm.layer_degrees, {"direction": "in"}), (nxm.layer_relevance, {"exclusive": True})],
)
def test_a_table_by_node_has_the_rows_of_each_network(function, options):
    study = nxm.Study({"north": STUDY[0], "south": STUDY[1].select(["work", "sport"])})
    found = function(study, **options)
    assert len(found) == 25 + 30
    assert found.row(("north", 7)) == {"network": "north"} | function(STUDY[0], **options).row(7)
    assert found.row(("south", 7))["lunch"] is None


@pytest.mark.parametrize(
    ("function", "options"),
    [(nxm.participation_coefficient, {}), (nxm.multiplex_pagerank, {"alpha": 0.5})],
)
def test_a_dict_by_node_has_the_values_of_each_network(function, options):
    found = function(STUDY, **options)
    assert found[3] == function(STUDY[3], **options)


def test_what_names_nodes_is_refused_for_a_study():
    with pytest.raises(nxm.InputError, match="personalization= needs one network"):
        nxm.multiplex_pagerank(STUDY, personalization={0: 1})
    with pytest.raises(nxm.InputError, match="its own nodes"):
        nxm.layer_degrees(STUDY, missing=nxm.unobserved(sources=[0]))
