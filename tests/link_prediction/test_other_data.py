"""Models and splits on data that they were not made from, and what models say of themselves."""

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon.link_prediction import slices
from nx_multilayer_recon.link_prediction.candidates import Candidates
from nx_multilayer_recon.link_prediction.evaluation import reciprocal_ranks, splits
from nx_multilayer_recon.link_prediction.features import LayerContext, NetworkView
from nx_multilayer_recon.link_prediction.gaps import kinds


def as_set(ends):
    return set(map(tuple, np.transpose(ends[:2]).tolist()))


def forecast_context(M, relation=None):
    tensor, recipe, _ = slices.history(M, relation, None, None)
    return LayerContext(NetworkView(tensor, 0), tensor.n_layers - 1, recipe)


def test_a_forecast_takes_other_slices_with_their_own_times():
    own = forecast_context([nx.path_graph(4)] * 2)
    other = nxm.MultilayerGraph([nx.path_graph(n) for n in (3, 4, 5, 6)], times=[0, 2, 4, 10])
    tensor, layer, recipe = kinds.NEXT_SLICE.arrange(own, other, None, None)
    assert (tensor.layer_sizes().tolist(), layer) == ([2, 3, 4, 5, 0], 4)
    assert np.diff(recipe.times).tolist() == [1, 1, 3, 1]
    with pytest.raises(nxm.InputError, match="same direction"):
        kinds.NEXT_SLICE.arrange(own, [nx.path_graph(4, nx.DiGraph)] * 2, None, None)


def test_other_waves_are_put_in_the_model_s_order_and_a_relation_that_one_lacks_is_unobserved():
    own = forecast_context([{"a": nx.path_graph(3), "b": nx.path_graph(4)}] * 2, "b")
    other = [{"b": nx.path_graph(5), "a": nx.path_graph(2)}, {"b": nx.path_graph(4)}]
    tensor, layer, recipe = kinds.NEXT_SLICE.arrange(own, other, None, None)
    assert tensor.layer_sizes().tolist() == [1, 4, 0, 3, 0]
    assert tensor.is_layer_observed().tolist() == [True, True, False, True, True]
    assert (layer, recipe.relation, recipe.closest) == (4, 1, (0,))


def test_the_next_slice_has_the_sides_of_the_latest_with_edges():
    context = forecast_context([nx.path_graph(5), nx.complete_bipartite_graph(2, 3)])
    assert context.tensor.sides["next slice"].tolist() == [0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("later", "n_rivals"), [([(0, 3)], 3), ([(1, 3)], 11), ([(0, 3), (1, 3)], 14)]
)
def test_later_edges_are_ranked_among_the_kind_of_pair_where_they_lie(later, n_rivals):
    # Of 20 pairs, 4 are edges and 4 are unknown.
    G = nx.cycle_graph(5, nx.DiGraph)
    tensor = to_tensor([G], missing=nxm.unobserved(sources=[0]))
    pairs = LayerPairs(tensor, 0)
    edges = splits.later_edges(nx.DiGraph([*later, (1, 2)]), pairs, 0)
    split = splits.Splitter(tensor, pairs, "edge", 0.2, 99, [], edges).draw(
        np.random.default_rng(0)
    )
    assert as_set(split.hidden) == set(later)
    assert len(as_set(split.negatives)) == n_rivals
    assert split.missing_share == len(later) / (4 + len(later))


def test_an_undirected_graph_of_later_edges_counts_both_ways_in_a_directed_layer():
    pairs = LayerPairs(to_tensor([nx.path_graph(3, nx.DiGraph)]), 0)
    assert as_set(splits.later_edges(nx.Graph([(0, 1), (0, 2)]), pairs, 0)) == {
        (1, 0),
        (0, 2),
        (2, 0),
    }


def test_the_rivals_of_an_edge_in_a_hole_lie_in_that_hole():
    tensor = to_tensor([nx.gnm_random_graph(30, 90, seed=0)])
    rng = np.random.default_rng(0)
    split = splits.Splitter(tensor, LayerPairs(tensor, 0), "pair", 0.2, 30, []).draw(rng)
    assert not split.has_all_rivals
    found = reciprocal_ranks.questions_about(split, 10**4, rng)
    ends = set(split.hidden.ravel().tolist())
    in_hole = as_set(np.hstack(list(split.under.listed()))) - as_set(split.hidden)
    assert as_set(found.rivals) == {
        (u, v) for u, v in in_hole if u < v and not ends.isdisjoint((u, v))
    }


@pytest.mark.parametrize(("n_seen", "is_unknown"), [(2, True), (3, False)])
def test_a_node_with_at_most_a_twentieth_of_its_pairs_seen_is_unknown(n_seen, is_unknown):
    missing = nxm.unobserved([(0, v) for v in range(1 + n_seen, 42)])
    own = Candidates.of(to_tensor([nx.cycle_graph(42, nx.DiGraph)], missing=missing), 0)
    found = own.are_unknown_nodes(np.array([0, 5]), np.array([5, 0]))
    assert found.tolist() == [[is_unknown, False], [False, False]]


def test_models_say_what_they_rest_on_and_why_a_pair_is_ruled_out():
    M = {"a": nx.path_graph(5), "b": nx.cycle_graph(5)}
    models = nxm.fit_link_models(M, missing_share=0.3, seed=0)
    assert repr(models) == (
        "<LinkModels of 2 layers: 30% of their links taken as missing; their probabilities hold if "
        "links are missing at random>"
    )
    assert models.table.rows == [("a", 4, "a fixed rule"), ("b", 5, "a fixed rule")]
    model = nxm.fit_link_model(M, "a", found=[], absent=[(0, 2)], seed=0)
    assert model.explain(2, 0).rows == [("tested, and absent", -np.inf)]
    assert model.explain(1, 1).rows == [("no possible pair", -np.inf)]
    assert "from a fixed rule, with 20% of the links" in repr(nxm.predict_links(M, layer="a"))
