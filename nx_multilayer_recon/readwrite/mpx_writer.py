"""Writes .mpx files, keeping to what multinet's own parser takes."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import networkx as nx

from ..exceptions import InputError
from ..graph import MultilayerGraph, Network
from .files import File, write_text
from .mpx import MISSING
from .values import typed_labels
from .writable import attribute_kinds, number_text, require_writable

_WRITABLE = re.compile(r'(?!#|--| )(?:(?![,"]| --)[ -~]){1,100000}(?<! )')
Table = list[list[Any]]


def write_mpx(M: Network, path: File, *, attributes: bool = True) -> None:
    """Write a network in multinet's format.

    Parameters
    ----------
    M : multilayer network
    path : path or open file
        Names that end in .gz or .bz2 are compressed. If writing fails, the old file stays whole.
    attributes : bool
        Whether to write the node attributes, and the edge attributes other than ``"weight"``.
        A missing text is written as NA.

    Raises
    ------
    InputError
        If multinet could not read it back as it is: names with spaces, commas or non-ASCII
        letters, nodes in no layer, parallel edges, or a numeric attribute that some lack.

    Examples
    --------
    >>> import sys
    >>> nxm.write_mpx({"work": nx.Graph([("Ann", "Bo")])}, sys.stdout)  # doctest: +ELLIPSIS
    #TYPE
    multiplex
    ...
    #EDGES
    Ann,Bo,work
    """
    network = MultilayerGraph(M)
    require_writable(network)
    _require_names(network)
    sections: dict[str, Table] = {
        "TYPE": [["multiplex"]],
        "LAYERS": [_layer_row(name, G) for name, G in network.layers.items()],
        "ACTOR ATTRIBUTES": [],
        "VERTEX ATTRIBUTES": [],
        "EDGE ATTRIBUTES": [],
        "ACTORS": [],
        "VERTICES": [],
        "EDGES": [],
    }

    def add(kind: str, body: str, prefix: list[Hashable], records: list[tuple[Any, Any]]) -> None:
        declarations, rows = _with_values(records)
        sections[f"{kind} ATTRIBUTES"] += [[*prefix, *row] for row in declarations]
        sections[body] += rows

    of_actors = network.node_attributes() if attributes else {}
    by_layer = _layer_specific(network, of_actors) if attributes else set()
    shared = {n: _only(a, a.keys() - by_layer) for n, a in of_actors.items()}
    add("ACTOR", "ACTORS", [], [((node,), values) for node, values in shared.items() if values])
    for name, G in network.layers.items():
        nodes = [((node, name), _only(data, by_layer)) for node, data in G.nodes(data=True)]
        add("VERTEX", "VERTICES", [name], nodes)
        edges = [
            ((u, v, name), data if attributes else _only(data, {"weight"}))
            for u, v, data in G.edges(data=True)
        ]
        add("EDGE", "EDGES", [name], edges)
    blocks = (
        f"#{name}\n" + "".join(",".join(map(_field, row)) + "\n" for row in rows)
        for name, rows in sections.items()
        if rows
    )
    write_text(path, "\n".join(blocks))


def _require_names(network: MultilayerGraph) -> None:
    in_layers = set().union(*network.layers.values())
    for node in network.nodes:
        if node not in in_layers:
            raise InputError(f"an .mpx file cannot hold the node {node!r}, which is in no layer")
    for labels in (network.nodes, network.layers):
        read_back = typed_labels([_field(label) for label in labels])
        for label in labels:
            if " " in str(label):
                raise InputError(
                    f"an .mpx file cannot hold the name {label!r}: multinet drops its spaces. "
                    "Relabel it, or use write_edgelist"
                )
            if read_back[_field(label)] != label:
                raise InputError(
                    f"the label {label!r} would read back from an .mpx file as "
                    f"{read_back[_field(label)]!r}; relabel it, or use write_edgelist"
                )


def _layer_row(name: Hashable, G: nx.Graph) -> list[Any]:
    loops = ["LOOPS"] if nx.number_of_selfloops(G) else []
    return [name, "DIRECTED" if G.is_directed() else "UNDIRECTED", *loops]


def _layer_specific(network: MultilayerGraph, of_actors: Mapping[Any, Any]) -> set[Any]:
    """Return the node attributes whose values differ between layers."""
    everywhere = [pair for G in network.layers.values() for pair in G.nodes(data=True)]
    attribute_kinds(data for _, data in everywhere)
    return {
        name
        for node, data in everywhere
        for name, value in data.items()
        if of_actors[node][name] != value
    }


def _only(data: Mapping[Any, Any], names: Any) -> dict[Any, Any]:
    return {name: value for name, value in data.items() if name in names}


def _with_values(records: Sequence[tuple[Any, Mapping[Any, Any]]]) -> tuple[Table, Table]:
    """Return the declarations of the records' attributes, and each record's names and values."""
    kinds = attribute_kinds(data for _, data in records)
    rows = []
    for names, data in records:
        row = list(names)
        for name, kind in kinds.items():
            value = data.get(name, 1 if name == "weight" else None)
            if value is None and kind is float:
                raise InputError(
                    f"an .mpx file cannot hold a missing number, and {names!r} has no {name!r}; "
                    "fill it in, or pass attributes=False"
                )
            row.append(MISSING if value is None else value)
        rows.append(row)
    return [[name, "STRING" if kind is str else "NUMERIC"] for name, kind in kinds.items()], rows


def _field(value: Any) -> str:
    if not isinstance(value, str):
        return number_text(value)
    if not _WRITABLE.fullmatch(value):
        raise InputError(
            f"an .mpx file cannot hold the text {value[:60]!r}: multinet takes only ASCII without "
            "commas, quotes, comment marks (# or --) or spaces at an end. Use write_edgelist"
        )
    return value
