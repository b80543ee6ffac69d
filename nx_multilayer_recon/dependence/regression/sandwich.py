"""How much the dependence between pairs with a node in common adds to a coefficient's variance.

The dyadic cluster-robust variance (Aronow, Samii and Assenova, Polit. Anal. 23, 2015) assumes
nothing about that dependence, but is noisy where a few nodes decide a coefficient. The exchangeable
one takes it to be alike at all nodes, and is steady. The larger of the two counts.

A cluster is a node, or several that have just the same edges in the response. Those were linked at
once, as the members of a household are, so even their pairs without a common node err together.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._utils.arrays import divided, numbered, unordered_keys
from .design import VALUES_PER_BLOCK, Block, Rows
from .fitting import Fit

# The effects of nodes cancel in a term that all nodes have equally, which lowers its variance.
_LEAST_DESIGN_EFFECT = 0.25
_MOST_LEVERAGE = 0.9  # what alone decides a coefficient has no residual to correct


class Spread(NamedTuple):
    """Each has a value for each term."""

    lump: np.ndarray  # how many dyads count as one, since they join the same two clusters
    independent: np.ndarray  # the variance if those lumps were independent
    inflation: np.ndarray  # the least factor that leverage adds to it, even without residuals
    design_effect: np.ndarray  # the factor by which their dependence changes it
    degrees_of_freedom: np.ndarray


class _Dyads(NamedTuple):
    """What some rows add to a fit. Each array is ways x rows x terms, or x 1."""

    residual: np.ndarray
    variance: np.ndarray
    pull: np.ndarray  # of a residual on each coefficient
    kept: np.ndarray  # a fit shrinks the residuals that decide it, by their leverage

    @classmethod
    def of(cls, fit: Fit, rows: Rows) -> "_Dyads":
        residual, variance = (x[..., None] for x in fit.residuals(rows))
        pull = rows.terms @ fit.inverse
        leverage = variance * np.einsum("wrk,wrk->wr", pull, rows.terms)[..., None]
        return cls(residual, variance, pull, _kept(leverage))

    def scores(self) -> np.ndarray:
        """Return rows x terms."""
        return (self.pull * (self.residual / self.kept)).sum(axis=0)


def spread_of(fit: Fit) -> Spread:
    cluster = twins(fit.design.variables[0].values)
    total: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(()))
    by_node = []
    for block in fit.design.blocks():
        sums, of_nodes = _sums(fit, block)
        by_node.append(of_nodes)
        for name, value in sums.items():
            total[name] = total[name] + value
    members = _summing(cluster)
    scores, leverage, *loads = (members @ np.vstack(x) for x in zip(*by_node, strict=True))

    # Only the response's edges are listed by lump. Its other pairs are taken to be as lumpy.
    inside, in_lumps = _between_twins(fit, cluster)
    lump = 1 + divided(np.maximum(in_lumps, 0), total["scores at edges"])
    independent = lump * total["scores"]

    # What each estimate adds, as a share of its own variance for independent lumps.
    at_clusters = ((scores - inside) ** 2 / _kept(leverage) + inside**2).sum(axis=0)
    clustered = divided(at_clusters - 2 * independent, independent)
    within = divided(total["residuals"], total["ways"])
    between = divided(total["residuals at nodes"], total["ways at nodes"])
    exchangeable = divided((between * total["pulls at nodes"]).sum(axis=(0, 1)),
                           lump * (within * total["pulls"]).sum(axis=(0, 1)))  # fmt: skip
    exchangeable = np.maximum(exchangeable, _LEAST_DESIGN_EFFECT - 1)
    further = np.maximum(clustered - exchangeable, 0)
    effect = 1 + exchangeable + further

    # Satterthwaite's rule. Each of the two parts is known from as many clusters as carry it.
    shares = np.square(loads).sum(axis=0)
    noise = exchangeable**2 / _effective_number(*total["partners"])
    noise += further**2 / _effective_number(shares.sum(axis=0), (shares**2).sum(axis=0))
    inflation = total["inflated"] / fit.inverse.diagonal()
    return Spread(lump, independent, inflation, effect, divided(effect**2, noise, np.inf))


def _sums(fit: Fit, block: Block) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
    """Sum over a block's dyads, and "at nodes" over every two dyads that share a node.

    Also return each node's scores, its leverage, and its load in each way. A load tells how far an
    effect of the node would move each coefficient.
    """
    rows, holders = block

    def by_node(values: np.ndarray) -> np.ndarray:
        return np.array([holders @ way for way in values])

    def products(values: np.ndarray, kept: np.ndarray | float = 1.0) -> tuple[np.ndarray, ...]:
        """Multiply each way with each: in one dyad, and in two dyads at one node."""
        own = np.einsum("ark,brk->abk", values * rows.count[:, None], values)
        sums = by_node(values) / np.sqrt(kept)
        return own, np.einsum("ank,bnk->abk", sums, sums) - 2 * own

    dyads = _Dyads.of(fit, rows)
    residual, variance, pull, kept = dyads
    scores = dyads.scores()
    deviation = np.sqrt(variance)
    moved = variance * pull**2  # the variance that each dyad adds to each coefficient
    is_seen = rows.is_seen[..., None]
    n_partners = by_node(is_seen)
    node_terms = by_node(deviation * rows.terms)
    of_mean = divided(np.vecdot(node_terms @ fit.inverse, node_terms)[..., None], n_partners)

    found = {"scores": rows.count @ scores**2}
    found["scores at edges"] = (rows.count * rows.response.any(axis=0)) @ scores**2
    found["inflated"] = rows.count @ (moved / kept).sum(axis=0)
    pearson = divided(residual, deviation)
    found["residuals"], found["residuals at nodes"] = products(pearson, _kept(of_mean))
    found["ways"], found["ways at nodes"] = products(is_seen)
    found["pulls"], found["pulls at nodes"] = products(deviation * pull)
    shares = (n_partners**2).sum(axis=0)  # of the residuals' covariance
    found["partners"] = np.array([shares.sum(axis=0), (shares**2).sum(axis=0)])

    leverage = holders @ moved.sum(axis=0) / fit.inverse.diagonal()
    return found, [holders @ scores, leverage, *by_node(variance * pull)]


def twins(matrix: sparse.csr_array) -> np.ndarray:
    """Number the sets of nodes that have the same edges and weights, found by a hash of 64 bits.

    Twins with a single neighbour stay apart, since that node is common to all their edges.
    """
    N = matrix.shape[0]
    as_target, as_source, alone = np.random.default_rng(0).integers(2**64, size=(3, N), dtype="u8")
    rank = np.searchsorted(np.unique(matrix.data), matrix.data).astype(np.uint64) + 1
    ranks = sparse.csr_array((rank, matrix.indices, matrix.indptr), matrix.shape)
    if_apart = ranks @ as_target + ranks.T @ as_source
    # Twins that are linked have the same edges if each also had its heaviest one to itself.
    if_linked = if_apart + ranks.max(axis=1).toarray().ravel() * (as_target + as_source)
    _, kind, n_alike = np.unique(if_apart, return_inverse=True, return_counts=True)
    keys = np.where(n_alike[kind] > 1, if_apart, if_linked)
    degree = np.maximum(np.diff(matrix.indptr), np.bincount(matrix.indices, minlength=N))
    return np.unique(np.where(degree > 1, keys, alone), return_inverse=True)[1]


def _between_twins(fit: Fit, cluster: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum the scores of the response's edges inside each cluster, and between each two.

    Return the sums inside, and by how much the squares of all sums exceed those of the scores.
    """
    K, n_clusters = len(fit.coefficients), cluster.max() + 1
    u, v = fit.design.variables[0].values.tocoo().coords
    has_twin = (np.bincount(cluster) > 1)[cluster]
    keys = unordered_keys(u, v, len(cluster))[has_twin[u] | has_twin[v]]
    u, v = np.divmod(numbered(keys)[0], len(cluster))
    cells, cell = numbered(unordered_keys(cluster[u], cluster[v], n_clusters))
    sums, squares = np.zeros((len(cells), K)), np.zeros(K)
    step = max(VALUES_PER_BLOCK // K, 1)
    for first in range(0, len(u), step):
        part = slice(first, first + step)
        scores = _Dyads.of(fit, fit.design.rows_at(u[part], v[part])).scores()
        np.add.at(sums, cell[part], scores)
        squares += (scores**2).sum(axis=0)

    one, other = np.divmod(cells, n_clusters)
    inside = np.zeros((n_clusters, K))
    inside[one[one == other]] = sums[one == other]
    return inside, (sums**2).sum(axis=0) - squares


def _summing(group: np.ndarray) -> sparse.csc_array:
    """Return groups x items, with 1 for each member."""
    return sparse.csc_array((np.ones(len(group)), group, np.arange(len(group) + 1)))


def _kept(leverage: np.ndarray) -> np.ndarray:
    return 1 - np.minimum(leverage, _MOST_LEVERAGE)


def _effective_number(total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Return Kish's number of nodes, less one, from the sums of their shares and of the squares."""
    return np.maximum(divided(total**2, squares) - 1, 1)
