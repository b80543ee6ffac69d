from functools import partial

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import nx_multilayer_recon as nxm
from benchmarks.regression_level import drawn_case, drawn_households, fits, rejections
from nx_multilayer_recon.dependence.regression import design, qap, robust, sandwich
from nx_multilayer_recon.dependence.regression.dyads import NodeClasses

from .. import dense
from ..masks import FORMS, unknown

N = 16
MEAN = {"linear": lambda eta: eta, "logit": special.expit, "poisson": np.exp}
VARIANCE = {"linear": np.ones_like, "logit": lambda m: m * (1 - m), "poisson": lambda m: m}
MODELS = st.sampled_from([None, *FORMS]), st.booleans(), st.integers(0, 10**6)


def model(family, form, directed, seed, numbers=True):
    """Return a call with every kind of term, and the response, terms and pairs as whole arrays."""
    rng = np.random.default_rng(seed)
    A = dense.random_counts(3, N, directed, seed, mean=0.7)
    A[0] = A[0] > 0 if family == "logit" else A[0]
    missing, hidden = unknown(form, 3, N, seed) if form else (None, np.zeros(A.shape, bool))
    hidden = hidden if directed else hidden | hidden.mT
    team, floor, age = np.arange(N) % 5, np.arange(N) % 2, 30 + 9 * (np.arange(N) // 7)
    signed = rng.normal(size=(N, N)) * (rng.random((N, N)) < 0.2)
    signed = signed if directed else signed + signed.T
    nodes = {v: {"team": team[v], "floor": floor[v], "age": age[v]} for v in range(N)}

    options = {"same": ["team", "floor"], "covariates": {"signed": signed}}
    terms = {"intercept": 1, 1: A[1], 2: A[2]}
    if directed:
        options["reverse"], terms["2 reversed"] = [2], A[2].T
    terms |= {"same team": team[:, None] == team, "same floor": floor[:, None] == floor}
    if numbers:
        options["difference"], terms["difference age"] = "age", abs(age[:, None] - age)
    if numbers and directed:
        options |= {"sender": "age", "receiver": "floor"}
        terms |= {"sender age": age[:, None], "receiver floor": floor}
    terms = {name: x + np.zeros((N, N)) for name, x in (terms | {"signed": signed}).items()}
    is_seen = ~(hidden.any(axis=0) | hidden[2].T | np.eye(N, dtype=bool))
    assume(is_seen.sum() > 110)
    M = nxm.MultilayerGraph(A, nodes=nodes)
    call = partial(
        nxm.regress_layer, M, 0, family=family, missing=missing, weight="weight", **options
    )
    return call, A[0], terms, is_seen if directed else np.triu(is_seen)


def dense_fit(family, y, X):
    beta = np.zeros(X.shape[1])
    for _ in range(20):
        mean = MEAN[family](X @ beta)
        beta += np.linalg.lstsq(X.T * VARIANCE[family](mean) @ X, X.T @ (y - mean))[0]
    assume(np.abs(X @ beta).max() < 9 or family == "linear")  # or it may be separated
    return beta, MEAN[family](X @ beta)


def t_statistic(y, X):
    beta, *_ = np.linalg.lstsq(X, y)
    return abs(beta[0]) / np.sqrt(((y - X @ beta) ** 2).sum() * np.linalg.inv(X.T @ X)[0, 0])


def score_statistic(family, y, mean, X):
    information = X.T * VARIANCE[family](mean) @ X
    return abs(X[:, 0] @ (y - mean)) * np.sqrt(np.linalg.inv(information)[0, 0])


def dense_mrqap(family, y, X, is_seen, is_known, labels):
    """Follow the paper step by step, on whole matrices."""
    pvalues = []
    for k in range(X.shape[1]):
        others = np.delete(X, k, axis=1)
        residual = np.zeros((N, N))
        residual[is_seen] = X[:, k] - others @ np.linalg.lstsq(others, X[:, k])[0]
        residual = np.where(is_known & ~is_seen, residual.T, residual)
        statistic = partial(t_statistic, y)
        if family != "linear":
            statistic = partial(score_statistic, family, y, dense_fit(family, y, others)[1])
        tried = [X[:, k], *(residual[np.ix_(label, label)][is_seen] for label in labels)]
        found = np.array([statistic(np.column_stack([term, others])) for term in tried])
        pvalues.append(np.mean(found >= found[0] - 1e-9))
    return pvalues


@pytest.mark.parametrize(
    ("family", "numbers"),
    [("linear", False), ("linear", True), ("logit", True), ("poisson", False)],
)
@settings(max_examples=8)
@given(*MODELS)
def test_qap_is_the_dense_procedure(family, numbers, form, directed, seed):
    call, Y, terms, is_seen = model(family, form, directed, seed, numbers)
    y, X = Y[is_seen], np.column_stack([term[is_seen] for term in terms.values()])
    coefficients, fitted = dense_fit(family, y, X)
    labels, relabelling = [], NodeClasses.relabelling
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(qap, "VALUES_PER_BLOCK", 2000)
        patch.setattr(
            NodeClasses, "relabelling", lambda *of: labels.append(relabelling(*of)) or labels[-1]
        )
        found = call(method="qap", n_permutations=9, seed=seed)
    assert list(found.coefficients) == list(terms)
    np.testing.assert_allclose(list(found.coefficients.values()), coefficients, atol=1e-9)
    is_known = is_seen if directed else is_seen | is_seen.T
    assert list(found.pvalues.values()) == dense_mrqap(family, y, X, is_seen, is_known, labels)
    assert found.n_pairs == is_seen.sum()
    assert found.r_squared == pytest.approx(explained(family, y, fitted))


def explained(family, y, fitted):
    log_likelihood = {
        "linear": lambda mean: -((y - mean) ** 2),
        "logit": lambda mean: stats.bernoulli.logpmf(y, mean),
        "poisson": lambda mean: stats.poisson.logpmf(y, mean),
    }[family]
    best, own, none = (log_likelihood(mean).sum() for mean in (y, fitted, y.mean()))
    return (own - none) / (best - none)


def dense_spread(X, residual, variance, is_seen, directed, k):
    """Return a term's variance for independent dyads, its design effect and degrees of freedom."""
    u, v = np.nonzero(is_seen)
    # For each way: nodes x pairs, and whether the node is that end of the pair.
    ends = [1.0 * (np.arange(N)[:, None] == end) for end in (u, v)]
    ways = ends if directed else [sum(ends)]
    at_node = sum(ends)
    is_one_dyad = at_node.T @ at_node == 2
    bread = np.linalg.inv(X.T * variance @ X)
    pull, deviation = X @ bread[k], np.sqrt(variance)
    hat = (deviation[:, None] * X) @ bread @ (deviation * X.T)

    def kept(leverage):
        return 1 - np.minimum(leverage, 0.9)

    scores = pull * residual / kept(hat.diagonal())
    independent = scores @ is_one_dyad @ scores
    of_node = at_node @ (variance * pull**2) / bread[k, k]
    clustered = ((at_node @ scores) ** 2 / kept(of_node)).sum() / independent - 2

    # Estimate one covariance for each way in which two pairs can meet, and apply it to the term.
    pearson, weight = residual / deviation, deviation * pull
    corrected = [
        way @ pearson / np.sqrt(kept(np.diag(way @ hat @ way.T) / np.maximum(way.sum(axis=1), 1)))
        for way in ways
    ]
    within = between = 0
    for a, b in np.ndindex(len(ways), len(ways)):
        meet = ways[a].T @ ways[b]
        own, other = meet * is_one_dyad, meet * ~is_one_dyad
        if own.any():
            within += pearson @ own @ pearson / own.sum() * (weight @ own @ weight) / 2
        covariance = (corrected[a] @ corrected[b] - pearson @ own @ pearson) / other.sum()
        between += covariance * (weight @ other @ weight)
    exchangeable = max(between / within, -0.75)
    effect = 1 + max(clustered, exchangeable)

    def n_effective(reach):
        share = sum((way @ reach) ** 2 for way in ways)
        return max(share.sum() ** 2 / (share @ share) - 1, 1)

    noise = exchangeable**2 / n_effective(np.ones(len(u)))
    noise += (effect - 1 - exchangeable) ** 2 / n_effective(variance * pull)
    inflation = (variance * pull**2 / kept(hat.diagonal())).sum() / bread[k, k]
    return independent, inflation, effect, effect**2 / noise


def dense_pvalue(family, y, X, beta, is_seen, directed, k, value):
    """Maximise the dual of the empirical likelihood by a general optimiser."""
    mean = MEAN[family](X @ beta)
    variance = VARIANCE[family](mean)
    independent, inflation, effect, n_free = dense_spread(
        X, y - mean, variance, is_seen, directed, k
    )
    dyad = np.unique(np.sort(np.nonzero(is_seen), axis=0), axis=1, return_inverse=True)[1].ravel()
    bread = np.linalg.inv(X.T * variance @ X)
    term = X @ bread[k] / bread[k, k]
    plain = (np.bincount(dyad, X @ bread[k] * (y - mean)) ** 2).sum()
    stretch = np.sqrt(max(independent / plain, inflation) * effect)
    mean = MEAN[family](X @ beta + (value - beta[k]) * term / stretch)
    variance, residual = VARIANCE[family](mean), np.sign(beta[k] - value) * (y - mean)
    scores = np.bincount(dyad, term * residual)
    expected = residual @ residual / variance.sum() * (variance @ term**2)
    most = max(-1 / np.outer(term, residual).min(), scores.sum() / expected)
    best = optimize.minimize_scalar(
        lambda tilt: -2 * np.log1p(tilt * scores).sum(),
        bounds=(0, min(most, -1 / scores.min())),
        options={"xatol": 1e-12},
    )
    near = np.sqrt(-best.fun)
    return stats.t.sf([near, best.x * scores.sum() / near], n_free).sum()


@pytest.mark.parametrize("family", MEAN)
@settings(max_examples=12)
@given(*MODELS, st.booleans())
def test_the_robust_test_is_the_dense_procedure(family, form, directed, seed, numbers):
    call, Y, terms, is_seen = model(family, form, directed, seed, numbers)
    y, X = Y[is_seen], np.column_stack([term[is_seen] for term in terms.values()])
    beta, fitted = dense_fit(family, y, X)
    found = call(level=0.8)
    np.testing.assert_allclose(list(found.coefficients.values()), beta, atol=1e-9)
    assert found.n_pairs == is_seen.sum()
    assert found.r_squared == pytest.approx(explained(family, y, fitted))
    for k, name in list(enumerate(terms))[seed % 3 :: 3]:
        pvalue = partial(dense_pvalue, family, y, X, beta, is_seen, directed, k)
        assert found.pvalues[name] == pytest.approx(pvalue(0), rel=1e-4)
        for bound in filter(np.isfinite, found.intervals[name]):
            assert pvalue(bound) == pytest.approx(0.2, rel=1e-4)
    for name, (low, high) in found.intervals.items():
        assert (found.pvalues[name] > 0.2) == (low < 0 < high)


@pytest.mark.parametrize("family", ["linear", "logit"])
def test_blocks_and_samples_of_rows_give_the_answer_of_all(family, monkeypatch):
    rng = np.random.default_rng(0)
    A = rng.random((2, 90, 90)) < 0.02
    A[0] |= A[1] & (rng.random((90, 90)) < 0.04)
    M = nxm.MultilayerGraph(A, nodes={v: {"age": rng.random()} for v in range(90)})
    whole = nxm.regress_layer(M, 0, difference="age", family=family)
    monkeypatch.setattr(design, "VALUES_PER_BLOCK", 12_000)
    monkeypatch.setattr(design, "_MOST_VALUES_KEPT", 0)
    monkeypatch.setattr(robust, "_MOST_ROWS", 0)
    monkeypatch.setattr(robust, "_SAMPLE", 500)
    parts = nxm.regress_layer(M, 0, difference="age", family=family)
    assert parts.coefficients == pytest.approx(whole.coefficients, rel=1e-9)
    assert parts.intervals != whole.intervals
    for term, (low, high) in whole.intervals.items():
        assert parts.intervals[term] == pytest.approx((low, high), abs=0.02 * (high - low))


def test_two_layers_that_follow_a_third_are_no_relation():
    draw = partial(drawn_case, "Both follow a third", 40, 0)
    found = {method: list(fits(draw, range(25), method=method)) for method in ("robust", "qap")}
    assert rejections(found["robust"]) <= 0.12 < rejections(found["qap"])


@pytest.mark.parametrize("family", MEAN)
@pytest.mark.parametrize("n_shared", [1, 3, 5, 8])
def test_a_few_shared_edges_have_about_the_p_value_of_fishers_test(family, n_shared):
    pairs = np.random.default_rng(0).permutation(list(nx.complete_graph(200).edges)).tolist()
    layers = [nx.empty_graph(200), nx.empty_graph(200)]
    layers[0].add_edges_from(pairs[:150])
    layers[1].add_edges_from(pairs[150 - n_shared : 300 - n_shared])
    at_least, more = stats.hypergeom.sf([n_shared - 1, n_shared], len(pairs), 150, 150)
    pvalue = nxm.regress_layer(layers, 0, family=family).pvalues[1]
    assert more < pvalue < 3 * at_least


def test_people_of_one_household_tell_no_more_than_the_household():
    ratios = []
    for rng in np.random.default_rng(0).spawn(5):
        homes = [nx.to_numpy_array(nx.gnm_random_graph(30, 90, rng)) for _ in "yz"]
        people = [np.kron(A, np.ones((4, 4))) for A in homes]
        errors = [np.diff(nxm.regress_layer(M, 0).intervals[1]) for M in (people, homes)]
        ratios.append(errors[0] / errors[1])
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)
    assert rejections(list(fits(partial(drawn_households, 80, 1), range(25)))) <= 0.12


