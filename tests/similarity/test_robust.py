import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks.layers import cliques, thinned
from benchmarks.networks import network


@pytest.mark.parametrize("seed", range(10, 13))
def test_a_clique_does_not_capture_it(seed):
    separate, attached, unrelated = cliques("robust_simhash", seed)
    assert min(separate, attached) >= unrelated + 0.1


def test_arxiv_layers_stay_like_themselves(data):
    layers, rng = list(network("arXiv").layers.values()), np.random.default_rng(1)
    assert min(thinned(G, "robust_simhash", rng) for G in layers[::3]) > 0.9


def test_on_well_behaved_graphs_it_is_the_eigenvector_centrality():
    M = [nx.gnp_random_graph(80, 0.3, seed=seed) for seed in (0, 1)]
    a, b = (np.array(list(nx.eigenvector_centrality_numpy(G).values())) for G in M)
    assert nxm.layer_similarity(M, n_bits=None)[0, 1] == pytest.approx(1 - np.arccos(a @ b) / np.pi)


def test_opposite_flows_are_not_alike():
    G = nx.DiGraph(nx.complete_bipartite_graph(20, 30).edges)
    assert nxm.layer_similarity([G, G.reverse()], method="simhash")[0, 1] == 1
    assert nxm.layer_similarity([G, G.reverse()])[0, 1] == pytest.approx(0.5, abs=0.03)


def test_fingerprints_compare_only_within_a_feature(toy):
    path, star = (nxm.simhash(toy[name], feature="robust") for name in ("path", "star"))
    assert path.similarity(star) == nxm.layer_similarity(toy)["path", "star"]
    paper = nxm.simhash(toy["path"])
    unrecorded = nxm.Fingerprint(paper.digest, paper.n_bits, paper.seed)
    assert unrecorded.similarity(paper) == 1
    for a, b in [
        (path, paper),
        (path, unrecorded),
        (paper, nxm.simhash(toy["path"], feature=nx.pagerank)),
    ]:
        with pytest.raises(nxm.InputError, match="different features"):
            a.similarity(b)
