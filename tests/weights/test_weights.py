import json

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon.weights.conformal import Errors

N = 50
NOISE = 0.4


def trade(seed, kind=nx.DiGraph):
    """Return two layers whose log weights are node effects, a shared pair effect, and noise."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=N)
    logs = size[:, None] + size + rng.normal(size=(N, N))
    return {
        name: kind(
            (u, v, {"weight": float(np.exp(logs[u, v] + NOISE * rng.normal()))})
            for u, v in nx.gnp_random_graph(N, share, rng, directed=kind is nx.DiGraph).edges
        )
        for name, share in (("rye", 0.6), ("wheat", 0.9))
    }


def blanked(M):
    truth = {(u, v): weight for u, v, weight in list(M["rye"].edges(data="weight"))[::5]}
    for u, v in truth:
        del M["rye"][u][v]["weight"]
    return truth


@pytest.fixture(scope="module")
def model():
    return nxm.fit_weight_model(trade(0), "rye", seed=0)


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph])
def test_blank_weights_are_predicted_near_the_noise_and_covered(kind):
    M = trade(0, kind)
    truth = blanked(M)
    model = nxm.fit_weight_model(M, "rye", seed=0)
    assert len(list(model.predict())) == len(truth)
    errors = [np.log(weight / truth[u, v]) for u, v, weight in model.predict(truth)]
    assert NOISE < np.std(errors) < 0.75  # node effects alone leave more than 1
    covered = [low <= truth[u, v] <= high for u, v, low, high in model.intervals(truth)]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.06)


def test_an_interval_is_wider_where_the_other_layer_says_nothing(model):
    wheat = trade(0)["wheat"]
    pairs = list(nx.non_edges(trade(0)["rye"]))
    widths = np.array([np.log(high / low) for *_, low, high in model.intervals(pairs)])
    is_known = np.array([wheat.has_edge(*pair) for pair in pairs])
    assert widths[~is_known].mean() > 1.2 * widths[is_known].mean()


def test_a_unit_changes_nothing_but_that_unit(model):
    M = trade(0)
    for name, unit in (("rye", 1000), ("wheat", 0.003)):
        for *_, attributes in M[name].edges(data=True):
            attributes["weight"] *= unit
    pairs = [(u, u + 1) for u in range(N - 1)]
    found = [weight for *_, weight in nxm.predict_weights(M, pairs, layer="rye", seed=0)]
    assert found == pytest.approx([1000 * weight for *_, weight in model.predict(pairs)], rel=1e-3)


def test_wrong_weights_are_the_surprises():
    M = trade(1)
    wrong = list(M["rye"].edges)[::200]
    for u, v in wrong:
        M["rye"][u][v]["weight"] *= 1000
    found = nxm.fit_weight_model(M, "rye", seed=0).surprises(len(wrong))
    assert {link[:2] for link in found} == set(wrong)


def test_shuffled_weights_cannot_be_predicted():
    M = trade(2)
    weights = np.random.default_rng(0).permutation([w for *_, w in M["rye"].edges(data="weight")])
    nx.set_edge_attributes(M["rye"], dict(zip(M["rye"].edges, weights, strict=True)), "weight")
    rows = nxm.fit_weight_model(M, "rye", seed=0).table.rows
    assert abs(stats.spearmanr([row[2:] for row in rows])[0]) < 0.1


def test_the_median_factor_and_the_answers_for_known_edges_are_those_of_the_table(model):
    weights, predicted = np.array([row[2:] for row in model.table.rows]).T
    factor = np.exp(np.median(np.abs(np.log(weights / predicted))))
    assert model.median_factor == pytest.approx(factor, rel=1e-4)
    assert f"{len(weights):,} known edges were predicted within a factor of {factor:.3g}" in repr(
        model
    )
    found = [weight for *_, weight in model.predict(row[:2] for row in model.table.rows)]
    assert found == pytest.approx(predicted, rel=1e-5)
    assert model.table.row(model.table.rows[5][:2])["weight"] == weights[5]
    assert model.explain(3, 3).rows == [("no possible pair", 0)]


def test_the_reasons_multiply_to_the_weight(model):
    ((*_, weight),) = model.predict([(3, 4)])
    assert np.prod([row[1] for row in model.explain(3, 4).rows]) == pytest.approx(weight)


def test_a_saved_model_gives_the_same_answers(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = nxm.load_weight_model(tmp_path / "model")
    pairs = [(u, u + 1) for u in range(N - 1)]
    assert list(loaded.intervals(pairs)) == list(model.intervals(pairs))
    assert loaded.surprises(5) == model.surprises(5)
    with pytest.raises(nxm.FileFormatError, match="link model"):
        nxm.load_link_model(tmp_path / "model")


def test_a_two_mode_layer_of_counts():
    G = nx.bipartite.random_graph(30, 40, 0.5, seed=0)
    for u, v in G.edges:
        G[u][v]["weight"] = (1 + u % 3) * (1 + v % 4)
    assert nxm.fit_weight_model([G], 0, seed=0).median_factor < 1.1


def test_too_few_weights_are_refused():
    with pytest.raises(nxm.InputError, match="weight"):
        nxm.fit_weight_model([nx.karate_club_graph(), nx.path_graph(30)], 1)


def test_the_plot_has_a_point_for_each_edge(model):
    (ax,) = nxm.draw_weights(model).axes
    assert sum(len(line.get_xdata()) for line in ax.lines[:2]) == len(model.table)


def test_intervals_are_written_only_under_their_own_names(model, tmp_path):
    path = tmp_path / "intervals.csv"
    with pytest.raises(nxm.InputError, match="columns="):
        nxm.write_links(model.intervals([(3, 4)]), path)
    nxm.write_links(model.intervals([(3, 4)]), path, columns=["low", "high"])
    header, row = path.read_text("utf-8-sig").splitlines()
    assert header == "source,target,low,high"
    assert tuple(map(float, row.split(","))) == next(model.intervals([(3, 4)]))


@pytest.mark.parametrize("level", [0.5, 0.8, 0.97])
def test_intervals_hold_the_level_that_is_asked_for(model, level):
    truth = {(u, v): weight for u, v, weight, _ in model.table.rows}
    covered = [low <= truth[u, v] <= high for u, v, low, high in model.intervals(truth, level)]
    assert np.mean(covered) == pytest.approx(level, abs=0.02)


@pytest.mark.parametrize(("n", "level"), [(10, 0.9), (15, 0.9), (25, 0.95), (120, 0.99)])
def test_few_errors_hold_their_level(n, level):
    rng = np.random.default_rng(n)
    samples = (Errors(rng.normal(size=n), np.zeros(n), np.ones(n)) for _ in range(500))
    bounds = np.hstack([errors.bounds(np.zeros(1), np.ones(1), level) for errors in samples])
    low, high = stats.norm.cdf(bounds)
    assert 1 - np.mean(high - low) == pytest.approx(1 - level, rel=0.15)


def test_a_level_that_few_edges_cannot_vouch_for_is_unbounded(tmp_path):
    rye = trade(0)["rye"]
    model = nxm.fit_weight_model([nx.restricted_view(rye, [], list(rye.edges)[15:])], 0, seed=0)
    ((*_, low, high),) = model.intervals([(0, 1)], 0.9)
    assert 0 < low < high < np.inf
    model.save(tmp_path / "model")
    intervals = list(nxm.load_weight_model(tmp_path / "model").intervals([(0, 1), (0, 0)], 0.99))
    assert intervals == [(0, 1, 0, np.inf), (0, 0, 0, 0)]
    nxm.write_links(intervals, tmp_path / "out.csv", columns=["low", "high"])
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[1] == "0,1,0.0,inf"


def test_counts_get_whole_bounds_and_amounts_do_not(model):
    counts = nxm.fit_weight_model([nx.les_miserables_graph()], 0, seed=0)
    for fitted, is_whole in ((counts, True), (model, False)):
        least = min(row[2] for row in fitted.table.rows)
        pairs = [row[:2] for row in fitted.table.rows]
        multiples = np.array([high for *_, high in fitted.intervals(pairs)]) / least
        assert (np.median(np.abs(multiples - multiples.round())) < 1e-3) == is_whole


@pytest.mark.parametrize("name", ["counts", "directed_amounts"])
def test_released_models_keep_their_weights_and_intervals(data, name):
    folder = data.parent / "released" / "weight_models_v1"
    if not folder.is_dir():
        pytest.skip("the released files are not here")
    expected = json.loads((folder / "expected.json").read_text())[name]
    model = nxm.load_weight_model(folder / f"{name}.npz")
    pairs = [tuple(row[:2]) for row in expected]
    found = [
        (weight, low, high)
        for (*_, weight), (*_, low, high) in zip(
            model.predict(pairs), model.intervals(pairs), strict=True
        )
    ]
    np.testing.assert_allclose(found, [row[2:] for row in expected], rtol=1e-3)
