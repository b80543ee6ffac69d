"""Masks, tensors and folds beside the dense arrays that they stand for."""

from dataclasses import replace

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data import mask as masks
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.direction import is_symmetric
from nx_multilayer_recon._data.folds import Folds
from nx_multilayer_recon._data.nodes import agreed_attributes
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon._data.two_mode import EITHER_SIDE, impossible_pairs, with_sides

from .. import dense
from ..masks import unknown

N = 12
ALL_PAIRS = np.indices((N, N)).reshape(2, -1)


def hidden_by(mask):
    return mask.hides(*ALL_PAIRS).reshape(N, N) & ~np.eye(N, dtype=bool)


def as_array(tensor):
    return np.array([tensor.matrix(layer).toarray() for layer in range(tensor.n_layers)])


@pytest.fixture
def mixed():
    return np.concatenate([dense.random_counts(1, N, k == 1, seed=k) for k in range(3)])


def test_a_mask_counts_lists_and_samples_the_pairs_that_it_hides(monkeypatch):
    monkeypatch.setattr(masks, "_MOST_EXPANDED", 3)
    missing, (H, _) = unknown("joined", 2, N)
    H &= ~np.eye(N, dtype=bool)
    mask = to_tensor([nx.empty_graph(N, nx.DiGraph)] * 2, missing=missing).masks[0]
    assert np.array_equal(hidden_by(mask.transposed()), H.T)
    assert np.array_equal(hidden_by(mask.symmetrised()), H | H.T)
    assert np.array_equal(np.hstack(list(mask.listed())), np.nonzero(H))
    assert (mask.size, mask.observed_share) == pytest.approx((H.sum(), 1 - H.sum() / 132))
    assert mask.observed_shares() == pytest.approx(1 - H.sum(axis=1) / 11)
    part = mask.on_nodes(np.arange(1, N, 2))
    assert np.array_equal(np.hstack(list(part.listed())), np.nonzero(H[1::2, 1::2]))
    drawn = np.zeros((N, N))
    np.add.at(drawn, mask.sample(100_000, np.random.default_rng(0)), 1)
    assert drawn / drawn.sum() == pytest.approx(H / H.sum(), rel=0.2)


def test_a_tensor_s_views_are_those_of_its_array(mixed):
    tensor, weights = to_tensor(mixed), np.array([0, 2, 0.5])
    total = np.tensordot(weights, mixed, 1)
    assert tensor.weighted_sum(weights).nnz == np.count_nonzero(total)
    assert tensor.supporting_sum(weights, 1).toarray() == pytest.approx(total)
    assert tensor.supporting_sum(weights, 0).toarray() == pytest.approx((total + total.T) / 2)
    assert np.array_equal(as_array(tensor.undirected()), mixed + mixed.mT)
    assert np.array_equal(as_array(tensor.unweighted()), mixed > 0)
    assert (tensor.is_weighted, to_tensor(3.0 * (mixed > 0)).is_weighted) == (True, False)
    assert np.array_equal(as_array(tensor.select(np.array([1, 2]))), mixed[1:])
    plain = tensor.select(np.array([0, 2]))
    assert np.array_equal(as_array(plain), mixed[::2])
    assert sorted(zip(*plain.both_ways(), strict=True)) == list(map(tuple, np.argwhere(mixed[::2])))


@pytest.mark.parametrize("layer", [0, 1])
def test_edges_that_are_put_back_have_the_layer_s_median_count(mixed, layer):
    pairs = LayerPairs(to_tensor(mixed), layer)
    u, v = np.array(pairs.edges)[:, ::4]
    ends = (u, v) if pairs.directed else (np.append(u, v), np.append(v, u))
    mixed[layer][ends] = 0
    fewer = pairs.without(u, v)
    assert np.array_equal(as_array(fewer), mixed)
    mixed[layer][ends] = np.median(mixed[layer][mixed[layer] > 0])
    assert np.array_equal(as_array(LayerPairs(fewer, layer).with_edges(u, v)), mixed)


