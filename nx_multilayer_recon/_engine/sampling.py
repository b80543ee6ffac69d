"""Draws networks from factors, in time that follows the number of edges."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from .model import Factors

_CHUNK = 1 << 20


def sample_layers(
    factors: Factors, layer_is_directed: Sequence[bool], rng: np.random.Generator
) -> Iterator[sparse.csr_array]:
    """Yield a matrix of Poisson counts for each layer."""
    factors = factors.normalised()
    for W, directed in zip(factors.W, layer_is_directed, strict=True):
        draw = _pair_by_pair if W.sum() > len(factors.U) ** 2 else _edge_by_edge
        counts = draw(factors.U, W if directed else W / 2, factors.V, rng)
        counts = counts - sparse.diags_array(counts.diagonal())
        yield sparse.csr_array(counts if directed else counts + counts.T)


def _edge_by_edge(
    U: np.ndarray, W: np.ndarray, V: np.ndarray, rng: np.random.Generator
) -> sparse.csr_array:
    """Draw how many edges join each two communities, and then the two ends of each edge."""
    N, K = U.shape
    communities = np.divmod(np.repeat(np.arange(K * K), rng.poisson(W).ravel()), K)
    ends = np.zeros((2, len(communities[0])), np.int32)
    for end, community, membership in zip(ends, communities, (U, V), strict=True):
        for k in np.unique(community):
            chosen = community == k
            end[chosen] = rng.choice(N, chosen.sum(), p=membership[:, k])
    return sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(N, N))


def _pair_by_pair(
    U: np.ndarray, W: np.ndarray, V: np.ndarray, rng: np.random.Generator
) -> sparse.csr_array:
    """With heavy weights there are more counts than pairs, and this is the cheaper way."""
    step = max(1, _CHUNK // len(V))
    rates = (U[first : first + step] @ W @ V.T for first in range(0, len(U), step))
    return sparse.vstack([sparse.csr_array(rng.poisson(part).astype(float)) for part in rates])
