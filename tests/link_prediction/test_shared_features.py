"""The features for all layers, empty layers, forecasts and weights, against dense formulas."""

import networkx as nx
import numpy as np
import pytest
from scipy import linalg, sparse, stats

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.link_prediction.features import (
    Constants,
    Features,
    LayerContext,
    NetworkView,
    Recipe,
    changes,
    network,
    recipes,
    rules,
    weights,
)

from .. import dense
from ..dense import ratio

N = 12
IS_PAIR = ~np.eye(N, dtype=bool)
WAYS = pytest.mark.parametrize("directed", [True, False])


def context_of(M, layer, recipe, **options):
    return LayerContext(NetworkView(to_tensor(M, **options), seed=0), layer, recipe)


def all_pairs(context):
    features = Features(context)
    table = features.table(*np.indices((N, N)).reshape(2, -1))
    return dict(zip(features.names, table.reshape(-1, N, N), strict=True))


def assert_features(found, expected, atol=1e-6):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        values = np.broadcast_to(values, (N, N))
        np.testing.assert_allclose(found[name][IS_PAIR], values[IS_PAIR], 1e-4, atol, err_msg=name)


def at_ends(name, out, into, directed, n_ends=4):
    ends = {"lower": np.minimum.outer(out, out), "higher": np.maximum.outer(out, out)}
    if directed:
        ends = {"source out": out[:, None], "target in": into[None]}
        ends |= {"source in": into[:, None], "target out": out[None]}
    return {f"{name}, {end}": values for end, values in list(ends.items())[:n_ends]}


def walks(G, n_steps, where):
    step = ratio(G, G.sum(axis=1, keepdims=True))
    after = [G @ np.linalg.matrix_power(step, k) for k in range(n_steps)]
    sizes = np.outer(G.sum(axis=0), G.sum(axis=0))
    restarted = sum(0.8**k * x for k, x in enumerate(after))
    found = {f"{k} steps": after[k - 1] for k in (2, 3, 4) if k <= n_steps}
    found |= {f"{k} steps by strength": ratio(after[k - 1], sizes**0.5) for k in (2, 3)}
    found |= {"restarts": restarted, "restarts over chance": ratio(restarted, sizes)}
    found["last step over chance"] = ratio(after[-1], sizes)
    return {f"{name} {where}": values for name, values in found.items()}


@WAYS
@pytest.mark.parametrize("others_directed", [True, False])
def test_the_features_of_an_empty_layer_follow_their_formulas(
    directed, others_directed, monkeypatch
):
    monkeypatch.setattr(network, "_LARGEST_LOOK_UP", 0)
    counts = dense.random_counts(3, N, others_directed, seed=0, mean=0.3)
    A = np.sign(counts)
    target = nx.empty_graph(N, nx.DiGraph if directed else nx.Graph)
    context = context_of([target, *counts], 0, Recipe(recipes.EMPTY_LAYER, has_weights=True))

    def mean_of(layers, layer_weights):
        total = np.average(layers, axis=0, weights=layer_weights)
        return total if directed else (total + total.T) / 2

    sizes = A.sum(axis=(1, 2))
    squared_cosines = np.einsum("aij,bij->ab", A, A) ** 2 / np.outer(sizes, sizes)
    share = mean_of(A, None)
    expected = {
        "share of the layers": share,
        "share of the thin layers": mean_of(A, 1 / sizes),
        "share of the distinct layers": mean_of(A, 1 / squared_cosines.sum(axis=1)),
        "mean weight": mean_of([np.log1p(x / x[x > 0].mean()) for x in counts], None),
    }
    if directed:
        expected["share of the layers, reversed"] = share.T
        expected["mean weight, reversed"] = expected["mean weight"].T
    for name, of_axis in {
        "mean degree": share.sum,
        "closest partner": share.max,
        "partners in any layer": (share > 0).sum,
        "share of the layers with an edge": lambda axis: A.any(axis=1 + axis).mean(axis=0),
    }.items():
        expected |= at_ends(name, of_axis(1), of_axis(0), directed)
        if name in ("mean degree", "closest partner"):
            for end, values in at_ends(name, of_axis(1), of_axis(0), directed, 2).items():
                expected[f"share of the layers over {end}"] = ratio(share, values)
    merged = (A + A.mT if directed or others_directed else A).mean(axis=0)
    assert_features(all_pairs(context), expected | walks(merged, 4, "in the merged layers"))


