"""The counts and shares in the tables of a Study, against plain loops over its networks."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import squareform
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, silhouette_score

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.link_prediction import regression
from nx_multilayer_recon.studies import choices
from nx_multilayer_recon.studies.recovery import recovery


def network(seed, sizes=(40, 60, 50), n=20, directed=False):
    """Layer "b" has a part of the edges of "a"."""
    a, b, c = (nx.gnm_random_graph(n, m, 10 * seed + k, directed) for k, m in enumerate(sizes))
    b.add_edges_from(list(a.edges)[:: 1 + seed % 3])
    return {"a": a, "b": b, "c": c}


@pytest.mark.parametrize("directed", [False, True])
def test_recovery_is_the_precision_of_a_regression_learned_in_the_other_networks(
    directed, monkeypatch
):
    monkeypatch.setattr(regression, "_TOLERANCE", 1e-12)
    networks = [network(seed, directed=directed) for seed in range(3)]
    is_pair = ~np.eye(20, dtype=bool) if directed else ~np.tri(20, dtype=bool)
    X, y = [], []
    for M in networks:
        a, b, c = nxm.to_numpy_array(M)
        X.append(np.array([np.sign(a + a.T + c + c.T), a, c, a.T, c.T])[:, is_pair].T)
        y.append(b[is_pair])
    expected = []
    for k in range(3):
        others = np.vstack(X[:k] + X[k + 1 :]), np.hstack(y[:k] + y[k + 1 :])
        scores = LogisticRegression(tol=1e-9).fit(*others).decision_function(X[k])
        expected.append(average_precision_score(y[k], scores.round(9)))

    without = networks[0] | {"b": nx.empty_graph(20, type(networks[0]["b"]))}
    found = recovery([to_tensor(M) for M in (*networks, without)], [0, 2], [1])
    assert found.ravel() == pytest.approx([*expected, np.nan], nan_ok=True)
    assert np.isnan(recovery([to_tensor(networks[0])], [0, 2], [1])).all()


def test_a_description_counts_the_networks_that_agree_on_the_side_of_the_median_layer():
    sizes = [(10, 20, 40), (10, 20, 40), (10, 35, 30), (25, 20, 40)]
    networks = [
        {name: nx.gnm_random_graph(10, m, seed=0) for name, m in zip("abc", own, strict=True)}
        for own in sizes
    ]
    found = nxm.describe_layers(nxm.Study(networks))
    assert found.column("edges") == {"a": 13.75, "b": 23.75, "c": 37.5}
    assert found.column("agree") == {"a": 3, "b": 2, "c": 3}
    assert found.column("networks") == {"a": 4, "b": 4, "c": 4}
    spread = nxm.describe_layers(nxm.Study([networks[0], networks[3]]))
    assert spread.row("a")["low"] == 0  # Student's interval would reach below


@pytest.mark.parametrize(("method", "least", "n_rows"), [("coverage", 0, 6), ("degree", -1, 3)])
def test_similarities_are_listed_from_the_highest_and_keep_within_their_range(
    method, least, n_rows
):
    found = nxm.layer_similarity(nxm.Study([network(0), network(2)]), method=method, level=0.999)
    values = list(found.table.column("similarity").values())
    assert values == sorted(values, reverse=True)
    assert len(values) == n_rows
    assert min(found.table.column("low").values()) == least
    assert max(found.table.column("high").values()) == 1
    own = [each.matrix for each in found.by_network.values()]
    np.testing.assert_allclose(found.matrix, np.mean(own, axis=0))


def test_pooled_groups_are_those_of_a_majority_with_their_shares(monkeypatch):
    given = iter([["ab", "cd", "e"], ["ab", "cd", "e"], ["abc", "d", "e"], ["a", "b", "cde"]])
    layers = {name: nx.path_graph(3 + k) for k, name in enumerate("abcde")}
    plain = nxm.group_layers(layers, method="jaccard")
    monkeypatch.setattr(
        choices, "group_layers", lambda *_, **__: replace(plain, groups=[*map(list, next(given))])
    )
    found = nxm.group_layers(nxm.Study([layers] * 4))
    assert (found.groups, found.n_agreeing) == ([["c", "d"], ["e"], ["a", "b"]], 2)
    distances = 1 - squareform([3, 1, 0, 0, 1, 0, 0, 3, 1, 1]) / 4 - np.eye(5)
    np.testing.assert_allclose(found.distances, distances)
    silhouette = silhouette_score(distances, [0, 0, 1, 1, 2], metric="precomputed")
    assert found.quality[2] == pytest.approx(silhouette)
    assert [(*row[:4], row[-1]) for row in found.table.rows] == [
        ("c", 1, "d", 0.75, 2), ("d", 1, "c", 0.75, 2), ("e", 2, "c", 0.25, 3),
        ("a", 3, "b", 0.75, 2), ("b", 3, "a", 0.75, 2),
    ]  # fmt: skip
    assert found._forest.labels == ["c - d", "e - c", "a - b"]
    assert 0.3 < found.stability < 0.9
    assert "2 of 4 networks had just these groups" in found.summary


def test_pooled_layers_to_keep_add_up_the_networks_and_count_those_that_choose_alike():
    networks = [network(0, (9, 60, 30)), network(1, (9, 50, 30)), network(2, (9, 20, 45))]
    found = nxm.layers_to_keep(nxm.Study(networks), 1)
    assert (found.layers, found.n_agreeing) == (["b"], 2)
    assert found.table.column("agree") == {"b": 2, "c": 2, "a": 3}
    for name in "ac":
        row = found.table.row(name)
        assert row["edges"] == sum(M[name].size() for M in networks)
        assert row["lost"] == sum(nx.difference(M[name], M["b"]).size() for M in networks)
        own = [nxm.layers_to_keep(M, 1, keep=["b"]).table.row(name)["auc"] for M in networks]
        assert row["auc"] == pytest.approx(np.mean(own))
        assert row["recovered"] == found.recovered.row(name)["recovered"]
    assert found.table.row("b")["recovered"] is None


def test_a_layer_is_judged_in_the_networks_that_asked_for_it():
    common, rare = nx.path_graph(11), nx.path_graph(range(20, 51))
    study = nxm.Study([{"common": common, "rare": rare}, *[{"common": common}] * 3])
    # In all, "common" has 40 ties and "rare" 30. But where it was asked, "rare" has 30 of 40.
    found = nxm.layers_to_keep(study, 1)
    assert (found.layers, found.coverage) == (["rare"], 0.75)


def test_pooled_ties_add_up_the_networks_and_their_room_to_share():
    networks = [network(seed, directed=True) for seed in range(4)]
    found = nxm.shared_ties(nxm.Study(networks))
    own = [each.table for each in found.by_network.values()]
    assert found.table.rows[0][:3] == ("a", "b", False)
    for row in found.table:
        key = row["layer"], row["other"], row["reversed"]
        observed, expected, pvalues = (
            np.array([table.row(key)[name] for table in own])
            for name in ("observed", "expected", "p")
        )
        most = sum(min(M[key[0]].size(), M[key[1]].size()) for M in networks)
        excess = (observed.sum() - expected.sum()) / (most - expected.sum())
        assert (row["observed"], row["expected"], row["excess"]) == pytest.approx(
            (observed.sum(), expected.sum(), excess)
        )
        assert row["agree"] == np.sum((observed > expected) == (excess > 0))
        assert (row["sharing"], row["networks"]) == (np.sum(pvalues <= 0.05), 4)
    excesses = [row["excess"] for row in found.table[1:]]
    assert excesses == sorted(excesses, reverse=True)
    assert np.isnan(found.expected.diagonal()).all()


def test_only_a_layer_that_is_derived_in_every_network_is_named():
    first, second = network(0), network(1)
    study = nxm.Study([M | {"twin": M["a"], "once": first["c"]} for M in (first, second)])
    found = nxm.shared_ties(study)
    assert found.derived.column("is") == {"twin": "copy"}
    assert "In every network, other layers determine twin" in found.summary


def test_a_pooled_regression_has_the_mean_fit_and_counts_the_signs_that_agree():
    found = nxm.regress_layer(nxm.Study([network(seed) for seed in range(5)]), "a")
    own = list(found.by_network.values())
    assert found.r_squared == pytest.approx(np.mean([each.r_squared for each in own]))
    assert found.n_pairs == 5 * 190
    slopes = np.array([each.coefficients["c"] for each in own])
    assert found.table.row("c")["agree"] == np.sum(slopes * slopes.mean() > 0)
    assert found.intervals["c"] == pytest.approx(stats.ttest_1samp(slopes, 0).confidence_interval())


def test_networks_that_agree_are_counted_and_two_already_have_intervals():
    layers = {k: nx.gnm_random_graph(40, 90, seed=k // 2) for k in range(4)}
    found = nxm.group_layers(nxm.Study([layers] * 2))
    assert found.n_agreeing == 2
    assert "with 95% intervals" in found.summary
