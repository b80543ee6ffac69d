import pickle
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nx_multilayer_recon as nxm

from .. import dense
from ..masks import FORMS, unknown

QUICK = {"n_init": 2, "max_iter": 20, "tol": 0, "seed": 0}


@given(
    st.sampled_from(FORMS), st.booleans(), st.booleans(),
    st.sampled_from([0, 7.5, np.nan, -np.inf]), st.integers(0, 10**6),
)  # fmt: skip
def test_whatever_lies_under_the_mask_changes_nothing(form, directed, as_graphs, value, seed):
    A, (missing, hidden) = dense.random_counts(3, 20, directed, seed), unknown(form, 3, 20, seed)
    hidden = hidden if directed or not as_graphs else hidden | hidden.mT
    networks = [A, np.where(hidden & ~np.eye(20, dtype=bool), value, A)]
    if as_graphs:
        kind = nx.DiGraph if directed else nx.Graph
        networks = [[nx.from_numpy_array(a, create_using=kind) for a in B] for B in networks]
    fits = (nxm.fit_nntuck(M, missing=missing, weight="weight", **QUICK) for M in networks)
    first, second = map(pickle.dumps, fits)  # so that a stored value would show too
    assert first == second


@pytest.mark.parametrize("form", FORMS)
def test_each_form_means_its_dense_array(form):
    A, (missing, hidden) = dense.random_counts(3, 45, True, seed=0), unknown(form, 3, 45)
    masked = np.ma.masked_invalid(np.where(hidden, np.nan, A))
    expected, *found = (
        [rate for *_, rate in nxm.nntuck_link_prediction(M, layer=0, missing=m, **QUICK)]
        for M, m in [(A, missing), (A, hidden), (masked, None), (list(masked), None), (A, masked)]
    )
    np.testing.assert_allclose(found, [expected] * 4, rtol=1e-7, atol=1e-12)


def test_predictions_cover_the_unknown_pairs_that_are_edges():
    fit = nxm.fit_nntuck([nx.complete_graph(5)], 1, missing=nxm.unobserved([(3, 1)]), seed=0)
    assert list(fit.predict(layer=0)) == [(1, 3, pytest.approx(1, abs=0.01))]


@pytest.mark.parametrize("predictor", [nxm.nntuck_link_prediction, nxm.map_link_prediction])
@pytest.mark.parametrize("layers", [None, [0]])
def test_a_non_respondent_sends_like_those_who_receive_alike(predictor, layers):
    M = [nx.planted_partition_graph(3, 30, 0.3, 0.01, seed, directed=True) for seed in range(3)]
    absent = list(range(0, 90, 5))
    pairs = [(u, v) for u in absent for v in range(90) if u != v]
    missing = nxm.unobserved(sources=absent, layers=layers)
    links = predictor(M, pairs, layer=0, missing=missing, n_communities=3, n_init=5, seed=0)
    rates, within = np.array([(rate, u // 30 == v // 30) for u, v, rate in links]).T
    assert rates[within == 1].mean() == pytest.approx(0.3, rel=0.2)
    assert rates[within == 0].mean() < 0.04
    assert rates[within == 1].min() > 0


def test_what_nobody_looked_at_gets_the_average():
    M = [nx.gnp_random_graph(40, 0.25, seed) for seed in range(3)]
    missing = nxm.unobserved(touching=0) | nxm.unobserved(among=range(40), layers=2)
    fit = nxm.fit_nntuck(M, 1, missing=missing, seed=0)
    for pairs, layer in [([(0, v) for v in range(1, 40)], 0), (None, 2)]:
        rates = [rate for *_, rate in fit.predict(pairs, layer=layer)]
        assert np.mean(rates) == pytest.approx(0.25, rel=0.15)


def test_memory_follows_what_is_named():
    N, rng = 20_000, np.random.default_rng(0)
    M = nxm.planted_matrices(N, 12, 2, mean_degree=1, directed=True, seed=0)
    missing = nxm.unobserved(rng.integers(N, size=(N, 2)), among=range(N // 2))
    for layer in range(12):
        missing |= nxm.unobserved(sources=rng.permutation(N)[: N // 3], layers=layer)
    nxm.fit_nntuck([nx.path_graph(3)], 1)  # compiles
    tracemalloc.start()
    nxm.fit_nntuck(M, 2, missing=missing, n_init=1, max_iter=2, tol=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < N * N / 4  # bytes


def test_one_tuple_is_one_label():
    grid = nx.grid_2d_graph(3, 3)
    M = nxm.MultilayerGraph({("a", 1): grid, "b": grid})
    missing = nxm.unobserved(touching=(0, 1), layers=("a", 1))
    fit = nxm.fit_nntuck(M, 1, missing=missing, seed=0)
    assert len(list(fit.predict(layer=("a", 1)))) == len(list(fit.predict(layer="b"))) + 3
    links = nxm.top_links(M, 99, layer="b", nodes=(0, 1), predictor=nxm.layer_overlap_index)
    assert [(0, 1) in link[:2] for link in links] == [True] * 5
    assert M.select(("a", 1)).subgraph((0, 1)).nodes == ((0, 1),)


@pytest.mark.parametrize(
    ("missing", "error", "cause"),
    [
        (nxm.unobserved(sources=[9]), nx.NodeNotFound, "Node 9"),
        (nxm.unobserved(sources=[0], layers="pth"), nxm.LayerNotFound, "did you mean 'path'"),
        (nxm.unobserved([0, 1]), nxm.InputError, "pairs of nodes"),
        (nxm.unobserved(sources=np.arange(4) > 2), nxm.InputError, "truth values"),
        ([0, 1], nxm.InputError, r"nxm.unobserved\(sources=nodes\)"),
        (np.zeros((4, 4, 3), bool), nxm.InputError, "shape"),
    ],
)
def test_bad_statements_name_the_cause(toy, missing, error, cause):
    with pytest.raises(error, match=cause):
        nxm.fit_nntuck(toy, missing=missing)


def test_a_graph_keeps_the_mask_of_an_array():
    A = np.ma.masked_greater(dense.random_counts(2, 9, True, seed=0), 1)
    advised = nxm.fit_nntuck(nxm.MultilayerGraph(A), 2, **QUICK)
    assert advised.log_likelihood == nxm.fit_nntuck(A, 2, **QUICK).log_likelihood
