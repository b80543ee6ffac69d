"""GraphML, GML, GEXF and node-link JSON: graphs whose edges name their layer."""

import json
import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from typing import Any

import networkx as nx

from ..._data.layers import empty_graph
from ..._utils.checks import listing, suggestion
from ...exceptions import Remedy
from ...graph import MultilayerGraph
from ..accounts import source_table
from ..builder import relabelled, with_declared
from ..columns import Column, matching_columns
from ..convert import LAYER_LIST, simplest
from ..design import with_design_of_graph
from ..files import TextFile, naming_damage
from ..labels import labels_of
from ..order import as_listed
from ..questions import are_moments, either, holds_ids, quantities
from ..values import Weights
from .graph_syntax import PARSERS, Edge, GraphFile

GRAPH_FORMATS = tuple(PARSERS)
_NOT_JOINED = (
    "its ids are not those of the other files, and the nodes' names repeat or are missing, so the "
    "files cannot be joined. Give each node a name of its own"
)


def read_graph_layers(
    file: TextFile,
    *,
    kind: str,
    layer: Column = None,
    weight: str | None = None,
    ignore_case: bool | None = None,
) -> MultilayerGraph:
    file.format = kind
    file.unit = "edge"
    found = _parsed(file, kind)
    attribute = _layer_attribute(file, found, layer)
    _check_weights(file, found, kind, weight)
    is_ours = LAYER_LIST.format(attribute or "layer") in found.attributes
    if weight is None and "weight" not in file.columns and not is_ours:
        _ask_about_zeros(file, found, attribute)

    def checked(keys: Collection[Any], what: str) -> dict[Any, Hashable]:
        return labels_of(keys, what, file.blame, ignore_case, is_exact=is_ours, from_text=False)

    names = _node_names(found, kind, is_ours)
    labels = checked(names.values(), "node")
    label = {node: labels[name] for node, name in names.items()}

    # Our own files list their layers, and hold an undirected one both ways beside a directed one.
    listed = _listed_layers(file, found, attribute) if is_ours else {}
    edges: dict[Hashable, list[Edge]] = {name: [] for name in listed}
    if attribute is None:
        edges |= {name: [] for name in found.graphs or [file.stem]}
    for number, edge in enumerate(found.edges, 1):
        name = (
            edge.graph or file.stem if attribute is None else edge.attributes.pop(attribute, None)
        )
        if not isinstance(name, str | int | float):
            raise file.error(
                number,
                f"the edge {edge[:2]} has no attribute {attribute!r} that could name a layer",
            )
        edges.setdefault(name, []).append(edge)
    merged: dict[Hashable, list[Edge]] = {}
    for name, checked_name in checked(edges, "layer").items():
        merged.setdefault(checked_name, []).extend(edges[name])
    position = {node: at for at, node in enumerate(found.nodes)}
    graphs = {
        name: _layer_graph(file, own, label, position, listed.get(name), found.directed)
        for name, own in merged.items()
    }
    network = with_declared(graphs, {label[node]: data for node, data in found.nodes.items()})
    network = with_design_of_graph(network, found.attributes, is_ours)
    if attribute is not None and not is_ours:
        as_listed(network, [attribute])
    file.n_rows = len(found.edges)
    file.notes += [f"left out {what}" for what in found.left_out]
    network.source = source_table([file])
    return network


def joined_on_names(
    networks: Mapping[TextFile, MultilayerGraph],
) -> dict[TextFile, MultilayerGraph]:
    """Label the nodes of several files by their names, unless the files agree on their ids.

    Programs number the nodes anew in each file that they save, so such ids join nothing.
    """
    names = {
        file: {node: x.get("name", x.get("label")) for node, x in M.node_attributes().items()}
        for file, M in networks.items()
        if all(re.fullmatch(r"n?\d+", str(node)) for node in M.nodes)
    }
    named = {file: own for file, own in names.items() if any(x is not None for x in own.values())}
    joined = dict(networks)
    for file in names.keys() - named.keys():  # igraph's n0, n1, ... are mere positions
        is_positional = list(names[file]) == [f"n{at}" for at in range(len(names[file]))]
        if (
            is_positional
            and names[file]
            and any(set(M.nodes) != set(names[file]) for M in networks.values())
        ):
            raise file.error(None, _NOT_JOINED)
    if len(names) == len(networks) and _agree(list(named.values())):
        return joined
    for file, own in named.items():
        are_unique = None not in own.values() and len(set(map(str, own.values()))) == len(own)
        if not are_unique:
            raise file.error(None, _NOT_JOINED)
        joined[file] = relabelled(networks[file], {node: str(name) for node, name in own.items()})
    return joined


def _agree(files: list[dict[Hashable, Any]]) -> bool:
    """Tell whether each id has one name, and only namesakes within one file share one."""
    name_of: dict[str, str] = {}
    for names in files:
        own = {str(node): str(name) for node, name in names.items()}
        if any(name_of.setdefault(node, name) != name for node, name in own.items()):
            return False
    n_ids = Counter(name_of.values())
    most_in_one_file: Counter[str] = Counter()
    for names in files:
        most_in_one_file |= Counter(map(str, names.values()))
    return n_ids == most_in_one_file


