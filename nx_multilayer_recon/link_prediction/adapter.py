"""Calls any predictor on positions: ours with the tensor, and foreign ones with labels."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from .._data.conversion import to_tensor
from .._data.direction import DirectedLayers
from .._data.layers import array_to_networkx, as_sparse, with_attributes
from .._data.nodes import Link
from .._data.pairs import LayerPairs
from .._data.query import TENSOR_PREDICTORS, Scorer
from .._data.tensor import Tensor
from .._data.two_mode import with_sides
from .._data.unobserved import Missing, as_unobserved
from ..exceptions import InputError
from ..graph import MultilayerGraph, Network, layers_of, node_attributes_of, rereadable

Predictor: TypeAlias = Callable[..., Iterable[Link]]


def predictor_name(predictor: Any) -> str:
    if isinstance(predictor, partial):
        settings = ", ".join(f"{key}={value!r:.40}" for key, value in predictor.keywords.items())
        return f"{predictor_name(predictor.func)}({settings})"
    if not callable(predictor):
        raise InputError(f"a predictor is a function such as nxm.predict_links, not {predictor!r}")
    return getattr(predictor, "__name__", type(predictor).__name__)


@dataclass(frozen=True, eq=False)
class TargetLayer:
    """A layer of a network in both forms: as it was given, and as the tensor that may be seen."""

    given: Network
    tensor: Tensor
    layer: int
    has_deletions: bool = False  # so the tensor lacks edges or layers that no mask accounts for

    @classmethod
    def of(
        cls,
        M: Network,
        layer: Hashable,
        weight: Hashable,
        missing: Missing,
        between: Any,
        attributes: Any,
    ) -> "TargetLayer":
        given = rereadable(M)
        tensor = with_sides(
            to_tensor(given, weight, missing, attributes, layer=layer), layer, between
        )
        return cls(given, tensor, tensor.layer_position(layer))

    def seen_as(self, tensor: Tensor) -> "TargetLayer":
        return self if tensor is self.tensor else replace(self, tensor=tensor, has_deletions=True)


def scorer_of(predictor: Predictor, target: TargetLayer, offered: Mapping[str, Any]) -> Scorer:
    """Return a function of pairs. The predictor gets those `offered` keywords that it lacks."""
    name = predictor_name(predictor)
    tensor = target.tensor
    layer = tensor.layers[target.layer]
    parameters = inspect.signature(predictor).parameters
    fixed = dict(getattr(predictor, "keywords", {}))
    if list(parameters)[:2] in (
        ["M", "layer"],
        ["M", "layers"],
        ["M", "n"],
        ["ebunch", "layer"],
        ["ebunch"],
    ):
        raise InputError(f"{name} is no predictor f(M, ebunch, *, layer): pass nxm.predict_links")
    is_ours = _takes_tensor(predictor)
    if tensor.is_masked and not is_ours:
        masks = tensor.masks
        if "missing" in fixed:  # what the predictor was told is unknown stays so too
            masks = to_tensor(tensor, missing=fixed.pop("missing")).masks
        offered = {**offered, "missing": as_unobserved(masks, tensor.layers)}
    keywords = {
        key: value
        for key, value in offered.items()
        if value is not None and key not in fixed and takes(predictor, key)
    }
    if is_ours:
        links: Any = predictor(tensor, (), layer=layer, **keywords)
        return links._scores
    if "seed" in keywords:
        keywords["seed"] %= 2**32  # the most that a RandomState takes
    M = _as_seen(target) if target.has_deletions or tensor.is_masked else target.given

    def call(ebunch: list[tuple[Hashable, Hashable]]) -> list[Link]:
        if takes(predictor, "layer"):
            return list(predictor(M, ebunch, layer=layer, **keywords))
        G = _single_graph(M, tensor, target.layer)
        try:
            return list(predictor(G, ebunch, **keywords))
        except nx.NetworkXNotImplemented:  # NetworkX's own take only simple undirected graphs
            return list(predictor(nx.Graph(G), ebunch, **keywords))

    def score(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        ebunch = list(tensor.nodes.labelled(u, v))
        links = call(ebunch)
        if [(source, target) for source, target, _ in links] != ebunch:
            raise InputError(f"{name} must yield (u, v, score) for each pair of ebunch, in order")
        scores = np.array([value for *_, value in links], float)
        if np.isnan(scores).any():
            raise InputError(f"{name} gave NaN as a score")
        return np.nan_to_num(scores)

    return score


def takes(predictor: Predictor, keyword: str) -> bool:
    predictor_name(predictor)  # which refuses what is no function
    parameters = inspect.signature(predictor).parameters
    takes_any = any(
        p.kind is p.VAR_KEYWORD and name != "backend_kwargs" for name, p in parameters.items()
    )
    return takes_any or keyword in parameters


def _takes_tensor(predictor: Any) -> bool:
    """Ours do, unless their options ask for another conversion than the one that was made."""
    if isinstance(predictor, partial):
        converts = predictor.keywords.keys() & {"weight", "missing", "attributes"}
        return not converts and _takes_tensor(predictor.func)
    return any(predictor is ours for ours in TENSOR_PREDICTORS)


def _as_seen(target: TargetLayer) -> Network:
    """Return the given network, with copies of the layers that must lose their hidden edges."""
    given = target.given
    tensor = target.tensor
    originals = layers_of(given)
    layers = DirectedLayers()
    layers.is_directed = tensor.layer_is_directed
    sizes = tensor.layer_sizes()
    for layer, name in enumerate(tensor.layers):
        original = layers[name] = originals[name]
        if not isinstance(original, nx.Graph):
            if tensor.masks[layer] or target.has_deletions:
                rows = tensor.nodes.positions(range(original.shape[0]))
                layers[name] = tensor.matrix(layer)[rows][:, rows]
            continue
        both_ways = 2 if tensor.directed and not original.is_directed() else 1
        if (
            both_ways * (original.number_of_edges() - nx.number_of_selfloops(original))
            == sizes[layer]
        ):
            continue
        edges = list(original.edges(keys=True) if original.is_multigraph() else original.edges)
        u, v = tensor.nodes.pair_positions((edge[:2] for edge in edges), "edges")
        layers[name] = original.copy()
        layers[name].remove_edges_from(
            compress(edges, (u != v) & ~LayerPairs(tensor, layer).is_edge(u, v))
        )
    if isinstance(given, MultilayerGraph):
        return given._like(layers, {node: {} for node in given.nodes} | given._declared)
    if all(isinstance(G, nx.Graph) for G in layers.values()):
        return MultilayerGraph(layers, nodes=tensor.nodes.labels)
    return layers


def _single_graph(M: Network, tensor: Tensor, layer: int) -> nx.Graph:
    """Return a copy of the layer with every node of the network, and the nodes' attributes."""
    G = layers_of(M)[tensor.layers[layer]]
    if not isinstance(G, nx.Graph):
        G = array_to_networkx(as_sparse(G), tensor.layer_is_directed[layer])
    G = G.copy()
    G.add_nodes_from(tensor.nodes.labels)
    return with_attributes(G, node_attributes_of(M))
