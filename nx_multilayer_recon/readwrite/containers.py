"""What may hold a table, besides text: a DataFrame, Parquet, Stata, JSON records or a sheet."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from .._utils.checks import require_extra
from ..exceptions import InputError, Remedy
from .accounts import Origin
from .files import MOST_UNPACKED, File, Line, TextFile, naming_damage
from .rows import SAMPLE_LINES, Row, Rows
from .sheets import cell_text, quoted, sheets_of

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 50_000
_BYTES_PER_CELL = 8
_JSON_LINES = ".jsonl", ".ndjson"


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
        self.kinds = whole.kinds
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
    if file.suffix in _JSON_LINES:
        return _records(file)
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
    pandas = require_extra("pandas", "pandas")
    content = io.BytesIO(file.content())
    if file.suffix == ".dta":
        with naming_damage(file, "Stata file that pandas reads"):
            frame = pandas.read_stata(content)
    else:
        require_extra("pyarrow", "parquet")
        with naming_damage(file, "Parquet file"):
            if _unpacked_size(content) > MOST_UNPACKED:
                raise file.error(None, "it unpacks to more than 2 GiB")
            frame = pandas.read_parquet(content)
            if any(frame.index.names):  # columns that were set as the index
                frame = frame.reset_index()
    for name, column in frame.items():
        if column.dtype.kind in "iuf":
            file.kinds[cell_text(name)] = "numbers"
        elif file.suffix == ".dta" and column.dtype == "category":
            # Labels for a few codes, such as "Refused", leave the ids as they are.
            is_named = np.mean([isinstance(x, str) for x in column.cat.categories]) > 0.5
            file.kinds[cell_text(name)] = "labelled" if is_named else "numbers"
        elif column.dtype == object and any(map(_is_nested, column.dropna()[:1])):
            file.kinds[cell_text(name)] = "nested"
    return _as_text(file, frame.columns, lambda: (cells for _, cells in _rows_of(frame)))


def _unpacked_size(content: io.BytesIO) -> int:
    """Parquet states its size with runs of one value still packed, so the cells count too."""
    stated = require_extra("pyarrow.parquet", "parquet").read_metadata(content)
    groups = list(map(stated.row_group, range(stated.num_row_groups)))
    n_cells = sum(x.column(at).num_values for x in groups for at in range(x.num_columns))
    return max(sum(group.total_byte_size for group in groups), _BYTES_PER_CELL * n_cells)


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | dict | np.ndarray)


def _records(file: TextFile) -> HeldTable:
    with naming_damage(file, "valid JSON"):
        if file.suffix in _JSON_LINES:
            records = [json.loads(line) for _, line in file.lines()]
        else:
            records = json.loads(file.text())
    if not records or not all(isinstance(record, dict) for record in records):
        raise file.error(None, 'expected a list of records, such as {"from": "a", "to": "b"}')
    file.kinds = {key: "nested" for x in records for key, value in x.items() if _is_nested(value)}
    header = list(dict.fromkeys(chain.from_iterable(records)))
    return _as_text(file, header, lambda: (list(map(record.get, header)) for record in records))
