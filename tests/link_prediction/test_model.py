import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.special import logit

import nx_multilayer_recon as nxm
from benchmarks.links import hits
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon._kernels import em
from nx_multilayer_recon.link_prediction import candidates
from nx_multilayer_recon.link_prediction.gaps import gap
from nx_multilayer_recon.link_prediction.gaps.one_layer import shapes_of_gaps
from nx_multilayer_recon.link_prediction.negatives import sample_negatives

WHOLE = nx.random_geometric_graph(150, 0.16, seed=0)


def sample(G, share, seed):
    rng, H = np.random.default_rng(seed), nx.create_empty_copy(G, with_data=False)
    H.add_edges_from(edge for edge in G.edges if rng.random() < share)
    return H


M = {"work": sample(WHOLE, 0.6, 1), "lunch": sample(WHOLE, 0.5, 2)}


@pytest.fixture(scope="module")
def model():
    return nxm.fit_link_model(M, "work", missing_share=0.4, seed=0)


def test_expected_hits_come_true(model):
    for n in (50, 300):
        links = model.top(n)
        assert model.expected_hits(links) == pytest.approx(sum(p for *_, p in links))
        real = sum(WHOLE.has_edge(u, v) for u, v, _ in links)
        assert model.expected_hits(links) == pytest.approx(real, rel=0.12)
    assert 0.38 < model.missing_share_bound < 0.52
    assert "40% of its links taken as missing" in repr(model)


def test_the_share_changes_the_probabilities_but_not_their_order(model):
    usual = nxm.fit_link_model(M, "work", seed=0)
    assert usual.missing_share == 0.2
    assert [link[:2] for link in usual.top(200)] == [link[:2] for link in model.top(200)]
    assert usual.expected_hits(usual.top(300)) < 0.7 * model.expected_hits(model.top(300))


def test_the_default_share_keeps_below_the_bound():
    complete = nxm.fit_link_model([nx.caveman_graph(12, 9)], 0, seed=0)
    assert complete.missing_share == complete.missing_share_bound < 0.1
    with pytest.warns(UserWarning, match="missing at random"):
        nxm.fit_link_model([nx.caveman_graph(12, 9)], 0, missing_share=0.5, seed=0)


def test_queries_fit_nothing_and_the_wrappers_agree(model, monkeypatch):
    options = {"layer": "work", "missing_share": 0.4, "seed": 0}
    top, links = nxm.top_links(M, 5, **options), list(nxm.predict_links(M, **options))
    monkeypatch.delattr(em, "iterate")
    assert (model.top(5), list(model.predict())) == (top, links)
    assert pickle.loads(pickle.dumps(model)).top(5) == top


def test_reasons_are_in_words_and_add_up(model):
    for u, v, p in model.top(400)[::40]:
        reasons = model.explain(u, v).to_pandas().contribution
        assert reasons.sum() == pytest.approx(logit(p), abs=1e-9)
        n = len(list(nx.common_neighbors(M["work"], u, v)))
        assert any(text.startswith(f"{n or 'no'} common neighbour") for text in reasons.index)
        if M["lunch"].has_edge(u, v):
            assert reasons['linked in "lunch"'] > 0


def test_a_reversed_edge_is_named_as_such():
    G = sample(WHOLE.to_directed(), 0.8, 0)
    model = nxm.fit_link_model([G], 0, seed=0)
    for u, v, _ in model.top(300)[::30]:
        assert (model.leading_reason(u, v) == "the reverse edge exists") == G.has_edge(v, u)


def test_false_edges_are_suspected():
    false = [(u, u + 75) for u in range(75) if nx.shortest_path_length(WHOLE, u, u + 75) > 3][:8]
    G = nx.compose(M["work"], nx.Graph(false))
    links = nxm.fit_link_model(M | {"work": G}, "work", seed=0).suspect_links(10**6)
    assert sorted(link[:2] for link in links) == sorted(map(tuple, map(sorted, G.edges)))
    assert set(false) <= {link[:2] for link in links[:16]}


@pytest.mark.parametrize(
    ("missing", "gap"),
    [
        (nxm.unobserved(sources=range(30)), ("source", [0, 1])),
        (nxm.unobserved(touching=range(30), layers=0), ("node", [0])),
        (nxm.unobserved([(0, 1), (5, 9)], layers=0), ("pair", [0])),
        (nxm.unobserved(among=range(60)), ("both ways", [0, 1])),
    ],
)
def test_training_gaps_look_like_the_real_ones(missing, gap):
    tensor = to_tensor([G.to_directed() for G in M.values()], missing=missing)
    ((_, *found),) = shapes_of_gaps(candidates.Candidates.of(tensor, 0), np.random.default_rng(0))
    assert tuple(found) == gap


def test_the_links_of_non_respondents_are_listed_and_calibrated():
    G, absent = sample(WHOLE.to_directed(), 0.8, 0), range(0, 150, 4)
    model = nxm.fit_link_model([G], 0, missing=nxm.unobserved(sources=absent), seed=0)
    assert [link[:2] for link in model.predict()] == [(u, v) for u in absent for v in G if u != v]
    links = model.top(200)
    real = sum(G.has_edge(u, v) for u, v, _ in links)
    assert real > 120
    assert model.expected_hits(links) == pytest.approx(real, rel=0.12)


