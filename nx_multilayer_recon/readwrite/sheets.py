"""The sheets of an Excel workbook, each as the lines of a table."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from xml.etree import ElementTree as ET

from .._utils.checks import require_extra
from .accounts import Origin
from .files import Line, TextFile, opened_archive

Cells = dict[int, dict[int, str]]  # the texts that are not empty, by row from 1 and column from 0

_WIDEST_GAP = 32  # empty columns; beyond that, the next cell is moved closer
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s[^>]*ref="([A-Z]+\d+:[A-Z]+\d+)"')


class Sheet(TextFile):
    """A sheet as the lines of a table with tabs, so that it is read like any other."""

    delimiter = "\t"
    encoding = "utf-8"
    can_reopen = True

    def __init__(self, workbook: TextFile, title: str, cells: Cells, is_hidden: bool) -> None:
        Origin.__init__(self, f"{workbook.name}, sheet {title!r}")
        self.title = title
        self.is_hidden = is_hidden
        self._cells = cells

    @property
    def stem(self) -> str:
        return self.title

    def lines(self) -> Iterator[Line]:
        place: dict[int, int] = {}
        last = None
        for column in sorted(set().union(*self._cells.values())):
            place[column] = 0 if last is None else place[last] + min(column - last, _WIDEST_GAP)
            last = column
        width = max(place.values()) + 1
        for number, row in self._cells.items():
            fields = [""] * width
            for column, text in row.items():
                fields[place[column]] = quoted(text)
            yield number, "\t".join(fields)

    def content(self, n_bytes: int = -1) -> bytes:
        return b""


def sheets_of(file: TextFile) -> dict[str, Sheet]:
    """Return the sheets that are not empty."""
    content = file.content()
    if not content.startswith(b"PK"):
        raise file.error(None, "this is no .xlsx workbook, or it has a password; save it as .xlsx")
    openpyxl = require_extra("openpyxl", "excel")
    found = {}
    with (
        opened_archive(file, ".xlsx workbook") as archive,
        warnings.catch_warnings(action="ignore", category=UserWarning),  # about styles
    ):
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in book.worksheets:
            # The fast mode of openpyxl shows neither formulas nor merged cells.
            source = archive.read(sheet._worksheet_path)
            _require_stored_results(file, sheet.title, source)
            cells = _texts(sheet)
            for merged in _MERGED.findall(source):
                _fill_merged(cells, *openpyxl.utils.range_boundaries(merged.decode()))
            if cells:
                found[sheet.title] = Sheet(file, sheet.title, cells, sheet.sheet_state != "visible")
    return found


def _require_stored_results(file: TextFile, title: str, source: bytes) -> None:
    if not re.search(rb"<(\w+:)?f[ >/]", source):
        return
    for _, cell in ET.iterparse(io.BytesIO(source)):
        if cell.tag.endswith("}row"):
            cell.clear()
        is_formula = cell.tag.endswith("}c") and cell.find("{*}f") is not None
        if is_formula and not cell.findtext("{*}v") and cell.get("t") != "str":
            raise file.error(
                None,
                f"the formula in {title!r}, cell {cell.get('r')}, has no stored result; open the "
                "workbook in a spreadsheet and save it",
            )


def _texts(sheet: Any) -> Cells:
    sheet.reset_dimensions()  # programs state wrong ones, and openpyxl would stop there
    cells = {}
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        row = {
            at: text
            for at, value in enumerate(values)
            if value is not None and (text := cell_text(value))
        }
        if row:
            cells[number] = row
    return cells


def _fill_merged(cells: Cells, left: int, top: int, right: int, bottom: int) -> None:
    """Give a merged cell's value to each row that it spans. A title stays one cell."""
    text = cells.get(top, {}).get(left - 1)
    if text is None or (top == bottom and len(cells[top]) == 1):
        return
    numbers = range(top, bottom + 1) if bottom - top < len(cells) else list(cells)
    for number in numbers:
        if top <= number <= bottom and len(cells.get(number, ())) > (number == top):
            cells[number].update(
                dict.fromkeys(range(left - 1, min(right, left + _WIDEST_GAP)), text)
            )


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if '"' in text else text


def cell_text(value: Any) -> str:
    if isinstance(value, int) or (type(value) is str and value.isprintable()):  # most cells
        return str(value).strip()
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)
    if isinstance(value, bytes):  # some writers of Parquet do not mark their text as such
        value = value.decode(errors="backslashreplace")
    text = str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)
    return re.sub(r"[\t\r\n]+", " ", text).strip()
