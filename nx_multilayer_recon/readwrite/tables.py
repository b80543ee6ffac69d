"""The one way from tables to a network, whatever holds them, with or without a header."""

import ast
import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

from .._data.weights import LARGEST_WEIGHT
from .._utils.checks import one_or_many
from ..exceptions import Remedy
from ..graph import MultilayerGraph
from .builder import NetworkBuilder
from .columns import (
    ID_NAMES,
    REQUIRED,
    Column,
    first_row_is_header,
    header_test,
    is_position,
    plain,
    role_of,
    settle_first_rows,
)
from .containers import HeldTable
from .edge_rows import Attributes, LayerRows, wrong_width
from .files import Line, TextFile
from .formats.matrix import add_matrix, is_matrix
from .questions import are_moments, are_years, unclear_roles, with_time_column
from .rows import Form, Row, Rows, read_rows, trimmed
from .slices import Every, Slicing
from .table_rows import add_table
from .values import is_number

_ATTRIBUTE_DICT = re.compile(r"\{('.*)?\}\s*$")
_NUMBERED = re.compile(r"(node|actor|id)[12ab]|[uvij]", re.IGNORECASE)
_WIDEST_EDGE_ROW = 20  # of numbers; a wider one belongs to a matrix
_TRIPLE = {"source": 0, "layer": 1, "target": 2}

Cells = list[list[str]]  # of the first rows


@dataclass(frozen=True)
class TableOptions:
    """What a user has said about the tables, under the keywords of the readers."""

    source: Column = None
    target: Column = None
    layer: Column = None
    weight: Column = None
    reporter: Column = None
    network: Column = None
    layers: Any = None  # the columns, if each relation has one
    time: Column | Slicing = None
    every: Every = None
    directed: bool | None = None
    nodetype: Callable[[str], Hashable] | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: str | None = None
    ignore_case: bool | None = None
    drop_interlayer: bool = False
    unknown: Any = ()
    two_mode: bool | None = None
    are_triples: bool = False  # head, relation and tail, unless a header has another order
    may_be_log: bool = True  # unless a format says that the rows are 'from to weight'

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "TableOptions":
        """Take the options from the arguments of a reader."""
        return cls(**{key: x for key, x in arguments.items() if key in cls.__dataclass_fields__})

    def builder(self) -> NetworkBuilder:
        return NetworkBuilder(
            self.directed,
            self.nodetype,
            self.decimal,
            self.ignore_case,
            self.drop_interlayer,
            self.unknown,
            slicing=Slicing.of(self.time, self.every),
            two_mode=self.two_mode,
        )

    @property
    def columns(self) -> dict[str, Column]:
        """The columns that were given, by role."""
        given = {role: getattr(self, role) for role in (*REQUIRED, "weight", "reporter", "network")}
        if self.time is not False:
            given["time"] = self.time.column if isinstance(self.time, Slicing) else self.time
        return {role: column for role, column in given.items() if column is not None}

    @property
    def names_layers(self) -> bool:
        """Whether columns give the layers, so that several files are parts of one table."""
        has_column = self.layer is not None and self.layer is not False
        return has_column or self.are_triples or self.layers is not None or "time" in self.columns

    @property
    def names_ends(self) -> bool:
        return self.source is not None or self.target is not None

    def has_positions(self, *roles: str) -> bool:
        return all(is_position(getattr(self, role)) for role in roles)


def read_table(file: TextFile, options: TableOptions) -> MultilayerGraph:
    """Read one table that holds all layers."""
    if options.layer is False and not options.names_layers:
        return read_layers({file.stem: file}, options)
    return read_parts([file], options)


def read_parts(files: list[TextFile], options: TableOptions) -> MultilayerGraph:
    """Read the parts of a table whose columns give the layers."""
    builder = options.builder()
    has_header = [add_edge_table(builder, file, options, None, len(files) > 1) for file in files]
    if not any(has_header) and not builder.slicing:
        settle_first_rows(builder.layers.values(), is_table=True)
    _require_named_columns(files, options)
    return builder.build(
        from_text=files[0].holds_text, is_table=True, is_listed=options.layers is None
    )


