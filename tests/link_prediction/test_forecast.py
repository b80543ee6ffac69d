import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon.link_prediction.slices import history

from .test_model import sample


def drifting(n_slices, seed=0, n=60, n_edges=150, kept=0.7):
    """Each slice keeps most edges of the last one, and draws the rest anew."""
    rng = np.random.default_rng(seed)
    pairs = list(nx.complete_graph(n).edges)
    slices = []
    edges = set()
    for _ in range(n_slices):
        edges = {edge for edge in sorted(edges) if rng.random() < kept}
        while len(edges) < n_edges:
            edges.add(pairs[rng.integers(len(pairs))])
        slices.append(nx.empty_graph(n))
        slices[-1].add_edges_from(sorted(edges))
    return slices


def test_the_order_of_the_layers_does_not_matter():
    slices = drifting(5)
    expected = nxm.fit_forecast(slices, seed=0).matrix()
    shuffled = 3, 0, 4, 2, 1
    by_name = {f"wave{8 + t}": slices[t] for t in shuffled}
    by_time = nxm.MultilayerGraph([slices[t] for t in shuffled], times=[7 * t for t in shuffled])
    by_time.add_layer(nx.cycle_graph(60), "has no time")
    assert np.array_equal(nxm.fit_forecast(by_name, seed=0).matrix(), expected)
    assert np.array_equal(nxm.fit_forecast(by_time, seed=0).matrix(), expected)


def test_waves_are_taken_in_the_order_of_their_names():
    waves = {2010 + t: {"asks": G} for t, G in enumerate(drifting(4))}
    backwards = nxm.Study(dict(reversed(waves.items())))
    expected = nxm.fit_forecast(waves, "asks", seed=0).matrix()
    assert np.array_equal(nxm.fit_forecast(backwards, "asks", seed=0).matrix(), expected)


def test_an_order_from_a_listing_is_refused_until_it_is_given():
    M = nxm.MultilayerGraph(dict(zip(["may", "jun", "jul"], drifting(3), strict=True)))
    M._is_ordered = False
    with pytest.raises(nxm.InputError, match="order in time"):
        nxm.fit_forecast(M.copy())
    assert nxm.fit_forecast(M.select(["may", "jun", "jul"])).top(1)


def test_a_gap_between_slices_counts_as_its_length(tmp_path):
    promised = real = 0
    for seed in range(3):
        *slices, truth = drifting(11, seed)
        model = nxm.fit_forecast({t: slices[t] for t in (0, 1, 2, 9)}, seed=0)
        links = model.top(150)
        promised += model.expected_hits(links)
        real += sum(truth.has_edge(u, v) for u, v, _ in links)
    assert promised == pytest.approx(real, rel=0.2)
    model.save(tmp_path / "model.npz")
    assert nxm.load_link_model(tmp_path / "model.npz").top(150) == links


def test_to_miss_the_last_wave_does_not_end_a_tie():
    slices = [nx.DiGraph(G) for G in drifting(5, kept=0.9)]
    absent = range(15)
    M = nxm.MultilayerGraph(slices, unobserved=nxm.unobserved(sources=absent, layers=[4]))
    last_seen = list(slices[3].out_edges(absent))
    assert nxm.fit_forecast(M, seed=0).expected_hits(last_seen) > 0.65 * len(last_seen)


def test_each_slice_follows_from_the_attributes_of_its_time():
    """Desks change at every wave, and those who share one are linked in the next."""
    rng = np.random.default_rng(0)
    desks = [rng.permutation(60) // 3 for _ in range(5)]
    slices = [nx.empty_graph(60) for _ in desks]
    for t, G in enumerate(slices):
        nx.set_node_attributes(G, {node: f"desk {desks[t][node]}" for node in G}, "desk")
        G.add_edges_from(np.argwhere(np.triu(desks[t - 1][:, None] == desks[t - 1], 1)).tolist())
    links = nxm.fit_forecast(slices, attributes=["desk"], seed=0).top(60)
    assert np.mean([desks[-1][u] == desks[-1][v] for u, v, _ in links]) > 0.9


def test_an_evaluation_shows_only_the_slices_that_came_before():
    slices = dict(enumerate(drifting(4), 2010))
    options = {"layer": 2012, "scheme": "forecast", "n_repeats": 1, "seed": 0}
    predictors = [nxm.predict_links, nxm.layer_overlap_index]
    expected = nxm.evaluate_link_prediction(slices, predictors, **options)
    found = nxm.evaluate_link_prediction(dict(reversed(slices.items())), predictors, **options)
    assert found.table.column("auc") == expected.table.column("auc")


def test_a_forecast_from_two_waves_has_the_right_total():
    waves = drifting(2, n=150, n_edges=600)
    assert nxm.fit_forecast(waves, seed=0).links_left()[0] == pytest.approx(600, rel=0.1)


def test_a_longer_history_than_was_learned_from_does_not_raise_the_total():
    """Two waves show more of the lasting ties than the one wave that the model learned from."""
    lasting = nx.random_geometric_graph(200, 0.14, seed=0)
    waves = [sample(lasting, 0.3, seed) for seed in range(2)]
    total = nxm.fit_forecast(waves, seed=0).links_left()[0]
    assert total == pytest.approx(0.3 * len(lasting.edges), rel=0.1)


def test_a_first_weekend_does_not_upset_the_forecast():
    week = drifting(5, kept=0.9)
    weekend = [nx.empty_graph(60)] * 2
    assert nxm.fit_forecast(week + weekend, seed=0).links_left()[0] == pytest.approx(150, rel=0.1)
    # Of a longer pause, as much is kept as an earlier one teaches. The last layer is the target.
    slices = week[:2] + weekend + week[2:] + 3 * weekend
    assert history(slices, None, None, None).tensor.n_layers == 5 + 2 + 2 + 1
    waves = [{"asks": G, "meets": G} for G in week + weekend]
    assert history(waves, "asks", None, None).tensor.n_layers == 2 * 5 + 1
