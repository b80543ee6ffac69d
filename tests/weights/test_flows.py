import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import nx_multilayer_recon as nxm

from .test_weights import trade


def totals(G):
    return dict(G.out_degree(weight="weight")), dict(G.in_degree(weight="weight"))


@given(st.integers(3, 25), st.sampled_from([0.5, 3, 6]), st.booleans(), st.integers(0, 10**6))
def test_totals_are_met_and_known_edges_stay(n_nodes, spread, has_known, seed):
    rng = np.random.default_rng(seed)
    truth, other = (nx.gnm_random_graph(n_nodes, 2 * n_nodes, rng, directed=True) for _ in "ab")
    for G in (truth, other):
        for u, v in G.edges:
            G[u][v]["weight"] = float(rng.lognormal(0, spread))
    known = nx.DiGraph(list(truth.edges(data=True))[: 2 * has_known])
    found = nxm.reconstruct_flows([known, other], 0, *totals(truth))
    for ours, true in zip(totals(found), totals(truth), strict=True):
        assert {node: ours.get(node, 0) for node in true} == pytest.approx(true, rel=1e-3)
    for u, v, weight in known.edges(data="weight"):
        assert found[u][v]["weight"] == weight
    assert not nx.number_of_selfloops(found)


def test_the_prior_beats_maximum_entropy_and_stays_sparse():
    rye, wheat = trade(0).values()
    truth = nx.DiGraph(edge for edge in rye.edges(data=True) if sum(edge[:2]) % 3 == 0)
    wheat = nx.DiGraph(edge for edge in wheat.edges(data=True) if sum(edge[:2]) % 3 == 0)
    found = nxm.reconstruct_flows([nx.DiGraph(), wheat], 0, *totals(truth))
    A, ours = (nx.to_numpy_array(G, sorted(truth)) for G in (truth, found))
    entropy = np.outer(A.sum(axis=1), A.sum(axis=0)) / A.sum()
    assert np.minimum(A, ours).sum() > 1.8 * np.minimum(A, entropy).sum()
    assert len(found.edges) < 2 * len(truth.edges)


@pytest.mark.parametrize(
    ("sent", "received", "cause"),
    [
        ({"A": 5, "B": 2}, {"C": 5}, "sum to 7.*'B'"),
        ({"A": 5, "B": -1}, {"C": 4}, "'B'.*not negative"),
        ({"A": 1}, {"C": 1}, "'A'"),
        ({"A": 5, "Z": 1}, {"C": 6}, "'Z'"),
        ({"A": 2, "B": 3}, {"C": 2, "B": 3}, "'B' cannot be met"),
    ],
)
def test_totals_that_cannot_be_met_name_the_node(sent, received, cause):
    M = [nx.DiGraph([("A", "C", {"weight": 2})]), nx.DiGraph([("B", "D", {"weight": 4})])]
    with pytest.raises(nx.NetworkXException, match=cause):
        nxm.reconstruct_flows(M, 0, sent, received)


def test_totals_that_need_a_long_detour_are_met():
    known = nx.DiGraph([("c", "b", {"weight": 1})])
    other = nx.DiGraph([("a", "b", {"weight": 1}), ("a", "c", {"weight": 1})])
    G = nxm.reconstruct_flows([known, other], 0, {"a": 3, "b": 7, "c": 4}, {"a": 4, "b": 4, "c": 6})
    found = {u + v: flow for u, v, flow in G.edges(data="weight")}
    assert found == pytest.approx({"ab": 3, "ba": 1, "bc": 6, "ca": 3, "cb": 1})


def random_problem(seed):
    """Return a network, its holes, true flows, known flows, and the pairs that are open."""
    rng = np.random.default_rng(seed)
    N = rng.integers(3, 9 if rng.random() < 0.8 else 30)
    side = rng.permutation(N) % 2
    is_two_mode = rng.random() < 0.3
    possible = side[:, None] != side if is_two_mode else ~np.eye(N, dtype=bool)
    spread = rng.choice([0, 1, 4, 10])

    def flows():
        sizes = rng.lognormal(0, spread, (N, N)) if spread else rng.integers(1, 6, (N, N))
        return sizes * possible * (rng.random((N, N)) < rng.uniform(0.1, 1))

    truth = flows()
    is_known = (truth > 0) & (rng.random((N, N)) < rng.choice([0, 0.3, 0.8]))
    layers = [truth * is_known, *(flows() for _ in range(rng.integers(4)))]
    M = [nx.from_numpy_array(A, create_using=nx.DiGraph) for A in layers]
    if is_two_mode:
        for G in M:
            nx.set_node_attributes(G, dict(enumerate(side.tolist())), "bipartite")
    missing = None
    if rng.random() < 0.3:
        holes = [tuple(pair) for pair in np.argwhere(rng.random((N, N)) < 0.2).tolist()]
        missing = nxm.unobserved(pairs=holes)
        for hole in holes:
            is_known[hole] = False
    return M, missing, truth, truth * is_known, possible & ~is_known


def solve_and_check(M, missing, sent, received, known, is_open):
    given = dict(enumerate(sent)), dict(enumerate(received))
    G = nxm.reconstruct_flows(M, 0, *given, missing=missing)
    found = nx.to_numpy_array(G, range(len(known)))
    assert found.min() >= 0
    assert np.array_equal(found[~is_open], known[~is_open])
    assert np.allclose(found.sum(axis=1), sent, rtol=1.01e-6, atol=0)
    assert np.allclose(found.sum(axis=0), received, rtol=1.01e-6, atol=0)


