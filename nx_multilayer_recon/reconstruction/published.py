"""The prior of Kuang and Scoglio, for a partly known and for a wholly unknown layer."""

import numpy as np
from scipy import sparse

from .._data.mask import Mask
from .._data.tensor import Tensor
from .._engine import ExposureTerm
from ..similarity.features import named_features
from ..similarity.fingerprints import simhash_matrix
from .posterior import Posterior

LARGEST_BETA = 1e9  # past this, rounding would swamp the supported pairs' share of B


def simhash_weights(tensor: Tensor, layer: int) -> np.ndarray:
    """Return mu: each other layer's SimHash similarity to the target, and 0 for itself."""
    similarity = simhash_matrix(
        named_features(tensor, "eigenvector"), tensor.nodes.labels, 4096, seed=0
    )
    mu = np.nan_to_num(similarity[layer])
    mu[layer] = 0
    return mu


def published_posterior(
    tensor: Tensor, layer: int, mu: np.ndarray, unsupported_beta: float
) -> Posterior:
    """Combine the layer with a Gamma(alpha, beta) prior: X = A + alpha - 1 and B = beta + 1.

    With m = sum mu_r and x = sum mu_r A^r, a pair has (alpha, beta) = (x, m) if x >= 1,
    (1, m / x) if 0 < x < 1, and (1, `unsupported_beta`) if x = 0.
    """
    A = tensor.matrix(layer)
    x = tensor.supporting_sum(mu, layer)
    m = mu.sum()
    x.sum_duplicates()  # a mask lists its pairs in order

    def on_support(values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((values, x.indices, x.indptr), shape=x.shape)

    alpha = np.maximum(x.data, 1)
    beta = m / np.clip(x.data, 1 / LARGEST_BETA, 1)
    mask = tensor.masks[layer]
    if not A.nnz:  # wholly unknown: the prior's mean stands in for the data
        A = on_support(alpha / beta)
        mask = Mask.empty(tensor.n_nodes)
    # Every pair has the large beta, less a share of it on the supported pairs.
    usual = max(unsupported_beta, 1 / LARGEST_BETA)
    supported = Mask.of_pairs(tensor.n_nodes, *x.tocoo().coords)
    prior = ExposureTerm(0, supported, usual, 1 - beta / usual)
    return Posterior(A + on_support(alpha - 1), tensor.layer_is_directed[layer], mask, [prior])
