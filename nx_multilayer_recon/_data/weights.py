"""Which edge weights are accepted."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from operator import itemgetter, methodcaller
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
    """Return the weights of (u, v, attributes)."""
    listed = list(edges)
    if weight is None:
        return np.ones(len(listed))
    return checked_weights(map(itemgetter(2), listed), weight, lambda edge: listed[edge][:2], layer)


def checked_weights(
    attributes: Iterable[Mapping[Any, Any]],
    weight: Hashable,
    ends: Callable[[int], Iterable[Hashable]],
    layer: Hashable,
) -> np.ndarray:
    """Return the edges' weights. An edge without the attribute weighs 1, as in NetworkX."""
    values = numbers = list(map(methodcaller("get", weight, 1), attributes))
    if not all(issubclass(kind, _NUMBERS) for kind in set(map(type, values))):
        numbers = [value if isinstance(value, _NUMBERS) else -1 for value in values]
    weights = np.array(numbers, float)
    for bad in _out_of_range(weights)[:1]:
        u, v = ends(bad)
        refuse_weight(values[bad], u, v, layer)
    return weights


def _out_of_range(weights: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~((weights >= 0) & (weights <= LARGEST_WEIGHT)))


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
    for bad in _out_of_range(matrix.data)[:1]:
        u, v = (labels[ends[bad]] for ends in matrix.tocoo().coords)
        refuse_weight(float(matrix.data[bad]), u, v, layer)