@WAYS
@pytest.mark.parametrize("n_hidden", [0, 3])
def test_a_layer_votes_with_the_share_of_its_observed_edges_that_came_true(directed, n_hidden):
    A = np.sign(dense.random_counts(3, N, directed, seed=0))
    is_seen = np.ones((N, N), bool)
    is_seen[:n_hidden] = False
    is_seen &= is_seen.T | directed
    A[0] *= is_seen
    recipe = Recipe(("confident votes", "layer shape", "named layers"), closest=(2,))
    missing = nxm.unobserved(sources=range(n_hidden), layers=0)

    def confidence(layers):
        ways = 1 if directed else 2
        n_shared, n_edges = ((layers * x).sum(axis=(1, 2)) / ways for x in (A[0], is_seen))
        return n_shared / (n_edges + 5)

    expected = {}
    for name, power in ("vote by confidence", 1), ("vote of the surest", 4):
        expected[name] = np.tensordot(confidence(A[1:]) ** power, A[1:], 1)
        if directed:
            expected[f"reverse {name}"] = np.tensordot(confidence(A.mT) ** power, A.mT, 1)
    expected["edges of the layer"] = A[0].sum()
    expected["edges of a sender"] = A[0].sum() / A[0].any(axis=1).sum()
    expected["edges of a receiver"] = A[0].sum() / A[0].any(axis=0).sum()
    expected |= {"edge in 2": A[2]} | ({"reverse edge in 2": A[2].T} if directed else {})
    expected |= at_ends("degree in 2", A[2].sum(axis=1), A[2].sum(axis=0), directed, 2)
    assert_features(all_pairs(context_of(A, 0, recipe, missing=missing)), expected)


@WAYS
def test_the_fixed_rule_is_a_walk_that_favours_active_nodes_and_other_layers_edges(directed):
    A = np.sign(dense.random_counts(2, N, directed, seed=0, mean=0.2))
    own, other = (A + A.mT) / 2
    blend = own + other * own.sum() / other.sum()
    reached = walks(blend, 5, "")["restarts "]
    jump = np.outer(blend.sum(axis=0), blend.sum(axis=0)) / blend.sum()
    activity = 1 + own.sum(axis=0)
    expected = {"fixed rule": (reached + jump / 10) * np.outer(activity, activity) * (1 + A[1])}
    recipe = Recipe(("fixed rule", "short walk in the layer"))
    assert_features(
        all_pairs(context_of(A, 0, recipe)), expected | walks(own, 3, "of a short walk")
    )


@WAYS
def test_a_forecast_s_features_fade_with_time_over_the_waves_that_looked(directed):
    A = np.sign(dense.random_counts(7, N, directed, seed=0, mean=0.3))
    A[6] = 0
    is_seen = np.ones(A.shape)
    is_seen[5, :2] = is_seen[5, :, :2] = 0
    recipe = Recipe(("recency",), closest=(0,), n_relations=2, relation=1, times=(0, 1, 3, 5.5))
    M = [*A[:6], nx.empty_graph(N, nx.DiGraph if directed else nx.Graph)]
    context = context_of(M, 6, recipe, missing=nxm.unobserved(touching=[0, 1], layers=5))
    age = np.array([3, 3, 2, 2, 0, 0])

    def faded(decay, layers):
        above, below = (
            np.tensordot(decay ** age[layers], x[layers], 1) for x in (A * is_seen, is_seen)
        )
        return above / below * decay**1.5

    expected = {}
    edges = {f"relation 0 at decay {decay:g}": faded(decay, [0, 2, 4]) for decay in (0.15, 0.8)}
    for decay in 0.15, 0.5, 0.8, 1:
        name = f"at decay {decay:g}"
        own = edges[name] = faded(decay, [1, 3, 5])
        degrees = own.sum(axis=1), own.sum(axis=0), directed
        expected |= at_ends(f"degree {name}", *degrees)
        for end, values in at_ends(f"degree {name}", *degrees, 2).items():
            expected[f"edge over {end}"] = ratio(own, values)
        graph = own + faded(decay, list(range(6)))
        expected |= walks((graph + graph.T) / 2, 5, name)
    expected |= at_ends("degree ever", (own > 0).sum(axis=1), (own > 0).sum(axis=0), directed)
    expected |= {f"edge {name}": x for name, x in edges.items()}
    expected |= {f"reverse edge {name}": x.T for name, x in edges.items() if directed}
    assert_features(all_pairs(context), expected)


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        ((0, 1), "linked in 2 earlier slices, last in the latest"),
        ((1, 2), "linked in 1 earlier slice, last in 3 slices before the latest"),
        ((0, 2), "never linked before"),
    ],
)
def test_a_forecast_says_when_a_pair_was_last_linked(pair, words):
    slices = [nx.path_graph(3), nx.path_graph(2), nx.Graph()]
    features = Features(context_of(slices, 2, Recipe(("recency",), times=(0, 3, 4))))
    assert list(features.words(*pair).values()) == [words]


