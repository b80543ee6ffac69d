"""Tables of nodes or layers, with a row for each: its id, perhaps a label, and attributes."""

import re
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any

from .._data.unobserved import Unobserved, unobserved
from .._utils.checks import listing
from .._utils.display import counted
from ..exceptions import Remedy
from ..graph import MultilayerGraph
from .accounts import add_accounts
from .builder import NetworkBuilder, relabelled, with_declared
from .columns import ID_NAMES, find_column, plain
from .edge_rows import TICKS, Attributes
from .files import TextFile, composed
from .labels import TOTALS, folded, footers, labels_of
from .rows import SPACES, Form, Row, is_comment, read_rows, trimmed
from .values import is_plain_int, typed_labels, typed_values, unguarded

_ID = re.compile(r' *"?[^\W\d]*+\d\w*+"?(.?)')  # such as 7, 07 or n7, and what follows it
_BY_POSITION = {"matrices", "npy", "npz", "mat", "dl", "pajek"}  # formats that may lack labels
_WAS_ASKED = TICKS | {"1": "1", "1.0": "1", "0": "0", "0.0": "0", "na": "0", "t": "1", "f": "0"}


def with_node_table(
    M: MultilayerGraph, file: TextFile, key: str | None = None, respondents: str | None = None
) -> MultilayerGraph:
    """Add a table's nodes and attributes. The column `respondents` marks who was asked."""
    known = {str(node): node for node in M.nodes}
    are_ints = all(isinstance(node, int) for node in M.nodes)

    def label(text: str) -> Hashable:
        plain_text = str(typed_labels([text, "text"])[text])
        plain_text = plain_text if plain_text in known else composed(plain_text)
        whole = re.sub(r"[.,]0$", "", plain_text)
        return int(whole) if are_ints and is_plain_int(whole) else known.get(plain_text, plain_text)

    def is_text(fields: list[str]) -> bool:
        return (
            len(trimmed(fields)) == 1
            and str(label(fields[0])) not in known
            and plain(fields[0]) not in ID_NAMES
        )

    # A header may be written as a comment, as in "# index, name".
    lines = list(file.lines())
    if lines and is_comment(lines[0][1]) and plain(re.split("[,;\t]", lines[0][1])[0]) in ID_NAMES:
        lines[0] = lines[0][0], lines[0][1].lstrip("#% ")
    rows = read_rows(file, Form(lambda fields: len(fields) > 1, is_text=is_text), lines=lines)
    body = list(rows.body)
    header = trimmed(body.pop(0)[1]) if body else []
    columns = [
        {str(label(fields[at])) for _, fields in body if fields[at:]} for at in range(len(header))
    ]
    at = _key_column(file, header, columns, known.keys(), key)
    table = _records(file, header, body, at)
    labels_of(table, "node", file.blame, ignore_case=False)
    M = _counted_like(M, {label(text) for text in table}, file)
    known = {str(node): node for node in M.nodes}
    declared = dict(M._declared)
    for text, attributes in table.items():
        declared[label(text)] = declared.get(label(text), {}) | attributes
    _refuse_footers(file, {text: table[text] for text in table if str(label(text)) not in known}, M)
    unlisted = {folded(text): text for text in known.keys() - columns[at]}
    for text in sorted(columns[at] - known.keys()):
        if folded(text) in unlisted:
            raise file.error(
                None, f"are {unlisted[folded(text)]!r} and {text!r} one node? Write them alike"
            )
    if unlisted:
        file.notes.append(f"the table lacks {counted(len(unlisted), 'node')} of the network")

    network = M._like(with_declared(dict(M.layers), declared).layers, declared)
    if respondents is not None:
        name = unguarded(header[find_column(header, respondents, file)])
        marks = {label(text): attributes.get(name, "") for text, attributes in table.items()}
        network.unobserved |= _non_respondents(network, file, name, marks)
        file.columns["respondents"] = name
    file.format = "nodes"
    add_accounts(network, [file])
    return network


def _refuse_footers(file: TextFile, added: Mapping[str, Attributes], M: MultilayerGraph) -> None:
    """A long name is a node like any other, unless it stands alone in its row among numbers."""
    are_numbers = all(isinstance(node, int) for node in M.nodes)
    for text in footers(added, [*added, *M.nodes]):
        if TOTALS.fullmatch(text) or (not added[text] and (are_numbers or ": " in text)):
            raise file.error(None, f"{text!r:.60} seems to be a total or a note; remove the row")


def _counted_like(M: MultilayerGraph, ids: set[Hashable], file: TextFile) -> MultilayerGraph:
    """Number a matrix's rows from 1 if its table does. Refuse ids that could be off by one."""
    formats = {row["format"] for row in M.source or ()} - {"left out"}
    if not formats or not formats <= _BY_POSITION:
        return M
    nodes = set(M.nodes)
    n = len(nodes)
    from_zero, from_one = set(range(n)), set(range(1, n + 1))
    if nodes == from_zero and ids == from_one:
        file.notes.append("the rows of the matrix are numbered from 1, as in the table")
        return relabelled(M, {at: at + 1 for at in range(n)})
    if nodes == from_zero and 0 not in ids:
        raise file.error(
            None,
            f"the network's {n:,} rows are numbered from 0, but the table has no id 0, so its ids "
            f"could be off by one. List every node, from 0 to {n - 1} or from 1 to {n}",
        )
    if nodes == from_one and 0 in ids and n not in ids:
        raise file.error(
            None,
            f"the network's nodes are numbered from 1 to {n}, but the table's ids start at 0. "
            "Number them alike",
        )
    return M


