import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor

from .. import dense

BOTH_WAYS, ONE_WAY = (
    dense.random_counts(1, 60, d, seed=int(d), mean=0.1)[0] for d in (False, True)
)
EMPTY = np.zeros((60, 60))


def directions(M, **options):
    return [*to_tensor(M, **options).layer_is_directed]


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ([BOTH_WAYS, ONE_WAY], [False, True]),
        ([EMPTY, ONE_WAY], [True, True]),
        ([EMPTY, BOTH_WAYS], [False, False]),
        ([np.eye(60), nx.DiGraph([(0, 1)])], [True, True]),
        ([BOTH_WAYS * (1 + 1e-15 * np.tri(60))], [False]),
        ([BOTH_WAYS + 1e-17 * np.tri(60)], [False]),
        ([np.float32(BOTH_WAYS * (1 + 1e-7 * np.tri(60)))], [False]),
        ([BOTH_WAYS * (1 + 1e-6 * np.tri(60))], [True]),
        ([1e-200 * ONE_WAY], [True]),
        ([ONE_WAY + 1e9 * BOTH_WAYS], [True]),
    ],
)
def test_each_layer_decides_within_rounding(layers, expected):
    assert directions(layers) == expected
    assert [G.is_directed() for G in nxm.MultilayerGraph(layers).layers.values()] == expected


def test_rounding_adds_no_edge():
    M = nxm.from_arrays([BOTH_WAYS + 1e-17 * np.tri(60, k=-1).T, ONE_WAY])
    assert M.number_of_edges(0) == np.count_nonzero(BOTH_WAYS) / 2


def test_a_saved_correlation_matrix_is_undirected(tmp_path):
    A = np.abs(np.corrcoef(np.random.default_rng(0).random((30, 9))))
    assert (A != A.T).any()
    np.savetxt(tmp_path / "a.csv", A, delimiter=",")
    G = nxm.read_layer_files([tmp_path / "a.csv"], matrix=True).layers["a"]
    assert not G.is_directed()
    np.testing.assert_allclose(nx.to_numpy_array(G), A)


def test_only_observed_entries_decide():
    A = BOTH_WAYS.copy()
    A[0] = np.arange(60)
    assert directions([A]) == [True]
    assert directions([A], missing=nxm.unobserved(sources=[0])) == [False]


def test_the_reverse_of_a_hidden_edge_does_not_stay_in_training():
    def reverse(M, ebunch, *, layer):
        return [(u, v, M[layer][v, u]) for u, v in ebunch]

    found = nxm.evaluate_link_prediction(
        [BOTH_WAYS, ONE_WAY], [reverse, nxm.predict_links], layer=0, n_repeats=2, seed=0
    )
    assert found["reverse"].auc == 0.5
    assert found["predict_links"].auc < 0.62


@pytest.mark.parametrize("layers", [[ONE_WAY, BOTH_WAYS], [BOTH_WAYS, ONE_WAY]])
def test_hiding_edges_changes_no_direction(layers):
    seen = []

    def spy(M, ebunch, *, layer):
        seen.extend(
            [directions(M), [G.is_directed() for G in nxm.MultilayerGraph(M).layers.values()]]
        )
        return nxm.layer_overlap_index(M, ebunch, layer=layer)

    nxm.evaluate_link_prediction(layers, spy, layer=0, fraction=1, n_repeats=1)
    assert seen == [directions(layers)] * 2