def read_layers(
    files: Mapping[Hashable, TextFile],
    options: TableOptions,
    matrix: bool = False,
    is_listed: bool = False,
    graphs: Mapping[TextFile, MultilayerGraph] | None = None,
) -> MultilayerGraph:
    """Read files or sheets that are a layer each. Some may have been read as `graphs` already.

    If they are `is_listed`, their order is that of a folder or workbook, not one the user gave.
    """
    builder = options.builder()
    headerless = []
    shapes = {}  # of the matrices: their size, or None if they have labels
    for position, file in enumerate(files.values()):
        layer = builder.layer(position, file)
        # An open file can be read only once, so there is no looking at it first.
        may_look = file.can_reopen and not options.names_ends
        if graphs and file in graphs:
            layer.add_network(graphs[file])
        elif matrix or (may_look and is_matrix(file, options.delimiter, builder.no_answer)):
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
    _require_named_columns(list(files.values()), options)
    from_text = all(file.holds_text for file in files.values())
    return builder.build(from_text=from_text, names=list(files), is_table=True, is_listed=is_listed)


def _require_named_columns(files: list[TextFile], options: TableOptions) -> None:
    """A column's name applies to the files that have it, but one of them must."""
    tables = [file for file in files if file.columns]
    for role, given in options.columns.items() if len(files) > 1 else ():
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
    dicts: dict[int, Attributes] = {}
    lines = _without_dicts(file, dicts) if layer else None
    rows, wanted = under_header(file, options, layer is not None, is_one_of_many, lines)
    if not rows.header:
        if layer and (is_one_of_many or options.layer is not False):
            return False
        raise file.error(None, f"the {'file' if file.holds_text else 'table'} is empty")
    add_table(builder, file, rows, wanted, options.layers, layer)
    if layer and dicts:
        for line, attributes in zip(layer.lines, layer.edges.values(), strict=True):
            attributes.update(dicts.get(line, {}))
        file.weights.update(given["weight"] for given in dicts.values() if given.get("weight"))
    return bool(rows.header_line) or isinstance(file, HeldTable)


def under_header(
    file: TextFile,
    options: TableOptions,
    is_layer: bool,
    is_one_of_many: bool = False,
    lines: Iterator[Line] | None = None,
) -> tuple[Rows, dict[str, Column]]:
    """Return a table's rows under its header or under numbers, and the columns that are known."""
    wanted = options.columns
    needs_layer = not (is_layer or options.layers or "time" in wanted)
    needed = REQUIRED if needs_layer else REQUIRED[:2]
    by_position = replace(options, source=0, layer=1, target=2) if options.are_triples else options
    if isinstance(file, HeldTable):
        rows = file.rows()
    else:
        form = _form(by_position, needed, is_layer, is_one_of_many)
        rows = read_rows(file, form, options.delimiter, lines)

    if rows.header or not rows.sample:
        if options.are_triples and header_test(wanted)(rows.header) < len(REQUIRED):
            wanted = _TRIPLE | wanted
        present = set(map(plain, rows.header))
        for role in (*REQUIRED, "weight") if is_one_of_many else ():
            if isinstance(wanted.get(role), str) and plain(wanted[role]) not in present:
                del wanted[role]
        return rows, wanted

    _refuse_second_table(file, rows)
    cells = [trimmed(fields) for _, fields in rows.sample]
    if options.are_triples:
        wanted = _TRIPLE | wanted
    time = wanted.get("time")
    if isinstance(time, int) and not re.search(r"\d", "".join(cells[0][time:][:1]) or "0"):
        return _with_first_row_as_header(rows), wanted  # as a time has digits
    if by_position.has_positions(*needed):
        return _under_positions(file, rows, cells, wanted, is_layer), wanted
    _refuse_matrix(file, rows, cells)
    if is_layer:
        rows, clock = with_time_column(rows) if options.may_be_log else (rows, None)
        is_log = clock is not None and not (clock == 2 and "weight" in wanted)
        if (named := _as_from_to_weight(file, rows, cells, wanted)) and not is_log:
            return named, wanted | {"source": 0, "target": 1}
    raise unclear_roles(file, rows, wanted, needs_layer)