def test_twins_have_the_same_edges_and_weights_and_several_neighbours():
    G = nx.complete_bipartite_graph(3, 2)
    G.add_edges_from([(5, 6), (5, 7), (6, 7), (7, 8), (7, 9)])
    G.edges[2, 3]["weight"] = G.edges[2, 4]["weight"] = 2
    found = sandwich.twins(nx.to_scipy_sparse_array(G, range(10)))
    sets = sorted(nx.utils.groups(dict(enumerate(found))).values(), key=min)
    assert sets == [{0, 1}, {2}, {3, 4}, {5, 6}, {7}, {8}, {9}]


def test_one_edge_that_a_layer_has_by_chance_is_no_relation():
    G = nx.gnm_random_graph(40, 78, seed=0)  # a tenth of the pairs
    assert nxm.regress_layer([G, nx.Graph(list(G.edges)[:1])], 0).pvalues[1] > 0.1


def test_thin_layers_that_do_not_meet_are_no_relation():
    M = [nx.Graph((v, (v + step) % 200) for v in range(200)) for step in (1, 2)]
    assert nxm.regress_layer(M, 0).pvalues[1] > 0.1


def test_an_exact_fit_finds_only_its_cause():
    cause, *others = np.random.default_rng(0).random((5, 30, 30))
    found = nxm.regress_layer([0.3 * cause, cause, *others], 0)
    assert found.pvalues.pop(1) < 1e-10
    assert found.intervals[1] == pytest.approx((0.3, 0.3))
    assert set(found.pvalues.values()) == {1}


