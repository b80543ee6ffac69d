"""Adding up groups of layers, into a network that keeps the design of the first."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import networkx as nx
import numpy as np

from ..._data.layers import array_to_networkx, layer_positions, named_layers
from ..._data.nodes import agreed_attributes
from ..._data.tensor import Tensor
from ..._data.times import Time, told_times
from ..._data.unobserved import (
    Missing,
    Unobserved,
    as_unobserved,
    in_labels,
    masked_entries,
    restricted,
    reversed_in,
)
from ...graph import MultilayerGraph, Network, with_graphs_only


@dataclass(frozen=True)
class Design:
    """A copy of what a network says of its nodes and holes, in the labels that its tensor lacks."""

    declared: dict[Hashable, dict[Any, Any]]
    outlines: dict[Hashable, nx.Graph]  # of each graph: its nodes that have attributes, no edges
    holes: Unobserved
    citation: str | None

    @classmethod
    def of(cls, M: Network, missing: Missing, tensor: Tensor) -> "Design":
        network = with_graphs_only(M)
        outlines = {}
        for name, G in network.layers.items():
            outlines[name] = nx.Graph(two_mode=G.graph.get("two_mode"))
            outlines[name].add_nodes_from(item for item in G.nodes.items() if item[1])

        if isinstance(M, Tensor):
            holes = as_unobserved(tensor.masks, tensor.layers)
        else:
            holes = network.unobserved | in_labels(missing, tensor.nodes, tensor.layers)
            if network is not M:
                holes |= masked_entries(named_layers(M))
        declared = {node: dict(attributes) for node, attributes in network._declared.items()}
        return cls(declared, outlines, holes, network.citation)


def merged_network(
    tensor: Tensor, design: Design, groups: Sequence[Sequence[Hashable]]
) -> MultilayerGraph:
    """Return a layer for each group, which is named after its members."""
    named: dict[Hashable, Sequence[Hashable]] = {}
    for members in groups:
        name = members[0] if len(members) == 1 else " + ".join(map(str, members))
        while name in named or (len(members) > 1 and name in tensor.layers):
            name = f"({name})"
        named[name] = members

    graphs = {name: _summed(tensor, members) for name, members in named.items()}
    _set_attributes(graphs, named, design)
    nodes = {node: design.declared.get(node, {}) for node in tensor.nodes.labels}
    network = MultilayerGraph(graphs, nodes=nodes, times=_starts(tensor, named))
    network.citation = design.citation
    network._is_ordered = False  # the groups stand by size
    if design.holes:
        network._unobserved = _holes(tensor, design, named)
    return network


def _summed(tensor: Tensor, members: Sequence[Hashable]) -> nx.Graph:
    """Add up the layers' counts, on the nodes that any of them has."""
    positions = layer_positions(members, tensor.layers)
    is_member = np.isin(np.arange(tensor.n_layers), positions)
    directed = any(tensor.layer_is_directed[layer] for layer in positions)
    has_node = np.zeros(tensor.n_nodes, bool)
    for name in members:
        has_node[tensor.members.get(name, slice(None))] = True
    nodes = np.flatnonzero(has_node)
    summed = tensor.weighted_sum(1.0 * is_member)[nodes][:, nodes]
    return array_to_networkx(summed, directed, list(compress(tensor.nodes.labels, has_node)))


def _set_attributes(
    graphs: Mapping[Hashable, nx.Graph],
    named: Mapping[Hashable, Sequence[Hashable]],
    design: Design,
) -> None:
    """Give each merged layer the attributes on which its members agree, and so their sides."""
    outlines = {
        name: [design.outlines[member] for member in members if member in design.outlines]
        for name, members in named.items()
    }
    for name, G in graphs.items():
        nx.set_node_attributes(G, agreed_attributes(outlines[name]))
        if any(outline.graph["two_mode"] is False for outline in outlines[name]):
            G.graph["two_mode"] = False

    # Where the members disagree, a blank keeps another layer's value from standing in.
    elsewhere = agreed_attributes(graphs.values())
    for name, G in graphs.items():
        for outline in outlines[name]:
            for node, attributes in outline.nodes(data=True):
                for attribute in attributes.keys() & elsewhere.get(node, {}).keys():
                    G.nodes[node].setdefault(attribute, None)


def _holes(
    tensor: Tensor, design: Design, named: Mapping[Hashable, Sequence[Hashable]]
) -> Unobserved:
    """A sum is unknown where any of its terms is. A layer that was not observed at all is none."""
    holes = in_labels(design.holes, tensor.nodes, tensor.layers)
    nodes = set(tensor.nodes.labels)
    is_directed = dict(zip(tensor.layers, tensor.layer_is_directed, strict=True))
    is_observed = dict(zip(tensor.layers, tensor.is_layer_observed(), strict=True))
    statements = []
    for name, members in named.items():
        terms = [member for member in members if is_observed[member]] or list(members)
        own = restricted(holes, nodes, terms)
        undirected = [member for member in terms if not is_directed[member]]
        if undirected and any(is_directed[member] for member in members):
            # An undirected layer lacks its pairs both ways, which a directed sum must be told.
            own |= reversed_in(restricted(holes, nodes, undirected), undirected, undirected)
        statements += [statement._replace(layers=[name]) for statement in own._statements]
    return Unobserved(tuple(statements))


def _starts(
    tensor: Tensor, named: Mapping[Hashable, Sequence[Hashable]]
) -> dict[Hashable, Time] | None:
    """Give each group the time of its earliest layer, unless two groups overlap in time."""
    times: Mapping[Hashable, Any] = tensor.times or told_times(tensor.layers) or {}
    spans = {
        name: sorted(times[member] for member in members)
        for name, members in named.items()
        if all(member in times for member in members)
    }
    for span in spans.values():
        n_within = sum(span[0] <= time <= span[-1] for time in times.values())
        if n_within > len(span) > 1:
            return None
    return {name: span[0] for name, span in spans.items()} or None
