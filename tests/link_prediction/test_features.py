"""Every feature against a dense formula. A feature without one, or a formula without one, fails."""

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon.link_prediction.features import Features
from nx_multilayer_recon.link_prediction.training import setting_of

from .. import dense
from ..dense import ratio

N, L = 24, 4
OFF_DIAGONAL = ~np.eye(N, dtype=bool)


def features_of(M, **options):
    features = Features(setting_of(LayerPairs(to_tensor(M, **options), 0), seed=0))
    found = features.of(*np.indices((N, N)).reshape(2, -1))
    return {feature.name: feature.values.reshape(N, N) for feature in found}


def rows_to_one(matrix, totals=None):
    return ratio(matrix, (matrix if totals is None else totals).sum(axis=1, keepdims=True))


def votes(counts, omega, directed):
    A, order = np.sign(counts), np.argsort(-omega)[:-1]
    X = A[1:].reshape(L - 1, -1).T / (1 if directed else 2**0.5)
    ridge = np.diag(0.5 * (X**2).sum(axis=0) + 1) ** 0.5

    def vote(weights):
        return np.tensordot(weights / np.sum(weights), A, 1)

    def regressed(target):
        y = np.append(target.ravel() / (1 if directed else 2**0.5), np.zeros(L - 1))
        return vote(np.append(0, optimize.nnls(np.vstack([X, ridge]), y)[0]))

    def alike(layers):
        shared, sizes = (layers[1:] * layers[0]).sum(axis=2), layers.sum(axis=2)
        weights = ratio(shared**2, sizes[1:] * sizes[0]) ** 2
        return ratio(weights, weights.sum(axis=0))[:, :, None]

    local = (A[1:] * alike(A)).sum(axis=0)
    relative = [np.log1p(layer / layer[layer > 0].mean()) for layer in counts]
    expected = {
        "equal vote": A[1:].mean(axis=0),
        "vote by overlap": vote(omega),
        "vote of the closest": vote(omega**4),
        "vote by regression": regressed(A[0]),
        "vote of the layers alike at a node": local + ((A[1:] * alike(A.mT).mT).sum(axis=0)),
        "vote by weight": np.tensordot(omega, relative, 1),
    } | {f"close layer {rank}": A[r] for rank, r in enumerate(order, 1)}
    if directed:
        expected["reverse edge"], expected["reverse equal vote"] = A[0].T, A[1:].mean(axis=0).T
        expected["reverse vote by regression"] = regressed(A[0].T).T
    return expected


def degrees(A, voted, blend, directed):
    def by_node(axis):
        degree, both, step = A.sum(axis), (A * voted).sum(axis), rows_to_one(blend)
        return {
            "degree": degree,
            "degree of neighbours": step @ degree,
            "active neighbours": step @ (degree > 0),
            "degree in other layers": voted.sum(axis),
            "votes that came true": (both + both.sum() / voted.sum()) / (voted.sum(axis) + 1),
            "edges without a vote": (degree - both + 0.5) / (degree + 1),
        }

    expected = {}
    for (name, out), into in zip(by_node(1).items(), by_node(0).values(), strict=True):
        ends = {"lower": np.minimum.outer(out, out), "higher": np.maximum.outer(out, out)}
        if directed:
            ends = {"source out": out[:, None], "source in": into[:, None]}
            ends |= {"target out": out[None], "target in": into[None]}
        expected |= {f"{name}, {end}": x * np.ones((N, N)) for end, x in ends.items()}
    return expected