def test_effects_of_nodes_that_cancel_narrow_an_interval_by_at_most_a_half():
    activity, team = np.random.default_rng(0).random(30).repeat(2), np.arange(60) % 2
    Y = np.add.outer(activity, activity)
    M = nxm.MultilayerGraph([Y], nodes={v: {"team": team[v]} for v in range(60)})
    low, high = nxm.regress_layer(M, 0, same="team").intervals["same team"]
    u, v = np.triu_indices(60, 1)
    independent = 2 * 1.96 * stats.linregress(1.0 * (team[u] == team[v]), Y[u, v]).stderr
    assert 0.5 < (high - low) / independent < 0.9


@pytest.mark.parametrize("method", ["robust", "qap"])
def test_a_confounded_layer_is_not_found_and_its_cause_is(method):
    rng, pvalues = np.random.default_rng(0), []
    for run in range(30):
        cause = rng.random((30, 30)) < np.outer(*rng.random((2, 30)))
        effects = rng.random((2, 30, 30)) < 0.05 + 0.6 * cause
        found = nxm.regress_layer([*effects, cause], 0, method=method, n_permutations=39, seed=run)
        pvalues.append([found.pvalues[1], found.pvalues[2]])
    spurious, real = np.mean(np.array(pvalues) <= 0.05, axis=0)
    assert spurious <= 0.15
    assert real == 1


