"""What may hold a table, besides text: a DataFrame, Parquet, Stata, JSON records or a sheet."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from .._utils.checks import require_extra
from ..exceptions import InputError, Remedy
from .accounts import Origin
from .files import File, Line, TextFile
from .rows import SAMPLE_LINES, Row, Rows
from .sheets import cell_text, quoted, sheets_of

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 50_000


class HeldTable(TextFile):
    """A table whose header and cells are known, so that no text needs to be split."""

    delimiter = "\t"
    encoding = "utf-8"
    can_reopen = False

    def __init__(
        self, whole: TextFile, header: list[Any], body: Callable[[], Iterable[Row]]
    ) -> None:
        Origin.__init__(self, whole.name)
        self.path = whole.path
        self.unit = whole.unit
        self.usual_decimal = whole.usual_decimal
        self.header = header
        self._body = body

    def rows(self) -> Rows:
        body = iter(self._body())
        sample = list(islice(body, SAMPLE_LINES))
        return Rows(self.header, 0, [], sample, chain(sample, body))

    def lines(self) -> Iterator[Line]:
        for number, fields in chain([(1, self.header)], self._body()):
            yield number, "\t".join(map(quoted, fields))


class Frame(HeldTable):
    """A user's DataFrame, whose labels keep their types."""

    holds_text = False
    path = None

    def __init__(self, frame: "pd.DataFrame") -> None:
        Origin.__init__(self, "DataFrame")
        self.header = list(frame.columns)
        self._body = lambda: _rows_of(frame)

    def error(self, line: int | None, *cause: str | Remedy) -> Exception:
        return InputError(f"DataFrame{'' if line is None else f', row {line}'}: ", *cause)


def opened(path: File | TextFile, encoding: str = "utf-8") -> TextFile:
    """Return a file, or its table if the suffix says that a library must read it."""
    file = TextFile.of(path, encoding)
    if not file.can_reopen:
        return file
    if file.suffix in (".rds", ".rda", ".rdata"):
        raise file.error(
            None,
            "this is a file of R. Load its table with pyreadr.read_r and pass that DataFrame to "
            "nxm.from_pandas_edgelist, or save it in R with write.csv",
        )
    if file.suffix in (".parquet", ".pq", ".dta"):
        return _through_pandas(file)
    if file.suffix == ".json" and file.content(1000).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"[":
        return _records(file)
    return file


def one_table(file: TextFile) -> TextFile:
    """Return the only sheet of a workbook, or any other file as it is."""
    if not (file.can_reopen and file.content(4) == b"PK\3\4"):
        return file
    sheets = [sheet for sheet in sheets_of(file).values() if not sheet.is_hidden]
    if len(sheets) != 1:
        raise file.error(None, "to be read as one table, a workbook must have one sheet")
    return sheets[0]


def _rows_of(frame: "pd.DataFrame") -> Iterator[Row]:
    """Yield the rows with blanks for missing values, converting only some of them at a time."""
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[start : start + _ROWS_AT_ONCE]
        values = part.astype(object).where(part.notna(), "").to_numpy().tolist()
        stripped = ([x.strip() if isinstance(x, str) else x for x in row] for row in values)
        yield from enumerate(stripped, start)


def _as_text(file: TextFile, header: Any, body: Callable[[], Iterable[list[Any]]]) -> HeldTable:
    """Spell the cells as a CSV file has them, so that both give one network."""
    file.unit = "row"
    return HeldTable(
        file,
        list(map(cell_text, header)),
        lambda: enumerate((list(map(cell_text, cells)) for cells in body()), 1),
    )


def _through_pandas(file: TextFile) -> HeldTable:
    kind = "Stata" if file.suffix == ".dta" else "Parquet"
    if kind == "Parquet":
        require_extra("pyarrow", "parquet")
    pandas = require_extra("pandas", "pandas")
    read = pandas.read_stata if kind == "Stata" else pandas.read_parquet
    content = io.BytesIO(file.content())
    try:
        frame = read(content)
        if any(frame.index.names):  # columns that were set as the index
            frame = frame.reset_index()
    except Exception as error:  # on a damaged file, pandas lets any kind of error through
        raise file.error(None, f"this is no {kind} file, or it is damaged ({error})") from None
    return _as_text(file, frame.columns, lambda: (cells for _, cells in _rows_of(frame)))


def _records(file: TextFile) -> HeldTable:
    text = file.text()
    try:
        records = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise file.error(None, f"this is no valid JSON ({error})") from None
    if not records or not all(isinstance(record, dict) for record in records):
        raise file.error(None, 'expected a list of records, such as {"from": "a", "to": "b"}')
    header = list(dict.fromkeys(chain.from_iterable(records)))
    return _as_text(file, header, lambda: (list(map(record.get, header)) for record in records))
