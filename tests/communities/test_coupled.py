from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import nx_multilayer_recon as nxm
from benchmarks.communities_in_time import (
    Case,
    contacts,
    drifting,
    moving,
    ours,
    placed_rightly,
    planted,
    planted_layer,
    rand_index,
)
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.communities.beliefs import _Propagation
from nx_multilayer_recon.communities.copies import Copies
from nx_multilayer_recon.communities.coupled import coupled_partitions, partition_of_seen
from nx_multilayer_recon.communities.ties import ties_of


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def drawn(truth, rng, noise=0.3, **design):
    return Case([planted_layer(group, 8, noise, rng) for group in truth], np.array(truth), **design)


def ties_in(layers):
    return ties_of(to_tensor(layers))[0]


def test_on_a_tree_the_chances_and_entropy_are_exact(rng):
    ties = ties_in([nx.Graph([(0, 1), (1, 2)]), nx.Graph([(1, 3)])])
    copies = Copies.of(ties, np.arange(2), rng)
    state = _Propagation(copies, np.array([0, 1, 2, 0, 1]), resolution=0)
    state.weigh_edges(np.array([1.0, 2.0]))
    state.weigh_couplings(np.array([0.5]))
    for _ in range(40):
        state.sweep()

    candidates = np.split(state.chances.indices, state.chances.indptr[1:-1])
    partitions = np.array(list(product(*candidates)))
    is_inside = partitions[:, copies.ends[0]] == partitions[:, copies.ends[1]]
    chance = np.exp(is_inside @ [1, 1, 2, 0.5])
    chance /= chance.sum()
    exact = [np.bincount(labels, chance, 3) for labels in partitions.T]
    assert state.chances.toarray() == pytest.approx(np.array(exact), abs=1e-4)
    assert state.entropy() == pytest.approx(-chance @ np.log(chance), abs=1e-4)


@pytest.mark.parametrize("n_layers", [1, 2, 3, 4, 6, 7, 40])
def test_layers_are_all_coupled_with_few_links(n_layers, rng):
    copies = Copies.of(ties_in([nx.path_graph(2)] * n_layers), None, rng)
    pairs = sorted(tuple(sorted(pair)) for pair in copies.ends.T[n_layers:].tolist())
    assert copies.share.sum() == pytest.approx(2 * (n_layers - 1))  # as in two chains
    if n_layers <= 7:
        slots = np.arange(2 * n_layers).reshape(2, -1)
        assert pairs == [pair for own in slots for pair in combinations(own, 2)]
    else:
        assert len(set(pairs)) == len(pairs) == 2 * 3 * n_layers


def test_a_node_is_coupled_across_slices_without_its_edges(rng):
    ties = ties_in([nx.Graph([(0, 1)]), nx.Graph([(1, 2)]), nx.Graph([(0, 2)])])
    assert Copies.of(ties, np.array([0, 1, 5]), rng).gap.tolist() == [5, 1, 4]


@pytest.mark.parametrize("kind", ["", "directed", "two-mode", "hubs"])
def test_moves_are_followed_with_honest_confidence(kind, rng):
    case = planted(0.5, 0.85, rng, 200, 3, 6, kind=kind)
    found = ours(case, resolution=1)
    is_present = found.membership >= 0
    assert rand_index(case, found.membership) > 0.75
    right = placed_rightly(case, found.membership)
    assert found.confidence[is_present].mean() == pytest.approx(right, abs=0.04)
    truly = moving(case.truth, is_present)
    assert moving(found.membership, is_present) == pytest.approx(truly, abs=0.04)


@pytest.mark.parametrize("staying", [0.5, 0.9])
def test_the_coupling_is_that_of_the_planted_model(staying, rng):
    found = ours(planted(0.3, staying, rng, 300, 4, 6), resolution=1)
    per_edge = np.log1p(4 * 0.7 / 0.3)
    assert found.coupling == pytest.approx(np.log1p(4 * staying / (1 - staying)) / per_edge, 0.12)


def test_a_long_gap_does_not_weaken_the_usual_coupling(rng):
    times = np.array([0, 1, 21, 22, 42, 43])
    found = ours(drawn(drifting(300, 4, times, 0.9, rng), rng, times=times), resolution=1)
    assert found.coupling == pytest.approx(np.log(37) / np.log1p(4 * 0.7 / 0.3), 0.15)


@pytest.mark.parametrize("by", ["time", "layer"])
def test_nobody_moves_in_thin_slices_without_change(by, rng):
    case = planted(0.4, 1, rng, 150, 3, 30, degree=1)._replace(by=by)
    found = ours(case, resolution=1).membership
    assert moving(found, found >= 0) < 0.01
    assert rand_index(case, found) > 0.95


def test_few_pupils_move_between_days(data, rng):
    case = contacts(0, rng)
    found = ours(case).membership
    assert moving(found, found >= 0) < 0.02
    assert rand_index(case, found) > 0.85


