"""The planted networks' expected edges, beside their description."""

import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon.readwrite import generators
from tests import dense


@pytest.fixture
def rates(monkeypatch):
    """Return the Poisson rates in place of a draw from them."""
    monkeypatch.setattr(
        generators, "sample_layers", lambda own, *_: dense.rates(own.U, own.V, own.Y, own.G)
    )
    return lambda *sizes, **options: np.array(nxm.planted_matrices(*sizes, seed=0, **options))


def by_community(R, K):
    members = np.eye(K)[np.arange(R.shape[1]) % K]
    return members.T @ R @ members


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("options", [{}, {"contrast": 0.4, "mean_degree": 3}])
def test_a_layer_mixes_the_shared_communities_with_pairs_of_its_own(rates, directed, options):
    contrast, degree = options.get("contrast", 0.7), options.get("mean_degree", 10)
    shares = by_community(rates(12, 3, 3, directed=directed, **options), 3) / (12 * degree)
    own = (shares - (1 - contrast) * (0.95 * np.eye(3) / 3 + 0.05 / 9)) / contrast
    assert own.sum(axis=(1, 2)) == pytest.approx(1)
    assert ((own > 1e-9).sum(axis=0) == 1).all()  # each pair of communities has one pattern
    assert own.min() == pytest.approx(0)
    assert np.allclose(own, own.mT) != directed


def test_layers_follow_the_patterns_in_turn_and_share_them_if_there_are_too_few(rates):
    R = rates(12, 5, 3, model="dependent", n_layer_groups=3)
    assert np.array_equal(R[:2], R[3:])
    assert len(np.unique(R, axis=0)) == 3
    many = rates(12, 5, 2)  # three pairs of communities for five patterns
    assert np.array_equal(many[:2], many[3:])
    (plain,) = by_community(rates(12, 1, 3, model="dependent"), 3) / 120
    np.testing.assert_allclose(plain, 0.95 * np.eye(3) / 3 + 0.05 / 9)


@pytest.mark.parametrize(("options", "spread"), [({}, 0.5), ({"degree_spread": 1.2}, 1.2)])
def test_expected_degrees_are_lognormal(rates, options, spread):
    assert np.log(rates(400, 1, 1, **options)[0].sum(axis=1)).std() == pytest.approx(spread, 0.1)


def test_the_graphs_are_the_matrices_with_each_node_s_community():
    options = {"directed": True, "model": "redundant", "seed": 1}
    M = nxm.planted_multilayer_graph(12, 2, 3, **options)
    matrices = [A.toarray() for A in nxm.planted_matrices(12, 2, 3, **options)]
    assert np.array_equal(nxm.to_numpy_array(M, weight="weight"), matrices)
    assert [own["community"] for own in M.node_attributes().values()] == [0, 1, 2] * 4


@pytest.mark.parametrize(
    ("K", "options", "cause"), [(5, {}, "number of nodes"), (4, {"contrast": 1.1}, "at most 1")]
)
def test_what_cannot_be_planted_is_refused(K, options, cause):
    with pytest.raises(nxm.InputError, match=cause):
        nxm.planted_matrices(4, 2, K, **options)
    assert len(nxm.planted_matrices(4, 2, 4, contrast=1)) == 2
