"""The answers about layers honour sides, holes, attributes and times, and hang on no order."""

import pickle

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks.networks import network
from benchmarks.null_networks import TwoMode, edge_sample
from nx_multilayer_recon._data.conversion import to_tensor


def between(first, second, chance, seed, n=30):
    """Link nodes of two kinds, or of one, at random. No attribute tells the kinds."""
    rows, columns = np.nonzero(np.random.default_rng(seed).random((n, n)) < chance)
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return nx.Graph(((first, i), (second, j)) for i, j in pairs if first != second or i < j)


@pytest.fixture
def drugs():
    return {
        "binds": between("drug", "target", 0.2, 0),
        "inhibits": between("drug", "target", 0.2, 1),
        "treats": between("drug", "disease", 0.2, 2),
        "interacts": between("drug", "drug", 0.3, 3),
    }


@pytest.mark.parametrize("directed", [False, True])
def test_undeclared_sides_give_the_answers_of_declared_ones(directed):
    case = TwoMode((30, 20), 250, directed=directed)
    plain, declared = (case.draw(np.random.default_rng(0), marks) for marks in (False, True))
    assert nxm.shared_ties(plain).pvalues == pytest.approx(nxm.shared_ties(declared).pvalues)
    found = nxm.regress_layer(plain, 0, n_permutations=1)
    y, x = (nx.to_numpy_array(G, range(50))[:30, 30:].ravel() for G in plain)
    assert found.coefficients[1] == pytest.approx(np.polyfit(x, y, 1)[0])
    assert "600 pairs between the sides" in str(found)
    assert len(nxm.group_layers(plain).groups) == 2


def test_related_two_mode_layers_are_found():
    M = TwoMode().draw(np.random.default_rng(0), declared=False, copied=0.3)
    assert nxm.shared_ties(M).pvalues[0, 1] < 1e-4
    assert nxm.regress_layer(M, 0, method="qap", n_permutations=99, seed=0).pvalues[1] == 0.01
    assert nxm.regress_layer(M, 0).pvalues[1] < 0.01


@pytest.mark.parametrize("method", ["robust", "qap"])
def test_nodes_that_only_one_layer_lists_are_no_relation(method):
    case = TwoMode((40, 40), 800, absent=0.5)
    pvalues = []
    for run in range(20):
        M = case.draw(np.random.default_rng(run), declared=True)
        found = nxm.regress_layer(M, 0, method=method, n_permutations=19, seed=run)
        pvalues.append(found.pvalues[1])
    assert np.mean(np.array(pvalues) <= 0.05) <= 0.15


def test_the_sides_of_a_term_are_not_taken_for_its_effect():
    side = np.arange(50) < 25
    is_across = side[:, None] != side
    chances = [np.where(is_across, 0.3, 0.02), is_across * 0.4]
    A = np.triu(np.random.default_rng(0).random((2, 50, 50)) < chances, 1)
    A = 1.0 * (A | A.mT)
    M = nxm.MultilayerGraph(A, nodes={node: {"bipartite": side[node]} for node in range(50)})
    found = nxm.regress_layer(M, 0, n_permutations=99, seed=0)
    assert found.coefficients[1] == pytest.approx(np.polyfit(*A[::-1, is_across], 1)[0])
    assert found.pvalues[1] > 0.05


def test_layers_between_other_kinds_of_node_are_left_out_or_refused(drugs):
    found = nxm.regress_layer(drugs, "binds", n_permutations=1)
    assert list(found.coefficients) == ["intercept", "inhibits"]
    assert (found.left_out, found.n_pairs) == (("treats", "interacts"), 900)
    assert "other kinds of node: treats and interacts" in str(found)
    with pytest.raises(nxm.InputError, match="no other layer links the same kinds"):
        nxm.regress_layer(drugs, "interacts")
    with pytest.raises(nxm.InputError, match="link different kinds"):
        nxm.regress_layer(drugs, "interacts", ["binds"])
    drugs["any"] = nx.compose_all(drugs.values())
    with pytest.raises(nxm.InputError, match="each of their two-mode layers"):
        nxm.regress_layer(drugs, "any", ["binds", "treats"])


def test_layers_between_other_kinds_of_node_share_nothing_and_differ(drugs):
    assert nxm.shared_ties(drugs).pvalues.min() > 0.05
    assert len(nxm.group_layers(drugs).groups) == 4
    differ = nxm.compare_layers(drugs, seed=0).pvalues[0, 1:] <= 0.05
    assert differ.tolist() == [False, True, True]


def test_an_unrelated_two_mode_layer_is_not_predicted():
    M = [between("bee", "plant", 0.4, seed) for seed in range(2)]
    for G in M:  # a large side and a small one, whose degrees tell them apart
        G.remove_nodes_from(("plant", j) for j in range(8, 30))
    assert nxm.layers_to_keep(M, 1, keep=[0]).table.column("auc")[1] == pytest.approx(0.5, abs=0.1)


def test_the_sides_do_not_count_as_what_communities_add():
    group = np.arange(45) % 3
    chances = [np.where(group[:, None] == (group + k) % 3, 0.4, 0.04) for k in (0, 0, 1, 1)]
    M = [between("bee", "plant", chance, seed, 45) for seed, chance in enumerate(chances)]
    verdict = nxm.layer_dependence(M, seed=0)
    assert verdict.n_layer_groups == 2
    assert verdict.explained[1] < 0.5


