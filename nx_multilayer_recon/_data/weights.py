"""Which edge weights are accepted."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NoReturn

import networkx as nx
import numpy as np
from scipy import sparse

from .._utils.checks import suggestion
from ..exceptions import InputError

LARGEST_WEIGHT = 1e100  # sums and squares of weights must stay finite
_NUMBERS = (Real, Decimal, np.bool_)


def require_weight_attribute(graphs: Collection[nx.Graph], weight: Hashable) -> None:
    """Refuse a name that no edge has: NetworkX would silently treat the edges as unweighted."""
    if weight is None:
        return
    seen: dict[Hashable, Any] = {}
    has_edges = False
    for G in graphs:
        for *_, attributes in G.edges(data=True):
            if weight in attributes:
                return
            has_edges = True
            seen.update(attributes)
    if has_edges:
        raise InputError(f"no edge has the weight attribute {weight!r}{suggestion(weight, seen)}")


def edge_weights(
    edges: Iterable[tuple[Hashable, Hashable, dict[Any, Any]]], weight: Hashable, layer: Hashable
) -> np.ndarray:
    """Return the edges' weights. An edge without the attribute weighs 1, as in NetworkX."""

    def checked(u: Hashable, v: Hashable, attributes: dict[Any, Any]) -> float:
        value = 1 if weight is None else attributes.get(weight, 1)
        is_number = type(value) in (int, float) or isinstance(value, _NUMBERS)
        if not is_number or not 0 <= float(value) <= LARGEST_WEIGHT:
            refuse_weight(value, u, v, layer)
        return value

    return np.fromiter((checked(*edge) for edge in edges), float)


def refuse_weight(value: Any, u: Hashable, v: Hashable, layer: Hashable) -> NoReturn:
    raise InputError(
        f"edge ({u!r}, {v!r}) of layer {layer!r} has the weight {value!r}, but weights must be "
        f"finite numbers, not negative, and at most {LARGEST_WEIGHT:g}"
        + (
            ". If it is unknown, name it in missing=, or pass np.ma.masked_invalid(A)"
            if value != value
            else ""
        )
    )


def require_weights(matrix: sparse.csr_array, labels: Sequence[Hashable], layer: Hashable) -> None:
    for bad in np.flatnonzero(~((matrix.data >= 0) & (matrix.data <= LARGEST_WEIGHT)))[:1]:
        u, v = (labels[ends[bad]] for ends in matrix.tocoo().coords)
        refuse_weight(float(matrix.data[bad]), u, v, layer)
