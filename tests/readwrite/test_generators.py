import numpy as np
import pytest

import nx_multilayer_recon as nxm


@pytest.mark.parametrize("directed", [True, False])
def test_mean_degree_is_as_asked(directed):
    for layer in nxm.planted_matrices(3000, 2, 3, mean_degree=6, directed=directed, seed=0):
        assert layer.sum() / 3000 == pytest.approx(6, rel=0.04)
        assert not layer.diagonal().any()
        assert bool((layer != layer.T).nnz) == directed


@pytest.mark.parametrize(
    ("model", "n_patterns"), [("redundant", 1), ("dependent", 2), ("independent", 4)]
)
def test_block_totals_have_the_rank_of_the_model(model, n_patterns):
    members = np.eye(3)[np.arange(3000) % 3]
    layers = nxm.planted_matrices(3000, 4, 3, model=model, seed=0)
    values = np.linalg.svd([(members.T @ A @ members).ravel() for A in layers])[1]
    assert np.count_nonzero(values > 0.05 * values[0]) == n_patterns


def test_an_impossible_size_is_refused_at_once():
    with pytest.raises(nxm.TooLargeError, match="GiB"):
        nxm.planted_multilayer_graph(10**12, 2, 2)
