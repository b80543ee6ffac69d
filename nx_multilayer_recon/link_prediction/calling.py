"""Calls any predictor, ours or NetworkX's, on given pairs."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from .._layers import array_to_networkx
from .._pairs import Link, labelled
from .._tensor import Tensor
from ..exceptions import InputError
from ..graph import MultilayerGraph, Network, layers_of

Predictor: TypeAlias = Callable[..., Iterable[Link]]


def predictor_name(predictor: Any) -> str:
    if isinstance(predictor, partial):
        settings = ", ".join(f"{key}={value!r}" for key, value in predictor.keywords.items())
        return f"{predictor_name(predictor.func)}({settings})"
    if not callable(predictor):
        raise InputError(f"a predictor is a function such as nxm.predict_links, not {predictor!r}")
    return getattr(predictor, "__name__", type(predictor).__name__)


def scores_of(
    predictor: Predictor,
    M: Network,
    tensor: Tensor,
    layer: int,
    pairs: tuple[np.ndarray, np.ndarray],
    if_accepted: Mapping[str, Any],
) -> np.ndarray:
    """Return a score for each pair. The predictor gets those of `if_accepted` that it names."""
    name, ebunch = predictor_name(predictor), list(labelled(tensor, *pairs))
    parameters = inspect.signature(predictor).parameters
    fixed = getattr(predictor, "keywords", {})
    keywords = {k: v for k, v in if_accepted.items() if k in parameters and k not in fixed}
    if "seed" in keywords:
        keywords["seed"] %= 2**32  # the most that a RandomState takes
    passes_on = any(
        p.kind is p.VAR_KEYWORD and n != "backend_kwargs" for n, p in parameters.items()
    )
    if "layer" in parameters or passes_on:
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


def _single_graph(M: Network, tensor: Tensor, layer: int) -> nx.Graph:
    """Return a copy of the layer with every node of the network."""
    given = layers_of(M)[tensor.layers[layer]]
    is_graph = isinstance(given, nx.Graph)
    G = given.copy() if is_graph else array_to_networkx(given, tensor.layer_is_directed[layer])
    if isinstance(M, MultilayerGraph):
        G.add_nodes_from([(n, a) for n, a in M.node_attributes().items() if n not in G])
    G.add_nodes_from(tensor.nodes)
    return G
