"""An adjacency matrix, with or without labels."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from ..builder import NetworkBuilder
from ..edge_rows import LayerRows
from ..files import TextFile
from ..labels import TOTALS, folded
from ..rows import Form, Row, read_rows, trimmed
from ..values import NoAnswer, Weights, is_number

_UNKNOWN = frozenset(["NA", "NaN", "nan", "N/A", "#N/A"])  # as R, MATLAB, NumPy and people write it
_NO_LOOP = _UNKNOWN | {"", "-", "x", "X"}  # what people put on the diagonal
_FORM = Form(
    fits=lambda fields: len(fields) > 1 and all(map(_is_entry, fields[1:])),
    is_text=lambda fields: len(trimmed(fields)) == 1 and not _is_entry(fields[0]),
    keeps_na=True,
)

Entries = Iterable[tuple[int, str, Iterable[tuple[str, str]]]]  # line, source, (target, text)


def add_matrix(
    builder: NetworkBuilder, file: TextFile, layer: LayerRows, delimiter: str | None
) -> bool:
    """Add a layer, and tell whether the file labels its nodes."""
    builder.reads(file, "matrices")
    table = list(read_rows(file, _FORM, delimiter).body)
    if not table:
        raise file.error(None, "the file holds no matrix")
    if (band := _band(table)) is not None:
        raise file.error(
            band[0],
            f"the extra label {next(filter(None, band[1]))!r} spans several columns or rows; "
            "keep one row of labels above the matrix and one column beside it",
        )
    labels, body = _column_labels(file, table, builder.no_answer)
    widest = max(len(trimmed(fields)) for _, fields in table)
    has_row_labels = len(body) < len(table) and widest > len(labels)
    width = len(labels) + has_row_labels
    unseen = set(labels)
    by_spelling = {folded(label): label for label in labels}
    entries = []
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
        entries.append((number, u, zip(labels, fields[has_row_labels:width], strict=True)))
    layer.add_nodes(*labels)
    add_entries(layer, entries, Weights(file, builder.decimal), builder.no_answer)
    settle_direction(layer)
    if _ends_in_totals(layer, labels):
        raise file.error(body[-1][0], "the last row and column are totals; remove them")
    return len(body) < len(table)


def add_entries(layer: LayerRows, rows: Entries, weights: Weights, no_answer: NoAnswer) -> None:
    """Add each node's row of entries. NA, or a value that means no answer, is an unknown pair."""
    layer.is_matrix = True
    has_codes = bool(no_answer)
    for number, u, cells in rows:
        layer.origin.n_rows += 1
        for v, text in cells:
            if text in _UNKNOWN or (has_codes and text in no_answer):
                if u != v:
                    layer.add_unknown_pair(u, v)
            elif text in ("", "0") or (u == v and text in _NO_LOOP):
                continue
            elif value := weights.read(number, text):
                layer.add_edge(number, u, v, {"weight": value})
    weights.finish()


def settle_direction(layer: LayerRows) -> None:
    """A matrix is undirected if it is symmetric, also in the entries that are unknown."""
    holes = layer.unknown_pairs
    layer.directed = not (layer.is_symmetric() and all((v, u) in holes for u, v in holes))
    layer.reason = f"as the matrix is {'not ' if layer.directed else ''}symmetric"


def is_matrix(file: TextFile, delimiter: str | None, no_answer: NoAnswer) -> bool:
    """Tell rows that are labelled like the columns, or a square of numbers too wide for edges."""
    table = read_rows(file, _FORM, delimiter).sample
    if len(table) < 3:
        return False
    if _band(table) is not None:
        return True
    first = table[0][1]
    below = [fields for _, fields in table[1:]]
    column_labels = set(map(folded, first[1:]))
    is_labelled = len({folded(fields[0]) for fields in below} & column_labels) == len(below)
    if not first[0] and (is_labelled or column_labels >= {folded(f[0]) for f in below[:2]}):
        return True
    if not all(_is_entry(text) or text in no_answer for fields in below for text in fields[1:]):
        return False
    if is_labelled and not all(map(is_number, first)):
        return True
    width = len(below[-1])
    rows = below if len(below) == width and len(set(first)) == width else [first, *below]
    is_square = width > 3 and (width == len(rows) or width > len(rows) > 90)
    diagonal = (text for i, fields in enumerate(rows) for text in fields[i : i + 1] or ["short"])
    return is_square and all(
        x in _NO_LOOP or x in no_answer or not x.strip("0.,") for x in diagonal
    )


def _band(table: Sequence[Row]) -> Row | None:
    """Return a row that shows a second column of labels beside those that match the columns'."""
    for (line, above), (_, fields) in pairwise(table[:4]):
        has_wide_corner = len(above) > 3 and not any(above[:2]) and all(above[2:4])
        if has_wide_corner and fields[1:2] and fields[1] in above[2:] and not is_number(fields[1]):
            return next((row for row in table if row[1][0]), (line, above))
    return None


def _ends_in_totals(layer: LayerRows, labels: list[str]) -> bool:
    last = labels[-1]
    if TOTALS.fullmatch(last) or (last, last) not in layer.edges or len(labels) < 4:
        return bool(TOTALS.fullmatch(last))
    balance = dict.fromkeys(labels, 0.0)
    for (u, v), attributes in layer.edges.items():
        balance[u] += attributes["weight"] * (-1 if v == last else 1)
    return not any(round(value, 6) for value in balance.values())


def _is_entry(text: str) -> bool:
    return text.isdecimal() or text in _NO_LOOP or is_number(text)


def _column_labels(
    file: TextFile, table: list[Row], no_answer: NoAnswer
) -> tuple[list[str], list[Row]]:
    """Return the nodes, which are 0, 1, ... unless the first row names them, and the other rows."""
    number = table[0][0]
    first = trimmed(table[0][1])
    n = len(table) - 1
    labels = first[-n:] if n and len(first) in (n, n + 1) else []
    could_label = len(set(labels)) == n > 0 and all(labels)
    is_header = could_label and not first[0]  # else a blank corner is a blank diagonal
    are_entries = all(_is_entry(text) or text in no_answer for text in first)
    if (is_number(first[0]) or (are_entries and not is_header)) and not (
        could_label and len(first) == n
    ):
        return [str(i) for i in range(len(table))], table
    if not could_label:
        raise file.error(number, f"expected {n} different column labels, one for each row below")
    return labels, table[1:]
