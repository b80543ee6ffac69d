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
_LACKING = float("nan")  # told from a user's own NaN by its identity

Ends = Callable[[int], Iterable[Hashable]]  # the nodes of the edge at a position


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
    edges: Iterable[tuple[Hashable, Hashable, dict[Any, Any]]],
    weight: Hashable,
    layer: Hashable,
    *,
    may_lack: bool = False,
) -> np.ndarray:
    """Return the weights of (u, v, attributes). One that `may_lack` is NaN."""
    listed = list(edges)
    if weight is None:
        return np.ones(len(listed))

    def ends(edge: int) -> tuple[Hashable, Hashable]:
        return listed[edge][:2]

    weights = checked_weights(map(itemgetter(2), listed), weight, ends, layer)
    return weights if may_lack else complete_weights(weights, weight, ends, layer)


def checked_weights(
    attributes: Iterable[Mapping[Any, Any]], weight: Hashable, ends: Ends, layer: Hashable
) -> np.ndarray:
    """Return the edges' weights, with NaN for an edge that lacks the attribute."""
    values = numbers = list(map(methodcaller("get", weight, _LACKING), attributes))
    kinds = set(map(type, values))
    if not all(issubclass(kind, _NUMBERS) for kind in kinds):
        numbers = [value if isinstance(value, _NUMBERS) else -1 for value in values]
    weights = np.array(numbers, float)
    for bad in _out_of_range(weights):
        if values[bad] is not _LACKING:
            u, v = ends(bad)
            refuse_weight(values[bad], u, v, layer)
    return weights


def complete_weights(
    weights: np.ndarray, weight: Hashable, ends: Ends, layer: Hashable, is_loop: Any = False
) -> np.ndarray:
    """Refuse a layer that is weighted in part, loops apart. Without any weight, edges weigh 1."""
    is_lacking = np.isnan(weights) & ~np.asarray(is_loop)
    if is_lacking.any() and not (np.isnan(weights) | is_loop).all():
        u, v = ends(int(is_lacking.argmax()))
        raise InputError(
            f"layer {layer!r} is weighted only in part: edge ({u!r}, {v!r}) has no {weight!r}. "
            "Give every edge a weight, mark those pairs as unobserved, or do not use the weights"
        )
    return np.nan_to_num(weights, nan=1)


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
