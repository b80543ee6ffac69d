import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import nx_multilayer_recon as nxm
from benchmarks.regression_level import rejections
from nx_multilayer_recon.dependence.regression import regress as regression
from nx_multilayer_recon.dependence.regression.dyads import Dyads

from .. import dense
from ..masks import FORMS, unknown

N = 16


def t_statistic(y, X, term):
    beta, *_ = np.linalg.lstsq(X, y)
    variance = ((y - X @ beta) ** 2).sum() * np.linalg.inv(X.T @ X)[term, term]
    return abs(beta[term]) / np.sqrt(variance)


def dense_mrqap(Y, terms, is_seen, labels):
    """Follow the paper step by step, on whole matrices."""
    y, X = Y[is_seen], np.column_stack([term[is_seen] for term in terms])
    pvalues = []
    for k in range(len(terms)):
        others = np.delete(X, k, axis=1)
        residual = np.zeros(Y.shape)
        residual[is_seen] = X[:, k] - others @ np.linalg.lstsq(others, X[:, k])[0]
        moved = (residual[np.ix_(label, label)][is_seen] for label in labels)
        permuted = np.array([t_statistic(y, np.column_stack([e, others]), 0) for e in moved])
        pvalues.append((1 + np.sum(permuted >= t_statistic(y, X, k) - 1e-9)) / (1 + len(labels)))
    return np.linalg.lstsq(X, y)[0], pvalues


@given(st.sampled_from([None, *FORMS]), st.booleans(), st.integers(0, 10**6))
def test_coefficients_and_p_values_are_those_of_the_dense_procedure(form, directed, seed):
    A = dense.random_counts(3, N, directed, seed, mean=1)
    missing, hidden = unknown(form, 3, N, seed) if form else (None, np.zeros(A.shape, bool))
    hidden = hidden if directed else hidden | hidden.mT
    team = np.arange(N) % 3
    M = nxm.MultilayerGraph(A, nodes={i: {"team": team[i]} for i in range(N)})
    terms = [np.ones((N, N)), A[1], A[2], *[A[2].T] * directed, team[:, None] == team]
    is_seen = ~(hidden.any(axis=0) | hidden[2].T | np.eye(N, dtype=bool))
    if is_seen.sum() < 40:
        return

    labels, relabelling = [], Dyads.relabelling
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Dyads, "relabelling", lambda *given: labels.append(relabelling(*given)) or labels[-1]
        )
        found = nxm.regress_layer(
            M, 0, reverse=[2] * directed, same="team", method="qap", n_permutations=19,
            missing=missing, weight="weight", seed=seed,
        )  # fmt: skip
    coefficients, pvalues = dense_mrqap(A[0], terms, is_seen, labels)
    assert list(found.coefficients) == ["intercept", 1, 2, *["2 reversed"] * directed, "same team"]
    np.testing.assert_allclose(list(found.coefficients.values()), coefficients, atol=1e-10)
    assert list(found.pvalues.values()) == pvalues
    assert found.n_pairs == is_seen.sum() // (2 - directed)
    fitted = np.tensordot(coefficients, terms, 1)[is_seen]
    assert found.r_squared == pytest.approx(np.corrcoef(fitted, A[0][is_seen])[0, 1] ** 2)


def dense_errors(Y, terms, is_seen):
    """Sum the products of the scores over every two pairs that share a node."""
    u, v = np.nonzero(is_seen)
    y, X = Y[is_seen], np.column_stack([term[is_seen] for term in terms])
    bread = np.linalg.inv(X.T @ X)
    residual = y - X @ bread @ X.T @ y
    scores = X @ bread * (residual / (1 - np.minimum(np.diag(X @ bread @ X.T), 0.99)))[:, None]
    n_shared = sum(a[:, None] == b for a in (u, v) for b in (u, v))
    clustered, by_pair = (np.diag(scores.T @ (n_shared >= n) @ scores) for n in (1, 2))
    classical = residual @ residual / (len(y) - len(terms)) * np.diag(bread)
    return np.sqrt(np.max([clustered, by_pair, classical], axis=0)), len({*u, *v}) - 1


@given(st.sampled_from([None, *FORMS]), st.booleans(), st.integers(0, 10**6))
def test_robust_intervals_are_those_of_the_dense_sandwich(form, directed, seed):
    A = dense.random_counts(3, N, directed, seed, mean=0.5)
    missing, hidden = unknown(form, 3, N, seed) if form else (None, np.zeros(A.shape, bool))
    hidden = hidden if directed else hidden | hidden.mT
    team, floor = np.arange(N) % 3, np.arange(N) % 2
    M = nxm.MultilayerGraph(A, nodes={i: {"team": team[i], "floor": floor[i]} for i in range(N)})
    terms = [np.ones((N, N)), A[1], A[2], team[:, None] == team, floor[:, None] == floor]
    is_seen = ~(hidden.any(axis=0) | np.eye(N, dtype=bool))
    if is_seen.sum() < 60:
        return

    found = nxm.regress_layer(
        M, 0, same=["team", "floor"], alpha=0.1, missing=missing, weight="weight"
    )
    errors, n_free = dense_errors(A[0], terms, is_seen if directed else np.triu(is_seen))
    t = stats.t(n_free, list(found.coefficients.values()), errors)
    np.testing.assert_allclose(np.transpose(list(found.intervals.values())), t.interval(0.9))
    pvalues = 2 * np.minimum(t.cdf(0), t.sf(0))
    np.testing.assert_allclose(list(found.pvalues.values()), pvalues, rtol=1e-6)


def test_two_layers_that_follow_a_third_are_no_relation():
    robust, qap = (
        rejections("Both follow a third", 40, method, 0, range(40)) for method in ("robust", "qap")
    )
    assert robust <= 0.1 < qap


def test_thin_layers_that_do_not_meet_are_no_relation():
    M = [nx.Graph((v, (v + step) % 200) for v in range(200)) for step in (1, 2)]
    assert nxm.regress_layer(M, 0).pvalues[1] > 0.1


def test_an_exact_fit_finds_only_its_cause():
    cause, other = (nx.gnm_random_graph(30, 90, seed=seed) for seed in (0, 1))
    found = nxm.regress_layer([cause, cause, other], 0)
    assert found.pvalues[1] < 1e-10
    assert found.pvalues[2] > 0.9


@pytest.mark.parametrize("method", ["robust", "qap"])
def test_a_confounded_layer_is_not_found_and_its_cause_is(method):
    rng, pvalues = np.random.default_rng(0), []
    for run in range(60):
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
    assert regression._PERMUTATIONS_PER_TASK < 120


@pytest.mark.parametrize("method", ["robust", "qap"])
def test_many_nodes_need_no_square_array(method):
    M = nxm.planted_matrices(200_000, 3, 2, mean_degree=2, seed=0)
    found = nxm.regress_layer(M, 0, method=method, n_permutations=3, seed=0)
    assert found.n_pairs == 200_000 * 199_999 // 2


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
