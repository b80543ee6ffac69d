"""How well a dropped layer could be recovered from the kept ones, with what other networks teach.

The model is a logistic regression on which kept layers link a pair, either way. Pairs with the same
pattern of edges are one row, so it takes milliseconds. `fit_link_model` with `learn_from` uses
further features, and so does somewhat better.
"""

from collections.abc import Sequence

import numpy as np

from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from .._utils.arrays import distinct, numbered, positions_among
from .._utils.parallel import single_threaded_blas
from .._utils.ranking import average_precision
from ..link_prediction.regression import logistic_regression

_N_FOLDS = 5  # of networks
_MOST_LAYERS = 24  # the first that are kept, so that a pattern fits into one integer
_RIDGE = 1.0


def recovery(tensors: Sequence[Tensor], kept: Sequence[int], dropped: Sequence[int]) -> np.ndarray:
    """Return networks x dropped layers: the average precision, out of fold, or NaN."""
    found = np.full((len(tensors), len(dropped)), np.nan)
    kept = kept[:_MOST_LAYERS]
    by_network = [_patterns(tensor, kept) for tensor in tensors]
    patterns = distinct(np.concatenate([[0], *(own for _, own in by_network)]))
    bits = (patterns >> np.arange(2 * len(kept))[:, None]) & 1
    design = np.tile(np.vstack([np.ones(len(patterns)), np.sign(patterns), bits]), 2)
    is_edge = np.arange(design.shape[1]) < len(patterns)  # each pattern has a row for either answer
    ridge = np.append(0, np.full(len(design) - 1, _RIDGE))
    for column, layer in enumerate(dropped):
        counts = np.array(
            [
                _counts(LayerPairs(tensor, layer), *own, patterns)
                for tensor, own in zip(tensors, by_network, strict=True)
            ]
        )
        usable = np.flatnonzero(counts[:, is_edge].any(axis=1))
        for fold in np.array_split(usable, min(_N_FOLDS, len(usable))) if len(usable) > 1 else ():
            weight = counts[np.setdiff1d(usable, fold)].sum(axis=0)
            rows = np.flatnonzero(weight)
            chance = np.log((weight[is_edge].sum() + 1) / (weight[~is_edge].sum() + 1))
            with single_threaded_blas():
                coefficients = logistic_regression(
                    design[:, rows],
                    is_edge[rows],
                    weight[rows],
                    chance,
                    ridge,
                    np.zeros(len(design), bool),
                    np.zeros(len(design)),
                )
            scores = np.tile(coefficients @ design[:, : len(patterns)], 2)
            for network in fold:
                rows = np.flatnonzero(counts[network])
                found[network, column] = average_precision(
                    scores[rows], is_edge[rows] * counts[network, rows], counts[network, rows]
                )
    return found


def _patterns(tensor: Tensor, kept: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Return the ordered pairs that a kept layer links either way, and a bit for each such edge."""
    bit = np.zeros(tensor.n_layers, np.int64)
    bit[list(kept)] = 1 << np.arange(len(kept))
    layer, source, target = tensor.both_ways()
    layer, source, target = (values[bit[layer] > 0] for values in (layer, source, target))
    keys, pair = numbered(
        np.append(tensor.pair_keys(source, target), tensor.pair_keys(target, source))
    )
    patterns = np.zeros(len(keys), np.int64)
    np.bitwise_or.at(patterns, pair, np.append(bit[layer], bit[layer] << len(kept)))
    return keys, patterns


def _counts(
    pairs: LayerPairs, keys: np.ndarray, own_patterns: np.ndarray, patterns: np.ndarray
) -> np.ndarray:
    """Count a layer's edges by pattern, and then its non-edges."""
    u, v = np.divmod(keys, max(pairs.tensor.n_nodes, 1))
    is_listed = pairs.directed | (u < v)
    row = positions_among(own_patterns, patterns)
    edges = np.bincount(row, is_listed & pairs.is_edge(u, v), len(patterns))
    non_edges = np.bincount(row, is_listed & pairs.is_non_edge(u, v), len(patterns))
    edges[0] = pairs.n_edges - edges.sum()
    non_edges[0] = pairs.n_non_edges - non_edges.sum()
    return np.append(edges, non_edges)
