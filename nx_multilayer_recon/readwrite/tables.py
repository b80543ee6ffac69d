"""Edge tables in one file or in several, with or without a header: one set of rules for all."""

import ast
import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

from .._data.weights import LARGEST_WEIGHT
from .._utils.checks import listing, one_or_many
from ..exceptions import InputError, Remedy
from ..graph import MultilayerGraph
from .builder import NetworkBuilder
from .columns import REQUIRED, Column, header_test, is_position, plain, role_of
from .edge_rows import wrong_width
from .files import Line, TextFile
from .formats.matrix import add_matrix, is_matrix
from .headerless import settle_first_rows
from .layer_rows import Attributes, LayerRows
from .node_tables import ID_NAMES
from .roles import add_table
from .rows import Form, Row, Rows, read_rows, trimmed
from .slices import Slicing
from .values import is_number

_ATTRIBUTE_DICT = re.compile(r"\{('.*)?\}\s*$")
_NUMBERED = re.compile(r"(node|actor|id)[12ab]|[uvij]", re.IGNORECASE)
_WIDEST_EDGE_ROW = 20  # of numbers; a wider one belongs to a matrix

# Adds a file of another format as one layer, and tells whether it did.
OtherFormat = Callable[[TextFile, LayerRows], bool]


@dataclass(frozen=True)
class TableOptions:
    """What a user has said about the tables."""

    columns: Mapping[str, Column]  # by role
    layers: Any = None  # the columns, if each relation has one
    delimiter: str | None = None

    @property
    def names_layers(self) -> bool:
        """Whether columns give the layers, so that several files are parts of one table."""
        layer = self.columns.get("layer")
        return self.layers is not None or not (layer is None or layer is False)

    @property
    def names_ends(self) -> bool:
        return any(self.columns.get(role) is not None for role in ("source", "target"))

    def has_positions(self, *roles: str) -> bool:
        return all(is_position(self.columns.get(role)) for role in roles)


def read_table(builder: NetworkBuilder, file: TextFile, options: TableOptions) -> MultilayerGraph:
    """Read one table that holds all layers."""
    if builder.slicing:
        return _read_log(builder, [file], options)
    if options.columns.get("layer") is False and options.layers is None:
        return read_files(builder, {file.stem: file}, options)
    if not add_edge_table(builder, file, options):
        settle_first_rows(builder.layers.values(), is_table=True)
    return builder.build(is_table=True, is_listed=options.layers is None)


def _read_log(
    builder: NetworkBuilder, files: list[TextFile], options: TableOptions
) -> MultilayerGraph:
    """Read events from one table, or from its parts."""
    for file in files:
        add_edge_table(builder, file, options, None, len(files) > 1)
    _require_named_columns(dict(enumerate(files)), options)
    return builder.build(is_table=True)


def read_files(
    builder: NetworkBuilder,
    files: Mapping[Hashable, TextFile],
    options: TableOptions,
    matrix: bool = False,
    add_other: OtherFormat | None = None,
    is_listed: bool = False,
) -> MultilayerGraph:
    """Read files or sheets that are a layer each, or parts of a table that names its layers.

    If they are `is_listed`, their order is that of a folder or workbook, not one the user gave.
    """
    if builder.slicing:
        if matrix:
            raise InputError(Remedy(time=...), " names a column of edges, which no matrix has")
        return _read_log(builder, list(files.values()), options)
    if options.names_layers:
        has_header = [
            add_edge_table(builder, file, options, None, len(files) > 1) for file in files.values()
        ]
        if not any(has_header):
            settle_first_rows(builder.layers.values(), is_table=True)
        _require_named_columns(files, options)
        return builder.build(is_table=True, is_listed=options.layers is None)

    headerless = []
    shapes = {}  # of the matrices: their size, or None if they have labels
    for position, file in enumerate(files.values()):
        layer = builder.layer(position, file)
        # An open file can be read only once, so there is no looking at it first.
        may_look = file.can_reopen and not matrix
        if may_look and add_other and add_other(file, layer):
            continue
        if matrix or (
            may_look
            and not options.names_ends
            and is_matrix(file, options.delimiter, builder.no_answer)
        ):
            has_labels = add_matrix(builder, file, layer, options.delimiter)
            shapes[file] = None if has_labels else len(layer.nodes)
        elif not add_edge_table(builder, file, options, layer, len(files) > 1):
            headerless.append(layer)
    for (first, usual), (file, shape) in pairwise(shapes.items()):
        if shape != usual:
            raise file.error(
                None,
                f"this matrix does not line up with {first.name}: give all the same size, and "
                "labels to all or none",
            )
    settle_first_rows(headerless)
    _require_named_columns(files, options)
    return builder.build(names=list(files), is_table=True, is_listed=is_listed)