def paths(A, own, others, directed):
    expected = {"common neighbours": np.sign(own) @ np.sign(own)}
    if directed:
        expected["directed path"], expected["common receivers"] = (
            A @ rows_to_one(A),
            A @ rows_to_one(A.T),
        )
        expected["path back"], expected["common senders"] = (
            A.T @ rows_to_one(A.T),
            A.T @ rows_to_one(A),
        )
        expected["receivers of like senders"] = A @ rows_to_one(A.T) @ rows_to_one(A)
    for where, share, n in [
        ("in the layer", 0, 6),
        ("mostly in the layer", 0.1, 8),
        ("in all layers", 1, 5),
    ]:
        G = own + share * others
        after = [G @ np.linalg.matrix_power(rows_to_one(G), k) for k in range(n)]
        sizes, restarted = (
            np.outer(G.sum(0), G.sum(0)),
            sum(0.8**k * x for k, x in enumerate(after)),
        )
        found = {f"{k} steps": after[k - 1] for k in (2, 3, 4)}
        found |= {f"{k} steps by strength": ratio(after[k - 1], sizes**0.5) for k in (2, 3)}
        found |= {"restarts": restarted, "restarts over chance": ratio(restarted, sizes)}
        found["last step over chance"] = ratio(after[-1], sizes)
        expected |= {f"{name} {where}": values for name, values in found.items()}
    here, there = rows_to_one(own, own + others), rows_to_one(others, own + others)
    expected["one step in each"] = own @ there + others @ here
    return expected | {
        "own, other, own": own @ there @ here,
        "other, own, other": others @ here @ there,
    }


@pytest.mark.parametrize("directed", [True, False])
def test_features_follow_their_formulas(directed):
    counts = dense.random_counts(L, N, directed, seed=0, mean=0.25)
    A, found = np.sign(counts), features_of(counts)
    omega = (A * A[0]).sum(axis=(1, 2)) ** 2 / (A.sum(axis=(1, 2)) * A[0].sum())
    omega = np.append(0, omega[1:] + 0.02 * omega[1:].max())
    omega /= omega.sum()
    voted = np.tensordot(omega, A, 1)
    own, others = (A[0] + A[0].T) / 2, (voted + voted.T) / 2 * A[0].sum() / voted.sum()
    expected = votes(counts, omega, directed) | degrees(A[0], voted, own + others, directed)
    expected |= paths(A[0], own, others, directed)
    assert found.keys() == expected.keys() | {"MAP", "NNTuck"}
    for name, values in expected.items():
        np.testing.assert_allclose(
            found[name] * OFF_DIAGONAL, values * OFF_DIAGONAL, 1e-5, 1e-12, err_msg=name
        )


@pytest.mark.parametrize("model", ["MAP", "NNTuck"])
def test_the_models_rates_are_those_of_plain_blocks(model):
    G = nx.caveman_graph(3, 8)
    rates, A = features_of([G, G])[model], nx.to_numpy_array(G)
    assert rates[A > 0].mean() == pytest.approx(1, abs=0.03)
    assert rates[(A == 0) & OFF_DIAGONAL].max() < 0.01


def test_a_partly_observed_node_has_its_degree_scaled_up():
    missing = nxm.unobserved([(0, v) for v in range(1, 13)])
    assert features_of([nx.complete_graph(N)], missing=missing)["degree, lower"] == pytest.approx(
        N - 1
    )


def test_attributes_follow_their_formulas():
    G, ages = nx.gnp_random_graph(N, 0.3, seed=0), np.random.default_rng(0).permutation(N) * 1.5
    team = np.array([*"abc" * 7, "", "", ""])
    nodes = {i: {"team": team[i] or np.nan, "age": ages[i]} for i in G}
    found = features_of(nxm.MultilayerGraph([G], nodes=nodes), attributes=["team", "age"])
    A, same = nx.to_numpy_array(G), (team[:, None] == team) & (team != "")
    mixing = (same @ A @ same + A.mean()) / (np.outer(same.sum(0), same.sum(0)) + 1)
    expected = {
        "same value": same,
        "same rare value": same / 7,
        "mixing here": mixing,
        "mixing in all layers": mixing,
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[f"'team': {name}"], values)
    ranks = stats.rankdata(ages) / N
    np.testing.assert_allclose(
        found["'age': difference"], np.abs(ranks[:, None] - ranks), atol=1e-12
    )
