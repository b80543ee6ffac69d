"""Reads an edge table: one row per edge, with its layer."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice

from ..graph import MultilayerGraph
from .builder import NetworkBuilder
from .columns import REQUIRED, Column, add_row, find_columns, matching_columns, plain, role_of
from .doubts import check_spellings, folded, refuse_header_as_layer
from .fields import (
    SAMPLE_LINES,
    SPACES,
    Row,
    best_separator,
    is_comment,
    rows,
    separators_to_try,
    split,
    trimmed,
)
from .files import File, Line, TextFile
from .values import Weights, typed_values


@dataclass(frozen=True)
class _Layout:
    separator: str
    header_line: int  # 0 if there is no header
    names: list[str]


def read_edgelist(
    path: File,
    *,
    source: Column = None,
    target: Column = None,
    layer: Column = None,
    weight: Column = None,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    decimal: str | None = None,
    ignore_case: bool | None = None,
) -> MultilayerGraph:
    """Read a table with a source, a target, a layer and perhaps a weight in each row.

    Further columns become edge attributes. A row without a target declares a node, a row with
    only a layer declares a layer, and a ``directed`` column gives each layer's direction.

    Parameters
    ----------
    path : path or open file
        Names that end in .gz or .bz2 are decompressed.
    source, target, layer, weight : str or int, optional
        The name or the position, from 0, of each column. By default the header says which is
        which. A file without a header needs the positions.
    directed : bool, optional
        By default a file is undirected if it lists every edge one way, or every edge both ways.
        Otherwise it is refused, since that may mean either.
    nodetype : callable, optional
        Converts each label. By default labels are ints if all are plain ints, else strings.
    encoding : str
    delimiter, decimal : str, optional
        The field separator and the decimal mark. By default they are found from the file.
    ignore_case : bool, optional
        Whether labels that differ only in letter case or spacing are one. By default such layers
        are refused, and such nodes stay apart with a `SpellingWarning`.

    Raises
    ------
    FileFormatError
        If the file is ambiguous or a row is damaged.

    Examples
    --------
    >>> import io
    >>> M = nxm.read_edgelist(io.StringIO("From;To;Type;Weight\\nAnn;Bo;work;1,5\\n"))
    >>> M.layers["work"]["Ann"]["Bo"]
    {'weight': 1.5}
    """
    file = TextFile(path, encoding)
    wanted = {"source": source, "target": target, "layer": layer, "weight": weight}
    lines = file.lines()
    sample = list(islice(lines, SAMPLE_LINES))
    layout = _with_gephi_direction(_find_layout(file, sample, wanted, delimiter), sample)
    columns = find_columns(layout.names, wanted, file, layout.header_line or sample[0][0])
    body = (line for line in chain(sample, lines) if line[0] > layout.header_line)
    table = _table_rows(file, body, layout)
    if ignore_case:
        table = _in_first_spellings(table, columns)
    builder = _read_rows(file, table, layout, columns, decimal)

    for number, line in sample:
        if number < layout.header_line and not is_comment(line):
            fields = split(line, layout.separator) or []
            if len(fields) == len(layout.names) and fields[columns["layer"]] in builder.layers:
                raise file.error(number, "this looks like an edge, but it is above the header")
    if not layout.header_line:
        refuse_header_as_layer(builder, file)
    if ignore_case is None and "directed" not in columns:  # with it, a program wrote the file
        check_spellings(builder, file)
    return builder.build(directed, nodetype)


def _find_layout(
    file: TextFile, sample: list[Line], wanted: Mapping[str, Column], delimiter: str | None
) -> _Layout:
    """Take the first line that names the columns as the header. What is above it is a title."""
    if not sample:
        raise file.error(None, "the file is empty")
    by_name = {role: given for role, given in wanted.items() if not isinstance(given, int)}
    by_position = [given for given in wanted.values() if isinstance(given, int)]
    candidates = []
    for order, (number, line) in enumerate(sample):
        for separator in separators_to_try(delimiter):
            bare = line.lstrip("#% ")
            names = trimmed(split(bare, separator) or [])
            if separator == SPACES and any(mark in bare for mark in ",;|\t"):
                continue
            found = matching_columns(names, by_name)
            n_found = sum(bool(found[role]) for role in REQUIRED)
            if n_found >= 2:
                # A title such as "ties from people to people by type" has words to spare.
                spare = sum(role_of(name) is None for name in names) * (separator == SPACES)
                is_exact = n_found == len(REQUIRED)
                candidates.append(((not is_exact, spare, order), _Layout(separator, number, names)))
    has_positions = all(isinstance(wanted[role], int) for role in REQUIRED)
    data = [line for line in sample if not is_comment(line[1])]
    if candidates:
        (is_partial, _, _), layout = min(candidates, key=lambda candidate: candidate[0])
        if not (has_positions and is_partial and data and layout.header_line > data[0][0]):
            return layout
    if not has_positions or not data:
        number, line = max(sample[:10], key=lambda row: len(re.findall(r"[^,;\t|]+", row[1])))
        raise file.error(
            number,
            f"no header names the source, target and layer columns in {line[:60]!r}. Give their "
            "names with source=, target= and layer=, or without a header their positions from 0. "
            "For an adjacency matrix, use format='matrices'",
        )
    separator = best_separator(file, data, lambda fields: len(fields) > max(by_position), delimiter)
    first = split(data[0][1], separator) or []
    return _Layout(separator, 0, [f"column {i}" for i in range(len(first))])


def _with_gephi_direction(layout: _Layout, sample: list[Line]) -> _Layout:
    """Gephi's column "Type" holds no layers, but Directed or Undirected."""
    names = list(map(plain, layout.names))
    if "type" in names and "directed" not in names:
        at = names.index("type")
        body = (split(line, layout.separator) for n, line in sample if n > layout.header_line)
        values = {plain(fields[at]) for fields in body if fields and any(fields[at : at + 1])}
        if values and values <= {"directed", "undirected"}:
            return replace(layout, names=[*layout.names[:at], "directed", *layout.names[at + 1 :]])
    return layout


