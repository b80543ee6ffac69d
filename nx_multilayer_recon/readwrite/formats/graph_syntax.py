"""The syntax of GraphML, GEXF, GML and node-link JSON, each read into plain nodes and edges.

NetworkX's parsers read one graph of a file, take an edge's id for its key, and allow one direction.
"""

import json
import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from html import entities, unescape
from typing import Any, NamedTuple
from xml.etree import ElementTree as ET

from ..edge_rows import Attributes

_GML_TOKEN = re.compile(r'"[^"]*"|[\[\]]|#[^\n]*|[^\s\[\]"]+|"')
_ENTITY = re.compile(r"&(#?\w+;)")
_EDGE_SYNTAX = "id", "source", "target", "directed", "sourceport", "targetport"
_GEXF_TYPES = {"directed": True, "undirected": False, "mutual": False}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


class Edge(NamedTuple):
    source: Hashable
    target: Hashable
    directed: bool
    attributes: Attributes
    graph: str | None = None  # its name, if the file has several


@dataclass
class GraphFile:
    nodes: dict[Hashable, Attributes] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    attributes: Attributes = field(default_factory=dict)
    directed: bool = False  # unless an edge says otherwise
    graphs: list[str] = field(default_factory=list)  # their names, if there are several
    left_out: dict[str, None] = field(default_factory=dict)


def _tag(element: ET.Element) -> str:
    return element.tag.rpartition("}")[2]


def _typed(text: str, kind: str) -> Any:
    """Convert an attribute by its declared type. A list stays text."""
    if kind in ("int", "integer", "long", "short", "byte", "biginteger"):
        return int(text)
    if kind in ("float", "double", "bigdecimal"):
        return float(text)
    return _TRUTH[text.strip().lower()] if kind == "boolean" else text


def parse_graphml(content: bytes | str) -> GraphFile:
    root = ET.fromstring(content)
    found = GraphFile()
    keys = {}
    defaults: dict[str, Attributes] = {"node": {}, "edge": {}, "graph": {}}
    for key in root.iterfind("{*}key"):
        name = key.get("attr.name", key.get("id"))
        kind = key.get("attr.type", "string")
        keys[key.get("id")] = name, kind
        default = key.findtext("{*}default")
        for domain in defaults:
            if default and key.get("for", "all") in (domain, "all"):
                defaults[domain][name] = _typed(default, kind)

    def attributes_of(element: ET.Element) -> Attributes:
        attributes = dict(defaults[_tag(element)])
        for data in element.iterfind("{*}data"):
            name, kind = keys[data.get("key")]
            if len(data):  # yEd keeps its drawing there, with the label inside
                found.left_out["the drawing"] = None
                if label := data.findtext(".//{*}NodeLabel") or data.findtext(".//{*}EdgeLabel"):
                    attributes["label"] = label
            elif data.text and (kind == "string" or data.text.strip()):
                attributes[name] = _typed(data.text, kind)
        return attributes

    graphs = root.findall("{*}graph")
    if not graphs:
        raise ValueError("it has no graph")
    for number, top in enumerate(graphs):
        found.attributes.update(own := attributes_of(top))
        name = None
        if len(graphs) > 1:
            name = top.get("id") or str(own.get("name", number))
            name = f"{name} ({number + 1})" if name in found.graphs else name
            found.graphs.append(name)
        found.directed = top.get("edgedefault") == "directed"
        if top.find(".//{*}hyperedge") is not None:
            raise ValueError("it has hyperedges, which a layer cannot hold")
        for graph in [
            top,
            *top.iterfind(".//{*}graph"),
        ]:  # a node may hold a graph of further nodes
            for node in graph.iterfind("{*}node"):
                found.nodes.setdefault(node.attrib["id"], {}).update(attributes_of(node))
            usual = graph.get("edgedefault", top.get("edgedefault")) == "directed"
            for edge in graph.iterfind("{*}edge"):
                directed = _TRUTH[edge.get("directed", str(usual)).lower()]
                ends = edge.attrib["source"], edge.attrib["target"]
                inline = {key: x for key, x in edge.items() if key not in _EDGE_SYNTAX}  # Gephi's
                found.edges.append(Edge(*ends, directed, inline | attributes_of(edge), name))
    return found


