"""Which layers guide a reconstruction of flows, and what they teach, against cases on paper."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import optimize

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.weights import model, prior
from nx_multilayer_recon.weights.likeness import Distances
from nx_multilayer_recon.weights.transport import Transport

from .test_formulas import shares_of_layers


def distances_of(steps, by_totals, monkeypatch, missing=None):
    """Layer 0 is the target, and `by_totals` gives the distances from a layer."""
    monkeypatch.setattr(Distances, "_by_totals", lambda _, layer: np.array(by_totals(layer), float))
    truth, *others = shares_of_layers(len(steps), 4)
    tensor = to_tensor([0 * truth, *others], missing=missing)
    return Distances(tensor, 0, np.array(steps, float), (truth.sum(axis=1), truth.sum(axis=0)))


@pytest.mark.parametrize(
    ("of_nearest", "missing", "follows_time"),
    [(0.4, None, True), (0.41, None, False), (0.41, [(0, 1, 1)], True)],
)
def test_time_spaces_the_layers_unless_the_nearest_has_plainly_other_totals(
    of_nearest, missing, follows_time, monkeypatch
):
    monkeypatch.setattr(Distances, "_is_time_the_better_guide", lambda _: True)
    by_totals = [np.inf, of_nearest, 0.2, 0.3, 0.1]  # the last has no time
    found = distances_of([10, 8, 4, 13, np.nan], lambda _: by_totals, monkeypatch, missing).to(0)
    assert found == pytest.approx([np.inf, 0.2, 0.6, 0.3, 0.1] if follows_time else by_totals)


@pytest.mark.parametrize("is_nearer_better", [True, False])
def test_each_guide_is_tried_on_a_layer_from_those_beyond_it(is_nearer_better, monkeypatch):
    tried = []

    def share_right(_, model, layer):
        tried.append((model, layer))
        return -model if is_nearer_better else model

    monkeypatch.setattr(Distances, "_share_right", share_right)
    found = distances_of([0, -1, -2, -3, -4, 1.5], lambda _: [9, 4, 3, 2, 1, 0], monkeypatch)
    assert tried == [(2, 1), (4, 1), (3, 2), (4, 2)]
    assert found._follows_time == is_nearer_better


@pytest.mark.parametrize(
    ("n_layers", "has_hole", "follows_time"), [(6, True, True), (6, False, False), (5, True, False)]
)
def test_where_three_trials_are_tied_time_guides_past_a_hole(
    n_layers, has_hole, follows_time, monkeypatch
):
    missing = [(0, 1, 1)] if has_hole else None
    found = distances_of(range(n_layers), lambda _: range(n_layers), monkeypatch, missing)
    assert found._follows_time == follows_time


def test_a_guide_is_judged_by_the_share_of_the_flow_that_it_puts_on_the_right_pair():
    A = np.zeros((3, 4, 4))
    A[1:, :2, 2:] = np.array([[[2, 1], [4, 8]], [[1, 1], [1, 1]]]) / [[[15]], [[4]]]
    found = Distances(to_tensor(A), 0, np.full(3, np.nan), (np.ones(4),) * 2)
    # An odds ratio of 4 with even totals is 1/3, 1/6, 1/6 and 1/3, against a quarter each.
    assert found._share_right(1, 2) == pytest.approx(5 / 6)


def prior_of(A, missing=None):
    tensor = to_tensor([0 * A[0], *A[1:]], missing=missing)
    return prior.FlowPrior(tensor, 0, np.full(len(A), np.nan), A[0].sum(axis=1), A[0].sum(axis=0))


@pytest.mark.parametrize(("scale", "is_dropped"), [(0.01, True), (1, False)])
def test_a_near_stand_in_does_not_see_the_layers_between_it_and_the_target(
    scale, is_dropped, monkeypatch
):
    place = scale * np.array([0, 1, 2, 3, -1.5])
    distances = np.where(np.eye(5), np.inf, np.abs(place[:, None] - place))
    monkeypatch.setattr(Distances, "to", lambda _, layer: distances[layer].copy())
    own = prior_of(shares_of_layers(5, 4))
    assert own._stand_ins == [1, 4, 2, 3]
    assert np.isinf(own._seen_from(2)).tolist() == [False, is_dropped, True, False, False]


def test_a_stand_in_teaches_on_the_pairs_that_it_observes_and_another_layer_links():
    A = shares_of_layers(3, 4)
    A[1, 0, 1] = A[1, 1, 2] = A[2, 2, 3] = 0
    own = prior_of(A, missing=[(0, 1, 1)])
    own._is_near = False
    trial = own._trials()[own._stand_ins.index(1)]
    teaches = A[2] > 0
    teaches[0, 1] = False
    assert trial.truth == pytest.approx(A[1][teaches] / A[1].sum())


def test_the_powers_are_a_poisson_ridge_regression_with_a_term_for_each_end(monkeypatch):
    rng = np.random.default_rng(0)
    u, v = np.divmod(np.arange(20), 5)
    features = rng.normal(size=(5, 20))
    truth = np.exp([0, 0.2, 1, 0.5, -0.4] @ features + 0.2 * rng.normal(size=20))
    truth /= truth.sum()
    X = np.vstack([features, np.eye(4)[u].T, np.eye(5)[v].T]).T

    def loss(terms):
        prior_mean = [0, 2 / 3, 2 / 3, 2 / 3, 0]
        return (
            np.exp(X @ terms).sum()
            - truth @ X @ terms
            + 0.01 * np.sum((terms[:5] - prior_mean) ** 2)
        )

    expected = optimize.minimize(loss, np.zeros(14), tol=1e-7).x[:5]
    trial = prior._Trial(Transport(u, v, np.ones(5), np.ones(5)), features, truth)
    own = SimpleNamespace(_trials=lambda: [trial], _to_target=np.ones(1))
    assert prior.FlowPrior._powers(own, 5) == pytest.approx(expected, abs=0.01)


def test_without_any_trial_the_prior_is_the_only_other_layer():
    A = shares_of_layers(2, 5)
    u, v = np.nonzero(A[1])
    own = prior_of(A)
    floor = 0.02 * min(own._to_target[1] / 0.1, 1)
    root = np.sqrt(A[1][u, v])
    assert own.on(u, v) == pytest.approx((root / root.mean() + floor) ** 2, rel=1e-5)


def test_without_other_layers_a_node_gets_about_three_flows():
    totals = dict(enumerate(np.random.default_rng(0).uniform(1, 2, 30)))
    G = nxm.reconstruct_flows([nx.empty_graph(30, nx.DiGraph)], 0, totals, totals)
    assert 90 <= G.size() < 90 + 2 * 30
    assert dict(G.out_degree(weight="weight")) == pytest.approx(totals)


def test_only_counts_are_put_on_a_log_scale():
    listed = [SimpleNamespace(reason=reason) for reason in ("common neighbours", *model.SIGNED)]
    table = np.full((len(listed), 2), [0.0, 9.999])
    found = model.on_log_scale(SimpleNamespace(listed=listed), table)
    assert np.exp(found[0]) == pytest.approx([0.001, 10])
    assert (found[1:] == [0, 9.999]).all()


def test_an_explanation_names_the_most_similar_layer_first():
    rng = np.random.default_rng(0)
    target, noise, more = rng.normal(size=(3, 25, 25))
    layers = {"far": noise, "near": target + more, "target": target}
    fitted = nxm.fit_weight_model({k: np.exp(x) for k, x in layers.items()}, "target", seed=0)
    assert 'its weight in "near" and "far"' in [row[0] for row in fitted.explain(0, 1).rows]


def test_a_gap_between_the_totals_is_not_laid_at_a_node_without_any():
    with pytest.raises(nxm.InputError, match="that of node 1"):
        nxm.reconstruct_flows([nx.empty_graph(3, nx.DiGraph)], 0, {1: 5, 2: 6}, {0: 10})
