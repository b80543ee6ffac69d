"""How many communities a spectrum shows, and what a rough fit is."""

import numpy as np
import pytest

from nx_multilayer_recon import _engine as engine
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._engine import communities
from tests import dense


@pytest.mark.parametrize(
    ("values", "K"),
    [
        ([9, 5, 1.81, *[1] * 7], 3),
        ([9, 5, 1.79, *[1] * 7], 10),  # 1.79 is not clear of the floor, nor is it part of it
        ([9, 5, 1.49, *[1] * 7], 2),
        ([*[9] * 9, -4.9], 9),
        ([*[9] * 9, -5.1], 10),
        ([9, *[1] * 9], 10),
    ],
)
def test_the_count_is_of_the_eigenvalues_that_stand_clear_of_a_flat_floor(values, K, monkeypatch):
    monkeypatch.setattr(communities, "leading_spectrum", lambda *_: (np.array(values), None))
    assert communities._by_eigengap(None, 0) == K


def test_rough_fits_take_a_few_steps_for_each_k_and_report_their_likelihood():
    A = dense.random_counts(2, 12, True, seed=0)
    for K, fit in zip((2, 4), engine.rough_fits(to_tensor(A), [2, 4], 0), strict=True):
        own = fit.factors
        rates = dense.rates(own.U, own.V, own.Y, own.G)
        assert (own.G.shape, fit.n_iter) == ((2, K, K), 10)
        assert fit.log_likelihood == pytest.approx(
            dense.log_likelihood(A, 1 - np.eye(12), rates, True)
        )