@pytest.mark.parametrize("method", ["robust", "qap"])
def test_reciprocity_keeps_its_level(method):
    pvalues = []
    for run in range(150):
        M = [nx.gnp_random_graph(25, 0.3, seed=run, directed=True)]
        found = nxm.regress_layer(M, 0, reverse=[0], method=method, n_permutations=19, seed=run)
        pvalues.append(found.pvalues["0 reversed"])
    assert 0.13 < np.mean(np.array(pvalues) <= 0.2) < 0.27


def test_nodes_without_a_value_are_left_out():
    G = nx.gnm_random_graph(30, 120, seed=0)
    nx.set_node_attributes(G, {i: i % 2 for i in range(20)} | {20: "NA"}, "team")
    whole, part = (nxm.regress_layer([H], 0, same=["team"]) for H in (G, G.subgraph(range(20))))
    assert whole.n_pairs == 190
    assert whole.coefficients == pytest.approx(part.coefficients)


def test_threads_do_not_change_the_result_and_names_do_not_collide(planted):
    M = dict(zip(["y", "intercept", "b"], planted.layers.values(), strict=False))
    options = {"method": "qap", "n_permutations": 120, "seed": 0}
    one, two = (nxm.regress_layer(M, "y", n_jobs=n, **options) for n in (1, 2))
    assert one.pvalues == two.pvalues
    assert list(one.to_pandas().index) == ["intercept_", "intercept", "b"]
    assert qap._PERMUTATIONS_PER_TASK < 120


