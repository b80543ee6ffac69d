"""Calls any predictor on positions: ours with the tensor, and foreign ones with labels."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from .._data.conversion import to_tensor
from .._data.direction import DirectedLayers
from .._data.layers import array_to_networkx, as_sparse, with_attributes
from .._data.nodes import Link
from .._data.pairs import LayerPairs, Pairs
from .._data.tensor import Tensor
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
    """A network in both forms: as it was given, and as the tensor that was made of it."""

    given: Network
    tensor: Tensor

    @classmethod
    def of(cls, M: Network, weight: Hashable = None) -> "Subject":
        given = rereadable(M)
        return cls(given, to_tensor(given, weight))


def scores_of(
    predictor: Predictor,
    subject: Subject,
    layer: int,
    pairs: Pairs,
    offered: Mapping[str, Any],
    hidden: Pairs | None = None,
) -> np.ndarray:
    """Score pairs of a layer whose `hidden` edges the predictor must not see.

    It gets those of the `offered` keywords that it takes and that are not fixed already.
    """
    name, tensor = predictor_name(predictor), subject.tensor
    parameters, fixed = inspect.signature(predictor).parameters, getattr(predictor, "keywords", {})
    takes_any = any(
        p.kind is p.VAR_KEYWORD and n != "backend_kwargs" for n, p in parameters.items()
    )
    keywords = {
        k: v for k, v in offered.items() if k not in fixed and (takes_any or k in parameters)
    }
    if "seed" in keywords:
        keywords["seed"] %= 2**32  # the most that a RandomState takes
    if _takes_tensor(predictor):
        seen = tensor if hidden is None else LayerPairs(tensor, layer).without(*hidden)
        own: Any = predictor(seen, (), layer=tensor.layers[layer], **keywords)
        return own._scores(*pairs)

    M = subject.given if hidden is None else _without(subject, layer, hidden)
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


def _without(subject: Subject, layer: int, hidden: Pairs) -> Network:
    """Return the given network with a copy of the layer that lacks the hidden edges."""
    given, tensor = subject.given, subject.tensor
    name, edges = tensor.layers[layer], list(tensor.nodes.labelled(*hidden))
    layers = DirectedLayers(layers_of(given))
    layers.is_directed = tensor.layer_is_directed
    if isinstance(layers[name], nx.Graph):
        layers[name] = G = layers[name].copy()
        if G.is_multigraph():
            G.remove_edges_from([(u, v, key) for u, v in edges for key in G[u][v]])
        G.remove_edges_from(edges)
    else:
        mirrored = [] if layers.is_directed[layer] else [edge[::-1] for edge in edges]
        row, column = np.array(edges + mirrored).T
        if np.ma.is_masked(layers[name]):
            layers[name] = layers[name].copy()
            layers[name][row, column] = 0
        else:
            matrix = as_sparse(layers[name])
            matrix[row, column] = 0
            layers[name] = as_sparse(matrix)
    if isinstance(given, MultilayerGraph):
        return MultilayerGraph(layers, nodes=given.node_attributes())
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
