"""A network's design as plain records, which a table holds as rows and a graph as JSON.

A record has a "layer", perhaps a node as its "source", and says one thing: the layer's time, that
it is not two-mode, a hole, or what holds for a node in that layer alone.
"""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from networkx.utils import UnionFind

from .._data.layers import is_igraph
from .._data.nodes import are_equal, is_blank
from .._data.unobserved import Unobserved, unobserved
from ..exceptions import InputError
from ..graph import MultilayerGraph
from .accounts import Origin
from .edge_rows import LayerRows
from .rows import Row, Rows
from .values import is_number, number, unguarded

if TYPE_CHECKING:
    from .builder import NetworkBuilder

TIME = "layer.time"
TWO_MODE = "layer.two_mode"
HOLE = "unobserved.kind"  # a keyword of `unobserved`; each set "among" has a number of its own
OTHER_END = "unobserved.with"  # of a single pair
DESIGN_COLUMNS = (TIME, TWO_MODE, HOLE, OTHER_END)
DESIGN = "multilayer_design"  # the attribute of a graph that holds the records
ORDERED = "ordered"  # false if the layers stand in the chance order of rows
SIDE = "bipartite"

_KIND = re.compile(r"(pairs|touching|sources|targets|among)(?: \d+)?")

Record = dict[str, Any]
ByNode = dict[Hashable, dict[Any, Any]]


def design_records(network: MultilayerGraph, *, by_layer: bool = True) -> list[Record]:
    """Return the times and holes. Unless `by_layer`, a hole in all layers names none."""
    records: list[Record] = [
        {"layer": name, TIME: time.isoformat() if isinstance(time, date) else time}
        for name, time in (network.times or {}).items()
    ]
    for name, G in network.layers.items():
        if G.graph.get("two_mode") is False:
            records.append({"layer": name, TWO_MODE: "no"})
    for n, (kind, named, names) in enumerate(network.unobserved._statements, 1):
        names = list(network.layers) if names is None else names
        is_everywhere = not by_layer and len(set(names)) == len(network.layers)
        for name in [None] if is_everywhere else names:
            hole = {"layer": name, HOLE: f"among {n}" if kind == "among" else kind}
            if kind == "pairs":
                records += [hole | {"source": u, OTHER_END: v} for u, v in named]
            else:
                records += [hole | {"source": node} for node in named]
    return records


def graph_records(network: MultilayerGraph, *, by_layer: bool) -> list[Record]:
    """Return the design for a graph, whose list of layers would otherwise pass for their order."""
    records = design_records(network, by_layer=by_layer)
    if not network._is_ordered:
        records += [{"layer": name, ORDERED: False} for name in network.layers]
    return records


def split_attributes(network: MultilayerGraph) -> tuple[ByNode, dict[Hashable, ByNode]]:
    """Return the nodes' attributes that hold everywhere, and those that a layer has beyond them."""
    shared = network.node_attributes()
    if any(SIDE in own for own in shared.values()) and _has_sides_by_layer(network):
        for node, attributes in shared.items():
            if SIDE not in network._declared.get(node, {}):
                attributes.pop(SIDE, None)
    by_layer: dict[Hashable, ByNode] = {}
    for layer, G in network.layers.items():
        for node, attributes in G.nodes(data=True):
            usual = shared[node]
            for name, value in attributes.items():
                if name in usual and (value is usual[name] or are_equal(value, usual[name])):
                    continue
                if not (isinstance(value, str | float | None) and is_blank(value)):
                    by_layer.setdefault(layer, {}).setdefault(node, {})[name] = value
    return shared, by_layer


def _has_sides_by_layer(network: MultilayerGraph) -> bool:
    """Tell whether one mark stands for several kinds, as 0 for drugs here and for genes there."""
    kinds = UnionFind()
    marks = set()
    for layer, G in network.layers.items():
        for node, mark in G.nodes(data=SIDE):
            if mark is not None:
                kinds.union((node,), (layer, mark))
                marks.add(mark)
    return len(list(kinds.to_sets())) > len(marks)


def member_records(layers: Mapping[Hashable, nx.Graph], own: Mapping[Any, ByNode]) -> list[Record]:
    """Return what edges do not show of each layer's nodes: the isolated, and `own` attributes."""
    records = []
    for name, G in layers.items():
        members: ByNode = {node: {} for node in nx.isolates(G)}
        for node, attributes in (members | own.get(name, {})).items():
            records.append({"layer": name, "source": node, "attributes": attributes})
    return records


def packed(records: list[Any]) -> str | list[Any]:
    """Return JSON, which graph formats can save, unless it would change a label or a value."""
    try:
        text = json.dumps(records, default=np.generic.item)
    except TypeError:
        return records
    return text if json.loads(text) == records else records


def _with_packed_design(
    network: MultilayerGraph, stored: str | list[Record] | None
) -> MultilayerGraph:
    """Restore what `packed` gave. A file may have turned the labels into text since."""
    if stored is None:
        return network

    def by_text(labels: Iterable[Hashable]) -> Callable[[Any], Hashable]:
        known: dict[Hashable, Hashable] = {str(label): label for label in labels}
        known |= {label: label for label in known.values()}
        return lambda label: known.get(label, known.get(str(label)))

    try:
        restore(network, unpacked(stored), by_text(network.nodes), by_text(network.layers))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"the network's stored design is damaged ({error})") from None
    return network


def unpacked(stored: str | list[Any]) -> list[Any]:
    return json.loads(stored) if isinstance(stored, str) else stored


