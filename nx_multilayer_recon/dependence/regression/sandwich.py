"""How much the dependence between pairs with a node in common adds to a coefficient's variance.

The dyadic cluster-robust variance (Aronow, Samii and Assenova, Polit. Anal. 23, 2015) assumes
nothing about that dependence, but is noisy where a few nodes decide a coefficient. The exchangeable
one takes it to be alike at all nodes, and is steady. The larger of the two counts.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._utils.arrays import divided
from .design import Rows
from .fitting import Fit

# The effects of nodes cancel in a term that all nodes have equally, which lowers its variance.
_LEAST_DESIGN_EFFECT = 0.25
_MOST_LEVERAGE = 0.9  # what alone decides a coefficient has no residual to correct


class Spread(NamedTuple):
    """Each has a value for each term."""

    independent: np.ndarray  # the variance if dyads were independent
    inflation: np.ndarray  # the least factor that leverage adds to it, even without residuals
    design_effect: np.ndarray  # the factor by which their dependence changes it
    degrees_of_freedom: np.ndarray


def spread_of(fit: Fit) -> Spread:
    total: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(()))
    for rows, holders in fit.design.blocks():
        for name, value in _sums(fit, rows, holders).items():
            total[name] = total[name] + value

    # What each estimate adds, as a share of its own variance for independent dyads.
    clustered = divided(total["scores at nodes"], total["scores"])
    within = divided(total["residuals"], total["ways"])
    between = divided(total["residuals at nodes"], total["ways at nodes"])
    exchangeable = divided((between * total["pulls at nodes"]).sum(axis=(0, 1)),
                           (within * total["pulls"]).sum(axis=(0, 1)))  # fmt: skip
    exchangeable = np.maximum(exchangeable, _LEAST_DESIGN_EFFECT - 1)
    further = np.maximum(clustered - exchangeable, 0)
    design_effect = 1 + exchangeable + further

    # Satterthwaite's rule. Each of the two parts is known from as many nodes as carry it.
    noise = exchangeable**2 / _effective_number(total["partners"])
    noise += further**2 / _effective_number(total["loads"])
    inflation = total["inflated"] / fit.inverse.diagonal()
    return Spread(
        total["scores"], inflation, design_effect, divided(design_effect**2, noise, np.inf)
    )


def _sums(fit: Fit, rows: Rows, holders: sparse.csr_array) -> dict[str, np.ndarray]:
    """Sum over a block's dyads, and "at nodes" over every two dyads that share a node."""

    def by_node(values: np.ndarray) -> np.ndarray:
        return np.array([holders @ way for way in values])

    def products(values: np.ndarray, kept: np.ndarray | float = 1.0) -> tuple[np.ndarray, ...]:
        """Multiply each way with each: in one dyad, and in two dyads at one node."""
        own = np.einsum("ark,brk->abk", values * rows.count[:, None], values)
        sums = by_node(values) / np.sqrt(kept)
        return own, np.einsum("ank,bnk->abk", sums, sums) - 2 * own

    residual, variance = (x[..., None] for x in fit.residuals(rows))
    deviation = np.sqrt(variance)
    is_seen = rows.is_seen[..., None]
    pull = rows.terms @ fit.inverse  # of a residual on each coefficient
    n_partners = by_node(is_seen)

    # A fit shrinks the residuals of the pairs and nodes that decide it, by their leverage.
    of_pair = variance * np.einsum("wrk,wrk->wr", pull, rows.terms)[..., None]
    of_node = by_node(variance * pull**2).sum(axis=0) / fit.inverse.diagonal()
    node_terms = by_node(deviation * rows.terms)
    of_mean = divided(np.vecdot(node_terms @ fit.inverse, node_terms)[..., None], n_partners)

    found = {"inflated": rows.count @ (variance * pull**2 / _kept(of_pair)).sum(axis=0)}
    scores = (pull * (residual / _kept(of_pair))).sum(axis=0, keepdims=True)
    found["scores"], found["scores at nodes"] = (x[0, 0] for x in products(scores, _kept(of_node)))
    pearson = divided(residual, deviation)
    found["residuals"], found["residuals at nodes"] = products(pearson, _kept(of_mean))
    found["ways"], found["ways at nodes"] = products(is_seen)
    found["pulls"], found["pulls at nodes"] = products(deviation * pull)

    # How far an effect of each node would move the residuals' covariance, and each coefficient.
    for name, reach in ("partners", n_partners), ("loads", by_node(variance * pull)):
        share = (reach**2).sum(axis=0)
        found[name] = np.array([share.sum(axis=0), (share**2).sum(axis=0)])
    return found


def _kept(leverage: np.ndarray) -> np.ndarray:
    return 1 - np.minimum(leverage, _MOST_LEVERAGE)


def _effective_number(sums: np.ndarray) -> np.ndarray:
    """Return Kish's number of nodes, less one, from the sums of their shares and of the squares."""
    return np.maximum(divided(sums[0] ** 2, sums[1]) - 1, 1)
