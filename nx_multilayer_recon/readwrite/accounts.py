"""What became of each file's rows: the record behind `MultilayerGraph.source`."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .._utils.display import Table, counted, in_words
from ..exceptions import FileFormatError, Remedy
from ..graph import MultilayerGraph

COLUMNS = (
    "file",
    "format",
    "columns",
    "direction",
    "weights",
    "rows",
    "used",
    "merged",
    "skipped",
    "notes",
)
_MOST_VALUES_LISTED = 6  # so few different weights may be codes


class Origin:
    """Where rows come from. It names itself in an error, and keeps account of its rows.

    A row is merged if it repeats an edge, skipped if it adds no edge and is no declaration, and
    otherwise used. Headers, titles, comments and empty lines are no rows.
    """

    unit = "line"  # what the places in it are called
    path: Path | None = None  # if it is a file by itself
    holds_text = True  # rather than labels and numbers that have their types

    def __init__(self, name: str) -> None:
        self.name = name
        self.format = ""
        self.usual_decimal = "."  # a comma, once semicolons turn out to separate the fields
        self.columns: dict[str, Any] = {}  # by role
        self.directions: dict[str, None] = {}  # each with its reason
        self.weights: set[float] = set()
        self.n_rows = 0
        self.merged: set[int] = set()  # their lines
        self.n_repeats = 0  # further merged rows: the events of a log, whose lines are not kept
        self.skipped: Counter[str] = Counter()  # by cause
        self.differing: dict[Any, None] = {}  # the columns in which merged rows differ
        self.comments: set[int] = set()  # the lines of titles and comments
        self.notes: list[str] = []
        self.kinds: dict[str, str] = {}  # of typed columns: "numbers", "labelled" or "nested"

    def error(self, line: int | None, *cause: str | Remedy) -> Exception:
        place = f"{self.name}, {self.unit} {line}" if line else self.name
        return FileFormatError(f"{place}: ", *cause)

    def blame(self, key: Any, *cause: str | Remedy) -> Exception:
        """Return the error for a label whose place is not kept."""
        return self.error(None, *cause)

    def account(self) -> list[Any]:
        """Return this origin's row of the table."""
        n_skipped = self.skipped.total()
        n_merged = len(self.merged) + self.n_repeats
        n_used = self.n_rows - n_merged - n_skipped
        notes = [f"skipped {counted(n, 'row')} {cause}" for cause, n in self.skipped.items()]
        if self.differing:
            notes.append(f"the merged rows differ in {in_words(list(self.differing))}")
        if self.comments:
            notes.append(f"left out {counted(len(self.comments), 'line')} of title or comment")
        return [
            self.name,
            self.format,
            ", ".join(f"{role}: {name}" for role, name in self.columns.items()),
            "; ".join(self.directions),
            _weights_in_words(self.weights),
            self.n_rows,
            n_used,
            n_merged,
            n_skipped,
            "; ".join([*notes, *self.notes]),
        ]


def left_out(name: str, cause: str) -> Origin:
    """Return the account of a file or sheet that was not read."""
    origin = Origin(name)
    origin.format = "left out"
    origin.notes.append(cause)
    return origin


def source_table(origins: Iterable[Origin], earlier: Iterable[Any] = ()) -> Table:
    """Return the accounts as a table, below some `earlier` rows."""
    return Table(COLUMNS, [*earlier, *(origin.account() for origin in origins)], index=1)


def add_accounts(network: MultilayerGraph, origins: Iterable[Origin]) -> None:
    network.source = source_table(origins, network.source.rows if network.source else ())


def _weights_in_words(weights: set[float]) -> str:
    if len(weights) > _MOST_VALUES_LISTED:
        return f"{float(min(weights)):g} to {float(max(weights)):g}"
    return in_words([f"{float(weight):g}" for weight in sorted(weights)])
