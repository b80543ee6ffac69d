"""Features against dense formulas. A feature without one, or a formula without one, fails."""

import pickle
import weakref

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, sparse, stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.link_prediction.features import (
    Constants,
    Features,
    LayerContext,
    NetworkView,
    Recipe,
    communities,
)
from nx_multilayer_recon.link_prediction.features.recipes import closest_layers, one_layer

from .. import dense
from ..dense import ratio

N, L = 24, 4
OFF_DIAGONAL = ~np.eye(N, dtype=bool)


WITHIN_ONE_NETWORK = (
    "votes", "regressed votes", "degrees", "common neighbours", "directed paths",
    "walk in the layer", "walk mostly in the layer", "walk in all layers", "mixed paths", "MAP",
    "NNTuck", "attributes",
)  # fmt: skip


def context_of(M, families, constants=None, **options):
    tensor = to_tensor(M, **options)
    closest = closest_layers(tensor, 0, 10)
    recipe = Recipe(families, None, closest, tensor.is_weighted, constants=constants or Constants())
    return LayerContext(NetworkView(tensor, seed=0), 0, recipe)


def all_pairs(context):
    features = Features(context)
    table = features.table(*np.indices((N, N)).reshape(2, -1))
    return dict(zip(features.names, table.reshape(-1, N, N), strict=True))


def features_of(M, **options):
    return all_pairs(context_of(M, WITHIN_ONE_NETWORK, **options))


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
        np.testing.assert_allclose(found[f"'team': {name}"], values, 1e-6)
    ranks = stats.rankdata(ages) / N
    np.testing.assert_allclose(
        found["'age': difference"], np.abs(ranks[:, None] - ranks), atol=1e-6
    )


@pytest.mark.parametrize("largest_dense", [0, N])
def test_profiles_are_a_ridge_regression_on_the_neighbours_in_all_layers(largest_dense):
    A = np.sign(dense.random_counts(L, N, True, seed=0, mean=0.25))
    constants = Constants(largest_dense_profiles=largest_dense, profile_rank=30)
    found = all_pairs(context_of(A, ("profiles",), constants))
    X = np.hstack([*A, *A.mT])
    ridge = constants.profile_ridge * (X.sum() / N) ** 0.5
    S = X @ X.T @ np.linalg.inv(X @ X.T + ridge * np.eye(N))
    is_asked = (A[0] == 0) & OFF_DIAGONAL
    for name, values in (("source", S @ A[0]), ("target", A[0] @ S)):
        np.testing.assert_allclose(
            found[f"nodes like the {name}"][is_asked], np.maximum(values, 0)[is_asked], atol=1e-4
        )


def test_typed_paths_are_products_of_their_layers():
    A = np.sign(dense.random_counts(3, N, True, seed=0, mean=0.1))
    A[0] = np.sign(A[1] @ A[2].T) * OFF_DIAGONAL
    context = context_of(A, ("typed paths",))
    found = all_pairs(context)
    rules = context.network.fitted["0/rules"]
    assert rules[0, :3].tolist() == [2, 5, -1]  # along layer 1, then against layer 2
    assert rules[0, 3] == pytest.approx(A[0].sum() / (A[0].sum() + 10))
    step = [matrix for layer in A for matrix in (layer, layer.T)]
    by_rule = []
    for *types, confidence in rules:
        first, second, third = (step[int(t)] if t >= 0 else None for t in types)
        paths = first @ second * OFF_DIAGONAL
        if third is not None:  # of four different nodes
            paths = np.einsum("ua,ab,bv,ub,av->uv", first, second, third, *[OFF_DIAGONAL] * 2)
        by_rule.append(confidence * (paths > 0) * OFF_DIAGONAL)
    np.testing.assert_allclose(found["surest rule"], np.max(by_rule, axis=0), 1e-5)
    np.testing.assert_allclose(found["all rules"], np.sum(by_rule, axis=0), 1e-5)


def test_earlier_edges_fade_geometrically():
    A = np.sign(dense.random_counts(4, N, False, seed=0, mean=0.25))
    A[3] = 0
    found = all_pairs(LayerContext(NetworkView(to_tensor(A), 0), 3, Recipe(("recency",))))
    np.testing.assert_allclose(found["edge at decay 0.5"], (A[0] + 2 * A[1] + 4 * A[2]) / 7, 1e-6)


def test_a_directed_relation_counts_half_each_way_for_an_undirected_one():
    A = np.sign(dense.random_counts(2, N, True, seed=0, mean=0.25))
    layers = [A[0], np.maximum(A[1], A[1].T), nx.Graph()]
    recipe = Recipe(("recency",), closest=(0,), n_relations=2, relation=1)
    found = all_pairs(LayerContext(NetworkView(to_tensor(layers), 0), 2, recipe))
    np.testing.assert_allclose(found["edge relation 0 at decay 0.15"], (A[0] + A[0].T) / 2)


@pytest.mark.parametrize(("n_nodes", "rank", "pairs"), [(1000, 160, 60), (50_000, 80, 30)])
def test_profiles_are_coarser_in_a_large_network(n_nodes, rank, pairs):
    ring = sum(sparse.eye_array(n_nodes, k=k) for k in range(1, 6)).tocsr()
    constants = one_layer(to_tensor([ring, ring]), 0).constants
    assert constants.profile_rank == rank
    assert constants.profile_pairs_per_entry == pytest.approx(pairs, rel=1e-3)


def test_features_survive_pickling_and_keep_the_order_of_the_recipe():
    A = dense.random_counts(L, N, True, seed=0)
    features = Features(context_of(A, ("common neighbours", "MAP", "votes")))
    assert features.names[:3] == ("common neighbours", "MAP", "equal vote")
    pairs = np.indices((N, N)).reshape(2, -1)
    copy = pickle.loads(pickle.dumps(features))
    np.testing.assert_array_equal(copy.table(*pairs), features.table(*pairs))


def test_the_graphs_that_no_query_needs_are_let_go():
    context = context_of(dense.random_counts(L, N, True, seed=0), ("degrees",))
    others = weakref.ref(context.others)
    Features(context)
    assert others() is None


@pytest.mark.parametrize(("most_nodes", "n_starts"), [(N, 2), (N - 1, 1)])
def test_a_large_network_has_one_start_of_the_map_fit(most_nodes, n_starts, monkeypatch):
    monkeypatch.setattr(communities, "_MOST_NODES_FOR_TWO_STARTS", most_nodes)
    context = context_of(dense.random_counts(L, N, True, seed=0), ("MAP",))
    Features(context)
    assert context.network.fitted["0/MAP"].shape == (2, N, 16 * n_starts)