@pytest.mark.parametrize("draw", [Folds.of_entries, Folds.of_tubes, Folds.of_pairs])
@pytest.mark.parametrize("layers", [[0, 1], [1, 1]])
def test_folds_are_even_and_keep_together_what_they_must(mixed, draw, layers):
    tensor = to_tensor(mixed[layers])
    folds = draw(tensor, 3, np.random.default_rng(0))
    fold = folds.of(*np.indices((2, N, N)))
    assert np.array_equal(*fold) == (draw != Folds.of_entries)
    for layer, own in enumerate(fold):
        assert np.bincount(own[~np.eye(N, dtype=bool)]).tolist() == [44] * 3
        directed = tensor.layer_is_directed if draw == Folds.of_tubes else [layers[layer]]
        assert np.array_equal(own, own.T) == (draw == Folds.of_pairs or not all(directed))
    assert np.array_equal(as_array(folds.showing(tensor, 1)), mixed[layers] * (fold == 1))


def test_symmetry_allows_for_rounding_and_for_what_is_left_of_a_zero():
    def has_symmetry(gap, speck):
        return is_symmetric(
            sparse.csr_array(1e6 * np.array([[0, 1, speck], [1 + gap, 0, 0], [0] * 3]))
        )

    found = [has_symmetry(*each) for each in ((9e-13, 0), (2e-12, 0), (0, 9e-16), (0, 2e-15))]
    assert found == [True, False, True, False]


@pytest.mark.parametrize(
    ("form", "part", "at", "value"),
    [
        ("csr", "indices", 0, 3), ("csc", "indices", 0, -1), ("csr", "indptr", 0, 1),
        ("csr", "indptr", 1, 9), ("csr", "indptr", 3, 9), ("coo", "col", 0, 3),
        ("lil", "rows", 0, [3]), ("lil", "rows", 0, [0, 1]), ("csr", "indices", 2, 3),
    ],
)  # fmt: skip
def test_a_damaged_sparse_array_is_refused(form, part, at, value):
    matrix = sparse.csr_array(np.roll(np.eye(3), 1, axis=1)).asformat(form)
    assert len(to_tensor([matrix]).counts) == 3
    getattr(matrix, part)[at] = value
    with pytest.raises(nxm.InputError, match="damaged"):
        to_tensor([matrix])


@pytest.mark.parametrize(
    ("G", "is_two_mode"),
    [
        (nx.complete_bipartite_graph(5, 6), True),  # with 20 independent cycles
        (nx.restricted_view(nx.complete_bipartite_graph(5, 6), [], [(0, 5)]), False),
        (nx.complete_bipartite_graph(4, 30), False),
    ],
)
def test_sides_are_plain_from_twenty_cycles_and_five_nodes_on_each(G, is_two_mode):
    assert bool(to_tensor([nx.Graph(G.edges)]).sides) == is_two_mode


@pytest.mark.parametrize("edges", [[(0, 5)], [(5, 0)], [(0, 5), (6, 1)], []])
def test_a_directed_two_mode_layer_runs_only_the_ways_that_its_edges_do(edges):
    G = nx.empty_graph(N, nx.DiGraph)
    G.add_edges_from(edges)
    possible = np.eye(N, dtype=bool)
    possible[:4, 4:9] = edges != [(5, 0)]
    possible[4:9, :4] = edges != [(0, 5)]
    tensor = with_sides(to_tensor([G]), 0, (range(4), range(4, 9)))
    assert np.array_equal(hidden_by(impossible_pairs(tensor, 0)), ~possible)


def test_an_attribute_holds_unless_two_layers_give_it_different_values():
    first = {"same": 1, "late": np.nan, "early": 2, "disputed": 1, "at": np.ones(2)}
    second = {"same": 1.0, "late": 3, "early": "", "disputed": 2, "at": np.ones(2)}
    layers = [nx.empty_graph(1), nx.empty_graph(1)]
    for G, attributes in zip(layers, (first, second), strict=True):
        G.nodes[0].update(attributes)
    found = agreed_attributes(layers)[0]
    assert found.pop("at").tolist() == [1, 1]
    assert found == {"same": 1, "late": 3, "early": 2}


