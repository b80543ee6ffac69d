"""Entropies, weights, holes and derived layers, against dense formulas and NetworkX."""

import hashlib

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.similarity import derived, features, overlap, von_neumann
from nx_multilayer_recon.similarity.coverage import Coverage
from nx_multilayer_recon.similarity.derived import Derived, Part

from .. import dense
from .test_simhash import assert_is_projection_of_ones


def angle(x, y):
    return 1 - np.arccos(x @ y / np.linalg.norm(x) / np.linalg.norm(y)) / np.pi


def entropy(laplacian):
    return stats.entropy(np.abs(np.linalg.eigvalsh(laplacian)))


def test_the_von_neumann_distance_is_the_root_of_the_jensen_shannon_divergence():
    A = dense.random_counts(3, 9, True, seed=0)
    a, b, _ = ((np.diag(S.sum(axis=1)) - S) / S.sum() for S in A + A.mT)
    expected = 1 - np.sqrt(entropy(a + b) - (entropy(a) + entropy(b)) / 2)
    found = nxm.layer_similarity(A, method="von_neumann")
    assert [found[0, 1], found[1, 0], found[2, 2]] == pytest.approx([expected, expected, 1])


def test_the_entropy_of_a_large_layer_is_near_the_exact_one(monkeypatch):
    monkeypatch.setattr(von_neumann, "_LARGEST_EXACT", 0)
    laplacian = nx.laplacian_matrix(nx.barabasi_albert_graph(300, 2, seed=0)).astype(float)
    assert von_neumann.entropy(laplacian) == pytest.approx(entropy(laplacian.toarray()), abs=0.02)


@pytest.mark.parametrize(
    ("feature", "function"),
    [
        ("degree", lambda G: dict(G.degree(weight="w"))),
        ("pagerank", lambda G: nx.pagerank(G, weight="w", tol=1e-12)),
        ("betweenness", lambda G: nx.betweenness_centrality(G, weight=lambda u, v, x: 1 / x["w"])),
    ],
)
def test_features_follow_weights_and_directions(feature, function):
    rng = np.random.default_rng(0)
    G, H = (nx.gnm_random_graph(12, 40, seed, directed=True) for seed in (0, 1))
    for *_, attributes in [*G.edges(data=True), *H.edges(data=True)]:
        attributes["w"] = rng.lognormal()
    expected = angle(*(np.array([function(x)[node] for node in range(12)]) for x in (G, H)))
    options = {"feature": feature, "weight": "w"}
    assert nxm.simhash_similarity(G, H, n_bits=None, **options) == pytest.approx(expected)
    assert nxm.layer_similarity([G, H], n_bits=None, **options)[0, 1] == pytest.approx(expected)
    options |= {"n_bits": 1001, "seed": 5}
    hashed = nxm.simhash(G, **options).similarity(nxm.simhash(H, **options))
    assert hashed == pytest.approx(expected, abs=0.04)
    assert hashed == pytest.approx(nxm.layer_similarity([G, H], **options)[0, 1])
    assert hashed == pytest.approx(nxm.simhash_similarity(G, H, **options))


def test_a_localised_eigenvector_is_mixed_with_the_degrees():
    A = nx.to_numpy_array(nx.lollipop_graph(5, 10))
    vector, degree = np.abs(np.linalg.eigh(A)[1][:, -1]), A.sum(axis=1) / np.linalg.norm(A.sum(1))
    trust = (vector @ degree - 0.75) / (0.98 - 0.75)
    assert 0.2 < trust < 0.8
    found = features.robust_centrality(sparse.csr_array(3 * A))
    assert found == pytest.approx(trust * vector + (1 - trust) * degree)


def test_in_a_directed_layer_senders_and_receivers_are_the_hubs_and_authorities():
    A = dense.random_counts(2, 20, True, seed=0, mean=3)
    a, b = (np.abs(np.append(U[:, 0], V[0])) for U, _, V in map(np.linalg.svd, A))
    assert nxm.layer_similarity(A, n_bits=None)[0, 1] == pytest.approx(angle(a, b))