def parse_gexf(content: bytes | str) -> GraphFile:
    graph = ET.fromstring(content).find("{*}graph")
    if graph is None:
        raise ValueError("it has no graph")
    found = GraphFile(directed=graph.get("defaultedgetype") == "directed")
    keys = {}
    defaults: dict[str, Attributes] = {"node": {}, "edge": {}}
    for declarations in graph.iterfind("{*}attributes"):
        domain = declarations.attrib["class"]
        for key in declarations.iterfind("{*}attribute"):
            name = key.get("title", key.get("id"))
            kind = key.get("type", "string")
            keys[domain, key.get("id")] = name, kind
            if default := key.findtext("{*}default"):
                defaults[domain][name] = _typed(default, kind)

    def attributes_of(element: ET.Element) -> Attributes:
        domain = _tag(element)
        own: Attributes = {
            k: v for k, v in element.items() if k in ("label", "kind", "start", "end")
        }
        if "weight" in element.attrib:
            own["weight"] = float(element.attrib["weight"])
        values: Attributes = {}
        for value in element.iterfind("{*}attvalues/{*}attvalue"):
            key = value.get("for", value.get("id"))
            name, kind = keys.get((domain, key), (key, "double" if key == "weight" else "string"))
            if name in values:
                raise ValueError(f"the attribute {name!r} changes over time; export one time slice")
            values[name] = _typed(value.attrib["value"], kind)
        values.pop("networkx_key", None)
        for part in element:
            if _tag(part) not in ("attvalues", "nodes", "edges"):
                found.left_out[f"the elements <{_tag(part)}>"] = None
        return defaults[domain] | own | values

    for node in graph.iterfind(".//{*}node"):
        found.nodes[node.attrib["id"]] = attributes_of(node)
    for edge in graph.iterfind(".//{*}edge"):
        attributes = attributes_of(edge)
        directed = _GEXF_TYPES.get(edge.get("type", ""), found.directed)
        if edge.get("type", "directed") not in _GEXF_TYPES:
            attributes["type"] = edge.get("type")  # NetworkX writes such an attribute in its place
        found.edges.append(Edge(edge.attrib["source"], edge.attrib["target"], directed, attributes))
    return found


def parse_gml(text: str) -> GraphFile:
    tokens = (token for token in _GML_TOKEN.findall(text) if token[0] != "#")
    graphs = [value for key, value in _gml_list(tokens, is_nested=False) if key == "graph"]
    if not graphs:
        raise ValueError("it has no graph")
    if len(graphs) > 1:  # each numbers its own nodes, so nothing says which are the same
        raise ValueError(f"it has {len(graphs)} graphs; save each by itself, and read the folder")
    (graph,) = graphs
    own = {key: value for key, value in graph if key not in ("node", "edge")}
    found = GraphFile(attributes=own, directed=bool(own.get("directed")))
    for attributes in (_gml_dict(value) for key, value in graph if key == "node"):
        node = attributes.pop("id")
        if found.nodes.setdefault(node, attributes) is not attributes:
            raise ValueError(f"the node id {node!r} is listed twice")
    for attributes in (_gml_dict(value) for key, value in graph if key == "edge"):
        ends = attributes.pop("source"), attributes.pop("target")
        attributes.pop("key", None)
        if not found.nodes.keys() >= set(ends):
            raise ValueError(f"the edge {ends} has an end that is no node")
        directed = _TRUTH[str(attributes.pop("directed", found.directed)).lower()]
        found.edges.append(Edge(*ends, directed, attributes))
    return found


def _gml_list(tokens: Iterator[str], is_nested: bool) -> list[tuple[str, Any]]:
    """Read keys and their values, up to the bracket that closes the list."""
    pairs: list[tuple[str, Any]] = []
    for key in tokens:
        if key == "]" and is_nested:
            return pairs
        text = next(tokens, "]")
        if not (key[0].isalpha() or key[0] == "_") or text in ("]", '"'):
            raise ValueError(f"expected a key and its value at {key[:40]!r}")
        pairs.append((key, _gml_list(tokens, is_nested=True) if text == "[" else _gml_value(text)))
    if is_nested:
        raise ValueError("a bracket is not closed")
    return pairs


def _gml_value(text: str) -> Any:
    if text.startswith('"'):
        return _ENTITY.sub(_character, text[1:-1])
    for convert in (int, float):
        try:
            return convert(text)
        except ValueError:
            continue
    return text


def _character(entity: re.Match[str]) -> str:
    """Only whole entities count. HTML's rules would also change the "&reg" of "R&region"."""
    name = entity[1]
    return unescape(entity[0]) if name[0] == "#" else entities.html5.get(name, entity[0])


def _gml_dict(pairs: list[tuple[str, Any]]) -> Attributes:
    """A key that repeats holds a list."""
    values: dict[str, list[Any]] = {}
    for key, value in pairs:
        values.setdefault(key, []).append(_gml_dict(value) if isinstance(value, list) else value)
    return {key: listed if len(listed) > 1 else listed[0] for key, listed in values.items()}


def parse_node_link(content: bytes | str) -> GraphFile:
    def label(node: Any) -> Hashable:
        return tuple(map(label, node)) if isinstance(node, list) else node

    data = json.loads(content)
    lists = [key for key in ("edges", "links") if key in data]
    if len(lists) != 1:
        raise ValueError('it needs its edges under "edges" or under "links"')
    found = GraphFile(attributes=dict(data.get("graph", {})), directed=bool(data.get("directed")))
    for position, node in enumerate(data["nodes"]):
        found.nodes[label(node.pop("id", position))] = node
    for edge in data[lists[0]]:
        ends = label(edge.pop("source")), label(edge.pop("target"))
        if data.get("multigraph", True):
            edge.pop("key", None)
        if not found.nodes.keys() >= set(ends):
            raise ValueError(f"the edge {ends} has an end that is no node's id")
        found.edges.append(Edge(*ends, found.directed, edge))
    return found


PARSERS: dict[str, tuple[str, Callable[[Any], GraphFile]]] = {
    "graphml": ("GraphML", parse_graphml),
    "gml": ("GML", parse_gml),
    "gexf": ("GEXF", parse_gexf),
    "json": ("node-link JSON", parse_node_link),
}