def test_parallel_edges_add_up_and_a_weight_may_lack_only_in_a_whole_layer_or_a_loop():
    G = nx.MultiDiGraph([(0, 1, {"w": 2}), (0, 1, {"w": 0.5}), (1, 0, {"w": 0}), (1, 1, {})])
    assert to_tensor([G, nx.DiGraph([(1, 0)])], "w").counts.tolist() == [2.5, 1]
    assert to_tensor([G]).counts.tolist() == [2, 1]
    G.add_edge(1, 2)
    assert to_tensor([G], "w", may_lack=True).counts.tolist() == [2.5, np.inf]
    with pytest.raises(nxm.InputError, match=r"edge \(1, 2\) has no 'w'"):
        to_tensor([G], "w")


@pytest.mark.parametrize("directed", [True, False])
def test_an_igraph_layer_keeps_its_names_direction_and_parallel_edges(directed):
    graph = igraph.Graph([(1, 0), (1, 0), (1, 2)], directed, edge_attrs={"w": [1, 2, 4]})
    graph.vs["name"] = list("abc")
    tensor = to_tensor([graph], "w")
    assert (tensor.nodes.labels, tensor.directed) == (("a", "b", "c"), directed)
    assert as_array(tensor)[0, 1].tolist() == [3, 0, 4]


@pytest.mark.parametrize(
    ("M", "options", "cause"),
    [
        ([np.eye(2), np.eye(3)], {}, "layer 0 has 2 rows and layer 1 has 3"),
        ([np.eye(2), nx.Graph([("1", "a")])], {}, "layer 0 has the node 1 and layer 1 has '1'"),
        ([nxm.MultilayerGraph([nx.Graph()])], {}, "a whole network"),
        (nxm.Study([[nx.path_graph(2)]] * 2), {}, "not a Study"),
        ([1j * np.eye(2)], {}, "not real numbers"),
        ([np.eye(2)], {"weight": "kg"}, "entries are counts"),
        ([igraph.Graph(2, vertex_attrs={"name": ["a", "a"]})], {}, "different names"),
        ([igraph.Graph(2, vertex_attrs={"name": ["a", None]})], {}, "different names"),
        ([igraph.Graph(1, vertex_attrs={"x": [[]]})], {"attributes": "x"}, "numbers or categories"),
        ([np.eye(2)], {"missing": nxm.unobserved(5)}, "iterable of node pairs"),
        ([np.eye(3)], {"missing": nxm.unobserved([(0, 1, 2)])}, "must hold pairs"),
        ([np.eye(3)], {"missing": nxm.unobserved(among=[True, False, True])}, "truth values"),
    ],
)
def test_what_is_no_network_is_refused_with_the_cause(M, options, cause):
    with pytest.raises(nxm.InputError, match=cause):
        to_tensor(M, **options)


def test_an_array_of_holes_follows_its_nodes_and_layers(mixed):
    holes = (mixed[[1, 1]] == 0) & ~np.eye(N, dtype=bool)
    M = nxm.MultilayerGraph([nx.empty_graph(N, nx.DiGraph)] * 2, unobserved=holes)
    part = to_tensor(M.subgraph(range(3, N)).reverse([1]))
    found = [np.hstack(list(mask.listed())).tolist() for mask in part.masks]
    assert found == [np.argwhere(x).T.tolist() for x in (holes[0, 3:, 3:], holes[1, 3:, 3:].T)]


def test_a_layer_keeps_the_sides_that_it_marks_although_another_mixes_them():
    first, second = nx.Graph([(0, 2), (1, 3)]), nx.Graph([(0, 1), (2, 3)])
    nx.set_node_attributes(first, {0: 0, 1: 0, 2: 1, 3: 1}, "bipartite")
    nx.set_node_attributes(second, {0: 0, 1: 1, 2: 0, 3: 1}, "bipartite")
    sides = to_tensor(nxm.MultilayerGraph([first, second]).subgraph(range(4))).sides
    assert [side.tolist() for side in sides.values()] == [[0, 1, 0, 1], [0, 0, 1, 1]]


def test_an_edge_to_a_node_on_both_sides_still_shows_which_side_sends():
    G = nx.empty_graph(3, nx.DiGraph)
    G.add_edge(0, 2)
    tensor = replace(to_tensor([G]), sides={0: np.array([0, 1, EITHER_SIDE])})
    assert impossible_pairs(tensor, 0).hides(*np.array([[0, 1], [1, 0]])).tolist() == [False, True]
