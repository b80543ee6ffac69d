"""A Gaussian process of a layer's log weights, over the pairs' weights in all other layers.

Its kernel adds up five parts: a regression on those weights, an effect for each source and for each
target, and for each of those a regression of its own. So a country's exports of wine can follow its
exports of cheese, while another's follow its exports of fruit.
"""

import numpy as np
from scipy import sparse

_RANK = 40  # principal components, for the regressions of single nodes
_SHARED_VARIANCE = 2.0  # relative to that of the noise
_MOST_STEPS = 25


class Kriging:
    def __init__(
        self, u: np.ndarray, v: np.ndarray, logs: np.ndarray, profiles: np.ndarray, n_nodes: int
    ) -> None:
        """Fit the log weights of the edges (u, v), whose `profiles` are edges x layers."""
        from scipy.sparse.linalg import LinearOperator, cg

        n = len(logs)
        self._mean = profiles.sum(axis=0) / max(n, 1)
        centred = profiles - self._mean
        variances, components = np.linalg.eigh((centred.T @ centred).astype(float))
        self._scale = np.float32((max(n, 1) / (variances.sum() + 1e-9)) ** 0.5)
        self._components = components[:, -_RANK:].astype(np.float32)
        shared, own = self._inputs(profiles)
        at_source, at_target = (
            sparse.csr_array((np.ones(n, np.float32), (end, np.arange(n))), shape=(n_nodes, n))
            for end in (u, v)
        )

        def coefficients(dual: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            dual = dual.astype(np.float32)
            weighted = own * dual[:, None]
            return dual @ shared, at_source @ weighted, at_target @ weighted

        def covariance_times(dual: np.ndarray) -> np.ndarray:
            return dual + _predicted(coefficients(dual), shared, own, u, v)

        # Conjugate gradients need only such products, never the edges x edges covariance itself.
        dual = (
            cg(
                LinearOperator((n, n), covariance_times, dtype=float),
                logs,
                rtol=1e-2,
                maxiter=_MOST_STEPS,
            )[0]
            if n
            else logs
        )
        self._coefficients = coefficients(dual)

    def predict(self, u: np.ndarray, v: np.ndarray, profiles: np.ndarray) -> np.ndarray:
        return _predicted(self._coefficients, *self._inputs(profiles), u, v)

    def _inputs(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = (profiles - self._mean) * self._scale
        constant = np.ones((len(scaled), 1), np.float32)
        shared = scaled * np.float32(_SHARED_VARIANCE**0.5)
        return shared, np.hstack([constant, scaled @ self._components])


def _predicted(
    coefficients: tuple[np.ndarray, np.ndarray, np.ndarray],
    shared: np.ndarray,
    own: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
) -> np.ndarray:
    of_all, by_source, by_target = coefficients
    return shared @ of_all + np.einsum("pk,pk->p", own, by_source.take(u, 0) + by_target.take(v, 0))
