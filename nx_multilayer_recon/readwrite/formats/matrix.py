"""An adjacency matrix, with or without labels."""

from collections.abc import Iterable, Sequence

from ..builder import LayerRows, NetworkBuilder
from ..files import TextFile
from ..labels import TOTALS, folded
from ..rows import Form, Row, read_rows, trimmed
from ..values import Weights, is_number

_NO_LOOP = ("", "-", "x", "X", "NA")  # what people put on the diagonal


def add_matrix(
    builder: NetworkBuilder, file: TextFile, layer: LayerRows, delimiter: str | None
) -> bool:
    """Add a layer, and tell whether the file labels its nodes."""
    table = _table(file, delimiter)
    if not table:
        raise file.error(None, "the file holds no matrix")
    labels, body = _column_labels(file, table)
    widest = max(len(trimmed(fields)) for _, fields in table)
    has_row_labels = len(body) < len(table) and widest > len(labels)
    width, unseen = len(labels) + has_row_labels, set(labels)
    by_spelling, entries = {folded(label): label for label in labels}, []
    for label, (number, fields) in zip(labels, body, strict=True):
        if len(fields) < width or any(fields[width:]):
            raise file.error(
                number,
                f"the row has {len(fields) - has_row_labels} entries, but the matrix has "
                f"{len(labels)} rows and must be square",
            )
        u = fields[0] if has_row_labels else label
        u = u if u in unseen else by_spelling.get(folded(u), u)
        if u not in unseen:
            raise file.error(number, f"the row label {u!r} is repeated, or labels no column")
        unseen.remove(u)
        entries.append((number, u, fields[has_row_labels:width]))
    add_entries(layer, labels, entries, Weights(file, builder.decimal))
    if _ends_in_totals(layer, labels):
        raise file.error(body[-1][0], "the last row and column are totals; remove them")
    return len(body) < len(table)


def add_entries(
    layer: LayerRows,
    labels: Sequence[str],
    rows: Iterable[tuple[int, str, list[str]]],
    weights: Weights,
) -> None:
    """Add each node's row of entries. A symmetric matrix is an undirected layer."""
    layer.nodes.update({label: {} for label in labels})
    for number, u, texts in rows:
        for v, text in zip(labels, texts, strict=True):
            if text and not (u == v and text in _NO_LOOP) and (value := weights.read(number, text)):
                layer.add_edge(number, u, v, {"weight": value})
    weights.finish()
    layer.directed = not layer.is_symmetric()


def is_matrix(file: TextFile, delimiter: str | None = None) -> bool:
    """Tell a square of numbers, too wide for edges and with a blank corner or diagonal."""
    table = _table(file, delimiter, only_sample=True)
    if len(table) < 3:
        return False
    first, width = table[0][1], len(table[-1][1])
    if not first[0] and [folded(f[0]) for _, f in table[1:3]] == list(map(folded, first[1:3])):
        return True
    if not all(all(map(_is_entry, fields[1:])) for _, fields in table[1:]):
        return False
    if len(table) == width + 1 and len(set(first)) == width:  # labels above, and none beside
        table = table[1:]
    diagonal = (fields[i : i + 1] for i, (_, fields) in enumerate(table))
    is_square = width > 3 and (width == len(table) or width > len(table) > 90)
    return is_square and all(x and (x[0] in _NO_LOOP or not x[0].strip("0.,")) for x in diagonal)


def _table(file: TextFile, delimiter: str | None, only_sample: bool = False) -> list[Row]:
    form = Form(
        fits=lambda fields: len(fields) > 1 and all(map(_is_entry, fields[1:])),
        is_text=lambda fields: len(trimmed(fields)) == 1 and not is_number(fields[0]),
    )
    rows = read_rows(file, form, delimiter)
    return rows.sample if only_sample else list(rows.body)


def _ends_in_totals(layer: LayerRows, labels: list[str]) -> bool:
    last = labels[-1]
    if TOTALS.fullmatch(last) or (last, last) not in layer.edges or len(labels) < 4:
        return bool(TOTALS.fullmatch(last))
    balance = dict.fromkeys(labels, 0.0)
    for (u, v), attributes in layer.edges.items():
        balance[u] += attributes["weight"] * (-1 if v == last else 1)
    return not any(round(value, 6) for value in balance.values())


def _is_entry(text: str) -> bool:
    return is_number(text) or text in _NO_LOOP


def _column_labels(file: TextFile, table: list[Row]) -> tuple[list[str], list[Row]]:
    """Return the nodes, which are 0, 1, ... unless the first row names them, and the other rows."""
    number, first, n = table[0][0], trimmed(table[0][1]), len(table) - 1
    labels = first[-n:] if n and len(first) in (n, n + 1) else []
    could_label = len(set(labels)) == n > 0 and all(labels)
    is_header = could_label and not first[0]  # else a blank corner is a blank diagonal
    is_entries = is_number(first[0]) or (not is_header and all(map(_is_entry, first)))
    if is_entries and not (could_label and len(first) == n):
        return [str(i) for i in range(len(table))], table
    if not could_label:
        raise file.error(number, f"expected {n} different column labels, one for each row below")
    return labels, table[1:]
