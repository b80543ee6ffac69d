import numpy as np
import pytest

from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.pairs import LayerPairs

from .. import dense
from ..masks import FORMS, unknown


def listed(marked, directed):
    return [[u, v] for u, v in np.argwhere(marked).tolist() if u < v or (u > v and directed)]


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("n", [7, 8, 50])
@pytest.mark.parametrize("form", FORMS)
def test_each_pair_is_an_edge_a_non_edge_or_unobserved(form, n, directed):
    A, (missing, hidden) = dense.random_counts(2, n, directed, seed=n), unknown(form, 2, n)
    pairs = LayerPairs(to_tensor(A, missing=missing), 0)
    hidden = hidden[0] if pairs.directed else hidden[0] | hidden[0].T
    edges, non_edges = (
        listed(marked & ~hidden, pairs.directed) for marked in (A[0] > 0, A[0] == 0)
    )
    *sample, stands_for = pairs.sample_non_edges(10**4, np.random.default_rng(0))
    assert np.column_stack(pairs.edges).tolist() == edges
    assert np.column_stack(sample).tolist() == non_edges
    assert (pairs.n_non_edges, stands_for) == (len(non_edges), bool(non_edges))
    assert pairs.n_unobserved == len(listed(hidden, pairs.directed))
    assert np.hstack(list(pairs.mask.listed())).T.tolist() == listed(hidden, True)
    assert not pairs.mask or hidden[pairs.mask.sample(50, np.random.default_rng(0))].all()
    others = np.hstack(list(pairs.all_but_edges())).T.tolist()
    assert others == listed((A[0] == 0) | hidden, pairs.directed)


def test_hiding_an_undirected_edge_hides_its_reverse():
    A = np.array([dense.random_counts(1, 9, directed, 0)[0] for directed in (False, True)])
    pairs = LayerPairs(to_tensor(A), 0)
    (u, *_), (v, *_) = pairs.edges
    rest = pairs.without(np.array([v]), np.array([u]))
    A[0, u, v] = A[0, v, u] = 0
    np.testing.assert_array_equal([rest.matrix(k).toarray() for k in (0, 1)], A)