def _form(
    options: TableOptions, needed: tuple[str, ...], is_layer: bool, is_one_of_many: bool
) -> Form:
    """Return how to tell this table's header and its rows."""
    positions = [int(given or 0) for given in options.columns.values() if is_position(given)]
    least = len(needed) if options.has_positions(*needed) else 0
    as_named = header_test(options.columns, least)
    by_own_words = header_test({}, least)
    given = [*options.columns.values(), *one_or_many(options.layers or ())]
    headings = {plain(name) for name in given if isinstance(name, str)}

    def n_named(names: list[str]) -> int:
        if headings and headings <= set(map(plain, names)):
            return max(as_named(names), 2)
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


def _with_first_row_as_header(rows: Rows) -> Rows:
    line, fields = rows.sample[0]
    return replace(
        rows,
        header=trimmed(fields),
        header_line=line,
        sample=rows.sample[1:],
        body=islice(rows.body, 1, None),
    )


def _under_positions(
    file: TextFile, rows: Rows, cells: Cells, wanted: Mapping[str, Any], is_layer: bool
) -> Rows:
    """Name the columns of a table whose ends the user has given by position."""
    ends = wanted["source"], wanted["target"]
    if first_row_is_header(cells, ends):
        return _with_first_row_as_header(rows)
    if len(cells[0]) == 1 and not any(cells[0][0] in row for row in cells[1:]):
        raise file.error(
            rows.sample[0][0],
            f"is {cells[0][0][:60]!r} a title? If so, start the line with '# '. "
            "If it is a node, move it further down",
        )
    if not is_layer:
        return replace(rows, header=[f"column {at}" for at in range(len(rows.sample[0][1]))])
    if max(ends) == 1 and wanted.keys().isdisjoint(["weight", "network"]):
        rows, clock = with_time_column(rows)
        if _ends_in_weight(cells) and clock != 2:
            return _padded(rows, ["column 0", "column 1", "weight"])
        if _ends_in_weight(cells) or all(len(row) == 3 and are_years(row[2:]) for row in cells):
            cause = "does the third column hold times or weights? For times pass "
            raise file.error(
                None, cause, Remedy(weight=False), ", and otherwise ", Remedy(weight=2)
            )
    return _padded(rows, [f"column {at}" for at in range(max(map(len, cells)))])


def _ends_in_weight(cells: Cells) -> bool:
    """Tell whether a third column, if there is one, is the last and holds numbers but no times."""
    thirds = [row[2] for row in cells if len(row) > 2]
    if max(map(len, cells)) > 3 or are_moments(thirds) or are_years(thirds):
        return False
    return not thirds or any(map(is_number, thirds))


def _refuse_matrix(file: TextFile, rows: Rows, cells: Cells) -> None:
    is_square = all(len(row) == len(cells) for row in cells)
    may_be = (is_square and len(cells) > 2) or len(cells[0]) > _WIDEST_EDGE_ROW
    if may_be and len(cells[0]) == 3:  # which three weighted edges are too
        may_be = not any(row[i].strip("0.,") for i, row in enumerate(cells))
    if may_be and all(all(map(is_number, row)) for row in cells):
        advice = Remedy(format="matrices"), "; if its rows are edges, pass "
        cause = "if this is an adjacency matrix, pass "
        raise file.error(rows.sample[0][0], cause, *advice, Remedy(source=0, target=1))


def _as_from_to_weight(
    file: TextFile, rows: Rows, cells: Cells, wanted: Mapping[str, Column]
) -> Rows | None:
    """Name the columns of a layer that has just ``from to [weight]``."""
    first = cells[0]
    for (number, _), row in zip(rows.sample, cells, strict=True):
        if len(row) < 2:
            raise file.error(
                number,
                "expected 'from to [weight]'; to skip a line, start it with '# ', "
                "or name the columns of the header below it with ",
                Remedy(source=..., target=...),
            )
    if len(first) == 3 and role_of(first[2]) == "weight":
        return _with_first_row_as_header(rows)  # which leaves only the two ends
    is_header = len(first) > 2 and first_row_is_header(cells, (0, 1))
    lists_nodes = plain(first[0]) in ID_NAMES and plain(first[1]) != plain(first[0])
    if is_header or lists_nodes or "network" in wanted or not _ends_in_weight(cells):
        return None
    return _padded(rows, ["column 0", "column 1", "column 2" if "weight" in wanted else "weight"])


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
