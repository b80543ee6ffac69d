import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.link_prediction.gaps.gap import round_tables
from nx_multilayer_recon.weights.examples import earlier_slices

N = 30
PAIRS = [(u, v) for u in range(N) for v in range(N) if u != v]


def graph(logs, kind=nx.DiGraph):
    edges = zip(PAIRS, np.exp(logs).tolist(), strict=True)
    return kind((u, v, {"weight": weight}) for (u, v), weight in edges)


def flows(n_years, growth=0.0, seed=0):
    """Return years x pairs: random walks of log weights, whose steps are small for large flows."""
    rng = np.random.default_rng(seed)
    first = 3 * rng.normal(size=len(PAIRS))
    steps = 0.2 * np.exp(-first / 4) * rng.normal(size=(n_years, len(PAIRS)))
    return first + np.cumsum(steps + growth, axis=0)


def forecast(logs, year=None, **further):
    years = {2000 + number: graph(own) for number, own in enumerate(logs)}
    year = year or 2000 + len(logs)
    times = {name: name for name in [*years, year]}
    M = nxm.MultilayerGraph({year: nx.DiGraph()} | years | further, times=times)
    return nxm.fit_weight_model(M, year, seed=0)


def logs_of(model, pairs=PAIRS):
    return np.log([weight for *_, weight in model.predict(pairs)])


def is_covered(model, truth, pairs=PAIRS):
    low, high = np.log([bounds[2:] for bounds in model.intervals(pairs)]).T
    return (low <= truth) & (truth <= high)


@pytest.fixture(scope="module")
def model():
    return forecast(flows(5)[:4])


def test_the_largest_missing_flows_are_not_shrunk():
    *earlier, truth = flows(3)
    M = {number: graph(own) for number, own in enumerate([*earlier, truth + 5])}
    largest = np.argsort(-truth)[:40:2]
    pairs = [PAIRS[at] for at in largest]
    M[2].remove_edges_from(pairs)
    model = nxm.fit_weight_model(M, 2, seed=0)
    errors = logs_of(model, pairs) - truth[largest] - 5
    assert np.abs(errors).mean() < 1.3 * np.abs(earlier[-1] - truth)[largest].mean()
    assert model.explain(*pairs[0]).rows[-1][0] == 'its weight in "1", scaled'


def test_a_forecast_of_random_walks_is_as_good_as_the_last_step_and_covers(model):
    *_, last, truth = flows(5)
    assert np.std(logs_of(model) - truth) < 1.05 * np.std(last - truth)
    covered = is_covered(model, truth)
    assert covered.mean() == pytest.approx(0.9, abs=0.04)
    assert covered[truth > np.quantile(truth, 0.9)].mean() > 0.8


def test_a_forecast_learns_that_noise_does_not_last():
    rng = np.random.default_rng(0)
    *earlier, truth = 3 * rng.normal(size=len(PAIRS)) + rng.normal(size=(6, len(PAIRS)))
    assert np.std(logs_of(forecast(earlier)) - truth) < 0.87 * np.std(earlier[-1] - truth)


def test_distances_in_time_count():
    logs = flows(10)
    far = forecast(logs[:4], 2009)
    assert is_covered(far, logs[9]).mean() == pytest.approx(0.9, abs=0.06)


def test_half_of_the_common_growth_is_expected_to_go_on():
    logs = flows(4, growth=0.2)
    assert np.median(logs_of(forecast(logs)) - logs[-1]) == pytest.approx(0.1, abs=0.03)


def test_a_layer_without_a_time_is_a_covariate():
    distance = np.random.default_rng(1).normal(size=len(PAIRS))
    first, second, truth = flows(3) - np.arange(3)[:, None] * distance
    plain, informed = (
        np.std(logs_of(forecast([first, second], **further)) - truth)
        for further in ({}, {"distance": graph(distance)})
    )
    assert informed < 0.7 * plain


def test_no_slice_reaches_its_own_features_or_earlier_ones():
    def tables(logs):
        tensor = to_tensor([*map(graph, logs), nx.DiGraph()], "weight", None)
        rounds = earlier_slices(tensor, 4, tensor.timeline(), 0).rounds
        return [round_tables([tensor], each)[0] for each in rounds]

    changed = np.vstack([flows(4)[:2], flows(2, seed=1)])
    are_equal = list(map(np.array_equal, tables(flows(4)), tables(changed)))
    assert are_equal == [False, True, True]  # of the slices 3, 2 and 1


def test_a_forecast_lists_the_latest_edges_and_is_saved_whole(model, tmp_path):
    assert {link[:2] for link in model.predict()} == set(PAIRS)
    model.save(tmp_path / "model")
    loaded = nxm.load_weight_model(tmp_path / "model")
    assert list(loaded.intervals()) == list(model.intervals())
    assert repr(loaded) == repr(model)
    ((*_, weight),) = model.predict([(3, 4)])
    assert np.prod([row[1] for row in model.explain(3, 4).rows]) == pytest.approx(weight)
    inside, outside, _ = nxm.draw_weights(model).axes[0].lines
    assert len(outside.get_xdata()) / len(inside.get_xdata()) == pytest.approx(1 / 9, abs=0.05)


@pytest.mark.parametrize(("kind", "other"), [(nx.Graph, nx.DiGraph), (nx.DiGraph, nx.Graph)])
def test_an_empty_layer_takes_the_direction_of_the_slices(kind, other):
    slices = [graph(logs, kind) for logs in flows(2)]
    same, mixed = (nxm.fit_weight_model([*slices, last()], 2, seed=0) for last in (kind, other))
    assert logs_of(mixed) == pytest.approx(logs_of(same))


def test_what_cannot_be_forecast_is_refused(tmp_path):
    first, second = map(graph, flows(2))
    with pytest.raises(nxm.InputError, match="latest"):
        nxm.fit_weight_model({2000: first, 2002: second, 2001: nx.DiGraph()}, 2001)
    with pytest.raises(nxm.InputError, match="two earlier slices"):
        nxm.fit_weight_model([first, nx.DiGraph()], 1)
    nxm.write_edgelist({"rye": first, "oats": second, "corn": nx.DiGraph()}, tmp_path / "rows.csv")
    with pytest.raises(nxm.InputError, match="order in time"):
        nxm.fit_weight_model(nxm.read_network(tmp_path / "rows.csv"), "corn")