@pytest.mark.parametrize("method", ["robust", "qap"])
def test_many_nodes_need_no_square_array(method):
    M = nxm.planted_matrices(100_000, 3, 2, mean_degree=2, seed=0)
    found = nxm.regress_layer(M, 0, method=method, n_permutations=3, seed=0)
    assert found.n_pairs == 100_000 * 99_999 // 2


@pytest.mark.parametrize(
    ("layer", "options", "cause"),
    [
        ("path", {"on": ["cycle", "twin"]}, "'cycle' and 'twin' follow from each other"),
        ("path", {"on": ["full"]}, "'intercept' and 'full' follow"),
        ("path", {"on": ["empty"]}, "'empty' is 0 on all"),
        ("empty", {"on": ["path"]}, "same on all pairs"),
        ("full", {"on": ["path"]}, "same on all pairs"),
        ("path", {"on": ["path"]}, "cannot explain itself"),
        ("path", {"on": []}, "nothing to regress on"),
        ("path", {"reverse": ["cycle"]}, "undirected"),
        ("path", {"same": ["team"]}, "no node has the attribute"),
        ("path", {"missing": nxm.unobserved(sources=range(5))}, "no pair is observed"),
    ],
)
def test_a_model_without_an_answer_is_refused(layer, options, cause):
    M = {"path": nx.path_graph(5), "cycle": nx.cycle_graph(5), "twin": nx.cycle_graph(5)}
    M |= {"full": nx.complete_graph(5), "empty": nx.Graph()}
    with pytest.raises(nxm.InputError, match=cause):
        nxm.regress_layer(M, layer, **options)


def test_a_sample_of_the_rows_is_small_and_stands_for_all_pairs(monkeypatch):
    A = np.random.default_rng(0).lognormal(size=(2, 80, 80))
    samples, sampled_rows = [], robust._sampled_rows
    monkeypatch.setattr(robust, "_MOST_ROWS", 0)
    monkeypatch.setattr(robust, "_SAMPLE", 200)
    monkeypatch.setattr(
        robust, "_sampled_rows", lambda x: samples.append(sampled_rows(x)) or samples[0]
    )
    nxm.regress_layer(A, 0, weight="weight")
    assert 200 < len(samples[0].count) < 1000
    assert samples[0].count.sum() == pytest.approx(80 * 79 / 2, rel=0.15)
