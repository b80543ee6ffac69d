import networkx as nx
import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.linalg import logm
from sklearn.metrics import adjusted_rand_score, silhouette_score

import nx_multilayer_recon as nxm
from benchmarks.clumped import drifting, sampled, teams
from benchmarks.layers import RELATION_OF, labels, regrouped
from benchmarks.networks import network, village_reports
from benchmarks.null_networks import edge_sample
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.dependence.groups.dendrograms import without_layer_terms
from nx_multilayer_recon.dependence.groups.stability import _seriation, node_samples
from nx_multilayer_recon.similarity import von_neumann


@pytest.mark.parametrize(("model", "n"), [("redundant", 1), ("dependent", 2), ("independent", 6)])
def test_the_number_of_groups_comes_from_the_data(model, n):
    A = nxm.to_numpy_array(nxm.planted_matrices(90, 6, 4, model=model, mean_degree=14, seed=0))
    thinned = np.triu(A * (np.linspace(0.3, 1, 6) > np.random.default_rng(0).random(A.shape).T).T)
    found = nxm.group_layers(np.sign(thinned + thinned.mT), method="nntuck", seed=0)
    assert sorted(found.groups) == [[*range(first, 6, n)] for first in range(n)]
    assert found.is_clear == (n < 6)


@pytest.mark.parametrize("name", ["airlines", "FAO, largest"])
def test_the_parts_of_real_layers_come_together(data, name):
    assert regrouped(name, "nntuck", seed=0) >= 0.9


def test_cuts_and_silhouettes_are_those_of_the_libraries():
    M = nxm.planted_matrices(60, 7, 3, model="dependent", n_layer_groups=3, seed=0)
    for n in range(2, 7):
        found = nxm.group_layers(M, n, method="jaccard")
        labels = hierarchy.cut_tree(found.linkage, n).ravel()
        assert sorted(found.groups) == sorted([*np.flatnonzero(labels == g)] for g in set(labels))
        expected = silhouette_score(found.distances, labels, metric="precomputed")
        assert found.quality[n - 1] == pytest.approx(expected)


def test_merging_adds_the_layers_and_keeps_the_attributes(toy):
    found = nxm.group_layers(nxm.MultilayerGraph(toy, nodes={0: {"x": 1}}), 2, method="jaccard")
    merged = found.merged()
    assert list(merged.layers) == ["path + cycle", "star"]
    assert list(merged.layers["path + cycle"].edges(0, data="weight")) == [(0, 1, 2), (0, 3, 1)]
    assert merged.node_attributes()[0] == {"x": 1}
    assert list(found.to_pandas().loc["path"]) == [1, 3, "cycle", 0.25]


def entropy(A):
    rho = (np.diag(A.sum(axis=1)) - A) / A.sum() + 1e-14 * np.eye(len(A))
    return -np.trace(rho @ logm(rho)).real


def test_von_neumann_reducibility_follows_its_definition():
    A = nxm.to_numpy_array(nxm.planted_matrices(30, 5, 3, model="dependent", seed=0))
    distances = [
        (entropy(a / a.sum() + b / b.sum()) - (entropy(a) + entropy(b)) / 2) ** 0.5
        for i, a in enumerate(A)
        for b in A[i + 1 :]
    ]
    tree, found = hierarchy.ward(distances), nxm.group_layers(A, method="von_neumann")
    cuts = [hierarchy.cut_tree(tree, n).ravel() for n in range(1, 6)]
    means = [np.mean([entropy(A[cut == g].sum(axis=0)) for g in set(cut)]) for cut in cuts]
    q = 1 - np.array(means) / entropy(A.sum(axis=0))
    np.testing.assert_allclose(found.linkage, tree, rtol=1e-6)
    np.testing.assert_allclose(found.quality, q, atol=1e-9)
    assert len(found.groups) == q.argmax() + 1
    assert nxm.layer_similarity(A, method="von_neumann")[0, 1] == pytest.approx(1 - distances[0])


def test_estimated_entropies_are_near_the_exact_ones(monkeypatch):
    M = [nx.barabasi_albert_graph(700, 2, seed=0), nx.gnm_random_graph(700, 500, seed=0)]
    M.append(nx.compose(*M))
    exact = nxm.layer_similarity(M, method="von_neumann").matrix
    monkeypatch.setattr(von_neumann, "_LARGEST_EXACT", 0)
    estimated = nxm.layer_similarity(M, method="von_neumann").matrix
    assert 0 < np.abs(estimated - exact).max() < 0.01