def test_numbers_that_few_nodes_share_mix_by_tenths_of_their_ranks():
    G = nx.gnp_random_graph(N, 0.4, seed=0)
    ages = np.append(np.random.default_rng(0).permutation(N - 2) ** 2.0, [np.nan] * 2)
    ages[1] = ages[0]
    M = nxm.MultilayerGraph([G], nodes={v: {"age": ages[v]} for v in G})
    recipe = Recipe(("attributes",), constants=Constants(attribute_bins=3))
    found = all_pairs(context_of(M, 0, recipe, attributes=["age"]))
    rank = (stats.rankdata(ages, nan_policy="omit") - 0.5) / (N - 2)
    in_bin = np.floor(3 * rank)[:, None] == np.floor(3 * rank)
    A = nx.to_numpy_array(G)
    mixing = (in_bin @ A @ in_bin + A.mean()) / (np.outer(in_bin.sum(0), in_bin.sum(0)) + 1)
    expected = {
        "same value": ages[:, None] == ages,
        "same rare value": (ages[:, None] == ages) / 2,
        "difference": np.nan_to_num(np.abs(rank[:, None] - rank), nan=1 / 3),
        "mixing here": mixing,
        "mixing in all layers": mixing,
    }
    assert_features(found, {f"'age': {name}": values for name, values in expected.items()})


@pytest.mark.parametrize("largest_dense", [0, N])
def test_profiles_without_direction_give_the_lower_and_the_higher_end(largest_dense):
    A = np.sign(dense.random_counts(3, N, False, seed=0))
    constants = Constants(largest_dense_profiles=largest_dense, profile_ridge=1, profile_rank=20)
    found = all_pairs(context_of(A, 0, Recipe(("profiles",), constants=constants)))
    kernel = np.hstack(A) @ np.vstack(A)
    like = np.maximum(kernel @ linalg.inv(kernel + (A.sum() / N) ** 0.5 * np.eye(N)) @ A[0], 0)
    expected = np.minimum(like, like.T), np.maximum(like, like.T), like + like.T
    is_asked = IS_PAIR & (A[0] == 0)
    for own, values in zip(found.values(), expected, strict=True):
        np.testing.assert_allclose(own[is_asked], values[is_asked], atol=1e-3)


def simple_paths(steps):
    """Multiply two or three steps along the paths that visit no node twice."""
    if len(steps) == 2:
        return steps[0] @ steps[1] * IS_PAIR
    return np.einsum("ua,ab,bv,ub,av->uv", *steps, IS_PAIR, IS_PAIR) * IS_PAIR


def test_a_rule_has_the_share_of_its_pairs_that_are_edges_and_a_walk_s_chances_both_ways(
    monkeypatch,
):
    monkeypatch.setattr(rules, "_LEAST_BUDGET", 10**7)  # so that every source is tried
    A = np.sign(dense.random_counts(3, N, True, seed=0, mean=0.15))
    A[0] = np.sign(A[0] + A[1] @ A[2]) * IS_PAIR
    context = context_of(A, 0, Recipe(("typed paths",)))
    features = Features(context)
    table = context.network.fitted["0/rules"]
    step = [matrix for layer in A for matrix in (layer, layer.T)]
    assert len(table) == Constants().n_rules
    assert (np.diff(table[:, 3]) <= 0).all()
    forth = back = 0
    for *types, confidence in table:
        steps = [step[int(t)] for t in types if t >= 0]
        is_reached = (simple_paths(steps) > 0) & A[0].any(axis=1, keepdims=True)
        assert confidence == pytest.approx(A[0][is_reached].sum() / (is_reached.sum() + 10))
        forth += confidence * simple_paths([ratio(x, x.sum(axis=1)[:, None]) for x in steps])
        back += confidence * simple_paths([ratio(x, x.sum(axis=0)) for x in steps])
    found = all_pairs(context)
    np.testing.assert_allclose(found["rules from the source"], forth, 1e-4)
    np.testing.assert_allclose(found["rules from the target"], back, 1e-4)
    u, v = np.argwhere(A[1] @ A[2] * IS_PAIR)[0]
    assert features.words(u, v) == {rules.TYPED: 'a path along "1", then "2"'}