def _in_first_spellings(table: Iterable[Row], columns: dict[str, int]) -> Iterator[Row]:
    nodes: dict[str, str] = {}
    layers: dict[str, str] = {}
    for number, fields in table:
        for role, first in zip(REQUIRED, (nodes, nodes, layers), strict=True):
            text = fields[columns[role]]
            fields[columns[role]] = first.setdefault(folded(text), text)
        yield number, fields


def _table_rows(file: TextFile, lines: Iterable[Line], layout: _Layout) -> Iterator[Row]:
    """Yield rows that are as wide as the header."""
    width, separator = len(layout.names), layout.separator

    def is_data(number: int, line: str) -> bool:
        if not is_comment(line):
            return True
        if (
            separator != SPACES
            and len(split(line, separator) or []) == width
            and layout.header_line
        ):
            raise file.error(number, "is this a comment or an edge? Remove it, or quote the label")
        return False

    for number, fields in rows(file, (line for line in lines if is_data(*line)), separator):
        if len(fields) != width and (len(fields) < width or any(fields[width:])):
            raise file.error(number, f"the row has {len(fields)} fields, but the table has {width}")
        if fields[:width] != layout.names:  # joined files repeat the header
            yield number, fields


def _read_rows(
    file: TextFile,
    table: Iterable[Row],
    layout: _Layout,
    columns: dict[str, int],
    decimal: str | None,
) -> NetworkBuilder:
    builder, weights = NetworkBuilder(), Weights(file, decimal)
    further = {i: name for i, name in enumerate(layout.names) if i not in columns.values()}
    further = {
        i: name if name and name != "weight" else f"column {i}" for i, name in further.items()
    }
    if len(set(further.values())) < len(further):
        raise file.error(layout.header_line, "two columns have the same name")
    typed = {}
    if further:  # a column's type depends on all of its rows
        table = list(table)
        mark = decimal or file.usual_decimal
        typed = {i: typed_values((row[i] for _, row in table if row[i]), mark) for i in further}
        further = {i: str(typed_values([name, "text"])[name]) for i, name in further.items()}
    u, v, layer = (columns[role] for role in REQUIRED)
    weight, direction = columns.get("weight"), columns.get("directed")
    for number, fields in table:
        attributes = {}
        if weight is not None and fields[weight]:
            attributes["weight"] = weights.read(number, fields[weight])
        if further and fields[v]:
            attributes |= {name: typed[i][fields[i]] for i, name in further.items() if fields[i]}
        cells = fields[u], fields[v], fields[layer], "" if direction is None else fields[direction]
        add_row(builder, file, number, cells, attributes)
    weights.finish()
    return builder
