import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._engine import Model
from nx_multilayer_recon._engine.model import random_start
from nx_multilayer_recon._engine.problem import Prepared
from nx_multilayer_recon._utils.seeds import child_seeds
from nx_multilayer_recon.reconstruction.adaptive import adaptive_posterior

from .. import dense
from ..masks import unknown

N, K = 14, 3
OFF_DIAGONAL = 1 - np.eye(N)


def prior_of(A, seen, result):
    """Return the dense X and B of the formulas in docs/reconstruction.md."""
    A, x = A * seen, sum((mu * (A * seen)[r] for r, mu in result.support.items()), np.zeros((N, N)))
    if result.prior is None:
        return A[0], seen[0]
    if result.prior_strength is not None:
        votes = {r: omega * A[r] / A[r][A[r] > 0].mean() for r, omega in result.support.items()}
        rate = {r: votes[r].sum() / seen[r].sum() for r in votes}
        scale = result.prior_strength / sum(rate.values())
        beta = scale * sum(rate[r] * seen[r] for r in votes)
        return A[0] + scale * A[0].sum() / seen[0].sum() * sum(votes.values()), seen[0] + beta
    m = sum(result.support.values())
    alpha = np.maximum(x, 1)
    beta = np.where(x >= 1, m, np.where(x > 0, dense.ratio(np.float64(m), x), 1e4))
    if A[0].any():
        return A[0] + alpha - 1, beta * OFF_DIAGONAL + seen[0]
    return np.where(x > 0, alpha / beta, 0) + alpha - 1, (beta + 1) * OFF_DIAGONAL


@pytest.mark.parametrize("form", [None, "by layer", "triples"])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(
    ("prior", "is_known"),
    [(None, True), ("published", True), ("adaptive", True), ("published", False)],
)
def test_reconstruction_follows_the_dense_formulas(prior, is_known, directed, form):
    A = dense.random_counts(4, N, directed, seed=4)
    A[1:] += A[0] > 0
    A[0] *= is_known
    missing, hidden = unknown(form, 4, N) if form else (None, A < 0)
    seen = ~(hidden if directed else hidden | hidden.mT) * OFF_DIAGONAL
    result = nxm.reconstruct_layer(
        A, 0, n_communities=K, prior=prior, missing=missing, n_init=1, max_iter=30, tol=0, seed=0
    )
    assert result.prior_strength != 0
    X, B = prior_of(A, seen, result)
    model, seed = Model(K, diagonal=True), child_seeds(child_seeds(0, 3)[2], 1)[0]
    directed_X = to_tensor([nx.DiGraph(X)], "weight")
    prepared = Prepared.of(directed_X, model, None)
    drawn = random_start(model, prepared.observed, seed)
    start = prepared.in_users_units(drawn.U, drawn.V, None, drawn.G)
    s, t, w = start.U, start.V, start.G[0].diagonal()
    for _ in range(30):
        s, t, w = dense.map_step(X, B, s, t, w)
    E = s * w @ t.T
    objective = (X * np.log(np.where(X > 0, E, 1)) - B * E).sum() / (1 if directed else 2)
    assert result.log_posterior == pytest.approx(objective, rel=1e-9)
    found = np.reshape([rate for *_, rate in result.predict(np.ndindex(N, N))], (N, N))
    if prior == "adaptive":
        s, t = (0.999 * x + 0.001 * np.outer((x / x.sum(0)).mean(1), x.sum(0)) for x in (s, t))
        E = s * w @ t.T
    expected = (E if directed else (E + E.T) / 2) * OFF_DIAGONAL
    fitted = np.outer(X.any(axis=1), X.any(axis=0)) | (form is None)  # the others are imputed
    np.testing.assert_allclose(found * fitted, expected * fitted, rtol=1e-9, atol=1e-14)


def test_published_weights_are_simhash_similarities(planted):
    support = nxm.reconstruct_layer(planted, 0, prior="published", n_support=2, n_init=1).support
    assert list(support.items()) == nxm.layer_similarity(planted, method="simhash").most_similar(
        0, 2
    )


def test_adaptive_prior_follows_a_copy_and_ignores_noise():
    G = nx.planted_partition_graph(8, 12, 0.6, 0.01, seed=0)
    noise = nx.gnm_random_graph(96, 60, seed=1)
    copy, unrelated = (nxm.reconstruct_layer([G, H], 0, seed=0, n_init=2) for H in (G, noise))
    assert copy.prior_strength >= 1.5
    assert unrelated.prior_strength <= 0.1


@pytest.mark.parametrize("prior", ["adaptive", "published"])
def test_an_unknown_layer_is_built_from_its_support(prior):
    cliques = nx.disjoint_union(nx.complete_graph(4), nx.complete_graph(4))
    M = {"unknown": nx.Graph(), "like": cliques, "unlike": nx.complement(cliques)}
    result = nxm.reconstruct_layer(M, "unknown", prior=prior, support=["like"], seed=0)
    assert result.support == {"like": 1}
    assert set(result.to_graph().edges) == set(cliques.edges)


@pytest.mark.parametrize("directed", [True, False])
def test_to_graph_holds_the_highest_rates(directed):
    result = nxm.reconstruct_layer(dense.random_counts(2, N, directed, 0), 0, n_init=2, seed=0)
    pairs = [(u, v) for u, v in np.ndindex(N, N) if (u != v if directed else u < v)]
    best = sorted(rate for *_, rate in result.predict(pairs))[-20:]
    assert sorted(rate for *_, rate in result.to_graph(20).edges(data="rate")) == best