def test_only_pairs_that_all_layers_observe_are_compared():
    A = dense.random_counts(3, 12, True, seed=0, mean=0.8)
    seen = 1 - np.eye(12)
    seen[:3, :3] = 0
    missing = nxm.unobserved(among=range(3), layers=[2])
    a, b, _ = A * seen
    degrees = ((x + x.T).sum(axis=1) / seen.sum(axis=1) for x in (a, b))
    for method, expected in {
        "cosine": np.sum(a * b) / np.linalg.norm(a) / np.linalg.norm(b),
        "jaccard": np.count_nonzero(a * b) / np.count_nonzero(a + b),
        "degree": stats.pearsonr(*degrees).statistic,
    }.items():
        assert nxm.layer_similarity(A, method=method, missing=missing)[0, 1] == pytest.approx(
            expected
        )


def test_a_layer_s_weight_is_its_squared_cosine_where_both_are_observed():
    A = dense.random_counts(2, 12, True, seed=0) > 0
    missing = nxm.unobserved(sources=[0, 1], layers=[0]) | nxm.unobserved(targets=[5], layers=[1])
    a, b = np.delete(A[:, 2:], 5, axis=2)
    found = overlap.overlap_weights(to_tensor(A, missing=missing), 0)
    assert found == pytest.approx([0, np.sum(a & b) ** 2 / a.sum() / b.sum()])


def test_rankings_and_the_spread_of_chance(toy):
    covering = nxm.layer_similarity(toy, method="coverage")
    assert covering.closest_pairs(2) == [("path", "cycle", 1), ("cycle", "path", 0.75)]
    assert covering.most_similar("star", 1) == [("cycle", pytest.approx(2 / 3))]
    assert len(nxm.layer_similarity(toy, method="jaccard").closest_pairs(9)) == 3
    # One edge meets another in 0 or 1, and such a sample's variance follows from its mean.
    single = nxm.layer_similarity([nx.Graph([(0, 1)]), nx.Graph([(1, 2)])], method="jaccard")
    chance = single.chance(20, seed=1)
    assert chance.spread[0, 1] ** 2 == pytest.approx(chance[0, 1] * (1 - chance[0, 1]) * 20 / 19)
    assert 0 < chance[0, 1] != single.chance(20, seed=2)[0, 1]


def test_each_chosen_layer_adds_the_largest_weights_of_the_ties_that_were_left():
    layers = [
        nx.Graph([(0, 1, {"w": 5})]),
        nx.DiGraph([(1, 0, {"w": 1}), (2, 3, {"w": 2})]),
        nx.DiGraph([(3, 2, {"w": 3}), (4, 5, {"w": 1})]),
    ]
    for is_reversed, gains in (None, [7, 4, 0]), (np.array([False, False, True]), [8, 1, 0]):
        coverage = Coverage(to_tensor(layers, "w"), is_reversed)
        assert [coverage.add(coverage.best()) for _ in layers] == gains
        assert coverage.chosen == [1, 2, 0]
    assert Coverage(to_tensor(layers, "w")).best(np.array([False, False, True])) == 2


def derived_among(layers, kind=nx.DiGraph, missing=None):
    tensor = to_tensor([kind(edges) for edges in layers], missing=missing)
    return derived.nearly_derived_layers(tensor, overlap.shared_edge_counts(tensor))


EDGES = list(nx.gnm_random_graph(90, 300, seed=0).edges)
FIRST, SECOND = Part(0, False), Part(1, False)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_copies_and_unions_may_differ_from_their_parts_in_a_twentieth(kind):
    assert derived_among([EDGES[:100], EDGES[3:105]], kind) == [
        Derived(1, (FIRST,), pytest.approx(5 / 102), pytest.approx(3 / 102))
    ]
    assert derived_among([EDGES[:100], EDGES[7:107]], kind) == []
    parts = EDGES[:60], EDGES[50:98]
    assert derived_among([*parts, EDGES[:98]], kind) == [Derived(2, (FIRST, SECOND))]
    assert derived_among([*parts, EDGES[2:102]], kind) == [Derived(2, (FIRST, SECOND), 0.04, 0.02)]
    assert derived_among([*parts, EDGES[:105]], kind) == []
    assert derived_among([EDGES[:6], EDGES[:7]], kind) == []  # too few for a near match


