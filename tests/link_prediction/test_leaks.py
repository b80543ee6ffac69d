"""Layers that were made from others must not give hidden edges away."""

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks import networks
from benchmarks.accuracy import edited, noise_with_derived_layer
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon.link_prediction import deletion

EDITS = [(0, 0), (0.02, 0), (0, 0.02), (0.02, 0.02)]  # the shares removed and added


def noise(n_edges, seed, directed=True, n_nodes=100):
    return nx.gnm_random_graph(n_nodes, n_edges, seed=seed, directed=directed)


def network(kind, n_edges, edits=(0, 0), seed=0):
    directed = not kind.startswith("undirected")
    return noise_with_derived_layer(kind.split()[-1], n_edges, edits, seed, directed)


def reader(M, ebunch, *, layer):
    """Take a pair for a link if any other layer has it, either way."""
    others = [G for name, G in nxm.MultilayerGraph(M).layers.items() if name != layer]
    linked = {edge for G in others for u, v in G.edges for edge in ((u, v), (v, u))}
    return [(u, v, (u, v) in linked) for u, v in ebunch]


def auc(M, layer, predictor=reader, **options):
    return nxm.evaluate_link_prediction(
        M, predictor, layer=layer, n_repeats=2, seed=0, **options
    ).auc


@pytest.mark.parametrize("edits", EDITS)
@pytest.mark.parametrize("n_edges", [20, 300])
@pytest.mark.parametrize("kind", ["mirror", "union", "undirected union"])
def test_an_evaluation_finds_nothing_in_noise(kind, n_edges, edits):
    M = network(kind, n_edges, edits)
    assert max(auc(M, "a"), auc(M, "made")) < 0.6


@pytest.mark.parametrize("scheme", ["periphery", "pair", "node"])
@pytest.mark.parametrize("kind", ["mirror", "union"])
def test_every_scheme_is_guarded(kind, scheme):
    M = network(kind, 300, EDITS[-1])
    assert max(auc(M, "a", scheme=scheme), auc(M, "made", scheme=scheme)) < 0.6


def test_the_guard_follows_a_chain_of_layers():
    M = network("union", 300, EDITS[-1])
    M["again"] = M["made"].copy()
    M["back"] = edited(M["made"].reverse(), 0.01, 0.01)
    assert max(auc(M, "a"), auc(M, "back"), auc(M, "a", scheme="pair")) < 0.6


def test_a_small_part_of_a_union_is_guarded_although_the_rest_is_nearly_a_copy():
    large, small = noise(1000, 0), noise(30, 1)
    M = {"large": large, "small": small, "any": edited(nx.compose(large, small), 0.02, 0)}
    assert auc(M, "small") < 0.6


@pytest.mark.parametrize("kind", ["mirror", "union"])
def test_a_layer_that_is_merely_alike_still_helps(kind):
    assert auc(network(kind, 300, (0.1, 0.1)), "a") > 0.85


def test_dense_layers_are_not_taken_for_copies():
    assert not deletion.all_derived(to_tensor([noise(840, seed, n_nodes=30) for seed in range(3)]))


def test_a_village_s_reverse_question_is_evidence(data):
    M = networks.network("village 1")
    assert not deletion.all_derived(to_tensor(M))
    first, second = list(M.layers)[4:6]
    assert auc(M.select([first, second]), first) > 0.85


@pytest.mark.parametrize("edits", EDITS)
def test_a_copy_is_left_with_a_warning(edits):
    words = "have nearly the same" if any(edits) else "have the same"
    with pytest.warns(UserWarning, match=f"'a' and 'made' {words} edges"):
        assert auc(network("copy", 300, edits), "a") > 0.9


def test_two_near_copies_do_not_make_a_union():
    G = noise(500, 0)
    M = [G, edited(G, 0.02, 0.01, seed=1), edited(G, 0.02, 0.01, seed=2)]
    assert [each.kind for each in deletion.all_derived(to_tensor(M))] == ["copy", "copy"]


@pytest.mark.parametrize("seed", range(30))
def test_the_quick_look_misses_no_derived_layer(seed):
    rng = np.random.default_rng(seed)
    kind = ["mirror", "copy", "union", "undirected union"][seed % 4]
    M = network(kind, int(rng.integers(10, 200)), rng.uniform(0, 0.04, 2), seed)
    if seed % 3 == 0:
        M["directed"] = noise(50, 99)
    tensor = to_tensor(M)
    derived = deletion.all_derived(tensor)
    assert derived
    for layer in set().union(*(each.layers for each in derived)):
        assert deletion.derived_around(tensor, layer) == derived


def test_a_union_loses_an_edge_only_with_its_last_part():
    tensor = to_tensor([nx.Graph(["ab", "bc"]), nx.Graph(["bc", "cd"]), nx.path_graph("abcd")])
    derived = deletion.derived_around(tensor, 0)
    edges = np.array(LayerPairs(tensor, 0).edges)
    assert deletion.without_edges(tensor, 0, edges, derived).layer_sizes().tolist() == [0, 2, 2]
    assert deletion.without_edges(tensor, 2, edges, derived).layer_sizes().tolist() == [0, 1, 1]
    assert deletion.without_entries(tensor, tensor.layer == 0, derived).layer.tolist() == [
        1,
        1,
        2,
        2,
    ]


def groups(seed, directed=True):
    return nx.planted_partition_graph(10, 15, 0.3, 0.002, seed=seed, directed=directed)


def fitted(M, layer, together):
    if together:
        return nxm.fit_link_models(M, seed=0)[layer]
    return nxm.fit_link_model(M, layer, seed=0)


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("edits", [EDITS[0], EDITS[-1]])
@pytest.mark.parametrize("kind", ["mirror", "union"])
def test_training_does_not_learn_that_only_the_partner_s_edges_can_be_links(kind, edits, together):
    a, b = groups(0), groups(1)
    made = edited(a.reverse() if kind == "mirror" else nx.compose(a, b), *edits)
    M = {"a": a, "b": b, "made": made}
    for layer in ("a", "made"):
        model = fitted(M, layer, together)
        plain = [(u, v) for u, v in nx.non_edges(made) if u // 15 == v // 15]
        plain = [(u, v) for u, v in plain if not made.has_edge(v, u) and not a.has_edge(u, v)]
        assert np.mean([p for *_, p in model.predict(plain)]) > 0.01  # without the guard, 0.0005


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("n_lacking", [1, 12])
@pytest.mark.parametrize("order", [1, -1])
def test_a_pair_that_only_the_mirror_has_comes_first(order, n_lacking, together):
    whole = groups(0)
    lacking = [(u, v) for u, v in whole.edges if u // 15 == v // 15][7::50][:n_lacking]
    layers = [("a", nx.DiGraph(nx.restricted_view(whole, [], lacking))), ("back", whole.reverse())]
    model = fitted(dict(layers[::order], other=groups(1)), "a", together)
    assert {link[:2] for link in model.top(n_lacking)} == set(lacking)


@pytest.mark.parametrize("edits", [EDITS[0], EDITS[-1]])
def test_a_union_does_not_give_away_the_stand_ins_of_an_empty_layer(edits):
    M = {k: noise(80, k, directed=False) for k in range(8)}
    union = edited(nx.compose_all(M.values()), *edits)
    model = nxm.fit_link_model(M | {"any": union, "new": nx.Graph()}, "new", seed=0)
    unlinked, linked = (
        np.mean([p for *_, p in model.predict(pairs)])
        for pairs in (nx.non_edges(union), union.edges)
    )
    assert linked < 10 * unlinked