@pytest.mark.parametrize(
    ("kinds", "families"),
    [
        ((nx.Graph, nx.Graph), set()),
        ((nx.Graph, nx.DiGraph), {"typed paths"}),
        ((nx.DiGraph, nx.Graph), {"typed paths", "confident votes"}),
    ],
)
def test_typed_paths_and_confident_votes_need_a_direction(kinds, families):
    recipe = recipes.one_layer(to_tensor([nx.path_graph(4, kind) for kind in kinds]), 0)
    assert set(recipe.families) & {"typed paths", "confident votes"} == families


def test_the_closest_layers_come_first():
    tensor = to_tensor([nx.path_graph(n) for n in (3, 9, 2, 8, 5)])
    assert recipes.closest_layers(tensor, 1, 3) == (3, 4, 0)


def effects(logs, is_edge, ridge=1.0, weight=None):
    """Fit a term for each row and each column, by a ridge regression."""
    u, v = np.nonzero(is_edge)
    X = np.hstack([np.eye(N)[u], np.eye(N)[v]])
    weighted = X.T * (1 if weight is None else weight[u, v])
    return linalg.solve(weighted @ X + ridge * np.eye(2 * N), weighted @ logs[u, v]).reshape(2, N)


def both(out, into):
    return out[:, None] + into


@pytest.fixture
def settled(monkeypatch):
    """Let the backfitting run on until it has reached the ridge regression."""
    plain = weights.row_and_column_effects

    def to_the_end(*arguments, n_sweeps=None, **options):
        return plain(*arguments, n_sweeps=60, **options)

    for module in weights, changes:
        monkeypatch.setattr(module, "row_and_column_effects", to_the_end)
    monkeypatch.setattr(weights, "_N_GRAVITY_SWEEPS", 30)


def weighted_layers(n_layers, directed):
    rng = np.random.default_rng(0)
    noise = np.linspace(0.3, 1, n_layers)[:, None, None] * rng.normal(size=(n_layers, N, N))
    logs = rng.normal(size=(N, N)) + both(*rng.normal(size=(2, N))) + noise
    A = np.exp(logs) * (rng.random(logs.shape) < 0.6) * IS_PAIR
    return A if directed else np.triu(A) + np.triu(A).mT


def logs_of(A):
    return np.log(np.where(A > 0, A, 1))


def growth(present, earlier):
    """Return the overall gap and each end's, by the weighted least squares of the methods."""
    is_shared = (present > 0) & (earlier > 0)
    gaps = logs_of(present) - logs_of(earlier)
    errors = np.abs(gaps - np.median(gaps[is_shared]))
    size = logs_of(earlier) - logs_of(earlier)[is_shared].mean()
    x, y = size[is_shared], np.log(errors[is_shared] + 0.02)
    usual = np.exp(y.mean() + size * linalg.lstsq(np.append(x, 10**0.5)[:, None], [*y, 0])[0])
    precision = usual**-2 / np.sqrt(1 + (errors / usual / 2) ** 2)
    precision /= np.percentile(precision[is_shared], 90)
    overall = np.average(gaps[is_shared], weights=precision[is_shared])
    return overall, both(*effects(gaps - overall, is_shared, 3, precision))