def _require_named_columns(files: Mapping[Hashable, TextFile], options: TableOptions) -> None:
    """A column's name applies to the files that have it, but one of them must."""
    tables = [file for file in files.values() if file.columns]
    for role, given in options.columns.items():
        found = {plain(file.columns.get(role, "")) for file in tables}
        if tables and isinstance(given, str) and plain(given) not in found:
            raise tables[0].error(None, f"there is no column {given!r} here or in any other file")


def add_edge_table(
    builder: NetworkBuilder,
    file: TextFile,
    options: TableOptions,
    layer: LayerRows | None = None,
    is_one_of_many: bool = False,
) -> bool:
    """Add a table of all layers, or of one `layer`. Tell whether it has a header."""
    builder.reads(file, "layers" if layer else "edgelist")
    needed = REQUIRED[:2] if layer or options.layers or builder.slicing else REQUIRED
    dicts: dict[int, Attributes] = {}
    lines = _without_dicts(file, dicts) if layer else None
    rows = read_rows(
        file, _form(options, needed, layer is not None, is_one_of_many), options.delimiter, lines
    )
    if not rows.sample and not rows.header_line:
        if layer and (is_one_of_many or options.columns.get("layer") is not False):
            return False
        raise file.error(None, "the file is empty")

    wanted = dict(options.columns)
    if rows.header_line and is_one_of_many:
        present = set(map(plain, rows.header))
        wanted = {
            role: given for role, given in wanted.items()
            if not isinstance(given, str) or plain(given) in present or role == "reporter"
        }  # fmt: skip
    if not rows.header_line:
        _refuse_second_table(file, rows)
        if builder.slicing and rows.sample and _names_time(rows, builder.slicing):
            rows = _with_first_row_as_header(rows)
        elif options.has_positions(*needed):
            rows = _under_positions(file, rows, options, layer is not None)
        elif layer:
            rows = _as_from_to_weight(file, rows, options)
            wanted = {**wanted, "source": 0, "target": 1}
        elif builder.slicing:
            raise file.error(
                rows.sample[0][0],
                "no header names the source and the target. Give their names, or their positions "
                "from 0, with ",
                Remedy(source=..., target=...),
            )
        else:
            raise _without_header(file, rows)
    add_table(builder, file, rows, wanted, options.layers, layer)
    if layer and dicts:
        for line, attributes in zip(layer.lines, layer.edges.values(), strict=True):
            attributes.update(dicts.get(line, {}))
        file.weights.update(given["weight"] for given in dicts.values() if given.get("weight"))
    return bool(rows.header_line)


