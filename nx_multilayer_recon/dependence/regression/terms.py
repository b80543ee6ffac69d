"""From a user's choice of terms to the design of a regression."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ..._data.layers import layer_positions
from ..._data.mask import Mask
from ..._data.nodes import MISSING_MARKS, codes
from ..._data.tensor import Tensor
from ..._data.two_mode import impossible_pairs
from ..._utils.display import unused_name
from ...exceptions import InputError
from .covariates import covariate_matrix
from .design import Design, Variable

_MOST_NUMBERED_CATEGORIES = 10  # unless they count from 0 or 1, more numbers are a measurement
# The pairs that a node without a value takes out of the regression.
_NEEDED_AT = {
    "same": "touching",
    "difference": "touching",
    "sender": "sources",
    "receiver": "targets",
}


class MeasurementError(InputError):
    """An attribute that is to be compared holds measurements."""


def layers_elsewhere(tensor: Tensor, layer: int) -> list[int]:
    """Return the layers that its sides, or their own, keep from sharing an edge with `layer`."""
    sizes = tensor.layer_sizes()
    if not (tensor.sides and sizes[layer]):
        return []
    is_possible = ~impossible_pairs(tensor, layer).hides(tensor.source, tensor.target)
    n_possible = np.bincount(tensor.layer[is_possible], minlength=tensor.n_layers)
    own = tensor.entries_of(layer)
    return [
        other
        for other in np.flatnonzero(sizes).tolist()
        if not n_possible[other]
        or impossible_pairs(tensor, other).hides(tensor.source[own], tensor.target[own]).all()
    ]


def layer_terms(
    tensor: Tensor,
    response: int,
    on: Iterable[Hashable] | None,
    reverse: Iterable[Hashable],
    elsewhere: list[int],
    has_others: bool,
) -> list[tuple[int, bool]]:
    """Return the position of each explaining layer, and whether it is reversed."""
    if on is None:
        forwards = [
            layer for layer in range(tensor.n_layers) if layer not in (response, *elsewhere)
        ]
    else:
        forwards = layer_positions(on, tensor.layers)
    if response in forwards:
        raise InputError(f"layer {tensor.layers[response]!r} cannot explain itself")
    for layer in forwards:
        if layer in elsewhere:
            raise InputError(
                f"layers {tensor.layers[response]!r} and {tensor.layers[layer]!r} link different "
                "kinds of node, or run opposite ways, so neither explains the other pair by pair"
            )
    backwards = layer_positions(reverse, tensor.layers)
    for layer in backwards:
        if not tensor.layer_is_directed[layer]:
            raise InputError(f"layer {tensor.layers[layer]!r} is undirected, so it has no reverse")
    if not (forwards or backwards or has_others):
        if elsewhere and on is None:
            raise InputError(
                f"there is nothing to regress on: no other layer links the same kinds of node as "
                f"{tensor.layers[response]!r}. If one does so the other way, name it in reverse="
            )
        raise InputError("there is nothing to regress on: name a layer in on=, or use same=")
    return [(layer, False) for layer in forwards] + [(layer, True) for layer in backwards]


def design_of(
    tensor: Tensor,
    layers: list[tuple[int, bool]],
    attributes: Mapping[str, list[Hashable]],
    covariates: Mapping[Hashable, Any],
    weight: Hashable,
) -> Design:
    """Gather the variables, on the pairs that all observe. The first layer is the response."""
    N = tensor.n_nodes
    if N < 3:
        raise InputError("a regression over pairs needs at least three nodes")
    response = tensor.layers[layers[0][0]]
    is_directed = any(tensor.layer_is_directed[layer] for layer, _ in layers)
    if (attributes["sender"] or attributes["receiver"]) and not is_directed:
        raise InputError(
            f"layer {response!r} is undirected, so its edges have no sender or receiver. To test "
            "the activity of nodes, give it both directions of each edge with G.to_directed()"
        )

    # Layers and covariates keep their own names. The other terms give way to them.
    taken = [tensor.layers[layer] for layer, is_reversed in layers[1:] if not is_reversed]
    for name in covariates:
        if name in taken:
            raise InputError(f"the covariate {name!r} has the name of a layer; give it another")
    taken += covariates

    def made_up(name: str) -> Hashable:
        taken.append(unused_name(name, taken))
        return taken[-1]

    variables = []
    masks = []
    for layer, is_reversed in layers:
        name, matrix, mask = tensor.layers[layer], tensor.matrix(layer), tensor.masks[layer]
        if is_reversed:
            name, matrix, mask = made_up(f"{name} reversed"), matrix.T, mask.transposed()
        variables.append(Variable(name, "matrix", matrix))
        masks.append(mask)
    for form, names in attributes.items():
        for name in names:
            values = [None if x in MISSING_MARKS else x for x in tensor.nodes.attributes[name]]
            blank = np.flatnonzero([value is None for value in values])
            of_nodes = _categories(name, values) if form == "same" else _numbers(name, form, values)
            variables.append(Variable(made_up(f"{form} {name}"), form, of_nodes))
            masks.append(Mask.of_nodes(N, blank, _NEEDED_AT[form]))
    for name, given in covariates.items():
        matrix, mask = covariate_matrix(name, given, tensor.nodes, weight, is_directed)
        variables.append(Variable(name, "matrix", matrix))
        masks.append(mask)
    variables.insert(1, Variable(made_up("intercept"), "same", np.zeros(N, int)))
    distinct_masks = list({id(mask): mask for mask in masks}.values())
    return Design(variables, Mask.union(distinct_masks), is_directed)


def without_nodes(design: Design, nodes: np.ndarray) -> Design:
    hidden = Mask.of_nodes(design.n_nodes, nodes, "touching")
    return replace(design, mask=Mask.union([design.mask, hidden]))


def _categories(name: Hashable, values: Sequence[Any]) -> np.ndarray:
    """Number the values. Two measurements are equal only by chance, or by their rounding."""
    different = set(values) - {None}
    if len(different) > 2 and all(isinstance(value, Real) for value in different):
        are_whole = all(value % 1 == 0 for value in different)
        count_up = min(different) in (0, 1) and max(different) - min(different) < len(different)
        if not (are_whole and (count_up or len(different) <= _MOST_NUMBERED_CATEGORIES)):
            raise MeasurementError(
                f"the attribute {name!r} has {len(different)} values from {min(different):g} to "
                f"{max(different):g}, as a measurement does, so pass it in difference= and not in "
                "same=. If its numbers name categories, turn them into strings"
            )
    return codes(values)


def _numbers(name: Hashable, form: str, values: Sequence[Any]) -> np.ndarray:
    for value in values:
        if value is not None and not (isinstance(value, Real) and np.isfinite(float(value))):
            raise InputError(
                f"{form}= needs finite numbers, but the attribute {name!r} has the value "
                f"{value!r:.60}. For categories use same=, or an attribute that is 1 or 0 for each"
            )
    return np.array([value or 0 for value in values], float)
