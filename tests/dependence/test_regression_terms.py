"""What a regression accepts as its terms, and what it refuses."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import nx_multilayer_recon as nxm
from nx_multilayer_recon.dependence.regression import design, qap

N = 20
NAMES = [f"n{v}" for v in range(N)]
TIES = nx.gnm_random_graph(N, 60, seed=0)
ARCS = nx.gnm_random_graph(N, 120, seed=0, directed=True)
SIGNED = np.triu(np.random.default_rng(0).normal(size=(N, N)), 1)
SIGNED += SIGNED.T


def with_values(G, values):
    return nxm.MultilayerGraph([G], nodes={v: {"a": value} for v, value in enumerate(values)})


def slope(x, is_seen):
    return np.polyfit(x[is_seen], nx.to_numpy_array(TIES)[is_seen], 1)[0]


def test_every_container_of_a_covariate_is_matched_with_the_nodes():
    labels = dict(enumerate(NAMES))
    graph = nx.relabel_nodes(nx.from_numpy_array(SIGNED), labels)
    backwards = nx.Graph(reversed([("stranger", "n0", {"weight": 9}), *graph.edges(data=True)]))
    frame = pd.DataFrame(SIGNED, NAMES, NAMES).iloc[::-1]
    M = [nx.relabel_nodes(TIES, labels)]
    for given in SIGNED, SIGNED.tolist(), sparse.csr_array(SIGNED), backwards, frame:
        found = nxm.regress_layer(M, 0, covariates={"c": given})
        assert found.coefficients["c"] == pytest.approx(slope(SIGNED, ~np.eye(N, dtype=bool)))


def test_a_graph_has_the_values_that_weight_names_or_else_ones():
    named = nx.from_numpy_array(SIGNED, edge_attr="size")
    ties = TIES.copy()
    nx.set_edge_attributes(ties, 1, "size")
    plain = nx.from_numpy_array(SIGNED > 0, edge_attr=None)
    for G, values in (named, SIGNED), (plain, 1.0 * (SIGNED > 0)):
        found = nxm.regress_layer([ties], 0, covariates={"c": G}, weight="size")
        assert found.coefficients["c"] == pytest.approx(slope(values, ~np.eye(N, dtype=bool)))


def test_pairs_without_a_covariate_are_left_out():
    is_seen = (SIGNED < 1) & ~np.eye(N, dtype=bool)
    for given in np.where(is_seen, SIGNED, np.nan), np.ma.masked_array(SIGNED, ~is_seen):
        found = nxm.regress_layer([TIES], 0, covariates={"c": given})
        assert found.n_pairs == is_seen.sum() / 2
        assert found.coefficients["c"] == pytest.approx(slope(SIGNED, is_seen))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (SIGNED[1:], "has the shape"),
        (np.triu(SIGNED), "make it symmetric"),
        (np.where(np.tri(N), np.nan, 1), "make it symmetric"),
        (np.where(SIGNED > 1, np.inf, 0), "infinite values"),
        (SIGNED.astype(str), "real number for each pair"),
        (nx.Graph([(0, 1, {"weight": "far"})]), "real number for each pair"),
        (nx.path_graph(NAMES), "none of the network's nodes"),
        (nx.Graph([(0, 1, {"weight": 2}), (1, 2)]), "only some edges"),
        (nx.Graph([(0, 1, {"km": 2})]), "none named 'weight'"),
        (pd.DataFrame(SIGNED).iloc[1:], "lacks a row or a column for node 0"),
        (pd.DataFrame(SIGNED).iloc[[0, *range(N)]], "several rows"),
    ],
)
def test_an_unclear_covariate_is_refused(given, cause):
    with pytest.raises(nxm.InputError, match=cause):
        nxm.regress_layer([TIES], 0, covariates={"c": given})


def test_an_array_is_refused_where_its_rows_could_mean_two_things():
    with pytest.raises(nxm.InputError, match="not in that order"):
        nxm.regress_layer([nx.Graph(TIES.edges)], 0, covariates={"c": SIGNED})


def test_covariates_need_names_of_their_own():
    with pytest.raises(nxm.InputError, match="must be a dict"):
        nxm.regress_layer([TIES], 0, covariates=SIGNED)
    with pytest.raises(nxm.InputError, match="name of a layer"):
        nxm.regress_layer({"y": TIES, "c": ARCS}, "y", covariates={"c": SIGNED})


@pytest.mark.parametrize("values", [20 + np.arange(N) % 15, np.arange(N) % 4 / 3])
def test_same_refuses_a_measurement_but_takes_its_strings(values):
    with pytest.raises(nxm.InputError, match="pass it in difference="):
        nxm.regress_layer(with_values(TIES, values), 0, same="a")
    found = nxm.regress_layer(with_values(TIES, map(str, values)), 0, same="a")
    is_same = 1.0 * (values[:, None] == values)
    assert found.coefficients["same a"] == pytest.approx(slope(is_same, ~np.eye(N, dtype=bool)))


@pytest.mark.parametrize("codes", [range(15), range(1, 16), (101, 205, 999), (0.5, 1.5)])
def test_same_takes_numbered_categories(codes):
    values = np.resize(codes, N)
    found, named = (
        nxm.regress_layer(with_values(TIES, x), 0, same="a") for x in (values, map(str, values))
    )
    assert found.coefficients == named.coefficients


@pytest.mark.parametrize("form", ["sender", "receiver"])
def test_only_the_end_that_a_term_reads_needs_a_value(form):
    ages = np.append([np.nan] * 5, np.arange(5, N))
    found = nxm.regress_layer(with_values(ARCS, ages), 0, **{form: "a"})
    Y = nx.to_numpy_array(ARCS if form == "sender" else ARCS.reverse())
    u, v = np.nonzero(~np.eye(N, dtype=bool) & ~np.isnan(ages)[:, None])
    assert found.n_pairs == 15 * 19
    assert found.coefficients[f"{form} a"] == pytest.approx(np.polyfit(ages[u], Y[u, v], 1)[0])


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (range(N), {"sender": "a"}, "no sender or receiver"),
        (range(N), {"receiver": "a"}, "no sender or receiver"),
        (NAMES, {"difference": "a"}, "needs finite numbers"),
        ([np.inf, *range(1, N)], {"difference": "a"}, "needs finite numbers"),
        (range(N), {"difference": "a", "family": "probit"}, "family must be one of"),
        (range(N), {"difference": "a", "level": 95}, "level must be"),
    ],
)
def test_a_term_that_cannot_be_formed_is_refused(values, options, cause):
    with pytest.raises(nxm.InputError, match=cause):
        nxm.regress_layer(with_values(TIES, values), 0, **options)


def test_a_logit_refuses_weights():
    with pytest.raises(nxm.InputError, match="has weights"):
        nxm.regress_layer([np.abs(SIGNED), TIES], 0, family="logit")


@pytest.mark.parametrize("method", ["robust", "qap"])
def test_separation_names_its_term(method):
    apart, within = (nx.Graph(list(G.edges)[:9]) for G in (nx.complement(TIES), TIES))
    M = {"y": TIES, "other": nx.cycle_graph(N), "apart": apart, "within": within}
    options = {"method": method, "n_permutations": 1}
    for family in "logit", "poisson":
        with pytest.raises(nxm.InputError, match=r"term 'apart' tells .* minus infinity"):
            nxm.regress_layer(M, "y", ["other", "apart"], family=family, **options)
    with pytest.raises(nxm.InputError, match=r"term 'within' tells .* plus infinity"):
        nxm.regress_layer(M, "y", ["other", "within"], family="logit", **options)
    # A mean of 1 is no limit for counts. Outside the term, 51 of 181 pairs have an edge.
    found = nxm.regress_layer(M, "y", ["within"], family="poisson", **options)
    assert found.coefficients["within"] == pytest.approx(np.log(181 / 51))


def test_flows_of_very_different_sizes_are_not_taken_for_separation():
    is_small = nx.to_numpy_array(TIES)
    flows = np.where(is_small, SIGNED > 0, 1e6)
    found = nxm.regress_layer([flows, is_small], 0, family="poisson")
    assert found.coefficients[1] == pytest.approx(np.log(flows[is_small > 0].mean() / 1e6))


def test_the_caption_names_the_scale_and_the_level():
    found = nxm.regress_layer([TIES], 0, covariates={"c": SIGNED}, family="logit", level=0.9)
    assert "in log odds" in str(found)
    assert "90% interval" in str(found)


def test_work_past_the_limits_is_refused(monkeypatch):
    M = with_values(TIES, range(N))
    monkeypatch.setattr(qap, "_MOST_NODES", N - 1)
    with pytest.raises(nxm.TooLargeError, match="at most 19 nodes"):
        nxm.regress_layer(M, 0, difference="a", method="qap")
    monkeypatch.setattr(design, "_MOST_COUNTS", N * N - 1)
    with pytest.raises(nxm.TooLargeError, match="Round the numbers"):
        nxm.regress_layer(M, 0, difference="a")