def _key_column(
    file: TextFile,
    header: list[str],
    columns: list[set[str]],
    known: Collection[str],
    wanted: str | None,
) -> int:
    """Return the column of the nodes: as the user or its header says, or the only one possible."""
    nodes = set(known)
    possible = [at for at, texts in enumerate(columns) if texts & nodes or not nodes]
    if wanted is not None:
        at = find_column(header, wanted, file)
        possible = [at] if at in possible else []
    if not possible or any(header[at] in nodes for at in possible):
        raise file.error(
            None, "a node table needs a header, and a column that names the network's nodes"
        )
    by_header = [at for at in possible if plain(header[at]) in ID_NAMES]
    candidates = by_header or possible
    first = candidates[0]
    if wanted is not None or not nodes or header[first] == "node":
        return first
    if len(candidates) == 1 and (by_header or first == 0 or columns[first] >= nodes):
        return first
    complete = [at for at in candidates if columns[at] >= nodes]
    if len(complete) == 1 and (by_header or complete == [0]):
        return complete[0]
    raise file.error(
        None,
        f"which of the columns {listing(header[at] for at in candidates)} names the nodes? "
        "Choose, as in ",
        Remedy(node_key=header[first]),
    )


def _non_respondents(
    M: MultilayerGraph, file: TextFile, column: str, marks: Mapping[Hashable, Any]
) -> Unobserved:
    """Return the pairs that nobody could report. They must hide no tie that someone did report."""
    was_asked = {}
    for node, mark in marks.items():
        was_asked[node] = _WAS_ASKED.get(str(mark).casefold())
        if was_asked[node] is None:
            raise file.error(
                None, f"the column {column!r} must hold yes or no, such as 1 or 0, not {mark!r}"
            )
    silent = {node: None for node in M.nodes if was_asked.get(node) != "1"}
    reporters = {
        u: None
        for G in M.layers.values()
        for u, v in G.edges(silent)
        if u != v and (G.is_directed() or v in silent)
    }
    if reporters:
        advice: list[str | Remedy] = ["Mark those who answered, or remove their rows"]
        if not any("reporter: " in row["columns"] for row in M.source or ()):
            advice += [". If a column says who answered, name it with ", Remedy(reporter=...)]
        if any(G.is_directed() for G in M.layers.values()):
            advice += [". If either end could report a tie, pass ", Remedy(directed=False)]
        raise file.error(
            None,
            f"the column {column!r} does not mark {counted(len(reporters), 'node')} whose ties "
            f"were reported: {', '.join(map(repr, reporters))}. ",
            *advice,
        )
    directed = [name for name, G in M.layers.items() if G.is_directed()]
    undirected = [name for name in M.layers if name not in directed]
    holes = unobserved()
    if directed:
        holes |= unobserved(sources=list(silent), layers=directed if undirected else None)
    if undirected:
        holes |= unobserved(among=list(silent), layers=undirected if directed else None)
    return holes


def read_id_table(builder: NetworkBuilder, file: TextFile) -> dict[str, Attributes]:
    """Read a side file of CoMuNe or muxViz. Its labels may hold spaces and commas, unquoted."""
    builder.reads(file, "labels")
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
    builder.nodes = nodes
    builder.node_names = unique_labels(nodes)
    for key in builder.node_names:
        del nodes[key]["label"]
    used = set(replace(builder, nodes={}).node_keys())
    if used <= set(builder.node_names.values()) and not used <= nodes.keys():  # muxViz allows it
        builder.nodes = {builder.node_names[k]: x for k, x in nodes.items()}
        builder.node_names = {}
    unlisted = sorted(used.difference(builder.nodes))[:1] if nodes else []
    for key, layer in builder.layers.items():
        if layers and key not in layers:
            raise layer.origin.error(
                next(iter(layer.lines), None), f"the layer {key} is not in the list of layers"
            )
        for node in unlisted:
            origin, line = layer.place_of(node) or (layer.origin, None)
            if line or node in layer.nodes:
                raise origin.error(line, f"the node {node} is not in the list of nodes")


def list_layers(builder: NetworkBuilder, table: TextFile, edges: TextFile) -> Collection[str]:
    listed = read_id_table(builder, table)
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
    file.n_rows = len(body)
    file.columns["key"] = names[at]
    table: dict[str, Attributes] = {}
    for number, fields in body:
        if len(fields) < len(names) or any(fields[len(names) :]):
            raise file.error(number, f"the row has {len(fields)} fields, not {len(names)}")
        if not fields[at]:
            raise file.error(number, "the id is empty")
        if fields[at] in table:
            cause = f"the id {fields[at]!r} is listed twice; read several networks as a study"
            raise file.error(number, cause)
        table[fields[at]] = {}
    for i, name in enumerate(names):
        texts = {fields[at]: fields[i] for _, fields in body if fields[i] and i != at and name}
        typed = {} if name == "label" else typed_values(texts.values(), file.usual_decimal)
        for key, text in texts.items():
            table[key][unguarded(name)] = typed.get(text, text)
    return table
