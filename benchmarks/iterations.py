"""The time of one EM iteration, through the public functions of any version."""

import warnings
from functools import cache, partial

import numpy as np
from scipy import sparse

import nx_multilayer_recon as nxm

from .measuring import seconds
from .networks import READERS

K = 5


@cache
def matrices(name: str | int) -> list[sparse.csr_array]:
    if isinstance(name, str):
        return list(nxm.to_scipy_sparse_arrays(READERS[name]()).values())
    return nxm.planted_matrices(name, 5, K, directed=True, seed=0)


def per_iteration(fit, n_steps: int) -> float:
    """Time ``fit(**keywords)``. The difference of two lengths cancels the set-up.

    A tolerance above 0 keeps the likelihood of every tenth step in the count.
    """

    def run(n: int) -> float:
        with warnings.catch_warnings(action="ignore", category=nxm.ConvergenceWarning):
            assert not fit(n_init=1, max_iter=n, tol=1e-300, seed=0).converged
            return seconds(lambda: fit(n_init=1, max_iter=n, tol=1e-300, seed=0))

    return (run(10 + n_steps) - run(10)) / n_steps


def ours(layers: list[sparse.csr_array]) -> float:
    return per_iteration(lambda **fit: nxm.fit_nntuck(layers, K, **fit), 100)


def of_job(name: str | int, job: str) -> float:
    layers = matrices(name)
    if job == "MAP, published prior":
        options = {"n_communities": 10, "prior": "published"}
        return per_iteration(partial(nxm.reconstruct_layer, layers, 0, **options), 100)
    if job == "five folds":
        return per_iteration(partial(nxm.cross_validate_nntuck, layers, K), 100)
    missing = None
    if job == "missing pairs":
        N, L = layers[0].shape[0], len(layers)
        missing = np.random.default_rng(0).integers([N, N, L], size=(10 * N, 3)).tolist()
    return per_iteration(partial(nxm.fit_nntuck, layers, K, missing=missing), 100)