def _form(
    options: TableOptions, needed: tuple[str, ...], is_layer: bool, is_one_of_many: bool
) -> Form:
    """Return how to tell this table's header and its rows."""
    positions = [int(given or 0) for given in options.columns.values() if is_position(given)]
    least = len(needed) if options.has_positions(*needed) else 0
    as_named = header_test(options.columns, least)
    by_own_words = header_test({}, least)
    relations = {plain(name) for name in one_or_many(options.layers or ()) if isinstance(name, str)}

    def n_named(names: list[str]) -> int:
        if relations and relations <= set(map(plain, names)):
            return 3
        if (
            is_layer
            and len(names) == 2
            and not options.names_ends
            and _NUMBERED.fullmatch(names[0])
        ):
            return 0  # two such names alone could just as well be the first edge
        return (
            max(as_named(names), by_own_words(names))
            if is_one_of_many and options.names_ends
            else as_named(names)
        )

    def fits(fields: list[str]) -> bool:
        if is_layer and not positions:
            return len(fields) == 2 or (len(fields) > 2 and is_number(fields[2]))
        return len(fields) > max(positions, default=1)

    return Form(fits, n_named)


def _refuse_second_table(file: TextFile, rows: Rows) -> None:
    """After an empty line, several rows of another width are a table of their own."""
    widths = [len(fields) for _, fields in rows.sample]
    for at in range(2, len(widths) - 1):
        line, fields = rows.sample[at]
        follows_gap = line > rows.sample[at - 1][0] + 1 and line - 1 not in file.comments
        if follows_gap and set(widths[:at]) == {widths[0]} and widths[0] not in widths[at:]:
            raise wrong_width(file, line, fields, widths[0], follows_gap)


def _names_time(rows: Rows, slicing: Slicing) -> bool:
    """A first row is the header if it has the name of the column of times, or no digit there."""
    first = rows.sample[0][1]
    if isinstance(slicing.column, int):
        return any(not re.search(r"\d", cell) for cell in first[slicing.column :][:1])
    return plain(slicing.column) in map(plain, first)


def _first_row_is_header(rows: Rows, ends: tuple[int, int]) -> bool:
    """Words above a column of numbers are a header, unless its ends are nodes further down."""
    first, *below = (fields for _, fields in rows.sample)
    if not below or any(map(is_number, first)) or len(first) <= max(ends):
        return False
    nodes = {fields[at] for fields in below for at in ends if fields[at:]}
    if nodes.intersection(first[at] for at in ends):
        return False
    return any(
        name and all(fields[at:] and is_number(fields[at]) for fields in below)
        for at, name in enumerate(first)
    )


def _with_first_row_as_header(rows: Rows) -> Rows:
    line, fields = rows.sample[0]
    return replace(
        rows,
        header=trimmed(fields),
        header_line=line,
        sample=rows.sample[1:],
        body=islice(rows.body, 1, None),
    )


def _under_positions(file: TextFile, rows: Rows, options: TableOptions, is_layer: bool) -> Rows:
    """Name the columns of a table whose ends the user has given by position."""
    ends: Any = options.columns["source"], options.columns["target"]
    if _first_row_is_header(rows, ends):
        return _with_first_row_as_header(rows)
    if len(trimmed(rows.sample[0][1])) == 1:
        line, (text, *_) = rows.sample[0]
        if not any(text in fields for _, fields in rows.sample[1:]):
            raise file.error(
                line,
                f"is {text[:60]!r} a title? If so, start the line with '# '. "
                "If it is a node, move it further down",
            )
    if not is_layer:
        return replace(rows, header=[f"column {at}" for at in range(len(rows.sample[0][1]))])
    if max(ends) == 1 and options.columns.get("weight") is None and _is_from_to_weight(rows):
        return _padded(rows, ["column 0", "column 1", "weight"])
    width = max(len(trimmed(fields)) for _, fields in rows.sample)
    return _padded(rows, [f"column {at}" for at in range(width)])


def _is_from_to_weight(rows: Rows) -> bool:
    cells = [trimmed(fields) for _, fields in rows.sample]
    thirds = [row[2] for row in cells if len(row) > 2]
    return max(map(len, cells)) <= 3 and (not thirds or any(map(is_number, thirds)))


