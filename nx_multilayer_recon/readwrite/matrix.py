"""Reads an adjacency matrix, with or without labels."""

from itertools import dropwhile

from .builder import LayerRows
from .fields import Row, headerless_rows
from .files import TextFile
from .values import Weights, is_number


def read_matrix(
    file: TextFile, layer: LayerRows, delimiter: str | None, decimal: str | None
) -> None:
    def is_numbers(fields: list[str]) -> bool:
        return len(fields) > 1 and all(map(is_number, fields[1:]))

    def is_title(row: Row) -> bool:
        return len(row[1]) == 1 and not is_number(row[1][0])

    table = list(dropwhile(is_title, headerless_rows(file, file.lines(), is_numbers, delimiter)))
    if not table:
        raise file.error(None, "the file holds no matrix")
    labels, body = _column_labels(file, table)
    has_row_labels = len(body) < len(table) and len(body[0][1]) > len(labels)
    layer.nodes.update({label: {} for label in labels})
    weights, unseen = Weights(file, decimal), set(labels)
    for label, (number, fields) in zip(labels, body, strict=True):
        if len(fields) != len(labels) + has_row_labels:
            raise file.error(
                number,
                f"the row has {len(fields) - has_row_labels} entries, but the matrix has "
                f"{len(labels)} rows and must be square",
            )
        u = fields[0] if has_row_labels else label
        if u not in unseen:
            raise file.error(number, f"the row label {u!r} is repeated, or labels no column")
        unseen.remove(u)
        for v, text in zip(labels, fields[has_row_labels:], strict=True):
            if value := weights.read(number, text):
                layer.add_edge(number, u, v, {"weight": value})
    weights.finish()
    layer.directed = not layer.is_symmetric()


def _column_labels(file: TextFile, table: list[Row]) -> tuple[list[str], list[Row]]:
    """Return the nodes, which are 0, 1, ... unless the first row names them, and the other rows."""
    (number, first), n = table[0], len(table) - 1
    labels = first[-n:] if n and len(first) in (n, n + 1) else []
    could_label = len(set(labels)) == n > 0 and all(labels)
    if is_number(first[0]) and not (could_label and len(first) == n):
        return [str(i) for i in range(len(table))], table
    if not could_label:
        raise file.error(number, f"expected {n} different column labels, one for each row below")
    return labels, table[1:]
