import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._engine.spectral import leading_spectrum


@pytest.mark.parametrize("directed", [True, False])
def test_the_spectrum_is_that_of_the_dense_formula(directed):
    layers = nxm.planted_matrices(120, 3, 3, directed=directed, seed=0)
    A = np.array([layer.toarray() for layer in layers])
    planes = np.concatenate([A, [A.sum(axis=0) / 3**0.5]]) / A.max()
    X = np.vstack([*planes, *planes.mT] if directed else planes)
    for axis in (0, 1):
        degree = X.sum(axis=axis, keepdims=True)
        X = X / np.sqrt(degree + degree[degree > 0].mean())
    values, vectors = np.linalg.eigh(X.T @ X * (1 - np.eye(120)))
    found_values, found_vectors = leading_spectrum(to_tensor(layers), 3, seed=0)
    np.testing.assert_allclose(found_values, values[:-4:-1], rtol=1e-3)
    np.testing.assert_allclose(np.abs(found_vectors.T @ vectors[:, :-4:-1]), np.eye(3), atol=0.03)