@pytest.mark.parametrize("method", ["ties", "nntuck", "von_neumann", "robust_simhash", "coverage"])
@pytest.mark.parametrize(
    "M",
    [[nx.path_graph(3)], [nx.empty_graph(3)] * 2, [nx.path_graph(5), nx.Graph(), nx.path_graph(2)]],
)
def test_degenerate_networks_get_groups(M, method):
    found = nxm.group_layers(M, method=method, seed=0)
    assert sorted(sum(found.groups, list(found.left_out))) == list(range(len(M)))
    assert len(found.table) == len(M) - len(found.left_out)


@pytest.mark.parametrize("method", ["ties", "nntuck", "robust_simhash", "von_neumann"])
@pytest.mark.parametrize("model", ["dependent", "independent"])
def test_empty_layers_are_left_out_and_change_no_other_group(model, method):
    layers = dict(nxm.planted_multilayer_graph(90, 4, 3, model=model, seed=1).layers)
    usual = nxm.group_layers(layers, method=method, seed=0).groups
    found = nxm.group_layers({"a": nx.Graph()} | layers | {"b": nx.Graph()}, method=method, seed=0)
    assert (found.groups, found.left_out) == (usual, ("a", "b"))
    assert found.summary.endswith("Left out for having no edges: a and b.")


def test_empty_layers_count_as_no_group_and_stay_in_the_merged_network():
    layers = {"sunday": nx.Graph()} | dict(
        zip("abcd", samples(2, [0.6, 0.5]).values(), strict=True)
    )
    for M in layers, nxm.Study([layers, layers]):
        found = nxm.group_layers(M, 2)
        assert sorted(found.groups) == [["a", "b"], ["c", "d"]]
        assert sorted(found.merged().layers) == ["a + b", "c + d", "sunday"]
        assert len(nxm.group_layers(M, 5).groups) == 4
    sizes = nxm.group_layers(layers).table.column("edges")
    assert sizes == {name: layers[name].number_of_edges() for name in "abcd"}


def samples(n_sources, shares, directed=False):
    """Sample some unrelated graphs. Layer (k, share) comes from graph k."""
    rng = np.random.default_rng(0)
    sources = [nx.gnm_random_graph(150, 900, seed=k, directed=directed) for k in range(n_sources)]
    return {
        (k, share): edge_sample(G, int(900 * share), rng)
        for k, G in enumerate(sources)
        for share in shares
    }


def sources_of(found):
    return sorted([k for k, _ in names] for names in found.groups)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("shares", [(0.6, 0.2), (0.6, 0.3, 0.15), (0.7, 0.5, 0.4, 0.3, 0.2)])
@pytest.mark.parametrize("n_sources", [1, 2, 3])
def test_samples_of_one_graph_are_one_group_whatever_their_sizes(n_sources, shares, directed):
    found = nxm.group_layers(samples(n_sources, shares, directed))
    assert sources_of(found) == [[k] * len(shares) for k in range(n_sources)]
    assert found.is_clear
    assert f"form {n_sources} group" in str(found)


@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.6, 0.4, 0.3)])
def test_a_layer_with_a_little_in_common_stays_outside(shares):
    M = samples(1, shares)
    M[1, 1] = nx.gnm_random_graph(150, 500, seed=9)
    M[1, 1].add_edges_from(list(M[0, 0.6].edges)[:100])
    assert nxm.shared_ties(M).pvalues[0, -1] < 1e-6
    assert sources_of(nxm.group_layers(M)) == [[0] * len(shares), [1]]


def test_unrelated_layers_with_the_same_hubs_form_no_group():
    degrees = np.random.default_rng(0).pareto(2, 200) * 5 + 2
    M = [nx.expected_degree_graph(degrees, seed=k, selfloops=False) for k in range(8)]
    found = nxm.group_layers(M)
    assert (len(found.groups), found.is_clear) == (8, False)
    assert str(found).startswith("No grouping is clear")
    assert len(nxm.group_layers(M, 3).groups) == 3
    assert "No grouping is clear. The layers were cut into 3" in str(nxm.group_layers(M, 3))


def test_groups_by_ties_hang_on_no_seed_or_order():
    M = samples(3, (0.5, 0.3))
    first, second = nxm.group_layers(M, seed=0), nxm.group_layers(M, seed=1)
    assert (first.groups, first.stability) == (second.groups, second.stability)
    assert sources_of(nxm.group_layers(dict(reversed(M.items())))) == sources_of(first)


def test_a_number_of_communities_is_refused_where_it_would_do_nothing(toy):
    with pytest.raises(nxm.InputError, match='method="nntuck"'):
        nxm.group_layers(toy, n_communities=2)