def test_a_mirror_is_named_and_a_copy_needs_half_of_its_edges_compared():
    (mirror,) = derived_among([EDGES[:40], [(v, u) for u, v in EDGES[:40]]])
    assert (mirror.kind, mirror.layers, mirror.is_exact) == ("mirror", {0, 1}, True)
    for n_hidden, kinds in (20, ["copy"]), (21, []):
        missing = nxm.unobserved(EDGES[:n_hidden], layers=[1])
        assert [each.kind for each in derived_among([EDGES[:40]] * 2, missing=missing)] == kinds


def test_a_sum_that_is_zero_but_for_rounding_gives_a_one(monkeypatch):
    monkeypatch.setattr("nx_multilayer_recon.similarity.fingerprints._CHUNK", 3 * 64)
    digests = b"".join(hashlib.shake_128(f"7:{node}".encode()).digest(8) for node in range(10))
    n_ones = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(10, 64).sum(axis=0)
    found = nxm.simhash(nx.cycle_graph(10), n_bits=64, seed=7)
    assert found.bits.tolist() == (n_ones >= 5).tolist()


@pytest.mark.parametrize("G", [nx.cycle_graph(70), nx.grid_2d_graph(2, 60)])
def test_the_centrality_of_a_regular_graph_and_of_one_that_lanczos_gives_up_on(G, monkeypatch):
    monkeypatch.setattr(features, "_LANCZOS_RESTARTS", 1)
    assert_is_projection_of_ones(G)


def test_a_function_of_a_graph_sees_no_edge_in_a_hole(toy):
    options = {"missing": [(0, 1, "star")], "n_bits": None}
    own = nxm.layer_similarity(toy, feature=nx.degree, **options)
    assert own["path", "star"] == pytest.approx(
        angle(np.array([0, 1, 2, 1]), np.array([2, 0, 1, 1]))
    )
    assert repr(own) == "<LayerSimilarity: robust_simhash, 3 layers>"
    assert f"{own['path', 'star']:.3f}" in str(own)


def test_what_cannot_be_compared_is_refused(toy):
    for call, cause in [
        (lambda: nxm.layer_similarity(toy, feature=lambda G: {0: np.inf}), "not finite"),
        (lambda: nxm.layer_similarity(toy, feature="size"), "feature"),
        (lambda: nxm.layer_similarity(toy, method="size"), "method"),
        (lambda: nxm.layer_similarity(toy)["path"], "two layers"),
        (lambda: nxm.simhash(toy["path"], n_bits=2**20 + 1), "above the limit"),
    ]:
        with pytest.raises(nxm.MultilayerError, match=cause):
            call()


def test_the_largest_near_union_is_explained_first():
    parts = EDGES[:60], EDGES[60:120], EDGES[120:180]
    found = derived_among([*parts, EDGES[1:120], EDGES[2:180]])
    assert [(each.layer, each.kind) for each in found] == [(4, "union"), (3, "union")]


def test_a_data_frame_is_a_copy(toy):
    found = nxm.layer_similarity(toy, method="jaccard")
    frame = found.to_pandas()
    frame.iloc[0, 0] = 9
    assert found["path", "path"] == 1


def test_a_near_copy_must_be_within_the_tolerance_in_both_directions():
    assert derived_among([EDGES[:100], EDGES[:106]]) == [Derived(1, (FIRST,), 6 / 106, 0)]
    assert derived_among([EDGES[:100], EDGES[:107]]) == []
