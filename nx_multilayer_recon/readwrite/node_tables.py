"""Tables of nodes or layers, with a row for each: its id, perhaps a label, and attributes."""

import re
from collections.abc import Collection, Hashable
from dataclasses import replace

from ..graph import MultilayerGraph
from .builder import Attributes, NetworkBuilder, with_declared
from .columns import plain
from .files import TextFile
from .labels import folded, labels_of, refuse_footers
from .rows import SPACES, Form, Row, is_comment, read_rows, trimmed
from .values import is_plain_int, typed_labels, typed_values, unguarded

_ID = re.compile(r' *"?[^\W\d]*+\d\w*+"?(.?)')  # such as 7, 07 or n7, and what follows it
_ID_NAMES = "nodeid", "layerid", "id", "node", "actor", "vertex", "name", "label", "nodelabel"


def with_node_table(M: MultilayerGraph, file: TextFile) -> MultilayerGraph:
    """Add a table's nodes and attributes, by the column that names most of the network's nodes."""
    known = {str(node): node for node in M.nodes}
    are_ints = all(isinstance(node, int) for node in M.nodes)

    def label(text: str) -> Hashable:
        plain_text = str(typed_labels([text, "text"])[text])
        whole = re.sub(r"[.,]0$", "", plain_text)
        return int(whole) if are_ints and is_plain_int(whole) else known.get(plain_text, plain_text)

    def is_text(fields: list[str]) -> bool:
        return (
            len(trimmed(fields)) == 1
            and str(label(fields[0])) not in known
            and plain(fields[0]) not in _ID_NAMES
        )

    rows = read_rows(file, Form(lambda fields: len(fields) > 1, is_text=is_text))
    body = list(rows.body)
    header = body.pop(0)[1] if body else []
    columns = [
        {str(label(fields[at])) for _, fields in body if fields[at:]} for at in range(len(header))
    ]
    at = max(
        range(len(header)),
        key=lambda at: (len(known.keys() & columns[at]), plain(header[at]) in _ID_NAMES),
        default=0,
    )
    if not header or str(label(header[at])) in known or (known and not known.keys() & columns[at]):
        raise file.error(
            None, "a node table needs a header, and a column that names the network's nodes"
        )
    table = _records(file, trimmed(header), body, at)
    labels_of(table, "node", lambda _, cause: file.error(None, cause), ignore_case=False)
    declared = dict(M._declared)
    for text, attributes in table.items():
        declared[label(text)] = declared.get(label(text), {}) | attributes
    refuse_footers(
        [node for node in declared if str(node) not in known],
        {*declared, *M.nodes},
        lambda _, cause: file.error(None, cause),
    )
    unlisted = {folded(text): text for text in known.keys() - columns[at]}
    for text in sorted(columns[at] - known.keys()):
        if folded(text) in unlisted:
            raise file.error(
                None, f"are {unlisted[folded(text)]!r} and {text!r} one node? Write them alike"
            )
    network = with_declared(dict(M.layers), declared)
    network._counted = M._counted
    return network


def read_id_table(file: TextFile) -> dict[str, Attributes]:
    """Read a side file of CoMuNe or muxViz. Its labels may hold spaces and commas, unquoted."""
    # CoMuNe's Drosophila table has labels that were cut short, and lost their closing quote.
    lines = [
        (n, line.replace('"', "") if line.count('"') == 1 else line) for n, line in file.lines()
    ]
    marks = (found[1] for _, line in lines if not is_comment(line) and (found := _ID.match(line)))
    mark = next(marks, None)
    is_mixed = mark == "\t" and len({line.strip().count("\t") for _, line in lines}) > 1
    form = Form(
        fits=lambda fields: len(fields) > 1,
        n_named=lambda names: 2 * any(plain(name) == "nodeid" for name in names[1:]),
        is_text=lambda fields: not _ID.match(fields[0]),
    )
    if any(re.search(r"\S.*[\s,;\"]node_?id\b", line, re.IGNORECASE) for _, line in lines[:3]):
        rows = read_rows(file, form, lines=lines)  # the ids are not in the first column
    else:  # split at whatever follows the first id
        rows = read_rows(
            file, form, mark if mark in (",", ";", "\t") and not is_mixed else SPACES, lines
        )
    if (
        rows.title
        and len(rows.title[-1][1]) == len(rows.header)
        and plain(rows.title[-1][1][0]).endswith("id")
    ):
        raise file.error(rows.header_line, f"the id {rows.header[0][:40]!r} holds no number")
    header = rows.header if len(rows.header) > 1 else ["id", "label"]
    names = ["label" if plain(name).endswith("label") else name for name in header]
    body = [
        (number, _with_label_joined(fields, names, len(rows.header) < 2))
        for number, fields in rows.body
    ]
    return _records(
        file, names, body, next((i for i, n in enumerate(names) if plain(n) == "nodeid"), 0)
    )


def use_id_tables(
    builder: NetworkBuilder, nodes: dict[str, Attributes], layers: Collection[str] = ()
) -> None:
    """Name the nodes by their labels if all differ. An unlisted id could be another's label."""
    builder.nodes, builder.node_names = nodes, unique_labels(nodes)
    for key in builder.node_names:
        del nodes[key]["label"]
    used = set(replace(builder, nodes={}).node_keys())
    if used <= set(builder.node_names.values()) and not used <= nodes.keys():  # muxViz allows it
        builder.nodes, builder.node_names = {builder.node_names[k]: x for k, x in nodes.items()}, {}
    unlisted = sorted(used.difference(builder.nodes))[:1] if nodes else []
    for key, layer in builder.layers.items():
        if layers and key not in layers:
            raise layer.origin.error(
                next(iter(layer.lines), None), f"the layer {key} is not in the list of layers"
            )
        for node in unlisted:
            if node in layer.nodes or layer.line_of(node):
                raise layer.origin.error(
                    layer.line_of(node), f"the node {node} is not in the list of nodes"
                )


def list_layers(builder: NetworkBuilder, table: TextFile, edges: TextFile) -> Collection[str]:
    listed = read_id_table(table)
    builder.layer_names = unique_labels(listed)
    for key in listed:
        builder.layer(key, edges)
    return listed


def unique_labels(table: dict[str, Attributes]) -> dict[str, str]:
    labels = {key: str(values["label"]) for key, values in table.items() if "label" in values}
    return labels if len(set(labels.values())) == len(table) else {}


def _with_label_joined(fields: list[str], names: list[str], may_lack: bool) -> list[str]:
    surplus = len(fields) - len(names)
    if surplus > 0 and "label" in names:
        at = names.index("label")
        fields[at : at + surplus + 1] = [" ".join(fields[at : at + surplus + 1]).strip()]
    return fields + [""] * (may_lack and surplus < 0)


def _records(file: TextFile, names: list[str], body: list[Row], at: int) -> dict[str, Attributes]:
    """Return each row's attributes, by the text in the column `at`."""
    table: dict[str, Attributes] = {}
    for number, fields in body:
        if len(fields) < len(names) or any(fields[len(names) :]):
            raise file.error(number, f"the row has {len(fields)} fields, not {len(names)}")
        if not fields[at] or fields[at] in table:
            raise file.error(number, f"the id {fields[at]!r} is empty or listed twice")
        table[fields[at]] = {}
    for i, name in enumerate(names):
        texts = {fields[at]: fields[i] for _, fields in body if fields[i] and i != at and name}
        typed = {} if name == "label" else typed_values(texts.values(), file.usual_decimal)
        for key, text in texts.items():
            table[key][unguarded(name)] = typed.get(text, text)
    return table