def test_an_attribute_places_a_node_without_edges():
    G = nx.planted_partition_graph(12, 8, 0.6, 0.01, seed=0)
    nodes = {node: {"house": f"h{node // 8}" if node % 10 else None} for node in G}
    network = nxm.MultilayerGraph([G], nodes=nodes | {"new": {"house": "h3"}})
    model = nxm.fit_link_model(network, 0, attributes="house", seed=0)
    with pytest.warns(UserWarning, match="no edge at .new.*touching="):
        best = model.top(7, nodes="new")
    assert {u for u, _, _ in best} == {24, 25, 26, 27, 28, 29, 31}
    assert model.leading_reason(*best[0][:2]) == 'the same "house", h3'
    with pytest.raises(nxm.InputError, match="did you mean 'house'"):
        nxm.fit_link_model(network, 0, attributes=["huose"])


@pytest.mark.parametrize("directed", [False, True])
def test_a_two_mode_layer_has_only_possible_pairs(directed):
    layers = [nx.bipartite.random_graph(60, 50, 0.1, seed=seed) for seed in (0, 1)]
    plain = [(nx.DiGraph if directed else nx.Graph)(list(G.edges)) for G in layers]
    cases = [(nxm.MultilayerGraph(plain, nodes=dict(layers[0].nodes(data=True))), None)]
    cases += [(nxm.MultilayerGraph(plain, nodes=range(110)), (range(60), range(60, 110)))]
    for network, between in cases + [(layers, None)] * (not directed):
        options = {"layer": 0, "between": between, "seed": 0}
        links = nxm.top_links(network, 10**6, predictor=nx.preferential_attachment, **options)
        assert len(links) == 60 * 50 - layers[0].number_of_edges()
        assert all((u < 60) != (v < 60) and (u < 60 or not directed) for u, v, _ in links)
    assert {link[:2] for link in nxm.predict_links(network, **options)} == {
        link[:2] for link in links
    }
    found = nxm.evaluate_link_prediction(
        network, nxm.predict_links, fraction=0.5, n_repeats=1, **options
    )
    assert found.auc == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"between": ([0, 1], [2, 3])}, r"edge \(0, 1\) of layer 'path' does not run between"),
        ({"between": ([0, 2], [1, 2, 3])}, "2 is in both sets"),
        ({"between": [0, 1, 2]}, "two sets of nodes"),
        ({"missing_share": 1}, "missing_share must be above 0 and below 1"),
    ],
)
def test_bad_arguments_name_the_cause(toy, options, cause):
    with pytest.raises(nxm.InputError, match=cause):
        nxm.fit_link_model(toy, "path", **options)


def test_top_finds_the_last_non_edges_of_a_nearly_complete_layer():
    A, gone = 1 - np.eye(1100), [(i, 1099 - i) for i in range(100)]
    A[tuple(np.transpose(gone))] = A[tuple(np.transpose(gone))[::-1]] = 0
    links = nxm.top_links([A, A], 200, layer=0, predictor=nxm.layer_overlap_index)
    assert [link[:2] for link in links] == gone


@pytest.mark.parametrize("missing", [None, nxm.unobserved(sources=range(0, 3000, 2))])
@pytest.mark.parametrize("nodes", [None, range(500)])
def test_top_is_never_short_among_isolated_nodes(missing, nodes):
    A = sparse.csr_array(([1], ([1], [3])), shape=(3000, 3000))
    links = nxm.fit_link_model([A], 0, missing=missing).top(30_000, nodes=nodes)
    assert len({link[:2] for link in links}) == 30_000
    assert all((not missing or u % 2 == 0) and (not nodes or min(u, v) < 500) for u, v, _ in links)


def test_the_expected_hits_of_a_large_half_known_layer_come_true(data):
    real, expected = hits("arXiv", "physics.data-an", 0.5, "edge")[5:7]
    assert expected == pytest.approx(real, rel=0.25)


def test_negatives_to_learn_from_reach_three_steps_and_still_stand_for_all():
    G = nx.random_regular_graph(3, 3000, seed=0)
    pairs = LayerPairs(to_tensor([G]), 0)
    *ends, weights = sample_negatives(pairs, 20_000, np.random.default_rng(0), to_learn=True)
    steps = {u: nx.single_source_shortest_path_length(G, u, 3) for u in G}
    is_far = np.array([steps[u].get(v) == 3 for u, v in pairs.tensor.nodes.labelled(*ends)])
    n_far = sum(list(found.values()).count(3) for found in steps.values()) / 2
    assert is_far.sum() > 2000
    assert weights[is_far].sum() == pytest.approx(n_far, rel=0.05)


def test_features_made_one_at_a_time_give_the_same_model(planted, monkeypatch):
    expected = nxm.top_links(planted, layer=0, seed=0)
    monkeypatch.setattr(gap, "_MOST_ENTRIES_SIDE_BY_SIDE", 0)
    assert nxm.top_links(planted, layer=0, seed=0, n_jobs=2) == expected


def test_a_non_respondent_is_not_said_to_have_no_ties():
    G = nx.gnm_random_graph(23, 90, seed=0, directed=True)
    G.remove_edges_from(list(G.out_edges(0)))
    model = nxm.fit_link_model([G], 0, missing=nxm.unobserved(sources=[0]), seed=0)
    reasons = model.explain(0, 1).column("contribution")
    assert f"out-degree unknown and in-degree {G.in_degree(1)}" in reasons
