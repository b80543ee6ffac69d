"""The rounds of belief propagation and the result's figures, beside dense formulas."""

import networkx as nx
import numpy as np
import pytest
from scipy import special

from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.communities import beliefs, coupled
from nx_multilayer_recon.communities.copies import Copies
from nx_multilayer_recon.communities.ties import ties_of
from tests import dense

N = 8
A = dense.random_counts(2, N, True, seed=0, mean=0.9)
A /= np.ma.masked_equal(A, 0).mean(axis=(1, 2)).data[:, None, None]
GROUP = np.repeat(np.arange(N) // 4, 2)  # of each slot: a node's two copies come in turn


def copies_of(layers, steps=(0, 1)):
    steps = None if steps is None else np.array(steps)
    return Copies.of(ties_of(to_tensor(layers))[0], steps, np.random.default_rng(0))


def test_first_chances_give_a_fifth_to_the_communities_of_a_slot_s_links():
    links = sum(np.kron(a + a.T, np.diag(layer)) for a, layer in zip(A, np.eye(2), strict=True))
    links += np.kron(np.eye(N), 1 - np.eye(2))
    own = np.eye(2)[GROUP]
    expected = 0.8 * own + 0.2 * links @ own / links.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(beliefs._candidates(copies_of(A), GROUP).toarray(), expected, 1e-6)


def test_a_sweep_sets_each_link_s_gain_against_what_degrees_predict():
    state = beliefs._Propagation(copies_of(A), GROUP, resolution=0.7)
    weights, coupling = np.array([0.5, 1.2]), 0.9
    state.weigh_edges(weights)
    state.weigh_couplings(np.full(N, coupling))
    before = state.chances.toarray().reshape(N, 2, 2).swapaxes(0, 1)  # layers x nodes x communities

    log_odds = np.log1p(np.expm1(coupling) * before[::-1])
    for layer, (a, own) in enumerate(zip(A, before, strict=True)):
        for edges in a, a.T:
            log_odds[layer] += np.log1p(np.expm1(weights[layer] * edges)[:, :, None] * own).sum(1)
        null = np.outer(a.sum(axis=1), a.sum(axis=0)) / a.sum()
        log_odds[layer] -= 0.7 * weights[layer] * (null + null.T) @ own
        assert state.expected()[layer] == pytest.approx(np.sum(null * (own @ own.T)))
    new = special.softmax(log_odds, axis=2)

    assert state.sweep() == pytest.approx(np.abs(new - before).sum() / (2 * N), rel=1e-4)
    after = state.chances.toarray().reshape(N, 2, 2).swapaxes(0, 1)
    np.testing.assert_allclose(after, (before + new) / 2, 1e-4)

    # A coupling's message moves most of the way to the chances that its end has without it.
    without = special.softmax(log_odds - np.log1p(np.expm1(coupling) * before[::-1]), axis=2)
    messages = 0.3 * before + 0.7 * without
    assert state.agreement() == pytest.approx(messages.prod(axis=0).sum(axis=1), rel=1e-4)


def test_the_prior_of_a_sure_partition_is_that_of_a_chain_which_keeps_or_draws_anew():
    group = np.array([[0, 0, 0, 1, 1, 1, 1, 1], [0, 0, 1, 1, 1, 1, 1, 1]]).T.ravel()
    state = beliefs._Propagation(copies_of(A), group, 1)
    state.chances.data = np.float32(state.chances.data > 0.5)
    state.messages = state.chances.data.take(state.entries)
    first, second = group.reshape(N, 2).T
    share = np.array([5, 11]) / 16
    expected = np.log(share[first] * (0.6 * (first == second) + 0.4 * share[second])).sum()
    assert state.log_prior(np.full(N, 0.6), np.ones(N)) == pytest.approx(expected)


def test_fixed_weights_keep_their_ratio_and_get_the_scale_that_fits_best():
    copies = copies_of([nx.caveman_graph(3, 8), nx.ring_of_cliques(3, 8)])
    group = copies.ties.slot_node // 8
    free = beliefs.beliefs_from(copies, group, 1, None).layer_weights
    ratio = np.array([1, 0.5])
    scale = np.linalg.lstsq((ratio * copies.sizes**0.5)[:, None], free * copies.sizes**0.5)[0]
    found = beliefs.beliefs_from(copies, group, 1, ratio).layer_weights
    assert found == pytest.approx(scale * ratio, rel=0.01)


@pytest.mark.parametrize(("steps", "factor"), [(np.arange(3), 1), (None, 2 / 3)])
def test_the_coupling_is_given_in_edges_of_mean_weight(steps, factor, monkeypatch):
    def given(copies, *arguments):
        return plain(copies, *arguments)._replace(layer_weights=np.array([1, 2, 4]), coupling=5)

    plain = beliefs.beliefs_from
    monkeypatch.setattr(coupled, "beliefs_from", given)
    ties, _ = ties_of(to_tensor([nx.path_graph(4), nx.cycle_graph(4), nx.complete_graph(4)]))
    found = coupled.coupled_partitions(ties, np.zeros(4, int), np.ones(3), 1, steps, True, None, 0)
    assert found.coupling == pytest.approx(factor * 5 * 13 / (3 + 2 * 4 + 4 * 6))
