"""The distances, cuts and stability of groups, beside dense formulas and cases on paper."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import linalg, stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._engine import Factors
from nx_multilayer_recon.dependence.groups import (
    by_patterns,
    by_similarity,
    by_ties,
    dendrograms,
    stability,
)
from nx_multilayer_recon.dependence.groups.dendrograms import Clustering, Dendrogram, Resampled
from tests import dense
from tests.dense import rng


def products_of_distinct_pairs(shares, features):
    """Return the U-statistics of layers x pairs, and the features in the chi-square metric."""
    profiles = shares @ features
    scaled = features * np.sqrt(dense.ratio(profiles.sum(), profiles.sum(axis=0)))
    is_other = 1 - np.eye(len(features))
    products = shares @ (scaled @ scaled.T * is_other) @ shares.T / (shares @ is_other @ shares.T)
    return products, scaled


@pytest.mark.parametrize("directed", [False, True])
def test_profiles_are_multiplied_over_distinct_pairs_only(directed, monkeypatch):
    A = dense.random_counts(3, 9, directed, seed=0)
    u, v = np.nonzero(A.any(axis=0) if directed else np.triu(A.any(axis=0)))
    shares = A[:, u, v] / A[:, u, v].sum(axis=1, keepdims=True)
    tensor = to_tensor(A)

    at_ends = (np.eye(18)[u] + np.eye(18)[v + 9 * directed]) / 2
    products, scaled = products_of_distinct_pairs(shares, at_ends)
    found = by_patterns._by_node(tensor)
    np.testing.assert_allclose(found.values, products)
    np.testing.assert_allclose(found.variances, 2 * ((shares**2 @ scaled**2) ** 2).sum(axis=1))

    factors = Factors(*rng().random((2, 9, 4)) ** 3, None, np.ones((3, 4, 4)))
    products, scaled = products_of_distinct_pairs(shares, factors.community_pairs(u, v, directed))
    deviations = [(scaled - own @ scaled) * own[:, None] for own in shares]
    variances = [2 * linalg.norm(rows.T @ rows) ** 2 for rows in deviations]
    for most_kept in 0, 10**6:
        monkeypatch.setattr(by_patterns, "_MOST_KEPT", most_kept)
        found = by_patterns._by_community(tensor, factors)
        np.testing.assert_allclose(found.values, products, rtol=1e-4)
        np.testing.assert_allclose(found.variances, variances, rtol=1e-4)


def test_a_layer_of_one_edge_has_no_profile():
    tensor = to_tensor([nx.path_graph(2), nx.path_graph(3), nx.cycle_graph(4)])
    assert by_patterns._by_node(tensor).is_defined.tolist() == [[0, 0, 0], [0, 1, 1], [0, 1, 1]]


def test_distances_are_cosines_of_the_mean_of_both_kinds_of_profile():
    mean = np.array([[4.0, 1, 0], [1, 0.5, 0], [0, 0, 0]])
    is_defined = np.outer([1, 1, 0], [1, 1, 0]) > 0
    by_fold = [
        by_patterns._Products(mean * factor, np.array([12.0, 0, 0]), is_defined)
        for factor in (0.5, 1, 3)
    ]
    by_node = by_patterns._Products(mean / 2, np.array([1.0, 1, 0]), is_defined)
    distances, errors = by_patterns._cosine_distances(by_fold, by_node)
    # The second layer is shorter than the mean of all products, 6.5 / 4, which stands in for it.
    scale = np.sqrt(4 * 6.5 / 4)
    np.testing.assert_allclose(distances[0], [0, 1 - 1 / scale, np.nan])
    # The two standard errors are half the roots of 12 / 4 + 1, and of 1.
    np.testing.assert_allclose(errors[0, 1:], [(1 + 0.5) / 2 / scale, 0])


def layer_residuals(values):
    """Fit a term for each layer to the pairs of layers, by least squares."""
    a, b = np.triu_indices(len(values), 1)
    X = np.eye(len(values))[a] + np.eye(len(values))[b]
    return squareform(values[a, b] - X @ linalg.lstsq(X, values[a, b])[0])


@pytest.mark.parametrize("n_layers", [3, 4, 6])
def test_layer_terms_are_taken_out_by_least_squares(n_layers):
    values = rng().random((n_layers, n_layers))
    values += values.T
    found = dendrograms.without_layer_terms(values)
    np.testing.assert_allclose(found, layer_residuals(values), atol=1e-12)


def sampled_sources(sources, directed):
    """Layers that each have 70% of the ties of one source, and a few ties that all may have."""
    chance = 0.7 * (rng().random((3, 40, 40)) < 0.15)[sources] + 0.03
    A = (rng(1).random(chance.shape) < chance) * (1 - np.eye(40))
    return A if directed else np.triu(A) + np.triu(A).mT


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("sources", [[0, 0, 1], [0, 0, 1, 1, 2]])
def test_layers_are_as_far_apart_as_the_log_of_their_overlap_falls_short(sources, directed):
    A = sampled_sources(sources, directed)
    shared = np.einsum("aij,bij->ab", A, A)
    if directed:
        shared = np.maximum(shared, np.einsum("aij,bji->ab", A, A))
    closeness = np.log(shared / (2 - directed) + 1)
    if len(sources) > 3:
        closeness = layer_residuals(closeness)
    else:
        closeness -= np.log(np.outer(shared.diagonal(), shared.diagonal()))
    closeness = closeness[np.triu_indices(len(sources), 1)]
    expected = closeness.max() - closeness

    found = nxm.group_layers(A, 2)
    np.testing.assert_allclose(found.distances, squareform(expected), atol=1e-12)
    np.testing.assert_allclose(found.linkage, hierarchy.average(expected), atol=1e-12)


def test_unrelated_layers_lie_a_little_farther_apart_than_any_related_ones():
    closeness = squareform([5.0, 4, 3])
    is_related = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]], bool)
    np.testing.assert_allclose(by_ties._distances(closeness, is_related), squareform([0, 2.1, 2.1]))


def test_a_layer_leads_by_its_best_cosine_within_its_set_less_its_best_outside():
    shared = np.array([[100, 30, 8, 0], [30, 25, 1, 0], [8, 1, 16, 0], [0, 0, 0, 0]])
    in_set = np.array([0, 0, 1, 2])
    found = by_ties._lead(shared, in_set[:, None] == in_set)
    assert found[:3] == pytest.approx([0.6 - 0.2, 0.6 - 0.05, -0.2])
    # An empty layer is no outsider, and without one the lead is over a cosine of -1.
    in_set = np.array([0, 0, 0, 2])
    assert by_ties._lead(shared, in_set[:, None] == in_set)[:3] == pytest.approx([1.6, 1.6, 1.2])


@pytest.mark.parametrize("n_parameters", [1, 4])
def test_overlaps_exceed_noise_at_the_chi_square_s_quantile(n_parameters):
    critical = stats.chi2.isf(0.025, 6 - n_parameters)
    for factor in 0.99, 1.01:
        residuals = np.full((4, 4), np.sqrt(factor * critical / 6 * 3))
        assert by_ties._exceeds_noise(residuals, np.full((4, 4), 3), n_parameters) == (factor > 1)
    assert not by_ties._exceeds_noise(np.full((3, 3), 99), np.ones((3, 3)), 3)


@pytest.mark.parametrize(("kind", "n_tests"), [(nx.Graph, 6), (nx.DiGraph, 12)])
def test_layers_are_related_by_bonferroni_s_rule_and_through_each_other(kind, n_tests, monkeypatch):
    def overlap(test, a, others, reverse):
        pvalues = squareform([0.0249, 1, 1, 0.0249, 1, 0.0251])[a, others] / n_tests
        return SimpleNamespace(pvalues=pvalues)

    monkeypatch.setattr(by_ties.OverlapTest, "overlap", overlap)
    tensor = to_tensor([nx.path_graph(n, kind) for n in (9, 5, 8, 7)])
    found = by_ties._related_sets(tensor, 1, False)
    assert found[0] == found[1] == found[2] != found[3]


@pytest.mark.parametrize(
    ("quality", "tolerance", "n_groups"),
    [
        ([0, 0.8, 0.5, 0.61, 0.3, 0], 0, 2),
        ([0, 0.8, 0.5, 0.61, 0.3, 0], 0.25, 4),
        ([0, 0.8, 0.5, 0.59, 0.3, 0], 0.25, 2),
        ([0, 0.8, 0.7, 0.65, 0.3, 0], 0.25, 2),  # a slope is no peak
        ([0, 0.5, 0.5, 0.1, 0.1, 0], 0, 2),
        ([0, 0.25, 0.1, 0.1, 0.1, 0], 0, 2),
        ([0, 0.24, 0.1, 0.1, 0.1, 0], 0, 6),
    ],
)
def test_the_finest_peak_near_the_best_is_cut(quality, tolerance, n_groups):
    assert Dendrogram(None, np.array(quality), tolerance=tolerance).best_n_groups == n_groups


@pytest.mark.parametrize(("far", "is_uniform"), [(0.255, True), (0.257, False)])
def test_branches_within_three_standard_errors_are_the_same(far, is_uniform):
    # A branch of two layers and a third have the error 0.1 (1 / sqrt(2) + 1) / 2 = 0.0854.
    distances = squareform([0.2, far - 0.01, far + 0.01])
    found = Dendrogram.by_ward(distances, np.full((3, 3), 0.1))
    assert (found.is_uniform, found.tolerance) == (is_uniform, 0.25)
    assert found.quality[1] == pytest.approx(0 if is_uniform else 2 / 3)
    np.testing.assert_allclose(found.tree, hierarchy.ward(np.sqrt(squareform(distances))))
    assert Dendrogram.by_ward(distances, np.zeros((3, 3))).tolerance == 0


def test_a_cut_s_quality_is_discounted_by_the_replicates_that_cut_otherwise():
    found, other = (hierarchy.single(np.c_[x]) for x in ([0, 1, 3, 8, 10.5], [0, 1, 6, 8, 10.5]))
    replicates = [
        Dendrogram(found, np.array([0, 0.8, 0.3, 0.1, 0])),
        Dendrogram(other, np.array([0, 0.4, 0.1, 0.1, 0])),
    ]
    index = adjusted_rand_score([0, 0, 0, 1, 1], [0, 0, 1, 1, 1])
    quality = dendrograms.reproducible_quality(replicates[0], replicates)
    assert quality == pytest.approx([0, 0.6 * (1 + index) / 2, 0.2, 0.1, 0])


def test_layers_that_stand_alone_join_a_dendrogram_last():
    tree = hierarchy.single(np.c_[[0, 1, 4.0]])
    found = dendrograms.with_loners(tree, np.array([0, 1, 1, 0, 1], bool))
    assert found.tolist() == [[1, 2, 1, 2], [4, 5, 3, 3], [0, 6, 6, 4], [3, 7, 6, 5]]
    alone = dendrograms.with_loners(np.zeros((0, 4)), np.zeros(3, bool))
    assert alone.tolist() == [[0, 1, 1, 2], [2, 3, 1, 3]]


def test_an_unknown_distance_is_the_largest_that_is_known():
    values = squareform([0.2, np.nan, 9, 0.4, 9, 9])
    found = dendrograms.filled(values, np.array([1, 1, 1, 0], bool))
    np.testing.assert_array_equal(found, squareform([0.2, 0.4, 0.4]))


def test_the_proxy_for_von_neumann_leaves_out_each_edge_s_product_with_itself():
    A = dense.random_counts(3, 10, False, seed=0, mean=0.8)
    busy = (A > 0).sum(axis=(0, 1))
    shares = A / A.sum(axis=(1, 2), keepdims=True) * 2
    degrees = (shares.sum(axis=1) / np.sqrt(busy))[:, :6]
    ties = (shares / np.sqrt(np.add.outer(busy, busy) / 2))[:, :6, :6]
    products = degrees @ degrees.T + np.einsum("aij,bij->ab", ties, ties) / 0.6
    lengths = (degrees**2 - ((shares**2).sum(axis=1) / busy)[:, :6]).sum(axis=1)
    expected = squareform(np.add.outer(lengths, lengths) - 2 * products, checks=False)
    found = by_similarity._laplacian_distances(to_tensor(A))(np.arange(10) < 6)
    np.testing.assert_allclose(found, squareform(expected - expected.min()), atol=1e-12)


@pytest.mark.parametrize("method", ["jaccard", "coverage", "degree"])
def test_a_sample_with_all_nodes_has_the_distances_of_the_network(method):
    A = np.sign(dense.random_counts(4, 12, False, seed=0))
    similarity = nxm.layer_similarity(A, method=method).matrix
    distances = 1 - (similarity + similarity.T) / 2
    found = by_similarity.by_similarity(to_tensor(A), method, 0, 1)
    np.testing.assert_allclose(found.distances, distances, atol=1e-12)
    lengths = np.sqrt(np.abs(distances))
    np.testing.assert_allclose(found.on_nodes(np.ones(12, bool)).lengths, lengths, atol=1e-7)
    assert found.share == (0.5 if method in ("jaccard", "coverage") else 0.25)


def test_samples_of_fingerprints_have_the_angles_that_those_estimate():
    A = np.sign(dense.random_counts(3, 12, False, seed=0))
    similarity = nxm.layer_similarity(A, method="simhash", seed=0)
    found = by_similarity._measure_on_nodes(similarity, to_tensor(A))(np.ones(12, bool))
    np.testing.assert_allclose(found, similarity.matrix, atol=0.03)


@pytest.mark.parametrize("largest_dense", [0, 10**6])
def test_products_among_some_nodes_are_those_of_their_subgraphs(largest_dense, monkeypatch):
    monkeypatch.setattr(stability, "_LARGEST_DENSE", largest_dense)
    A = dense.random_counts(3, 10, True, seed=0)
    tensor = to_tensor(A)
    keys = tensor.pair_keys(tensor.source, tensor.target)
    found = stability.TieProducts(tensor, keys, tensor.counts).among(np.arange(10) < 6)
    np.testing.assert_allclose(found, np.einsum("aij,bij->ab", *[A[:, :6, :6]] * 2))


@pytest.mark.parametrize(
    ("n", "mean", "is_settled"),
    [(8, 0.72, True), (8, 0.74, False), (8, 0.9, False), (16, 0.86, True), (16, 0.84, False),
     (56, 0.8, False), (64, 0.8, True)],
)  # fmt: skip
def test_sampling_stops_two_standard_errors_from_the_threshold(n, mean, is_settled):
    assert stability._is_settled([mean - 0.1, mean + 0.1] * (n // 2)) == is_settled


def test_stability_is_the_mean_rand_index_of_the_samples_with_strays_alone():
    together, crossed = squareform([1, 9, 9, 9, 9, 1.0]), squareform([9, 1, 9, 9, 1, 9.0])
    stray = Resampled(together, "average", np.array([True, False, False, False]))
    samples = itertools.cycle([Resampled(crossed, "average"), stray])
    tensor = to_tensor([nx.path_graph(8)] * 5 + [nx.Graph()])
    is_clustered = np.arange(6) < 4
    clustering = Clustering(is_clustered, None, None, 2, tensor, lambda _: next(samples))
    group = np.array([0, 0, 1, 1, 2, 3])
    indices = [adjusted_rand_score(group[:5], own) for own in ([0, 1, 0, 1, 2], [3, 0, 1, 1, 2])]
    assert stability.stability(clustering, group) == pytest.approx(np.mean(indices))
    assert stability.stability(replace(clustering, on_nodes=None), np.arange(6)) == 1


@pytest.mark.parametrize(("n_upsets", "expected"), [(0, 1), (1, 0.75), (2, 0.5)])
def test_groups_that_some_samples_upset_are_not_clear(n_upsets, expected, monkeypatch):
    monkeypatch.setattr(stability, "_is_settled", lambda indices: len(indices) == 16)
    together, crossed = squareform([1, 9, 9, 9, 9, 1.0]), squareform([9, 1, 9, 9, 1, 9.0])
    samples = iter(Resampled(x, "average") for x in [crossed] * n_upsets + [together] * 16)
    tensor = to_tensor([nx.path_graph(8)] * 4)
    clustering = Clustering(np.ones(4, bool), None, None, 2, tensor, lambda _: next(samples))
    assert stability.stability(clustering, np.array([0, 0, 1, 1])) == pytest.approx(expected)


def test_steps_must_fit_as_well_as_a_ramp():
    group = np.array([0, 0, 0, 1, 1, 1])
    ramp = np.abs(np.arange(6.0)[:, None] - np.arange(6))
    steps = 3.0 * (group[:, None] != group)
    bent = ramp**1.1  # or the two outermost layers are tied, and rounding orders them
    samples = np.array([share * steps + (1 - share) * bent for share in np.linspace(0, 1, 11)])

    def fit(model, sample):
        """The length of the projection, beside a constant or beside a term for each layer."""
        models = squareform(model) - squareform(model).mean(), squareform(layer_residuals(model))
        return max(own @ squareform(sample) / linalg.norm(own) for own in models)

    expected = [fit(steps, sample) >= fit(ramp, sample) for sample in samples]
    assert 2 < sum(expected) < 9
    assert stability._fits_as_well_as_gradient(group, samples).tolist() == expected


def test_a_sample_has_its_share_of_the_isolated_nodes_and_the_next_is_its_opposite():
    G = nx.gnm_random_graph(20, 60, seed=0)
    G.add_nodes_from(range(20, 28))
    first, second = itertools.islice(stability.node_samples(to_tensor([G]), 0.25, rng()), 2)
    assert (first[:20].sum(), first[20:].sum()) == (5, 2)
    assert not (first & second)[:20].any()


def test_a_sample_has_the_nodes_with_the_highest_sums_over_two_steps():
    G = nx.gnm_random_graph(30, 70, seed=1)
    tensor, A = to_tensor([G]), nx.to_numpy_array(G)
    sums = np.zeros(30)
    sums[stability._by_position(tensor)] = rng().standard_normal(30)
    step = (A + 2 * np.eye(30)) / linalg.norm(A + 2 * np.eye(30), axis=1, keepdims=True)
    sums = step @ (step @ sums - np.mean(step @ sums))
    found = next(stability.node_samples(tensor, 0.5, rng()))
    assert found.tolist() == (sums > np.median(sums)).tolist()


@pytest.mark.parametrize("directed", [False, True])
def test_the_auc_of_a_dropped_layer_ranks_by_votes_then_reverses_then_degrees(directed):
    A = np.sign(dense.random_counts(3, 14, directed, seed=0))
    found = nxm.layers_to_keep(A, 2, keep=[0, 1], seed=0).table.row(2)["auc"]
    votes = A[0] + A[1]
    degree = votes.sum(axis=0) + votes.sum(axis=1) + 1
    scores = votes * 10**6 + np.sign(votes.T) * 10**4 + np.outer(degree, degree)
    is_pair = ~np.eye(14, dtype=bool)
    assert found == pytest.approx(roc_auc_score(A[2][is_pair], scores[is_pair]))


@pytest.mark.parametrize(("n_mirrored", "backwards"), [(6, [1]), (5, [])])
def test_a_mirror_has_less_than_half_of_the_unshared_edges_once_reversed(n_mirrored, backwards):
    # As they are, all 20 edges are unshared. Reversing takes away two for each mirrored one.
    lends = nx.DiGraph((k, k + 20) for k in range(20 - n_mirrored))
    borrows = nx.DiGraph((k + 20, k) for k in range(n_mirrored))
    assert nxm.layers_to_keep([lends, borrows]).reversed == backwards