@pytest.mark.parametrize("order", [("early", "late"), ("late", "early")])
def test_a_regression_takes_the_attributes_of_the_layer_that_it_explains(order):
    waves = {}
    for name, teams in {"early": np.arange(24) % 3, "late": np.arange(24) // 8}.items():
        waves[name] = nx.from_numpy_array((teams[:, None] == teams) & ~np.eye(24, dtype=bool))
        nx.set_node_attributes(waves[name], dict(enumerate(teams.tolist())), "team")
    M = {name: waves[name] for name in order}
    for name in order:
        found = nxm.regress_layer(M, name, [], same=["team"], n_permutations=1)
        assert found.coefficients["same team"] == pytest.approx(1)


def hidden_pairs(M, layer, missing=None):
    tensor = to_tensor(M, None, missing)
    mask = tensor.masks[tensor.layer_position(layer)]
    return {pair for ends in mask.listed() for pair in tensor.nodes.labelled(*ends)}


@pytest.mark.parametrize("where", ["network", "missing", "triples", "masked arrays", "tensor"])
def test_a_merged_pair_is_unobserved_if_it_is_so_in_any_layer(where):
    M = [nx.gnm_random_graph(12, 30, seed=k, directed=k > 0) for k in range(3)]
    holes = nxm.unobserved(sources=[0], layers=0) | nxm.unobserved([(3, 4)], layers=1)
    holes |= nxm.unobserved(touching=range(12), layers=2)
    triples = [(*pair, layer) for layer in range(3) for pair in hidden_pairs(M, layer, holes)]
    masked = np.ma.array(nxm.to_numpy_array(M))
    for u, v, layer in triples:
        masked[layer, u, v] = np.ma.masked
    given, missing = {
        "network": (nxm.MultilayerGraph(M, unobserved=holes), None),
        "missing": (M, holes),
        "triples": (M, iter(triples)),
        "masked arrays": (masked, None),
        "tensor": (to_tensor(M, None, holes), None),
    }[where]
    found = pickle.loads(pickle.dumps(nxm.group_layers(given, 1, missing=missing)))
    touching = {pair for node in range(1, 12) for pair in [(0, node), (node, 0)]}
    assert hidden_pairs(found.merged(), "0 + 1") == touching | {(3, 4)}
    assert (found.left_out, len(hidden_pairs(found.merged(), 2))) == ((2,), 12 * 11)
    apart = nxm.group_layers(M, 3, missing=holes).merged()
    assert hidden_pairs(apart, 1) == {(3, 4)}
    assert len(hidden_pairs(apart, 2)) == 12 * 11


def test_merging_keeps_sides_and_nodes_without_edges():
    layers = [nx.bipartite.gnmk_random_graph(4, 3, 5, seed=k) for k in range(2)]
    M = nxm.MultilayerGraph(layers, nodes={"alone": {"age": 3}})
    merged = nxm.group_layers(M, 1).merged()
    assert merged.node_attributes() == M.node_attributes()
    assert "alone" not in merged.layers["0 + 1"]
    assert list(to_tensor(merged).sides) == ["0 + 1"]


def test_merging_keeps_a_denial_of_sides():
    M = [between("bee", "plant", 0.2, seed) for seed in range(2)]
    M[0].graph["two_mode"] = False
    assert not to_tensor(nxm.group_layers(M, 1).merged()).sides


def two_eras(first, second):
    sources = [nx.gnm_random_graph(60, 400, seed=k) for k in range(2)]
    rng = np.random.default_rng(0)
    eras = zip(sources, (first, second), strict=True)
    return {name: edge_sample(G, 250, rng) for G, names in eras for name in names}


def test_merging_keeps_each_group_its_own_attributes():
    M = two_eras("ab", "cd")
    for G, mood in zip(M.values(), ["calm", "calm", "glad", "sad"], strict=True):
        G.nodes[0]["mood"] = mood
    found = nxm.group_layers(M)
    M["a"].nodes[0]["mood"] = "changed later"
    merged = found.merged()
    assert [merged.node_attributes(name)[0]["mood"] for name in ("a + b", "c + d")] == [
        "calm",
        None,
    ]


def test_merged_layers_have_times_unless_they_overlap():
    in_turn = nxm.group_layers(two_eras([2001, 2002], [2003, 2005])).merged()
    assert in_turn.times == {"2001 + 2002": 2001, "2003 + 2005": 2003}
    M = nxm.MultilayerGraph(two_eras("ab", "cd"), times=[1, 3, 2, 4])
    overlapping = nxm.group_layers(M).merged()
    assert overlapping.times is None
    with pytest.raises(nxm.InputError, match="order in time"):
        to_tensor(overlapping).timeline()


def reordered(M, seed):
    rng = np.random.default_rng(seed)
    nodes = rng.permutation(M.nodes).tolist()
    graphs = {name: nx.empty_graph(nodes) for name in rng.permutation(list(M.layers)).tolist()}
    for name, G in graphs.items():
        G.add_edges_from(M.layers[name].edges)
    return graphs


def test_clearness_hangs_on_no_order_and_no_draw(data, monkeypatch):
    M = network("AUCS")
    found = [nxm.group_layers(reordered(M, seed)) for seed in range(3)]
    assert len({groups.stability for groups in found}) == 1
    assert len({frozenset(map(frozenset, groups.groups)) for groups in found}) == 1

    generators = [np.random.default_rng(seed) for seed in range(1, 13)]
    monkeypatch.setattr(np.random, "default_rng", lambda seed: generators.pop())
    assert not any(nxm.group_layers(M, seed=0).is_clear for _ in range(12))


def test_the_effects_by_node_hang_on_no_order():
    M = nxm.MultilayerGraph(
        {name: nx.gnm_random_graph(40, 90, seed=k) for k, name in enumerate("ab")}
    )
    M.layers["a"].add_edges_from((0, node) for node in range(1, 25))
    found = [nxm.compare_layers(reordered(M, seed), n_communities=1, seed=0) for seed in range(4)]
    assert np.ptp([np.log(comparison.pvalues[0, 1]) for comparison in found]) < 1e-9
