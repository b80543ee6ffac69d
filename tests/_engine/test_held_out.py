import numpy as np
import pytest

from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.folds import Folds
from nx_multilayer_recon._engine import Model, held_out_likelihood
from nx_multilayer_recon._engine.model import random_start

from .. import dense
from ..masks import unknown


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("draw", [Folds.of_entries, Folds.of_tubes])
def test_held_out_likelihood_is_the_dense_sum(draw, directed):
    A, (missing, hidden) = dense.random_counts(2, 50, directed, seed=3), unknown("joined", 2, 50)
    tensor, seen = to_tensor(A, missing=missing), ~(hidden if directed else hidden | hidden.mT)
    folds, factors = draw(tensor, 3, np.random.default_rng(0)), random_start(Model(3), tensor, 0)
    seen, held = seen & ~np.eye(50, dtype=bool), folds.of(*np.indices(A.shape)) == 0
    rate = 0.999 * dense.rates(factors.U, factors.V, None, factors.G)
    expected = dense.log_likelihood(A, seen & held, rate + 0.001 * A[seen & ~held].mean(), directed)
    found = held_out_likelihood(factors, folds.hiding(tensor, 0), folds.showing(tensor, 0))
    assert found == pytest.approx(expected)
