"""Measures of how far layers share their edges."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .._data.mask import per_layer
from .._data.tensor import Tensor
from .._utils.arrays import divided, gram, is_among, numbered
from .features import unit_rows


def edge_cosine(tensor: Tensor) -> np.ndarray:
    products = inner_products(tensor)
    lengths = np.sqrt(products.diagonal())
    return np.minimum(divided(products, np.outer(lengths, lengths), np.nan), 1)


def edge_jaccard(tensor: Tensor) -> np.ndarray:
    shared = inner_products(tensor.unweighted())
    sizes = shared.diagonal()
    return divided(shared, sizes[:, None] + sizes - shared, np.nan)


def coverage(tensor: Tensor) -> np.ndarray:
    """Return the share of the row layer's edges that the column layer has too."""
    shared = inner_products(tensor.unweighted())
    return divided(shared, shared.diagonal()[:, None], np.nan)


def row_cosines(rows: np.ndarray) -> np.ndarray:
    units = unit_rows(rows)
    defined = units.any(axis=1)
    return np.where(np.outer(defined, defined), np.clip(units @ units.T, -1, 1), np.nan)


def overlap_weights(tensor: Tensor, layer: int, shared: np.ndarray | None = None) -> np.ndarray:
    """Return each other layer's squared cosine with the edge set of `layer`, and 0 for itself.

    Two layers are compared on the pairs that both observe. `shared` counts their common entries.
    """
    own = tensor.entries_of(layer)
    if shared is None:
        keys = tensor.pair_keys(tensor.source, tensor.target)
        shared = np.bincount(tensor.layer[is_among(keys, keys[own])], minlength=tensor.n_layers)
    sizes = tensor.layer_sizes().astype(float)
    if tensor.masks[layer]:
        is_hidden = tensor.masks[layer].hides(tensor.source, tensor.target)
        sizes -= np.bincount(tensor.layer[is_hidden], minlength=tensor.n_layers)
    ends = tensor.source[own], tensor.target[own]
    own_sizes = per_layer(lambda mask: np.count_nonzero(~mask.hides(*ends)), tensor.masks)
    weights = shared**2 / np.maximum(sizes * own_sizes, 1)
    weights[layer] = 0
    return weights


def inner_products(tensor: Tensor) -> np.ndarray:
    """Return `products_by_pair` in a unit where they cannot overflow."""
    return products_by_pair(
        replace(tensor, counts=tensor.counts / tensor.counts.max(initial=1e-300))
    )


def products_by_pair(tensor: Tensor) -> np.ndarray:
    """Return, for each two layers, the sum over the pairs of the product of their counts."""
    pairs, column = numbered(tensor.pair_keys(tensor.source, tensor.target))
    rows = sparse.csr_array(
        (tensor.counts, (tensor.layer, column)), shape=(tensor.n_layers, len(pairs))
    )
    return gram(rows)


def shared_edge_counts(tensor: Tensor) -> np.ndarray:
    """Count the ordered pairs that each two layers link, in the form of `products_both_ways`."""
    layer, source, target = tensor.both_ways()
    ones = np.ones(len(layer))
    return products_both_ways(layer, source, target, ones, tensor.n_layers, tensor.n_nodes)


def products_both_ways(
    layer: np.ndarray, source: np.ndarray, target: np.ndarray, values: np.ndarray, L: int, N: int
) -> np.ndarray:
    """Return the layers' inner products as (2, L, L): as they are, and with the second reversed."""
    layer, source, target, values = (x[values != 0] for x in (layer, source, target, values))
    forwards = source.astype(np.int64) * N + target
    backwards = target.astype(np.int64) * N + source
    pairs, column = numbered(np.append(forwards, backwards))
    as_it_is, reverse = (
        sparse.csr_array((values, (layer, own)), shape=(L, len(pairs)))
        for own in column.reshape(2, -1)
    )
    return np.array([(as_it_is @ other.T).toarray() for other in (as_it_is, reverse)])
