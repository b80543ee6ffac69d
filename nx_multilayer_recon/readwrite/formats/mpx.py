"""multinet's .mpx format. We write only what its own parser takes."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import networkx as nx

from ..._data.times import told_times
from ..._utils.checks import suggestion
from ...exceptions import InputError
from ...graph import MultilayerGraph, Network
from ..builder import NetworkBuilder
from ..design import SIDE, split_attributes
from ..edge_rows import Attributes
from ..files import File, TextFile
from ..rows import Row, is_comment, split_rows, trimmed
from ..values import Weights, is_number, number, typed_labels
from ..writing import attribute_kinds, number_text, require_no_holes, require_writable, write_text

MISSING = "NA"
_SECTIONS = ("VERSION", "TYPE", "LAYERS", "ACTORS", "VERTICES", "EDGES")
_ATTRIBUTE_SECTIONS = ("ACTOR ATTRIBUTES", "VERTEX ATTRIBUTES", "EDGE ATTRIBUTES")
_OTHER_NAMES = {"NODE ATTRIBUTES": "VERTEX ATTRIBUTES", "NODES": "VERTICES"}
_IS_NUMERIC = {"STRING": False, "TIME": False, "NUMERIC": True, "DOUBLE": True, "INTEGER": True}

_WRITABLE = re.compile(r'(?!#|--| )(?:(?![,"]| --)[ -~]){1,100000}(?<! )')
Cells = list[list[Any]]
Declared = list[tuple[str, bool]]  # each attribute's name, and whether it is numeric


def read_mpx(
    path: File,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    drop_interlayer: bool = False,
) -> MultilayerGraph:
    r"""Read a multinet file, with its directions and its actor, vertex and edge attributes.

    Parameters
    ----------
    path : path or open file
        Names that end in .gz or .bz2 are compressed files.
    directed : bool, optional
        Overrules the file's directions.
    nodetype, encoding : optional
        What converts each label, and the encoding of the text, as in `read_edgelist`.
    drop_interlayer : bool
        Leave out the edges between different nodes in different layers, rather than refuse
        them.

    Returns
    -------
    MultilayerGraph

    See Also
    --------
    read_network : Recognises the format by itself.
    write_mpx : Writes such a file.

    Examples
    --------
    >>> import io
    >>> nxm.read_mpx(io.StringIO("#LAYERS\nadvice,DIRECTED\n#EDGES\nAnn,Bo,advice\n"))
    <MultilayerGraph: 2 nodes, 1 layer, 1 edge, directed>
    """
    builder = NetworkBuilder(directed, nodetype, drop_interlayer=drop_interlayer, is_exact=True)
    reader = _Reader(TextFile.of(path, encoding), builder)
    reader.read_layers()
    reader.read_nodes()
    reader.read_edges()
    for layer in builder.layers.values():
        layer.directed = bool(layer.directed)
    return builder.build()


class _Reader:
    def __init__(self, file: TextFile, builder: NetworkBuilder) -> None:
        self.file = file
        self.builder = builder
        self.weights = Weights(file, ".")
        builder.reads(file, "mpx")
        self.sections = _sections(file)
        file.n_rows = sum(len(self.sections[name]) for name in ("ACTORS", "VERTICES", "EDGES"))
        self.declared = {section: self._declarations(section) for section in _ATTRIBUTE_SECTIONS}
        self.names_two_layers = False
        for line, fields in self.sections["TYPE"]:
            kind = ",".join(trimmed(fields)).casefold()
            if kind not in ("multiplex", "multilayer"):
                raise file.error(line, "the type must be multiplex or multilayer")
            self.names_two_layers = kind == "multilayer"
        for line, fields in self.sections["VERSION"]:
            if len(trimmed(fields)) > 1:
                raise file.error(line, "expected a version such as 3.0")

    def read_layers(self) -> None:
        for line, fields in self.sections["LAYERS"]:
            words = [field.upper() for field in trimmed(fields)]
            words = words[:1] + [word for word in words[1:] if word not in ("LOOPS", "NO LOOPS")]
            names = fields[: len(words) - 1]
            is_layer = len(names) in (1, 1 + self.names_two_layers) and all(names)
            if not is_layer or words[-1] not in ("DIRECTED", "UNDIRECTED"):
                raise self.file.error(line, "expected 'layer,DIRECTED' or 'layer,UNDIRECTED'")
            layers = [self.builder.layer(name, self.file) for name in names]
            if names[0] == names[-1]:
                if layers[0].directed not in (None, words[-1] == "DIRECTED"):
                    raise self.file.error(line, "the layer is both directed and undirected")
                layers[0].directed = words[-1] == "DIRECTED"

    def read_nodes(self) -> None:
        for row in self.sections["ACTORS"]:
            (actor,) = self._names(row, "actor")
            values = self._values(row, 1, "ACTOR ATTRIBUTES", None)
            self.builder.nodes.setdefault(actor, {}).update(values)
        for row in self.sections["VERTICES"]:
            actor, layer = self._names(row, "actor,layer")
            values = self._values(row, 2, "VERTEX ATTRIBUTES", layer)
            self.builder.layer(layer, self.file).nodes.setdefault(actor, {}).update(values)

    def read_edges(self) -> None:
        for row in self.sections["EDGES"]:
            if self.names_two_layers:
                u, layer, v, other = self._names(row, "actor,layer,actor,layer")
            else:
                u, v, layer = self._names(row, "actor,actor,layer")
                other = layer
            n_names = 3 + self.names_two_layers
            values = self._values(row, n_names, "EDGE ATTRIBUTES", layer) if layer == other else {}
            # As in multinet, an edge that is listed again is the same edge, with the later values.
            own = self.builder.layer(layer, self.file)
            earlier = own.edges.get((u, v), None if own.directed else own.edges.get((v, u)))
            if layer == other and earlier is not None:
                self.file.merged.add(row[0])
                self.file.differing.update(
                    {k: None for k, x in values.items() if earlier.get(k, x) != x}
                )
                earlier.update(values)
            else:
                self.builder.add_edge_between(self.file, row[0], (u, layer, v, other), values)

    def _declarations(self, section: str) -> dict[str | None, Declared]:
        """Return the attributes of each layer, and under None those of all layers."""
        declared: dict[str | None, Declared] = defaultdict(list)
        for line, fields in self.sections[section]:
            fields = trimmed(fields)
            widths = (2,) if section == "ACTOR ATTRIBUTES" else (2, 3)
            if len(fields) not in widths or fields[-1].upper() not in _IS_NUMERIC:
                types = ", ".join(_IS_NUMERIC)
                raise self.file.error(line, f"expected an attribute's name and one of {types}")
            layer = fields[0] if len(fields) == 3 else None
            declared[layer].append((fields[-2], _IS_NUMERIC[fields[-1].upper()]))
        return declared

    def _names(self, row: Row, form: str) -> list[str]:
        line, fields = row
        n = form.count(",") + 1
        if len(fields) < n or not all(fields[:n]):
            raise self.file.error(line, f"expected '{form}', separated by commas")
        return fields[:n]

    def _values(self, row: Row, n_names: int, section: str, layer: str | None) -> Attributes:
        line = row[0]
        texts = row[1][n_names:]
        of = self.declared[section]
        declared = of[None] if layer is None else of[layer] + of[None]
        if len(texts) < len(declared) or any(texts[len(declared) :]):
            cause = f"the row has {len(texts)} value(s), but #{section} declares {len(declared)}"
            raise self.file.error(line, cause)
        values: dict[str, Any] = {}
        for (name, is_numeric), text in zip(declared, texts, strict=False):
            if section == "EDGE ATTRIBUTES" and name.casefold() == "weight":
                if text not in ("", MISSING):
                    values["weight"] = self.weights.read(line, text)
            elif is_numeric and is_number(text):
                values[name] = number(text)
            elif is_numeric and text not in ("", MISSING):
                raise self.file.error(line, f"the {name} {text[:40]!r} is not a number")
            elif text and not is_numeric:
                values[name] = text
        return values


def _sections(file: TextFile) -> dict[str, list[Row]]:
    known = (*_SECTIONS, *_ATTRIBUTE_SECTIONS)
    sections: dict[str, list[Row]] = {name: [] for name in known}
    current = sections["EDGES"]
    is_empty = True
    for line, raw in file.lines():
        text = raw.strip()
        is_empty = False
        if text.startswith("#"):
            name = " ".join(text.split("--")[0].strip("#,").upper().split())
            name = _OTHER_NAMES.get(name, name)
            if name in sections:
                current = sections[name]
            elif not is_comment(text):
                cause = f"there is no section {text[:40]!r}{suggestion(name[:40], known)}"
                raise file.error(line, cause)
        elif not text.startswith("--"):
            current.extend(split_rows(file, [(line, raw.split(" --")[0])], ","))
    if is_empty:
        raise file.error(None, "the file is empty")
    return sections


def write_mpx(M: Network, path: File, *, attributes: bool = True) -> None:
    """Write a network in multinet's format.

    It keeps the sides and each layer's node attributes.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    path : path or open file
        Names that end in .gz or .bz2 are compressed. If writing fails, the old file stays whole.
    attributes : bool
        Whether to write the node attributes, and the edge attributes other than ``"weight"``.
        A missing text is written as NA. The sides are always written.

    Returns
    -------
    None
        The result is the file.

    Raises
    ------
    InputError
        If multinet could not read it back as it is: names with spaces, commas or non-ASCII
        letters, nodes in no layer, parallel edges, a numeric attribute that some lack, unobserved
        pairs, or times that the layers' names do not tell.

    See Also
    --------
    write_edgelist : A table, which holds any text, times and unobserved pairs.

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
    _require_plain_design(network)
    require_writable(network)
    _require_names(network)
    sections: dict[str, Cells] = {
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

    of_actors, own = split_attributes(network)
    by_layer = {name for nodes in own.values() for data in nodes.values() for name in data}
    wanted = by_layer.union(*of_actors.values()) if attributes else {SIDE}
    by_layer &= wanted
    shared = {node: _only(data, wanted - by_layer) for node, data in of_actors.items()}
    add("ACTOR", "ACTORS", [], [((node,), values) for node, values in shared.items() if values])
    for name, G in network.layers.items():
        nodes = [
            ((node, name), _only(of_actors[node] | data, by_layer))
            for node, data in G.nodes(data=True)
        ]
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
    write_text(path, "\n".join(blocks), [".mpx"])


def _require_plain_design(network: MultilayerGraph) -> None:
    """Refuse what the format has no place for. multinet takes no comments, which could hold it."""
    require_no_holes(network, "an .mpx file", "write_edgelist")
    if network.times not in (None, told_times(network.layers)):
        raise InputError(
            "an .mpx file cannot hold times that the layers' names do not tell. Use "
            "write_edgelist, or to accept the loss set M.times = None first"
        )
    for name, G in network.layers.items():
        if G.graph.get("two_mode") is False:
            raise InputError(
                f"an .mpx file cannot say that layer {name!r} is not two-mode. Use write_edgelist, "
                'or to accept the loss delete its graph attribute "two_mode"'
            )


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


def _only(data: Mapping[Any, Any], names: Any) -> dict[Any, Any]:
    return {name: value for name, value in data.items() if name in names}


def _with_values(records: Sequence[tuple[Any, Mapping[Any, Any]]]) -> tuple[Cells, Cells]:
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
