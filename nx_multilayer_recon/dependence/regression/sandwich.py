"""Standard errors that let any two pairs with a node in common depend on each other.

This is the dyadic cluster-robust variance (Aronow, Samii and Assenova, Polit. Anal. 23, 2015).
Pairs without an edge differ only in which attributes their ends share, so they are counted by
that pattern and never listed.
"""

import numpy as np
from scipy import sparse

from ..._utils.arrays import common_refinement, numbered, positions_among, unordered_keys
from ..._utils.memory import require_memory
from .dyads import Dyads
from .partialling import LeastSquares

_CELLS_PER_BATCH = 2**20
_MOST_LEVERAGE = 0.99  # a pair that alone decides a coefficient has no residual to correct


def standard_errors(fit: LeastSquares, is_directed: bool) -> tuple[np.ndarray, int]:
    """Return each coefficient's standard error, and the degrees of freedom."""
    dyads = fit.dyads
    N = dyads.n_nodes
    n_attributes = len(dyads.codes) - 1
    request = f"A robust regression on {n_attributes} attributes"
    require_memory(32 * N * 2**n_attributes, request, 'Name fewer, or pass method="qap".')
    n_copies = 1 if is_directed else 2  # an undirected pair is listed both ways

    # First take all pairs for unlinked. Bit k of a pattern says that attribute k is shared.
    patterns = np.arange(2**n_attributes)
    unlinked = np.zeros((len(patterns), dyads.values.shape[1]))
    unlinked[:, -len(dyads.codes) :] = (2 * patterns[:, None] + 1) >> np.arange(
        n_attributes + 1
    ) & 1
    of_pattern = _influence(fit, unlinked, n_copies)
    n_ways = dyads.is_observed + dyads.is_observed.T
    partners = _partners_by_pattern(dyads, n_ways)
    by_node = partners @ of_pattern
    by_pairs = _partners_by_pattern(dyads, n_ways**2).sum(axis=0) @ of_pattern**2 / 2

    # Then put the listed pairs right, taking the two directions of each together.
    source, target = np.divmod(dyads.keys, N)
    pairs, _ = numbered(unordered_keys(source, target, N))
    batch = max(_CELLS_PER_BATCH // unlinked.shape[1], 1)
    for first in range(0, len(pairs), batch):
        u, v = np.divmod(pairs[first : first + batch], N)
        pattern = 2 ** np.arange(n_attributes) @ (dyads.codes[1:, u] == dyads.codes[1:, v])
        assumed = np.zeros((len(u), of_pattern.shape[1]))
        actual = np.zeros_like(assumed)
        for a, b in (u, v), (v, u):
            is_seen = dyads.is_observed[dyads.node_class[a], dyads.node_class[b]][:, None]
            listed = dyads.padded_values[positions_among(a * N + b, dyads.keys)].toarray()
            assumed += is_seen * of_pattern[pattern]
            actual += is_seen * _influence(fit, unlinked[pattern] + listed, n_copies)
        ends = np.append(u, v), np.tile(np.arange(len(u)), 2)
        by_node += sparse.coo_array((np.ones(2 * len(u)), ends), (N, len(u))) @ (actual - assumed)
        by_pairs += (actual**2 - assumed**2).sum(axis=0)

    # The nodes' sums count each pair's own square twice.
    clustered = (by_node**2).sum(axis=0) - by_pairs

    # That estimate is noisy, and near 0 for a thin term that happens to meet no tie. So it may not
    # fall below those for independent pairs (as in Angrist and Pischke 2009, section 8.1).
    n_free = max(fit.norms[1] ** 2 / n_copies - len(fit.inverse), 1)
    classical = fit.unexplained * fit.inverse.diagonal() / n_free
    variance = np.max([clustered, by_pairs, classical], axis=0)
    n_nodes = int(np.count_nonzero(partners.sum(axis=1)))
    return np.sqrt(variance) * fit.norms[0] / fit.norms[1:], n_nodes - 1


def _influence(fit: LeastSquares, variables: np.ndarray, n_copies: int) -> np.ndarray:
    """Return how far each pair moves each scaled coefficient, beside a fit without it."""
    scaled = variables[:, fit.order] / fit.norms
    response, terms = scaled[:, 0], scaled[:, 1:]
    pull = terms @ fit.inverse
    leverage = np.minimum(n_copies * np.einsum("pk,pk->p", pull, terms), _MOST_LEVERAGE)
    return pull * ((response - terms @ fit.beta) / (1 - leverage))[:, None]


def _partners_by_pattern(dyads: Dyads, worth: np.ndarray) -> np.ndarray:
    """Count each node's partners with each pattern. One counts by the worth of the two classes."""
    N = dyads.n_nodes
    attributes = dyads.codes[1:]
    patterns = np.arange(2 ** len(attributes))
    counts = np.empty((N, len(patterns)))
    for pattern in patterns:
        shared = [code for k, code in enumerate(attributes) if pattern >> k & 1]
        kind, _ = common_refinement([dyads.codes[0], *shared], N)
        members = sparse.csr_array((np.ones(N), (kind, dyads.node_class)), (N, len(worth)))
        counts[:, pattern] = (members @ worth)[kind, dyads.node_class]
    counts -= worth.diagonal()[dyads.node_class, None]

    # Those share at least the pattern's attributes. Inclusion and exclusion leaves the exact ones.
    for k in range(len(attributes)):
        without = patterns[patterns >> k & 1 == 0]
        counts[:, without] -= counts[:, without + 2**k]
    return counts