@WAYS
@pytest.mark.parametrize("times", [(), (1, 2, 4)])
def test_the_changes_from_followed_layers_follow_their_formulas(directed, times, settled):
    A = weighted_layers(5, directed)
    closest = (1, 2, 3, 4) if times else (1, 2, 3)
    found = all_pairs(context_of(A, 0, Recipe(("changes",), closest=closest, times=times)))

    present, steps = (A[1], np.array([0, 1, 3])) if times else (A[0], np.arange(3))
    logs = np.ma.log(A[1:4])
    overall, at_nodes = zip(*(growth(present, earlier) for earlier in A[1:4]), strict=True)
    carried = logs + np.array(overall)[:, None, None] + at_nodes
    is_there = ~logs.mask
    mean = np.ma.log(present).mean()
    sizes = effects(logs_of(present) - mean, present > 0)
    gravity = mean + both(*sizes)
    start = np.select(is_there, carried.data, gravity)
    change = (carried - start).filled(0)

    def unrest(values):
        return np.abs(values - values.mean(axis=0)).mean(axis=0)

    expected = {
        changes.START: start,
        "has a weight to start from": is_there.any(axis=0),
        "steps to that weight": np.select(is_there, np.log1p(steps), 0),
        "change to gravity": gravity - start,
        "change to the largest": change.max(axis=0),
        "change to the smallest": change.min(axis=0),
        "unrest": np.log(unrest(carried).filled(0) + 0.01),
        "has several weights": is_there.sum(axis=0) > 1,
    }
    for decay in 0.5, 0.85:
        average = np.ma.average(carried - start, axis=0, weights=decay**steps)
        expected[f"change to the mean, decay {decay}"] = average.filled(0)
        expected[f"share linked, decay {decay}"] = np.average(is_there, 0, decay**steps)
    for rank, at in (1, 1), (2, 2), (3, 2):
        expected[f"change to layer {rank}"] = change[at]
        expected[f"growth since layer {rank}"] = at_nodes[at]
    of_edges = np.ma.masked_where(
        present == 0, unrest(np.ma.vstack([logs_of(present)[None], carried]))
    )
    by_node = [np.log(of_edges.mean(axis).filled(0) + 0.01) for axis in (1, 0)]
    expected |= at_ends("unrest of the node", *by_node, directed)
    expected |= at_ends("size of the node", *sizes, directed)
    if directed:
        reverse = np.ma.log(present).T
        expected["change to the reverse"] = (reverse - start).filled(0)
        expected["change of the reverse"] = (reverse - carried.mean(axis=0).filled(0).T).filled(0)
    if times:
        expected |= {"in covariate 0": A[4] > 0, "covariate 0": logs_of(A[4])}
    assert_features(found, expected, atol=1e-4)


def structural_gravity(A, directed):
    """Fit terms for each layer's rows and columns and for each pair, by one ridge regression."""
    layer, u, v = np.nonzero(A)
    pair = u * N + v if directed else np.minimum(u, v) * N + np.maximum(u, v)
    by_node = np.eye(len(A) * N)
    X = np.hstack([by_node[layer * N + u], by_node[layer * N + v], np.eye(N * N)[pair]])
    terms = linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ np.log(A[layer, u, v]))
    out, into = terms[: -N * N].reshape(2, len(A), N)
    of_pair = terms[-N * N :].reshape(N, N)
    residuals = (logs_of(A) - out[:, :, None] - into[:, None]) * (A > 0)
    return (
        out,
        into,
        residuals,
        (residuals - (of_pair if directed else of_pair + of_pair.T)) * (A > 0),
    )