@pytest.mark.parametrize("read", [village_reports, lambda number: network(f"village {number}")])
def test_a_village_has_four_pairs_of_questions_from_either_end(data, read):
    found = nxm.group_layers(read(1))
    assert [len({RELATION_OF[name] for name in names}) for names in found.groups] == [1] * 4
    assert found.stability > 0.9


def test_nntuck_gives_much_the_same_groups_for_any_seed(krackhardt):
    found = [labels(nxm.group_layers(krackhardt, method="nntuck", seed=s)) for s in (2, 6, 12)]
    assert all(1 < max(groups) < 21 for groups in found)
    assert min(adjusted_rand_score(found[0], other) for other in found[1:]) > 0.6


def test_a_sample_of_nodes_keeps_or_drops_whole_teams():
    rng = np.random.default_rng(0)
    drawn = node_samples(to_tensor([nx.caveman_graph(10, 20)]), 0.5, rng)
    n_kept = np.array([next(drawn) for _ in range(20)]).reshape(20, 10, 20).sum(axis=2)
    assert (n_kept.sum(axis=1) == 100).all()
    assert np.isin(n_kept, (0, 20)).mean() > 0.9  # by chance it would be 2 in a million
    drawn = node_samples(to_tensor([nx.complete_graph(20)]), 0.25, rng)
    shares = np.mean([next(drawn) for _ in range(200)], axis=0)
    np.testing.assert_allclose(shares, 0.25, atol=0.1)


@pytest.mark.parametrize("method", ["ties", "robust_simhash"])
def test_layers_that_tag_teams_at_random_form_no_clear_groups(method):
    draws = (teams(np.random.default_rng(run), 50, n=100, chance=0.5) for run in range(15))
    assert sum(nxm.group_layers(A, 2, method=method, seed=0).is_clear for A in draws) <= 1


def test_one_team_in_common_makes_no_clear_group():
    M = [nx.gnm_random_graph(200, 400, seed=k) for k in range(5)]
    for G in M[:2]:
        G.update(nx.complete_graph(15))
    found = nxm.group_layers(M)
    assert (found.groups[0], len(found.groups)) == ([0, 1], 4)
    assert found.stability == pytest.approx(0.5, abs=0.1)  # half of the samples have the team


@pytest.mark.parametrize("turnover", [0.15, 0.45, 0.65])
def test_layers_that_drift_form_no_clear_groups(turnover):
    found = nxm.group_layers(drifting(np.random.default_rng(0), turnover, degree=30))
    assert 1 < len(found.groups) < 8
    assert found.stability < 0.2
    assert "gradual change" in found.summary


def test_layers_that_soon_forget_are_put_within_a_place_of_their_order():
    steps = np.abs(np.arange(10)[:, None] - np.arange(10))
    rank = _seriation(without_layer_terms(1 - 0.5**steps))
    assert min(np.abs(way - np.arange(10)).max() for way in (rank, rank[::-1])) <= 1


def test_alike_layers_beside_an_outsider_are_no_gradient():
    A = drifting(np.random.default_rng(0), (0.02,) * 5 + (0.5,), n_layers=6, seen=0.8)
    found = nxm.group_layers(A)
    assert (found.groups, found.is_clear) == ([[0, 1, 2, 3, 4], [5]], True)


@pytest.mark.parametrize("method", ["ties", "cosine", "degree", "robust_simhash", "von_neumann"])
def test_eras_are_clear_groups_though_they_lie_in_a_row(method):
    A = drifting(np.random.default_rng(0), (0.3, 0.05) * 3, n=100, n_layers=6)
    found = nxm.group_layers(A, 3, method=method, seed=0)
    assert (sorted(found.groups), found.is_clear) == ([[0, 1], [2, 3], [4, 5]], True)


def test_groups_that_only_tied_distances_decide_are_not_clear():
    M = [nx.complete_graph(range(k, 60, 6)) for k in range(6)]
    assert nxm.group_layers(M, 3, method="jaccard").stability < 0.3


def test_thin_samples_of_one_graph_are_no_clear_group_by_von_neumann():
    for rng in np.random.default_rng(0).spawn(4):
        found = nxm.group_layers(sampled(rng), method="von_neumann")
        assert not (found.is_clear and len(found.groups) > 1)


def test_a_certain_but_slight_difference_makes_no_groups():
    rng = np.random.default_rng(0)
    luck = rng.random((4, 250, 250))
    luck[1::2] = np.where(rng.random((250, 250)) < 0.1, luck[::2], luck[1::2])
    A = np.triu((luck < 0.5) & (rng.random((250, 250)) < 0.5), 1)
    assert nxm.group_layers(A | A.mT).groups == [[0, 1, 2, 3]]  # two pairs share a tenth more