def _parsed(file: TextFile, kind: str) -> GraphFile:
    name, parse = PARSERS[kind]
    # The parsers of XML and JSON can tell the encoding from the bytes.
    content = file.content() if file.encoding == "utf-8" and kind != "gml" else file.text()
    with naming_damage(file, f"valid {name}"):
        try:
            found = parse(content)
        except KeyError as error:
            raise ValueError(f"{error} is missing or unknown") from None
    for edge in found.edges:
        found.nodes.setdefault(edge.source, {})
        found.nodes.setdefault(edge.target, {})
    return found


def _edge_attributes(found: GraphFile) -> list[Any]:
    return list(dict.fromkeys(name for edge in found.edges for name in edge.attributes))


def _layer_attribute(file: TextFile, found: GraphFile, wanted: Column) -> Any:
    """Return the edge attribute that names the layer, or None if each graph is a layer."""
    names = _edge_attributes(found)
    if wanted is False or not found.edges:
        return None
    candidates = [names[at] for at in matching_columns(names, {"layer": wanted})["layer"]]
    if wanted is None and not candidates:
        if "kind" in names:  # GEXF's own mark of parallel relations
            candidates = ["kind"]
        elif found.graphs:
            return None
    if len(candidates) != 1:
        worded = [name for name in candidates or names if _could_name_layers(found, name)]
        ways = [*(Remedy(layer=name) for name in worded), Remedy(layer=False)]
        cause = f"which of the edges' attributes [{listing(candidates or names)}] is the layer? "
        raise file.error(None, cause, "Pass ", *either(ways), ", which gives a single layer")
    file.columns["layer"] = candidates[0]
    return candidates[0]


def _could_name_layers(found: GraphFile, name: Any) -> bool:
    values = [edge.attributes.get(name) for edge in found.edges]
    if not all(isinstance(value, str | int) for value in values):
        return False
    texts = list(map(str, values))
    return not holds_ids(name, texts) and not are_moments(texts) and not quantities(name, texts)


def _ask_about_zeros(file: TextFile, found: GraphFile, layer: Any) -> None:
    """As in a table, an unused number that is 0 may say that an edge is none."""
    for name in _edge_attributes(found):
        values = (edge.attributes.get(name) for edge in found.edges)
        texts = [str(value) for value in values if type(value) in (int, float)]
        if name != layer and 0 in quantities(name, texts):
            cause = f"is the attribute {name!r} the weight, so that an edge with 0 is none? Pass "
            raise file.error(None, cause, Remedy(weight=name), " or ", Remedy(weight=False))


def _check_weights(file: TextFile, found: GraphFile, kind: str, wanted: str | None) -> None:
    names = _edge_attributes(found)
    if wanted and wanted not in names:
        raise file.error(None, f"no edge has the attribute {wanted!r}{suggestion(wanted, names)}")
    name = wanted or "weight"
    if name not in names:
        return
    file.columns["weight"] = name
    weights = Weights(file)
    default = 1.0 if (kind, name) == ("gexf", "weight") else None  # as that format defines it
    for number, edge in enumerate(found.edges, 1):
        value = edge.attributes.pop(name, default)
        edge.attributes.pop("weight", None)
        if value is not None:
            edge.attributes["weight"] = weights.read(number, value)


def _node_names(found: GraphFile, kind: str, is_ours: bool) -> dict[Hashable, Hashable]:
    """Name the nodes by an attribute such as "label" if all have a different one, else by id."""
    if kind in ("gml", "gexf"):
        attributes: tuple[str, ...] = "label", "name"
    else:  # igraph's GraphML numbers its nodes n0, n1, ...
        is_numbered = all(re.fullmatch(r"n\d+", str(node)) for node in found.nodes)
        attributes = ("name",) if is_numbered and not is_ours else ()
    for attribute in attributes:
        names = [data.get(attribute) for data in found.nodes.values()]
        if all(isinstance(name, str | int | float) for name in names) and len(set(names)) == len(
            names
        ):
            return {node: data.pop(attribute) for node, data in found.nodes.items()}
    return {node: node for node in found.nodes}


def _listed_layers(file: TextFile, found: GraphFile, attribute: Any) -> dict[Hashable, bool]:
    try:
        return dict(json.loads(found.attributes[LAYER_LIST.format(attribute or "layer")]))
    except (ValueError, TypeError) as error:
        raise file.error(None, f"the list of layers is damaged ({error})") from None


def _layer_graph(
    file: TextFile,
    edges: list[Edge],
    label: dict[Hashable, Hashable],
    position: dict[Hashable, int],
    listed_as: bool | None,
    usually_directed: bool,
) -> nx.Graph:
    """Return a layer, which is directed if any of its edges is. Parallel edges stay apart."""
    has_arcs = any(edge.directed for edge in edges) if edges else usually_directed
    G = empty_graph(has_arcs, multigraph=True)
    ends = {end for edge in edges for end in edge[:2]}
    G.add_nodes_from(label[node] for node in sorted(ends, key=position.__getitem__))
    for source, target, directed, attributes, _ in edges:
        u, v = label[source], label[target]
        if attributes.get("weight") == 0:
            file.skipped["of weight 0"] += 1
            continue
        G.add_edges_from([(u, v, attributes)])
        if has_arcs and not directed and u != v:
            G.add_edges_from([(v, u, attributes)])
    if has_arcs and listed_as is False:
        G = G.to_undirected()  # the two ways of an edge have the same key, and merge
    file.directions[f"{'directed' if G.is_directed() else 'undirected'}, as the file says"] = None
    return simplest(G)