def _as_from_to_weight(file: TextFile, rows: Rows, options: TableOptions) -> Rows:
    """Name the columns of a layer that has just ``from to [weight]``, and refuse any other."""
    cells = [trimmed(fields) for _, fields in rows.sample]
    line = rows.sample[0][0]
    first = cells[0]
    if all(all(map(is_number, row)) for row in cells):
        is_square = all(len(row) == len(cells) for row in cells)
        has_empty_diagonal = is_square and not any(
            row[i].strip("0.,") for i, row in enumerate(cells)
        )
        if (
            (len(cells) == 3 and has_empty_diagonal)
            or (len(cells) > 3 and is_square)
            or len(first) > _WIDEST_EDGE_ROW
        ):
            raise file.error(
                line,
                "if this is an adjacency matrix, pass ",
                Remedy(format="matrices"),
                "; if its rows are edges, pass ",
                Remedy(source=0, target=1),
            )
    for (number, _), row in zip(rows.sample, cells, strict=True):
        if len(row) < 2:
            raise file.error(
                number,
                "expected 'from to [weight]'; to skip a line, start it with '# ', "
                "or name the columns of the header below it with ",
                Remedy(source=..., target=...),
            )
    is_header = len(first) > 2 and _first_row_is_header(rows, (0, 1))
    if len(first) == 3 and not is_number(first[2]) and role_of(first[2]) == "weight":
        return _with_first_row_as_header(rows)  # which leaves only the two ends
    if is_header or (plain(first[0]) in ID_NAMES and plain(first[1]) != plain(first[0])):
        raise file.error(
            line,
            f"which of the columns {listing(first)} are the ends of an edge? Name them with ",
            Remedy(source=..., target=...),
            ". If the file lists no edges, leave it out; a table of nodes goes in ",
            Remedy(nodes=...),
        )
    if not _is_from_to_weight(rows):
        raise file.error(
            line,
            f"without a header, a layer's rows must be 'from to [weight]', "
            f"not {' '.join(first)[:60]!r}. "
            "Give the columns' names or their positions from 0, as in ",
            Remedy(source=0, target=1),
            ", or for 'head relation tail' pass ",
            Remedy(format="triples"),
        )
    third = "weight" if options.columns.get("weight") is None else "column 2"
    return _padded(rows, ["column 0", "column 1", third])


def _padded(rows: Rows, names: list[str]) -> Rows:
    """Put rows under these names. Those that are short of their last fields get blanks."""
    width = len(names)

    def padded() -> Iterator[Row]:
        for row in rows.body:
            fields = row[1]
            while 2 <= len(fields) < width:
                fields.append("")
            yield row

    return replace(rows, header=names, body=padded())


def _without_header(file: TextFile, rows: Rows) -> Exception:
    line, first = max(rows.sample[:10], key=lambda row: len(trimmed(row[1])))
    return file.error(
        line,
        f"no header names the source, target and layer columns in {' '.join(first)[:60]!r}. "
        "Give their names, or their positions from 0, with ",
        Remedy(source=..., target=..., layer=...),
        ". For one layer of 'from to [weight]' use ",
        Remedy(layer=False),
        ", for 'head relation tail' ",
        Remedy(format="triples"),
        ", and for an adjacency matrix ",
        Remedy(format="matrices"),
    )


def _without_dicts(file: TextFile, dicts: dict[int, Attributes]) -> Iterator[Line]:
    """Set aside the ``{'weight': 2}`` that `nx.write_edgelist` puts after each edge."""
    for number, line in file.lines():
        start = line.find("{")
        if start > 0 and _ATTRIBUTE_DICT.match(line, start):
            try:
                dicts[number] = dict(ast.literal_eval(line[start:]))
                usable = 0 <= dicts[number].get("weight", 1) <= LARGEST_WEIGHT
            except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                usable = False
            if not usable:
                raise file.error(number, "the attributes are damaged, or the weight is negative")
            line = line[:start]
        yield number, line
