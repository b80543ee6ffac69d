"""The side files of CoMuNe and muxViz, which give each id a label and attributes."""

import re
from collections.abc import Iterator
from itertools import chain

from .builder import Attributes, NetworkBuilder
from .columns import plain
from .fields import SPACES, Row, is_comment, rows
from .files import TextFile
from .values import typed_values

_ID = re.compile(r' *"?[^\W\d]*+\d\w*+"?(.?)')  # such as 7, 07 or n7, and what follows it


def read_node_table(file: TextFile, builder: NetworkBuilder) -> None:
    """Declare the nodes. Their labels become attributes until `name_nodes` is called."""
    for key, attributes in _read_table(file).items():
        builder.nodes.setdefault(key, {}).update(attributes)


def name_nodes(builder: NetworkBuilder) -> None:
    """Let the labels name the nodes, if every node has one of its own."""
    builder.node_names = _unique_labels(builder.nodes)
    for key in builder.node_names:
        del builder.nodes[key]["label"]


def read_layer_table(file: TextFile, builder: NetworkBuilder, edges: TextFile) -> None:
    table = _read_table(file)
    builder.layer_names = _unique_labels(table)
    for key in table:
        builder.layer(key, edges)


def require_listed(builder: NetworkBuilder, n_layers_listed: int) -> None:
    """Refuse an id that a side file should have named: it could be another node's label."""
    for position, (key, layer) in enumerate(builder.layers.items()):
        if 0 < n_layers_listed <= position:
            line = layer.lines[0] if layer.lines else None
            raise layer.origin.error(line, f"the layer {key} is not in the list of layers")
        used = dict.fromkeys(chain(layer.nodes, chain.from_iterable(layer.edges)))
        for node in used if builder.nodes else ():
            if node not in builder.nodes:
                cause = f"the node {node} is not in the list of nodes"
                raise layer.origin.error(layer.line_of(node), cause)


def _unique_labels(table: dict[str, Attributes]) -> dict[str, str]:
    labels = {
        key: attributes["label"] for key, attributes in table.items() if "label" in attributes
    }
    return labels if len(set(labels.values())) == len(table) else {}


def _read_table(file: TextFile) -> dict[str, Attributes]:
    header: list[str] = []
    table: dict[str, list[str]] = {}
    for number, fields in _rows(file):
        if not table and not _ID.match(fields[0]):
            if len(fields) == len(header) and plain(header[0]).endswith("id"):
                raise file.error(number, f"the id {fields[0][:40]!r} holds no number")
            header = fields  # the last line above the data
            continue
        names = ["label" if plain(n).endswith("label") else n for n in header[1:]] or ["label"]
        key, *values = fields
        surplus = len(values) - len(names)
        if surplus > 0 and "label" in names:  # a label with spaces and no quotes
            at = names.index("label")
            values[at : at + surplus + 1] = [" ".join(values[at : at + surplus + 1]).strip()]
        if len(values) != len(names) and not (len(header) < 2 and not values):
            raise file.error(number, f"the row has {len(fields)} fields, not {len(names) + 1}")
        if table.setdefault(key, values) is not values:
            raise file.error(number, f"the id {key} is listed twice")
    columns: dict[str, Attributes] = {key: {} for key in table}
    for i, name in enumerate(names if table else ()):
        texts = {key: values[i] for key, values in table.items() if values and values[i]}
        typed = {} if name == "label" else typed_values(texts.values())
        for key, text in texts.items():
            columns[key][name] = typed.get(text, text)
    return columns


def _rows(file: TextFile) -> Iterator[Row]:
    """Split at whatever follows the first id. Labels may hold commas, as FAO's do."""
    lines = [line for line in file.lines() if not is_comment(line[1])]
    mark = next((found[1] for _, line in lines if (found := _ID.match(line))), "")
    if mark == "\t" and len({line.strip().count("\t") for _, line in lines}) > 1:
        mark = SPACES  # tabs and spaces are mixed
    # CoMuNe's Drosophila table has labels that were cut short, and lost their closing quote.
    lines = [(n, line.replace('"', "") if line.count('"') == 1 else line) for n, line in lines]
    return rows(file, lines, mark if mark in (",", ";", "\t") else SPACES)
