import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.two_mode import EITHER_SIDE, NO_SIDE


def between(first, second, seed, n=20, chance=0.25):
    is_linked = np.random.default_rng(seed).random((n, n)) < chance
    return nx.Graph((f"{first}{i}", f"{second}{j}") for i, j in np.argwhere(is_linked))


def sides(M, layer):
    tensor = to_tensor(M)
    side = tensor.sides.get(layer)
    return side if side is None else dict(zip(tensor.nodes.labels, side.tolist(), strict=True))


def test_density_counts_pairs_across_the_sides():
    G = nx.complete_bipartite_graph(3, 4)
    G.remove_edge(0, 3)
    one_way = nx.DiGraph(G.edges)
    one_way.add_nodes_from(G.nodes(data=True))
    table = nxm.describe_layers({"plain": G, "one way": one_way})
    assert table.column("density") == {"plain": 11 / 12, "one way": 11 / 12}
    assert "plain and one way" in table.caption


def test_a_plainly_two_mode_graph_needs_no_attribute():
    G = between("plant", "bee", 0)
    G.add_edge("lone plant", "lone bee")
    found = sides([G, between("plant", "bee", 1)], 0)
    assert {found[f"plant{i}"] for i in range(20)} == {0}
    assert {found[f"bee{i}"] for i in range(20)} == {1}
    assert found["lone plant"] == found["lone bee"] == EITHER_SIDE
    G.graph["two_mode"] = False
    assert sides([G], 0) is None


def test_thin_and_empty_layers_follow_a_two_mode_network():
    M = [between("plant", "bee", 0), nx.Graph([("plant1", "bee1")]), nx.Graph()]
    assert sides(M, 0) == sides(M, 1) == sides(M, 2)


@pytest.mark.parametrize(
    "G",
    [nx.random_labeled_tree(300, seed=0), nx.cycle_graph(60), nx.complete_bipartite_graph(3, 40)],
)
def test_trees_rings_and_a_few_hubs_prove_nothing(G):
    assert sides([nx.Graph(G.edges)], 0) is None


@given(st.integers(8, 200), st.floats(0.5, 6), st.integers(0, 1000))
def test_random_graphs_are_one_mode(n, degree, seed):
    assert sides([nx.gnm_random_graph(n, round(n * degree / 2), seed)], 0) is None


@pytest.mark.parametrize("is_declared", [False, True])
def test_three_kinds_of_node(is_declared):
    M = {
        "binds": between("drug", "target", 0),
        "causes": between("target", "disease", 1),
        "treats": between("drug", "disease", 2),
        "interacts": between("drug", "drug", 3),
    }
    M["interacts"].add_edge("drug0", "drug new")
    M["treats"].add_edge("drug new", "disease0")
    for name, first in ("binds", "drug"), ("causes", "target"), ("treats", "drug"):
        for node in M[name] if is_declared else ():
            M[name].nodes[node]["bipartite"] = int(not node.startswith(first))
    found = sides(M, "binds")
    assert found["drug new"] == found["drug0"] == 1 - found["target0"]
    assert found["disease0"] == NO_SIDE
    assert sides(M, "interacts") is None


def test_one_layer_among_many_that_mix_its_sides_is_one_mode():
    rare = between("a", "b", 0)
    usual = [
        nx.relabel_nodes(nx.gnm_random_graph(40, 200, k), dict(enumerate(rare))) for k in range(3)
    ]
    assert sides([rare, *usual], 0) is None
    assert sides([rare, usual[0]], 0) is not None
