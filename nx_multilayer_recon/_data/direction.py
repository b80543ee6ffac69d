"""Which layers are directed. A graph says so itself, and an array's entries must show it."""

from collections.abc import Hashable, Iterable
from itertools import zip_longest
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from ..exceptions import InputError
from .layers import as_sparse
from .mask import Mask

ROUNDING = 1e-12  # relative to an entry
_NOISE = 1e-15  # relative to the largest entry: what is left where a 0 was meant


class DirectedLayers(dict[Hashable, Any]):
    """Layers by name whose directions are settled, so that hiding edges cannot change one."""

    is_directed: tuple[bool, ...]


def layer_directions(layers: Iterable[Any], masks: Iterable[Mask | None] = ()) -> tuple[bool, ...]:
    """Decide layer by layer. An array whose observed entries do not tell follows the others."""
    shown = [_direction(layer, mask) for layer, mask in zip_longest(layers, masks)]
    return tuple(any(shown) if direction is None else direction for direction in shown)


def _direction(layer: Any, mask: Mask | None) -> bool | None:
    if isinstance(layer, nx.Graph):
        return layer.is_directed()
    entries = as_sparse(layer).tocoo()
    row, column = entries.coords
    kept = (row != column) & np.isfinite(entries.data)
    if mask:  # only a pair that is observed both ways can be compared
        kept &= ~(mask.hides(row, column) | mask.hides(column, row))
    if not kept.any():
        return None
    matrix = sparse.csr_array((entries.data[kept], (row[kept], column[kept])), shape=entries.shape)
    precision = np.finfo(layer.dtype).eps if layer.dtype.kind == "f" else 0
    return not is_symmetric(matrix, max(ROUNDING, 2 * float(precision)))


def is_symmetric(matrix: sparse.csr_array, rounding: float = ROUNDING) -> bool:
    """Tell whether a matrix equals its transpose, within rounding."""
    difference = abs(matrix - matrix.T)
    if not difference.nnz:
        return True
    size = abs(matrix)
    return bool((difference - rounding * size.maximum(size.T)).max() <= _NOISE * size.max())


def common_direction(layers: Iterable[tuple[bool, int]], which: str) -> bool:
    """Return whether layers, given with their numbers of edges, are directed. Empty ones follow."""
    directions = {directed for directed, n_edges in layers if n_edges}
    if len(directions) > 1:
        raise InputError(f"{which} must all be directed, or all undirected")
    return any(directions)