def with_design_of_graph(
    network: MultilayerGraph, attributes: Mapping[Any, Any], is_split_as_stored: bool
) -> MultilayerGraph:
    """Restore the design that `to_networkx` left in a graph's attributes, for the same layers."""
    if is_split_as_stored:
        return _with_packed_design(network, attributes.get(DESIGN))
    if HOLE in str(attributes.get(DESIGN)):
        raise InputError(
            "the graph has unobserved pairs in the layers that it was made from, which would "
            f"become non-edges in other layers. To accept that, delete its attribute {DESIGN!r}"
        )
    return network


def with_design_of_igraphs(graphs: Any) -> MultilayerGraph:
    """Restore the design that `to_igraph` left with each layer, under the name that it has now."""
    graphs = list(graphs) if isinstance(graphs, Iterator) else graphs
    network = MultilayerGraph(graphs)
    if isinstance(graphs, MultilayerGraph):
        return network
    named = graphs.items() if isinstance(graphs, Mapping) else enumerate(graphs)
    records = [
        record | {"layer": name}
        for name, graph in named
        if is_igraph(graph) and DESIGN in graph.attributes()
        for record in unpacked(graph[DESIGN])
    ]
    return _with_packed_design(network, records or None)


def set_aside(
    builder: "NetworkBuilder",
    origin: Origin,
    rows: Rows,
    columns: Mapping[str, int],
    layer: LayerRows | None,
) -> tuple[Rows, list[int]]:
    """Give a table's rows of design to the builder. Return the other rows, and those columns."""
    headings = [str(name).casefold() for name in rows.header]
    places = {name: headings.index(name) for name in DESIGN_COLUMNS if name in headings}
    if not places:
        return rows, []
    if "layer" not in columns or "time" in columns:
        raise origin.error(
            rows.header_line or None,
            f"the column {next(iter(places))!r} tells of the table's own layers, and would be lost "
            "if they were merged or cut anew. To accept that, remove it and its rows",
        )
    cells = places | {role: columns[role] for role in ("source", "layer")}
    key_of_file = next((key for key, own in builder.layers.items() if own is layer), None)

    def others(body: Iterable[Row]) -> Iterator[Row]:
        for line, fields in body:
            is_whole = len(fields) >= len(rows.header) and fields != rows.header
            if not is_whole or all(fields[at] == "" for at in places.values()):
                yield line, fields
                continue
            record: Record = {name: fields[at] for name, at in cells.items() if fields[at] != ""}
            if layer is not None:
                record["layer"] = key_of_file
            builder.design.append(_checked(record, origin, line, fields[columns["target"]]))
            for end in ("source", OTHER_END):
                builder.declare(origin, line, record.get(end, ""), None, {})
            origin.n_rows += 1

    return replace(rows, body=others(rows.body)), list(places.values())


def _checked(record: Record, origin: Origin, line: int, target: Any) -> Record:
    if target != "":
        raise origin.error(line, "a row that tells of a time or of unobserved pairs has no target")
    if record.keys() & {TIME, TWO_MODE} and "layer" not in record:
        raise origin.error(line, "the row tells of a layer, but names none")
    if record.keys() & {HOLE, OTHER_END}:
        kind = record[HOLE] = str(record.get(HOLE)).casefold()
        is_complete = "source" in record and (kind == "pairs") == (OTHER_END in record)
        if not (_KIND.fullmatch(kind) and is_complete):
            raise origin.error(
                line,
                f"the row needs a source, and as its {HOLE} one of sources, targets, touching, "
                f"among and pairs. Only pairs have their other end in {OTHER_END}",
            )
    if isinstance(time := record.get(TIME), str):
        record[TIME] = number(time) if is_number(time) else unguarded(time)
    return record


def restore(
    network: MultilayerGraph,
    records: Iterable[Record],
    node_of: Callable[[Any], Hashable],
    layer_of: Callable[[Any], Hashable],
) -> None:
    """Give a reader's own network its design. Records of nodes or layers that are gone lapse."""
    times = {}
    named: dict[tuple[str, Hashable], list[Any]] = {}
    for record in records:
        layer = None if record.get("layer") is None else layer_of(record["layer"])
        if record.get("layer") is not None and layer is None:
            continue
        network._is_ordered &= record.get(ORDERED, True)
        if TIME in record:
            times[layer] = record[TIME]
        if str(record.get(TWO_MODE)).casefold() in ("false", "no", "0"):
            network.layers[layer].graph["two_mode"] = False
        ends = tuple(node_of(record[key]) for key in ("source", OTHER_END) if key in record)
        if None in ends:
            continue
        if "attributes" in record:
            network.layers[layer].add_nodes_from([(ends[0], record["attributes"])])
        if HOLE in record:
            named.setdefault((record[HOLE], layer), []).append(ends if ends[1:] else ends[0])
    if times:
        network.times = times
    if named:
        network.unobserved |= _holes(named)


def _holes(named: Mapping[tuple[str, Hashable], list[Any]]) -> Unobserved:
    """State a hole once for all the layers that have it, so that they share one mask."""
    layers_of: dict[tuple[str, tuple[Any, ...]], list[Hashable]] = {}
    for (kind, layer), nodes in named.items():
        layers_of.setdefault((kind.split()[0], tuple(nodes)), []).append(layer)
    holes = (
        unobserved(**{kind: list(nodes)}, layers=None if None in layers else layers)
        for (kind, nodes), layers in layers_of.items()
    )
    return Unobserved(tuple(statement for hole in holes for statement in hole._statements))
