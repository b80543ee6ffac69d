"""Reads an adjacency matrix, with or without labels."""

from itertools import dropwhile

from .builder import LayerRows
from .fields import Row, headerless_rows, trimmed
from .files import TextFile
from .plausibility import folded
from .values import Weights, is_number

_NO_LOOP = ("", "-", "x", "X", "NA")  # what people put on the diagonal


def read_matrix(
    file: TextFile, layer: LayerRows, delimiter: str | None, decimal: str | None
) -> None:
    def is_numbers(fields: list[str]) -> bool:
        return len(fields) > 1 and all(map(_is_entry, fields[1:]))

    def is_title(row: Row) -> bool:
        return len(trimmed(row[1])) == 1 and not is_number(row[1][0])

    found = headerless_rows(file, file.lines(), is_numbers, delimiter, trim=False)
    table = list(dropwhile(is_title, found))
    if not table:
        raise file.error(None, "the file holds no matrix")
    labels, body = _column_labels(file, table)
    widest = max(len(trimmed(fields)) for _, fields in table)
    has_row_labels = len(body) < len(table) and widest > len(labels)
    width = len(labels) + has_row_labels
    layer.nodes.update({label: {} for label in labels})
    weights, unseen = Weights(file, decimal), set(labels)
    by_spelling = {folded(label): label for label in labels}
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
        for v, text in zip(labels, fields[has_row_labels:width], strict=True):
            if text and not (u == v and text in _NO_LOOP) and (value := weights.read(number, text)):
                layer.add_edge(number, u, v, {"weight": value})
    weights.finish()
    layer.directed = not layer.is_symmetric()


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