@WAYS
def test_the_features_of_weights_follow_their_formulas(directed, settled):
    A = weighted_layers(4, directed)
    found = all_pairs(context_of(A, 0, Recipe(("weights",))))

    # The layer itself.
    linked, logs = 1.0 * (A[0] > 0), logs_of(A[0])
    r, c = effects(logs, linked)
    residuals = (logs - both(r, c)) * linked
    known = np.ma.masked_where(linked == 0, logs)
    usual = np.mean(residuals[linked > 0] ** 2)
    expected = at_ends("effect", r, c, directed)
    for name, of_axis in {
        "log degree": lambda axis: np.log(1 + linked.sum(axis)),
        "log total": lambda axis: np.log(A[0].sum(axis) + 0.1),
        "largest": lambda axis: known.max(axis).filled(0),
        "smallest": lambda axis: known.min(axis).filled(0),
        "spread": lambda axis: np.sqrt(((residuals**2).sum(axis) + usual) / (linked.sum(axis) + 1)),
    }.items():
        expected |= at_ends(name, of_axis(1), of_axis(0), directed)
    steps = ratio(np.array([logs @ linked, linked @ logs]), linked @ linked)
    first, second = steps if directed else np.sort(steps, axis=0)
    expected |= {"log weight of one step": first, "log weight of the other step": second}
    expected["paths of two steps"] = np.log(1 + linked @ linked)

    # The other layers, by how closely their weights and their residuals follow this one's.
    has, their_logs = 1.0 * (A[1:] > 0), logs_of(A[1:])
    out, into, their_residuals, their_deviations = structural_gravity(A[1:], directed)
    closeness = []
    for is_shared, *theirs in zip(has * linked > 0, their_logs, their_residuals, strict=True):
        n = is_shared.sum()
        pairs = zip((logs, residuals), theirs, strict=True)
        correlations = [stats.pearsonr(x[is_shared], y[is_shared])[0] for x, y in pairs]
        closeness.append(np.prod(correlations) * (n / (n + 10)) ** 2 * (n / linked.sum()) ** 0.5)
    closeness = np.array(closeness) / max(closeness)

    def mean(values, weight, more):
        return (values * weight).sum(axis=0) / ((has * weight).sum(axis=0) + more)

    elsewhere, net, said = {}, {}, {}
    for name, weight, total in (
        ("all", np.ones(3), 4),  # the layer itself is counted, and has no weight to give
        ("similar", closeness, closeness.sum()),
        ("the most similar", closeness**3, np.sum(closeness**3)),
    ):
        ends = weight @ out / total, weight @ into / total
        expected |= at_ends(f"effect in {name} layers", *ends, directed)
        weight = weight[:, None, None]
        residual = mean(their_residuals, weight, 0.5)
        elsewhere[f"share of {name} layers"] = np.log((has * weight).sum(axis=0) / total + 0.01)
        elsewhere[f"log weight in {name} layers"] = mean(their_logs, weight, 0.1)
        elsewhere[f"residual in {name} layers"] = residual
        slope = 1
        for _ in range(2):
            left = logs - both(*effects(logs - slope * residual, linked))
            slope = np.sum(linked * residual * left) / (np.sum(linked * residual**2) + 1)
        said[name], net[name] = slope * residual, effects(logs - slope * residual, linked)
    if directed:
        expected |= {"reverse linked": linked.T, "reverse log weight": logs.T}
        expected["reverse residual"] = residuals.T
        expected |= {f"reverse {name}": x.T for name, x in list(elsewhere.items())[:6]}
    elsewhere |= {f"gravity by {name} layers": said[name] + both(*net[name]) for name in net}
    expected |= at_ends("net effect", *net["similar"], directed)

    def alike(own, theirs, axis):
        one_edge = np.mean(own[linked > 0] ** 2)
        products, squares, own_squares = (
            (linked * x).sum(axis, keepdims=True) for x in (own * theirs, theirs**2, own**2)
        )
        return (
            np.maximum(products / np.sqrt((squares + one_edge) * (own_squares + one_edge)), 0) ** 3
        )

    left = logs - both(*net["similar"])
    for end, axis in ("source", -1), ("target", -2):
        where = f"the layers alike at the {end}"
        weight = alike(left - said["similar"], their_deviations, axis)
        elsewhere[f"deviation in {where}"] = mean(their_deviations, weight, 0.1)
        weight = alike(left, their_residuals, axis) * (0.2 + closeness[:, None, None])
        elsewhere[f"residual in {where}"] = mean(their_residuals, weight, 0.01)
        elsewhere[f"support of {where}"] = np.log((has * weight).sum(axis=0) + 0.01)
    for rank, k in enumerate(np.argsort(-closeness), 1):
        gaps = logs - their_logs[k]
        mean_gap = np.average(gaps, weights=has[k] * linked)
        carried = their_logs[k] + mean_gap + both(*effects(gaps - mean_gap, has[k] * linked))
        elsewhere[f"in close layer {rank}"] = has[k]
        elsewhere[f"carried over from close layer {rank}"] = has[k] * (carried - both(r, c))
    expected |= {name: x if directed else (x + x.T) / 2 for name, x in elsewhere.items()}

    # The Gaussian process is solved only roughly.
    least = np.ma.masked_equal(A[1:], 0).min(axis=(1, 2)).data
    x = np.log1p(A[1:] / least[:, None, None]).reshape(3, -1).T
    is_edge = linked.ravel() > 0
    x = (x - x[is_edge].mean(axis=0)) / np.sqrt(x[is_edge].var(axis=0).sum())
    n_shared_ends = np.kron(np.eye(N), np.ones((N, N))) + np.kron(np.ones((N, N)), np.eye(N))
    covariance = (2 * x @ x.T + n_shared_ends * (1 + x @ x.T))[:, is_edge]
    dual = linalg.solve(covariance[is_edge] + np.eye(is_edge.sum()), logs.ravel()[is_edge])
    np.testing.assert_allclose(found.pop("kriged").ravel(), covariance @ dual, atol=0.05)
    assert_features(found, expected, atol=1e-3)


def test_a_correlation_is_shrunk_by_ten_pairs_and_never_negative():
    own = np.array([1.0, 2, 4, 3, 9])
    theirs = np.array([[2.0, 1, 5, 4, 0], [5, 4, 3, 2, 1]]).T
    found = weights._correlation(own, sparse.csr_array(theirs), sparse.csr_array(np.sign(theirs)))
    assert found == pytest.approx([stats.pearsonr(own[:4], theirs[:4, 0])[0] * 4 / 14, 0])