def check_true_totals(seed):
    M, missing, truth, known, is_open = random_problem(seed)
    solve_and_check(M, missing, truth.sum(axis=1), truth.sum(axis=0), known, is_open)


def check_drawn_totals(seed):
    """Hold the verdict on random totals against a linear programme's, and return it."""
    M, missing, _, known, is_open = random_problem(seed)
    rng = np.random.default_rng([seed, 1])
    N = len(known)
    unit = max(known.max(), 1)  # or the totals' tolerance would swallow what is left
    left = np.array([rng.multinomial(3 * N, rng.dirichlet(np.full(N, 0.7))) for _ in "oi"])
    given = known.sum(axis=1) + unit * left[0], known.sum(axis=0) + unit * left[1]
    sums = np.vstack([np.arange(N)[:, None] == ends for ends in np.nonzero(is_open)])
    if is_open.any() and linprog(np.zeros(is_open.sum()), A_eq=sums, b_eq=left.ravel()).success:
        solve_and_check(M, missing, *given, known, is_open)
        return True

    with pytest.raises(nxm.InputError, match="cannot be met") as refusal:
        solve_and_check(M, missing, *given, known, is_open)
    claim = r"totals of ([\d, ]+) cannot .* (\S+) is left to (\w+), .* only (\S+) left"
    if match := re.search(claim, str(refusal.value)):  # unless the list of nodes was cut short
        nodes = [int(node) for node in match[1].split(",")]
        own, other, reach = (*left, is_open) if match[3] == "send" else (*left[::-1], is_open.T)
        stated = float(match[2]) / unit, float(match[4]) / unit
        assert stated == pytest.approx((own[nodes].sum(), other[reach[nodes].any(axis=0)].sum()))
        assert stated[0] > stated[1]
    return False


def test_totals_of_any_true_flows_are_met():
    for seed in range(50):
        check_true_totals(seed)


def test_only_infeasible_totals_are_refused_and_the_message_is_true():
    assert 5 < sum(check_drawn_totals(seed) for seed in range(40)) < 35


def test_a_small_node_is_served_though_rounding_hides_its_partners_need():
    known = nx.DiGraph([("a", "b", {"weight": 1e18})])
    known.add_node("c")
    G = nxm.reconstruct_flows([known], 0, {"a": 1e18, "c": 1}, {"b": 1e18 + 1})
    assert G["c"]["b"]["weight"] == 1


def history(n_layers, noise=0.0, swing=0.0):
    """Return flows that drift, with fresh noise on the pairs and swings of the nodes."""
    rng = np.random.default_rng(0)
    shape = n_layers, 25, 25
    logs = rng.normal(size=shape[1:]) + rng.normal(0, 0.1, shape).cumsum(axis=0)
    logs += rng.normal(0, noise, shape) + rng.normal(0, swing, (n_layers, 25, 1))
    return np.exp(logs) * ~np.eye(25, dtype=bool)


def misplaced(layers, truth, target="new", **options):
    given = (dict(enumerate(truth.sum(axis))) for axis in (1, 0))
    G = nxm.reconstruct_flows(layers | {target: 0 * truth}, target, *given, **options)
    return np.abs(nx.to_numpy_array(G, range(len(truth))) - truth).sum() / truth.sum() / 2


def misplaced_by_scaling(A, truth):
    for axis in (1, 0) * 100:
        A = A * truth.sum(axis, keepdims=True) / A.sum(axis, keepdims=True)
    return np.abs(A - truth).sum() / truth.sum() / 2


@pytest.mark.parametrize("n_past", [1, 2, 20])
def test_a_long_history_does_not_drown_the_most_similar_layer(n_past):
    *past, truth = history(n_past + 1)
    best = min(misplaced_by_scaling(A, truth) for A in past)
    assert misplaced(dict(enumerate(past)), truth) < 1.005 * best


def test_time_guides_where_totals_mislead():
    *past, truth = history(21, swing=0.3)
    best = misplaced_by_scaling(past[-1], truth)
    assert misplaced(dict(enumerate(past, 2000)), truth, 2020) < 1.005 * best
    assert misplaced(dict(enumerate(past)), truth) > 1.1 * best


def test_a_layer_with_the_same_totals_overrules_time():
    past = history(20, swing=0.3)
    assert misplaced(dict(enumerate(past, 2000)), past[3], 2020) < 1e-3


def test_numbers_that_are_no_times_do_not_mislead():
    *past, truth = history(21)
    numbers = np.random.default_rng(0).permutation(20).tolist()
    error = misplaced(dict(zip(numbers, past, strict=True)), truth, 20)
    assert error < 1.005 * misplaced_by_scaling(past[-1], truth)


def test_noisy_layers_are_averaged():
    *past, truth = history(13, noise=0.3)
    best = min(misplaced_by_scaling(A, truth) for A in past)
    assert misplaced(dict(enumerate(past, 2000)), truth, 2012) < 0.9 * best


def test_older_layers_fill_the_holes_of_the_latest():
    *past, truth = history(6)
    holes = nxm.unobserved(pairs=[(u, (u + 1) % 25) for u in range(25)], layers=[2004])
    error = misplaced(dict(enumerate(past, 2000)), truth, 2005, missing=holes)
    assert error < 1.1 * misplaced_by_scaling(past[-1], truth)
