"""Reads an edge table: one row per edge, with its layer."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, islice

from ..graph import MultilayerGraph
from .builder import NetworkBuilder
from .columns import REQUIRED, Column, add_row, find_columns
from .fields import SAMPLE_LINES, Row, is_comment, split
from .files import File, TextFile
from .plausibility import check_labels, folded, refuse_header_as_layer
from .table_layout import Layout, find_layout, table_rows
from .values import Weights, typed_values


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
    layout = find_layout(file, sample, wanted, delimiter)
    columns = find_columns(layout.names, wanted, file, layout.header_line or sample[0][0])
    body = (line for line in chain(sample, lines) if line[0] > layout.header_line)
    table = table_rows(file, body, layout)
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
    if "directed" not in columns:  # with it, a program wrote the file
        check_labels(builder, file, ignore_case)
    return builder.build(directed, nodetype)


def _in_first_spellings(table: Iterable[Row], columns: dict[str, int]) -> Iterator[Row]:
    nodes: dict[str, str] = {}
    layers: dict[str, str] = {}
    for number, fields in table:
        for role, first in zip(REQUIRED, (nodes, nodes, layers), strict=True):
            text = fields[columns[role]]
            fields[columns[role]] = first.setdefault(folded(text), text)
        yield number, fields


def _read_rows(
    file: TextFile,
    table: Iterable[Row],
    layout: Layout,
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
