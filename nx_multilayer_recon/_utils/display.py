"""Small tables, as text and as HTML for notebooks. Users' labels are always escaped."""

import html
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from ..exceptions import InputError
from .checks import require_extra, suggestion

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 25
_MOST_COLUMNS = 12
_SMALLEST_P = 1e-300
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True, repr=False)
class Table:
    """``Table(columns, rows)`` prints as text, and shows as a table in a notebook.

    Iterating or indexing gives each row as a dict, and a slice gives a shorter table.
    """

    columns: Sequence[Any]
    rows: Sequence[Sequence[Any]]
    caption: str = ""
    index: int = 0  # how many of the first columns name a row
    has_pvalues: bool = False  # in the column "p"

    def __post_init__(self) -> None:
        if any(len(row) != len(self.columns) for row in self.rows):
            raise InputError("Table(columns, rows) needs a value for each column in each row")

    @classmethod
    def of_facts(cls, caption: str, facts: Mapping[str, Any]) -> "Table":
        """Make a table of one row.

        Parameters
        ----------
        caption : str
            What stands above the table.
        facts : dict
            The value of each column.
        """
        return cls(list(facts), [list(facts.values())], caption)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[Any, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def __getitem__(self, row: int | slice) -> Any:
        if isinstance(row, slice):
            return replace(self, rows=self.rows[row])
        if not isinstance(row, Integral):
            raise InputError(
                "index a Table by row number. By name, use .column(name) or .row(name)"
            )
        return dict(zip(self.columns, self.rows[row], strict=True))

    def column(self, name: Any) -> dict[Any, Any]:
        """Return a column's values by the rows' names, or by their numbers if they have none.

        Parameters
        ----------
        name : hashable
            One of `columns`.
        """
        if name not in self.columns:
            raise InputError(f"there is no column {name!r}{suggestion(name, self.columns)}")
        at = list(self.columns).index(name)
        return {key: row[at] for key, row in zip(self._names(), self.rows, strict=True)}

    def row(self, name: Any) -> dict[Any, Any]:
        """Return the row of a node or a layer, as a dict.

        Parameters
        ----------
        name : hashable
            What names the row: a node or a layer, or a tuple if several columns do.
        """
        names = self._names()
        if name not in names:
            raise InputError(f"there is no row {name!r}{suggestion(name, names)}")
        return self[names.index(name)]

    def _names(self) -> list[Any]:
        if not self.index:
            return list(range(len(self.rows)))
        return [row[0] if self.index == 1 else tuple(row[: self.index]) for row in self.rows]

    def to_pandas(self) -> "pd.DataFrame":
        """Return the table as a DataFrame, indexed by the columns that name its rows."""
        pd = require_extra("pandas", "pandas")
        frame = pd.DataFrame(list(self.rows), columns=list(self.columns))
        return frame.set_index(list(self.columns[: self.index])) if self.index else frame

    def __str__(self) -> str:
        cells = self._cells(len(self.rows), len(self.columns))
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        return "\n".join([self.caption, *lines] if self.caption else lines)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        header, *body = self._cells(_MOST_ROWS, _MOST_COLUMNS)
        rows = _html_row("th", header) + "".join(_html_row("td", row) for row in body)
        # The classes keep a notebook's MathJax from typesetting a label such as $a_b$.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<caption>{html.escape(self.caption)}</caption>{rows}</table>"
        )

    def _cells(self, most_rows: int, most_columns: int) -> list[list[str]]:
        cut = ["..."] if len(self.columns) > most_columns else []
        are_pvalues = [self.has_pvalues and name == "p" for name in self.columns[:most_columns]]
        cells = [
            list(map(_text, row, are_pvalues)) + cut
            for row in [self.columns, *self.rows[:most_rows]]
        ]
        if len(self.rows) > most_rows:
            cells.append([f"... {len(self.rows) - most_rows} more"] + [""] * (len(cells[0]) - 1))
        return cells


class RowList(list[Any]):
    """A list of tuples, such as links, that a notebook shows as a table. So does a slice of it."""

    def __init__(self, rows: Iterable[Any] = (), columns: Sequence[str] = ()) -> None:
        super().__init__(rows)
        self._columns = columns

    def __getitem__(self, at: Any) -> Any:
        found = super().__getitem__(at)
        return RowList(found, self._columns) if isinstance(at, slice) else found

    def _repr_html_(self) -> str | None:
        if all(isinstance(row, tuple) and len(row) == len(self._columns) for row in self):
            return Table(self._columns, self)._repr_html_()
        return None  # the user has put other things into it, so it shows as any list


class ShownAsTable:
    """Gives a result its notebook view, from its `_summary`."""

    def _summary(self) -> Table:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return self._summary()._repr_html_()


class HasTable(ShownAsTable):
    """A result that is mainly its `table`."""

    @property
    def table(self) -> Table:
        raise NotImplementedError

    def to_pandas(self) -> "pd.DataFrame":
        """Return `table` as a DataFrame."""
        return self.table.to_pandas()

    def _summary(self) -> Table:
        return self.table


def unused_name(name: str, others: Container[Any]) -> str:
    """Return a column's name, with underscores if one of the user's columns has it too."""
    while name in others:
        name += "_"
    return name


def in_words(items: Sequence[object], most: int = 8) -> str:
    """Return "a, b and c", or the first few and how many more there are."""
    names = [str(item) for item in items[:most]] + [f"{len(items) - most} more"] * (
        len(items) > most
    )
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(n: int, noun: str) -> str:
    """Return "1 layer" or "1,200 layers"."""
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{n:,} {noun if n == 1 else plural}"


def percent(share: float) -> str:
    """Round to a whole percent, unless that would hide a small share or a small rest."""
    if 0.995 <= share < 1 - 1e-9:
        return f"{min(share, 0.999):.1%}"
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"


def p_value(pvalue: float) -> str:
    """A p-value is never 0, though it may be too small for a float."""
    return f"{pvalue:.2g}" if pvalue >= _SMALLEST_P else f"< {_SMALLEST_P:g}"


def p_text(pvalue: float) -> str:
    return f"p = {p_value(pvalue)}".replace("= <", "<")


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def _text(value: Any, is_pvalue: bool) -> str:
    if isinstance(value, float):
        if is_pvalue and value < _SMALLEST_P:
            return p_value(value)
        return f"{value:,.1f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, list):
        return printable(in_words(value))
    return "" if value is None else printable(str(value))


def _html_row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
