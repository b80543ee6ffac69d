"""How each pair's and node's values go with a grouping of the layers, and with its shuffles."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._data.direction import common_direction
from .._data.layers import layer_positions
from .._data.mask import per_layer
from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from .._utils.arrays import divided, numbered
from .._utils.parallel import stop_if_cancelled
from ..exceptions import InputError
from .shuffles import Discoveries, StepDown, standardised

_CELLS_AT_ONCE = 1 << 21  # pairs times shuffles


class Values(NamedTuple):
    """The pairs that any of the layers links, with their values in both groups in turn."""

    tensor: Tensor
    layers: list[int]
    n_first: int
    paired: bool
    ends: np.ndarray  # 2 x pairs
    matrix: sparse.csr_array  # pairs x layers


def values_of(tensor: Tensor, first: Any, second: Any, paired: bool) -> Values:
    groups = [layer_positions(names, tensor.layers) for names in (first, second)]
    layers = groups[0] + groups[1]
    if not all(groups):
        raise InputError("first and second must each name a layer or more")
    for layer in np.flatnonzero(np.bincount(layers) > 1)[:1]:
        raise InputError(f"layer {tensor.layers[layer]!r} is named twice in the two groups")
    if paired and len(groups[0]) != len(groups[1]):
        raise InputError(
            f"paired groups must be of one size, not {len(groups[0])} and {len(groups[1])}"
        )
    each = [LayerPairs(tensor, layer) for layer in layers]
    directed = common_direction([(own.directed, own.n_edges) for own in each], "the groups' layers")
    column = np.full(tensor.n_layers, -1)
    column[layers] = np.arange(len(layers))
    chosen = tensor.keep((column[tensor.layer] >= 0) & (directed | (tensor.source < tensor.target)))
    if not len(chosen.counts):
        raise InputError("the layers of the two groups have no edges")
    keys, pair = numbered(tensor.pair_keys(chosen.source, chosen.target))
    matrix = sparse.csr_array(
        (chosen.counts, (pair, column[chosen.layer])), (len(keys), len(layers))
    )
    ends = np.array(np.divmod(keys, tensor.n_nodes))
    return Values(tensor, layers, len(groups[0]), paired, ends, matrix)


def _blocks(
    values: Values, order: np.ndarray, width: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """Yield some pairs at a time: their values, where those were seen, and their deviations.

    A deviation is from the pair's mean or, in paired layers, from the partner. One that involves a
    hole is 0, and so speaks for neither group.
    """
    masks = [values.tensor.masks[layer] for layer in values.layers]
    n_rows = max(_CELLS_AT_ONCE // max(width, len(masks)), 1)
    for start in range(0, len(order), n_rows):
        stop_if_cancelled()
        rows = order[start : start + n_rows]
        x = values.matrix[rows].toarray()
        is_seen = ~np.column_stack(per_layer(lambda m, r=rows: m.hides(*values.ends[:, r]), masks))
        if values.paired:
            is_seen = np.tile(np.logical_and(*np.hsplit(is_seen, 2)), 2)
            before, after = np.hsplit(x * is_seen, 2)
            deviations = after - before
        else:
            deviations = (x - (x.sum(axis=1) / is_seen.sum(axis=1))[:, None]) * is_seen
        deviations[np.abs(deviations) < 1e-12 * x.max(axis=1, keepdims=True)] = 0  # mere rounding
        yield rows, x, is_seen, deviations


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return divided(rows, np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def observed(values: Values, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's mean in the two groups, and its correlation with the grouping."""
    n_pairs = values.ends.shape[1]
    means = np.zeros((2, n_pairs))
    effects = np.zeros(n_pairs)
    for rows, x, is_seen, deviations in _blocks(values, np.arange(n_pairs), 1):
        groups = np.hsplit(np.array([x * is_seen, is_seen]).swapaxes(1, 2), [values.n_first])
        totals, n_seen = np.array([group.sum(axis=1) for group in groups]).swapaxes(0, 1)
        means[:, rows] = divided(totals, n_seen) * n_seen.all(axis=0)
        effects[rows] = _unit_rows(deviations) @ signs
    return means, np.clip(effects.round(6), -1, 1)


def shuffled(
    values: Values,
    signs: np.ndarray,
    order: np.ndarray,
    effects: np.ndarray,
    node_of_end: np.ndarray,
    control: str,
) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """Return the nodes' statistics, the pairs' sum and maximum, and the pairs' p-values in `order`.

    A pair's statistic is its squared correlation with the grouping, which rises with Student's t.
    """
    n_nodes = node_of_end.max() + 1
    n_shuffles = signs.shape[1]
    of_ties = np.zeros((n_nodes, n_shuffles), np.float32)
    degree_deviations = np.zeros((n_nodes, len(signs)))
    family = StepDown(n_shuffles)
    discoveries = Discoveries(effects[order].astype(np.float32) ** 2)
    for rows, _, _, deviations in _blocks(values, order, n_shuffles):
        statistics = np.square(_unit_rows(deviations) @ signs)
        family.add(statistics)
        if control == "fdr":
            discoveries.add(statistics)
        nodes, node = numbered(node_of_end[:, rows].ravel())
        places = node, np.tile(np.arange(len(rows)), 2)
        incidence = sparse.csr_array((np.ones(len(node), np.float32), places))
        of_ties[nodes] += incidence @ statistics
        degree_deviations[nodes] += incidence @ deviations

    # A node differs if its ties do, or if its degree does by many small changes.
    of_degree = np.square(_unit_rows(degree_deviations) @ signs)
    by_node = np.maximum(standardised(of_ties), standardised(of_degree))
    pvalues = (discoveries if control == "fdr" else family).pvalues()
    return by_node, [of_ties.sum(axis=0), family.largest], pvalues
