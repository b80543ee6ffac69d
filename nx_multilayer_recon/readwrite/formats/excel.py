"""Excel workbooks: one edge table, or a sheet for each layer."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Hashable, Iterator
from datetime import datetime
from typing import Any

from ..._utils.checks import listing, one_or_many, require_extra
from ...exceptions import FileFormatError
from ...graph import MultilayerGraph
from ..builder import NetworkBuilder
from ..columns import REQUIRED, Column, header_test, matching_columns, plain
from ..files import File, Line, TextFile
from ..node_tables import with_node_table
from ..rows import Form, read_rows, trimmed
from .edgelist import add_edge_table
from .layer_files import read_as_layers
from .matrix import is_matrix

_MOST_BYTES = 2**31  # unpacked
_NODE_SHEETS = "nodes", "vertices", "actors", "roster", "people", "respondents", "participants"


class Sheet(TextFile):
    """A sheet as the lines of a table with tabs, so that it is read like any other."""

    delimiter, encoding = "\t", "utf-8"

    def __init__(self, workbook: TextFile, title: str, rows: list[tuple[int, list[str]]]) -> None:
        self.path, self.usual_decimal, self.can_reopen = None, ".", True
        self.name, self._rows = f"{workbook.name}, sheet {title!r}", rows

    def lines(self) -> Iterator[Line]:
        width = max(len(cells) for _, cells in self._rows)
        margin = min(next(i for i, cell in enumerate(cells) if cell) for _, cells in self._rows)
        for number, cells in self._rows:
            quoted = ('"' + x.replace('"', '""') + '"' if '"' in x else x for x in cells[margin:])
            yield number, "\t".join(quoted) + "\t" * (width - len(cells))

    def content(self, n_bytes: int = -1) -> bytes:
        return b""


def read_excel(
    path: File,
    *,
    sheets: Any = None,
    source: Column = None,
    target: Column = None,
    layer: Column = None,
    weight: Column = None,
    layers: Any = None,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    decimal: str | None = None,
    ignore_case: bool | None = None,
    drop_interlayer: bool = False,
) -> MultilayerGraph:
    file, wanted = (
        TextFile(path),
        {"source": source, "target": target, "layer": layer, "weight": weight},
    )
    builder = NetworkBuilder(directed, nodetype, decimal, ignore_case, drop_interlayer)
    found = sheets_of(file)
    names = list(found) if sheets is None else one_or_many(sheets)
    if not names or not found.keys() >= set(names):
        raise file.error(None, f"the sheets that hold anything are [{listing(found)}]")
    of_nodes = [name for name in names if len(names) > 1 and plain(name) in _NODE_SHEETS]
    chosen: dict[Hashable, TextFile] = {name: found[name] for name in names if name not in of_nodes}
    test = header_test(wanted)
    n_named = {
        name: test(read_rows(sheet, Form(bool, test)).header) for name, sheet in chosen.items()
    }
    most = [name for name, n in n_named.items() if n == max(n_named.values())]
    if len(most) < len(chosen) and sheets is None:
        others = listing(name for name in chosen if name not in most)
        raise file.error(
            None,
            f"the sheets {others} are unlike the rest; to leave them out, pass "
            f"sheets={json.dumps(most, ensure_ascii=False)}",
        )
    if len(chosen) == 1 and not is_matrix(chosen[most[0]]):
        add_edge_table(builder, chosen[most[0]], wanted, layers, None)
        network = builder.build()
    elif (
        layers
        or layer is not None
        or (n_named[most[0]] == len(REQUIRED) and _names_layers(chosen[most[0]], test))
    ):
        raise file.error(
            None,
            "several sheets hold whole networks; choose one, as in "
            f"sheets={json.dumps(most[:1], ensure_ascii=False)}",
        )
    else:
        network = read_as_layers(builder, chosen, wanted)
    return with_node_table(network, found[of_nodes[0]]) if of_nodes else network


def node_sheet(file: TextFile) -> TextFile:
    """Return the sheet whose name says that it lists the nodes, or else the first."""
    found = sheets_of(file)
    named = [sheet for name, sheet in found.items() if plain(name) in _NODE_SHEETS]
    return [*named, *found.values(), file][0]


def _names_layers(sheet: TextFile, test: Callable[[list[str]], int]) -> bool:
    """Tell whether a sheet's layer column has several values, other than Gephi's directions."""
    rows = read_rows(sheet, Form(bool, test))
    at = matching_columns(rows.header, {})["layer"][0]
    return len({plain(fields[at]) for _, fields in rows.body} - {"", "directed", "undirected"}) > 1


def sheets_of(file: TextFile) -> dict[str, Sheet]:
    """Return the visible sheets that are not empty."""
    content = file.content()
    if not content.startswith(b"PK"):
        raise file.error(None, "this is no .xlsx workbook, or it has a password; save it as .xlsx")
    openpyxl, found = require_extra("openpyxl", "excel"), {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise file.error(None, "the workbook unpacks to more than 2 GiB; save it as CSV")
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
            book, results = (
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=only)
                for only in (False, True)
            )
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible" and (
                    rows := _texts(file, sheet, results[sheet.title])
                ):
                    found[sheet.title] = Sheet(file, sheet.title, rows)
    except FileFormatError:
        raise
    except Exception as error:  # on a damaged file, openpyxl lets any kind of error through
        raise file.error(None, f"this is no .xlsx workbook, or it is damaged ({error})") from None
    return found


def _texts(file: TextFile, sheet: Any, results: Any) -> list[tuple[int, list[str]]]:
    """Return the rows that are not empty, with each formula's stored result."""
    sheet.reset_dimensions()  # programs state wrong ones, and openpyxl would stop there
    results.reset_dimensions()
    rows, computed = list(sheet.iter_rows()), None
    if any(cell.data_type == "f" for row in rows for cell in row):
        computed = list(results.iter_rows())
    found = []
    for number, row in enumerate(rows, 1):
        values = computed[number - 1] if computed else row
        for cell, result in zip(row, values, strict=False):
            if cell.data_type == "f" and result.value is None and result.data_type != "str":
                cause = (
                    f"the formula in {sheet.title!r}, cell {cell.coordinate}, has no stored result"
                )
                raise file.error(None, f"{cause}; open the workbook in a spreadsheet and save it")
        if cells := trimmed([_text(cell.value) for cell in values]):
            found.append((number, cells))
    return found


def _text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)
    text = str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)
    return "" if value is None else re.sub(r"[\t\r\n]+", " ", text).strip()