@pytest.mark.parametrize("n_communities", [None, 4])
def test_a_community_is_born_and_dies(n_communities, rng):
    first = rng.integers(3, size=240)
    born = np.where(rng.random(240) < 0.2, 3, first)
    case = drawn([first, first, born, born, born, first, first], rng, 0.2)
    found = ours(case, n_communities=n_communities).membership
    assert [len(set(own[own >= 0])) for own in found] == [3, 3, 4, 4, 4, 3, 3]
    assert np.mean(found[0] == found[-1]) > 0.95


@pytest.mark.parametrize("n_each", [3, 8])
def test_half_of_the_layers_have_another_partition(n_each, rng):
    case = drawn([*rng.integers(4, size=(2, 200))] * n_each, rng, 0.4, by="layer")
    found = ours(case, resolution=1).membership
    assert rand_index(case, found) > 0.9
    assert np.mean(found[0] == found[2]) > 0.9 and np.mean(found[1] == found[3]) > 0.9


def test_a_poor_shared_partition_and_its_resolution_are_left_behind(rng):
    ties = ties_in(planted(0.3, 0.7, rng, 200, 4, 5).layers)
    given = ties, np.zeros(ties.n_nodes, int), np.ones(5), 0.1, np.arange(5)
    free, fixed = (coupled_partitions(*given, is_fixed, None, 0) for is_fixed in (False, True))
    assert (free.resolution, free.membership.max() + 1) == (1, 4)
    assert (fixed.resolution, fixed.membership.max() + 1) == (0.1, 1)


def test_a_layer_whose_weight_is_fixed_at_zero_follows_the_others(rng):
    first, second = rng.integers(3, size=(2, 150))
    ties = ties_in(drawn([first, first, second], rng, 0.1).layers)
    given = ties, first, np.array([1.0, 1, 0]), 1.0, None, True, None, 0
    for are_fixed in (False, True):
        found = np.full((3, 150), -1)
        coupled = coupled_partitions(*given, are_weights_fixed=are_fixed)
        found[ties.slot_layer, ties.slot_node] = coupled.membership
        assert (np.mean(found[0] == found[2]) > 0.9) == are_fixed


def test_unseen_edges_do_not_shape_the_partition(rng):
    first, second = rng.integers(3, size=(2, 150))
    case = drawn([first] * 3, rng, 0.1)
    ties = ties_in(
        [A + 3 * planted_layer(second, 20, 0, rng) * (A.toarray() == 0) for A in case.layers]
    )
    u, v = ties.slot_node[ties.slots]
    seen = 1.0 * (np.array([A.toarray() for A in case.layers])[ties.layer, u, v] > 0)
    found = np.full((3, 150), -1)
    found[ties.slot_layer, ties.slot_node] = partition_of_seen(ties, seen, np.arange(3), rng)
    assert rand_index(case, found) > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_any_small_network_gets_connected_communities_of_the_number_asked(seed):
    rng = np.random.default_rng(seed)
    n, n_layers = rng.integers(3, 25), rng.integers(1, 6)
    layers = [rng.pareto(0.7, (n, n)) * (rng.random((n, n)) < rng.choice([0, 0.05, 0.4]))]
    layers += [sparse.random(n, n, 0.1, random_state=seed + k).toarray() for k in range(n_layers)]
    layers[-1] += np.eye(n, k=1)  # so that the whole is connected
    graphs = {k: nx.DiGraph(A - np.diag(A.diagonal())) for k, A in enumerate(layers)}
    M = nxm.MultilayerGraph(graphs, times={k: k * k for k in graphs})
    K = int(rng.integers(1, n + 1)) if seed % 2 else None
    options = {"by": "time" if seed % 4 < 2 else "layer", "resolution": None if K else 1}
    found = nxm.find_communities(M, K, weight="weight", **options)

    assert K is None or found.n_communities == K
    assert np.isfinite(found.coupling) and found.coupling >= 0
    assert all(0 <= row[3] <= 1 for row in found.table.rows)
    for community in range(found.n_communities):
        own = [row[:2] for row in found.table.rows if row[2] == community]
        G = nx.empty_graph(own)
        for (u, k), (v, m) in product(own, own):
            if u == v or (k == m and graphs[k].has_edge(u, v)):
                G.add_edge((u, k), (v, m))
        assert nx.is_connected(G)


def test_communities_that_never_last_are_not_withheld(rng):
    groups = rng.integers(4, size=(30, 120))
    layers = []
    for group in groups:
        chance = np.where(group[:, None] == group, 0.3, 0.01)
        layers.append(nx.from_numpy_array(np.triu(rng.random(chance.shape) < chance, 1)))
    # With learned weights, one layer's own partition would pass for the shared one.
    options = {"layer_weights": dict.fromkeys(range(30), 1), "alpha": 1e-6}
    shared, by_layer = (nxm.find_communities(layers, by=by, **options) for by in (None, "layer"))
    assert by_layer.pvalue < 1e-6 < shared.pvalue
    assert by_layer.n_communities >= 4


def test_noise_has_no_communities_in_any_layer():
    runs = ([nx.gnm_random_graph(60, 150, seed=4 * run + x) for x in range(4)] for run in range(10))
    assert sum(nxm.find_communities(M, by="layer").pvalue <= 0.05 for M in runs) <= 1
