"""Calls any predictor on positions: ours with the tensor, and foreign ones with labels."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from .._data.conversion import to_tensor
from .._data.direction import DirectedLayers
from .._data.layers import array_to_networkx, as_sparse, with_attributes
from .._data.nodes import Link
from .._data.pairs import LayerPairs, Pairs
from .._data.tensor import Tensor
from .._data.two_mode import with_sides
from .._data.unobserved import Missing, as_unobserved
from ..exceptions import InputError
from ..graph import MultilayerGraph, Network, layers_of, node_attributes_of, rereadable

Predictor: TypeAlias = Callable[..., Iterable[Link]]

_PACKAGE = __name__.partition(".")[0]


def predictor_name(predictor: Any) -> str:
    if isinstance(predictor, partial):
        settings = ", ".join(f"{key}={value!r}" for key, value in predictor.keywords.items())
        return f"{predictor_name(predictor.func)}({settings})"
    if not callable(predictor):
        raise InputError(f"a predictor is a function such as nxm.predict_links, not {predictor!r}")
    return getattr(predictor, "__name__", type(predictor).__name__)


@dataclass(frozen=True, eq=False)
class Subject:
    """A layer of a network in both forms: as it was given, and as the tensor that may be seen."""

    given: Network
    tensor: Tensor
    layer: int
    has_deletions: bool = False  # in that layer; elsewhere the masks tell what is hidden

    @classmethod
    def of(
        cls,
        M: Network,
        layer: Hashable,
        weight: Hashable,
        missing: Missing,
        between: Any,
        attributes: Any,
    ) -> "Subject":
        given = rereadable(M)
        tensor = with_sides(to_tensor(given, weight, missing, attributes), layer, between)
        return cls(given, tensor, tensor.layer_position(layer))


def scores_of(
    predictor: Predictor, subject: Subject, pairs: Pairs, offered: Mapping[str, Any]
) -> np.ndarray:
    """Score pairs. The predictor gets those `offered` keywords that it takes and has not fixed."""
    name, tensor, layer = predictor_name(predictor), subject.tensor, subject.layer
    parameters, fixed = (
        inspect.signature(predictor).parameters,
        dict(getattr(predictor, "keywords", {})),
    )
    if list(parameters)[:2] in (["M", "layer"], ["M", "n"], ["ebunch", "layer"], ["ebunch"]):
        raise InputError(f"{name} is no predictor f(M, ebunch, *, layer): pass nxm.predict_links")
    takes_any = any(
        p.kind is p.VAR_KEYWORD and n != "backend_kwargs" for n, p in parameters.items()
    )
    is_ours = _takes_tensor(predictor)
    if tensor.is_masked and not is_ours:
        masks = tensor.masks
        if "missing" in fixed:  # what the predictor was told is unknown stays so too
            masks = to_tensor(tensor, missing=fixed.pop("missing")).masks
        offered = {**offered, "missing": as_unobserved(masks, tensor.layers)}
    keywords = {
        key: value
        for key, value in offered.items()
        if value is not None and key not in fixed and (takes_any or key in parameters)
    }
    if "seed" in keywords:
        keywords["seed"] %= 2**32  # the most that a RandomState takes
    if is_ours:
        own: Any = predictor(tensor, (), layer=tensor.layers[layer], **keywords)
        return own._scores(*pairs)

    M = _as_seen(subject) if subject.has_deletions or tensor.is_masked else subject.given
    ebunch = list(tensor.nodes.labelled(*pairs))
    if "layer" in parameters or takes_any:
        links = list(predictor(M, ebunch, layer=tensor.layers[layer], **keywords))
    else:
        G = _single_graph(M, tensor, layer)
        try:
            links = list(predictor(G, ebunch, **keywords))
        except nx.NetworkXNotImplemented:  # NetworkX's own take only simple undirected graphs
            links = list(predictor(nx.Graph(G), ebunch, **keywords))
    if [(u, v) for u, v, _ in links] != ebunch:
        raise InputError(f"{name} must yield (u, v, score) for each pair of ebunch, in order")
    scores = np.array([score for *_, score in links], float)
    if np.isnan(scores).any():
        raise InputError(f"{name} gave NaN as a score")
    return np.nan_to_num(scores)


def _takes_tensor(predictor: Any) -> bool:
    """Ours do, unless their options ask for another conversion than the one that was made."""
    if isinstance(predictor, partial):
        converts = predictor.keywords.keys() & {"weight", "missing", "attributes"}
        return not converts and _takes_tensor(predictor.func)
    # functools.wraps copies a function's module, but not its globals.
    return getattr(predictor, "__globals__", {}).get("__package__", "") in (
        f"{_PACKAGE}.link_prediction", f"{_PACKAGE}.nntuck", f"{_PACKAGE}.reconstruction",
    )  # fmt: skip


def _as_seen(subject: Subject) -> Network:
    """Return the given network, with copies of the layers that must lose their hidden edges."""
    given, tensor = subject.given, subject.tensor
    layers = DirectedLayers(layers_of(given))
    layers.is_directed = tensor.layer_is_directed
    for layer, (name, original) in enumerate(layers.items()):
        if not (tensor.masks[layer] or (subject.has_deletions and layer == subject.layer)):
            continue
        if isinstance(original, nx.Graph):
            edges = list(original.edges(keys=True) if original.is_multigraph() else original.edges)
            u, v = tensor.nodes.pair_positions((edge[:2] for edge in edges), "edges")
            layers[name] = original.copy()
            layers[name].remove_edges_from(
                compress(edges, (u != v) & ~LayerPairs(tensor, layer).is_edge(u, v))
            )
        else:
            rows = tensor.nodes.positions(range(original.shape[0]))
            layers[name] = tensor.matrix(layer)[rows][:, rows]
    if isinstance(given, MultilayerGraph):
        return given._like(layers, given.node_attributes())
    has_arrays = not all(isinstance(G, nx.Graph) for G in layers.values())
    return layers if has_arrays else MultilayerGraph(layers)


def _single_graph(M: Network, tensor: Tensor, layer: int) -> nx.Graph:
    """Return a copy of the layer with every node of the network, and the nodes' attributes."""
    G = layers_of(M)[tensor.layers[layer]]
    if not isinstance(G, nx.Graph):
        G = array_to_networkx(as_sparse(G), tensor.layer_is_directed[layer])
    G = G.copy()
    G.add_nodes_from(tensor.nodes.labels)
    return with_attributes(G, node_attributes_of(M))
