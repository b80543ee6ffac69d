"""The time of one EM iteration, through the public functions."""

import warnings
from functools import cache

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

    A tolerance above 0 keeps the likelihood of every fifth step, and the momentum, in the count.
    """

    def run(n: int) -> float:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            assert not fit(n_init=1, max_iter=n, tol=1e-300, seed=0).converged
            return seconds(lambda: fit(n_init=1, max_iter=n, tol=1e-300, seed=0))

    return (run(10 + n_steps) - run(10)) / n_steps


def ours(layers: list[sparse.csr_array]) -> float:
    return per_iteration(lambda **fit: nxm.fit_nntuck(layers, K, **fit), 100)