def test_default_k_is_the_louvain_count_within_bounds(toy):
    def chosen(G):
        return nxm.reconstruct_layer([G], 0, n_init=1, max_iter=1, tol=0).n_communities

    assert [chosen(nx.caveman_graph(n, 4)) for n in (1, 3, 13, 30)] == [4, 10, 13, 19]


def test_pairs_without_a_common_community_rank_by_activity():
    G = nx.disjoint_union_all([nx.complete_graph(5), nx.complete_graph(5), nx.empty_graph(1)])
    links = nxm.map_link_prediction(
        [G], [(0, 5), (0, 10)], layer=0, n_communities=2, prior=None, tol=0, seed=0
    )
    across, to_isolated = (rate for *_, rate in links)
    assert 1e-9 > across > to_isolated == 0


def test_a_layer_cannot_support_itself(toy):
    with pytest.raises(nxm.InputError, match="own support"):
        nxm.reconstruct_layer(toy, "path", support=["path"])


def test_a_named_layer_supports_even_without_a_shared_edge():
    target = nx.cycle_graph(8)
    M = {
        "target": target,
        "like": nx.path_graph(5),
        "apart": nx.Graph([(0, 4)]),
        "empty": nx.Graph(),
    }
    result = nxm.reconstruct_layer(M, "target", support=["like", "apart", "empty"], seed=0)
    assert result.support == {"like": 0.5, "apart": 0.5, "empty": 0}
    many = [target] + [nx.complement(target)] * 12
    assert len(nxm.reconstruct_layer(many, 0, support=range(1, 13), n_init=1).support) == 12


QUICK = {"n_communities": 2, "n_init": 2, "max_iter": 10, "tol": 0, "seed": 3}


@pytest.mark.parametrize(
    "options",
    [{"support": [2]}, {"n_support": 1}, {"prior": "published", "unsupported_beta": 3}],
)
def test_each_option_counts_and_reaches_the_predictor(options):
    A = dense.random_counts(3, N, True, seed=0)
    graphs = [nx.from_numpy_array(a, create_using=nx.DiGraph, edge_attr="w") for a in A]
    shared = QUICK | {"missing": [(0, 1, 0)], "prior": "published"}
    found = list(nxm.map_link_prediction(graphs, layer=0, weight="w", **shared | options))
    assert found == list(nxm.reconstruct_layer(A, 0, **shared | options).predict())
    assert found != list(nxm.reconstruct_layer(A, 0, **shared).predict())


def test_the_default_prior_averages_its_starts_and_the_others_take_the_best():
    A = dense.random_counts(1, N, True, seed=0)
    for prior, width in ("adaptive", 4), (None, 3):  # with a faint further community
        result = nxm.reconstruct_layer(A, 0, prior=prior, **QUICK)
        assert result._estimate.left.shape[1] == width
        total = sum(rate for *_, rate in result.predict(np.ndindex(N, N)))
        assert total == pytest.approx(A.sum(), rel=1e-3)


def test_a_layer_too_thin_to_tune_has_the_usual_strength_and_unrelated_layers_count_alike():
    others = [nx.Graph([(0, k)]) for k in (2, 3, 4)]
    result = nxm.reconstruct_layer(
        [nx.path_graph(10), nx.Graph(), *others], 0, n_support=2, **QUICK
    )
    assert (result.prior_strength, result.support) == (1.5, {2: 1, 3: 1})
    assert nxm.reconstruct_layer([nx.path_graph(10)], 0, **QUICK).prior_strength == 0


@pytest.mark.parametrize("chunk", [25, 10**6])
def test_a_graph_has_as_many_edges_as_the_layer_or_its_mean_support_and_keeps_to_the_sides(
    chunk, monkeypatch
):
    monkeypatch.setattr("nx_multilayer_recon.reconstruction.result._CHUNK", chunk)
    M = [nx.bipartite.gnmk_random_graph(5, 6, n_edges, 0) for n_edges in (12, 20, 0)]
    for layer, n_edges in (0, 12), (2, 16):
        result = nxm.reconstruct_layer(M, layer, **QUICK)
        G = result.to_graph()
        best = sorted(rate for *_, rate in result.predict(nx.complete_bipartite_graph(5, 6).edges))
        assert sorted(rate for *_, rate in G.edges(data="rate")) == best[-n_edges:]
    assert dict(G.nodes(data="bipartite")) == dict(M[0].nodes(data="bipartite"))
    assert [len(result.to_graph(n).edges) for n in (0, 99)] == [0, 30]


def test_the_support_is_listed_from_the_strongest_down_and_counted():
    M = [nx.path_graph(n) for n in (9, 3, 7, 5)]
    result = nxm.reconstruct_layer(M, 0, **QUICK)
    assert list(result.support.items()) == [(2, 6 / 8), (3, 4 / 8), (1, 2 / 8)]
    assert repr(result).endswith("K=2, 3 supporting layers, not converged: stopped at max_iter>")


def test_a_directed_layer_with_holes_supports_an_undirected_one_half_each_way():
    A = np.concatenate([dense.random_counts(1, N, directed, 0) > 0 for directed in (False, True)])
    seen = OFF_DIAGONAL.copy()
    seen[:4] = 0
    tensor = to_tensor(A, missing=nxm.unobserved(sources=range(4), layers=[1]))
    posterior = adaptive_posterior(tensor, 0, np.array([0, 1.0]), 3)
    pairs = np.nonzero(OFF_DIAGONAL)
    B = sum(term.weight * ~term.mask.hides(*pairs) for term in posterior.prior)
    assert pytest.approx(3 * (seen + seen.T)[pairs] / 2) == B
    votes = A[1] * seen + (A[1] * seen).T
    total = A[0].sum() * B.mean()
    assert posterior.X.toarray() == pytest.approx(A[0] + total * votes / votes.sum())
